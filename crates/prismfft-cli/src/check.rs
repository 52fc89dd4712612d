//! `prismfft check`

use std::io::Write;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use prismfft::{Device, Kernels, Kind, Layout, Precision, Profile, Transform, internals};
use prismfft_check::{Failure, batched, boundaries, check_with, every_algorithm, random_transform};
use prismfft_plan::{Choices, Problem, Target, schedule};
use rayon::prelude::*;

use crate::arguments::Where;

/// `--full` tries every length up to this.
const EVERY_LENGTH_TO: usize = 256;

/// It looks for changes of algorithm up to this length, beyond which references take too long.
const BOUNDARIES_TO: usize = 1 << 21;

/// It draws this many descriptions, of up to so many elements: enough to need several passes.
const RANDOM_TRANSFORMS: u64 = 300;
const RANDOM_ELEMENTS: usize = 1 << 18;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    device: Where,
    /// Adds every length to 256, each length at which the algorithm changes, and 300 random
    /// transforms. Takes minutes
    #[arg(long)]
    full: bool,
    /// Chooses the data and the random transforms
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

type Case = (Transform, Choices);

/// Holds a device's results against the f64 reference. Every failure is printed as it is found.
pub fn check(options: &Options, out: &mut impl Write) -> Result<()> {
    // Left to start by itself, the pool would panic if the host refuses a thread.
    rayon::ThreadPoolBuilder::new().build_global().context("cannot start threads")?;
    let device = options.device.open()?;
    writeln!(out, "checking {} with seed {}", device.info(), options.seed)?;
    // The CPU has no target, and can do all that the most capable one can.
    let target = internals::target(&device).cloned().unwrap_or(Profile::HipAmd.into());
    let plain = |transforms: Vec<Transform>| {
        transforms.into_iter().map(|t| (t, Choices::default())).collect()
    };

    let mut failures =
        check_all("algorithms", every_algorithm(&target), &device, options.seed, out)?;
    if options.full {
        failures += check_all("lengths", plain(short_lengths()), &device, options.seed, out)?;
        failures +=
            check_all("boundaries", plain(boundary_lengths(&target)), &device, options.seed, out)?;
        failures +=
            check_all("random", plain(random(&target, options.seed)), &device, options.seed, out)?;
    }
    if options.full && internals::target(&device).is_some_and(|own| own.limits.coherent) {
        failures +=
            check_all("wavefronts", wavefronts(&target, options.seed), &device, options.seed, out)?;
    }
    ensure!(failures == 0, "{failures} transforms failed on {}", device.info());
    Ok(writeln!(out, "all passed")?)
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

/// Small tiles give them several passes, and many workgroups that wait for each other.
fn wavefronts(target: &Target, seed: u64) -> Vec<Case> {
    let choices =
        Choices { wavefronts: Some(true), max_tile_points: Some(128), ..Choices::default() };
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
        // Most of what is shared needs packed arrays.
        if seed.is_multiple_of(4) {
            packed.in_place(false).kernels(Kernels::Shared)
        } else {
            transform
        }
    };
    seeds.map(draw).collect()
}

/// Checks a group of cases on all cores, and returns how many failed.
fn check_all(
    group: &str,
    cases: Vec<Case>,
    device: &Device,
    seed: u64,
    out: &mut impl Write,
) -> Result<usize> {
    let style = ProgressStyle::with_template("{msg:10} {wide_bar} {pos}/{len} {elapsed}")?;
    let progress =
        ProgressBar::new(cases.len() as u64).with_style(style).with_message(group.to_owned());
    let outcomes = cases.par_iter().with_max_len(1).filter_map(|case| {
        let outcome = share_of_bound(device, case, seed);
        progress.inc(1);
        outcome
            .map_err(|failure| progress.suspend(|| eprintln!("FAILED: {failure}\n  {case:?}")))
            .ok()
    });
    let passed: Vec<f64> = outcomes.collect();
    progress.finish_and_clear();
    let worst = 100.0 * passed.iter().copied().fold(0.0, f64::max);
    let (count, seconds) = (cases.len(), progress.elapsed().as_secs_f64());
    writeln!(
        out,
        "{group}: {} of {count} passed in {seconds:.1} s, with errors up to {worst:.0}% of the bound",
        passed.len()
    )?;
    Ok(count - passed.len())
}

fn share_of_bound(device: &Device, (transform, choices): &Case, seed: u64) -> Result<f64, Failure> {
    let plan = internals::plan_with(device, transform, choices)?;
    let error =
        check_with(transform, seed, |input, output| internals::run_bytes(&plan, input, output))?;
    Ok(error / prismfft_cpu::error_bound(&Problem::new(transform)?))
}
