//! The index maps between a tile and the formulas at its ends.
//!
//! Maps are listed from memory inwards. So both directions take the last one first, and recurse on
//! the `outer` ones until they reach the formula.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use prismfft_plan::schedule::{Affine, Map};

use super::formula;
use super::global::{Global, PendingStore};
use super::hermitian::{folded, is_own_mirror, reflected};
use super::position::ArrayCoords;
use super::real::{merged_points, split_bins};
use super::twiddle::spaced_roots;
use crate::build::{Complex, Index, Real};

/// Loads the point that the tile sees at `coords` through `maps`.
pub fn load<'b>(global: &Global<'b>, maps: &[Map], coords: &ArrayCoords<'b>) -> Complex<'b> {
    let Some((map, outer)) = maps.split_last() else { return formula::load(global, coords) };
    let axis = map.axis().unwrap_or(0);
    let n = coords.at[axis];
    let always = n.builder().always();
    let read = |position, exists| load(global, outer, &coords.moved(axis, position, exists));
    match *map {
        Map::Pack { distance, .. } => {
            Complex::new(read(n, always).re, read(n + distance, always).re)
        }
        Map::Parts { len, re, im, .. } => {
            let part = |affine| read(along(affine, n), along(affine, n).is_within(len)).re;
            Complex::new(re.map_or(Real::constant(n.builder(), 0.0), part), part(im))
        }
        Map::Hermitian { len, .. } => reflected(read(folded(n, len), always), n, len),
        Map::Half { .. } => {
            let bin = read(n, always);
            Complex::from_real(bin.re).when(n.is(0), bin * 2.0)
        }
        Map::RealSplit { len, .. } => {
            let partner = n.affine(len as i64 / 2, -1);
            let packed = [n, partner].map(|k| read(k.div_rem(len / 2).1, always));
            split_bins(global.context, len, n, packed)[0].real_when(is_own_mirror(n, len))
        }
        Map::RealMerge { len, .. } => {
            let partner = n.affine(len as i64 / 2, -1);
            merged_points(global.context, len, n, [n, partner].map(|k| read(k, always)))[0]
        }
        Map::EvenExtension { len, .. } => read(folded(n, 2 * (len - 1)), always),
        Map::OddExtension { len, .. } => {
            let period = 2 * (len + 1);
            let x = read(folded(n, period) - 1, !is_own_mirror(n, period));
            x.when(n.is_below(len + 1), -x)
        }
        _ => scaled(global, map, n, load(global, outer, &moved(global, map, coords))),
    }
}

/// What is to be stored for the tile's point at `coords`, through `maps`.
pub fn stores<'b>(
    global: &Global<'b>,
    maps: &[Map],
    coords: &ArrayCoords<'b>,
    x: Complex<'b>,
) -> Vec<PendingStore<'b>> {
    let Some((map, outer)) = maps.split_last() else {
        return formula::stores(global, &[(coords.clone(), x)]);
    };
    let axis = map.axis().unwrap_or(0);
    let n = coords.at[axis];
    let always = n.builder().always();
    let write =
        |position, exists, x| stores(global, outer, &coords.moved(axis, position, exists), x);
    match *map {
        // Both reals go through the formula together, so that one access can store them.
        Map::Pack { .. } if global.packed_axis.is_some() => {
            let parts = [(n, x.re), (n + 1, x.im)].map(|(position, part)| {
                let inner = coords.moved(axis, position, always);
                let coords = outer.iter().rfold(inner, |coords, map| moved(global, map, &coords));
                (coords, Complex::from_real(part))
            });
            formula::stores(global, &parts)
        }
        Map::Pack { distance, .. } => {
            let mut both = write(n, always, Complex::from_real(x.re));
            both.extend(write(n + distance, always, Complex::from_real(x.im)));
            both
        }
        Map::Parts { len, re, im, .. } => {
            let (re, im) = (re.map(|affine| along(affine, n)), along(im, n));
            let distinct = re.map_or(always, |re| !re.equal_to(im));
            let mut both =
                re.map_or(vec![], |re| write(re, re.is_within(len), Complex::from_real(x.re)));
            both.extend(write(im, im.is_within(len) & distinct, Complex::from_real(x.im)));
            both
        }
        Map::Hermitian { len, period, .. } => {
            let mirror_is_absent = !is_own_mirror(n.div_rem(period).1, period);
            write(folded(n, len), n.is_below(len / 2 + 1) | mirror_is_absent, reflected(x, n, len))
        }
        Map::Half { .. } => write(n, always, x.real_when(n.is(0))),
        _ => stores(global, outer, &moved(global, map, coords), scaled(global, map, n, x)),
    }
}

fn along(affine: Affine, n: Index<'_>) -> Index<'_> {
    n.affine(affine.start, affine.step)
}

/// Where a one-to-one map keeps a point, if it keeps it.
fn moved<'b>(global: &Global<'b>, map: &Map, coords: &ArrayCoords<'b>) -> ArrayCoords<'b> {
    let axis = map.axis().unwrap_or(0);
    let (n, always) = (coords.at[axis], global.context.builder.always());
    let (position, exists) = match *map {
        // Both reals of a pair get one and the same guard.
        Map::Crop { start, len, .. } if global.packed_axis == Some(axis) => {
            (n - start, (n - start).div_rem(2).0.is_within(len / 2))
        }
        Map::Crop { start, len, .. } => (n - start, (n - start).is_within(len)),
        Map::Roll { len, by, .. } => ((n + by).div_rem(len).1, always),
        Map::Reverse { len, .. } => (n.affine(len as i64 - 1, -1), always),
        Map::EvenThenOdd { len, .. } => {
            ((n * 2).when(n.is_below(len.div_ceil(2)), n.affine(2 * len as i64 - 1, -2)), always)
        }
        _ => (n, always),
    };
    coords.moved(axis, position, exists)
}

/// What a one-to-one map does to the value of point `n`.
fn scaled<'b>(global: &Global<'b>, map: &Map, n: Index<'b>, x: Complex<'b>) -> Complex<'b> {
    match *map {
        Map::Conjugate => x.conj(),
        Map::Multiply { ref table, .. } => x * global.context.lookup(table, n),
        Map::Rotate { order, first, step, .. } => {
            x * spaced_roots(global.context, order, first, step, n)
        }
        Map::Weight { position, raise, .. } => {
            (x * if raise { SQRT_2 } else { FRAC_1_SQRT_2 }).when(n.is(position), x)
        }
        Map::Alternate { .. } => x.when(n.div_rem(2).1.is(0), -x),
        _ => x,
    }
}
