//! The steps between a pass's load and its store.

use prismfft_plan::schedule::{Pass, Recipe, Side, Step};

use super::coords::TileCoords;
use super::dft::{dft, twiddle};
use super::global::Global;
use super::position::is_inside;
use super::stockham::into_butterflies;
use super::tile::{Group, Tile};
use super::{formula, real, sums};
use crate::build::{Complex, Index};

/// Applies a step. `origin` is the position of the tile in the whole array.
pub fn apply<'b>(
    tile: Tile<'b>,
    step: &'b Step,
    pass: &'b Pass,
    origin: &'b [Index<'b>],
) -> Tile<'b> {
    let context = tile.shape().context;
    let in_array = move |place: &TileCoords<'b>, digits: &[(usize, usize)]| {
        digits.iter().fold(place.sum(digits), |sum, &(dim, weight)| sum + origin[dim] * weight)
    };
    // A frame beyond the array loads as zeros, but a formula may since have changed those.
    let zero_outside = |frames: usize| {
        move |place: &TileCoords<'b>, x: Complex<'b>| {
            let position = origin[frames] + place.at[frames];
            x.when(
                is_inside(context, pass, (Side::Load, frames), position),
                Complex::zero(&context.builder),
            )
        }
    };
    match *step {
        Step::Dft { dim, ref recipe } => dft(tile, dim, recipe),
        Step::Twiddle { order, bin, ref sample } => twiddle(tile, order, move |place| {
            (in_array(place, sample), in_array(place, &[(bin, 1)]))
        }),
        Step::Multiply { ref table, ref entry } => {
            tile.map(move |place, x| x * context.lookup(table, in_array(place, entry)))
        }
        Step::Formula(ref between) => {
            let global = Global::new(context, pass, &between.formula, between.packed_axis());
            tile.map(move |place, x| {
                formula::between(&global, (between, &pass.dims), origin, place, x)
            })
        }
        Step::Conjugate => tile.map(|_, x| x.conj()),
        Step::RealSplit { dim, len } => real::split(tile, dim, len),
        Step::RealMerge { dim, len } => real::merge(tile, dim, len),
        Step::DropMirror { dim, len } => real::drop_mirror(tile, dim, len),
        Step::RestoreMirror { dim, len } => real::restore_mirror(tile, dim, len),
        Step::Interleave { dim } => real::interleave(tile, dim),
        Step::Matrix { dim, ref entries } => matrix(tile, dim, entries),
        Step::Unpack { dim } => real::unpack(tile, dim),
        Step::Detrend { dim, packed } => sums::detrend(tile, dim, packed, first_radix(pass)),
        Step::Banded { dim, ref matrix } => sums::banded(tile, dim, matrix),
        Step::OverlapAdd { dim, frames, hop, halo } => {
            sums::overlap_add(tile.map(zero_outside(frames)), [frames, dim], hop, halo)
        }
        Step::Sum { frames, .. } => {
            tile.map(zero_outside(frames)).map(|_, x| Complex::new(x.re.total(), x.im.total()))
        }
    }
}

/// The radix of the pass's first stage, if that takes its points evenly spaced.
fn first_radix(pass: &Pass) -> Option<usize> {
    let recipe = pass
        .body
        .iter()
        .find_map(|step| if let Step::Dft { recipe, .. } = step { Some(recipe) } else { None });
    if let Some(Recipe::Stockham(radices)) = recipe { radices.first().copied() } else { None }
}

/// Multiplies each line by a square matrix. One thread takes the line, as it would a butterfly.
fn matrix<'b>(tile: Tile<'b>, dim: usize, entries: &[f64]) -> Tile<'b> {
    let len = tile.shape().len(dim);
    let (shape, lines) = into_butterflies(tile, dim, len, len);
    let builder = &shape.context.builder;
    let mut points = Vec::new();
    for Group { place, values } in lines {
        for (k, row) in entries.chunks(len).enumerate() {
            let terms = std::iter::zip(&values, row).map(|(&x, &entry)| x * entry);
            let sum = terms.fold(Complex::zero(builder), |sum, term| sum + term);
            points.push((place.moved(dim, builder.index(k)), sum));
        }
    }
    shape.holding(points)
}
