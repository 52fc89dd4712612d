//! How well some weights predict timings, and how much time the choices that they make lose.

use std::collections::BTreeMap;

use prismfft_plan::{Machine, Weights};

use crate::trials::{AnyWork, Trial};

/// Predictions this close are a toss-up between two tilings, and errors this small are noise.
const NOISE: f64 = 0.015;

/// The work and the measured cycles of each tiling, by the end and the start of the passes that
/// its launch does.
type Launches = BTreeMap<[usize; 2], Vec<(AnyWork, f64)>>;

/// The trials of one case that were timed on one machine.
pub struct TimedCase {
    machine: Machine,
    /// By the rank of a factorisation and the number of its passes.
    tilings: BTreeMap<[usize; 2], Launches>,
}

/// Means of logarithms of ratios.
pub struct Scores {
    /// Of the predictions, mostly for the faster tilings.
    pub error: f64,
    /// The time lost in a launch by trusting them.
    pub launch_regret: f64,
    /// That lost in a whole case, where factorisations and wavefronts compete too.
    pub case_regret: f64,
}

/// The cycles of what the model would choose, and the fewest that were measured for any rival.
#[derive(Clone, Copy, Default)]
struct Choice {
    predicted: f64,
    measured: f64,
    fastest: f64,
}

impl TimedCase {
    pub fn new(machine: Machine, timed: impl Iterator<Item = (Trial, f64)>) -> Self {
        let mut case = Self { machine, tilings: BTreeMap::new() };
        for (Trial { factorisation, passes, pass_count, work, .. }, cycles) in timed {
            let launches = case.tilings.entry([factorisation, pass_count]).or_default();
            launches.entry([passes.end, passes.start]).or_default().push((work, cycles));
        }
        case
    }

    pub fn tiling_count(&self) -> usize {
        self.tilings.values().flat_map(BTreeMap::values).map(Vec::len).sum()
    }
}

impl Choice {
    /// A softmin of the predictions, so that the scores change smoothly with the weights.
    fn among(rivals: &[Self]) -> Self {
        let least = |of: fn(&Self) -> f64| rivals.iter().map(of).fold(f64::INFINITY, f64::min);
        let least_predicted = least(|rival| rival.predicted);
        let chance = |rival: &Self| (least_predicted / rival.predicted).powf(1.0 / NOISE);
        let [mut predicted, mut measured] = [Mean::default(); 2];
        for rival in rivals {
            predicted.add(rival.predicted, chance(rival));
            measured.add(rival.measured, chance(rival));
        }
        let fastest = least(|rival| rival.fastest);
        Self { predicted: predicted.get(), measured: measured.get(), fastest }
    }

    fn then(self, next: Self) -> Self {
        Self {
            predicted: self.predicted + next.predicted,
            measured: self.measured + next.measured,
            fastest: self.fastest + next.fastest,
        }
    }

    fn regret(self) -> f64 {
        (self.measured / self.fastest).ln()
    }
}

pub fn scores(cases: &[TimedCase], weights: &Weights) -> Scores {
    let [mut error, mut launch_regret, mut case_regret] = [Mean::default(); 3];
    for TimedCase { machine, tilings } in cases {
        let mut plans = Vec::new();
        for (&[_, pass_count], launches) in tilings {
            // The ways to do the first n passes, for each n.
            let mut prefixes = vec![Vec::new(); pass_count + 1];
            prefixes[0].push(Choice::default());
            for (&[end, start], timed) in launches {
                let rivals = Vec::from_iter(timed.iter().map(|&(ref work, measured)| Choice {
                    predicted: work.weighed(machine, weights),
                    measured,
                    fastest: measured,
                }));
                let chosen = Choice::among(&rivals);
                for Choice { predicted, measured, .. } in rivals {
                    error.add((predicted / measured).ln().hypot(NOISE), chosen.fastest / measured);
                }
                launch_regret.add(chosen.regret(), 1.0);
                let longer = Vec::from_iter(prefixes[start].iter().map(|own| own.then(chosen)));
                prefixes[end].extend(longer);
            }
            plans.append(&mut prefixes[pass_count]);
        }
        if !plans.is_empty() {
            case_regret.add(Choice::among(&plans).regret(), 1.0);
        }
    }
    Scores {
        error: error.get(),
        launch_regret: launch_regret.get(),
        case_regret: case_regret.get(),
    }
}

/// A weighted mean, which is 0 of nothing.
#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    fn add(&mut self, value: f64, weight: f64) {
        self.sum += weight * value;
        self.weight += weight;
    }

    fn get(self) -> f64 {
        self.sum / self.weight.max(f64::MIN_POSITIVE)
    }
}
