//! How a thread names the points of a tile.

use crate::build::{Complex, Condition, Index};

/// The coordinates of a point within the tile. They depend on the thread's number, so one such
/// value names a different point in each thread.
#[derive(Clone)]
pub struct TileCoords<'b> {
    /// The position along each dimension.
    pub at: Vec<Index<'b>>,
    /// Where this is false there is no such point: it reads as zero and is not written.
    pub exists: Condition<'b>,
    /// False in a thread that has no work left. It repeats another thread's, and must not write.
    pub is_active: Condition<'b>,
}

/// A value in a thread's registers, and where in the tile it belongs.
pub type Point<'b> = (TileCoords<'b>, Complex<'b>);

/// The points that each thread asks for.
#[derive(Clone)]
pub struct Request<'b> {
    pub places: Vec<TileCoords<'b>>,
    /// The dimensions in the order in which threads count through them.
    pub order: Vec<usize>,
    /// The dimension along which each thread's points lie evenly spaced, and that spacing.
    pub spacing: Option<(usize, usize)>,
}

impl<'b> TileCoords<'b> {
    /// The same place, moved along one dimension.
    pub fn moved(&self, dim: usize, position: Index<'b>) -> Self {
        let mut moved = self.clone();
        moved.at[dim] = position;
        moved
    }

    /// The same place, in the threads that satisfy a condition.
    pub fn only_if(self, condition: Condition<'b>) -> Self {
        Self { exists: self.exists & condition, ..self }
    }

    /// The sum of its positions along some dimensions, each given as `(dim, weight)`.
    pub fn sum(&self, digits: &[(usize, usize)]) -> Index<'b> {
        let zero = self.at[0].builder().index(0);
        digits.iter().fold(zero, |sum, &(dim, weight)| sum + self.at[dim] * weight)
    }
}
