//! What combines points in the pass of the transform next to it, while a tile holds whole lines.

use std::fmt;
use std::sync::Arc;

use crate::pipeline::Band;

/// A sum over several points, done on chip.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Combination {
    /// Before a transform along this axis, subtracts the mean of each line.
    Detrend { axis: usize },
    /// After a transform along this axis, multiplies each line by a matrix.
    Banded { axis: usize, matrix: Arc<Band> },
    /// After a transform along the next axis, adds up the frames that this one counts. It then
    /// counts blocks of `hop` points.
    OverlapAdd { axis: usize, hop: usize },
    /// After a transform along another axis, leaves `n` points along this one. Point `j` is the
    /// sum of `j`, `j + n` and so on.
    Sum { axis: usize },
}

impl Combination {
    /// The axis that it names.
    pub fn axis(&self) -> usize {
        *self.clone().axis_mut()
    }

    pub(crate) fn axis_mut(&mut self) -> &mut usize {
        let (Self::Detrend { axis }
        | Self::Banded { axis, .. }
        | Self::OverlapAdd { axis, .. }
        | Self::Sum { axis }) = self;
        axis
    }
}

impl fmt::Display for Combination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Detrend { .. } => "detrend",
            Self::Banded { .. } => "banded",
            Self::OverlapAdd { .. } => "overlap_add",
            Self::Sum { .. } => "sum",
        })
    }
}
