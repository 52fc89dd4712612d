//! Bluestein: since nk = (n² + k² - (k - n)²)/2, a DFT of any length is a convolution between two
//! products with the chirp exp(-πi n²/N). The convolution is done at a longer, faster length.

use prismfft_plan::Table;

use super::stockham::stockham;
use super::tile::{Place, Tile};
use crate::build::Complex;

pub fn bluestein<'b>(tile: &mut Tile<'b>, dim: usize, radices: &[usize]) {
    let context = tile.context;
    let (len, padded) = (tile.extents[dim].len, radices.iter().product());
    let inside = move |place: &Place<'b>| place.clone().only_if(place.at[dim].is_below(len));
    let chirped = move |place: &Place<'b>, x: Complex<'b>| {
        x * context.lookup(&Table::Chirp { len }, place.at[dim])
    };
    let filter = Table::BluesteinFilter { len, factors: vec![padded] };

    tile.gather(move |place| [inside(place)], move |place, [x]| chirped(place, x));
    tile.extents[dim].len = padded;
    stockham(tile, dim, radices);
    // Conjugating before and after makes the second forward transform an inverse one.
    tile.update_each(move |place, bin| (bin * context.lookup(&filter, place.at[dim])).conj());
    stockham(tile, dim, &radices.iter().rev().copied().collect::<Vec<_>>());
    tile.scatter((dim, len), inside);
    tile.update_each(move |place, x| chirped(place, x.conj()));
}
