//! Whole jobs, against cuFFT with a pointwise kernel for each step.

mod bloom;
mod pipelines;
mod signals;
mod steps;
mod subject;

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use bytemuck::{cast_slice, pod_collect_to_vec};
use prismfft::{Complex64, Device, Precision, Transform};
use prismfft_cpu::{gather, relative_error};
use prismfft_plan::{Array, Number, Problem};
use subject::Subject;

use crate::Clock;
use crate::benchmark::{PEER_LENIENCY, accept};
use crate::data::gaussian;
use crate::measure::Measurement;
use crate::peer::unfused::{Sequence, Unfused};

/// The bound of a transform of some thousands of points in f32, and as much again for the steps.
const ERROR_BOUND: f64 = 1.2e-6;

/// Times convolutions, pipelines and signal processing against cuFFT with pointwise kernels
#[derive(clap::Args)]
pub struct Options {
    /// auto, cpu, wgpu, wgpu:N, hip, hip:N or interpreter
    #[arg(long, env = "PRISMFFT_DEVICE", default_value = "auto")]
    device: String,
    /// Divides each job's size by this
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=16384))]
    shrink: u16,
    #[command(flatten)]
    timing: subject::Timing,
    /// Runs only the jobs whose names contain this. It may be given several times
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    filter: Vec<String>,
    /// Prints each plan
    #[arg(long)]
    plans: bool,
    /// The GPU, as CUDA numbers them, on which the peer runs and the clock is held
    #[arg(long, value_name = "N", default_value_t = 0)]
    peer_gpu: u16,
}

/// A job's name, and what makes it for a device, given the number by which to divide its size.
type Prepare = (&'static str, fn(&Device, usize) -> Result<Job>);

/// A job, ready for us and for the peer.
struct Job {
    subject: Box<dyn Subject>,
    /// A simpler job on the same input, whose time this one should come near.
    baseline: Option<(&'static str, Box<dyn Subject>)>,
    input: Vec<u8>,
    output: Number,
    output_numbers: usize,
    /// The largest error that is accepted.
    bound: f64,
    /// Ranges of the output that are checked: each one's start, and its numbers after `amplitude`.
    expected: Vec<(usize, Vec<f64>)>,
    /// Makes a number of the output linear in the input, so that one error bound serves all jobs.
    amplitude: fn(f64) -> f64,
    /// The peer is timed in each of these ways, and the fastest counts.
    unfused: Box<dyn FnOnce() -> Vec<Sequence>>,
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
    let all = steps::ALL.into_iter().chain(pipelines::ALL).chain([bloom::JOB]).chain(signals::ALL);
    let chosen = Vec::from_iter(all.filter(|(name, _)| {
        options.filter.is_empty() || options.filter.iter().any(|text| name.contains(text))
    }));
    ensure!(!chosen.is_empty(), "no job's name contains that text");
    for (name, prepare) in chosen {
        let job = prepare(&device, options.shrink.into())?;
        if options.plans {
            println!("{}", job.subject);
        }
        match job.compare(peer.as_ref().filter(|_| !options.timing.calls), &clock, options.timing) {
            Ok(line) => println!("{name:<42}{line}"),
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
        timing: subject::Timing,
    ) -> Result<String> {
        let bytes = self.output_numbers * self.output.bytes();
        let (microseconds, download) = self.subject.time(&self.input, bytes, timing)?;
        let ours = accept(Measurement { microseconds, error: self.error(download)? }, self.bound)?;
        let mut line = format!("{:>9.1} µs, error {:.1e}", ours.microseconds, ours.error);
        if let Some((name, baseline)) = &self.baseline {
            let (theirs, _) = baseline.time(&self.input, bytes, timing)?;
            line += &format!(", {:.2} of {name} at {theirs:.1} µs", microseconds / theirs);
        }
        line.extend(clock.megahertz().map(|megahertz| format!(", {megahertz} MHz")));
        let Some(peer) = peer else { return Ok(line) };
        let sequences = std::mem::replace(&mut self.unfused, Box::new(Vec::new))();
        let measure = |sequence| {
            Ok((
                self.measure_peer(peer, sequence, timing.repetitions).context("the peer")?,
                sequence,
            ))
        };
        let all = sequences
            .iter()
            .map(measure)
            .collect::<Result<Vec<_>>>()
            .with_context(|| line.clone())?;
        let fastest = all.into_iter().min_by(|a, b| a.0.microseconds.total_cmp(&b.0.microseconds));
        let (Measurement { microseconds, error }, Sequence { label, .. }) =
            fastest.context("the peer has no way")?;
        let speed = microseconds / ours.microseconds;
        Ok(format!(
            "{line}; cuFFT at {label} {microseconds:.1} µs, error {error:.1e}; speed {speed:.2}"
        ))
    }

    fn measure_peer(
        &self,
        peer: &Unfused,
        sequence: &Sequence,
        repetitions: u32,
    ) -> Result<Measurement> {
        // SAFETY: the jobs size their buffers for their kernels.
        let (microseconds, output) = unsafe { peer.time(sequence, &self.input, repetitions) }?;
        let error = self.error(|bytes| output.download(bytes))?;
        accept(Measurement { microseconds, error }, PEER_LENIENCY * self.bound)
    }

    fn error(&self, download: impl Fn(Range<usize>) -> Result<Vec<u8>>) -> Result<f64> {
        let (mut actual, mut expected) = (Vec::new(), Vec::new());
        for (start, run) in &self.expected {
            let bytes =
                download(start * self.output.bytes()..(start + run.len()) * self.output.bytes())?;
            let numbers = gather(&Array::packed(&[run.len()], false, self.output), &[&bytes]);
            actual.extend(numbers.iter().map(|x| Complex64::from((self.amplitude)(x.re))));
            expected.extend(run.iter().map(Complex64::from));
        }
        Ok(relative_error(&actual, &expected))
    }
}

fn noise(len: usize) -> Vec<f32> {
    pod_collect_to_vec(&gaussian(Precision::F32, len * size_of::<f32>()))
}

fn exact(transform: Transform, input: impl Iterator<Item = Complex64>) -> Vec<Complex64> {
    let problem = Problem::new(&transform).expect("the jobs' shapes are valid");
    prismfft_cpu::reference(&problem, &input.collect::<Vec<_>>())
}

fn narrowed(values: &[Complex64]) -> Vec<f32> {
    cast_slice::<_, f64>(values).iter().map(|&number| number as f32).collect()
}
