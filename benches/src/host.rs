//! How fast slices get to a device and back.

use std::time::Instant;

use anyhow::{Result, ensure};
use prismfft::{Complex32, Device, Norm, Transform};

use crate::Clock;
use crate::measure::median_microseconds;

/// A length whose transform runs at copy speed, so that the transfers are what is timed.
const LEN: usize = 1024;

/// Times copies between slices and the device, and a transform of one slice into another
#[derive(clap::Args)]
pub struct Options {
    /// auto, cpu, wgpu, wgpu:N, hip, hip:N or interpreter
    #[arg(long, env = "PRISMFFT_DEVICE", default_value = "auto")]
    device: String,
    /// The size of each slice
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..=4096))]
    mib: u16,
}

pub fn run(options: &Options) -> Result<()> {
    let clock = Clock::hold(0);
    let device = Device::open(&options.device)?;
    println!("device: {}\nclock: {clock}", device.info());
    let bytes = usize::from(options.mib) << 20;
    let report = |what: &str, step: &mut dyn FnMut() -> prismfft::Result<()>| -> Result<()> {
        let microseconds = median_microseconds(|| {
            let start = Instant::now();
            step()?;
            Ok(start.elapsed())
        })?;
        let (rate, milliseconds) = (bytes as f64 / microseconds / 1e3, microseconds / 1e3);
        println!("{what:<44}{rate:>7.2} GB/s{milliseconds:>9.1} ms");
        Ok(())
    };

    // Each row is an impulse of its own height, whose spectrum is that height throughout.
    let rows = bytes / (LEN * size_of::<Complex32>());
    let height = |index: usize| Complex32::from((index / LEN + 1) as f32);
    let impulse = |index: usize| height(index) * f32::from(index.is_multiple_of(LEN));
    let input: Vec<Complex32> = (0..rows * LEN).map(impulse).collect();

    let plan = device.plan(&Transform::fft([rows, LEN]).axes([1]).norm(Norm::None))?;
    let mut output = vec![Complex32::ZERO; input.len()];
    report("transform of a slice into a slice, each way", &mut || plan.run(&input, &mut output))?;
    let is_right = |(index, &bin): (usize, &Complex32)| (bin / height(index) - 1.0).norm() < 1e-6;
    ensure!(output.iter().enumerate().all(is_right), "the transform gave a wrong result");

    let mut buffer = device.buffer(input.len())?;
    report("upload", &mut || buffer.upload(&input))?;
    report("download", &mut || buffer.download_into(&mut output))?;
    report("download into a new vector", &mut || buffer.download().map(drop))?;
    ensure!(output == input, "the download differs from the upload");
    Ok(())
}
