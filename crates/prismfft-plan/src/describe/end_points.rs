//! The end points of a DCT or DST.
//!
//! Most points appear twice in the symmetric extension that the transform stands for. One that lies
//! on an axis of symmetry appears once, and so has half the weight. The orthogonal form of the
//! transform multiplies such a sample by √2, and divides such a bin by it.

use super::{Kind, TrigType};

/// Which ends of a line lie on an axis of symmetry.
#[derive(Clone, Copy, PartialEq)]
pub enum EndPoints {
    Neither,
    First,
    Last,
    Both,
}

impl Kind {
    /// The end points among its samples, and among its bins.
    pub(crate) fn end_points(self) -> [EndPoints; 2] {
        use EndPoints::{Both, First, Last, Neither};
        match self.forward_trig() {
            Self::Dct(TrigType::I) => [Both, Both],
            Self::Dct(TrigType::II) => [Neither, First],
            Self::Dct(TrigType::III) => [First, Neither],
            Self::Dst(TrigType::II) => [Neither, Last],
            Self::Dst(TrigType::III) => [Last, Neither],
            _ => [Neither; 2],
        }
    }
}

impl EndPoints {
    /// Those of two values, for the first and the last point, that it includes.
    pub fn select<T>(self, first: T, last: T) -> impl Iterator<Item = T> {
        let first = matches!(self, Self::First | Self::Both).then_some(first);
        first.into_iter().chain(matches!(self, Self::Last | Self::Both).then_some(last))
    }

    /// Their positions in a line of `len` points.
    pub fn positions(self, len: usize) -> impl Iterator<Item = usize> {
        self.select(0, len - 1)
    }

    pub fn contains(self, position: usize, len: usize) -> bool {
        self.positions(len).any(|end| end == position)
    }
}
