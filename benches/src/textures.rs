//! Transforms from and to textures, against the same on buffers.

use anyhow::{Result, ensure};
use prismfft::wgpu31::{BoundPlan, Context, Requirements};
use prismfft::{Complex32, Layout, TexelFormat, Transform};
use wgpu::{TextureFormat, TextureUsages};

use crate::Clock;
use crate::application::{microseconds, open};
use crate::data::difference;

/// Each format, the channels that the image has, and by how much its rounding may change a spectrum.
const FORMATS: [(TexelFormat, TextureFormat, usize, f64); 4] = [
    (TexelFormat::R32Float, TextureFormat::R32Float, 1, 1e-6),
    (TexelFormat::Rgba32Float, TextureFormat::Rgba32Float, 4, 1e-6),
    (TexelFormat::Rgba16Float, TextureFormat::Rgba16Float, 4, 1e-3),
    (TexelFormat::Rgba8Unorm, TextureFormat::Rgba8Unorm, 4, 1e-6),
];
/// The runs in one timing, over which the cost of a submission is spread.
const REPETITIONS: u32 = 100;

/// Times real 2-D transforms of an image in a texture against those of one in an f32 buffer
#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 1920, value_parser = clap::value_parser!(u16).range(1..=4096))]
    width: u16,
    #[arg(long, default_value_t = 1080, value_parser = clap::value_parser!(u16).range(1..=4096))]
    height: u16,
}

pub fn run(options: &Options) -> Result<()> {
    let _clock = Clock::hold(0);
    let [height, width] = [options.height, options.width].map(usize::from);
    let of_channels = |channels| Transform::rfft([height, width, channels]).axes([0, 1]);
    let (device, queue) = pollster::block_on(open(&Requirements::new(&of_channels(4))?))?;
    let context = Context::new(&device, &queue)?;
    println!(
        "{:<12}{:>14}{:>9}{:>16}{:>9}",
        "µs", "rfft: texture", "buffer", "irfft: texture", "buffer"
    );
    for (format, native, channels, most_difference) in FORMATS {
        let plain = context.plan(&of_channels(channels))?;
        let textured =
            context.plan(&of_channels(channels).input_layout(Layout::texture(format)))?;
        // Squares modulo a prime look random, and 8 bits hold each level exactly.
        let levels =
            (0..height * width * channels).map(|n| (n.wrapping_mul(n) % 1009 % 256) as f32 / 255.0);
        let image = context.device().upload(&Vec::from_iter(levels))?;
        let bins = || context.device().buffer::<Complex32>(height * (width / 2 + 1) * channels);
        let (spectrum, again, texture) =
            (bins()?, bins()?, create_texture(&device, native, options));
        let [pixels, first, second] =
            [context.slice(&image)?, context.slice(&spectrum)?, context.slice(&again)?];

        // The image goes from its buffer to the texture by way of its spectrum.
        let time = |bound: BoundPlan| {
            microseconds((&device, &queue), REPETITIONS, |pass| bound.record(pass))
        };
        let forward = time(plain.bind(pixels, first)?)?;
        let inverse = time(plain.inverse()?.bind(first, pixels)?)?;
        let to_texture = time(textured.inverse()?.bind(first, &texture)?)?;
        let from_texture = time(textured.bind(&texture, second)?)?;
        let error = difference(&again.download()?, &spectrum.download()?);
        ensure!(error <= most_difference, "{format} changes the spectrum by {error:.1e}");
        println!(
            "{:<12}{from_texture:>14.1}{forward:>9.1}{to_texture:>16.1}{inverse:>9.1}",
            format.to_string()
        );
    }
    Ok(())
}

fn create_texture(
    device: &wgpu::Device,
    format: TextureFormat,
    options: &Options,
) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: options.width.into(),
            height: options.height.into(),
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}
