//! In an application on wgpu 30.

#[allow(clippy::duplicate_mod, reason = "one source tests each version of wgpu")]
#[path = "application.rs"]
mod application;

use prismfft::wgpu30 as api;
use wgpu30 as wgpu;

/// The versions differ in its fields.
const TEXTURE: wgpu::TextureDescriptor = wgpu::TextureDescriptor {
    label: None,
    size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: 1 },
    mip_level_count: 1,
    sample_count: 1,
    dimension: wgpu::TextureDimension::D2,
    format: wgpu::TextureFormat::R32Float,
    usage: wgpu::TextureUsages::empty(),
    view_formats: &[],
};

/// Only wgpu 30 lists its resources, but both versions are recorded by one source.
#[test]
fn recording_creates_no_resource() {
    let instance = wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let transform = prismfft::Transform::fft([1 << 15]).in_place(true);
    let plan = api::Context::new(&device, &queue).unwrap().plan(&transform).unwrap();
    let (size, usage) = (plan.output_bytes(), wgpu::BufferUsages::STORAGE);
    let data = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    });
    let bound = plan.bind_in_place(data.slice(..)).unwrap();
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    let before = instance.generate_report().unwrap();
    (0..3).for_each(|_| bound.record(&mut pass));
    assert_eq!(instance.generate_report().unwrap(), before);
    assert!(before.hub.bind_groups.num_allocated > 0 && plan.scratch_bytes() > 0);
}
