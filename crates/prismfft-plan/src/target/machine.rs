//! What a plan should suit.

/// How a device is built. A core is a multiprocessor or compute unit.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// Threads that execute together.
    pub subgroup_size: usize,
    /// The shortest run of memory that moves at full speed.
    pub coalescing_bytes: usize,
    /// Four-byte banks of workgroup memory.
    pub banks: usize,
    /// Cores on the chip.
    pub cores: usize,
    /// The last cache before global memory.
    pub cache_bytes: u64,
    /// Whether a kernel can tell it what is not needed again.
    pub cache_hints: bool,
    /// Stores in runs of no more bytes than this are slow, even if they fill whole sectors.
    pub short_store_bytes: usize,
    /// Whether default plans have wavefronts. That takes timings of the chip.
    pub wavefronts: bool,
    /// The four-byte registers of a core, as far as one workgroup can have them.
    pub core_registers: usize,
    /// The most of them that a tile's points fill. The rest is for temporaries and addresses.
    pub tile_registers: usize,
    /// The most registers that a thread can have.
    pub thread_registers: usize,
    /// A thread has a multiple of this many.
    pub register_granule: usize,
    /// The most values that a default plan keeps alive, as a share of a thread's registers. Without
    /// it, spills are weighed like any other cost, which takes timings of the chip.
    pub register_ceiling: Option<f64>,
    /// The workgroup memory that a core's resident workgroups share.
    pub core_workgroup_bytes: usize,
    /// Threads resident on a core.
    pub core_threads: usize,
    /// Workgroups resident on a core.
    pub core_workgroups: usize,
    /// f32 instructions that a core completes in a cycle, counting each thread's.
    pub core_lanes: usize,
    /// One core's share of the bandwidth of global memory, in bytes a cycle.
    pub core_bandwidth: f64,
    /// The instructions that an access to global memory takes, with its address and its checks.
    pub access_instructions: f64,
    /// How many times longer an f64 instruction takes than an f32 one.
    pub f64_slowdown: f64,
    /// The instructions of a thread at which code has outgrown the instruction cache.
    pub long_code_instructions: f64,
    /// The seconds in which a default plan must compile, where the compiler is as slow as FXC.
    pub compile_ceiling: Option<f64>,
}
