//! What a device says about itself.

use std::fmt;

use prismfft_exec::Adapter;

/// A device's name and nature. It prints as one line, such as `wgpu:0 (NVIDIA H100, Vulkan)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    pub(super) name: String,
    pub(super) adapter: Adapter,
}

impl DeviceInfo {
    /// The name that [`Device::open`](crate::Device::open) takes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is, for people. If `auto` settled for the CPU, this says why.
    pub fn description(&self) -> &str {
        &self.adapter.description
    }

    /// Whether it is graphics hardware, and so neither the CPU nor a driver that runs on the CPU.
    pub fn is_gpu(&self) -> bool {
        self.adapter.is_gpu
    }

    /// Whether it computes in double precision.
    pub fn has_f64(&self) -> bool {
        self.adapter.has_f64
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.description())
    }
}
