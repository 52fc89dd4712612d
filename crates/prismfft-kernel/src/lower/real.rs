//! Real transforms inside a tile.
//!
//! Packed in pairs, N reals are M = N/2 complex numbers. Their DFT Z holds the DFTs of the even and
//! of the odd samples, `(Z[k] + conj Z[M - k])/2` and `(Z[k] - conj Z[M - k])/2i`, and one radix-2
//! step joins those two.

use super::Context;
use super::tile::{Group, Place, Tile};
use super::twiddle::roots;
use crate::build::{Complex, Condition, Index};

/// From Z to bins `0..=len/2`. Bins k and M - k are made together.
pub fn split(tile: &mut Tile, dim: usize, len: usize) {
    let (context, half) = (tile.context, len / 2);
    let index = |position| context.builder.index(position);
    // Bin 0 is its own partner. So is the middle one, if there is one, and it goes with bin 0.
    let middle = |place: &Place<'_>| half.is_multiple_of(2) && !place.at[dim].is(0).is_never();
    let groups = tile.deal((dim, half.div_ceil(2)), false, |place| {
        let k = place.at[dim];
        let partner = place.moved(dim, index(0).when(k.is(0), index(half) - k));
        let exists = if middle(place) { k.is(0) } else { !context.builder.always() };
        vec![place.clone(), partner, place.moved(dim, index(half / 2)).only_if(exists)]
    });
    let mut points = Vec::new();
    for Group { place, values } in groups {
        let k = place.at[dim];
        let [bin, mirror] = split_bins(context, len, k, [values[0], values[1]]);
        points.push((place.moved(dim, k), bin));
        points.push((place.moved(dim, index(half) - k), mirror));
        if middle(&place) {
            points.push((place.moved(dim, index(half / 2)).only_if(k.is(0)), values[2].conj()));
        }
    }
    tile.hold((dim, half + 1), points);
}

/// From bins `0..=len/2` to the points whose DFT is the packed reals: the transpose of [`split`].
pub fn merge<'b>(tile: &mut Tile<'b>, dim: usize, len: usize) {
    let (context, half) = (tile.context, len / 2);
    let partner =
        move |place: &Place<'b>| place.moved(dim, context.builder.index(half) - place.at[dim]);
    tile.gather(
        move |place| [place.clone(), partner(place)],
        move |place, bins| merged_point(context, len, place.at[dim], bins),
    );
    tile.extents[dim].len = half;
}

/// Bins k and M - k, from `Z[k]` and `Z[M - k]`.
pub fn split_bins<'b>(
    context: &'b Context,
    len: usize,
    k: Index<'b>,
    [z, partner]: [Complex<'b>; 2],
) -> [Complex<'b>; 2] {
    let even = (z + partner.conj()) * 0.5;
    let odd = -((z - partner.conj()) * roots(context, len as u64, 0, 1, k)).times_i() * 0.5;
    [even + odd, (even - odd).conj()]
}

/// Point k of a merge, from bins k and M - k. The imaginary parts of bins 0 and M are ignored.
pub fn merged_point<'b>(
    context: &'b Context,
    len: usize,
    k: Index<'b>,
    [bin, partner]: [Complex<'b>; 2],
) -> Complex<'b> {
    let [bin, mirror] = [bin, partner.conj()].map(|bin| bin.real_when(k.is(0)));
    bin + mirror + ((bin - mirror) * roots(context, len as u64, 0, 1, k)).times_i()
}

/// Keeps bins `0..=len/2`.
pub fn drop_mirror(tile: &mut Tile, dim: usize, len: usize) {
    let bins = len / 2 + 1;
    tile.scatter((dim, bins), |place| place.clone().only_if(place.at[dim].is_below(bins)));
    tile.update_each(move |place, bin| bin.real_when(is_own_mirror(place.at[dim], len)));
}

/// Extends bins `0..=len/2` to all `len`.
pub fn restore_mirror(tile: &mut Tile, dim: usize, len: usize) {
    tile.gather(
        move |place| [place.moved(dim, folded(place.at[dim], len))],
        move |place, [bin]| reflected(bin, place.at[dim], len),
    );
    tile.extents[dim].len = len;
}

/// The one of bins k and `len - k` that a half spectrum holds.
pub fn folded(k: Index<'_>, len: usize) -> Index<'_> {
    k.when(k.is_below(len / 2 + 1), k.builder().index(len) - k)
}

/// Bin k from the bin at [`folded`], or the other way round.
pub fn reflected<'b>(bin: Complex<'b>, k: Index<'b>, len: usize) -> Complex<'b> {
    bin.when(k.is_below(len / 2 + 1), bin.conj()).real_when(is_own_mirror(k, len))
}

/// Whether a bin is its own conjugate, and so real.
pub fn is_own_mirror(k: Index<'_>, len: usize) -> Condition<'_> {
    if len.is_multiple_of(2) { k.is(0) | k.is(len / 2) } else { k.is(0) }
}
