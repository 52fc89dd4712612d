//! Predicts the stages that lowering will make of a pass, and counts the work in each.
//!
//! A step that combines points adds stages. A pointwise one is charged to the latest stage, or to
//! the first if there is none yet. The counts are estimates: the cost model's weights were fitted
//! to them as they are, so changing one calls for a new fit.

use std::mem;

use num_integer::Integer;

use super::stage::{Extras, Stage, Summation};
use crate::numbers::prime_factors;
use crate::schedule::{Formula, LOADED_POWERS, Map, Pass, Recipe, Side, Step};

/// Arithmetic instructions and loads from tables, for one point.
#[derive(Clone, Copy, Default)]
struct PointCost {
    arithmetic: f64,
    lookups: f64,
}

/// Instructions in a complex sum and in a complex product.
const SUM: f64 = 2.0;
const PRODUCT: f64 = 4.0;
/// Instructions for a constant twiddle inside a butterfly, most of which fuses with the next sums.
const CONSTANT_TWIDDLE: f64 = 1.5;
/// Instructions for a term of a sum on chip: its guard, a zero, and the addition.
const TERM: f64 = 3.0;

/// A product with an entry of a table.
const TABLE_PRODUCT: PointCost = PointCost { arithmetic: PRODUCT, lookups: 1.0 };
/// A twiddle between two passes' DFTs: one product makes it from roots that points share, and
/// another applies it.
const FOUR_STEP_TWIDDLE: PointCost = PointCost { arithmetic: 2.0 * PRODUCT, lookups: 0.5 };
/// A twiddle inside a [`Recipe::Split`], which is itself the product of up to three roots.
const SPLIT_TWIDDLE: PointCost = PointCost { arithmetic: 3.0 * PRODUCT, lookups: 1.0 };
/// A [`Map::Rotate`]: a thread loads one root, and multiplies it by a constant for each point.
const ROTATION: PointCost = PointCost { arithmetic: 2.0 * PRODUCT, lookups: 0.0 };
/// Any map that chooses a position or a sign: a comparison and a selection.
const INDEX_MAP: PointCost = PointCost { arithmetic: 2.0, lookups: 0.0 };
/// A point's share in finding the mean of its line, and subtracting that.
const DETREND: PointCost = PointCost { arithmetic: 10.0, lookups: 0.0 };

/// Instructions for a pair of bins in a real split or merge: four sums, the twiddle and its
/// product.
const BIN_PAIR_ARITHMETIC: f64 = 4.0 * SUM + 2.0 * PRODUCT;
/// A thread loads one root for all of its pairs, which are taken to be four.
const BIN_PAIR_LOOKUPS: f64 = 0.25;
/// Of a formula's further loads, a compiler waits for some before it starts more.
const MOST_LOOKUPS_AHEAD: usize = 2;

/// The stages of a pass with this body, without a staged load or store. There is at least one.
pub fn stages(pass: &Pass, body: &[Step]) -> Vec<Stage> {
    let one_column = vec![1; pass.dims.len()];
    let extents = (0..pass.dims.len()).map(|dim| pass.extent(Side::Load, dim, &one_column));
    let mut counter = Counter { points: extents.product(), ..Counter::default() };
    // The first load is the tile's own, which counts as traffic and not as a lookup.
    counter.formula(&pass.load.formula, 1);
    counter.maps(&pass.load.maps);
    body.iter().for_each(|step| counter.step(step, pass));
    if counter.stages.is_empty() {
        let copy =
            Stage { groups: counter.points, width: 1, adjacent_groups: 1, ..Stage::default() };
        counter.push(copy);
    }
    counter.maps(&pass.store.maps);
    counter.formula(&pass.store.formula, 0);
    counter.stages
}

/// The stages of one line's DFT by itself.
pub fn recipe_stages(recipe: &Recipe) -> Vec<Stage> {
    let mut counter = Counter { points: recipe.length(), ..Counter::default() };
    counter.recipe(0, recipe);
    counter.stages
}

#[derive(Default)]
struct Counter {
    stages: Vec<Stage>,
    /// The points in the tile, after the steps so far.
    points: usize,
    /// The pointwise work that came before any stage.
    before_first: PointCost,
    /// What the next stage will keep.
    next_extras: Extras,
    /// The dimension of the latest DFT, while threads still hold its points as the way back wants
    /// them.
    held_dim: Option<usize>,
}

impl Counter {
    fn step(&mut self, step: &Step, pass: &Pass) {
        match *step {
            Step::Dft { dim, ref recipe } => self.dft(dim, recipe),
            Step::Twiddle { .. } => {
                self.pointwise(FOUR_STEP_TWIDDLE);
                self.extras().twiddle = true;
            }
            Step::Multiply { .. } => self.table_product(),
            Step::Formula(ref inner) => self.formula(&inner.formula, 0),
            Step::Conjugate => {}
            Step::RealSplit { dim, len } => {
                self.bin_pairs(dim, len / 2);
                self.resize_lines(len / 2, len / 2 + 1);
            }
            Step::RealMerge { dim, len } => self.real_merge(dim, len),
            Step::DropMirror { len, .. } => self.drop_mirror(len),
            Step::RestoreMirror { len, .. } => {
                self.held_dim = None;
                self.next_extras.position = true;
                self.resize_lines(len / 2 + 1, len);
            }
            Step::Interleave { dim } => self.interleave(dim, pass.dims[dim].store.len),
            Step::Matrix { dim, ref entries } => self.matrix(dim, entries.len().isqrt()),
            Step::Unpack { .. } => self.resize_lines(1, 2),
            Step::Detrend { .. } => self.pointwise(DETREND),
            Step::Banded { dim, ref matrix } => {
                self.sums(dim, pass.dims[dim].store.len, matrix.width());
                // Two weights come in one load.
                self.pointwise(PointCost { arithmetic: 0.0, lookups: matrix.width() as f64 / 2.0 });
            }
            Step::OverlapAdd { dim, hop, halo, .. } => self.sums(dim, hop, halo + 1),
            Step::Sum { .. } => {
                self.pointwise(PointCost { arithmetic: TERM, lookups: 0.0 });
                self.extras().factor = true;
            }
        }
    }

    fn dft(&mut self, dim: usize, recipe: &Recipe) {
        let first = self.stages.len();
        self.recipe(dim, recipe);
        // A second DFT along one dimension has its radices reversed, and so needs no first exchange.
        if self.held_dim.replace(dim) == Some(dim) && matches!(recipe, Recipe::Stockham(_)) {
            self.merge_with_previous(first);
        }
    }

    fn recipe(&mut self, dim: usize, recipe: &Recipe) {
        let (lines, first) = (self.points / recipe.length(), self.stages.len());
        match recipe {
            Recipe::Stockham(radices) => self.stockham(dim, lines, radices),
            Recipe::Rader { radices } => {
                self.convolution(dim, lines, radices);
                let last = self.stages.len() - 1;
                // At both ends, each point's position comes from a table.
                for end in [first, last] {
                    let stage = &mut self.stages[end];
                    stage.adjacent_groups = 1;
                    stage.lookups += stage.width as f64;
                }
                self.stages[first].permutes_reads = true;
                self.stages[last].permutes_writes = true;
            }
            Recipe::Bluestein { radices, .. } => {
                // The first chirp's entries take registers. The second one is counted in full.
                self.next_extras.factor = true;
                self.convolution(dim, lines, radices);
                self.table_product();
            }
            Recipe::Split(outer, inner) => {
                self.recipe(dim, outer);
                self.pointwise(SPLIT_TWIDDLE);
                self.next_extras.twiddle = true;
                let second = self.stages.len();
                self.recipe(dim, inner);
                // The lines of each DFT lie side by side along the other's digit.
                self.stages[first].adjacent_groups *= inner.length();
                self.stages[second..]
                    .iter_mut()
                    .for_each(|stage| stage.adjacent_groups *= outer.length());
            }
        }
    }

    /// Forward, multiply, inverse.
    fn convolution(&mut self, dim: usize, lines: usize, radices: &[usize]) {
        self.stockham(dim, lines, radices);
        self.table_product();
        let middle = self.stages.len();
        self.stockham(dim, lines, &radices.iter().rev().copied().collect::<Vec<_>>());
        self.merge_with_previous(middle);
    }

    fn stockham(&mut self, dim: usize, lines: usize, radices: &[usize]) {
        let len: usize = radices.iter().product();
        for (number, &radix) in radices.iter().enumerate() {
            let twiddles = if number == 0 { 0 } else { radix - 1 };
            let loaded = twiddles.min(LOADED_POWERS - 1) + twiddles / LOADED_POWERS;
            // Each twiddle is applied by a product, and made by another unless it is loaded.
            let products = 2 * twiddles - loaded;
            self.push(Stage {
                groups: lines * len / radix,
                width: radix,
                arithmetic: butterfly(radix) + PRODUCT * products as f64,
                lookups: loaded as f64,
                dim,
                adjacent_groups: len / radix,
                ..Stage::default()
            });
        }
    }

    /// The stage of a real split or merge, on lines of `half` points.
    fn bin_pairs(&mut self, dim: usize, half: usize) {
        let in_line = half.div_ceil(2);
        self.push(Stage {
            groups: self.points / half * in_line,
            width: 2,
            arithmetic: BIN_PAIR_ARITHMETIC,
            lookups: BIN_PAIR_LOOKUPS,
            dim,
            adjacent_groups: in_line,
            pairs_bins: true,
            ..Stage::default()
        });
    }

    fn real_merge(&mut self, dim: usize, len: usize) {
        self.resize_lines(len / 2 + 1, len / 2);
        self.bin_pairs(dim, len / 2);
        // After a split and a product, each thread still holds its pairs.
        if self.held_dim.take() == Some(dim) {
            self.merge_with_previous(self.stages.len() - 1);
        }
    }

    fn drop_mirror(&mut self, len: usize) {
        // In a lone butterfly, the zero imaginary parts and the unused outputs are folded away.
        if let [only] = &mut self.stages[..] {
            only.arithmetic /= 2.0;
        }
        self.resize_lines(len, len / 2 + 1);
    }

    /// Each point reads two others, as a sum of two terms would, and selects from them.
    fn interleave(&mut self, dim: usize, len: usize) {
        self.push(Stage {
            groups: self.points,
            width: 1,
            arithmetic: TERM,
            dim,
            adjacent_groups: len,
            sums: Some(Summation { terms: 2, source_points: self.points }),
            ..Stage::default()
        });
    }

    /// A thread takes a whole line of `len` reals, with a multiply-add for each entry.
    fn matrix(&mut self, dim: usize, len: usize) {
        self.push(Stage {
            groups: self.points / len,
            width: len,
            arithmetic: (len * len) as f64,
            dim,
            adjacent_groups: 1,
            ..Stage::default()
        });
    }

    /// A line of `len` sums of the points so far.
    fn sums(&mut self, dim: usize, len: usize, terms: usize) {
        self.push(Stage {
            groups: len,
            width: 1,
            arithmetic: TERM * terms as f64,
            dim,
            adjacent_groups: len,
            sums: Some(Summation { terms, source_points: self.points }),
            ..Stage::default()
        });
    }

    fn maps(&mut self, maps: &[Map]) {
        for map in maps {
            match map {
                Map::Conjugate | Map::Pack { .. } | Map::Crop { .. } => {}
                Map::Multiply { .. } => self.table_product(),
                Map::Rotate { .. } => self.pointwise(ROTATION),
                _ => {
                    self.pointwise(INDEX_MAP);
                    self.extras().position = true;
                }
            }
        }
    }

    /// All of its loads but `tile_loads` count as lookups.
    fn formula(&mut self, formula: &Formula, tile_loads: usize) {
        let lookups = formula.loads().count().saturating_sub(tile_loads).min(MOST_LOOKUPS_AHEAD);
        self.pointwise(PointCost {
            arithmetic: formula.instructions() as f64,
            lookups: lookups as f64,
        });
        self.extras().factor |= lookups > 0;
    }

    fn table_product(&mut self) {
        self.pointwise(TABLE_PRODUCT);
        self.extras().factor = true;
    }

    fn pointwise(&mut self, cost: PointCost) {
        match self.stages.last_mut() {
            Some(stage) => {
                stage.arithmetic += cost.arithmetic * stage.width as f64;
                stage.lookups += cost.lookups * stage.width as f64;
            }
            None => {
                self.before_first.arithmetic += cost.arithmetic;
                self.before_first.lookups += cost.lookups;
            }
        }
    }

    /// Those of the stage that a pointwise step is charged to.
    fn extras(&mut self) -> &mut Extras {
        self.stages.last_mut().map_or(&mut self.next_extras, |stage| &mut stage.extras)
    }

    fn push(&mut self, stage: Stage) {
        self.stages.push(Stage { extras: mem::take(&mut self.next_extras), ..stage });
        let waiting = mem::take(&mut self.before_first);
        self.pointwise(waiting);
    }

    /// Drops the exchange before a stage whose threads already hold the points that it wants.
    fn merge_with_previous(&mut self, stage: usize) {
        if 0 < stage && stage < self.stages.len() {
            let Stage { arithmetic, lookups, extras, .. } = self.stages.remove(stage);
            let previous = &mut self.stages[stage - 1];
            previous.arithmetic += arithmetic;
            previous.lookups += lookups;
            previous.extras.twiddle |= extras.twiddle;
        }
    }

    /// Each line of `from` points now has `to`.
    fn resize_lines(&mut self, from: usize, to: usize) {
        self.points = self.points / from * to;
    }
}

/// Instructions in a butterfly, with multiply-adds fused.
fn butterfly(radix: usize) -> f64 {
    match prime_factors(radix)[..] {
        [] => 0.0,
        [2] => 2.0 * SUM,
        // (p - 1)² multiply-adds, between 2(p - 1) complex sums.
        [prime] => ((prime - 1) * (prime + 3)) as f64,
        [.., last] => {
            let rest = radix / last;
            // Coprime factors need no twiddles (Good-Thomas).
            let twiddles = if last.gcd(&rest) > 1 { (last - 1) * (rest - 1) } else { 0 };
            rest as f64 * butterfly(last)
                + last as f64 * butterfly(rest)
                + CONSTANT_TWIDDLE * twiddles as f64
        }
    }
}
