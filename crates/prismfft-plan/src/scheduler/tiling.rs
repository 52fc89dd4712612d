//! Lists the ways to tile a pass: recipes, columns, threads, staging and exchange.

use super::chip::Chip;
use super::cost::Work;
use super::exchanges::each_exchange;
use super::recipes::RecipeCache;
use super::stage::{Stage, most_points};
use super::stages::stages;
use super::traffic::{AccessPattern, Fetches};
use super::workgroup::Workgroup;
use crate::schedule::{Exchange, Pass, Side, Step, Tiling};

/// Staging is tried where a direct access would move runs shorter than this: three sectors.
const STAGING_BELOW_BYTES: usize = 96;
/// A tile this large keeps every thread of a large workgroup busy, so further columns gain nothing.
const AMPLE_TILE_POINTS: usize = 4096;
/// The threads that the passes of a wavefront may agree on.
const COMMON_THREADS: [usize; 6] = [64, 128, 192, 256, 384, 512];
/// A tile that exceeds the chip's by up to one point in so many is still tried. The cost model then
/// weighs its further columns against its registers.
const POINTS_FOR_AN_EXTRA_ONE: usize = 8;
/// A thread is given further rounds until it holds about this many points. More trade registers for
/// fewer threads.
const THREAD_POINTS: usize = 16;
/// It is given no more rounds than this unless it must, since each is a copy of the code.
const MOST_ROUNDS: usize = 8;

/// One way to run a pass.
pub struct Candidate<'a> {
    pub body: &'a [Step],
    pub workgroup: &'a Workgroup<'a>,
    pub exchange: Exchange,
    pub work: Work,
}

impl Candidate<'_> {
    /// The pass, with this body and tiling.
    pub fn apply_to(&self, pass: &Pass) -> Pass {
        let Workgroup { columns, threads, staged_load, staged_store, .. } = *self.workgroup;
        let (columns, exchange) = (columns.to_vec(), self.exchange);
        let tiling = Tiling { columns, threads, staged_load, staged_store, exchange };
        Pass { body: self.body.to_vec(), tiling, ..pass.clone() }
    }
}

/// Calls `visit` with every way to run `pass` that fits the chip. If it `shares_launch`, its
/// threads must suit other passes too.
pub fn each_candidate(
    chip: &Chip,
    recipes: &RecipeCache,
    pass: &Pass,
    shares_launch: bool,
    mut visit: impl FnMut(Candidate),
) {
    let ends = [AccessPattern::new(pass, Side::Load), AccessPattern::new(pass, Side::Store)];
    let fetches = Fetches::of(pass, &ends[0]);
    let column_sets = column_sets(chip, pass, &ends);
    for body in &recipes.bodies(chip, &pass.body) {
        let stages = stages(pass, body);
        let points = most_points(&stages);
        for (number, columns) in column_sets.iter().enumerate() {
            let count: usize = columns.iter().product();
            // The narrowest tile is tried even if it is too large, since the pass has no other.
            if number > 0
                && points * count > chip.tile_points + chip.tile_points / POINTS_FOR_AN_EXTRA_ONE
            {
                break;
            }
            let stagings = stagings(pass, &ends, columns, &stages);
            let mut counts = thread_counts(chip, &stages, count);
            if shares_launch {
                counts = common_counts(chip, &counts);
            }
            for threads in counts {
                for &(staged_load, staged_store) in &stagings {
                    let workgroup = Workgroup {
                        chip,
                        pass,
                        ends: &ends,
                        fetches,
                        stages: &stages,
                        columns,
                        threads,
                        staged_load,
                        staged_store,
                    };
                    each_exchange(&workgroup, |exchange, work| {
                        visit(Candidate { body, workgroup: &workgroup, exchange, work });
                    });
                }
            }
        }
    }
}

/// Ever wider tiles. Each doubles a carried dimension for the end with the shorter runs.
fn column_sets(chip: &Chip, pass: &Pass, ends: &[AccessPattern; 2]) -> Vec<Vec<usize>> {
    let halos = Vec::from_iter((0..pass.dims.len()).map(|dim| pass.halo(dim)));
    let mut columns = Vec::from_iter(halos.iter().map(|halo| halo + 1));
    if let Some(dim) = pass.texel_dim() {
        columns[dim] = pass.dims[dim].load.len;
    }
    let mut sets = vec![columns.clone()];
    loop {
        let runs = ends.each_ref().map(|end| end.tile_run(&columns).bytes);
        let points: usize =
            (0..columns.len()).map(|d| pass.extent(Side::Load, d, &columns)).product();
        let coalesced = runs[0].min(runs[1]) >= 2 * chip.target.machine.coalescing_bytes;
        let can_grow = |&dim: &usize| pass.tiles_along(dim, &columns) > 1;
        let narrower = &ends[usize::from(runs[1] < runs[0])];
        let Some(dim) = narrower.dims.iter().map(|&(dim, _)| dim).find(can_grow) else { break };
        // The wider a tile, the less of it is halo.
        let enough =
            if coalesced && halos[dim] == 0 { AMPLE_TILE_POINTS } else { chip.tile_points };
        if points >= enough {
            break;
        }
        let (before, len) = (columns[dim], pass.dims[dim].store.len + halos[dim]);
        // Where alignment is not at stake, a count in between may fill subgroups better.
        if coalesced && before > 1 && before * 3 / 2 < len {
            columns[dim] = before * 3 / 2;
            sets.push(columns.clone());
        }
        columns[dim] = len.min(2 * before);
        sets.push(columns.clone());
    }
    sets
}

/// Whether to stage the load and whether to stage the store, in each way worth trying.
fn stagings(
    pass: &Pass,
    ends: &[AccessPattern; 2],
    columns: &[usize],
    stages: &[Stage],
) -> Vec<(bool, bool)> {
    let (first, last) = (&stages[0], &stages[stages.len() - 1]);
    let stores = match pass.texel_dim() {
        // Each thread must get whole texels.
        Some(_) => &[true],
        // Sums are made in the order of memory, or else stored only once in many iterations.
        None if last.sums.is_some() || pass.iterations() > 1 => &[false],
        None => staging_options(&ends[1], columns, last),
    };
    let loads = staging_options(&ends[0], columns, first).iter();
    loads.flat_map(|&load| stores.iter().map(move |&store| (load, store))).collect()
}

fn staging_options(end: &AccessPattern, columns: &[usize], stage: &Stage) -> &'static [bool] {
    let direct = end.stage_run(columns, stage).bytes;
    let would_help = direct < STAGING_BELOW_BYTES && direct < end.tile_run(columns).bytes;
    if would_help { &[false, true] } else { &[false] }
}

/// Thread counts that some stage fills exactly, in a whole number of rounds.
fn thread_counts(chip: &Chip, stages: &[Stage], columns: usize) -> Vec<usize> {
    let most = chip.target.limits.workgroup_threads;
    let widest = stages.iter().map(|stage| stage.width).max().unwrap_or(1);
    let mut counts = Vec::new();
    // Stages with small groups can take more rounds, so only the wider ones are asked.
    for stage in stages.iter().filter(|stage| 2 * stage.width > widest) {
        let groups = stage.groups * columns;
        let fewest_rounds = groups.div_ceil(most);
        let filling = (THREAD_POINTS / stage.width).clamp(2, MOST_ROUNDS);
        let is_tried =
            |&rounds: &usize| rounds <= 3 || rounds.is_power_of_two() || rounds == fewest_rounds;
        let rounds = (fewest_rounds..=fewest_rounds.max(filling)).filter(is_tried);
        counts.extend(rounds.map(|rounds| groups.div_ceil(rounds)));
    }
    counts.sort_unstable();
    counts.dedup();
    counts
}

/// The [`COMMON_THREADS`] to which some of these counts round up.
fn common_counts(chip: &Chip, counts: &[usize]) -> Vec<usize> {
    let rounded = |&count: &usize| COMMON_THREADS.into_iter().find(|&common| common >= count);
    let mut common = Vec::from_iter(counts.iter().filter_map(rounded));
    common.retain(|&threads| threads <= chip.target.limits.workgroup_threads);
    common.dedup();
    common
}
