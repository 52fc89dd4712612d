//! From a graph to a schedule.
//!
//! For each section a rough estimate shortlists ways to factorise it into passes. Each is then given buffers
//! and its best tilings, and one cost model ranks them. Where the data outgrows the cache, it also
//! ranks the ways in which neighbouring passes can share a launch.

mod axes;
mod blocks;
mod bluestein;
mod buffers;
mod chain;
mod chip;
mod columns;
mod combined;
mod cost;
mod factorisations;
mod footprints;
mod four_step;
mod fourier;
mod function;
mod fused;
mod launches;
mod planner;
mod recipes;
mod registers;
mod sections;
mod sequence;
mod shared_cost;
mod stages;
mod tiling;
mod traffic;
mod trig;
mod wavefront;
mod weights;
mod workgroup;

use std::iter::zip;

use chain::Chain;
use chip::{Chip, distinct};
pub use cost::Work;
pub use function::function;
use planner::Planner;
use recipes::Cookbook;
use sections::Sections;
pub use shared_cost::SharedWork;
use traffic::Traffic;
pub use wavefront::{Cut, MARGINS, Shared};
pub use weights::Weights;

use crate::fuse::Section;
use crate::numbers::sort_by_cost;
use crate::schedule::{Element, Pass, Schedule, Side};
use crate::{Choices, Error, Footprint, Graph, Precision, Result, Role, Slot, Target};

/// A wavefront takes twice as long to compile, so it must promise less than this share of the time.
const WAVEFRONT_SHARE: f64 = 0.982;

/// The schedule that the cost model expects to be fastest.
pub fn schedule(graph: &Graph, target: &Target, choices: &Choices) -> Result<Schedule> {
    Ok(fastest(graph, target, choices)?.1)
}

/// The cycles that the cost model expects of the fastest schedule, and that schedule.
pub fn fastest(graph: &Graph, target: &Target, choices: &Choices) -> Result<(f64, Schedule)> {
    let search = Search::new(graph, target, choices)?;
    let (cycles, outlines): (Vec<f64>, Vec<Outline>) = search.fastest_of_each()?;
    let mut best = (cycles.iter().sum(), search.assemble(outlines));
    if search.tries_wavefronts(&best.1) {
        let mut to_beat =
            if choices.wavefronts == Some(true) { f64::INFINITY } else { best.0 * WAVEFRONT_SHARE };
        for outline in search.outlines()? {
            if let Some(shared) = search.with_wavefronts(&outline, to_beat) {
                (to_beat, best) = (shared.0, shared);
            }
        }
    }
    Ok(best)
}

/// The candidates for a graph, for those who would rather measure than trust the cost model.
pub struct Search<'a> {
    chip: Chip<'a>,
    cookbook: Cookbook,
    sections: Sections,
}

/// The passes of one section, and the scratch that an item takes between them.
#[derive(Clone, PartialEq)]
struct Outline {
    passes: Vec<Pass>,
    scratch_bytes: u64,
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
            Self { sections: Sections::new(graph, &chip)?, chip, cookbook: Cookbook::default() };
        let mut footprints = search.sections.footprints.iter();
        footprints
            .try_for_each(|(slot, footprint)| search.check_room(slot, footprint.item_bytes))?;
        drop(footprints);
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
            _ => self.fastest_outlines()?,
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
        let chains = chips.flat_map(|chip| Planner::new(&chip, section).chains(section));
        let (held, refused): (Vec<_>, Vec<_>) = chains.map(outline).partition(Result::is_ok);
        if held.is_empty() { refused } else { held }
            .into_iter()
            .collect::<Result<_>>()
            .map(distinct)
    }

    /// The cycles and the tiled passes of each section.
    fn fastest_of_each(&self) -> Result<(Vec<f64>, Vec<Outline>)> {
        let each = self.sections.all.iter().map(|section| self.fastest_of(section));
        each.map(|found| found.map(|(cycles, [_, tiled])| (cycles, tiled))).collect()
    }

    /// The same passes before they are tiled.
    fn fastest_outlines(&self) -> Result<Vec<Outline>> {
        let each = self.sections.all.iter().map(|section| self.fastest_of(section));
        each.map(|found| found.map(|(_, [outline, _])| outline)).collect()
    }

    /// The cycles of a section's best outline, and that before and after it is tiled.
    fn fastest_of(&self, section: &Section) -> Result<(f64, [Outline; 2])> {
        let mut best: Option<(f64, [Outline; 2])> = None;
        for outline in self.outlines_of(section)? {
            let to_beat = best.as_ref().map_or(f64::INFINITY, |(cycles, _)| *cycles);
            let mut tiled = outline.clone();
            if let Some(cycles) = self.tile(&mut tiled, to_beat) {
                best = Some((cycles, [outline, tiled]));
            }
        }
        best.ok_or(Error::Limit {
            what: "bytes of workgroup memory",
            needed: 16 << 10,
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
        tiling::each_candidate(&self.chip, &self.cookbook, pass, false, |candidate| {
            found.push((candidate.apply_to(pass), candidate.work));
        });
        let miss = |(pass, work): &(Pass, Work)| self.miss(pass.tiling.threads, work);
        let nearest = found.iter().map(miss).min();
        found.retain(|tiling| Some(miss(tiling)) == nearest);
        sort_by_cost(&mut found, |(_, work)| work.cycles(&self.chip.target.machine));
        found
    }

    /// Gives each pass its best tiling and returns their cycles, unless they reach `to_beat`.
    fn tile(&self, outline: &mut Outline, to_beat: f64) -> Option<f64> {
        let machine = &self.chip.target.machine;
        let floor = |pass: &Pass| {
            let bytes = [Side::Load, Side::Store].map(|side| Traffic::new(pass, side).bytes);
            cost::floor_cycles(bytes[0] + bytes[1], machine)
        };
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
    fn best_tiling(&self, pass: &Pass, passes: usize) -> Option<(f64, Pass)> {
        let pass = &columns::joined(pass, 0);
        let (mut least, mut best) = (([usize::MAX; 2], f64::INFINITY), None);
        tiling::each_candidate(&self.chip, &self.cookbook, pass, false, |candidate| {
            let miss = self.miss(candidate.workgroup.threads, &candidate.work);
            let rank = (miss, candidate.work.cycles_among(passes, &self.chip.target.machine));
            if rank < least {
                (least, best) = (rank, Some(candidate.apply_to(pass)));
            }
        });
        Some((least.1, best?))
    }

    /// How far a tiling is from the threads and the runs that the caller asked for, if any.
    fn miss(&self, threads: usize, work: &Work) -> [usize; 2] {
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
