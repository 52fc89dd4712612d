//! Chooses which passes of an outline share their launches.

use std::ops::Range;

use super::cost::floor_cycles;
use super::traffic::Traffic;
use super::{Search, Shared};
use crate::schedule::{Pass, Schedule, Side};

/// More passes in one kernel would outgrow the instruction cache.
const MOST_SHARED_PASSES: usize = 5;

/// A schedule of the first passes of an outline.
#[derive(Clone)]
struct Start {
    /// The passes that have a launch of their own, if the caller wants none such, and the cycles.
    rank: (usize, f64),
    launches: Vec<Launch>,
}

#[derive(Clone)]
enum Launch {
    Own(usize, Pass),
    Shared(Shared),
}

impl Search<'_> {
    /// The runs of an outline's passes that might share a launch.
    pub fn neighbours(&self, outline: &Schedule) -> impl Iterator<Item = Range<usize>> + use<> {
        let ending_at = |end: usize| {
            (end.saturating_sub(MOST_SHARED_PASSES)..end - 1).map(move |start| start..end)
        };
        (2..=outline.passes.len()).flat_map(ending_at)
    }

    /// Whether a wavefront could beat this schedule. None can if the cache holds all of the data.
    pub(super) fn tries_wavefronts(&self, schedule: &Schedule) -> bool {
        let machine = &self.chip.target.machine;
        let outgrows =
            |pass| 2.0 * Traffic::new(pass, Side::Store).bytes > machine.cache_bytes as f64;
        let is_free = self.chip.choices.threads.is_none() && self.chip.choices.run_bytes.is_none();
        let by_default = || machine.wavefronts && is_free && schedule.passes.iter().any(outgrows);
        self.chip.target.limits.coherent && self.chip.choices.wavefronts.unwrap_or_else(by_default)
    }

    /// The fastest schedule of an outline with a wavefront, and its cycles, if those can be below
    /// `to_beat`.
    pub(super) fn with_wavefronts(
        &self,
        outline: &Schedule,
        to_beat: f64,
    ) -> Option<(f64, Schedule)> {
        let (machine, passes) = (&self.chip.target.machine, &outline.passes);
        let bytes = |pass, side| Traffic::new(pass, side).bytes;
        let moved: f64 =
            passes.iter().map(|own| bytes(own, Side::Load) + bytes(own, Side::Store)).sum();
        if passes.len() < 2
            || floor_cycles(super::Weights::FITTED.cached_byte * moved, machine) >= to_beat
        {
            return None;
        }
        let is_forced = self.chip.choices.wavefronts == Some(true);
        let mut starts = vec![Start { rank: (0, 0.0), launches: Vec::new() }];
        for (number, pass) in passes.iter().enumerate() {
            let extended = |start: &Start, (alone, cycles): (bool, f64), launch| Start {
                rank: (start.rank.0 + usize::from(alone), start.rank.1 + cycles),
                launches: [&start.launches[..], &[launch]].concat(),
            };
            let (cycles, tiled) = self.best_tiling(pass, passes.len())?;
            let mut best =
                extended(&starts[number], (is_forced, cycles), Launch::Own(number, tiled));
            let runs = self.neighbours(outline).filter(|run| run.end == number + 1);
            for cut in runs.flat_map(|run| self.cuts(outline, run)) {
                let all = self.wavefronts(outline, &cut).into_iter();
                let timed = all.map(|shared| (shared.work.cycles(machine), shared));
                if let Some((cycles, shared)) = timed.min_by(|a, b| a.0.total_cmp(&b.0)) {
                    let own = extended(
                        &starts[cut.passes.start],
                        (false, cycles),
                        Launch::Shared(shared),
                    );
                    best = if own.rank < best.rank { own } else { best };
                }
            }
            starts.push(best);
        }
        let (Start { rank: (_, cycles), launches }, mut schedule) =
            (starts.pop()?, outline.clone());
        for launch in launches {
            match launch {
                Launch::Own(number, pass) => schedule.passes[number] = pass,
                Launch::Shared(shared) => shared.apply_to(&mut schedule),
            }
        }
        (cycles < to_beat && !schedule.wavefronts.is_empty()).then_some((cycles, schedule))
    }
}
