//! Which plans to time, and in what order.

use std::collections::{HashMap, HashSet};

use prismfft_plan::schedule::Pass;
use prismfft_plan::{Machine, Result, Search, TiledWavefront};

use super::choice::{self, PassChoice, factorisation, has_wavefront};

/// The cost model is least sure when it compares factorisations. So the cycles of each one's
/// favourite are multiplied by this, which has it timed before the variations of the others.
const NEW_FACTORISATION_FACTOR: f64 = 0.85;

/// A tiling's cycles rise by this fraction for each better one with the same radices, so that the
/// first few candidates differ in their radices.
const REPEAT_PENALTY: f64 = 0.02;

/// The choices for each pass of a plan.
pub type Candidate = Vec<PassChoice>;

/// Up to `count` candidates, the most promising first.
///
/// Each factorisation comes first with the cost model's favourite tilings, and then with one pass changed.
/// Every other candidate has a wavefront, if any can.
pub fn list(search: &Search, machine: &Machine, count: usize) -> Result<Vec<Candidate>> {
    let [mut ranked, mut together]: [Vec<(f64, Candidate)>; 2] = Default::default();
    for outline in search.outlines()? {
        let options = |pass| tilings(search, machine, pass, count);
        let Some(passes) = outline.passes.iter().map(options).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let favourite: Candidate = passes.iter().map(|tilings| tilings[0].1.clone()).collect();
        let cycles: f64 = passes.iter().map(|tilings| tilings[0].0).sum();
        for (number, tilings) in passes.iter().enumerate() {
            for (own_cycles, choice) in &tilings[1..] {
                let mut changed = favourite.clone();
                changed[number] = choice.clone();
                ranked.push((cycles - tilings[0].0 + own_cycles, changed));
            }
        }
        for cut in search.neighbours(&outline).flat_map(|run| search.partitions(&outline, run)) {
            let replaced: f64 = passes[cut.passes.clone()].iter().map(|tilings| tilings[0].0).sum();
            for shared in best_wavefronts(search.wavefronts(&outline, &cut), machine, count) {
                let mut changed = favourite.clone();
                changed.splice(cut.passes.clone(), choice::of_wavefront(&shared.1));
                together.push((cycles - replaced + shared.0, changed));
            }
        }
        ranked.push((NEW_FACTORISATION_FACTOR * cycles, favourite));
    }
    let [mut separate, mut together] = [ranked, together].map(|mut ranked| {
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut seen = HashSet::new();
        let candidates = ranked.into_iter().map(|(_, candidate)| candidate);
        candidates.filter(move |candidate| seen.insert(candidate.clone()))
    });
    // The two kinds take turns: on most chips the model does not know which is the faster.
    let next = |turn: usize| match turn % 2 {
        0 => separate.next().or_else(|| together.next()),
        _ => together.next().or_else(|| separate.next()),
    };
    Ok((0..count).map_while(next).collect())
}

/// The best `count` of some wavefronts, with their cycles.
fn best_wavefronts(
    all: Vec<TiledWavefront>,
    machine: &Machine,
    count: usize,
) -> Vec<(f64, TiledWavefront)> {
    let mut timed = Vec::from_iter(all.into_iter().map(|each| (each.work.cycles(machine), each)));
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    timed.truncate(count);
    timed
}

/// The best `count` tilings of a pass with their cycles after [`REPEAT_PENALTY`], if it has any.
fn tilings(
    search: &Search,
    machine: &Machine,
    pass: &Pass,
    count: usize,
) -> Option<Vec<(f64, PassChoice)>> {
    let mut repeats: HashMap<Vec<String>, f64> = HashMap::new();
    let penalised = search.tilings(pass).into_iter().map(|(pass, work)| {
        let earlier =
            repeats.entry(pass.body.iter().map(ToString::to_string).collect()).or_default();
        let cycles = work.cycles(machine) * (1.0 + REPEAT_PENALTY * *earlier);
        *earlier += 1.0;
        (cycles, pass)
    });
    let mut all: Vec<_> = penalised.collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.truncate(count);
    (!all.is_empty()).then(|| all.iter().map(|(cycles, pass)| (*cycles, pass.into())).collect())
}

/// Each timed factorisation with the best of every pass put together, and the time to expect of that.
///
/// `timed` is in the order of [`list`], and passes that have their own launches take their time
/// independently.
pub fn combined(timed: &[(f64, Candidate)]) -> Vec<(f64, Candidate)> {
    let timed =
        Vec::from_iter(timed.iter().filter(|(_, candidate)| !has_wavefront(candidate)).cloned());
    let mut factorisations = HashSet::new();
    let firsts =
        timed.iter().filter(|(_, candidate)| factorisations.insert(factorisation(candidate)));
    let improve = |(first_time, first): &(f64, Candidate)| {
        let (mut expected, mut best) = (*first_time, first.clone());
        for pass in 0..first.len() {
            let differs_only_here = |other: &Candidate| {
                factorisation(other) == factorisation(first)
                    && (0..first.len()).all(|n| n == pass || other[n] == first[n])
            };
            let rivals = timed.iter().filter(|(_, other)| differs_only_here(other));
            if let Some((time, rival)) = rivals.min_by(|a, b| a.0.total_cmp(&b.0)) {
                expected -= first_time - time;
                best[pass] = rival[pass].clone();
            }
        }
        (expected, best)
    };
    firsts.map(improve).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_passes_of_a_factorisation_are_put_together() {
        let plan = |lengths: &str, threads: [usize; 2]| {
            let pass = PassChoice { lengths: lengths.into(), ..PassChoice::default() };
            threads.map(|threads| PassChoice { threads: Some(threads), ..pass.clone() }).to_vec()
        };
        let timed = [
            (8.0, plan("64", [1, 1])),
            (7.0, plan("64", [2, 1])),
            (7.5, plan("32", [5, 5])),
            (9.0, plan("64", [1, 2])),
            (6.0, plan("64", [1, 3])),
        ];
        assert_eq!(combined(&timed), [(5.0, plan("64", [2, 3])), (7.5, plan("32", [5, 5]))]);
    }
}
