//! How a pass reaches global memory.

use super::{Callback, Pointwise};
use crate::{Format, Precision, Sample, Slot, Table, Texels};

/// One end of a pass: an array, seen through index maps and pointwise steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    /// The array in memory.
    pub view: View,
    /// Where its elements lie, if it is a texture. The view's strides then only guide the tiling.
    pub texels: Option<Texels>,
    /// The caller's steps on each element, from the memory's side inwards.
    pub steps: Vec<Pointwise>,
    /// What lies between those and the tile, in the same order.
    pub maps: Vec<Map>,
}

/// An array in a slot. Its axis 0 is the batch.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// The buffer; for a planar array, that of the real parts.
    pub slot: Slot,
    /// Elements from the start of the slot's footprint to the array's.
    pub start: usize,
    /// Whether the array starts at an even element of its buffer.
    pub starts_even: bool,
    /// The stride of each axis, in elements.
    pub strides: Vec<usize>,
    /// What an element is. A real one loads with no imaginary part and stores only the real one.
    pub format: Format,
    /// The precision in which it is stored.
    pub precision: Precision,
    /// The type of its numbers, if they are integers rather than floats of that precision.
    pub sample: Option<Sample>,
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
    Parts { axis: usize, len: usize, re: Option<Line>, im: Line },
    /// Memory holds bins `0..=len/2` of a real signal's spectrum; the tile sees all `len`.
    ///
    /// The tile has no bin whose remainder by `period` is over half of it, so a bin past the middle
    /// is stored as its mirror image unless the tile has that one too.
    Hermitian { axis: usize, len: usize, period: usize },
    /// [`Step::RealSplit`](super::Step::RealSplit) for a line that no tile holds. Never a store.
    RealSplit { axis: usize, len: usize },
    /// [`Step::RealMerge`](super::Step::RealMerge) for a line that no tile holds. Never a store.
    RealMerge { axis: usize, len: usize },
    /// Memory holds only `len` points from `start` on: the rest load as zero and are not stored.
    Crop { axis: usize, start: usize, len: usize },
    /// Point `n` lies at `(n + by) % len`.
    Roll { axis: usize, len: usize, by: usize },
    /// Point `n` of block `b` lies at `b * hop + n`. The axis `counter` counts the blocks, and in
    /// memory has only one point.
    Blocks { axis: usize, counter: usize, hop: usize },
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
    /// The even positions upwards, then the odd ones downwards: 0 2 4 5 3 1.
    EvenThenOdd { axis: usize, len: usize },
    /// Loads `a b c d` as `a b c d c b`. Never a store.
    EvenExtension { axis: usize, len: usize },
    /// Loads `a b` as `0 a b 0 -b -a`. Never a store.
    OddExtension { axis: usize, len: usize },
}

/// The position `start + step * n`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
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
            | Self::RealSplit { axis, .. }
            | Self::RealMerge { axis, .. }
            | Self::Crop { axis, .. }
            | Self::Roll { axis, .. }
            | Self::Blocks { axis, .. }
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

    /// Every axis along which it depends on the position.
    pub fn axes(&self) -> impl Iterator<Item = usize> {
        let counter = if let Self::Blocks { counter, .. } = *self { Some(counter) } else { None };
        self.axis().into_iter().chain(counter)
    }

    /// Whether it only moves points, and keeps each even one along `axis` beside the next.
    fn keeps_pairs(&self, along: usize) -> bool {
        let even = |axis, numbers: [usize; 2]| axis != along || numbers.iter().all(|n| n % 2 == 0);
        match *self {
            Self::Crop { axis, start, len } => even(axis, [start, len]),
            Self::Roll { axis, len, by } => even(axis, [len, by]),
            Self::Blocks { axis, hop, .. } => even(axis, [0, hop]),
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
            Self::Blocks { .. } => Some("overlap-save"),
            Self::Hermitian { .. } => Some("Hermitian fold"),
            Self::RealSplit { .. } | Self::RealMerge { .. } => Some("packed real across passes"),
            Self::EvenThenOdd { .. } => Some("Makhoul"),
            Self::EvenExtension { .. } | Self::OddExtension { .. } => Some("symmetric extension"),
            _ => None,
        }
    }
}

impl View {
    /// The size of one real number.
    pub fn number_bytes(&self) -> usize {
        self.sample.map_or(self.precision.bytes(), Sample::bytes)
    }
}

impl Access {
    /// Whether each point is one aligned pair of numbers in memory.
    pub fn moves_pairs(&self) -> bool {
        self.view.format == Format::Interleaved || self.paired_axis().is_some()
    }

    /// The axis along which real numbers are packed into points, if those are aligned pairs.
    pub fn paired_axis(&self) -> Option<usize> {
        let View { format, starts_even, strides, .. } = &self.view;
        let pack = self.maps.iter().position(|map| matches!(map, Map::Pack { distance: 1, .. }))?;
        let axis = self.maps[pack].axis()?;
        let keeps_pairs =
            |(other, &stride)| if other == axis { stride == 1 } else { stride % 2 == 0 };
        let aligned =
            self.texels.is_none() && *starts_even && strides.iter().enumerate().all(keeps_pairs);
        let together = self.maps[..pack].iter().all(|map| map.keeps_pairs(axis));
        (*format == Format::Real && aligned && together).then_some(axis)
    }

    /// Whether anything but an address depends on the position along an axis.
    pub fn depends_on(&self, axis: usize) -> bool {
        self.maps.iter().flat_map(Map::axes).any(|own| own == axis)
            || self.steps.iter().any(|step| step.axes().contains(&axis))
            || self.texels.iter().flat_map(Texels::axes).any(|own| own == axis)
    }

    /// The caller's function at this end.
    pub fn callback(&self) -> Option<&Callback> {
        self.steps.iter().find_map(Pointwise::callback)
    }
}
