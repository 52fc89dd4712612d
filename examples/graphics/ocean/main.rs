//! A Tessendorf ocean in a window, or one frame of it in a file: `ocean [--png FILE]`.
//!
//! `sea.rs` has all that concerns prismfft. Each frame, a load callback animates the spectrum, and
//! inverse FFTs store every mip level of the displacement and normal textures that the scene samples.

#[path = "../gpu.rs"]
mod gpu;
mod scene;
mod sea;
mod spectrum;
mod window;

use std::env;
use std::path::Path;

use anyhow::{Result, bail};
use gpu::Gpu;
use prismfft::wgpu31::Requirements;
use prismfft_exec::Output;
use wgpu::{TextureFormat, TextureUsages};

/// The texels along a side of each patch of sea.
const SIDE: u32 = 256;
/// The seconds at which the first frame is drawn.
const START: f64 = 20.0;
const PICTURE: [u32; 2] = [1920, 1080];

fn main() -> Result<()> {
    match &Vec::from_iter(env::args_os().skip(1))[..] {
        [] => window::run(),
        [option, path] if option == "--png" => save(Path::new(path)),
        _ => bail!("usage: ocean [--png FILE]"),
    }
}

fn save(path: &Path) -> Result<()> {
    let mut output = Output::new(path, &[])?;
    let (gpu, mut file) = (open(&gpu::instance(), None)?, Vec::new());
    let mut encoder = png::Encoder::new(&mut file, PICTURE[0], PICTURE[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&first_frame(&gpu, SIDE, PICTURE)?)?;
    output.save(&[&file])?;
    println!("{} by {} pixels, on {}", PICTURE[0], PICTURE[1], gpu.adapter.get_info().name);
    Ok(())
}

/// Its pixels, as sRGB with alpha.
fn first_frame(gpu: &Gpu, side: u32, size: [u32; 2]) -> Result<Vec<u8>> {
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
    let descriptor = gpu::texture("frame", size, TextureFormat::Rgba8UnormSrgb, usage);
    let frame = gpu.device.create_texture(&descriptor);
    scene::Scene::new(gpu, side, frame.format())?.draw(gpu, &frame, START);
    gpu.read(&frame, 0)
}

fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Gpu> {
    Gpu::open(instance, surface, &Requirements::new(&sea::transform(SIDE, SIDE))?)
}

/// A bind group whose bindings are numbered from 0.
fn group<const N: usize>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: [wgpu::BindingResource; N],
) -> wgpu::BindGroup {
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    let entries = &Vec::from_iter((0..).zip(resources).map(entry));
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
}

#[cfg(feature = "full-tests")]
#[test]
fn a_frame_has_a_bright_sky_over_a_dark_blue_sea_and_no_gap() {
    let bytes = first_frame(&open(&gpu::instance(), None).unwrap(), 8, [32, 18]).unwrap();
    let pixels = bytes.as_chunks::<4>().0;
    assert!(pixels.iter().all(|pixel| pixel[3] == 255));
    assert!(pixels[..32 * 6].iter().all(|&[_, green, ..]| green > 100));
    assert!(pixels[32 * 17..][..12].iter().all(|&[red, green, blue, _]| red < blue && green < 100));
}
