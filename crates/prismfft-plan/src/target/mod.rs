//! A device as the scheduler sees it: numbers only.

mod adapter;
mod families;
mod limits;
mod machine;

use std::fmt;
use std::str::FromStr;

pub use families::{Family, Interface};
pub use limits::Limits;
use limits::{HIP_LIMITS, WEBGPU_LIMITS};
pub use machine::Machine;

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
        machine.core_registers = machine.core_registers.max(2 * machine.tile_registers);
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
            coherent: own.coherent && other.coherent,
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
        let (limits, family) = match profile {
            Profile::WebGpu => (WEBGPU_LIMITS, Family::Unknown),
            Profile::Metal => (Limits { workgroup_bytes: 32 * KIB, ..native }, Family::Apple),
            Profile::VulkanNvidia => (
                Limits { workgroup_bytes: 48 * KIB, f64: true, coherent: true, ..native },
                Family::NvidiaDataCentre,
            ),
            Profile::HipNvidia => {
                (Limits { workgroup_bytes: 227 * KIB, ..HIP_LIMITS }, Family::NvidiaDataCentre)
            }
            Profile::HipAmd => (HIP_LIMITS, Family::Cdna),
        };
        let interface = match profile {
            Profile::HipNvidia | Profile::HipAmd => Interface::Hip,
            _ => Interface::Shaders,
        };
        Self { limits, machine: family.machine(interface) }
    }
}
