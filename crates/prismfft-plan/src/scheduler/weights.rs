//! The constants of the cost model, from timings on an H100. `docs/architecture.md` has the method.

macro_rules! weights {
    (
        $($(#[$doc:meta])* $name:ident = $value:literal,)*
        ;
        $($(#[$shared_doc:meta])* $shared:ident = $shared_value:literal,)*
    ) => {
        /// What each kind of work costs.
        #[derive(Clone, Debug)]
        pub struct Weights {
            $($(#[$doc])* pub $name: f64,)*
            $($(#[$shared_doc])* pub $shared: f64,)*
        }

        impl Weights {
            /// The weights that the scheduler uses.
            pub const FITTED: Self = Self { $($name: $value,)* $($shared: $shared_value,)* };

            /// For fitting: the weights of single passes, or those that only wavefronts have.
            pub fn each(&mut self, of_wavefronts: bool) -> Vec<&mut f64> {
                match of_wavefronts {
                    false => vec![$(&mut self.$name),*],
                    true => vec![$(&mut self.$shared),*],
                }
            }
        }
    };
}

weights! {
    /// Cycles to start a pass.
    launch = 3200.0,
    /// Cycles between the starts of two workgroups on a core.
    workgroup_start = 110.0,

    /// What starting a run of loads costs, in bytes.
    load_run = 8.3,
    /// What it costs besides if the run is in a new page.
    load_page = 13.0,
    /// The share of the unused bytes in a tile's sectors that costs time, in a load.
    load_tile_waste = 0.071,
    /// The same for those in one instruction's sectors.
    load_access_waste = 0.023,
    /// What starting a run of stores costs, in bytes.
    store_run = 11.0,
    /// What it costs besides if the run is in a new page.
    store_page = 2.4,
    /// The share of the unused bytes in a tile's sectors that costs time, in a store.
    store_tile_waste = 1.0,
    /// The same for those in one instruction's sectors.
    store_access_waste = 0.3,
    /// The further cost of a stored byte in a run that is short for the machine.
    short_store = 0.35,

    /// Instructions to find a group's indices.
    group = 18.0,
    /// Instructions for an access to workgroup memory.
    shared_access = 0.57,
    /// Instructions for a write in each further slice.
    repeated_write = 1.0,
    /// Instructions for a read in each further slice.
    repeated_read = 13.0,
    /// The slowdown when a thread wants twice the registers that it has.
    spill = 1.2,
    /// The slowdown of a thread with so many registers that few others can hide its waits.
    wide_thread = 0.092,
    /// The slowdown of code that outgrows the instruction cache.
    long_code = 0.089,
    /// The issue slots that each instruction takes.
    issue = 1.04,

    /// The weight of the load-store unit's cycles for global memory.
    global_cycle = 0.7,
    /// The weight of its cycles for workgroup memory.
    shared_cycle = 0.15,
    /// What comes on top where those are in Rader's order.
    scattered_cycle = 5.7,
    /// The same in a workgroup of one subgroup.
    lone_scattered_cycle = 2.9,

    /// Cycles that a lone tile waits for memory.
    latency = 880.0,
    /// Cycles that it waits in each stage.
    stage_latency = 140.0,
    /// Cycles that it waits at each barrier.
    barrier_latency = 66.0,
    /// The share of the load-store unit's cycles that it waits for.
    load_store_latency = 1.44,
    /// Cycles of a wait for a formula's loads, for each of a thread's accesses to global memory.
    fetch_latency = 200.0,
    /// The bytes a cycle that it can move while other cores compute.
    burst_bandwidth = 310.0,
    /// Cycles between one thread's instructions when nothing else hides them.
    lone_instruction = 2.2,
    ;
    /// The time of a byte through the cache, over that of one through memory.
    cached_byte = 0.52,
    /// What starting a run costs in the cache, in bytes.
    cached_run = 31.0,
    /// What it costs besides if the run is in a new page.
    cached_page = 71.0,
    /// The weight there of the unused bytes in the sectors that a tile stores to.
    cached_tile_waste = 1.8,
    /// The same for those in the sectors of one load or store.
    cached_access_waste = 1.3,
    /// The slowdown of a wavefront whose tiles all wait.
    stall = 0.28,
    /// The margin at which few of them still do, as a share of the resident workgroups.
    safe_margin = 1.15,
    /// The share of the cache that a wavefront can fill before half of its data misses.
    kept = 0.28,
    /// The factor on that for each end that is marked as not needed again.
    streamed = 1.38,
    /// The cycles that a tile takes to wait or to signal, if nothing keeps it.
    wait = 3550.0,
    /// The slowdown where a core may hold only half of the workgroups that are predicted.
    crowded = 0.08,
    /// The weight of the time in which its passes issue instructions.
    shared_issue = 1.32,
    /// The slowdown of their code, all of which takes turns in the instruction cache.
    shared_code = 0.18,
    /// The factor on the time of one with a ring.
    ring = 1.05,
    /// The weight of the time in which their tiles wait for memory and barriers.
    shared_latency = 0.76,
}
