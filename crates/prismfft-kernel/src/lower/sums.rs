//! The steps that add up points of a tile: a mean, a banded matrix, an overlap-add.

use std::iter::zip;

use prismfft_plan::Table;
use prismfft_plan::pipeline::Band;
use prismfft_plan::schedule::Side;

use super::coords::{Point, Request, TileCoords};
use super::exchange::Exchanger;
use super::thread_mapping::ThreadMapping;
use super::tile::{Group, Grouping, Tile, TileShape};
use crate::build::{Complex, Real};

/// The terms that a thread adds up at each level of a mean. Each level costs two barriers.
const TERMS_OF_A_LEVEL: usize = 16;

/// A point, and its weight in a sum.
type WeightedTerm<'b> = (TileCoords<'b>, Real<'b>);

/// Subtracts the mean of each line. Threads take the points that butterflies of `radix` will want.
pub fn detrend<'b>(tile: Tile<'b>, dim: usize, packed: bool, radix: Option<usize>) -> Tile<'b> {
    let len = tile.shape().len(dim);
    let count = len.div_ceil(radix.unwrap_or(TERMS_OF_A_LEVEL));
    let members = |place: &TileCoords<'b>| spaced(place, dim, count, len);
    let (shape, groups) = tile.into_groups(Grouping { dim, count, is_strided: true }, members);
    let totals = line_totals(&shape.resized(dim, count), &groups, dim, packed);

    let mut points = Vec::new();
    for (group, (_, total)) in zip(groups, totals) {
        let mean = match packed {
            true => Complex::new(total.re, total.re) * (0.5 / len as f64),
            false => total * (len as f64).recip(),
        };
        let places = members(&group.place);
        points.extend(zip(places, group.values.into_iter().map(|x| x - mean.materialised())));
    }
    shape.holding(points)
}

/// For each group, the sum of its whole line, by a tree. `shape` has one point for each group.
fn line_totals<'b>(
    shape: &TileShape<'b>,
    groups: &[Group<'b>],
    dim: usize,
    packed: bool,
) -> Vec<Point<'b>> {
    let builder = &shape.context.builder;
    let own_total = |group: &Group<'b>| {
        let total = pairwise(&group.values);
        (group.place.clone(), if packed { Complex::from_real(total.re + total.im) } else { total })
    };
    let mut partial = Vec::from_iter(groups.iter().map(own_total));
    let (order, one) = (shape.memory_order(Side::Store), Real::constant(builder, 1.0));
    let mut left = shape.len(dim);
    while left > 1 {
        let next = left.div_ceil(TERMS_OF_A_LEVEL);
        // At the last level every thread needs the result, and so works it out.
        let places = match next {
            1 => groups.iter().map(|group| group.place.moved(dim, builder.index(0))).collect(),
            _ => thread_places(&shape.resized(dim, next), &order),
        };
        let terms = |place: &TileCoords<'b>| {
            let place =
                if next > 1 { place.clone().only_if(place.is_active) } else { place.clone() };
            spaced(&place, dim, next, left).into_iter().map(|term| (term, one)).collect()
        };
        partial = sums(&shape.resized(dim, left).exchanger(), &partial, &order, places, terms);
        left = next;
    }
    partial
}

/// Multiplies each line by a matrix.
pub fn banded<'b>(tile: Tile<'b>, dim: usize, matrix: &Band) -> Tile<'b> {
    let (context, stretches) = (tile.shape().context, Vec::from_iter(matrix.stretches()));
    let rows = stretches.len();
    let width =
        |rows: &[std::ops::Range<usize>]| rows.iter().map(|row| row.len()).max().unwrap_or(0);
    let starts = Table::Integers(stretches.iter().map(|row| row.start as u32).collect());
    let widths = Table::Integers(stretches.iter().map(|row| row.len() as u32).collect());
    // Neighbouring rows lie side by side, with the weights of two terms in each entry.
    let entries = (0..width(&stretches)).step_by(2).flat_map(|term| {
        (0..rows).zip(&stretches).map(move |(row, stretch)| {
            [term, term + 1].map(|term| matrix.entry(row, stretch.start + term).to_bits())
        })
    });
    let weights = Table::Numbers(entries.collect());

    let result = tile.shape().resized(dim, rows);
    combine(tile, result, |place| {
        let row = place.at[dim];
        let [start, len] = [&starts, &widths].map(|table| context.lookup_position(table, row));
        let term = |term: usize| {
            let weight = *context.lookup(&weights, row + term / 2 * rows).part_mut(term % 2);
            (place.moved(dim, start + term).only_if(!len.is_below(term + 1)), weight)
        };
        // The code has as many terms as the widest of the rows that this round can reach.
        let reached = row.split_offset().1..row.bound().min(rows);
        (0..width(&stretches[reached])).map(term).collect()
    })
}

/// Block `b` of the result takes `hop` points from frame `b`, and as many from each of the `halo`
/// before it. The tile's first frames are that halo.
pub fn overlap_add<'b>(
    tile: Tile<'b>,
    [frames, dim]: [usize; 2],
    hop: usize,
    halo: usize,
) -> Tile<'b> {
    let shape = tile.shape();
    let (len, one) = (shape.len(dim), Real::constant(&shape.context.builder, 1.0));
    let blocks = shape.resized(frames, shape.len(frames) - halo).resized(dim, hop);
    combine(tile, blocks, |place| {
        let terms = spaced(place, dim, hop, len).into_iter().enumerate();
        terms
            .map(|(age, term)| (term.moved(frames, place.at[frames] + (halo - age)), one))
            .collect()
    })
}

/// A place and those `spacing` apart after it, in a line of `len` points.
fn spaced<'b>(
    first: &TileCoords<'b>,
    dim: usize,
    spacing: usize,
    len: usize,
) -> Vec<TileCoords<'b>> {
    let positions = (0..len).step_by(spacing).map(|distance| first.at[dim] + distance);
    positions.map(|at| first.moved(dim, at).only_if(at.is_below(len))).collect()
}

fn pairwise<'b>(terms: &[Complex<'b>]) -> Complex<'b> {
    match terms.split_at(terms.len() / 2) {
        ([], [only]) => *only,
        (first, second) => pairwise(first) + pairwise(second),
    }
}

/// A tile of the shape `result`, each of whose points is a weighted sum of points of this one.
fn combine<'b>(
    tile: Tile<'b>,
    result: TileShape<'b>,
    terms: impl Fn(&TileCoords<'b>) -> Vec<WeightedTerm<'b>>,
) -> Tile<'b> {
    let (shape, held) = tile.into_points();
    let order = shape.memory_order(Side::Store);
    let points = sums(&shape.exchanger(), &held, &order, thread_places(&result, &order), terms);
    result.holding(points)
}

/// The points of a tile that a thread takes, one in each round.
fn thread_places<'b>(shape: &TileShape<'b>, order: &[usize]) -> Vec<TileCoords<'b>> {
    // Blocks keep a thread at one position in its lines, so that it loads their weights once.
    ThreadMapping { lens: &shape.lens(), order, threads: shape.threads }
        .places(&shape.context.builder, false)
}

/// The sum of each place's terms, given the points that the threads hold.
fn sums<'b>(
    exchanger: &Exchanger<'b>,
    held: &[Point<'b>],
    order: &[usize],
    places: Vec<TileCoords<'b>>,
    terms: impl Fn(&TileCoords<'b>) -> Vec<WeightedTerm<'b>>,
) -> Vec<Point<'b>> {
    let numbered = places.iter().enumerate().flat_map(|(sum, place)| {
        terms(place).into_iter().map(move |(term, weight)| (term, (sum, weight)))
    });
    let (wanted, uses): (Vec<_>, Vec<_>) = numbered.unzip();
    let mut totals = vec![Complex::zero(&exchanger.context.builder); places.len()];
    let request = Request { places: wanted, order: order.to_vec(), spacing: None };
    if !uses.is_empty() {
        exchanger.deliver(held, &request, |term, part, x, _| {
            let (sum, weight) = uses[term];
            let total = totals[sum].part_mut(part);
            *total = x.mul_add(weight, *total);
        });
    }
    zip(places, totals).collect()
}
