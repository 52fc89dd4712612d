//! Ways to compute one axis of a convolution by circular ones of a fast length.
//!
//! One transform may take the whole axis, if it is long enough that nothing wraps into the points
//! that are kept. Or overlap-save takes it in blocks, each of which keeps those of its points into
//! which nothing has wrapped. Either way the filter is rolled so that the kept points come first.

use super::extents::AxisExtents;
use crate::numbers::{FAST_PRIMES, largest_prime_factor, smooth_numbers};

/// A period with no larger factor is transformed as it is: butterflies take it in every precision.
const LARGEST_DIRECT_PRIME: usize = 19;
/// A shorter block is mostly overhead.
const SHORTEST_BLOCK: usize = 32;
/// How many powers of two are tried as blocks. The last keeps about 31 in 32 of its points.
const BLOCK_LENGTHS: u32 = 5;
/// A block this long loses little if its hop is cut to whole sectors of memory.
const LONG_BLOCK: usize = 256;
/// The f32 numbers in such a sector.
const SECTOR_POINTS: usize = 8;

/// The blocks of overlap-save, or one that takes the whole axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blocks {
    /// The length of the transform.
    pub len: usize,
    /// How far before the signal the first block starts.
    pub lead: usize,
    /// The points that each block keeps, and so the distance between blocks.
    pub hop: usize,
    pub count: usize,
}

/// The ways worth trying.
pub fn candidates(extent: &AxisExtents, circular: bool) -> Vec<Blocks> {
    let AxisExtents { signal, filter, start, outputs, .. } = *extent;
    // Leads and hops are even, so that reals still move in pairs.
    let lead = (filter - 1 - start).next_multiple_of(2);
    let whole = |lead| move |len| Blocks { len, lead, hop: outputs, count: 1 };
    let mut found: Vec<Blocks> = match circular {
        true if largest_prime_factor(signal) <= LARGEST_DIRECT_PRIME => vec![whole(0)(signal)],
        true => fast_lengths(lead + start + outputs).map(whole(lead)).collect(),
        false => fast_lengths(least_len(extent)).map(whole(0)).collect(),
    };

    let overlap = start + lead;
    let shortest = overlap.saturating_mul(2).max(SHORTEST_BLOCK).next_power_of_two();
    for len in (0..BLOCK_LENGTHS).filter_map(|doublings| shortest.checked_mul(1 << doublings)) {
        let unit = if len >= LONG_BLOCK { SECTOR_POINTS } else { 2 };
        let hop = (len - overlap) / unit * unit;
        found.extend((hop < outputs).then(|| Blocks {
            len,
            lead,
            hop,
            count: outputs.div_ceil(hop),
        }));
    }
    found
}

/// The shortest period in which nothing wraps into the points that are kept.
pub fn least_len(&AxisExtents { signal, filter, start, outputs, .. }: &AxisExtents) -> usize {
    (signal + filter - 1 - start).max(start + outputs).max(filter)
}

/// Fast lengths from `least` up, each with more factors of 2 than the last: the shortest that is a
/// multiple of 2, of 16, of an eighth of the next power of two, and that power itself.
fn fast_lengths(least: usize) -> impl Iterator<Item = usize> {
    let most = least.max(2).next_power_of_two();
    let smooth = smooth_numbers(&FAST_PRIMES, least, most);
    let shortest = |unit: usize| smooth.iter().copied().find(|len| len % unit.clamp(2, most) == 0);
    let mut lengths: Vec<usize> =
        [2, 16, most / 8, most].into_iter().filter_map(shortest).collect();
    lengths.sort_unstable();
    lengths.dedup();
    lengths.into_iter()
}
