//! Fits the weights of the cost model to timings.
//!
//! Work is counted afresh for each row, so timings stay useful when the counting changes.

use std::collections::{BTreeMap, HashMap};
use std::iter::zip;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use prismfft_bench::suite;
use prismfft_plan::{Machine, Profile, Target, Weights};

use crate::trials::{AnyWork, shared_trials, trials};

/// Predictions this close are a toss-up between two tilings, and errors this small are noise.
const NOISE: f64 = 0.015;
/// How much the time lost by choosing badly counts, beside the error of the predictions.
const REGRET_WEIGHT: f64 = 0.5;
/// A penalty on moving away from the present weights, which holds those that the timings say little
/// about.
const REGULARISATION: f64 = 2e-4;

/// The factors by which a weight is changed, from coarse to fine.
const STEPS: [f64; 4] = [1.3, 1.15, 1.07, 1.03];

#[derive(clap::Args)]
pub struct Arguments {
    /// A file from `time`, and the built-in target that describes its device.
    #[arg(long, required = true, num_args = 2, value_names = ["FILE", "TARGET"])]
    timings: Vec<String>,
    /// The clock of the cores while they were timed.
    #[arg(long)]
    megahertz: f64,
    /// Fits the weights of passes that share a launch, and not those of single ones.
    #[arg(long)]
    wavefronts: bool,
}

/// The tilings of one pass, each with the logarithm of its measured cycles.
struct TimedPass {
    machine: Machine,
    entries: Vec<(AnyWork, f64)>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut passes = Vec::new();
    for [file, target] in arguments.timings.as_chunks().0 {
        let target = target.parse::<Profile>()?.into();
        let read = read(file.as_ref(), &target, arguments);
        passes.extend(read.with_context(|| format!("cannot use {file}"))?);
    }
    ensure!(!passes.is_empty(), "the scheduler proposes none of the tilings that were timed");
    let fitted = fit(&passes, arguments.wavefronts);
    let tilings: usize = passes.iter().map(|timed_pass| timed_pass.entries.len()).sum();
    println!("{fitted:#.3?}\n{tilings} tilings of {} passes", passes.len());
    for (name, weights) in [("present", &Weights::FITTED), ("fitted", &fitted)] {
        let [error, regret] = scores(&passes, weights).map(|share| 100.0 * share);
        println!("{name} weights: off by {error:.1}%, their choices {regret:.1}% from the fastest");
    }
    Ok(())
}

fn read(path: &Path, target: &Target, arguments: &Arguments) -> Result<Vec<TimedPass>> {
    let mut cases = BTreeMap::new();
    for (case, [cut, pass, tiling, us]) in
        suite::parse(&std::fs::read(path)?, ["cut", "pass", "tiling", "us"])?
    {
        let (_, timed) = cases.entry(case.to_string()).or_insert((case, HashMap::new()));
        timed.insert(
            [cut, pass, tiling].join("\t"),
            (us.parse::<f64>()? * arguments.megahertz).ln(),
        );
    }
    let mut passes = Vec::new();
    for (case, timed) in cases.values() {
        let list = if arguments.wavefronts { shared_trials } else { trials };
        for pass in list(case, target, usize::MAX)? {
            let entries =
                pass.iter().filter_map(|t| timed.get(&t.label).map(|&us| (t.work.clone(), us)));
            passes.push(TimedPass { machine: target.machine.clone(), entries: entries.collect() });
        }
    }
    passes.retain(|timed_pass| !timed_pass.entries.is_empty());
    Ok(passes)
}

/// Coordinate descent: scales one weight at a time up or down while that helps, in ever smaller steps.
fn fit(passes: &[TimedPass], of_wavefronts: bool) -> Weights {
    let loss = |weights: &mut Weights| {
        let [error, regret] = scores(passes, weights);
        let mut present = Weights::FITTED;
        let drift = zip(weights.each(of_wavefronts), present.each(of_wavefronts))
            .map(|(new, old)| (*new / *old).ln().powi(2));
        error + REGRET_WEIGHT * regret + REGULARISATION * drift.sum::<f64>()
    };
    let mut best = Weights::FITTED;
    let (mut least, count) = (loss(&mut best), best.each(of_wavefronts).len());
    for step in STEPS {
        let mut before = f64::INFINITY;
        while least < before {
            before = least;
            for (number, factor) in (0..count).flat_map(|n| [(n, step), (n, 1.0 / step)]) {
                let mut changed = best.clone();
                *changed.each(of_wavefronts)[number] *= factor;
                let loss = loss(&mut changed);
                if loss < least {
                    (least, best) = (loss, changed);
                }
            }
        }
    }
    best
}

/// The mean error of the predictions, mostly for the faster tilings, and the mean time lost by
/// trusting them. Both are logarithms of ratios. The choice is a softmin of the predictions, so that
/// the loss changes smoothly with the weights.
fn scores(passes: &[TimedPass], weights: &Weights) -> [f64; 2] {
    let (mut error, mut relevance, mut regret) = (0.0, 0.0, 0.0);
    for TimedPass { machine, entries } in passes {
        let predict =
            |(work, measured): &(AnyWork, f64)| (work.weighed(machine, weights).ln(), *measured);
        let pairs: Vec<(f64, f64)> = entries.iter().map(predict).collect();
        let least = |(a, b): (f64, f64), &(c, d): &(f64, f64)| (a.min(c), b.min(d));
        let (least_predicted, fastest) = pairs.iter().fold(pairs[0], least);
        let (mut lost, mut total_chance) = (0.0, 0.0);
        for (predicted, measured) in pairs {
            let (importance, chance) =
                ((fastest - measured).exp(), ((least_predicted - predicted) / NOISE).exp());
            error += importance * (predicted - measured).hypot(NOISE);
            relevance += importance;
            lost += chance * (measured - fastest);
            total_chance += chance;
        }
        regret += lost / total_chance;
    }
    [error / relevance, regret / passes.len() as f64]
}
