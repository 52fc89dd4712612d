//! Chooses which passes of an outline share their launches.

use std::ops::Range;

use super::cost::floor_cycles;
use super::search::Search;
use super::traffic::AccessPattern;
use super::wavefront::TiledWavefront;
use super::weights::Weights;
use crate::schedule::{Pass, Schedule, Side};

/// More passes in one kernel would outgrow the instruction cache.
const MOST_SHARED_PASSES: usize = 5;

/// A schedule of the first passes of an outline.
#[derive(Clone)]
struct Prefix {
    /// How many passes have a launch of their own although the caller asked for wavefronts, and
    /// then the cycles. The least is the best.
    rank: (usize, f64),
    launches: Vec<LaunchChoice>,
}

#[derive(Clone)]
enum LaunchChoice {
    Own(usize, Pass),
    Wavefront(TiledWavefront),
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
        // A pass loads about as much as it stores.
        let outgrows =
            |pass| 2.0 * AccessPattern::new(pass, Side::Store).bytes > machine.cache_bytes as f64;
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
        let bytes = |pass, side| AccessPattern::new(pass, side).bytes;
        let moved: f64 =
            passes.iter().map(|own| bytes(own, Side::Load) + bytes(own, Side::Store)).sum();
        if passes.len() < 2 || floor_cycles(Weights::FITTED.cached_byte * moved, machine) >= to_beat
        {
            return None;
        }
        let is_forced = self.chip.choices.wavefronts == Some(true);
        // Dynamic programming: the best schedule of n passes is that of fewer, and one more launch.
        let mut prefixes = vec![Prefix { rank: (0, 0.0), launches: Vec::new() }];
        for (number, pass) in passes.iter().enumerate() {
            let extended = |prefix: &Prefix, (alone, cycles): (bool, f64), launch| Prefix {
                rank: (prefix.rank.0 + usize::from(alone), prefix.rank.1 + cycles),
                launches: [&prefix.launches[..], &[launch]].concat(),
            };
            let (cycles, tiled) = self.best_tiling(pass, passes.len())?;
            let mut best =
                extended(&prefixes[number], (is_forced, cycles), LaunchChoice::Own(number, tiled));
            let runs = self.neighbours(outline).filter(|run| run.end == number + 1);
            for partition in runs.flat_map(|run| self.partitions(outline, run)) {
                let all = self.wavefronts(outline, &partition).into_iter();
                let timed = all.map(|shared| (shared.work.cycles(machine), shared));
                if let Some((cycles, shared)) = timed.min_by(|a, b| a.0.total_cmp(&b.0)) {
                    let own = extended(
                        &prefixes[partition.passes.start],
                        (false, cycles),
                        LaunchChoice::Wavefront(shared),
                    );
                    best = if own.rank < best.rank { own } else { best };
                }
            }
            prefixes.push(best);
        }
        let (Prefix { rank: (_, cycles), launches }, mut schedule) =
            (prefixes.pop()?, outline.clone());
        for launch in launches {
            match launch {
                LaunchChoice::Own(number, pass) => schedule.passes[number] = pass,
                LaunchChoice::Wavefront(shared) => shared.apply_to(&mut schedule),
            }
        }
        (cycles < to_beat && !schedule.wavefronts.is_empty()).then_some((cycles, schedule))
    }
}
