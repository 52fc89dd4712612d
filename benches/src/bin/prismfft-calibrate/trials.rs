//! The tilings of a case, each as a schedule of one pass or one wavefront.

use std::ops::Range;

use anyhow::Result;
use prismfft_bench::suite::Case;
use prismfft_plan::{
    Choices, Machine, Problem, Schedule, Search, Target, TiledWavefront, WavefrontWork, Weights,
    Work,
};

/// One pass or one wavefront, with one tiling.
pub struct Trial {
    /// The rank of its factorisation into passes among those of the case, the most promising first.
    pub factorisation: usize,
    /// Which of that factorisation's passes it does.
    pub passes: Range<usize>,
    /// How many there are.
    pub pass_count: usize,
    /// That rank, the pass and the tiling, as cells of a table.
    pub label: String,
    pub schedule: Schedule,
    pub work: AnyWork,
}

#[derive(Clone)]
pub enum AnyWork {
    Own(Box<Work>),
    Shared(WavefrontWork),
}

impl AnyWork {
    pub fn cycles(&self, machine: &Machine) -> f64 {
        match self {
            Self::Own(work) => work.cycles(machine),
            Self::Shared(work) => work.cycles(machine),
        }
    }

    pub fn weighed(&self, machine: &Machine, weights: &Weights) -> f64 {
        match self {
            Self::Own(work) => work.weighed(machine, weights),
            Self::Shared(work) => work.weighed(machine, weights),
        }
    }
}

/// The trials for each pass of the `count` best factorisations, in the order in which the model ranks them.
pub fn trials(case: &Case, target: &Target, count: usize) -> Result<Vec<Vec<Trial>>> {
    let search = Search::new(&Problem::new(&case.transform())?.graph, target, &Choices::default())?;
    let mut trials = Vec::new();
    for (factorisation, outline) in search.outlines()?.into_iter().take(count).enumerate() {
        let passes = outline.passes.len();
        for (number, pass) in outline.passes.iter().enumerate() {
            let tilings = search.tilings(pass).into_iter().map(|(pass, work)| Trial {
                factorisation,
                passes: number..number + 1,
                pass_count: passes,
                label: format!(
                    "{factorisation}\t{number}/{passes}\t{pass}; {:?}",
                    pass.tiling.exchange
                ),
                schedule: Schedule { passes: vec![pass], ..outline.clone() },
                work: AnyWork::Own(work.into()),
            });
            trials.push(tilings.collect());
        }
    }
    Ok(trials)
}

/// The same for wavefronts. Those that do all of the case's work compete with each other.
pub fn shared_trials(case: &Case, target: &Target, count: usize) -> Result<Vec<Vec<Trial>>> {
    let search = Search::new(&Problem::new(&case.transform())?.graph, target, &Choices::default())?;
    let mut trials = vec![Vec::new()];
    for (factorisation, outline) in search.outlines()?.into_iter().take(count).enumerate() {
        let blocks_of = |run| search.partitions(&outline, run);
        let whole = 0..outline.passes.len();
        // Parts are timed for the most promising factorisation alone.
        for run in search.neighbours(&outline).filter(|run| *run == whole || factorisation == 0) {
            let all = blocks_of(run.clone())
                .into_iter()
                .flat_map(|own| search.wavefronts(&outline, &own));
            let own = all.map(|shared| shared_trial(factorisation, &outline, shared));
            if run == whole { trials[0].extend(own) } else { trials.push(own.collect()) }
        }
    }
    let cycles = |trial: &Trial| trial.work.cycles(&target.machine);
    trials.iter_mut().for_each(|rivals| rivals.sort_by(|a, b| cycles(a).total_cmp(&cycles(b))));
    Ok(trials)
}

fn shared_trial(factorisation: usize, outline: &Schedule, shared: TiledWavefront) -> Trial {
    let (own, work) = (&shared.wavefront, AnyWork::Shared(shared.work.clone()));
    let passes = shared.passes.iter().map(|pass| format!("{pass}; {:?}; ", pass.tiling.exchange));
    let (run, passes) = (own.passes.clone(), passes.collect::<String>());
    let label = format!(
        "{factorisation}\t{run:?}/{}\t{passes}dims {:?}, margin {}",
        outline.passes.len(),
        own.dims,
        own.margin
    );
    let mut schedule = outline.clone();
    shared.apply_to(&mut schedule);
    schedule.passes = schedule.passes[run.clone()].to_vec();
    schedule.wavefronts[0].passes = 0..run.len();
    Trial { factorisation, passes: run, pass_count: outline.passes.len(), label, schedule, work }
}
