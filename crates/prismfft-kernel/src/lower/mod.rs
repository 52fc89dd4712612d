//! From a schedule to kernels.

#![allow(clippy::mutable_key_type, reason = "an `Index` is hashed without its builder")]

mod bluestein;
mod body;
mod butterfly;
mod context;
mod deal;
mod exchange;
mod filter;
mod global;
mod limits;
mod maps;
mod padding;
mod pass;
mod pointwise;
mod rader;
mod real;
mod stockham;
mod texture;
mod tile;
mod twiddle;

use context::Context;
use prismfft_plan::{Choices, Problem, Result, Schedule, Target};

use crate::ir::Kernel;
use crate::{Dispatch, Program};

/// Schedules and lowers a problem.
pub fn program(problem: &Problem, target: &Target, choices: &Choices) -> Result<Program> {
    lower(&prismfft_plan::schedule(problem, target, choices)?, target)
}

/// Writes a kernel for each pass of a schedule.
pub fn lower(schedule: &Schedule, target: &Target) -> Result<Program> {
    let numbers = 0..schedule.passes.len();
    let dispatches: Vec<Dispatch> =
        numbers.map(|n| dispatch(schedule, n, target)).collect::<Result<_>>()?;
    let mut max_items_per_run = u64::MAX;
    for dispatch in &dispatches {
        max_items_per_run =
            max_items_per_run.min(limits::most_items(dispatch, schedule, &target.limits)?);
    }
    Ok(Program {
        dispatches,
        items: schedule.items as u64,
        items_per_batch_index: schedule.items_per_batch_index as u64,
        max_items_per_run,
        footprints: schedule.footprints.clone(),
        factors: schedule.factors(),
        gain: schedule.gain,
    })
}

fn dispatch(schedule: &Schedule, number: usize, target: &Target) -> Result<Dispatch> {
    let pass = &schedule.passes[number];
    let context = Context::new(schedule.precision, target.machine.banks);
    let origin = pass::origin(&context, pass);
    pass::write(&context, pass, &origin, number + 1 == schedule.passes.len());
    let (builder, memories) = context.into_parts();
    let (ops, memories) = builder.finish(memories);

    let mut kernel = Kernel {
        name: pass::name(number, pass),
        threads: pass.tiling.threads as u32,
        precision: schedule.precision,
        wide_indices: false,
        native_f16: target.limits.f16,
        memories,
        callbacks: [&pass.load, &pass.store]
            .iter()
            .filter_map(|end| end.callback().cloned())
            .collect(),
        ops,
    };
    limits::fit(&mut kernel, schedule, &target.limits)?;
    let (columns, interleaved) = (&pass.tiling.columns, pass.interleaved_tiles());
    let tiles = (1..columns.len()).map(|dim| pass.tiles_along(dim, columns) as u64);
    Ok(Dispatch {
        summary: format!("{pass}; {} bytes of workgroup memory", kernel.workgroup_bytes()),
        kernel,
        items_per_tile: (columns[0] * interleaved) as u64,
        tiles_per_item: tiles.product::<u64>() * interleaved as u64,
    })
}
