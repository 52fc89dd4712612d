//! Bluestein's algorithm for an axis that does not fit on chip.
//!
//! With the chirp c(n) = exp(-πi n²/N), the DFT is `X = c · ((c · x) ∗ conj c)`: a convolution,
//! which any length from N + K - 1 up can compute for the first K bins. A convolution does not care
//! about the order of its bins. So its spectrum stays in digit-reversed order, and the two passes
//! around the product are one.

use super::chain::{Chain, Data, shortlist};
use super::factorisations::{Factor, Factorisation};
use super::four_step;
use super::planner::Planner;
use crate::Table;
use crate::numbers::{FAST_PRIMES, smooth_numbers};
use crate::schedule::{Map, Step};

/// How many padded lengths are tried besides the power of two.
const PADDED_LENGTHS: usize = 3;
/// Padded lengths are multiples of one of these, since even radices are the cheapest and keep
/// columns aligned. The larger unit costs more padding, and so is only for lengths from `LONG_LINE`
/// on.
const SHORT_UNIT: usize = 4;
const LONG_UNIT: usize = 16;
const LONG_LINE: usize = 256;

/// The shortest lengths with cheap factors that can hold the convolution for the first `bins` of a
/// DFT of `len`.
pub fn padded_lengths(len: usize, bins: usize) -> Vec<usize> {
    // The whole filter is symmetric, so its two end points may share a place.
    let least = (len + bins - 1 - usize::from(bins == len)).max(2);
    let power_of_two = least.next_power_of_two();
    let mut lengths = smooth_numbers(&FAST_PRIMES, least, power_of_two - 1);

    lengths.retain(|padded| {
        padded.is_multiple_of(if len < LONG_LINE { SHORT_UNIT } else { LONG_UNIT })
    });
    lengths.truncate(PADDED_LENGTHS);
    lengths.push(power_of_two);
    lengths
}

/// Ways to compute the first `bins` of a complex DFT along one axis.
pub fn chains(planner: &Planner, data: &Data, axis: usize, bins: usize) -> Vec<Chain> {
    let len = data.shape[axis];
    let mut chains = Vec::new();
    for padded in padded_lengths(len, bins) {
        let work = data.resized(axis, padded, true);
        for mut factorisation in planner.factorisations(&[Factor { axis, len: padded }], false) {
            // The innermost digit is transformed twice in one pass, and wants the largest factor.
            factorisation.passes.sort_by_key(|factors| std::cmp::Reverse(factors[0].len));
            let passes = factorisation.passes.len() as f64;
            // Two transforms of the padded length, which share one pass.
            factorisation.estimate *= (2.0 - 1.0 / passes) * padded as f64 / len as f64;
            chains.push(convolve_with_chirp(data, &work, (axis, bins), &factorisation));
        }
    }
    shortlist(chains)
}

fn convolve_with_chirp(
    data: &Data,
    work: &Data,
    (axis, bins): (usize, usize),
    factorisation: &Factorisation,
) -> Chain {
    let len = data.shape[axis];
    // A DFT from digit-reversed order to natural order. Its transpose goes the other way.
    let mut from_reversed = four_step::chain(work, factorisation);
    let innermost = &mut from_reversed.drafts[0];
    innermost.dims.iter_mut().for_each(|dim| dim.load = dim.store);

    let digits = from_reversed.drafts[0].dims.iter().enumerate().filter(|(_, d)| d.axis == axis);
    let (entry, factors) = digits.map(|(i, dim)| ((i, dim.store.weight), dim.store.len)).unzip();
    let product = Step::Multiply { table: Table::BluesteinFilter { len, factors }, entry };
    // The forward DFT of the conjugate is the conjugate of the inverse.
    let chain =
        from_reversed.clone().transposed().joined([product, Step::Conjugate], from_reversed);

    let chirp = Map::Multiply { axis, table: Table::Chirp { len } };
    let crop = |len| Map::Crop { axis, start: 0, len };
    chain
        .loading(data, &[chirp.clone(), crop(len)])
        .storing(&data.resized(axis, bins, true), &[chirp, crop(bins), Map::Conjugate])
}
