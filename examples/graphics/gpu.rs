//! The device that both examples open, and their way back from it.

use anyhow::{Context, Result, ensure};
use prismfft::wgpu31::{self, Requirements};

pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub fft: wgpu31::Context,
}

pub fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}

impl Gpu {
    pub fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
        needs: &Requirements,
    ) -> Result<Self> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .context("this needs a driver for Vulkan, Metal or DX12")?;
        let required_limits = needs.preferred_limits(&adapter).using_resolution(adapter.limits());
        let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self { fft: wgpu31::Context::new(&device, &queue)?, adapter, device, queue })
    }

    /// The bytes of each layer of a mip level, once all that was submitted has run.
    pub fn read(&self, texture: &wgpu::Texture, mip_level: u32) -> Result<Vec<u8>> {
        let extent = texture.size().mip_level_size(mip_level, texture.dimension());
        let row =
            extent.width * texture.format().block_copy_size(None).context("it has no colour")?;
        let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let size = u64::from(pitch) * u64::from(extent.height * extent.depth_or_array_layers);
        ensure!(
            size <= self.device.limits().max_buffer_size,
            "{size} bytes do not fit in a buffer"
        );
        let buffer = &self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("read back"),
            size,
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let (bytes_per_row, rows_per_image) = (Some(pitch), Some(extent.height));
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
        let from = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        self.submit(|encoder| {
            encoder.copy_texture_to_buffer(
                from,
                wgpu::TexelCopyBufferInfo { buffer, layout },
                extent,
            )
        });
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        let rows = buffer.get_mapped_range(..)?;
        Ok(rows
            .chunks(pitch as usize)
            .flat_map(|padded| &padded[..row as usize])
            .copied()
            .collect())
    }

    pub fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }
}

/// A 2-D texture with one layer, one mip level and one sample.
pub fn texture(
    label: &str,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}
