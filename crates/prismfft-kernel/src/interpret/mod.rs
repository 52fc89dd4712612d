//! Runs a kernel on the host, and reports what a GPU would silently get wrong.
//!
//! A *lane* is one thread of one workgroup. Each operation is run for all the lanes of a few
//! workgroups before the next is looked at, so decoding it costs almost nothing.

mod buffer;
mod element;
mod fault;
mod lanes;
mod memories;
mod order;
mod races;
mod registers;
#[cfg(test)]
pub(crate) mod sketch;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};

pub use buffer::{Binding, Buffer};
pub use fault::{Cause, Conflict, Fault};
pub use memories::Traffic;

use self::lanes::{Code, Lanes};
use self::memories::Memories;
use self::order::Queue;
use crate::ir::{Kernel, Memory, Parameters, Space};
use crate::table_bytes;

/// Enough lanes to hide the cost of decoding, and few enough that the live values stay in cache.
const LANES_AT_ONCE: u32 = 256;

/// A kernel that is ready to run on the host.
#[derive(Debug)]
pub struct Interpreter {
    code: Code,
    runs: AtomicU64,
    /// For each memory, its bytes if it holds tables.
    tables: Vec<Vec<u8>>,
}

impl Interpreter {
    /// Assigns registers and computes the kernel's tables. It must have no callbacks.
    pub fn new(kernel: &Kernel) -> Self {
        let contents = |memory: &Memory| match &memory.space {
            Space::Tables(tables) => table_bytes(tables, memory.scalar),
            _ => Vec::new(),
        };
        Self {
            code: Code::new(kernel.clone()),
            runs: AtomicU64::new(0),
            tables: kernel.memories.iter().map(contents).collect(),
        }
    }

    /// Runs every workgroup of a grid, stopping at the first fault. A slot with no binding is
    /// empty.
    pub fn run(
        &self,
        grid: [u32; 2],
        parameters: &Parameters,
        bindings: &[Binding],
    ) -> Result<Traffic, Fault> {
        let ([columns, rows], kernel) = (grid, &self.code.kernel);
        let mut lanes = Lanes::new(&self.code, parameters);
        if !kernel.routines.is_empty() {
            let mut memories = Memories::new(kernel, &self.tables, bindings, 1);
            let run = self.runs.fetch_add(1, Ordering::Relaxed);
            let mut queue = Queue::new(u64::from(columns) * u64::from(rows), run);
            while let Some(workgroup) = queue.pop() {
                lanes.run(workgroup..workgroup + 1, &mut memories, &mut queue)?;
            }
            return Ok(memories.traffic);
        }
        let at_once = (LANES_AT_ONCE / kernel.threads).clamp(1, columns.max(1));
        let mut memories = Memories::new(kernel, &self.tables, bindings, at_once as usize);
        let mut queue = Queue::new(0, 0);
        for y in 0..rows {
            for x in (0..columns).step_by(at_once as usize) {
                let first = u64::from(x) + u64::from(y) * u64::from(parameters.groups_per_row);
                lanes.run(
                    first..first + u64::from(at_once.min(columns - x)),
                    &mut memories,
                    &mut queue,
                )?;
            }
        }
        Ok(memories.traffic)
    }
}
