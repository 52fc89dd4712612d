//! A wgpu device as the scheduler sees it.

use prismfft_plan::{Family, Interface, Limits, Machine, Target};
use wgpu::Features;

use super::{Wgpu, wgpu};

/// wgpu does not tell which compiler DX12 has, but only with DXC does it offer any of these.
const SIGNS_OF_DXC: Features =
    Features::SUBGROUP.union(Features::SHADER_INT64).union(Features::SHADER_F16);

/// Other backends have it too, but only on Vulkan does a barrier order memory for the whole device.
const COHERENT: Features = Features::MEMORY_DECORATION_COHERENT;

impl Wgpu {
    /// The limits and features that the device was created with, and its family's machine.
    pub fn target(&self) -> Target {
        let (adapter, features) = (self.device.adapter_info(), self.device.features());
        let coherent = adapter.backend == wgpu::Backend::Vulkan && features.contains(COHERENT);
        let limits = Limits { coherent, ..limits(&self.device.limits(), features) };
        Target { limits, machine: machine(&adapter, features) }
    }
}

/// wgpu's limits and features in the scheduler's terms.
pub fn limits(limits: &wgpu::Limits, features: Features) -> Limits {
    let threads = limits.max_compute_invocations_per_workgroup;
    let binding_bytes =
        Limits::wgsl_binding_bytes(limits.max_storage_buffer_binding_size, limits.max_buffer_size);
    Limits {
        workgroup_bytes: limits.max_compute_workgroup_storage_size as usize,
        workgroup_threads: threads.min(limits.max_compute_workgroup_size_x) as usize,
        groups_per_dimension: limits.max_compute_workgroups_per_dimension,
        binding_bytes,
        binding_alignment: limits.min_storage_buffer_offset_alignment.into(),
        bindings: limits.max_storage_buffers_per_shader_stage as usize,
        buffer_bytes: limits.max_buffer_size,
        f64: features.contains(Features::SHADER_F64),
        f16: features.contains(Features::SHADER_F16),
        wide_indices: false,
        coherent: false,
    }
}

/// The features that a device must be created with for its compiler to be known, or for its passes
/// to share a launch.
pub fn planning_features(adapter: &wgpu::Adapter) -> Features {
    match adapter.get_info().backend {
        wgpu::Backend::Dx12 => adapter.features() & SIGNS_OF_DXC,
        wgpu::Backend::Vulkan => adapter.features() & COHERENT,
        _ => Features::empty(),
    }
}

fn machine(adapter: &wgpu::AdapterInfo, features: Features) -> Machine {
    let interface = match adapter.backend {
        wgpu::Backend::Dx12 if !features.intersects(SIGNS_OF_DXC) => Interface::Fxc,
        _ => Interface::Shaders,
    };
    Family::of_adapter(adapter.vendor, &adapter.name, adapter.subgroup_min_size).machine(interface)
}
