//! Jobs with steps around their transforms, against cuFFT with a pointwise kernel for each step.

mod jobs;

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use prismfft::internals::{Byte, download_bytes, time};
use prismfft::{Complex64, Device, Plan};
use prismfft_cpu::relative_error;

use crate::Clock;
use crate::benchmark::{PEER_LENIENCY, accept};
use crate::measure::{Measurement, median_microseconds};
use crate::peer::pipeline::{Pipeline, Unfused};

/// The bound of a transform of some thousands of points in f32, and as much again for the steps.
const ERROR_BOUND: f64 = 1.2e-6;

/// Times spectrograms and convolutions against cuFFT with pointwise kernels
#[derive(clap::Args)]
pub struct Options {
    /// auto, cpu, wgpu, wgpu:N, hip, hip:N or interpreter
    #[arg(long, env = "PRISMFFT_DEVICE", default_value = "auto")]
    device: String,
    /// Divides each job's batch by this
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=16384))]
    shrink: u16,
    /// The runs in each timing
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repetitions: u32,
    /// Prints each plan
    #[arg(long)]
    plans: bool,
    /// The GPU, as CUDA numbers them, on which the peer runs and the clock is held
    #[arg(long, value_name = "N", default_value_t = 0)]
    peer_gpu: u16,
}

/// A job, ready for us and for the peer.
struct Job {
    name: &'static str,
    plan: Plan,
    input: Vec<u8>,
    output_floats: usize,
    /// Runs of the output's floats, each with its start, as `amplitude` makes them.
    expected: Vec<(usize, Vec<f64>)>,
    /// Makes a float of the output linear in the input, so that one error bound serves all jobs.
    amplitude: fn(f64) -> f64,
    /// The peer is timed in each of these ways, and the fastest counts.
    unfused: Box<dyn FnOnce() -> Vec<Pipeline>>,
}

pub fn run(options: &Options) -> Result<()> {
    let clock = Clock::hold(options.peer_gpu);
    let device = Device::open(&options.device)?;
    println!("device: {}\nclock: {clock}", device.info());
    let peer =
        Unfused::open(options.peer_gpu).inspect_err(|error| println!("peer: none ({error})")).ok();
    if let Some(peer) = &peer {
        println!("peer: {}", peer.describe()?);
    }
    let mut failures = Vec::new();
    for prepare in jobs::ALL {
        let job = prepare(&device, options.shrink.into())?;
        if options.plans {
            println!("{}", job.plan);
        }
        let name = job.name;
        match job.compare(peer.as_ref(), &clock, options.repetitions) {
            Ok(line) => println!("{line}"),
            Err(error) => failures.push(format!("{name}: {error:#}")),
        }
    }
    ensure!(failures.is_empty(), "{} jobs failed:\n{}", failures.len(), failures.join("\n"));
    Ok(())
}

impl Job {
    fn compare(
        mut self,
        peer: Option<&Unfused>,
        clock: &Clock,
        repetitions: u32,
    ) -> Result<String> {
        let ours = accept(self.measure(repetitions)?, ERROR_BOUND)?;
        let mut line =
            format!("{:<42}{:>9.1} µs, error {:.1e}", self.name, ours.microseconds, ours.error);
        line.extend(clock.megahertz().map(|megahertz| format!(", {megahertz} MHz")));
        let Some(peer) = peer else { return Ok(line) };
        let pipelines = std::mem::replace(&mut self.unfused, Box::new(Vec::new))();
        let measure = |pipeline| {
            Ok((self.measure_peer(peer, pipeline, repetitions).context("the peer")?, pipeline))
        };
        let all = pipelines.iter().map(measure).collect::<Result<Vec<_>>>()?;
        let fastest = all.into_iter().min_by(|a, b| a.0.microseconds.total_cmp(&b.0.microseconds));
        let (Measurement { microseconds, error }, Pipeline { label, .. }) =
            fastest.context("the peer has no way")?;
        let speed = microseconds / ours.microseconds;
        Ok(format!(
            "{line}; cuFFT at {label} {microseconds:.1} µs, error {error:.1e}; speed {speed:.2}"
        ))
    }

    fn measure(&self, repetitions: u32) -> Result<Measurement> {
        let device = self.plan.device();
        let input = device.upload::<Byte>(bytemuck::cast_slice(&self.input))?;
        let mut output = device.buffer::<Byte>(self.output_floats * size_of::<f32>())?;
        let microseconds = median_microseconds(|| {
            Ok(time(self.plan.device_call().input(&input).output(&mut output), repetitions)?)
        })?;
        Ok(Measurement {
            microseconds,
            error: self.error(|bytes| Ok(download_bytes(&output, bytes)?))?,
        })
    }

    fn measure_peer(
        &self,
        peer: &Unfused,
        pipeline: &Pipeline,
        repetitions: u32,
    ) -> Result<Measurement> {
        // SAFETY: the jobs size their buffers for their kernels.
        let (microseconds, output) = unsafe { peer.time(pipeline, &self.input, repetitions) }?;
        let error = self.error(|bytes| output.download(bytes))?;
        accept(Measurement { microseconds, error }, PEER_LENIENCY * ERROR_BOUND)
    }

    fn error(&self, download: impl Fn(Range<usize>) -> Result<Vec<u8>>) -> Result<f64> {
        let (mut actual, mut expected) = (Vec::new(), Vec::new());
        for (start, run) in &self.expected {
            let bytes = download(start * size_of::<f32>()..(start + run.len()) * size_of::<f32>())?;
            let floats: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes);
            actual.extend(floats.iter().map(|&x| Complex64::from((self.amplitude)(x.into()))));
            expected.extend(run.iter().map(Complex64::from));
        }
        Ok(relative_error(&actual, &expected))
    }
}
