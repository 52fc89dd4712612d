//! From the spectrum to textures: inverse FFTs with no input, and no other pass.

use anyhow::Result;
use prismfft::wgpu31::{BoundPlan, Operand};
use prismfft::{Callbacks, Layout, Norm, TexelFormat, Transform};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferBindingType, BufferUsages, TextureUsages};

use crate::gpu::{self, Gpu};
use crate::spectrum::{PATCHES, PERIOD, waves};

/// The side of the last mip level, which is as good as flat.
const SMALLEST_SIDE: u32 = 8;

/// Two textures, with a layer for each patch.
pub struct Sea {
    /// How far the water has moved along x, y and z, and the derivative along z of the first.
    pub displacement: wgpu::Texture,
    /// The slopes along x and z, and the derivatives of the displacements along each.
    pub normal: wgpu::Texture,
    time: wgpu::Buffer,
    transforms: Vec<BoundPlan>,
}

/// The transform that fills a mip level of `side` by `side` texels: four real signals in each.
pub fn transform(side: u32, full_side: u32) -> Transform {
    let sides = format!("const SIDE = {side}u; const FULL_SIDE = {full_side}u;");
    let callbacks = Callbacks::wgsl(&(sides + include_str!("spectrum.wgsl")));
    Transform::irfft([PATCHES.len(), side as usize, side as usize, 4])
        .axes([1, 2])
        .norm(Norm::None)
        .callbacks(callbacks.instead_of_load("animate"))
        .output_layout(Layout::texture_array(TexelFormat::Rgba16Float))
}

impl Sea {
    pub fn new(gpu: &Gpu, side: u32) -> Result<Self> {
        let (device, mip_level_count) = (&gpu.device, (side / SMALLEST_SIDE).ilog2() + 1);
        let [displacement, normal] = ["displacement", "normal"].map(|label| {
            let usage = TextureUsages::STORAGE_BINDING
                | TextureUsages::TEXTURE_BINDING
                | TextureUsages::COPY_SRC;
            let mut descriptor =
                gpu::texture(label, [side; 2], wgpu::TextureFormat::Rgba16Float, usage);
            descriptor.size.depth_or_array_layers = PATCHES.len() as u32;
            device.create_texture(&wgpu::TextureDescriptor { mip_level_count, ..descriptor })
        });

        let buffer = |label, contents: &[u8], usage| {
            device.create_buffer_init(&BufferInitDescriptor { label: Some(label), contents, usage })
        };
        let waves =
            buffer("waves", bytemuck::cast_slice(&waves(side as i32)), BufferUsages::STORAGE);
        let time = buffer("time", &[0; 4], BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let layout = callback_layout(device);
        let groups = [0u32, 1].map(|field| {
            let field = buffer("field", &field.to_le_bytes(), BufferUsages::UNIFORM);
            crate::group(
                device,
                &layout,
                [&waves, &time, &field].map(wgpu::Buffer::as_entire_binding),
            )
        });

        let mut transforms = Vec::new();
        for level in 0..mip_level_count {
            let plan =
                gpu.fft.plan_with_callback_layout(&transform(side >> level, side), &layout)?;
            for (texture, group) in [&displacement, &normal].into_iter().zip(&groups) {
                let output = Operand::subtexture(texture, level, 0);
                transforms.push(plan.binder().callback_group(group).output(output).bind()?);
            }
        }
        Ok(Self { displacement, normal, time, transforms })
    }

    /// Brings both textures to a moment.
    pub fn advance(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, seconds: f64) {
        gpu.queue.write_buffer(&self.time, 0, &((seconds / PERIOD).fract() as f32).to_le_bytes());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        self.transforms.iter().for_each(|transform| transform.record(&mut pass));
    }
}

fn callback_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let (storage, uniform) =
        (BufferBindingType::Storage { read_only: true }, BufferBindingType::Uniform);
    let entries = &[entry(0, storage), entry(1, uniform), entry(2, uniform)];
    device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("sea"), entries })
}

#[cfg(all(test, feature = "full-tests"))]
mod tests {
    use std::f32::consts::TAU;
    use std::iter::zip;

    use prismfft::{Complex32, f16};

    use super::*;
    use crate::spectrum::Wave;

    const SECONDS: f64 = 3.5;

    /// What a bin and its mirror image add to the channels of both textures, at one place.
    fn contribution(wave: &Wave, [x, z]: [f32; 2]) -> [f32; 8] {
        let ([kx, kz], [against, along]) = (wave.k, wave.amplitudes);
        let turn = Complex32::cis(TAU * wave.cycles * (SECONDS / PERIOD) as f32);
        let height = (against * turn + along * turn.conj()) * Complex32::cis(kx * x + kz * z);
        let Complex32 { re: cos, im: sin } = height * if kx == 0.0 { 1.0 } else { 2.0 };
        let [ux, uz] = wave.k.map(|k| k / kx.hypot(kz).max(1e-6));
        [
            -ux * sin,
            cos,
            -uz * sin,
            -ux * kz * cos,
            -kx * sin,
            -kz * sin,
            -ux * kx * cos,
            -uz * kz * cos,
        ]
    }

    #[test]
    fn each_mip_level_holds_the_sum_of_the_waves_that_fit_it() {
        let gpu = crate::open(&gpu::instance(), None).unwrap();
        let (sea, waves) = (Sea::new(&gpu, 32).unwrap(), waves(32));
        gpu.submit(|encoder| sea.advance(&gpu, encoder, SECONDS));
        for (level, layer) in [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2)] {
            let (side, patch) = (32usize >> level, PATCHES[layer]);
            let [displacement, normal]: [Vec<[f16; 4]>; 2] = [&sea.displacement, &sea.normal]
                .map(|texture| bytemuck::pod_collect_to_vec(&gpu.read(texture, level).unwrap()));
            let fits = |wave: &&Wave| {
                wave.k.iter().all(|k| (k.abs() * patch / TAU).round() < side as f32 / 2.0)
            };
            let (mut error, mut size) = (0.0, 0.0);
            for texel in (0..side * side).step_by(7) {
                let place =
                    [texel % side, texel / side].map(|at| (at as f32 + 0.5) / side as f32 * patch);
                let mut sums = [0.0; 8];
                for wave in waves.chunks(32 * 17).nth(layer).unwrap().iter().filter(fits) {
                    zip(&mut sums, contribution(wave, place)).for_each(|(sum, term)| *sum += term);
                }
                let texel = layer * side * side + texel;
                for (found, sum) in zip([displacement[texel], normal[texel]].concat(), sums) {
                    (error, size) = (error + (found.to_f32() - sum).powi(2), size + sum * sum);
                }
            }
            let relative = (error / size).sqrt();
            assert!(relative < 2f32.powi(-10), "{relative} at level {level} of layer {layer}");
        }
    }
}
