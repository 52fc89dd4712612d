//! The table of GPU families.
//!
//! Only the H100 has been timed. Each number names its source:
//!
//! | mark | source |
//! |---|---|
//! | H100 | What the card's CUDA driver reports, or `prismfft-calibrate` on it. |
//! | ROCm | AMD's "Accelerator and GPU hardware specifications", `docs/reference/gpu-arch-specs.rst` in ROCm. |
//! | LLVM | `AMDGPUBaseInfo.cpp`. |
//! | Intel | "Intel Xe GPU Architecture" in the oneAPI GPU Optimization Guide, on Xe-LP. |
//! | Arm | "Mali Bifrost and Valhall GPU specific optimizations" in Arm's OpenCL guide, 101574. |
//! | Mesa | The file that is named. |
//! | Turner | The comparison of cores in the README of Philip Turner's `metal-benchmarks`. |
//! | compiler | The most at which `scripts/test-vendors` passes, with some room. |
//! | guess | None: a cautious guess. So is whatever a family takes from [`UNKNOWN`]. |

use super::{KIB, MIB, Machine};

/// GPUs that are built alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// NVIDIA's chips with fast f64, such as the A100 and H100.
    NvidiaDataCentre,
    /// All its others.
    GeForce,
    /// AMD Instinct from the MI200 on.
    Cdna,
    /// AMD's chips before RDNA, and the MI100.
    Gcn,
    /// AMD Radeon from the RX 5000 on.
    Rdna,
    /// Those with half as many registers again, such as Navi 31.
    LargeRdna,
    /// Intel's integrated graphics and Arc.
    Intel,
    /// Apple's M and A series.
    Apple,
    /// Mali, Adreno and their like.
    Mobile,
    /// Any other, and any that does not tell.
    Unknown,
}

/// How kernels reach a chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interface {
    /// ROCm or CUDA.
    Hip,
    /// Vulkan, Metal, a browser, or DX12 with DXC.
    Shaders,
    /// DX12 with its old compiler.
    Fxc,
}

/// Through a pointer an access takes fewer instructions than through a binding (H100).
const HIP_ACCESS_INSTRUCTIONS: f64 = 1.5;
/// NVIDIA's Vulkan driver gives a core no more, whatever the chip has (H100).
const NVIDIA_SHADER_WORKGROUP_BYTES: usize = 48 * KIB;
/// Through that driver, columns of one sector take about a third longer than through CUDA (H100).
const NVIDIA_SHADER_SHORT_STORE_BYTES: usize = 32;
/// Five seconds, less the error of their prediction (compiler).
const FXC_SECONDS: f64 = 4.2;

/// The live values of its kernels fit the registers of every desktop chip below.
const UNKNOWN: Machine = Machine {
    subgroup_size: 32,
    coalescing_bytes: 128,
    banks: 32,
    cores: 32,
    cache_bytes: MIB,
    cache_hints: false,
    short_store_bytes: 0,
    wavefronts: false,
    core_registers: 52 * KIB,
    tile_registers: 24 * KIB,
    thread_registers: 128,
    register_granule: 32,
    register_ceiling: Some(0.92),
    core_workgroup_bytes: 64 * KIB,
    core_threads: 1024,
    core_workgroups: 16,
    core_lanes: 128,
    core_bandwidth: 7.0,
    access_instructions: 4.6, // H100
    f64_slowdown: 32.0,
    long_code_instructions: 2000.0,
    compile_ceiling: None,
};

/// An H100, which is the source of every number with no other.
const NVIDIA_DATA_CENTRE: Machine = Machine {
    subgroup_size: 32,
    cores: 132,
    cache_bytes: 50 * MIB, // NVIDIA's Hopper Tuning Guide, as others quote it
    wavefronts: true,
    core_registers: 64 * KIB,
    tile_registers: 32 * KIB,
    thread_registers: 255,
    register_granule: 8,
    register_ceiling: None,
    core_workgroup_bytes: 227 * KIB,
    core_threads: 2048,
    core_workgroups: 32,
    core_lanes: 128,
    core_bandwidth: 11.5,
    f64_slowdown: 2.0,
    long_code_instructions: 4000.0,
    ..UNKNOWN
};

/// Ampere and Ada, whose registers and lanes are the H100's (Turner).
const GEFORCE: Machine = Machine {
    cores: 36,            // guess
    cache_bytes: 4 * MIB, // guess
    wavefronts: false,
    core_workgroup_bytes: 100 * KIB, // Turner
    core_threads: 1536,              // Turner
    core_workgroups: 16,             // guess
    core_bandwidth: 5.0,             // guess
    f64_slowdown: 64.0,              // Turner
    ..NVIDIA_DATA_CENTRE
};

/// An MI210.
const CDNA: Machine = Machine {
    subgroup_size: 64,              // ROCm
    cores: 104,                     // ROCm
    cache_bytes: 8 * MIB,           // ROCm
    core_registers: 128 * KIB,      // ROCm
    tile_registers: 32 * KIB,       // guess
    thread_registers: 256,          // LLVM, without the accumulation registers
    register_granule: 8,            // LLVM
    register_ceiling: Some(0.7),    // compiler
    core_workgroup_bytes: 64 * KIB, // ROCm
    core_threads: 2048,             // guess
    core_lanes: 64,                 // Turner, for GCN
    core_bandwidth: 7.5,            // guess
    f64_slowdown: 1.0,              // guess
    long_code_instructions: 4000.0, // guess, from 32 KiB of cache (ROCm)
    ..UNKNOWN
};

/// An MI6, or a Radeon of its time.
const GCN: Machine = Machine {
    cores: 36,                // ROCm
    cache_bytes: 2 * MIB,     // ROCm
    core_registers: 64 * KIB, // ROCm
    register_granule: 4,      // LLVM
    core_bandwidth: 5.0,      // guess
    f64_slowdown: 16.0,       // Turner
    ..CDNA
};

/// A Radeon RX 6700 XT. A core is a pair of compute units, and has the registers of CDNA's.
const RDNA: Machine = Machine {
    subgroup_size: 32,               // ROCm
    cores: 20,                       // ROCm
    cache_bytes: 96 * MIB,           // ROCm
    register_granule: 16,            // LLVM
    core_workgroup_bytes: 128 * KIB, // ROCm
    core_lanes: 128,                 // Turner
    core_bandwidth: 7.0,             // guess
    f64_slowdown: 16.0,              // Turner
    ..CDNA
};

/// A Radeon RX 7800 XT.
const LARGE_RDNA: Machine = Machine {
    cores: 30,                 // ROCm
    cache_bytes: 64 * MIB,     // ROCm
    core_registers: 192 * KIB, // ROCm
    register_granule: 24,      // LLVM
    ..RDNA
};

/// Tiger Lake. A core is a dual subslice, with 112 hardware threads of 1024 registers. A workgroup
/// gets at most 64 of them, and each runs 8 threads of a kernel or, with half the registers, 16.
const INTEL: Machine = Machine {
    subgroup_size: 16,            // guess, between 8 and 32
    cores: 6,                     // guess
    core_registers: 64 * KIB,     // Intel, and Mesa's intel_device_info.c
    thread_registers: 128,        // Intel
    register_granule: 64,         // Intel
    register_ceiling: Some(0.82), // compiler
    core_threads: 1792,           // Intel
    core_lanes: 128,              // Intel
    ..UNKNOWN
};

/// An M1, on which 384 threads can have 128 registers each, and 1024 threads 52.
const APPLE: Machine = Machine {
    cores: 8,                       // guess
    core_registers: 52 * KIB,       // Mesa's agx_performance.c
    thread_registers: 128,          // the same
    register_granule: 4,            // the same
    register_ceiling: Some(0.92),   // compiler
    core_workgroup_bytes: 64 * KIB, // Turner
    core_threads: 1024,             // Mesa's agx_performance.c
    core_lanes: 128,                // Turner
    long_code_instructions: 1500.0, // guess, from 12 KiB of cache (Turner)
    ..UNKNOWN
};

/// A Mali of the Valhall generation.
const MOBILE: Machine = Machine {
    subgroup_size: 16,              // Arm
    cores: 8,                       // guess
    cache_bytes: MIB / 2,           // guess
    core_registers: 32 * KIB,       // guess
    thread_registers: 64,           // Arm
    register_granule: 32,           // guess
    register_ceiling: Some(1.25),   // guess: a butterfly of 16 is worth a few spills
    core_workgroup_bytes: 32 * KIB, // guess
    core_lanes: 32,                 // guess
    core_bandwidth: 4.0,            // guess
    ..UNKNOWN
};

/// Mesa keeps a workgroup within one of RDNA's two compute units, and may run 64 threads together.
/// Plans for the pair spill (compiler).
fn by_compute_units(pair: &Machine) -> Machine {
    Machine {
        subgroup_size: 2 * pair.subgroup_size,
        cores: 2 * pair.cores,
        core_registers: pair.core_registers / 2,
        register_granule: pair.register_granule / 2,
        register_ceiling: Some(0.9),
        core_workgroup_bytes: pair.core_workgroup_bytes / 2,
        core_threads: pair.core_threads / 2,
        core_lanes: pair.core_lanes / 2,
        core_bandwidth: pair.core_bandwidth / 2.0,
        ..*pair
    }
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 10] = [
        Self::NvidiaDataCentre,
        Self::GeForce,
        Self::Cdna,
        Self::Gcn,
        Self::Rdna,
        Self::LargeRdna,
        Self::Intel,
        Self::Apple,
        Self::Mobile,
        Self::Unknown,
    ];

    /// The numbers of a typical member. A driver that tells its own has the last word.
    pub fn machine(self, interface: Interface) -> Machine {
        let mut machine = match self {
            Self::NvidiaDataCentre => NVIDIA_DATA_CENTRE,
            Self::GeForce => GEFORCE,
            Self::Cdna => CDNA,
            Self::Gcn => GCN,
            Self::Rdna => RDNA,
            Self::LargeRdna => LARGE_RDNA,
            Self::Intel => INTEL,
            Self::Apple => APPLE,
            Self::Mobile => MOBILE,
            Self::Unknown => UNKNOWN,
        };
        match (self, interface) {
            (_, Interface::Hip) => {
                machine.access_instructions = HIP_ACCESS_INSTRUCTIONS;
                machine.cache_hints = matches!(self, Self::NvidiaDataCentre | Self::GeForce);
            }
            (Self::NvidiaDataCentre | Self::GeForce, _) => {
                machine.core_workgroup_bytes = NVIDIA_SHADER_WORKGROUP_BYTES;
                machine.short_store_bytes = NVIDIA_SHADER_SHORT_STORE_BYTES;
            }
            (Self::Rdna | Self::LargeRdna, _) => machine = by_compute_units(&machine),
            _ => {}
        }
        machine.compile_ceiling = (interface == Interface::Fxc).then_some(FXC_SECONDS);
        machine
    }
}
