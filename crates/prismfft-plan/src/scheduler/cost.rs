//! The cost model: from the work in a pass to its time.
//!
//! A core's memory share, instruction issue and load-store unit work at once, so the busiest sets
//! the pace; and with too few resident workgroups, the latency of one tile does. The constants were
//! fitted to timings from `prismfft-calibrate`, as `docs/architecture.md` describes.

use crate::Machine;

/// What a pass asks of the machine. Counts are for one tile, idle lanes included.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    /// Tiles in the pass.
    pub tiles: f64,
    /// Threads in a workgroup, in whole subgroups.
    pub threads: f64,
    /// Workgroups that a core can hold.
    pub resident: f64,
    /// An estimate of the registers that a thread uses.
    pub registers: f64,
    /// Bytes that the whole pass loads and stores.
    pub bytes: [f64; 2],
    /// The contiguous bytes in a tile, for its load and its store.
    pub run_bytes: [f64; 2],
    /// The bytes of sectors touched for each byte used, for the load and the store.
    pub waste: [f64; 2],
    /// Arithmetic instructions, with an f64 one counted as several.
    pub arithmetic: f64,
    /// Instructions that access global memory or a table.
    pub global_accesses: f64,
    /// Instructions that access workgroup memory.
    pub shared_accesses: f64,
    /// Groups of points, each of which works out its own indices.
    pub groups: f64,
    /// Cycles of the load-store unit for global memory and tables.
    pub global_cycles: f64,
    /// Cycles of the load-store unit for workgroup memory.
    pub shared_cycles: f64,
    /// Barriers.
    pub barriers: f64,
}

const LAUNCH_CYCLES: f64 = 4000.0;
const LATENCY_CYCLES: f64 = 1800.0;
const BARRIER_CYCLES: f64 = 60.0;
/// What starting a run costs in memory, as bytes, for a load and for a store.
const RUN_OVERHEAD_BYTES: [f64; 2] = [5.0, 5.0];
/// The share of a sector's unused bytes that costs time, for a load and for a store.
const WASTE_SHARE: [f64; 2] = [0.1, 0.4];
const GLOBAL_ACCESS_INSTRUCTIONS: f64 = 4.0;
const SHARED_ACCESS_INSTRUCTIONS: f64 = 1.5;
const GROUP_INSTRUCTIONS: f64 = 8.0;
/// The bytes a cycle that one core can move while the others are busy with arithmetic.
const BURST_BANDWIDTH: f64 = 64.0;
/// The cycles between one thread's instructions when nothing else hides them.
const LONE_INSTRUCTION_CYCLES: f64 = 1.5;

impl Work {
    /// The time of the pass.
    pub fn cycles(&self, machine: &Machine) -> f64 {
        let moved = |end: usize| {
            let overhead = RUN_OVERHEAD_BYTES[end] / self.run_bytes[end];
            self.bytes[end] * (1.0 + overhead + WASTE_SHARE[end] * (self.waste[end] - 1.0))
        };
        let cores = machine.cores as f64;
        let memory = (moved(0) + moved(1)) / (machine.core_bandwidth * cores);

        let instructions = self.arithmetic
            + GLOBAL_ACCESS_INSTRUCTIONS * self.global_accesses
            + SHARED_ACCESS_INSTRUCTIONS * self.shared_accesses
            + GROUP_INSTRUCTIONS * self.groups;
        let issue = instructions / machine.core_lanes as f64;
        let load_store = self.global_cycles + self.shared_cycles;
        let alone = LATENCY_CYCLES
            + BARRIER_CYCLES * self.barriers
            + (self.bytes[0] + self.bytes[1]) / self.tiles / BURST_BANDWIDTH
            + issue.max(LONE_INSTRUCTION_CYCLES * instructions / self.threads)
            + 0.5 * load_store;

        let turns = (self.tiles / cores).ceil();
        let latency = alone * (turns / self.resident).max(1.0);
        LAUNCH_CYCLES + soft_max([memory, turns * issue, turns * load_store, latency])
    }
}

/// The least that a pass over this many bytes can take.
pub fn floor_cycles(bytes: f64, machine: &Machine) -> f64 {
    LAUNCH_CYCLES + bytes / (machine.core_bandwidth * machine.cores as f64)
}

/// A little over the largest: units that are nearly as busy get in each other's way.
fn soft_max(times: [f64; 4]) -> f64 {
    times.iter().map(|time| time.powi(4)).sum::<f64>().sqrt().sqrt()
}
