//! The steps between a pass's load and its store.

use prismfft_plan::schedule::{Pass, Recipe, Side, Step};

use super::bluestein::bluestein;
use super::global::Global;
use super::position::is_inside;
use super::rader::rader;
use super::stockham::{assign_butterflies, stockham};
use super::tile::{Extent, Group, Place, Tile};
use super::twiddle::twiddles;
use super::{formula, real, sums};
use crate::build::{Complex, Index};

/// Applies a step. `origin` is the position of the tile in the whole array.
pub fn apply<'b>(tile: &mut Tile<'b>, step: &'b Step, pass: &'b Pass, origin: &'b [Index<'b>]) {
    let context = tile.context;
    let in_array = move |place: &Place<'b>, digits: &[(usize, usize)]| {
        digits.iter().fold(place.sum(digits), |sum, &(dim, weight)| sum + origin[dim] * weight)
    };
    // Formulas may have made anything of the frames beyond the array.
    let zero_outside = |frames: usize| {
        move |place: &Place<'b>, x: Complex<'b>| {
            let position = origin[frames] + place.at[frames];
            x.when(
                is_inside(context, pass, (Side::Load, frames), position),
                Complex::zero(&context.builder),
            )
        }
    };
    match *step {
        Step::Dft { dim, ref recipe } => dft(tile, dim, recipe),
        Step::Twiddle { order, bin, ref sample } => {
            twiddle(tile, order, move |place| {
                (in_array(place, sample), in_array(place, &[(bin, 1)]))
            });
        }
        Step::Multiply { ref table, ref entry } => {
            tile.update_each(move |place, x| x * context.lookup(table, in_array(place, entry)));
        }
        Step::Formula(ref between) => {
            let global = Global::new(context, pass, &between.formula, between.packed_axis());
            tile.update_each(move |place, x| {
                formula::between(&global, (between, &pass.dims), origin, place, x)
            });
        }
        Step::Conjugate => tile.update_each(|_, x| x.conj()),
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
            tile.update_each(zero_outside(frames));
            sums::overlap_add(tile, [frames, dim], hop, halo);
        }
        Step::Sum { frames, .. } => {
            tile.update_each(zero_outside(frames));
            tile.update_each(|_, x| Complex::new(x.re.total(), x.im.total()));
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

fn matrix(tile: &mut Tile, dim: usize, entries: &[f64]) {
    let (len, builder) = (tile.extents[dim].len, &tile.context.builder);
    let mut points = Vec::new();
    for Group { place, values } in assign_butterflies(tile, dim, len, len) {
        for (k, row) in entries.chunks(len).enumerate() {
            let terms = std::iter::zip(&values, row).map(|(&x, &entry)| x * entry);
            let sum = terms.fold(Complex::zero(builder), |sum, term| sum + term);
            points.push((place.moved(dim, builder.index(k)), sum));
        }
    }
    tile.hold((dim, len), points);
}

pub fn dft(tile: &mut Tile, dim: usize, recipe: &Recipe) {
    match recipe {
        Recipe::Stockham(radices) => stockham(tile, dim, radices),
        Recipe::Rader { radices } => rader(tile, dim, radices),
        Recipe::Bluestein { radices, .. } => bluestein(tile, dim, radices),
        Recipe::Split(first, second) => cooley_tukey(tile, dim, first, second),
    }
}

/// Views the line as a matrix, and transforms its columns and then its rows.
fn cooley_tukey(tile: &mut Tile, dim: usize, first: &Recipe, second: &Recipe) {
    let (rows, columns) = (first.length(), second.length());
    let across = tile.extents.len();
    let whole = tile.extents[dim];
    let [load, store] = whole.strides;
    tile.gather(move |place| [joined(place, dim, [columns, 1])], |_, [x]| x);
    tile.extents[dim] = Extent { len: rows, strides: [load * columns, store] };
    tile.extents.push(Extent { len: columns, strides: [load, store * rows] });

    dft(tile, dim, first);
    tile.defer();
    twiddle(tile, whole.len as u64, move |place| (place.at[across], place.at[dim]));
    dft(tile, across, second);

    tile.scatter((dim, whole.len), |place| joined(place, dim, [1, rows]));
    tile.extents.pop();
    tile.extents[dim] = whole;
}

/// Folds the last dimension into `dim`, with a weight for each of the two.
fn joined<'b>(place: &Place<'b>, dim: usize, weights: [usize; 2]) -> Place<'b> {
    let last = place.at.len() - 1;
    let mut joined = place.moved(dim, place.sum(&[(dim, weights[0]), (last, weights[1])]));
    joined.at.pop();
    joined
}

fn twiddle<'b>(
    tile: &mut Tile<'b>,
    order: u64,
    digits: impl Fn(&Place<'b>) -> (Index<'b>, Index<'b>) + 'b,
) {
    let context = tile.context;
    tile.update(move |places, values| {
        let roots = twiddles(context, order, &places.iter().map(digits).collect::<Vec<_>>());
        values.into_iter().zip(roots).map(|(x, w)| x * w).collect()
    });
}
