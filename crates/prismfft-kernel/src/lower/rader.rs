//! Rader: for a prime p, reordering by a generator g turns the DFT into a cyclic convolution of
//! length p - 1. With w the p-th root of unity,
//!
//! ```text
//! X[g⁻ᵏ] = x[0] + Σ_n x[gⁿ] · w^(g⁻⁽ᵏ⁻ⁿ⁾)        X[0] = x[0] + Σ_n x[gⁿ]
//! ```
//!
//! The convolution's second DFT should be an inverse one, but is a forward one here. That gives the
//! same points in reverse order: point k is the inverse's point -k, which is `X[gᵏ]`. So bins come
//! out in the order in which samples went in, and one table serves both: 1 2 4 3 for p = 5 and g =
//! 2. The inverse's factor 1/(p - 1) is part of the filter.
//!
//! `x[0]` stays out of the convolution, at the end of the line.

use prismfft_plan::Table;

use super::coords::TileCoords;
use super::stockham::{butterfly_inputs, into_butterflies, reversed, stockham};
use super::tile::{Group, Tile};

/// Transforms the lines along `dim`, whose length is a prime p. The `radices` are those of p - 1.
pub fn rader<'b>(tile: Tile<'b>, dim: usize, radices: &[usize]) -> Tile<'b> {
    let shape = tile.shape().clone();
    let (context, prime) = (shape.context, shape.len(dim));
    let permuted = move |place: &TileCoords<'b>| {
        let position = match place.at[dim].constant() {
            Some(last) if last == prime - 1 => context.builder.index(0),
            _ => context.lookup_position(&Table::GeneratorPowers { prime }, place.at[dim]),
        };
        place.moved(dim, position)
    };
    let signal = tile.gather(shape.clone(), move |place| [permuted(place)], |_, [x]| x);
    let radices_back = reversed(radices);
    let product = times_filter(stockham(signal, dim, radices), dim, radices_back[0]);
    stockham(product, dim, &radices_back).scatter(shape, permuted)
}

/// Multiplies by the filter's spectrum, and brings in `x[0]`. Threads take the points of the next
/// stage's butterflies, whose radix is given: there one thread has both bin 0 and `x[0]`.
fn times_filter(spectrum: Tile<'_>, dim: usize, radix: usize) -> Tile<'_> {
    let (context, prime) = (spectrum.shape().context, spectrum.shape().len(dim));
    let (shape, butterflies) = into_butterflies(spectrum, dim, prime - 1, radix);
    let mut points = Vec::new();
    for Group { place, mut values } in butterflies {
        let places = butterfly_inputs(&place, dim, prime - 1, radix, true);
        // Bin 0 of the spectrum is the sum of all samples but x[0].
        let (sum_of_others, x0) = (values[0], values[radix]);
        for (value, bin) in values[..radix].iter_mut().zip(&places) {
            *value = *value * context.lookup(&Table::RaderFilter { prime }, bin.at[dim]);
        }
        // What is added to bin 0 is added to every point of the second DFT's result.
        values[0] = (values[0] + x0).when(place.at[dim].is(0), values[0]);
        values[radix] = x0 + sum_of_others;
        points.extend(places.into_iter().zip(values));
    }
    shape.holding(points)
}
