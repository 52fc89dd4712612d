//! A host array through less device memory than it takes, against the bare transfers.

use std::iter::zip;
use std::time::Instant;

use anyhow::{Result, ensure};
use prismfft::distributed::StreamedPlan;
use prismfft::{Complex32, Complex64, Device, Transform};
use prismfft_plan::Problem;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::Clock;

/// Times a streamed transform of a complex f32 cube, and checks every element of its result
#[derive(clap::Args)]
pub struct Options {
    /// auto, cpu, wgpu, wgpu:N, hip, hip:N or interpreter
    #[arg(long, env = "PRISMFFT_DEVICE", default_value = "auto")]
    device: String,
    /// The points along each side. The host holds the input and the output: 8 GiB each for 1024
    #[arg(long, default_value_t = 1024, value_parser = clap::value_parser!(u16).range(1..=4096))]
    points: u16,
    /// The device memory that the plan may use
    #[arg(long, default_value_t = 1024)]
    limit_mib: u16,
}

pub fn run(options: &Options) -> Result<()> {
    let clock = Clock::hold(0);
    let devices = [Device::open(&options.device)?];
    let (len, limit) = (usize::from(options.points), usize::from(options.limit_mib) << 20);
    let transform = Transform::fft([len; 3]);
    let mut plan = StreamedPlan::new(&transform, &devices, limit)?;
    println!("device: {}\nclock: {clock}\n{plan}", devices[0].info());
    println!("device memory: {} of {limit} bytes", plan.scratch_bytes()[0]);

    // The spectrum of a product of three random lines is the product of their spectra.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut sample =
        || Complex64::new(random.sample(StandardNormal), random.sample(StandardNormal));
    let lines: [Vec<Complex64>; 3] = std::array::from_fn(|_| (0..len).map(|_| sample()).collect());
    let of_line = Problem::new(&Transform::fft([len]))?;
    let spectra = lines.each_ref().map(|line| prismfft_cpu::reference(&of_line, line));

    let zeros = || prismfft_exec::zeroed::<Complex32>(len.pow(3));
    let (mut input, mut output) = (zeros()?, zeros()?);
    input.par_chunks_mut(len).enumerate().for_each(|(number, row)| {
        for (point, value) in zip(row, product_row(&lines, number)) {
            *point = Complex32::new(value.re as f32, value.im as f32);
        }
    });
    // The system hands out pages when they are first written, which is not to be timed.
    output.par_chunks_mut(len).for_each(|row| row.fill(Complex32::ONE));

    let copy = devices[0].plan(&Transform::fft([input.len()]).axes([]))?;
    let trips = plan.outline().exchanged_bytes().len() as f64;
    let bare = trips * best_seconds(|| copy.run(&input, &mut output))?;
    let streamed = best_seconds(|| plan.run(&input, &mut output))?;
    let gigabytes = plan.outline().exchanged_bytes().iter().sum::<u64>() as f64 / 1e9;
    println!("bare transfers of the same bytes: {bare:.3} s, {:.1} GB/s", gigabytes / bare);
    println!("streamed transform: {streamed:.3} s, {:.2} times that", streamed / bare);

    let error = relative_error(&output, &spectra);
    let bound = prismfft_cpu::error_bound(&Problem::new(&transform)?);
    println!("relative error: {error:.2e}, where {bound:.2e} is allowed");
    ensure!(error <= bound, "the transform gave a wrong result");
    Ok(())
}

/// One row of the cube whose element (i, j, k) is `x[i] * y[j] * z[k]`.
fn product_row([x, y, z]: &[Vec<Complex64>; 3], row: usize) -> impl Iterator<Item = Complex64> {
    let factor = x[row / y.len()] * y[row % y.len()];
    z.iter().map(move |z| factor * z)
}

fn relative_error(cube: &[Complex32], factors: &[Vec<Complex64>; 3]) -> f64 {
    let row_error = |(number, row): (usize, &[Complex32])| {
        let found = row.iter().map(|point| Complex64::new(point.re.into(), point.im.into()));
        zip(found, product_row(factors, number)).map(|(a, b)| (a - b).norm_sqr()).sum::<f64>()
    };
    let error: f64 = cube.par_chunks(factors[2].len()).enumerate().map(row_error).sum();
    let energies = factors.iter().map(|line| line.iter().map(Complex64::norm_sqr).sum::<f64>());
    (error / energies.product::<f64>()).sqrt()
}

/// The better of two runs, since the first also allocates staging.
fn best_seconds(mut run: impl FnMut() -> prismfft::Result<()>) -> Result<f64> {
    let mut time = || {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64())
    };
    Ok(time()?.min(time()?))
}
