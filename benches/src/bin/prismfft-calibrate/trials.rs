//! The tilings of a case, each as a schedule of one pass or one wavefront.

use anyhow::Result;
use prismfft_bench::suite::Case;
use prismfft_plan::{
    Choices, Machine, Problem, Schedule, Search, Shared, SharedWork, Target, Weights, Work,
};

/// One pass or one wavefront, with one tiling.
pub struct Trial {
    /// The place of its cut among those of the case, the most promising first.
    pub cut: usize,
    /// The cut, the pass and the tiling, as cells of a table.
    pub label: String,
    pub schedule: Schedule,
    pub work: AnyWork,
}

#[derive(Clone)]
pub enum AnyWork {
    Own(Box<Work>),
    Shared(SharedWork),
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

/// The trials for each pass of the first `cuts`, in the order in which the model ranks them.
pub fn trials(case: &Case, target: &Target, cuts: usize) -> Result<Vec<Vec<Trial>>> {
    let search = Search::new(&Problem::new(&case.transform())?.graph, target, &Choices::default())?;
    let mut trials = Vec::new();
    for (cut, outline) in search.outlines()?.into_iter().take(cuts).enumerate() {
        let passes = outline.passes.len();
        for (number, pass) in outline.passes.iter().enumerate() {
            let tilings = search.tilings(pass).into_iter().map(|(pass, work)| Trial {
                cut,
                label: format!("{cut}\t{number}/{passes}\t{pass}; {:?}", pass.tiling.exchange),
                schedule: Schedule { passes: vec![pass], ..outline.clone() },
                work: AnyWork::Own(work.into()),
            });
            trials.push(tilings.collect());
        }
    }
    Ok(trials)
}

/// The same for wavefronts. Those that do all of the case's work compete with each other.
pub fn shared_trials(case: &Case, target: &Target, cuts: usize) -> Result<Vec<Vec<Trial>>> {
    let search = Search::new(&Problem::new(&case.transform())?.graph, target, &Choices::default())?;
    let mut trials = vec![Vec::new()];
    for (cut, outline) in search.outlines()?.into_iter().take(cuts).enumerate() {
        let cuts_of = |run| search.cuts(&outline, run);
        let whole = 0..outline.passes.len();
        // Parts are timed for the most promising cut alone.
        for run in search.neighbours(&outline).filter(|run| *run == whole || cut == 0) {
            let all =
                cuts_of(run.clone()).into_iter().flat_map(|own| search.wavefronts(&outline, &own));
            let own = all.map(|shared| shared_trial(cut, &outline, shared));
            if run == whole { trials[0].extend(own) } else { trials.push(own.collect()) }
        }
    }
    let cycles = |trial: &Trial| trial.work.cycles(&target.machine);
    trials.iter_mut().for_each(|rivals| rivals.sort_by(|a, b| cycles(a).total_cmp(&cycles(b))));
    Ok(trials)
}

fn shared_trial(cut: usize, outline: &Schedule, shared: Shared) -> Trial {
    let (own, work) = (&shared.wavefront, AnyWork::Shared(shared.work.clone()));
    let passes = shared.passes.iter().map(|pass| format!("{pass}; {:?}; ", pass.tiling.exchange));
    let (run, passes) = (own.passes.clone(), passes.collect::<String>());
    let label = format!(
        "{cut}\t{run:?}/{}\t{passes}dims {:?}, margin {}",
        outline.passes.len(),
        own.dims,
        own.margin
    );
    let mut schedule = outline.clone();
    shared.apply_to(&mut schedule);
    schedule.passes = schedule.passes[run.clone()].to_vec();
    schedule.wavefronts[0].passes = 0..run.len();
    Trial { cut, label, schedule, work }
}
