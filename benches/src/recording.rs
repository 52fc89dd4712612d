//! What a bound plan costs the CPU in each frame.

use std::time::Instant;

use anyhow::Result;
use prismfft::Transform;
use prismfft::wgpu31::{Context, Requirements};

use crate::application::open;

/// The frames of which the median is taken.
const FRAMES: usize = 2001;

/// Times the CPU's work of recording a square transform on an application's wgpu device
#[derive(clap::Args)]
pub struct Options {
    /// The length of each side
    #[arg(long, default_value_t = 512)]
    side: usize,
}

pub fn run(options: &Options) -> Result<()> {
    let transform = Transform::fft([options.side; 2]);
    let (device, queue) = pollster::block_on(open(&Requirements::new(&transform)?))?;
    let plan = Context::new(&device, &queue)?.plan(&transform)?;
    let [input, output] = [plan.input_bytes(), plan.output_bytes()].map(|size| {
        let (label, usage) = (None, wgpu::BufferUsages::STORAGE);
        device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size,
            usage,
            mapped_at_creation: false,
        })
    });
    let bound = plan.bind(input.slice(..), output.slice(..))?;
    println!("device: {}\n{plan}", device.adapter_info().name);

    // wgpu only notes commands down as they are recorded, and translates them in `finish`.
    let frame = |has_transform: bool| {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let start = Instant::now();
        if has_transform {
            bound.record(&mut pass);
        }
        let recording = start.elapsed();
        drop(pass);
        let _commands = encoder.finish();
        [recording, start.elapsed()].map(|time| time.as_secs_f64() * 1e6)
    };
    let frames: Vec<_> = (0..FRAMES).map(|_| [frame(true), frame(false)]).collect();
    for (stage, what) in ["record", "record, and its share of finish"].into_iter().enumerate() {
        let mut added: Vec<f64> =
            frames.iter().map(|[full, empty]| full[stage] - empty[stage]).collect();
        added.sort_by(f64::total_cmp);
        println!("{what:<34}{:>7.2} µs", added[FRAMES / 2]);
    }
    Ok(())
}
