//! Counts the work in a pass's body, as the lowering will lay it out.

use num_integer::Integer;

use crate::numbers::prime_factors;
use crate::schedule::{Formula, Map, Pass, Recipe, Side, Step};

/// Instructions in a complex product.
const PRODUCT: f64 = 4.0;
/// Of a formula's further loads, a compiler waits for some before it starts more.
const MOST_LOOKUPS_AHEAD: usize = 2;
/// Instructions for each point to find the mean of its line and subtract it.
const DETREND: f64 = 10.0;
/// Instructions for a term of a sum on chip: its guard, a zero, and the addition.
const TERM: f64 = 3.0;

/// What threads do between two exchanges, for a tile of one column.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    /// Independent groups of points: butterflies, or pairs of bins.
    pub groups: usize,
    /// Points in each group.
    pub width: usize,
    /// Arithmetic instructions for each group.
    pub arithmetic: f64,
    /// Loads from tables for each group.
    pub lookups: f64,
    /// The dimension along which a group lies.
    pub dim: usize,
    /// How many groups are neighbours along it; 1 where Rader's order scatters them.
    pub neighbours: usize,
    /// Whether it reads its points in Rader's order.
    pub gathers: bool,
    /// Whether it writes them in that order.
    pub scatters: bool,
    /// Whether its points are partners, k and M - k, which come with guards and a middle point.
    pub pairs_up: bool,
    /// If its points are sums of those of the stage before, the terms of each; otherwise 0.
    pub terms: usize,
    /// The points that they are taken from.
    pub summed: usize,
    /// What it keeps beside each of its points.
    pub companions: Companions,
}

/// What the steps that are done in a stage keep alive for each point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Companions {
    /// A twiddle of its own. A thread works out all of these before it uses one.
    pub twiddle: bool,
    /// A position that is no constant distance from the others'.
    pub position: bool,
    /// A factor from a table.
    pub factor: bool,
}

/// The stages of a pass, without a staged load or store. There is always at least one.
pub fn stages(pass: &Pass, body: &[Step]) -> Vec<Stage> {
    let one_column = vec![1; pass.dims.len()];
    let extents = (0..pass.dims.len()).map(|dim| pass.extent(Side::Load, dim, &one_column));
    let mut count = Count { points: extents.product(), ..Count::default() };
    count.formula(&pass.load.formula, 1);
    count.maps(&pass.load.maps);
    let mut previous_dim = None;
    for step in body {
        match *step {
            Step::Dft { dim, ref recipe } => {
                let first = count.stages.len();
                count.recipe(dim, recipe);
                if previous_dim.replace(dim) == Some(dim) && matches!(recipe, Recipe::Stockham(_)) {
                    count.fuse(first);
                }
            }
            Step::Twiddle { .. } => {
                count.pointwise(2.0 * PRODUCT, 0.5);
                count.companions().twiddle = true;
            }
            Step::Multiply { .. } => count.product(),
            Step::Formula(ref between) => count.formula(&between.formula, 0),
            Step::Conjugate => {}
            Step::Interleave { dim } => {
                let neighbours = pass.dims[dim].store.len;
                let (groups, summed) = (count.points, count.points);
                count.push(Stage {
                    groups,
                    width: 1,
                    arithmetic: TERM,
                    dim,
                    neighbours,
                    terms: 2,
                    summed,
                    ..Stage::default()
                });
            }
            Step::Matrix { dim, ref entries } => {
                let (width, arithmetic) = (entries.len().isqrt(), entries.len() as f64);
                let groups = count.points / width;
                count.push(Stage {
                    groups,
                    width,
                    arithmetic,
                    dim,
                    neighbours: 1,
                    ..Stage::default()
                });
            }
            Step::Unpack { .. } => count.resize(1, 2),
            Step::Detrend { .. } => count.pointwise(DETREND, 0.0),
            Step::Banded { dim, ref matrix } => {
                count.sums(dim, pass.dims[dim].store.len, matrix.width());
                // Two weights come in one load.
                count.pointwise(0.0, matrix.width() as f64 / 2.0);
            }
            Step::OverlapAdd { dim, hop, halo, .. } => count.sums(dim, hop, halo + 1),
            Step::Sum { .. } => {
                count.pointwise(TERM, 0.0);
                count.companions().factor = true;
            }
            Step::RealSplit { dim, len } => {
                count.partners(dim, len / 2);
                count.resize(len / 2, len / 2 + 1);
            }
            Step::RealMerge { dim, len } => {
                count.resize(len / 2 + 1, len / 2);
                count.partners(dim, len / 2);
                // After a split and a product, each thread still holds its partners.
                if previous_dim.take() == Some(dim) {
                    count.fuse(count.stages.len() - 1);
                }
            }
            Step::DropMirror { len, .. } => {
                // A lone butterfly sees that its inputs are real and half of its outputs unused.
                if let [only] = &mut count.stages[..] {
                    only.arithmetic /= 2.0;
                }
                count.resize(len, len / 2 + 1);
            }
            Step::RestoreMirror { len, .. } => {
                previous_dim = None;
                count.coming.position = true;
                count.resize(len / 2 + 1, len);
            }
        }
    }
    if count.stages.is_empty() {
        count.push(Stage { groups: count.points, width: 1, neighbours: 1, ..Stage::default() });
    }
    count.maps(&pass.store.maps);
    count.formula(&pass.store.formula, 0);
    count.stages
}

/// Those of one line's DFT by itself.
pub fn recipe_stages(recipe: &Recipe) -> Vec<Stage> {
    let mut count = Count { points: recipe.length(), ..Count::default() };
    count.recipe(0, recipe);
    count.stages
}

#[derive(Default)]
struct Count {
    stages: Vec<Stage>,
    points: usize,
    /// Arithmetic and lookups for each point, to be charged to the next stage.
    early: (f64, f64),
    /// The companions of the next stage.
    coming: Companions,
}

impl Count {
    fn push(&mut self, stage: Stage) {
        self.stages.push(Stage { companions: std::mem::take(&mut self.coming), ..stage });
        let (arithmetic, lookups) = std::mem::take(&mut self.early);
        self.pointwise(arithmetic, lookups);
    }

    fn pointwise(&mut self, arithmetic: f64, lookups: f64) {
        match self.stages.last_mut() {
            Some(stage) => {
                stage.arithmetic += arithmetic * stage.width as f64;
                stage.lookups += lookups * stage.width as f64;
            }
            None => self.early = (self.early.0 + arithmetic, self.early.1 + lookups),
        }
    }

    /// Those of the stage that a pointwise step is now done in.
    fn companions(&mut self) -> &mut Companions {
        self.stages.last_mut().map_or(&mut self.coming, |stage| &mut stage.companions)
    }

    /// Multiplies each point by an entry of a table.
    fn product(&mut self) {
        self.pointwise(PRODUCT, 1.0);
        self.companions().factor = true;
    }

    fn resize(&mut self, from: usize, to: usize) {
        self.points = self.points / from * to;
    }

    fn maps(&mut self, maps: &[Map]) {
        for map in maps {
            match map {
                Map::Conjugate | Map::Pack { .. } | Map::Crop { .. } => {}
                Map::Multiply { .. } => self.product(),
                Map::Rotate { .. } => self.pointwise(2.0 * PRODUCT, 0.0),
                _ => {
                    self.pointwise(2.0, 0.0);
                    self.companions().position = true;
                }
            }
        }
    }

    /// `own_loads` of its loads are the tile's, and are counted as traffic.
    fn formula(&mut self, formula: &Formula, own_loads: usize) {
        let lookups = formula.loads().count().saturating_sub(own_loads).min(MOST_LOOKUPS_AHEAD);
        self.pointwise(formula.instructions() as f64, lookups as f64);
        self.companions().factor |= lookups > 0;
    }

    /// The pairs of a real split or merge, on lines of `half` points.
    fn partners(&mut self, dim: usize, half: usize) {
        let neighbours = half.div_ceil(2);
        let groups = self.points / half * neighbours;
        let (arithmetic, lookups) = (16.0, 0.25);
        self.push(Stage {
            groups,
            width: 2,
            arithmetic,
            lookups,
            dim,
            neighbours,
            pairs_up: true,
            ..Stage::default()
        });
    }

    /// A line of `len` sums of the points before.
    fn sums(&mut self, dim: usize, len: usize, terms: usize) {
        let arithmetic = TERM * terms as f64;
        self.push(Stage {
            groups: len,
            width: 1,
            arithmetic,
            dim,
            neighbours: len,
            terms,
            summed: self.points,
            ..Stage::default()
        });
    }

    /// Joins a stage to the one before it, which holds the same points.
    fn fuse(&mut self, stage: usize) {
        if 0 < stage && stage < self.stages.len() {
            let Stage { arithmetic, lookups, companions, .. } = self.stages.remove(stage);
            self.stages[stage - 1].companions.twiddle |= companions.twiddle;
            self.stages[stage - 1].arithmetic += arithmetic;
            self.stages[stage - 1].lookups += lookups;
        }
    }

    fn recipe(&mut self, dim: usize, recipe: &Recipe) {
        let lines = self.points / recipe.length();
        let first = self.stages.len();
        match recipe {
            Recipe::Stockham(radices) => self.stockham(dim, lines, radices),
            Recipe::Rader { radices } => {
                self.convolution(dim, lines, radices);
                let last = self.stages.len() - 1;
                for end in [first, last] {
                    let stage = &mut self.stages[end];
                    stage.neighbours = 1;
                    stage.lookups += stage.width as f64;
                }
                (self.stages[first].gathers, self.stages[last].scatters) = (true, true);
            }
            Recipe::Bluestein { radices, .. } => {
                self.coming.factor = true;
                self.convolution(dim, lines, radices);
                self.product();
            }
            Recipe::Split(outer, inner) => {
                self.recipe(dim, outer);
                self.pointwise(3.0 * PRODUCT, 1.0);
                self.coming.twiddle = true;
                let second = self.stages.len();
                self.recipe(dim, inner);
                self.stages[first].neighbours *= inner.length();
                self.stages[second..].iter_mut().for_each(|s| s.neighbours *= outer.length());
            }
        }
    }

    fn convolution(&mut self, dim: usize, lines: usize, radices: &[usize]) {
        self.stockham(dim, lines, radices);
        self.product();
        let middle = self.stages.len();
        self.stockham(dim, lines, &radices.iter().rev().copied().collect::<Vec<_>>());
        self.fuse(middle);
    }

    fn stockham(&mut self, dim: usize, lines: usize, radices: &[usize]) {
        let len: usize = radices.iter().product();
        for (number, &width) in radices.iter().enumerate() {
            let twiddles = if number == 0 { 0 } else { width - 1 };
            let lookups = twiddles.min(3) + twiddles / 4;
            self.push(Stage {
                groups: lines * len / width,
                width,
                arithmetic: butterfly(width) + PRODUCT * (2 * twiddles - lookups) as f64,
                lookups: lookups as f64,
                dim,
                neighbours: len / width,
                ..Stage::default()
            });
        }
    }
}

/// Instructions in a butterfly, with multiply-adds fused.
fn butterfly(radix: usize) -> f64 {
    match prime_factors(radix)[..] {
        [] => 0.0,
        [2] => 4.0,
        [prime] => ((prime - 1) * (prime + 3)) as f64,
        [.., last] => {
            let rest = radix / last;
            let twiddles = if last.gcd(&rest) > 1 { (last - 1) * (rest - 1) } else { 0 };
            rest as f64 * butterfly(last) + last as f64 * butterfly(rest) + 1.5 * twiddles as f64
        }
    }
}
