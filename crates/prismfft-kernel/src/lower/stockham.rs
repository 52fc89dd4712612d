//! The Stockham FFT: a stage of butterflies for each radix, with the result in natural order.
//!
//! Before a stage, the line is a row of finished DFTs of length `done`. Butterfly `j` takes bin
//! `k = j % done` of `radix` of them, evenly spaced, and yields bins `k, k + done, ...` of one DFT
//! that is `radix` times as long. For radices 2, 2 the second stage takes 0 2 and 1 3.

use super::butterfly::butterfly;
use super::coords::TileCoords;
use super::tile::{Group, Grouping, Tile, TileShape};
use super::twiddle::twiddles;
use crate::build::Complex;

/// Transforms the first `radices.product()` points along `dim`.
///
/// If the line has one more, that is Rader's `x[0]`, which the thread of butterfly 0 keeps
/// unchanged.
pub fn stockham<'b>(mut tile: Tile<'b>, dim: usize, radices: &[usize]) -> Tile<'b> {
    let len: usize = radices.iter().product();
    let mut done = 1;
    for &radix in radices {
        let (shape, butterflies) = into_butterflies(tile, dim, len, radix);
        let mut points = Vec::new();
        for Group { place, values } in butterflies {
            let (block, k) = place.at[dim].div_rem(done);
            let powers: Vec<_> = (0..radix).map(|r| (k.builder().index(r), k)).collect();
            let twiddles = twiddles(shape.context, (done * radix) as u64, &powers);
            let inputs: Vec<Complex> = values.iter().zip(twiddles).map(|(&x, w)| x * w).collect();

            let first = block * (done * radix) + k;
            let bins = (0..radix).map(|r| place.moved(dim, first + r * done));
            points.extend(bins.zip(butterfly(&inputs)));
            points.extend(values.get(radix).map(|&value| (x0(&place, dim, len), value)));
        }
        tile = shape.holding(points);
        done *= radix;
    }
    tile
}

/// The radices for the way back from a spectrum. Its first stage then wants the very points that
/// the last stage left in each thread, which saves an exchange.
pub fn reversed(radices: &[usize]) -> Vec<usize> {
    radices.iter().rev().copied().collect()
}

/// Gives threads the inputs of their butterflies, followed by Rader's `x[0]` if there is one.
pub fn into_butterflies<'b>(
    tile: Tile<'b>,
    dim: usize,
    len: usize,
    radix: usize,
) -> (TileShape<'b>, Vec<Group<'b>>) {
    let has_x0 = tile.shape().len(dim) > len;
    let grouping = Grouping { dim, count: len / radix, is_strided: true };
    tile.into_groups(grouping, |place| butterfly_inputs(place, dim, len, radix, has_x0))
}

/// The places of a butterfly's inputs.
pub fn butterfly_inputs<'b>(
    place: &TileCoords<'b>,
    dim: usize,
    len: usize,
    radix: usize,
    has_x0: bool,
) -> Vec<TileCoords<'b>> {
    let inputs = (0..radix).map(|r| place.moved(dim, place.at[dim] + r * (len / radix)));
    inputs.chain(has_x0.then(|| x0(place, dim, len))).collect()
}

/// The place of Rader's `x[0]`, after the `len` points of the line. Only butterfly 0 has it.
fn x0<'b>(butterfly: &TileCoords<'b>, dim: usize, len: usize) -> TileCoords<'b> {
    let number = butterfly.at[dim];
    butterfly.moved(dim, number.builder().index(len)).only_if(number.is(0))
}
