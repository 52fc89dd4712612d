//! Bloom on an image of RGBA f16: a texture under wgpu, and elsewhere the same bytes in a buffer.

use std::fmt;

use anyhow::Result;
use bytemuck::cast_slice;
use prismfft::wgpu31::{BoundPlan, Context, Requirements};
use prismfft::{
    Complex32, Complex64, Convolution, Device, Kind, Layout, Mode, Padding, Pipeline, Precision,
    TexelFormat, Transform, f16, internals,
};
use prismfft_plan::Number;
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureUsages};

use super::pipelines::evaluated;
use super::subject::{Download, Subject, Supplied, Timing};
use super::{Job, Prepare, exact, narrowed, noise};
use crate::application;
use crate::peer::unfused::Contents::{Floats, Uninitialised};
use crate::peer::unfused::{Sequence, Stage};

pub const JOB: Prepare = ("bloom at 1080p, 255x255", bloom);

/// These must match the constants in the peer's kernels.
const THRESHOLD: f64 = 1.0;
const WIDTH: usize = 1920;
const PADDED_WIDTH: usize = 2048;
const TAPS: usize = 255;
/// The host's clock also times the submission itself, so one holds this many times the repetitions.
const FRAMES_PER_REPETITION: u32 = 20;
/// The padded height is a multiple of this, which makes it smooth.
const ROW_MULTIPLE: usize = 256;
/// About this many evenly spaced pixels are checked.
const CHECKED_PIXELS: usize = 200;

fn pipeline(height: usize, padded_height: usize, layout: &Layout) -> Pipeline {
    let job = Pipeline::new();
    let scene = job.input_with::<f16>("x", [height, WIDTH, 3], layout.clone());
    let bright = (scene - THRESHOLD).max(0.0).pad(0, 0, padded_height - height, Padding::Zero);
    let bins = bright.pad(1, 0, PADDED_WIDTH - WIDTH, Padding::Zero).rfft([0, 1]);
    let glow = (bins * job.input::<Complex32>("h", [padded_height, PADDED_WIDTH / 2 + 1, 1]))
        .irfft([0, 1], PADDED_WIDTH);
    job.output_with(
        "y",
        (scene + glow.slice(0, ..height).slice(1, ..WIDTH)).cast::<f16>(),
        layout.clone(),
    );
    job
}

fn bloom(device: &Device, shrink: usize) -> Result<Job> {
    let height = 1080usize.div_ceil(shrink);
    let rows = (height + TAPS / 2).next_multiple_of(ROW_MULTIPLE);
    let scene = Vec::from_iter(
        noise(4 * height * WIDTH)
            .iter()
            .enumerate()
            .map(|(n, x)| f16::from_f32(if n % 4 == 3 { 1.0 } else { x.abs() })),
    );
    let glare = |y: usize, x: usize| {
        if y.max(x) <= TAPS / 2 { 0.05 / (1 + y * y + x * x) as f64 } else { 0.0 }
    };
    let centred = (0..rows * PADDED_WIDTH).map(|n| (n / PADDED_WIDTH, n % PADDED_WIDTH));
    let h = exact(
        Transform::rfft([rows, PADDED_WIDTH]),
        centred.map(|(y, x)| glare(y.min(rows - y), x.min(PADDED_WIDTH - x)).into()),
    );
    let taps = Vec::from_iter((0..TAPS * TAPS).map(|n| {
        f16::from_f64(glare((n / TAPS).abs_diff(TAPS / 2), (n % TAPS).abs_diff(TAPS / 2)))
    }));

    let is_wgpu = device.info().name().starts_with("wgpu");
    let in_buffer = Layout::strided([4 * WIDTH, 4, 1]);
    let layout = if is_wgpu { Layout::texture(TexelFormat::Rgba16Float) } else { in_buffer };
    let job = pipeline(height, rows, &layout);
    let bare = Convolution::real([height, WIDTH, 3], [TAPS, TAPS, 1]).axes([0, 1]).mode(Mode::Same);
    let bare = bare.precision(Precision::F16).input_layout(layout.clone()).output_layout(layout);
    let [subject, baseline]: [Box<dyn Subject>; 2] = match is_wgpu {
        true => Frame::both(&job, &narrowed(&h), &bare, &taps, height)?
            .map(|frame| Box::new(frame) as _),
        false => [
            Box::new(Supplied(device.plan_pipeline(&job)?, vec![("h", narrowed(&h))])),
            Box::new(
                internals::signal_plan(&device.plan_convolution(&bare)?.with_filter(&taps)?)
                    .clone(),
            ),
        ],
    };

    let colours = Vec::from_iter(scene.chunks(4).flat_map(|texel| &texel[..3]).map(|x| x.to_f32()));
    let image = evaluated(&job, [&colours[..], &narrowed(&h)].into_iter());
    let (pixels, points) = (height * WIDTH, rows * PADDED_WIDTH);
    let scaled = Vec::from_iter(h.iter().map(|bin: &Complex64| bin / points as f64));
    let unfused = Sequence {
        label: format!("{rows}x{PADDED_WIDTH}"),
        buffers: vec![
            Floats(narrowed(&scaled)),
            Floats(vec![0.0; 3 * points]),
            Uninitialised(6 * h.len()),
            Uninitialised(3 * points),
            Uninitialised(2 * pixels),
        ],
        stages: vec![
            Stage::Pointwise(c"bright_planes", vec![pixels / 2, points], vec![0, 2]),
            Stage::Transform(Kind::Rfft, 3, vec![rows, PADDED_WIDTH], [2, 3]),
            Stage::Pointwise(c"filter_channels", vec![h.len() / 2, 3], vec![3, 1]),
            Stage::Transform(Kind::Irfft, 3, vec![rows, PADDED_WIDTH], [3, 4]),
            Stage::Pointwise(c"add_glow", vec![pixels / 2, points], vec![0, 4, 5]),
        ],
    };
    Ok(Job {
        subject,
        baseline: Some(("the bare convolution", baseline)),
        input: cast_slice(&scene).to_vec(),
        output: Number::F16,
        output_numbers: scene.len(),
        bound: f16::EPSILON.into(),
        expected: (0..pixels)
            .step_by(pixels.div_ceil(CHECKED_PIXELS))
            .map(|n| (4 * n, image[3 * n..][..3].to_vec()))
            .collect(),
        amplitude: |x| x,
        unfused: Box::new(|| vec![unfused]),
    })
}

/// Work from one texture to another, on an application's device.
struct Frame {
    gpu: (wgpu::Device, wgpu::Queue),
    textures: [wgpu::Texture; 2],
    bound: BoundPlan,
    passes: String,
}

impl Frame {
    fn both(
        job: &Pipeline,
        spectrum: &[f32],
        bare: &Convolution,
        taps: &[f16],
        height: usize,
    ) -> Result<[Self; 2]> {
        let gpu @ (device, queue) =
            &pollster::block_on(application::open(&Requirements::for_pipeline(job)?))?;
        let textures @ [scene, image] = &[(); 2].map(|()| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d {
                    width: WIDTH as u32,
                    height: height as u32,
                    depth_or_array_layers: 1,
                },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba16Float,
                usage: TextureUsages::TEXTURE_BINDING
                    | TextureUsages::STORAGE_BINDING
                    | TextureUsages::COPY_SRC
                    | TextureUsages::COPY_DST,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        });
        let (label, contents, usage) = (None, cast_slice(spectrum), BufferUsages::STORAGE);
        let h =
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label, contents, usage });
        let context = Context::new(device, queue)?;
        let (whole, bare) =
            (context.plan_pipeline(job)?, context.plan_convolution(bare)?.with_filter(taps)?);
        let frame =
            |bound, passes| Self { gpu: gpu.clone(), textures: textures.clone(), bound, passes };
        let binder = whole.binder().input("x", scene).input("h", h.slice(..)).output("y", image);
        Ok([
            frame(binder.bind()?, whole.to_string()),
            frame(bare.bind(scene, image)?, bare.to_string()),
        ])
    }
}

impl Subject for Frame {
    fn time(&self, input: &[u8], output_bytes: usize, timing: Timing) -> Result<(f64, Download)> {
        let Self { gpu: (device, queue), textures: [scene, image], bound, .. } = self;
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(8 * WIDTH as u32),
            ..Default::default()
        };
        queue.write_texture(scene.as_image_copy(), input, layout, scene.size());
        let frames = timing.repetitions * FRAMES_PER_REPETITION;
        let microseconds =
            application::microseconds((device, queue), frames, |pass| bound.record(pass))?;

        let (size, usage) = (output_bytes as u64, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            image.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            image.size(),
        );
        queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        let texels = buffer.get_mapped_range(..)?.to_vec();
        Ok((microseconds, Box::new(move |bytes| Ok(texels[bytes].to_vec()))))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.passes)
    }
}
