//! The cost model: from the work in a pass to its time.
//!
//! A core's memory share, instruction issue and load-store unit work at once, so the busiest sets
//! the pace; and with too few resident workgroups, the latency of one tile does.

use super::registers::offered_registers;
use super::traffic::Fetches;
use super::weights::Weights;
use crate::Machine;

/// A thread that wants this many registers pays [`Weights::wide_thread`] in full.
const WIDE_THREAD_REGISTERS: f64 = 128.0;
/// A pass that breaks a ceiling counts as this many times slower, and more the further it goes. So
/// it is chosen only if no plan keeps within the ceilings.
const BROKEN_CEILING_FACTOR: f64 = 100.0;
/// Each pass gets an equal share of the time to compile, but no less than one in so many, or its
/// radices would be tiny.
const MOST_SHARES_OF_TIME: usize = 4;
/// FXC's seconds grow with the square of a thread's instructions, and with those of all threads.
/// Most of a hundred kernels, timed under Wine on a busy machine, stayed below this sum.
const SECONDS_FOR_A_SQUARED_INSTRUCTION: f64 = 1e-6;
const SECONDS_FOR_A_THREAD_INSTRUCTION: f64 = 3.5e-6;
/// Among passes that all break a ceiling, so steep a penalty makes the least excess win.
const BROKEN_CEILING_POWER: i32 = 8;

/// What a pass asks of the machine. Counts are for one tile, idle lanes included.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    /// Workgroups in the pass.
    pub tiles: f64,
    /// The tiles that each takes in turn.
    pub iterations: f64,
    /// Threads in a workgroup, in whole subgroups.
    pub threads: f64,
    /// Workgroups that a core can hold.
    pub resident: f64,
    /// The registers that a thread wants.
    pub registers: f64,
    /// The share by which a thread wants more registers than it can have.
    pub spill: f64,
    /// The registers that a thread's live values fill at their most.
    pub live_registers: usize,
    /// What is loaded and what is stored.
    pub ends: [Transfer; 2],
    /// What is loaded on the way.
    pub fetches: Fetches,
    /// Arithmetic instructions, with an f64 one counted as several.
    pub arithmetic: f64,
    /// Groups of points, each of which works out its own indices.
    pub groups: f64,
    /// Instructions that access global memory or a table.
    pub global_accesses: f64,
    /// Cycles of the load-store unit for those.
    pub global_cycles: f64,
    /// Instructions that access workgroup memory.
    pub shared_accesses: f64,
    /// Cycles of the load-store unit for those, if no banks conflict.
    pub shared_cycles: f64,
    /// How many of those cycles are in Rader's order, which does conflict.
    pub scattered_cycles: f64,
    /// Writes that are repeated for further slices of an exchange, with most threads idle.
    pub repeated_writes: f64,
    /// The same for reads, where a thread does not know in which slice its point comes.
    pub repeated_reads: f64,
    /// Stages between exchanges.
    pub stages: f64,
    /// Barriers.
    pub barriers: f64,
}

/// What one end of a pass moves through global memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transfer {
    /// The bytes of the whole pass.
    pub bytes: f64,
    /// The contiguous bytes in a tile.
    pub run_bytes: f64,
    /// Whether each run lies in a page of its own.
    pub far_apart: bool,
    /// The unused bytes of the sectors that a tile touches, for each used one.
    pub tile_waste: f64,
    /// The same for one instruction.
    pub access_waste: f64,
}

/// What a pass asks of each unit.
pub(super) struct Demands {
    /// At each end, as many as would take the same time in one long run.
    pub bytes: [f64; 2],
    /// The cycles in which a core issues instructions.
    pub issue: f64,
    /// Those in which its load-store unit is busy.
    pub load_store: f64,
    /// Those that its tiles take one after another, as many at a time as are resident.
    pub latency: f64,
}

impl Work {
    /// The time of the pass, or far more if it breaks a ceiling.
    pub fn cycles(&self, machine: &Machine) -> f64 {
        self.cycles_among(1, machine)
    }

    /// The same for one of several passes.
    pub fn cycles_among(&self, passes: usize, machine: &Machine) -> f64 {
        let cycles = self.weighed(machine, &Weights::FITTED);
        match self.share_of_ceilings(passes, machine) {
            ..=1.0 => cycles,
            share => cycles * BROKEN_CEILING_FACTOR * share.powi(BROKEN_CEILING_POWER),
        }
    }

    /// How far one of several passes goes towards the nearest of the machine's ceilings.
    pub fn share_of_ceilings(&self, passes: usize, machine: &Machine) -> f64 {
        let registers = machine.register_ceiling.map(|share| {
            let offered = offered_registers(machine, self.threads as usize);
            let granted = offered - offered % machine.register_granule;
            self.live_registers as f64 / (share * granted as f64)
        });
        let compiling = machine.compile_ceiling.map(|ceiling| {
            let length = self.thread_instructions(machine);
            let seconds = SECONDS_FOR_A_SQUARED_INSTRUCTION * length * length
                + SECONDS_FOR_A_THREAD_INSTRUCTION * length * self.threads;
            seconds * passes.min(MOST_SHARES_OF_TIME) as f64 / ceiling
        });
        registers.unwrap_or(0.0).max(compiling.unwrap_or(0.0))
    }

    /// The instructions of one thread: the length of the kernel.
    pub fn thread_instructions(&self, machine: &Machine) -> f64 {
        self.counted(machine, &Weights::FITTED) / self.threads
    }

    /// The time of the pass under other weights, for fitting them.
    pub fn weighed(&self, machine: &Machine, w: &Weights) -> f64 {
        let Demands { bytes, issue, load_store, latency } = self.demands(machine, w);
        let memory = (bytes[0] + bytes[1] + self.fetches.bytes) / bandwidth(machine);
        w.launch + soft_max(&[memory, issue, load_store, latency])
    }

    pub(super) fn demands(&self, machine: &Machine, w: &Weights) -> Demands {
        let [load, store] = self.ends;
        // A run that is not aligned pays for its waste instead.
        let is_short =
            store.run_bytes <= machine.short_store_bytes as f64 && store.tile_waste == 0.0;
        let short_bytes = if is_short { store.bytes } else { 0.0 };
        let bytes = [
            load.weighed([w.load_run, w.load_page, w.load_tile_waste, w.load_access_waste]),
            store.weighed([w.store_run, w.store_page, w.store_tile_waste, w.store_access_waste])
                + w.short_store * short_bytes,
        ];
        let moved = bytes[0] + bytes[1] + self.fetches.bytes;

        let instructions = self.instructions(machine, w);
        let issue = w.issue * instructions / machine.core_lanes as f64;
        // The threads of a single subgroup need not wait for each other.
        let (waits, scattered_cycle) = match self.threads > machine.subgroup_size as f64 {
            true => (self.barriers, w.scattered_cycle),
            false => (0.0, w.lone_scattered_cycle),
        };
        let load_store = w.global_cycle * self.global_cycles
            + w.shared_cycle * self.shared_cycles
            + scattered_cycle * self.scattered_cycles;

        let tile_latency = w.latency
            + w.fetch_latency * self.fetches.waits * self.global_accesses / self.threads
            + w.stage_latency * self.stages
            + w.barrier_latency * waits
            + moved / (self.tiles * self.iterations) / w.burst_bandwidth
            + issue.max(w.lone_instruction * instructions / self.threads)
            + w.load_store_latency * load_store;

        let tiles_per_core = (self.tiles / machine.cores as f64).ceil();
        let latency = tile_latency * (tiles_per_core / self.resident).max(1.0);
        let [issue, load_store, latency] =
            [tiles_per_core * issue.max(w.workgroup_start), tiles_per_core * load_store, latency]
                .map(|once| once * self.iterations);
        Demands { bytes, issue, load_store, latency }
    }

    /// The instructions of all threads.
    fn counted(&self, machine: &Machine, w: &Weights) -> f64 {
        self.arithmetic
            + w.group * self.groups
            + machine.access_instructions * self.global_accesses
            + w.shared_access * self.shared_accesses
            + w.repeated_write * self.repeated_writes
            + w.repeated_read * self.repeated_reads
    }

    /// The same, raised for spills, for wide threads and for long code.
    fn instructions(&self, machine: &Machine, w: &Weights) -> f64 {
        let counted = self.counted(machine, w);
        let length = counted / self.threads / machine.long_code_instructions;
        let width = (self.registers / WIDE_THREAD_REGISTERS).powi(2);
        counted
            * (1.0 + w.spill * self.spill + w.wide_thread * width)
            * (1.0 + w.long_code * length)
    }
}

impl Transfer {
    /// As many bytes as would take the same time in one long run.
    pub(super) fn weighed(&self, [run, page, tile_waste, access_waste]: [f64; 4]) -> f64 {
        let overhead = (run + if self.far_apart { page } else { 0.0 }) / self.run_bytes;
        let waste = tile_waste * self.tile_waste + access_waste * self.access_waste;
        self.bytes * (1.0 + overhead + waste)
    }
}

/// The bytes a cycle that global memory moves.
pub fn bandwidth(machine: &Machine) -> f64 {
    machine.core_bandwidth * machine.cores as f64
}

/// The least that a pass over this many bytes can take.
pub fn floor_cycles(bytes: f64, machine: &Machine) -> f64 {
    Weights::FITTED.launch + bytes / bandwidth(machine)
}

/// The 4-norm, which is a little over the largest: units that are nearly as busy get in each
/// other's way.
pub fn soft_max(times: &[f64]) -> f64 {
    times.iter().map(|time| time.powi(4)).sum::<f64>().sqrt().sqrt()
}
