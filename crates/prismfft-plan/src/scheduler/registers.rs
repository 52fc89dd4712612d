//! The registers that a thread has, and how many its live values fill.
//!
//! A compiler spills when more values are alive at once than a thread has registers. The count here
//! follows the order in which the lowering writes a kernel, and a test holds it against the
//! kernels.

use super::stage::Stage;
use crate::numbers::largest_prime_factor;
use crate::{Machine, Precision};

/// The size of a register on every GPU.
pub const REGISTER_BYTES: usize = 4;
/// Cores divide their registers into this many files. A subgroup lives in one.
pub const REGISTER_FILES: usize = 4;
/// Registers for what any kernel keeps: the thread's number, the tile's origin, a few temporaries.
pub const LOOSE_REGISTERS: usize = 8;
/// Each round of butterflies has an address to read from and one to write to.
const ROUND_INDICES: usize = 2;
/// A round of a real split has both for bins k and M - k and for the middle one, less what they
/// share.
const BIN_PAIR_ROUND_INDICES: usize = 5;
/// A point with a position of its own has that, and its address.
const POSITION_INDICES: usize = 2;
/// In Rader's order the position comes from a table, which compilers read well ahead.
const RADER_POSITION_INDICES: usize = 3;
/// Compilers load most of a stage's factors ahead of the butterflies, though they come after.
const FACTORS_LOADED_AHEAD: f64 = 0.75;

/// Each thread's part of `core_registers`, if a workgroup of `lanes` has the core to itself.
pub fn shared_registers(machine: &Machine, core_registers: usize, lanes: usize) -> usize {
    let file = core_registers / REGISTER_FILES / machine.subgroup_size;
    file / (lanes / machine.subgroup_size).div_ceil(REGISTER_FILES)
}

/// The most registers that each thread in a workgroup of `lanes` can have.
pub fn offered_registers(machine: &Machine, lanes: usize) -> usize {
    shared_registers(machine, machine.core_registers, lanes).min(machine.thread_registers)
}

/// The values that a thread keeps alive during a stage.
#[derive(Clone, Copy)]
pub struct LiveSet {
    points: usize,
    /// Further complex numbers, while it works on the points.
    temporaries: usize,
    indices: usize,
    /// Whether each round's indices are the first one's plus constants.
    is_regular: bool,
}

impl LiveSet {
    /// In a stage whose `groups` are mapped to `threads`.
    pub fn in_stage(stage: &Stage, groups: usize, threads: usize) -> Self {
        let (rounds, width) = (groups.div_ceil(threads), stage.width);
        let points = rounds * width;
        let in_butterfly = match rounds {
            // With no twiddles, radix-2 steps work almost in place.
            _ if stage.lookups == 0.0 && width.is_power_of_two() => width / 2,
            // It has as many twiddles or sums as points.
            1 => width,
            // Rounds share the twiddles, so those are still alive during the sums.
            _ => width + largest_prime_factor(width),
        };
        let twiddles = if stage.extras.twiddle { points + rounds / 2 } else { 0 };
        let is_regular = groups.is_power_of_two() && threads.is_power_of_two();
        let for_a_round = if stage.pairs_bins { BIN_PAIR_ROUND_INDICES } else { ROUND_INDICES };
        let for_rounds = if is_regular { for_a_round } else { rounds * for_a_round };
        let for_a_point = match stage.extras.position {
            _ if stage.permutes_reads || stage.permutes_writes => RADER_POSITION_INDICES,
            true => POSITION_INDICES,
            false => 0,
        };
        let indices = for_rounds + points * for_a_point;
        let ahead = if stage.extras.factor { FACTORS_LOADED_AHEAD } else { 0.0 };
        let temporaries = twiddles.max(in_butterfly + (ahead * points as f64) as usize);
        Self { points, temporaries, indices, is_regular }
    }

    /// The same points at a staged end, where each is a round of its own.
    pub fn in_memory_order(self) -> Self {
        let indices = if self.is_regular { self.indices.min(self.points) } else { self.points };
        Self { temporaries: 0, indices, ..self }
    }
}

/// The most registers in use in any stage, or in the exchange between two.
pub fn live_registers(
    sets: impl Iterator<Item = LiveSet>,
    by_parts: bool,
    slices: usize,
    precision: Precision,
) -> usize {
    let words = precision.bytes() / REGISTER_BYTES;
    let (mut most, mut previous) = (0, None::<LiveSet>);
    for next in sets {
        most = most.max(2 * words * (next.points + next.temporaries) + next.indices);
        if let Some(last) = previous.replace(next).filter(|_| by_parts) {
            // Both sets of indices serve twice. In slices, what is to be written stays until the
            // last one, beside what has been read.
            let (old, new) = (last.points, next.points);
            let numbers = old.max(new) + if slices > 1 { old + new } else { old.max(new) };
            most = most.max(words * numbers + last.indices + next.indices);
        }
    }
    most + LOOSE_REGISTERS
}
