//! One trip through global memory.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::{Access, Element, Formula, Lengths, Map, Position, Recipe};
use crate::pipeline::Band;
use crate::{Slot, Table};

/// A table with this many entries, 2 MiB in f32, competes with the data for the cache.
const LARGE_TABLE_ENTRIES: usize = 1 << 18;
/// Each further item shares the table's loads, but spreads neighbouring workgroups further in
/// memory.
const MOST_INTERLEAVED_TILES: usize = 4;
/// The tiles of the batch are rounded up to a multiple of those, by at most one in so many.
const TILES_FOR_AN_IDLE_ONE: usize = 16;

/// A load, a body and a store, applied to every tile of an array.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// The dimensions of the data: one for each digit of each axis. The first is the batch.
    pub dims: Vec<Dim>,
    /// The variable lengths of the axes that it loads. Each of those is one carried dimension.
    pub lengths: Lengths,
    /// Where the data comes from.
    pub load: Access,
    /// What happens to it on chip.
    pub body: Vec<Step>,
    /// Where it goes.
    pub store: Access,
    /// How it is shared among workgroups and threads.
    pub tiling: Tiling,
}

/// One digit of an axis's coordinate.
///
/// An axis of 12 split as 3 * 4 has two. Sample `4a + b` is loaded with the weights 4 and 1, and
/// bin `a + 3b` is stored with 1 and 3.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dim {
    /// The axis.
    pub axis: usize,
    /// The digit as it is loaded.
    pub load: Digit,
    /// The digit as it is stored.
    pub store: Digit,
    /// Whether a tile holds all of it, for the body to work along. Otherwise it is *carried*: a
    /// tile takes a few columns of it, and at most adds them up.
    pub transformed: bool,
}

/// The range of a digit and its place value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Digit {
    /// It counts from 0 up to here.
    pub len: usize,
    /// What one more adds to the coordinate.
    pub weight: usize,
}

/// An end of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The one that reads.
    Load,
    /// The one that writes.
    Store,
}

/// Something done to a tile. A sum of digits is a list of `(dim, weight)`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Step {
    /// A forward DFT along a dimension.
    Dft { dim: usize, recipe: Recipe },
    /// Multiplies by `root(order, bin * sample)`: the factor between two DFTs of one axis.
    Twiddle { order: u64, bin: usize, sample: Vec<(usize, usize)> },
    /// Multiplies by an entry of a table.
    Multiply { table: Table, entry: Vec<(usize, usize)> },
    /// Replaces each point by a formula's result.
    Formula(InnerFormula),
    /// Conjugates.
    Conjugate,
    /// From the DFT of `len` reals packed in pairs to their bins `0..=len/2`.
    RealSplit { dim: usize, len: usize },
    /// From bins `0..=len/2` to the sequence whose DFT is `len` reals packed in pairs.
    RealMerge { dim: usize, len: usize },
    /// Keeps bins `0..=len/2` of a real signal's spectrum.
    DropMirror { dim: usize, len: usize },
    /// Extends bins `0..=len/2` to the whole of a real signal's spectrum.
    RestoreMirror { dim: usize, len: usize },
    /// The inverse of [`Map::EvenThenOdd`], on reals that are packed in pairs before and after.
    Interleave { dim: usize },
    /// Multiplies each short line by a square matrix, given row by row, in one thread.
    Matrix { dim: usize, entries: Arc<[f64]> },
    /// From reals packed in pairs to a point for each.
    Unpack { dim: usize },
    /// Subtracts the mean of each line, or of the reals that are `packed` in it.
    Detrend { dim: usize, packed: bool },
    /// Multiplies each line by a matrix.
    Banded { dim: usize, matrix: Arc<Band> },
    /// Adds each line to the `halo` after it along `frames`, each `hop` points further on. A tile
    /// starts with the last `halo` frames of the one before, and yields `hop` points for each
    /// other.
    OverlapAdd { dim: usize, frames: usize, hop: usize, halo: usize },
    /// A workgroup takes `terms` tiles in turn, evenly spaced along `frames`, and adds them up.
    Sum { frames: usize, terms: usize },
}

/// A formula in the middle of a pass, and the coordinates that each point has for it.
#[derive(Clone, Debug, PartialEq)]
pub struct InnerFormula {
    /// The formula.
    pub formula: Arc<Formula>,
    /// For each dimension, its digit in the point's coordinate.
    pub digits: Vec<Digit>,
    /// The [`Map::Pack`] or [`Map::Hermitian`] through which the point would have been stored.
    pub map: Option<Map>,
}

impl InnerFormula {
    /// See [`Access::packed_axis`].
    pub fn packed_axis(&self) -> Option<usize> {
        if let Some(Map::Pack { axis, distance: 1 }) = self.map { Some(axis) } else { None }
    }
}

/// The tunable choices of a pass, apart from its recipes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tiling {
    /// How much of each carried dimension a workgroup takes; 1 for a transformed one.
    pub columns: Vec<usize>,
    /// Threads in a workgroup.
    pub threads: usize,
    /// Whether the tile is loaded in memory order and then exchanged, not straight to butterflies.
    pub staged_load: bool,
    /// Whether the results are exchanged into memory order before they are stored.
    pub staged_store: bool,
    /// How points pass between threads.
    pub exchange: Exchange,
}

/// How points go through workgroup memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Exchange {
    /// Whether real parts go first and imaginary parts after, in half the memory.
    pub by_parts: bool,
    /// The most memory to use. An exchange that needs more goes in slices.
    pub bytes: usize,
}

impl Dim {
    /// The digit at one end of the pass.
    pub fn digit(&self, side: Side) -> Digit {
        match side {
            Side::Load => self.load,
            Side::Store => self.store,
        }
    }
}

impl Pass {
    /// One of its ends.
    pub fn access(&self, side: Side) -> &Access {
        match side {
            Side::Load => &self.load,
            Side::Store => &self.store,
        }
    }

    /// Its formulas, each with the axis along which its points are neighbouring reals.
    pub fn formulas(&self) -> impl Iterator<Item = (&Formula, Option<usize>)> {
        let between = self.body.iter().filter_map(|step| match step {
            Step::Formula(between) => Some((&*between.formula, between.packed_axis())),
            _ => None,
        });
        let [load, store] = [&self.load, &self.store].map(|end| (&*end.formula, end.packed_axis()));
        [load].into_iter().chain(between).chain([store])
    }

    /// What it loads or stores.
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.formulas().flat_map(|(formula, _)| formula.elements())
    }

    /// Whether it loads from a slot, or stores to it.
    pub fn touches(&self, side: Side, slot: Slot) -> bool {
        let is_own = |each: &Element| each.array.planes(each.slot).any(|own| own == slot);
        self.formulas().any(|(formula, _)| match side {
            Side::Load => formula.loads().any(is_own),
            Side::Store => formula.stores().any(is_own),
        })
    }

    /// The elements between neighbours along a dimension, maps aside.
    pub fn stride(&self, side: Side, dim: usize) -> usize {
        let dim = &self.dims[dim];
        dim.digit(side).weight * self.access(side).main_array.strides[dim.axis]
    }

    /// The dimensions, with those whose neighbours are closest in memory first.
    pub fn memory_order(&self, side: Side) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.dims.len()).collect();
        order.sort_by_key(|&dim| (self.dims[dim].digit(side).len == 1, self.stride(side, dim)));
        order
    }

    /// The dimension along which stored points share a texel. One thread must store them together,
    /// so a tile holds all of it.
    pub fn texel_dim(&self) -> Option<usize> {
        let axis = self.store.formula.stores().find_map(Element::channel_axis)?;
        self.dims.iter().position(|dim| dim.axis == axis)
    }

    /// The number of tiles that cover a dimension.
    pub fn tiles_along(&self, dim: usize, columns: &[usize]) -> usize {
        let Dim { store, transformed, .. } = self.dims[dim];
        if transformed { 1 } else { store.len.div_ceil(self.extent(Side::Store, dim, columns)) }
    }

    /// The length of a dimension at one end, if it is variable.
    pub fn variable_length(&self, side: Side, dim: usize) -> Option<Position> {
        let loaded = self.lengths.get(&self.dims[dim].axis)?.clone();
        match (side, self.body.last()) {
            (Side::Load, _) => Some(loaded),
            (_, Some(&Step::Sum { frames, terms })) if frames == dim => {
                Some((loaded + (terms as i64 - 1)).div_rem(terms).0)
            }
            _ => Some(loaded + self.halo(dim) as i64),
        }
    }

    /// The number of tiles that cover a dimension, if it is variable.
    pub fn variable_tiles(&self, dim: usize) -> Option<Position> {
        let extent = self.extent(Side::Store, dim, &self.tiling.columns);
        Some((self.variable_length(Side::Store, dim)? + (extent as i64 - 1)).div_rem(extent).0)
    }

    /// The frames along a dimension that a tile loads only because they overlap its own.
    pub fn halo(&self, dim: usize) -> usize {
        match self.body.last() {
            Some(&Step::OverlapAdd { frames, halo, .. }) if frames == dim => halo,
            _ => 0,
        }
    }

    /// The tiles that one workgroup takes one after another, to add them up.
    pub fn iterations(&self) -> usize {
        if let Some(&Step::Sum { terms, .. }) = self.body.last() { terms } else { 1 }
    }

    /// How many tiles of the batch neighbouring workgroups take, before any takes the next tile of
    /// an item.
    ///
    /// It is 1 unless the pass reads a large table. That would have left the cache by the time that
    /// the next item wants it, so a few items go through it side by side.
    pub fn interleaved_tiles(&self) -> usize {
        let in_maps = self.load.maps.iter().chain(&self.store.maps).filter_map(|map| match map {
            Map::Multiply { table, .. } => Some(table.count()),
            _ => None,
        });
        let in_body = self.body.iter().filter_map(|step| match step {
            Step::Multiply { table, .. } => Some(table.count()),
            _ => None,
        });
        let loads = self.formulas().flat_map(|(formula, _)| formula.loads());
        let shared = loads.filter(|from| !from.index().uses(0)).map(|from| from.array.count());
        if in_maps.chain(in_body).chain(shared).all(|entries| entries < LARGE_TABLE_ENTRIES) {
            return 1;
        }
        let tiles = self.tiles_along(0, &self.tiling.columns);
        let wastes_little =
            |&count: &usize| tiles.next_multiple_of(count) <= tiles + tiles / TILES_FOR_AN_IDLE_ONE;
        (1..=MOST_INTERLEAVED_TILES).rfind(wastes_little).unwrap_or(1)
    }

    /// The extent of a tile along a dimension, at one end of the pass.
    pub fn extent(&self, side: Side, dim: usize, columns: &[usize]) -> usize {
        match side {
            _ if self.dims[dim].transformed => self.dims[dim].digit(side).len,
            Side::Load => columns[dim],
            Side::Store => columns[dim] - self.halo(dim),
        }
    }
}

impl Step {
    /// The step of the transposed pass, which runs the same DFT from its other end.
    pub(crate) fn transposed(self) -> Self {
        match self {
            Self::RealSplit { dim, len } => Self::RealMerge { dim, len },
            Self::RealMerge { dim, len } => Self::RealSplit { dim, len },
            Self::DropMirror { dim, len } => Self::RestoreMirror { dim, len },
            Self::RestoreMirror { dim, len } => Self::DropMirror { dim, len },
            symmetric => symmetric,
        }
    }

    pub(super) fn name_algorithms(&self, names: &mut BTreeSet<&'static str>) {
        names.insert(match self {
            Self::Dft { recipe, .. } => return recipe.name_algorithms(names),
            Self::Multiply { .. } | Self::Conjugate | Self::Unpack { .. } => return,
            Self::Detrend { .. }
            | Self::Banded { .. }
            | Self::OverlapAdd { .. }
            | Self::Sum { .. } => "sum on chip",
            Self::Formula(_) => "convolution",
            Self::Interleave { .. } => "interleaving on chip",
            Self::Matrix { .. } => "matrix",
            Self::Twiddle { .. } => "four-step",
            Self::RealSplit { .. } | Self::RealMerge { .. } => "packed real",
            Self::DropMirror { .. } | Self::RestoreMirror { .. } => "half spectrum",
        });
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dft { recipe, .. } => return recipe.fmt(f),
            Self::Twiddle { .. } => "twiddle",
            Self::Multiply { .. } => "multiply",
            Self::Formula(between) => return f.write_str(&between.formula.words().join(", ")),
            Self::Conjugate => "conjugate",
            Self::RealSplit { .. } => "real split",
            Self::RealMerge { .. } => "real merge",
            Self::DropMirror { .. } => "drop mirror",
            Self::RestoreMirror { .. } => "restore mirror",
            Self::Interleave { .. } => "interleave",
            Self::Matrix { entries, .. } => return write!(f, "matrix {}", entries.len().isqrt()),
            Self::Unpack { .. } => "unpack",
            Self::Detrend { .. } => "detrend",
            Self::Banded { .. } => "banded",
            Self::OverlapAdd { .. } => "overlap_add",
            Self::Sum { terms, .. } => return write!(f, "sum of {terms}"),
        })
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tiling { columns, threads, staged_load, staged_store, .. } = &self.tiling;
        let mut steps: Vec<String> = self.body.iter().map(Step::to_string).collect();
        steps.retain(|step| !step.is_empty());
        if steps.is_empty() {
            steps.push("copy".to_owned());
        }
        if *staged_load {
            steps.insert(0, "staged load".to_owned());
        }
        if *staged_store {
            steps.push("staged store".to_owned());
        }
        steps.splice(0..0, self.load.formula.words());
        steps.extend(self.store.formula.words());
        let side_by_side: usize = columns.iter().product();
        write!(f, "{}; {side_by_side} at a time on {threads} threads", steps.join(", "))
    }
}
