//! How a pass reaches global memory.

use std::sync::Arc;

use super::{Element, Formula};
use crate::{Array, Table};

/// One end of a pass: a formula on arrays, seen through index maps.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    /// What is loaded or stored for each point. Axis 0 is the batch.
    pub formula: Arc<Formula>,
    /// What lies between that and the tile, from the memory's side inwards.
    pub maps: Vec<Map>,
    /// The formula's main array, with its strides along the axes of the points. It only guides the
    /// tiling.
    pub main_array: Array,
}

/// A linear step that costs no trip through memory. As a store it is the transpose of the load.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Map {
    /// Conjugates every value.
    Conjugate,
    /// Point `n` is the complex number `x[n] + i x[n + distance]`.
    Pack { axis: usize, distance: usize },
    /// The real and imaginary parts of a point are two of `len` real numbers, or zero if that falls
    /// outside. Where both are the same number, only the real part is stored.
    Parts { axis: usize, len: usize, re: Option<Affine>, im: Affine },
    /// Memory holds bins `0..=len/2` of a real signal's spectrum; the tile sees all `len`.
    ///
    /// The tile has no bin whose remainder by `period` is over half of it, so a bin past the middle
    /// is stored as its mirror image unless the tile has that one too.
    Hermitian { axis: usize, len: usize, period: usize },
    /// Both memory and the tile have only the first half of such a spectrum, of odd length. A load
    /// doubles each bin but the first: in the real part of any result, that stands for its mirror
    /// image.
    Half { axis: usize },
    /// [`Step::RealSplit`](super::Step::RealSplit) for a line that no tile holds. Never a store.
    RealSplit { axis: usize, len: usize },
    /// [`Step::RealMerge`](super::Step::RealMerge) for a line that no tile holds. Never a store.
    RealMerge { axis: usize, len: usize },
    /// Memory holds only `len` points from `start` on: the rest load as zero and are not stored.
    Crop { axis: usize, start: usize, len: usize },
    /// Point `n` lies at `(n + by) % len`.
    Roll { axis: usize, len: usize, by: usize },
    /// Multiplies point `n` by entry `n` of a table.
    Multiply { axis: usize, table: Table },
    /// Multiplies point `n` by `root(order, first + step * n)`.
    Rotate { axis: usize, order: u64, first: u64, step: u64 },
    /// Multiplies one point by √2, or by its reciprocal.
    Weight { axis: usize, position: usize, raise: bool },
    /// Negates the points at odd positions.
    Alternate { axis: usize },
    /// Reverses `len` points.
    Reverse { axis: usize, len: usize },
    /// Makhoul's reordering, the even positions upwards and then the odd ones downwards: 0 2 4 5 3
    /// 1.
    EvenThenOdd { axis: usize, len: usize },
    /// Loads `a b c d` as `a b c d c b`. Never a store.
    EvenExtension { axis: usize, len: usize },
    /// Loads `a b` as `0 a b 0 -b -a`. Never a store.
    OddExtension { axis: usize, len: usize },
}

/// The position `start + step * n`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    /// The position for `n = 0`.
    pub start: i64,
    /// Its change with each `n`.
    pub step: i64,
}

impl Map {
    /// The axis along which it depends on the position.
    pub fn axis(&self) -> Option<usize> {
        match *self {
            Self::Conjugate => None,
            Self::Pack { axis, .. }
            | Self::Parts { axis, .. }
            | Self::Hermitian { axis, .. }
            | Self::Half { axis }
            | Self::RealSplit { axis, .. }
            | Self::RealMerge { axis, .. }
            | Self::Crop { axis, .. }
            | Self::Roll { axis, .. }
            | Self::Multiply { axis, .. }
            | Self::Rotate { axis, .. }
            | Self::Weight { axis, .. }
            | Self::Alternate { axis }
            | Self::Reverse { axis, .. }
            | Self::EvenThenOdd { axis, .. }
            | Self::EvenExtension { axis, .. }
            | Self::OddExtension { axis, .. } => Some(axis),
        }
    }

    /// Gives its axis another number, if it is one that a view can become.
    pub(crate) fn renumber(&mut self, number: impl Fn(usize) -> usize) {
        match self {
            Self::Crop { axis, .. } | Self::Roll { axis, .. } => *axis = number(*axis),
            _ => unreachable!("no view becomes {self:?}"),
        }
    }

    /// Whether it only moves points, and keeps each even one along `axis` beside the next.
    fn keeps_pairs(&self, along: usize) -> bool {
        let even = |axis, numbers: [usize; 2]| axis != along || numbers.iter().all(|n| n % 2 == 0);
        match *self {
            Self::Crop { axis, start, len } => even(axis, [start, len]),
            Self::Roll { axis, len, by } => even(axis, [len, by]),
            _ => false,
        }
    }

    /// Whether a load through it reads some elements twice.
    pub(crate) fn rereads(&self) -> bool {
        match self {
            Self::Parts { re: Some(re), im, .. } => re.step == 1 && im.step == -1,
            Self::Hermitian { .. }
            | Self::RealSplit { .. }
            | Self::RealMerge { .. }
            | Self::EvenExtension { .. }
            | Self::OddExtension { .. } => true,
            _ => false,
        }
    }

    pub(super) fn algorithm(&self) -> Option<&'static str> {
        match self {
            Self::Multiply { table: Table::Chirp { .. }, .. } => Some("multi-pass Bluestein"),
            Self::Hermitian { .. } => Some("Hermitian fold"),
            Self::Half { .. } => Some("Bluestein for half a spectrum"),
            Self::RealSplit { .. } | Self::RealMerge { .. } => Some("packed real across passes"),
            Self::EvenThenOdd { .. } => Some("Makhoul"),
            Self::EvenExtension { .. } | Self::OddExtension { .. } => Some("symmetric extension"),
            _ => None,
        }
    }
}

impl Access {
    /// The axis along which neighbouring reals are packed into points, if they stay neighbours.
    pub fn packed_axis(&self) -> Option<usize> {
        let pack = self.maps.iter().position(|map| matches!(map, Map::Pack { distance: 1, .. }))?;
        let axis = self.maps[pack].axis()?;
        self.maps[..pack].iter().all(|map| map.keeps_pairs(axis)).then_some(axis)
    }

    /// Whether anything but the address in the main array depends on the position along an axis.
    pub fn depends_on(&self, axis: usize) -> bool {
        let is_main = |element: &Element| {
            let strides = (0..).zip(&self.main_array.strides);
            let index = element.index();
            element.texture.is_none()
                && strides.into_iter().all(|(n, &by)| index.step(n) == by as i64)
        };
        let addresses =
            self.formula.elements().filter(|each| each.index().step(axis) != 0 && is_main(each));
        let uses = self.formula.positions().into_iter().filter(|position| position.step(axis) != 0);
        self.maps.iter().any(|map| map.axis() == Some(axis)) || uses.count() > addresses.count()
    }
}
