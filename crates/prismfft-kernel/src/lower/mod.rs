//! From a schedule to kernels.

#![allow(clippy::mutable_key_type, reason = "an `Index` is hashed without its builder")]

mod bluestein;
mod body;
mod butterfly;
mod context;
mod exchange;
mod formula;
mod global;
mod limits;
mod maps;
mod padding;
mod pass;
mod position;
mod rader;
mod real;
mod stockham;
mod sums;
mod texture;
mod thread_mapping;
mod tile;
mod twiddle;

use context::Context;
use prismfft_plan::{Choices, Error, Graph, Result, Role, Schedule, Target};

use crate::ir::{Kernel, Memory, Op, Space};
use crate::launches::most_workgroups;
use crate::{Dispatch, Program};

/// Schedules and lowers a graph.
pub fn program(graph: &Graph, target: &Target, choices: &Choices) -> Result<Program> {
    lower(&prismfft_plan::schedule(graph, target, choices)?, target)
}

/// Writes a kernel for each pass of a schedule.
pub fn lower(schedule: &Schedule, target: &Target) -> Result<Program> {
    let dispatches = (0..schedule.passes.len()).map(|pass| lower_pass(schedule, pass, target));
    Ok(Program::new(schedule, dispatches.collect::<Result<_>>()?, target))
}

/// Writes the kernel of one of its passes.
pub fn lower_pass(schedule: &Schedule, number: usize, target: &Target) -> Result<Dispatch> {
    let pass = &schedule.passes[number];
    let context = Context::new(schedule.precision, target.machine.banks, pass.iterations());
    let origins = pass::origins(&context, pass);
    pass::write(&context, pass, &origins);
    let (builder, memories) = context.into_parts();
    let (ops, mut memories) = builder.finish(memories);
    // All scratch lies in one buffer, which wgpu lets no dispatch bind as both read-only and writable.
    let is_scratch =
        |memory: &Memory| matches!(memory.space, Space::Slot(slot) if slot.role == Role::Scratch);
    if memories.iter().any(|memory| is_scratch(memory) && memory.writable) {
        memories.iter_mut().for_each(|memory| memory.writable |= is_scratch(memory));
    }
    let mut callbacks =
        Vec::from_iter(pass.formulas().flat_map(|(formula, _)| formula.callbacks().cloned()));
    callbacks.dedup();

    let mut kernel = Kernel {
        name: pass::name(number, pass),
        threads: pass.tiling.threads as u32,
        precision: schedule.precision,
        wide_indices: false,
        native_f16: target.limits.f16,
        memories,
        callbacks,
        parameters: ops
            .iter()
            .filter_map(|op| if let Op::Parameter(n) = *op { Some(n) } else { None })
            .collect(),
        lengths: ops
            .iter()
            .filter_map(|op| if let Op::Length(n) = *op { Some(n) } else { None })
            .collect(),
        ops,
    };
    limits::fit(&mut kernel, schedule, &target.limits)?;
    kernel.validate()?;
    let columns = &pass.tiling.columns;
    let tiles = (1..columns.len()).map(|dim| pass.tiles_along(dim, columns) as u64);
    let (tiles_per_item, turns) = (tiles.product::<u64>(), pass.interleaved_tiles() as u64);
    let most = most_workgroups(&target.limits);
    Error::check_limit("workgroups in a dispatch", (tiles_per_item * turns).into(), most.into())?;
    Ok(Dispatch {
        summary: format!("{pass}; {} bytes of workgroup memory", kernel.workgroup_bytes()),
        operations: kernel.operations(1),
        kernel,
        items_per_tile: columns[0] as u64,
        turns,
        tiles_per_item,
        variable_tiles: (0..columns.len()).filter_map(|dim| pass.variable_tiles(dim)).collect(),
    })
}
