//! Maps the groups of a step to the threads. If there are more groups than threads, each thread
//! takes one in each of several *rounds*.
//!
//! Counting straight through leaves no thread idle, but each round must then work out its own
//! position: with 160 threads on lines of 75, rounds start at positions 0, 10, 20... of a line. If
//! the threads take a *block* of two whole lines at a time, ten stay idle, but every round is the
//! first one plus a constant.

use super::coords::TileCoords;
use crate::build::{Builder, Index};

/// The fewest threads side by side on part of a line, so that their accesses stay coalesced.
const NARROWEST_BLOCK: usize = 32;
/// Blocks may add one round to so many. That trades idle threads for index arithmetic.
const ROUNDS_FOR_AN_EXTRA_ONE: usize = 8;

/// The groups of a step, as a grid.
pub struct ThreadMapping<'a> {
    /// The number of groups along each dimension.
    pub lens: &'a [usize],
    /// The dimensions in the order in which threads count through them.
    pub order: &'a [usize],
    pub threads: usize,
}

impl ThreadMapping<'_> {
    /// The place of a thread's group in each round. If the groups are `consecutive` in memory, an
    /// address needs only their number, so blocks would gain nothing.
    pub fn places<'b>(&self, builder: &'b Builder, consecutive: bool) -> Vec<TileCoords<'b>> {
        let fewest = self.lens.iter().product::<usize>().div_ceil(self.threads);
        let thread = builder.thread(self.threads);
        let suits =
            |block: &Vec<usize>| self.rounds(block) <= fewest + fewest / ROUNDS_FOR_AN_EXTRA_ONE;
        let Some(block) = self.blocks().find(suits).filter(|_| fewest > 1 && !consecutive) else {
            let place = |round| self.counted(thread + round * self.threads, self.lens);
            return (0..fewest).map(place).collect();
        };
        let first = self.counted(thread, &block);
        (0..self.rounds(&block)).map(|round| self.shifted(first.clone(), &block, round)).collect()
    }

    /// The place of group `number` in a grid of these lengths. Threads beyond the last group repeat
    /// it.
    fn counted<'b>(&self, number: Index<'b>, lens: &[usize]) -> TileCoords<'b> {
        let count: usize = lens.iter().product();
        let mut rest = number.at_most(count - 1);
        let mut at = vec![number.builder().index(0); lens.len()];
        for &dim in self.order {
            (rest, at[dim]) = rest.div_rem(lens[dim]);
        }
        TileCoords { at, exists: number.builder().always(), is_active: number.is_below(count) }
    }

    /// The same place in the block of a later round.
    fn shifted<'b>(
        &self,
        mut place: TileCoords<'b>,
        block: &[usize],
        mut round: usize,
    ) -> TileCoords<'b> {
        for &dim in self.order {
            let blocks = self.lens[dim].div_ceil(block[dim]);
            let position = place.at[dim] + round % blocks * block[dim];
            place.is_active = place.is_active & position.is_below(self.lens[dim]);
            place.at[dim] = position.at_most(self.lens[dim] - 1);
            round /= blocks;
        }
        place
    }

    fn rounds(&self, block: &[usize]) -> usize {
        self.lens.iter().zip(block).map(|(len, &extent)| len.div_ceil(extent)).product()
    }

    /// The shapes of block worth trying, the widest first. None has more groups than there are
    /// threads.
    fn blocks(&self) -> impl Iterator<Item = Vec<usize>> {
        // Up to `width` threads take groups in a row, and the others take further such rows.
        let block = move |mut width: usize| {
            let (mut block, mut room) = (vec![1; self.lens.len()], self.threads);
            for &dim in self.order.iter().filter(|&&dim| self.lens[dim] > 1) {
                block[dim] = self.lens[dim].min(room).min(width);
                room /= block[dim];
                width = if block[dim] < self.lens[dim] { room } else { width / block[dim] };
            }
            block
        };
        (1..=(self.threads / NARROWEST_BLOCK).max(1)).map(move |rows| block(self.threads / rows))
    }
}
