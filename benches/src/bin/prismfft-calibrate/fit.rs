//! Fits the weights of the cost model to timings.
//!
//! Work is counted afresh for each row, so timings stay useful when the counting changes.

use std::collections::{BTreeMap, HashMap};
use std::iter::zip;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use prismfft_bench::suite::{self, Case};
use prismfft_plan::{Profile, Target, Weights};

use crate::scores::{Scores, TimedCase, scores};
use crate::trials::{Trial, shared_trials, trials};

/// How much the time lost by choosing badly counts, beside the error of the predictions. That of a
/// whole case is what users pay.
const LAUNCH_REGRET_WEIGHT: f64 = 0.5;
const CASE_REGRET_WEIGHT: f64 = 6.0;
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

/// A case, and the cycles that were measured for the label of each trial.
type Timings = (Case, HashMap<String, f64>);

pub fn run(arguments: &Arguments) -> Result<()> {
    // Single passes and wavefronts compete, so the files of one target are read as one.
    let mut by_target = BTreeMap::<&String, BTreeMap<String, Timings>>::new();
    for [file, target] in arguments.timings.as_chunks().0 {
        let read = read(file.as_ref(), arguments.megahertz, by_target.entry(target).or_default());
        read.with_context(|| format!("cannot use {file}"))?;
    }
    let mut cases = Vec::new();
    for (target, timings) in by_target {
        let target = target.parse::<Profile>()?.into();
        for timings in timings.values() {
            cases.push(with_work(timings, &target)?);
        }
    }
    let tilings: usize = cases.iter().map(TimedCase::tiling_count).sum();
    ensure!(tilings > 0, "the scheduler proposes none of the tilings that were timed");
    let fitted = fit(&cases, arguments.wavefronts);
    println!("{fitted:#.3?}\n{tilings} tilings of {} cases", cases.len());
    for (name, weights) in [("present", &Weights::FITTED), ("fitted", &fitted)] {
        let Scores { error, launch_regret, case_regret } = scores(&cases, weights);
        let [error, launch, case] = [error, launch_regret, case_regret].map(|share| 100.0 * share);
        println!(
            "{name} weights: off by {error:.1}%; their choices lose {launch:.1}% in a launch and \
             {case:.1}% in a case"
        );
    }
    Ok(())
}

fn read(path: &Path, megahertz: f64, cases: &mut BTreeMap<String, Timings>) -> Result<()> {
    for (case, [cut, pass, tiling, us]) in
        suite::parse(&std::fs::read(path)?, ["cut", "pass", "tiling", "us"])?
    {
        let (_, timed) = cases.entry(case.to_string()).or_insert((case, HashMap::new()));
        timed.insert([cut, pass, tiling].join("\t"), us.parse::<f64>()? * megahertz);
    }
    Ok(())
}

fn with_work((case, timed): &Timings, target: &Target) -> Result<TimedCase> {
    let all = [trials(case, target, usize::MAX)?, shared_trials(case, target, usize::MAX)?];
    let with_cycles = |trial: Trial| timed.get(&trial.label).map(|&cycles| (trial, cycles));
    let timed = all.into_iter().flatten().flatten().filter_map(with_cycles);
    Ok(TimedCase::new(target.machine.clone(), timed))
}

/// Coordinate descent: scales one weight at a time up or down while that helps, in ever smaller steps.
fn fit(cases: &[TimedCase], of_wavefronts: bool) -> Weights {
    let loss = |weights: &mut Weights| {
        let Scores { error, launch_regret, case_regret } = scores(cases, weights);
        let mut present = Weights::FITTED;
        let drift = zip(weights.each(of_wavefronts), present.each(of_wavefronts))
            .map(|(new, old)| (*new / *old).ln().powi(2));
        let regret = LAUNCH_REGRET_WEIGHT * launch_regret + CASE_REGRET_WEIGHT * case_regret;
        error + regret + REGULARISATION * drift.sum::<f64>()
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
