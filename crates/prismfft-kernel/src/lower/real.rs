//! Real transforms inside a tile.
//!
//! Packed in pairs, N reals are M = N/2 complex numbers. Their DFT Z holds the DFTs of the even and
//! of the odd samples, `(Z[k] + conj Z[M - k])/2` and `(Z[k] - conj Z[M - k])/2i`, and one radix-2
//! step joins those two.

use super::context::Context;
use super::coords::TileCoords;
use super::hermitian::{folded, is_own_mirror, reflected};
use super::tile::{Group, Grouping, Tile, TileShape};
use super::twiddle::spaced_roots;
use crate::build::{Complex, Index};

/// From Z to bins `0..=len/2`. Bins k and M - k are made together.
pub fn split<'b>(tile: Tile<'b>, dim: usize, len: usize) -> Tile<'b> {
    let (context, half) = (tile.shape().context, len / 2);
    let index = |position| context.builder.index(position);
    // Z repeats after M points, so point 0 is its own partner.
    let partner = |k: Index<'b>| index(0).when(k.is(0), index(half) - k);
    let (shape, groups) = into_partners(tile, dim, half, partner);
    let mut points = Vec::new();
    for Group { place, values } in groups {
        let k = place.at[dim];
        let [bin, mirror] = split_bins(context, len, k, [values[0], values[1]]);
        points.push((place.moved(dim, k), bin));
        points.push((place.moved(dim, index(half) - k), mirror));
        points.push((middle(&place, dim, half), values[2].conj()));
    }
    shape.resized(dim, half + 1).holding(points)
}

/// From bins `0..=len/2` to the points whose DFT is the packed reals: the transpose of [`split`].
pub fn merge(tile: Tile<'_>, dim: usize, len: usize) -> Tile<'_> {
    let (context, half) = (tile.shape().context, len / 2);
    let partner = |k| context.builder.index(half) - k;
    let (shape, groups) = into_partners(tile, dim, half, partner);
    let mut points = Vec::new();
    for Group { place, values } in groups {
        let k = place.at[dim];
        let [point, mirror] = merged_points(context, len, k, [values[0], values[1]]);
        points.push((place.moved(dim, k), point));
        points.push((place.moved(dim, partner(k)).only_if(!k.is(0)), mirror));
        points.push((middle(&place, dim, half), values[2] * 2.0));
    }
    shape.resized(dim, half).holding(points)
}

/// Gives a thread each point k of the first half, with its `partner` and the [`middle`].
fn into_partners<'b>(
    tile: Tile<'b>,
    dim: usize,
    half: usize,
    partner: impl Fn(Index<'b>) -> Index<'b>,
) -> (TileShape<'b>, Vec<Group<'b>>) {
    tile.into_groups(Grouping { dim, count: half.div_ceil(2), is_strided: false }, |place| {
        vec![place.clone(), place.moved(dim, partner(place.at[dim])), middle(place, dim, half)]
    })
}

/// The middle point, if there is one, is its own partner and goes with point 0.
fn middle<'b>(place: &TileCoords<'b>, dim: usize, half: usize) -> TileCoords<'b> {
    let (k, builder) = (place.at[dim], place.at[dim].builder());
    let exists = if half.is_multiple_of(2) { k.is(0) } else { !builder.always() };
    place.moved(dim, builder.index(half / 2)).only_if(exists)
}

/// Bins k and M - k, from `Z[k]` and `Z[M - k]`.
pub fn split_bins<'b>(
    context: &'b Context,
    len: usize,
    k: Index<'b>,
    [z, partner]: [Complex<'b>; 2],
) -> [Complex<'b>; 2] {
    let even = (z + partner.conj()) * 0.5;
    let odd = -((z - partner.conj()) * spaced_roots(context, len as u64, 0, 1, k)).times_i() * 0.5;
    [even + odd, (even - odd).conj()]
}

/// Points k and M - k of a merge, from bins k and M - k. The imaginary parts of bins 0 and M are
/// ignored.
pub fn merged_points<'b>(
    context: &'b Context,
    len: usize,
    k: Index<'b>,
    [bin, partner]: [Complex<'b>; 2],
) -> [Complex<'b>; 2] {
    let [bin, mirror] = [bin, partner.conj()].map(|bin| bin.real_when(k.is(0)));
    let even = bin + mirror;
    let odd = ((bin - mirror) * spaced_roots(context, len as u64, 0, 1, k)).times_i();
    [even + odd, (even - odd).conj()]
}

/// Undoes Makhoul's reordering: from `0 2 4 5 3 1` to `0 1 2 3 4 5`, both packed in pairs.
pub fn interleave<'b>(tile: Tile<'b>, dim: usize) -> Tile<'b> {
    let shape = tile.shape().clone();
    let last = shape.len(dim) as i64 - 1;
    tile.gather(
        shape,
        move |place| {
            let point = place.at[dim].div_rem(2).0;
            [point, point.affine(last, -1)].map(|position| place.moved(dim, position))
        },
        move |place, [front, back]| {
            let is_even = place.at[dim].div_rem(2).1.is(0);
            Complex::new(front.re, back.im).when(is_even, Complex::new(front.im, back.re))
        },
    )
}

/// From reals packed in pairs to a point for each.
pub fn unpack(tile: Tile<'_>, dim: usize) -> Tile<'_> {
    let (shape, pairs) = tile.into_points();
    let points = pairs.into_iter().flat_map(|(place, pair)| {
        [(0, pair.re), (1, pair.im)]
            .map(|(n, x)| (place.moved(dim, place.at[dim] * 2 + n), Complex::from_real(x)))
    });
    shape.resized(dim, 2 * shape.len(dim)).holding(points.collect())
}

/// Keeps bins `0..=len/2`.
pub fn drop_mirror(tile: Tile<'_>, dim: usize, len: usize) -> Tile<'_> {
    let bins = len / 2 + 1;
    let halved = tile.shape().resized(dim, bins);
    tile.scatter(halved, |place| place.clone().only_if(place.at[dim].is_below(bins)))
        .map(move |place, bin| bin.real_when(is_own_mirror(place.at[dim], len)))
}

/// Extends bins `0..=len/2` to all `len`.
pub fn restore_mirror(tile: Tile<'_>, dim: usize, len: usize) -> Tile<'_> {
    let whole = tile.shape().resized(dim, len);
    tile.gather(
        whole,
        move |place| [place.moved(dim, folded(place.at[dim], len))],
        move |place, [bin]| reflected(bin, place.at[dim], len),
    )
}
