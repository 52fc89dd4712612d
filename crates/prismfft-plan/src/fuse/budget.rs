//! The limits within which nodes are fused.

use crate::Kind;
use crate::numbers::largest_prime_factor;

/// What one section may hold.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Buffers and textures, those of its tables included.
    pub bindings: usize,
    /// About the instructions for each point, outside its DFTs.
    pub instructions: usize,
    /// The largest prime that needs no tables but the roots.
    pub largest_radix: usize,
    /// The largest prime factor of transforms that are joined.
    pub largest_joined_prime: usize,
    /// Whether padding, cropping and rolling next to a transform become [maps](crate::schedule::Map).
    pub has_maps: bool,
    /// Whether a transform over several axes becomes one for each.
    pub splits_axes: bool,
    /// The points in a tile that [combines](crate::schedule::Combination) them, or 0 if none may.
    pub tile_points: usize,
    /// About the points of a pass that keep the whole device busy.
    pub busy_points: usize,
}

impl Budget {
    /// For the host, which has no bindings, maps or tiles.
    pub const HOST: Self = Self {
        bindings: usize::MAX,
        // A thread's code is this times its points, and compilers slow down past some thousands.
        instructions: 512,
        largest_radix: usize::MAX,
        largest_joined_prime: usize::MAX,
        has_maps: false,
        splits_axes: true,
        tile_points: 0,
        busy_points: 1,
    };

    /// Every node goes through memory.
    pub const UNFUSED: Self = Self { instructions: 0, largest_joined_prime: 0, ..Self::HOST };

    /// The bindings for roots, for integers and for other numbers. A band takes the last two.
    pub const MOST_TABLES: usize = 3;

    /// The bindings that the tables of a transform of these lengths take.
    pub fn tables(&self, kind: Kind, lens: impl IntoIterator<Item = usize>) -> usize {
        let is_smooth = |len| largest_prime_factor(kind.period(len)) <= self.largest_radix;
        // Rader's and Bluestein's algorithms add an order of points and a filter.
        if lens.into_iter().all(is_smooth) { 1 } else { Self::MOST_TABLES }
    }
}
