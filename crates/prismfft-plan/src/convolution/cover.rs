//! Ways to cover one axis of a convolution with circular ones of a fast length.
//!
//! One transform may take the whole axis, if it is long enough that nothing wraps into the points
//! that are kept. Or overlap-save takes it in blocks, each of which keeps those of its points into
//! which nothing has wrapped. Either way the filter is rolled so that the kept points come first.

use super::extents::Extent;
use crate::numbers::{FAST_PRIMES, largest_prime_factor, smooth_numbers};

/// A period with no larger factor is transformed as it is: butterflies take it in every precision.
const LARGEST_DIRECT_PRIME: usize = 19;
/// A shorter block is mostly overhead.
const SHORTEST_BLOCK: usize = 32;
/// How many powers of two are tried as blocks. The last keeps about 31 in 32 of its points.
const BLOCK_LENGTHS: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cover {
    /// The length of the transform.
    pub len: usize,
    /// How far before the signal the first block starts.
    pub lead: usize,
    /// The points that each block keeps, and so the distance between blocks.
    pub hop: usize,
    pub blocks: usize,
}

/// The covers worth trying.
pub fn candidates(extent: &Extent, circular: bool) -> Vec<Cover> {
    let Extent { signal, filter, start, outputs, .. } = *extent;
    // Leads and hops are even, so that reals still move in pairs.
    let lead = (filter - 1 - start).next_multiple_of(2);
    let whole = |lead| move |len| Cover { len, lead, hop: outputs, blocks: 1 };
    let mut covers: Vec<Cover> = match circular {
        true if largest_prime_factor(signal) <= LARGEST_DIRECT_PRIME => vec![whole(0)(signal)],
        true => fast_lengths(lead + start + outputs).map(whole(lead)).collect(),
        false => {
            let least = (signal + filter - 1 - start).max(start + outputs).max(filter);
            fast_lengths(least).map(whole(0)).collect()
        }
    };

    let overlap = start + lead;
    let shortest = overlap.saturating_mul(2).max(SHORTEST_BLOCK).next_power_of_two();
    for len in (0..BLOCK_LENGTHS).filter_map(|doublings| shortest.checked_mul(1 << doublings)) {
        // Long blocks can afford to start on a sector of memory.
        let unit = if len >= 256 { 8 } else { 2 };
        let hop = (len - overlap) / unit * unit;
        covers.extend((hop < outputs).then(|| Cover {
            len,
            lead,
            hop,
            blocks: outputs.div_ceil(hop),
        }));
    }
    covers
}

/// The shortest even length from `least` up with ever fewer odd factors.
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
