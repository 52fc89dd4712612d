//! Lists the outlines of each section, and finds the best tiling of each pass.
//!
//! An *outline* is a schedule whose passes have their buffers, but no recipes or tilings yet.

use std::iter::zip;

use super::chain::Chain;
use super::chip::Chip;
use super::cost::{self, Work};
use super::planner::Planner;
use super::recipes::RecipeCache;
use super::sections::Sections;
use super::traffic::AccessPattern;
use super::{algorithms, buffers, columns, tiling};
use crate::fuse::Section;
use crate::lists::{distinct, sort_by_cost};
use crate::schedule::{Element, Pass, Schedule, Side};
use crate::{Choices, Error, Footprint, Graph, Precision, Result, Role, Slot, Target};

/// What an error asks for if no tiling fits: the workgroup memory that WebGPU promises.
const AMPLE_WORKGROUP_BYTES: u128 = 16 << 10;

/// The candidates for a graph, for those who would rather measure than trust the cost model.
pub struct Search<'a> {
    pub(super) chip: Chip<'a>,
    pub(super) recipes: RecipeCache,
    pub(super) sections: Sections,
}

/// The passes of one section, and the scratch that an item takes between them.
#[derive(Clone, PartialEq)]
struct Outline {
    passes: Vec<Pass>,
    scratch_bytes: u64,
}

/// The fastest outline of a section, before and after it is tiled.
struct Best {
    cycles: f64,
    outline: Outline,
    tiled: Outline,
}

impl<'a> Search<'a> {
    /// Fails if the target cannot compute, lacks the graph's precision or cannot hold one item.
    pub fn new(graph: &Graph, target: &'a Target, choices: &Choices) -> Result<Self> {
        target.check()?;
        if graph.precision == Precision::F64 && !target.limits.f64 {
            return Err(Error::NoF64);
        }
        let chip = Chip::new(target, graph.precision, *choices);
        let search =
            Self { sections: Sections::new(graph, &chip)?, chip, recipes: RecipeCache::default() };
        for (slot, footprint) in search.sections.footprints.iter() {
            search.check_room(slot, footprint.item_bytes)?;
        }
        Ok(search)
    }

    /// Schedules whose passes are still to be tiled, the most promising first. Of several sections,
    /// all but one are factorised as in the fastest schedule.
    pub fn outlines(&self) -> Result<Vec<Schedule>> {
        let fastest = match &self.sections.all[..] {
            [only] => {
                let outlines = self.outlines_of(only)?.into_iter();
                return Ok(outlines.map(|outline| self.assemble(vec![outline])).collect());
            }
            _ => Vec::from_iter(self.best_of_each()?.into_iter().map(|best| best.outline)),
        };
        let mut schedules = vec![self.assemble(fastest.clone())];
        for (number, section) in self.sections.all.iter().enumerate() {
            for outline in self.outlines_of(section)? {
                let mut changed = fastest.clone();
                changed[number] = outline;
                schedules.extend((changed != fastest).then(|| self.assemble(changed)));
            }
        }
        Ok(schedules)
    }

    fn outlines_of(&self, section: &Section) -> Result<Vec<Outline>> {
        let outline = |chain: Chain| {
            let (passes, scratch_bytes) =
                buffers::assign(section, &chain.drafts, self.chip.precision);
            self.check_room(Slot::SCRATCH, scratch_bytes)?;
            Ok(Outline { passes, scratch_bytes })
        };
        let channel_axis = section.store().formula.stores().find_map(Element::channel_axis);
        let channels = channel_axis.map_or(1, |axis| section.shape[axis]);
        let chips = self.chip.variants().map(|chip| chip.shared_by(channels));
        let chains =
            chips.flat_map(|chip| algorithms::chains(&Planner::new(&chip, section), section));
        let (held, refused): (Vec<_>, Vec<_>) = chains.map(outline).partition(Result::is_ok);
        // Outlines whose scratch is too large are an error only if there are no others.
        let outlines = if held.is_empty() { refused } else { held };
        outlines.into_iter().collect::<Result<_>>().map(distinct)
    }

    /// The fastest schedule in which each pass has a launch of its own, and its cycles.
    pub(super) fn without_wavefronts(&self) -> Result<(f64, Schedule)> {
        let best = self.best_of_each()?;
        let cycles = best.iter().map(|own| own.cycles).sum();
        Ok((cycles, self.assemble(best.into_iter().map(|own| own.tiled).collect())))
    }

    fn best_of_each(&self) -> Result<Vec<Best>> {
        self.sections.all.iter().map(|section| self.best_of(section)).collect()
    }

    fn best_of(&self, section: &Section) -> Result<Best> {
        let mut best: Option<Best> = None;
        for outline in self.outlines_of(section)? {
            let to_beat = best.as_ref().map_or(f64::INFINITY, |best| best.cycles);
            let mut tiled = outline.clone();
            if let Some(cycles) = self.tile(&mut tiled, to_beat) {
                best = Some(Best { cycles, outline, tiled });
            }
        }
        best.ok_or(Error::Limit {
            what: "bytes of workgroup memory",
            needed: AMPLE_WORKGROUP_BYTES,
            available: self.chip.target.limits.workgroup_bytes as u128,
        })
    }

    /// The schedule with one outline for each section.
    fn assemble(&self, outlines: Vec<Outline>) -> Schedule {
        let Sections { items, items_per_batch_index, prologue, .. } = self.sections;
        let mut footprints = self.sections.footprints.clone();
        let bytes =
            outlines.iter().map(|outline| outline.scratch_bytes).max().filter(|&bytes| bytes > 0);
        footprints[Slot::SCRATCH] =
            bytes.map(|bytes| Footprint { offset: 0, item_bytes: bytes, stride: bytes });
        let scratch = zip(&outlines, &self.sections.all)
            .map(|(outline, section)| (outline.scratch_bytes, section.lengths.clone()));
        Schedule {
            scratch: scratch.collect(),
            prologue: outlines[..prologue].iter().map(|outline| outline.passes.len()).sum(),
            passes: outlines.into_iter().flat_map(|outline| outline.passes).collect(),
            wavefronts: Vec::new(),
            precision: self.chip.precision,
            items,
            items_per_batch_index,
            footprints,
            lengths: self.sections.lengths.clone(),
            constants: self.sections.constants.clone(),
        }
    }

    /// Every way to tile a pass of an outline, with the work that it is, the cheapest first.
    pub fn tilings(&self, pass: &Pass) -> Vec<(Pass, Work)> {
        let (pass, mut found) = (&columns::joined(pass, 0), Vec::new());
        tiling::each_candidate(&self.chip, &self.recipes, pass, false, |candidate| {
            found.push((candidate.apply_to(pass), candidate.work));
        });
        let distance =
            |(pass, work): &(Pass, Work)| self.distance_from_choices(pass.tiling.threads, work);
        let nearest = found.iter().map(distance).min();
        found.retain(|tiling| Some(distance(tiling)) == nearest);
        sort_by_cost(&mut found, |(_, work)| work.cycles(&self.chip.target.machine));
        found
    }

    /// Gives each pass its best tiling and returns their cycles, unless they reach `to_beat`.
    fn tile(&self, outline: &mut Outline, to_beat: f64) -> Option<f64> {
        let machine = &self.chip.target.machine;
        let floor = |pass: &Pass| {
            let bytes = [Side::Load, Side::Store].map(|side| AccessPattern::new(pass, side).bytes);
            cost::floor_cycles(bytes[0] + bytes[1], machine)
        };
        // Each pass counts with its lower bound until it is tiled, so that a hopeless outline ends
        // early.
        let mut total: f64 = outline.passes.iter().map(floor).sum();
        let passes = outline.passes.len();
        for pass in &mut outline.passes {
            if total >= to_beat {
                return None;
            }
            let (cycles, tiled) = self.best_tiling(pass, passes)?;
            total += cycles - floor(pass);
            *pass = tiled;
        }
        (total < to_beat).then_some(total)
    }

    /// The best tiling of one of several passes that has a launch of its own, and its cycles.
    pub(super) fn best_tiling(&self, pass: &Pass, passes: usize) -> Option<(f64, Pass)> {
        let pass = &columns::joined(pass, 0);
        let (mut least, mut best) = (([usize::MAX; 2], f64::INFINITY), None);
        tiling::each_candidate(&self.chip, &self.recipes, pass, false, |candidate| {
            let distance = self.distance_from_choices(candidate.workgroup.threads, &candidate.work);
            let rank = (distance, candidate.work.cycles_among(passes, &self.chip.target.machine));
            if rank < least {
                (least, best) = (rank, Some(candidate.apply_to(pass)));
            }
        });
        Some((least.1, best?))
    }

    /// How far a tiling is from the threads and the runs that the caller asked for, if any.
    fn distance_from_choices(&self, threads: usize, work: &Work) -> [usize; 2] {
        let (choices, run) =
            (&self.chip.choices, work.ends[0].run_bytes.min(work.ends[1].run_bytes));
        [
            choices.threads.map_or(0, |wanted| wanted.abs_diff(threads)),
            choices.run_bytes.map_or(0, |wanted| wanted.saturating_sub(run as usize)),
        ]
    }

    /// Requires that one item of the batch fits in a buffer.
    fn check_room(&self, slot: Slot, item_bytes: u64) -> Result<()> {
        let what = match slot.role {
            Role::Scratch => "bytes in a buffer, for one transform's scratch",
            _ => "bytes in a buffer, for one transform",
        };
        Error::check_limit(what, item_bytes.into(), self.chip.target.limits.buffer_bytes.into())
    }
}
