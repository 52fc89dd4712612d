//! Bluestein: since nk = (n² + k² - (k - n)²)/2, a DFT of any length is a convolution between two
//! products with the chirp exp(-πi n²/N). The convolution is done at a longer, faster length.
//!
//! Its inverse DFT is a forward one between two conjugations, so that both share their twiddles.

use std::iter::zip;

use prismfft_plan::Table;

use super::coords::TileCoords;
use super::stockham::{reversed, stockham};
use super::tile::{Tile, TileShape};
use crate::build::Complex;

/// Transforms the lines along `dim`. The `radices` are those of the padded length.
pub fn bluestein<'b>(tile: Tile<'b>, dim: usize, radices: &[usize]) -> Tile<'b> {
    let shape = tile.shape().clone();
    let (context, len) = (shape.context, shape.len(dim));
    let padded = shape.resized(dim, radices.iter().product());
    let inside = move |place: &TileCoords<'b>| place.clone().only_if(place.at[dim].is_below(len));
    let chirped = move |place: &TileCoords<'b>, x: Complex<'b>| {
        x * context.lookup(&Table::Chirp { len }, place.at[dim])
    };

    let table = Table::BluesteinFilter { len, factors: vec![padded.len(dim)] };
    let filter = (!context.has_tables).then(|| filter_spectrum(padded.clone(), dim, len, radices));
    let signal =
        tile.gather(padded, move |place| [inside(place)], move |place, [x]| chirped(place, x));
    let spectrum = stockham(signal, dim, radices);
    let product = match filter {
        None => {
            spectrum.map(move |place, bin| (bin * context.lookup(&table, place.at[dim])).conj())
        }
        Some(filter) => spectrum.map_together(move |places, bins| {
            let factors = filter.into_values(places.to_vec());
            zip(bins, factors).map(|(bin, factor)| (bin * factor).conj()).collect()
        }),
    };
    stockham(product, dim, &reversed(radices))
        .scatter(shape, inside)
        .map(move |place, x| chirped(place, x.conj()))
}

/// Computes [`Table::BluesteinFilter`] by one more transform, for code that can bind no table.
fn filter_spectrum<'b>(
    shape: TileShape<'b>,
    dim: usize,
    len: usize,
    radices: &[usize],
) -> Tile<'b> {
    let (context, padded) = (shape.context, shape.len(dim));
    let filter = shape.computing(move |place| {
        let n = place.at[dim];
        // The negative lags wrap round to the end.
        let distance = n.when(n.is_below(len), n.affine(padded as i64, -1));
        let tap = context.lookup(&Table::Chirp { len }, distance).conj() * (padded as f64).recip();
        tap.when(distance.is_below(len), Complex::zero(&context.builder))
    });
    stockham(filter, dim, radices)
}
