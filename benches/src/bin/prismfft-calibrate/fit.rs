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
/// The pull towards the present weights, which keeps those that the timings say little about.
const INERTIA: f64 = 2e-4;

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
struct Contest {
    machine: Machine,
    entries: Vec<(AnyWork, f64)>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut contests = Vec::new();
    for [file, target] in arguments.timings.as_chunks().0 {
        let target = target.parse::<Profile>()?.into();
        let read = read(file.as_ref(), &target, arguments);
        contests.extend(read.with_context(|| format!("cannot use {file}"))?);
    }
    ensure!(!contests.is_empty(), "the scheduler proposes none of the tilings that were timed");
    let fitted = fit(&contests, arguments.wavefronts);
    let tilings: usize = contests.iter().map(|contest| contest.entries.len()).sum();
    println!("{fitted:#.3?}\n{tilings} tilings of {} passes", contests.len());
    for (name, weights) in [("present", &Weights::FITTED), ("fitted", &fitted)] {
        let [error, regret] = scores(&contests, weights).map(|share| 100.0 * share);
        println!("{name} weights: off by {error:.1}%, their choices {regret:.1}% from the fastest");
    }
    Ok(())
}

fn read(path: &Path, target: &Target, arguments: &Arguments) -> Result<Vec<Contest>> {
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
    let mut contests = Vec::new();
    for (case, timed) in cases.values() {
        let list = if arguments.wavefronts { shared_trials } else { trials };
        for pass in list(case, target, usize::MAX)? {
            let entries =
                pass.iter().filter_map(|t| timed.get(&t.label).map(|&us| (t.work.clone(), us)));
            contests.push(Contest { machine: target.machine.clone(), entries: entries.collect() });
        }
    }
    contests.retain(|contest| !contest.entries.is_empty());
    Ok(contests)
}

/// Scales one weight at a time up or down while that helps, in ever smaller steps.
fn fit(contests: &[Contest], of_wavefronts: bool) -> Weights {
    let loss = |weights: &mut Weights| {
        let [error, regret] = scores(contests, weights);
        let mut present = Weights::FITTED;
        let drift = zip(weights.each(of_wavefronts), present.each(of_wavefronts))
            .map(|(new, old)| (*new / *old).ln().powi(2));
        error + REGRET_WEIGHT * regret + INERTIA * drift.sum::<f64>()
    };
    let mut best = Weights::FITTED;
    let (mut least, count) = (loss(&mut best), best.each(of_wavefronts).len());
    for step in [1.3, 1.15, 1.07, 1.03] {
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
/// trusting them. Both are logarithms of ratios.
fn scores(contests: &[Contest], weights: &Weights) -> [f64; 2] {
    let (mut error, mut relevance, mut regret) = (0.0, 0.0, 0.0);
    for Contest { machine, entries } in contests {
        let predict =
            |(work, measured): &(AnyWork, f64)| (work.weighed(machine, weights).ln(), *measured);
        let pairs: Vec<(f64, f64)> = entries.iter().map(predict).collect();
        let least = |(a, b): (f64, f64), &(c, d): &(f64, f64)| (a.min(c), b.min(d));
        let (favourite, fastest) = pairs.iter().fold(pairs[0], least);
        let (mut lost, mut odds) = (0.0, 0.0);
        for (predicted, measured) in pairs {
            let (matters, chance) =
                ((fastest - measured).exp(), ((favourite - predicted) / NOISE).exp());
            error += matters * (predicted - measured).hypot(NOISE);
            relevance += matters;
            lost += chance * (measured - fastest);
            odds += chance;
        }
        regret += lost / odds;
    }
    [error / relevance, regret / contests.len() as f64]
}
