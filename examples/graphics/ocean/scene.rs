//! Draws the sea and the sky.

use anyhow::Result;
use wgpu::{BindingResource, TextureFormat, TextureUsages};

use crate::gpu::{self, Gpu};
use crate::sea::Sea;
use crate::spectrum::{PATCHES, WIND_ANGLE};

/// The mesh has this many strips of this many cells, at ever greater distances.
const ROWS: u32 = 400;
const COLUMNS: u32 = 320;
const SAMPLES: u32 = 4;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub struct Scene {
    sea: Sea,
    pipeline: wgpu::RenderPipeline,
    group: wgpu::BindGroup,
    camera: wgpu::Buffer,
    /// The multisampled colour and depth, for the size that was drawn last.
    attachments: Option<[wgpu::TextureView; 2]>,
    format: TextureFormat,
}

impl Scene {
    /// `format` is that of the frames, and must be an sRGB one.
    pub fn new(gpu: &Gpu, side: u32, format: TextureFormat) -> Result<Self> {
        let (device, sea, [a, b, c]) = (&gpu.device, Sea::new(gpu, side)?, PATCHES);
        let constants = format!(
            "const PATCHES = vec3f({a}, {b}, {c}); const SIDE = {side}.0; const WIND_ANGLE = {WIND_ANGLE:?};\
             const ROWS = {ROWS}u; const COLUMNS = {COLUMNS}u;"
        );
        let source = constants + include_str!("sky.wgsl") + include_str!("water.wgsl");
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("ocean"),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let (entry_point, options) = (None, wgpu::PipelineCompilationOptions::default);
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("ocean"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point,
                compilation_options: options(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point,
                compilation_options: options(),
                targets: &[Some(format.into())],
            }),
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
            multiview_mask: None,
            cache: None,
        });

        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            address_mode_v: wgpu::AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        let camera = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("camera"),
            size: 8,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let views =
            [&sea.displacement, &sea.normal].map(|each| each.create_view(&Default::default()));
        let [displacement, normal] = views.each_ref().map(BindingResource::TextureView);
        let resources =
            [camera.as_entire_binding(), displacement, normal, BindingResource::Sampler(&sampler)];
        let group = crate::group(device, &pipeline.get_bind_group_layout(0), resources);
        Ok(Self { sea, pipeline, group, camera, attachments: None, format })
    }

    /// Submits the transforms and the drawing of one frame.
    pub fn draw(&mut self, gpu: &Gpu, frame: &wgpu::Texture, seconds: f64) {
        let size = [frame.width(), frame.height()];
        self.attachments.take_if(|[colour, _]| colour.texture().size() != frame.size());
        let [colour, depth] = self.attachments.get_or_insert_with(|| {
            gpu.queue.write_buffer(
                &self.camera,
                0,
                bytemuck::bytes_of(&size.map(|side| side as f32)),
            );
            [self.format, DEPTH].map(|format| {
                let descriptor =
                    gpu::texture("attachment", size, format, TextureUsages::RENDER_ATTACHMENT);
                let descriptor = wgpu::TextureDescriptor { sample_count: SAMPLES, ..descriptor };
                gpu.device.create_texture(&descriptor).create_view(&Default::default())
            })
        });
        let store = wgpu::StoreOp::Discard;
        gpu.submit(|encoder| {
            self.sea.advance(gpu, encoder, seconds);
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: colour,
                    depth_slice: None,
                    resolve_target: Some(&frame.create_view(&Default::default())),
                    ops: wgpu::Operations { store, ..Default::default() },
                })],
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: depth,
                    depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                    stencil_ops: None,
                }),
                ..Default::default()
            });
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &self.group, &[]);
            pass.draw(0..2 * (COLUMNS + 1), 0..ROWS);
            // One more strip, behind all the others, is the sky.
            pass.draw(0..4, ROWS..ROWS + 1);
        });
    }
}
