//! From a schedule to kernels.

#![allow(clippy::mutable_key_type, reason = "an `Index` is hashed without its builder")]

mod bluestein;
mod body;
mod butterfly;
mod context;
mod exchange;
mod formula;
mod function;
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
mod wavefront;

use context::Context;
pub use function::lower_function;
use prismfft_plan::schedule::Pass;
use prismfft_plan::{Choices, Error, Graph, Result, Role, Schedule, Target};

use crate::ir::{Kernel, Memory, Op, Routine, Space};
use crate::launches::most_workgroups;
use crate::{Dispatch, Program};

/// Schedules and lowers a graph.
pub fn program(graph: &Graph, target: &Target, choices: &Choices) -> Result<Program> {
    lower(&prismfft_plan::schedule(graph, target, choices)?, target)
}

/// Writes the kernels of a schedule.
pub fn lower(schedule: &Schedule, target: &Target) -> Result<Program> {
    let launches = schedule.launches().into_iter();
    let dispatches = launches.map(|passes| lower_launch(schedule, passes.start, target));
    Ok(Program::new(schedule, dispatches.collect::<Result<Vec<_>>>()?.concat(), target))
}

/// Writes those of the launch that starts with this pass.
pub fn lower_launch(schedule: &Schedule, first: usize, target: &Target) -> Result<Vec<Dispatch>> {
    match schedule.wavefront_at(first) {
        Some(own) => wavefront::dispatches(schedule, own, target),
        None => Ok(vec![lower_pass(schedule, first, target)?]),
    }
}

fn lower_pass(schedule: &Schedule, number: usize, target: &Target) -> Result<Dispatch> {
    let pass = &schedule.passes[number];
    let context =
        Context::new(schedule.precision, target.machine.banks, &schedule.passes[number..=number]);
    let (ops, memories) = written(context, pass);
    let code = Code { ops, memories, routines: Vec::new() };
    let mut kernel =
        code.kernel(pass::name(number, pass), pass.tiling.threads, schedule, target)?;
    kernel.callbacks.extend(pass.formulas().flat_map(|(formula, _)| formula.callbacks().cloned()));
    kernel.callbacks.dedup();
    kernel.validate()?;

    let columns = &pass.tiling.columns;
    let tiles = (1..columns.len()).map(|dim| pass.tiles_along(dim, columns) as u64);
    let (tiles_per_item, turns) = (tiles.product::<u64>(), pass.interleaved_tiles() as u64);
    let most = most_workgroups(&target.limits);
    Error::check_limit("workgroups in a dispatch", (tiles_per_item * turns).into(), most.into())?;
    Ok(Dispatch {
        passes: vec![format!("{pass}; {} bytes of workgroup memory", kernel.workgroup_bytes())],
        turns,
        variable_tiles: (0..columns.len()).filter_map(|dim| pass.variable_tiles(dim)).collect(),
        ..Dispatch::new(kernel, columns[0] as u64, tiles_per_item)
    })
}

/// The operations of a pass, and the memories that they use.
fn written(context: Context, pass: &Pass) -> (Vec<Op>, Vec<Memory>) {
    pass::write(&context, pass, &pass::origins(&context, pass));
    context.finish()
}

/// What a kernel is made from.
struct Code {
    ops: Vec<Op>,
    memories: Vec<Memory>,
    routines: Vec<Routine>,
}

impl Code {
    fn kernel(
        self,
        name: String,
        threads: usize,
        schedule: &Schedule,
        target: &Target,
    ) -> Result<Kernel> {
        let Self { ops, mut memories, routines } = self;
        // All scratch lies in one buffer, which wgpu lets no dispatch bind as both read-only and writable.
        let is_scratch = |memory: &Memory| matches!(memory.space, Space::Slot(slot) if slot.role == Role::Scratch);
        if memories.iter().any(|memory| is_scratch(memory) && memory.writable) {
            memories.iter_mut().for_each(|memory| memory.writable |= is_scratch(memory));
        }
        let (mut parameters, mut lengths) = (Vec::new(), Vec::new());
        for op in ops.iter().chain(routines.iter().flat_map(|routine| &routine.ops)) {
            match *op {
                Op::Parameter(number) if !parameters.contains(&number) => parameters.push(number),
                Op::Length(number) => lengths.push(number),
                _ => {}
            }
        }
        let mut kernel = Kernel {
            name,
            threads: threads as u32,
            precision: schedule.precision,
            wide_indices: false,
            native_f16: target.limits.f16,
            memories,
            callbacks: Vec::new(),
            parameters,
            lengths,
            ops,
            routines,
        };
        limits::fit(&mut kernel, schedule, &target.limits).map(|()| kernel)
    }
}
