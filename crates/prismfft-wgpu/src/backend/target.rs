//! A wgpu device as the scheduler sees it.

use prismfft_plan::{Limits, Machine, Profile, Target};
use wgpu::Features;

use super::{Wgpu, wgpu};

/// wgpu reports nothing about a chip's cores, so each PCI vendor stands for one built-in machine.
const VENDORS: [(u32, Profile); 3] =
    [(0x10de, Profile::VulkanNvidia), (0x1002, Profile::HipAmd), (0x106b, Profile::Metal)];

/// Shaders index a binding with 32 bits, and bindings are whole words.
pub(super) const MAX_BINDING_BYTES: u64 = (1 << 32) - 4;

impl Wgpu {
    /// The limits and features that the device was created with, and its vendor's machine.
    pub fn target(&self) -> Target {
        let limits = limits(&self.device.limits(), self.device.features());
        Target { limits, machine: machine(self.device.adapter_info().vendor) }
    }
}

pub(super) fn limits(limits: &wgpu::Limits, features: Features) -> Limits {
    let threads = limits.max_compute_invocations_per_workgroup;
    let binding_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
    Limits {
        workgroup_bytes: limits.max_compute_workgroup_storage_size as usize,
        workgroup_threads: threads.min(limits.max_compute_workgroup_size_x) as usize,
        groups_per_dimension: limits.max_compute_workgroups_per_dimension,
        binding_bytes: binding_bytes.min(MAX_BINDING_BYTES) / 4 * 4,
        binding_alignment: limits.min_storage_buffer_offset_alignment.into(),
        bindings: limits.max_storage_buffers_per_shader_stage as usize,
        buffer_bytes: limits.max_buffer_size,
        f64: features.contains(Features::SHADER_F64),
        f16: features.contains(Features::SHADER_F16),
        wide_indices: false,
    }
}

fn machine(vendor: u32) -> Machine {
    let known = VENDORS.into_iter().find(|&(id, _)| id == vendor);
    Target::from(known.map_or(Profile::WebGpu, |(_, profile)| profile)).machine
}
