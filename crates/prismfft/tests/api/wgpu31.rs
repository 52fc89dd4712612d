//! In an application on wgpu 31.

#[path = "application.rs"]
mod application;

use ::wgpu;
use prismfft::wgpu31 as api;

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
    texture_binding_view_dimension: None,
};
