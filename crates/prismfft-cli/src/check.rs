//! `prismfft check`

use std::fmt;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use prismfft::{Device, Kernels, Kind, Layout, Precision, Profile, Transform, internals};
use prismfft_check::{batched, boundaries, check_with, every_algorithm, random_transform};
use prismfft_plan::{Choices, Problem, Target, schedule};
use rayon::prelude::*;

use crate::arguments::DeviceOptions;

/// `--full` tries every length up to this.
const EVERY_LENGTH_TO: usize = 256;

/// It looks for changes of algorithm up to this length, beyond which references take too long.
const BOUNDARIES_TO: usize = 1 << 21;

/// It draws this many descriptions, of up to so many elements: enough to need several passes.
const RANDOM_TRANSFORMS: u64 = 300;
const RANDOM_ELEMENTS: usize = 1 << 18;

/// One in this many of them runs on shared kernels.
const SHARED_EVERY: u64 = 4;

/// Tiles this small give a random transform several passes, and many workgroups that wait for each
/// other.
const WAVEFRONT_TILE_POINTS: usize = 128;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    device: DeviceOptions,
    /// Adds every length to 256, each length at which the algorithm changes, and 300 random
    /// transforms. Takes minutes
    #[arg(long)]
    full: bool,
    /// Chooses the data and the random transforms
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

type Case = (Transform, Choices);

/// Compares a device's results with the f64 reference. Every failure is printed as it is found.
pub fn check(options: &Options, out: &mut impl Write) -> Result<()> {
    start_threads()?;
    let (device, seed) = (options.device.open()?, options.seed);
    writeln!(out, "checking {} with seed {seed}", device.info())?;
    let target = target_of(&device);
    let plain = |transforms: Vec<Transform>| {
        transforms.into_iter().map(|t| (t, Choices::default())).collect()
    };
    let mut failures = 0;
    let mut check = |group, cases| {
        let tally = check_group(group, cases, &device, seed, |failure| eprintln!("{failure}"))?;
        failures += tally.failures();
        anyhow::Ok(writeln!(out, "{tally}")?)
    };

    check("algorithms", every_algorithm(&target))?;
    if options.full {
        check("lengths", plain(short_lengths()))?;
        check("boundaries", plain(boundary_lengths(&target)))?;
        check("random", plain(random(&target, seed)))?;
    }
    if options.full && internals::target(&device).is_some_and(|own| own.limits.coherent) {
        check("wavefronts", wavefronts(&target, seed))?;
    }
    ensure!(failures == 0, "{failures} transforms failed on {}", device.info());
    Ok(writeln!(out, "all passed")?)
}

/// Left to start by itself, the pool would panic if the host refuses a thread.
pub fn start_threads() -> Result<()> {
    rayon::ThreadPoolBuilder::new().build_global().context("cannot start threads")
}

/// The target for which cases are chosen. The CPU has none, and can do all that the most capable can.
pub fn target_of(device: &Device) -> Target {
    internals::target(device).cloned().unwrap_or(Profile::HipAmd.into())
}

/// Turns a panic, such as one in a shader compiler, into an error, so that other cases still run.
pub fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        bail!("a panic: {}", formatted.or(panic.downcast_ref().copied()).unwrap_or("no message"))
    })
}

fn short_lengths() -> Vec<Transform> {
    // The two complex kinds share nearly all their code, so they take turns.
    let kinds = |len: usize| [[Kind::Fft, Kind::Ifft][len / 2 % 2], Kind::Rfft, Kind::Irfft];
    (1..=EVERY_LENGTH_TO).flat_map(|len| kinds(len).map(|kind| batched(kind, len))).collect()
}

fn boundary_lengths(target: &Target) -> Vec<Transform> {
    let mut families = vec![
        (Kind::Fft, Precision::F32),
        (Kind::Rfft, Precision::F32),
        (Kind::Irfft, Precision::F32),
    ];
    families.extend(target.limits.f64.then_some((Kind::Ifft, Precision::F64)));
    let transforms = families.into_par_iter().flat_map_iter(|(kind, precision)| {
        let lengths = boundaries(kind, precision, target, BOUNDARIES_TO);
        lengths.into_iter().map(move |len| batched(kind, len).precision(precision))
    });
    transforms.collect()
}

/// Those of another draw of random transforms whose passes can share a launch.
fn wavefronts(target: &Target, seed: u64) -> Vec<Case> {
    let choices = Choices {
        wavefronts: Some(true),
        max_tile_points: Some(WAVEFRONT_TILE_POINTS),
        ..Choices::default()
    };
    let has_one = |transform: &Transform| {
        let planned =
            Problem::new(transform).and_then(|own| schedule(&own.graph, target, &choices));
        planned.is_ok_and(|own| !own.wavefronts.is_empty())
    };
    let all = random(target, !seed).into_par_iter().map(|own| own.kernels(Kernels::Specialized));
    all.filter(has_one).map(|transform| (transform, choices)).collect()
}

fn random(target: &Target, seed: u64) -> Vec<Transform> {
    let seeds = (0..RANDOM_TRANSFORMS)
        .map(|index| seed.wrapping_mul(RANDOM_TRANSFORMS).wrapping_add(index));
    let draw = |seed: u64| {
        let transform = random_transform(seed, &target.limits, RANDOM_ELEMENTS);
        let packed =
            transform.clone().input_layout(Layout::packed()).output_layout(Layout::packed());
        // Most shared kernels need packed arrays.
        if seed.is_multiple_of(SHARED_EVERY) {
            packed.in_place(false).kernels(Kernels::Shared)
        } else {
            transform
        }
    };
    seeds.map(draw).collect()
}

/// How a group of cases did.
pub struct Tally {
    group: &'static str,
    cases: usize,
    /// The error of each case that passed, as a share of its bound.
    passed: Vec<f64>,
    time: Duration,
}

impl Tally {
    pub fn failures(&self) -> usize {
        self.cases - self.passed.len()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { group, cases, passed, time } = self;
        let worst = 100.0 * passed.iter().copied().fold(0.0, f64::max);
        write!(f, "{group}: {} of {cases} passed in {:.1} s, ", passed.len(), time.as_secs_f64())?;
        write!(f, "with errors up to {worst:.0}% of the bound")
    }
}

/// Checks a group of cases on all cores. `failed` gets each failure as soon as it is found.
pub fn check_group(
    group: &'static str,
    cases: Vec<Case>,
    device: &Device,
    seed: u64,
    failed: impl Fn(&str) + Sync,
) -> Result<Tally> {
    let style = ProgressStyle::with_template("{msg:10} {wide_bar} {pos}/{len} {elapsed}")?;
    let progress = ProgressBar::new(cases.len() as u64).with_style(style).with_message(group);
    let outcomes = cases.par_iter().with_max_len(1).filter_map(|case| {
        let outcome = catching_panics(|| share_of_bound(device, case, seed));
        progress.inc(1);
        let tell = |error| progress.suspend(|| failed(&format!("FAILED: {error}\n  {case:?}")));
        outcome.map_err(tell).ok()
    });
    let passed = outcomes.collect();
    progress.finish_and_clear();
    Ok(Tally { group, cases: cases.len(), passed, time: progress.elapsed() })
}

fn share_of_bound(device: &Device, (transform, choices): &Case, seed: u64) -> Result<f64> {
    let plan = internals::plan_with(device, transform, choices)?;
    let error =
        check_with(transform, seed, |input, output| internals::run_bytes(&plan, input, output))?;
    Ok(error / prismfft_cpu::error_bound(&Problem::new(transform)?))
}
