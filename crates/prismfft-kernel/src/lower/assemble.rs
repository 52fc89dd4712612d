//! Puts a kernel together from its code.

use prismfft_plan::{Result, Role, Schedule, Target};

use super::limits;
use crate::ir::{Kernel, Memory, Op, Routine, Space};

/// What a kernel is made from.
pub struct KernelCode {
    pub ops: Vec<Op>,
    pub memories: Vec<Memory>,
    pub routines: Vec<Routine>,
}

impl KernelCode {
    /// The kernel, fitted to the target's limits. It is not validated yet.
    pub fn kernel(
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
