//! A device as the scheduler sees it: numbers only.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

const KIB: usize = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// What to plan for.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// What a plan must obey.
    pub limits: Limits,
    /// What a plan should suit. Wrong numbers here cost speed, never correctness.
    pub machine: Machine,
}

/// What a device allows.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// Workgroup memory of one workgroup.
    pub workgroup_bytes: usize,
    /// Threads in one workgroup.
    pub workgroup_threads: usize,
    /// Workgroups along each of the two dimensions of a dispatch.
    pub groups_per_dimension: u32,
    /// The size of one binding.
    pub binding_bytes: u64,
    /// The alignment of a binding's start.
    pub binding_alignment: u64,
    /// Storage bindings in one kernel.
    pub bindings: usize,
    /// The size of one buffer.
    pub buffer_bytes: u64,
    /// Whether there is f64 arithmetic.
    pub f64: bool,
    /// Whether one f16 can be stored without touching its neighbour.
    pub f16: bool,
    /// Whether indices can be 64 bits wide.
    pub wide_indices: bool,
}

impl Limits {
    /// The bytes of which a segment holds a whole number: the alignment, or the largest element.
    pub fn segment_unit(&self) -> u64 {
        self.binding_alignment.max(16)
    }
}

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
    /// Four-byte registers in a core.
    pub core_registers: usize,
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
}

impl Target {
    /// Fails for a device that cannot compute at all, such as one with WebGL's limits.
    pub(crate) fn check(&self) -> Result<()> {
        let limits = &self.limits;
        Error::check_limit("threads in a workgroup", 1, limits.workgroup_threads as u128)?;
        Error::check_limit("workgroups in a dispatch", 1, limits.groups_per_dimension.into())?;
        Error::check_limit(
            "bytes in a binding",
            limits.segment_unit().into(),
            limits.binding_bytes.into(),
        )
    }

    /// With whatever a driver understated about the machine raised, so that a workgroup fits on it.
    #[must_use]
    pub fn plausible(mut self) -> Self {
        let machine = &mut self.machine;
        machine.subgroup_size = machine.subgroup_size.max(1);
        machine.cores = machine.cores.max(1);
        machine.core_workgroups = machine.core_workgroups.max(1);
        let threads = self.limits.workgroup_threads.next_multiple_of(machine.subgroup_size);
        machine.core_threads = machine.core_threads.max(threads);
        machine.core_registers = machine.core_registers.max(GENERIC_MACHINE.core_registers);
        self
    }

    /// This device, held to another target's limits as well as its own.
    #[must_use]
    pub fn lowered_to(&self, other: &Limits) -> Self {
        let own = &self.limits;
        let limits = Limits {
            workgroup_bytes: own.workgroup_bytes.min(other.workgroup_bytes),
            workgroup_threads: own.workgroup_threads.min(other.workgroup_threads),
            groups_per_dimension: own.groups_per_dimension.min(other.groups_per_dimension),
            binding_bytes: own.binding_bytes.min(other.binding_bytes),
            binding_alignment: own.binding_alignment.max(other.binding_alignment),
            bindings: own.bindings.min(other.bindings),
            buffer_bytes: own.buffer_bytes.min(other.buffer_bytes),
            f64: own.f64 && other.f64,
            f16: own.f16 && other.f16,
            wide_indices: own.wide_indices && other.wide_indices,
        };
        Self { limits, machine: self.machine.clone() }
    }
}

/// A platform's limits, to which `Device::limited_to` holds a device. The command line's `--target`
/// takes its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// The default limits of WebGPU.
    WebGpu,
    /// An NVIDIA H100 through Vulkan.
    VulkanNvidia,
    /// An Apple GPU through Metal.
    Metal,
    /// An AMD Instinct GPU through HIP.
    HipAmd,
    /// An NVIDIA H100 through the CUDA driver.
    HipNvidia,
}

impl Profile {
    /// Every profile.
    #[doc(hidden)]
    pub const ALL: [Self; 5] =
        [Self::WebGpu, Self::VulkanNvidia, Self::Metal, Self::HipAmd, Self::HipNvidia];

    /// The name by which the command line knows it.
    pub fn name(self) -> &'static str {
        match self {
            Self::WebGpu => "webgpu",
            Self::VulkanNvidia => "vulkan-nvidia",
            Self::Metal => "metal",
            Self::HipAmd => "hip-amd",
            Self::HipNvidia => "hip-nvidia",
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|profile| profile.name() == name);
        found.ok_or_else(|| Error::UnknownProfile { name: name.to_owned() })
    }
}

const WEBGPU_LIMITS: Limits = Limits {
    workgroup_bytes: 16 * KIB,
    workgroup_threads: 256,
    groups_per_dimension: 65535,
    binding_bytes: 128 * MIB,
    binding_alignment: 256,
    bindings: 8,
    buffer_bytes: 256 * MIB,
    f64: false,
    f16: false,
    wide_indices: false,
};

const HIP_LIMITS: Limits = Limits {
    workgroup_bytes: 64 * KIB,
    workgroup_threads: 1024,
    groups_per_dimension: 65535,
    binding_bytes: 64 * GIB,
    binding_alignment: 1,
    bindings: 32,
    buffer_bytes: 64 * GIB,
    f64: true,
    f16: true,
    wide_indices: true,
};

const GENERIC_MACHINE: Machine = Machine {
    subgroup_size: 32,
    coalescing_bytes: 128,
    banks: 32,
    cores: 32,
    core_registers: 48 * KIB,
    core_workgroup_bytes: 64 * KIB,
    core_threads: 1024,
    core_workgroups: 16,
    core_lanes: 128,
    core_bandwidth: 7.0,
    access_instructions: 4.6,
    f64_slowdown: 32.0,
};

const H100: Machine = Machine {
    cores: 132,
    core_registers: 64 * KIB,
    core_workgroup_bytes: 227 * KIB,
    core_threads: 2048,
    core_workgroups: 32,
    core_bandwidth: 11.5,
    access_instructions: 1.5,
    f64_slowdown: 2.0,
    ..GENERIC_MACHINE
};

impl From<Profile> for Target {
    fn from(profile: Profile) -> Self {
        let native = Limits {
            workgroup_threads: 1024,
            binding_bytes: 2 * GIB - 4,
            binding_alignment: 32,
            bindings: 28,
            buffer_bytes: 4 * GIB,
            f16: true,
            ..WEBGPU_LIMITS
        };
        let (limits, machine) = match profile {
            Profile::WebGpu => (WEBGPU_LIMITS, GENERIC_MACHINE),
            Profile::Metal => (Limits { workgroup_bytes: 32 * KIB, ..native }, GENERIC_MACHINE),
            Profile::VulkanNvidia => (
                Limits { workgroup_bytes: 48 * KIB, f64: true, ..native },
                // NVIDIA's Vulkan driver gives a core only 48 KiB, whatever the chip has.
                Machine { core_workgroup_bytes: 48 * KIB, access_instructions: 4.6, ..H100 },
            ),
            Profile::HipNvidia => (Limits { workgroup_bytes: 227 * KIB, ..HIP_LIMITS }, H100),
            Profile::HipAmd => (
                HIP_LIMITS,
                Machine {
                    subgroup_size: 64,
                    cores: 104,
                    core_registers: 64 * KIB,
                    core_threads: 2048,
                    core_lanes: 64,
                    core_bandwidth: 7.5,
                    access_instructions: 1.5,
                    f64_slowdown: 1.0,
                    ..GENERIC_MACHINE
                },
            ),
        };
        Self { limits, machine }
    }
}
