//! From a schedule to kernels.
//!
//! | modules | job |
//! |---|---|
//! | `pass`, `wavefront`, `function` | A whole kernel. Start reading at `pass`. |
//! | `body`, `dft`, `stockham`, `rader`, `bluestein`, `real`, `sums` | The steps, each from a tile to a tile. |
//! | `butterfly`, `twiddle`, `hermitian` | Arithmetic in one thread's registers. |
//! | `tile`, `deferred`, `coords`, `thread_mapping`, `exchange`, `padding` | Which thread has which point. |
//! | `origin`, `maps`, `formula`, `position`, `global`, `texture` | The way between a tile and global memory. |
//! | `context`, `assemble`, `limits` | The kernel's memories and arguments. |

#![allow(clippy::mutable_key_type, reason = "an `Index` is hashed without its builder")]

mod assemble;
mod bluestein;
mod body;
mod butterfly;
mod context;
mod coords;
mod deferred;
mod dft;
mod exchange;
mod formula;
mod function;
mod global;
mod hermitian;
mod limits;
mod maps;
mod origin;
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

use assemble::KernelCode;
use context::Context;
pub use function::lower_function;

use prismfft_plan::{Choices, Error, Graph, Result, Schedule, Target};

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

/// Writes the kernels of the launch that starts with this pass: one, or three for a wavefront.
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
    let (ops, memories) = pass::code(context, pass);
    let code = KernelCode { ops, memories, routines: Vec::new() };
    let mut kernel =
        code.kernel(pass::name(number, pass), pass.tiling.threads, schedule, target)?;
    kernel.callbacks.extend(pass.formulas().flat_map(|(formula, _)| formula.callbacks().cloned()));
    kernel.callbacks.dedup();
    kernel.validate()?;

    let columns = &pass.tiling.columns;
    let tiles = (1..columns.len()).map(|dim| pass.tiles_along(dim, columns) as u64);
    let (tiles_per_item, interleaved_tiles) =
        (tiles.product::<u64>(), pass.interleaved_tiles() as u64);
    let most = most_workgroups(&target.limits);
    Error::check_limit(
        "workgroups in a dispatch",
        (tiles_per_item * interleaved_tiles).into(),
        most.into(),
    )?;
    Ok(Dispatch {
        passes: vec![format!("{pass}; {} bytes of workgroup memory", kernel.workgroup_bytes())],
        interleaved_tiles,
        variable_tiles: (0..columns.len()).filter_map(|dim| pass.variable_tiles(dim)).collect(),
        ..Dispatch::new(kernel, columns[0] as u64, tiles_per_item)
    })
}
