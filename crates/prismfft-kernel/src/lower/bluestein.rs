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

    tile.gather(move |place| [inside(place)], move |place, [x]| chirped(place, x));
    tile.extents[dim].len = padded;
    let computed = (!context.has_tables).then(|| filter_spectrum(tile, dim, len, radices));
    stockham(tile, dim, radices);
    tile.update(move |places, bins| {
        let table = Table::BluesteinFilter { len, factors: vec![padded] };
        let mut computed = computed.map(|own| own.into_values(places.to_vec()).into_iter());
        let mut factor = |place: &Place<'b>| {
            computed
                .as_mut()
                .and_then(Iterator::next)
                .unwrap_or_else(|| context.lookup(&table, place.at[dim]))
        };
        // Conjugating before and after makes the second forward transform an inverse one.
        places.iter().zip(bins).map(|(place, bin)| (bin * factor(place)).conj()).collect()
    });
    stockham(tile, dim, &radices.iter().rev().copied().collect::<Vec<_>>());
    tile.scatter((dim, len), inside);
    tile.update_each(move |place, x| chirped(place, x.conj()));
}

/// [`Table::BluesteinFilter`], by one more transform.
fn filter_spectrum<'b>(tile: &Tile<'b>, dim: usize, len: usize, radices: &[usize]) -> Tile<'b> {
    let (context, padded) = (tile.context, tile.extents[dim].len);
    let mut filter = tile.computed(move |place| {
        let n = place.at[dim];
        let distance = n.when(n.is_below(len), n.affine(padded as i64, -1));
        let tap = context.lookup(&Table::Chirp { len }, distance).conj() * (padded as f64).recip();
        tap.when(distance.is_below(len), Complex::zero(&context.builder))
    });
    stockham(&mut filter, dim, radices);
    filter
}
