//! Tiles neighbouring passes together, and lays out the launch that they share.

use std::collections::BTreeMap;
use std::iter::zip;
use std::ops::Range;

use num_integer::lcm;

use super::cost::{Transfer, Work};
use super::exchanges::ALLOCATION_BYTES;
use super::search::Search;
use super::wavefront_cost::{MOST_REGISTERS, WavefrontWork};
use super::{blocks, columns, tiling};
use crate::lists::{distinct, sort_by_cost};
use crate::schedule::{Pass, Schedule, Side, Wavefront};
use crate::{Footprint, Role, Slot};

/// See [`Wavefront::margin`].
pub const MARGINS: [usize; 6] = [1, 2, 3, 4, 6, 8];
/// The most tiles in a launch. Each has a mark, so this holds the counters to about 2 MiB.
const MOST_TILES: usize = 1 << 19;
/// The tiles that one workgroup of the recovery goes through. Lavapipe ends a loop at 65,535
/// iterations.
const MOST_RECOVERED_TILES: usize = 1 << 14;
/// At most one in so many of a block's workgroups is idle, for the sake of shorter steps.
const GROUPS_FOR_AN_IDLE_ONE: usize = 16;

/// Some passes of an outline, and a way to divide their data into blocks.
#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    /// See [`Wavefront::passes`].
    pub passes: Range<usize>,
    /// See [`Wavefront::dims`].
    pub dims: Vec<usize>,
}

/// A wavefront with its tiled passes.
#[derive(Clone, Debug)]
pub struct TiledWavefront {
    /// The launch.
    pub wavefront: Wavefront,
    /// They take the place of the outline's.
    pub passes: Vec<Pass>,
    /// What they ask of the machine.
    pub work: WavefrontWork,
}

impl TiledWavefront {
    /// Puts it into the outline that it was made for. Wavefronts must come in order.
    pub fn apply_to(self, schedule: &mut Schedule) {
        let Self { wavefront, passes, .. } = self;
        schedule.passes.splice(wavefront.passes.clone(), passes);
        let earlier = schedule.footprints[wavefront.counters].map_or(0, |own| own.item_bytes);
        let item_bytes = earlier.max((wavefront.counter_count() * size_of::<u32>()) as u64);
        schedule.footprints[wavefront.counters] =
            Some(Footprint { offset: 0, item_bytes, stride: 0 });
        schedule.wavefronts.push(wavefront);
    }
}

impl Search<'_> {
    /// The ways in which these passes of an outline can share a launch.
    pub fn partitions(&self, outline: &Schedule, passes: Range<usize>) -> Vec<Partition> {
        if self.chip.choices.wavefronts == Some(false) {
            return Vec::new();
        }
        let all = blocks::block_dims(outline, passes.clone(), &self.chip.target.limits);
        all.into_iter().map(|dims| Partition { passes: passes.clone(), dims }).collect()
    }

    /// Every way to tile a pass that is divided along `dim` and has this many threads, the cheapest
    /// first.
    pub fn wavefront_tilings(&self, pass: &Pass, dim: usize, threads: usize) -> Vec<(Pass, Work)> {
        let mut found = Vec::new();
        self.each_wavefront_tiling(pass, dim, |candidate, apply| {
            found.extend(
                (candidate.workgroup.threads == threads).then(|| (apply(), candidate.work)),
            );
        });
        sort_by_cost(&mut found, |&(_, work)| self.paired_cycles(work));
        found
    }

    /// Calls `visit` with each way to tile such a pass, and a closure that makes the tiled pass.
    fn each_wavefront_tiling(
        &self,
        pass: &Pass,
        dim: usize,
        mut visit: impl FnMut(&tiling::Candidate, &dyn Fn() -> Pass),
    ) {
        let (pass, target) = (columns::joined(pass, dim), self.chip.target);
        tiling::each_candidate(&self.chip, &self.recipes, &pass, true, |candidate| {
            let apply = || {
                let mut tiled = candidate.apply_to(&pass);
                // The wait takes its memory from the padding, so that as many workgroups fit.
                let bytes = &mut tiled.tiling.exchange.bytes;
                let room =
                    bytes.next_multiple_of(ALLOCATION_BYTES).min(target.limits.workgroup_bytes);
                *bytes = (*bytes).min(room - Wavefront::WORKGROUP_BYTES);
                tiled
            };
            if (dim == 0 || candidate.workgroup.columns[0] == 1)
                && candidate.work.registers <= MOST_REGISTERS
                && candidate.work.share_of_ceilings(1, &target.machine) <= 1.0
            {
                visit(&candidate, &apply);
            }
        });
    }

    /// The promising wavefronts of a partition: for each kind of workgroup and width of block, the
    /// best tiling of each pass, at each margin.
    pub fn wavefronts(&self, outline: &Schedule, partition: &Partition) -> Vec<TiledWavefront> {
        let options = zip(partition.passes.clone(), &partition.dims);
        let options =
            Vec::from_iter(options.map(|(pass, &dim)| self.options(&outline.passes[pass], dim)));
        let mut found: Vec<Vec<&(Pass, Work)>> = Vec::new();
        let widths =
            distinct(options.iter().flat_map(|own| own.keys().map(|key| key.width)).collect());
        for key in options.iter().flat_map(|own| own.keys()) {
            for &width in widths.iter().filter(|&width| width % key.width == 0) {
                let wanted = WorkgroupKind { width, ..*key };
                let tiled = options.iter().map(|own| self.best_for(own, wanted));
                found.extend(tiled.collect::<Option<Vec<_>>>().filter(|tiled| {
                    !found.iter().any(|other| zip(other, tiled).all(|(a, b)| std::ptr::eq(*a, *b)))
                }));
            }
        }
        let with_margins = |tiled: Vec<&(Pass, Work)>| {
            let tiled = Vec::from_iter(tiled.into_iter().cloned());
            let mut all = Vec::from_iter(
                MARGINS
                    .into_iter()
                    .filter_map(|margin| self.tiled_wavefront(outline, partition, &tiled, margin)),
            );
            all.dedup_by_key(|shared| shared.wavefront.lag);
            all
        };
        found.into_iter().flat_map(with_margins).collect()
    }

    /// The best tiling of a pass for each kind of workgroup.
    fn options(&self, pass: &Pass, dim: usize) -> BTreeMap<WorkgroupKind, (Pass, Work)> {
        let mut best: BTreeMap<WorkgroupKind, (f64, (Pass, Work))> = BTreeMap::new();
        self.each_wavefront_tiling(pass, dim, |candidate, apply| {
            let key = WorkgroupKind {
                threads: candidate.workgroup.threads,
                by_parts: (candidate.work.barriers > 0.0).then_some(candidate.exchange.by_parts),
                resident: candidate.work.resident as usize,
                width: candidate.workgroup.columns[dim],
            };
            let cycles = self.paired_cycles(candidate.work);
            if best.get(&key).is_none_or(|(least, _)| cycles < *least) {
                best.insert(key, (cycles, (apply(), candidate.work)));
            }
        });
        best.into_iter().map(|(key, (_, tiled))| (key, tiled)).collect()
    }

    /// The fastest of those that can run in the wanted kind of workgroup.
    fn best_for<'o>(
        &self,
        options: &'o BTreeMap<WorkgroupKind, (Pass, Work)>,
        wanted: WorkgroupKind,
    ) -> Option<&'o (Pass, Work)> {
        let suits = |key: &WorkgroupKind| {
            key.threads == wanted.threads
                && key.by_parts.is_none_or(|own| own == wanted.by_parts.unwrap_or(false))
                && key.resident >= wanted.resident
                && wanted.width.is_multiple_of(key.width)
        };
        let resident = wanted.resident as f64;
        let suitable = options.iter().filter(|(key, _)| suits(key));
        let timed = suitable.map(|(_, own)| (self.paired_cycles(Work { resident, ..own.1 }), own));
        timed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, tiled)| tiled)
    }

    /// Ranks a tiling before its neighbours are known: by the cycles of a wavefront of two such
    /// passes.
    fn paired_cycles(&self, work: Work) -> f64 {
        let (passes, cached) = (vec![work; 2], vec![[false, true], [true, false]]);
        let (live_bytes, streams, gap) = ([0.0; 2], [false; 2], f64::INFINITY);
        let twins = WavefrontWork { passes, cached, live_bytes, streams, gap, has_ring: false };
        twins.cycles(&self.chip.target.machine)
    }

    /// The wavefront of some [tilings](Self::wavefront_tilings), if they suit each other.
    pub fn tiled_wavefront(
        &self,
        outline: &Schedule,
        partition: &Partition,
        tiled: &[(Pass, Work)],
        margin: usize,
    ) -> Option<TiledWavefront> {
        let (mut passes, mut works): (Vec<Pass>, Vec<Work>) = tiled.iter().cloned().unzip();
        let mut exchanging = tiled.iter().filter(|(_, work)| work.barriers > 0.0);
        let by_parts = exchanging.next().is_some_and(|(pass, _)| pass.tiling.exchange.by_parts);
        if exchanging.any(|(pass, _)| pass.tiling.exchange.by_parts != by_parts)
            || passes.iter().any(|pass| pass.tiling.threads != passes[0].tiling.threads)
        {
            return None;
        }
        passes.iter_mut().for_each(|pass| pass.tiling.exchange.by_parts = by_parts);
        let resident = works.iter().map(|work| work.resident).fold(f64::INFINITY, f64::min);
        works.iter_mut().for_each(|work| work.resident = resident);
        let wavefront = self.laid_out(outline, partition, (&passes, &works), margin)?;
        let work = wavefront_work(&wavefront, &passes, works);
        Some(TiledWavefront { wavefront, passes, work })
    }

    /// The blocks, steps and ring for some tiled passes, unless not even one item fits a launch.
    fn laid_out(
        &self,
        outline: &Schedule,
        partition: &Partition,
        (passes, works): (&[Pass], &[Work]),
        margin: usize,
    ) -> Option<Wavefront> {
        let machine = &self.chip.target.machine;
        let own = || zip(passes, partition.dims.iter().copied());
        let width = own().map(|(pass, dim)| pass.tiling.columns[dim]).fold(1, lcm);
        let tiles = Vec::from_iter(own().map(|(pass, split)| {
            let columns = &pass.tiling.columns;
            let others = (1..columns.len()).filter(|&dim| dim != split);
            width / columns[split]
                * others.map(|dim| pass.tiles_along(dim, columns)).product::<usize>()
        }));
        let along = passes[0].dims[partition.dims[0]].store.len.div_ceil(width);
        let (blocks_per_item, blocks) =
            if partition.dims[0] == 0 { (1, along) } else { (along, along * outline.items) };

        let ((steps, step_groups), block_tiles) = (steps(&tiles), tiles.iter().sum::<usize>());
        let gap = margin * machine.cores * works[0].resident as usize / Wavefront::MARGIN_UNIT;
        // A block's first tile starts `gap` workgroups after the last tile that it waits for.
        let lag = steps - 1 + gap.div_ceil(step_groups);
        let is_whole =
            partition.passes == (outline.prologue..outline.passes.len()) && partition.dims[0] == 0;
        let mut elements = passes.iter().flat_map(Pass::elements);
        let has_scratch = elements.any(|each| each.slot.role == Role::Scratch && each.is_batched);
        // A ring holds the blocks from the first pass's to the last one's. No pass outside the
        // wavefront could find its data there.
        let ring = (passes.len() * lag).div_ceil(steps).max(2);
        let ring = (is_whole && has_scratch && ring < blocks).then_some(ring);

        let limits = &self.chip.target.limits;
        let groups = u64::from(limits.groups_per_dimension).pow(2).min(MOST_TILES as u64) as usize;
        let idle = (passes.len() - 1) * lag * step_groups;
        let rounds = MOST_RECOVERED_TILES / block_tiles;
        let most = groups.saturating_sub(idle) / (steps * step_groups);
        let most = most.min(rounds * ring.unwrap_or(blocks));
        let most_blocks = most.min(blocks) / blocks_per_item * blocks_per_item;
        let temporaries =
            self.sections.footprints.iter().filter(|(slot, _)| slot.role == Role::Scratch);
        // The counters take the slot after the last temporary.
        let last = temporaries.map(|(slot, _)| slot.number).fold(Slot::SCRATCH.number, usize::max);
        // A short run that is not aligned shares its sectors with other tiles, which still need them.
        let streams = |end: Transfer| {
            machine.cache_hints
                && (end.tile_waste == 0.0 || end.run_bytes >= machine.coalescing_bytes as f64)
        };
        (most_blocks > 0).then(|| Wavefront {
            passes: partition.passes.clone(),
            dims: partition.dims.clone(),
            width,
            blocks_per_item,
            tiles,
            streams: works.iter().map(|work| work.ends.map(streams)).collect(),
            steps,
            margin,
            lag,
            ring,
            most_blocks,
            counters: Role::Scratch.slot(last + 1),
        })
    }
}

/// What the passes of a wavefront must agree on. One with no exchange takes either kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct WorkgroupKind {
    threads: usize,
    by_parts: Option<bool>,
    resident: usize,
    width: usize,
}

/// The most steps into which a block with these tiles divides, and the workgroups in each.
fn steps(tiles: &[usize]) -> (usize, usize) {
    let (all, fewest) = (tiles.iter().sum::<usize>(), tiles.iter().copied().min().unwrap_or(1));
    let with_groups = |steps| (steps, tiles.iter().map(|own| own.div_ceil(steps)).sum::<usize>());
    let mut options = (1..=fewest).map(|in_step| with_groups(fewest.div_ceil(in_step)));
    options
        .find(|(steps, groups)| steps * groups <= all + all / GROUPS_FOR_AN_IDLE_ONE)
        .unwrap_or((1, all))
}

/// Finds which of the data can stay in the cache, and how much must at once.
fn wavefront_work(wavefront: &Wavefront, passes: &[Pass], works: Vec<Work>) -> WavefrontWork {
    let &Wavefront { steps, lag, ring, .. } = wavefront;
    let cached = Vec::from_iter(passes.iter().enumerate().map(|(number, pass)| {
        let stored_in =
            |others: &[Pass], slot| others.iter().any(|own| own.touches(Side::Store, slot));
        let (mut loads, mut stores) = (pass.load.formula.loads(), pass.store.formula.stores());
        [
            loads.any(|from| stored_in(&passes[..number], from.slot)),
            // Whatever is not overwritten while it is in the cache goes on to memory.
            stores.all(|to| match to.slot.role {
                Role::Scratch if ring.is_some() => true,
                _ => passes[number + 1..]
                    .iter()
                    .flat_map(|later| later.store.formula.stores())
                    .any(|later| (later.slot, later.array.offset) == (to.slot, to.array.offset)),
            }),
        ]
    }));
    let handed = zip(&works, &wavefront.tiles).take(passes.len() - 1);
    let block_bytes: f64 =
        handed.map(|(work, &tiles)| work.ends[1].bytes / work.tiles * tiles as f64).sum();
    let until_loaded = block_bytes * (lag + 1) as f64 / steps as f64;
    let ring_bytes = ring.map(|ring| block_bytes * ring as f64 / (passes.len() - 1) as f64);
    WavefrontWork {
        passes: works,
        cached,
        live_bytes: [until_loaded, ring_bytes.unwrap_or(until_loaded)],
        streams: [wavefront.streams[0][0], wavefront.streams[passes.len() - 1][1]],
        gap: ((lag + 1 - steps) * wavefront.step_groups()) as f64,
        has_ring: ring.is_some(),
    }
}
