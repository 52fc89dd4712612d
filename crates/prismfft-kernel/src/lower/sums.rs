//! The steps that add up points of a tile: a mean, a banded matrix, an overlap-add.

use std::iter::zip;

use prismfft_plan::Table;
use prismfft_plan::pipeline::Band;

use super::exchange::Exchanger;
use super::thread_mapping::ThreadMapping;
use super::tile::{Place, Point, Request, Tile};
use crate::build::{Complex, Real};

/// The terms that a thread adds up at each level of a mean. Each level costs two barriers.
const TERMS_OF_A_LEVEL: usize = 16;

/// A point, and its weight in a sum.
type Term<'b> = (Place<'b>, Real<'b>);

/// Subtracts the mean of each line. Threads take the points that butterflies of `radix` will want.
pub fn detrend<'b>(tile: &mut Tile<'b>, dim: usize, packed: bool, radix: Option<usize>) {
    let (len, builder) = (tile.extents[dim].len, &tile.context.builder);
    let count = len.div_ceil(radix.unwrap_or(TERMS_OF_A_LEVEL));
    let groups = tile.assign((dim, count), true, |place| spaced(place, dim, count, len));

    let mut exchanger = tile.exchanger();
    let (order, mut left) = (tile.order(1), count);
    let mut partial: Vec<Point> = Vec::new();
    for group in &groups {
        let total = pairwise(&group.values);
        partial.push((
            group.place.clone(),
            if packed { Complex::from_real(total.re + total.im) } else { total },
        ));
    }
    let one = Real::constant(builder, 1.0);
    while left > 1 {
        exchanger.lens[dim] = left;
        let next = left.div_ceil(TERMS_OF_A_LEVEL);
        // At the last level every thread needs the result, and so works it out.
        let places = match next {
            1 => groups.iter().map(|group| group.place.moved(dim, builder.index(0))).collect(),
            _ => places_of(&exchanger, &order, &[(dim, next)]),
        };
        let terms = |place: &Place<'b>| {
            let place = if next > 1 { place.clone().only_if(place.owned) } else { place.clone() };
            spaced(&place, dim, next, left).into_iter().map(|term| (term, one)).collect()
        };
        (partial, left) = (sums(&exchanger, &partial, &order, places, terms), next);
    }

    let mut points = Vec::new();
    for (group, (_, total)) in zip(groups, partial) {
        let mean = match packed {
            true => Complex::new(total.re, total.re) * (0.5 / len as f64),
            false => total * (len as f64).recip(),
        };
        let places = spaced(&group.place, dim, count, len);
        points.extend(zip(places, group.values.into_iter().map(|x| x - mean.settled())));
    }
    tile.hold((dim, len), points);
}

/// Multiplies each line by a matrix.
pub fn banded<'b>(tile: &mut Tile<'b>, dim: usize, matrix: &Band) {
    let (context, stretches) = (tile.context, Vec::from_iter(matrix.stretches()));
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

    combine(tile, &[(dim, rows)], |place| {
        let row = place.at[dim];
        let [start, len] = [&starts, &widths].map(|table| context.lookup_position(table, row));
        let term = |term: usize| {
            let weight = *context.lookup(&weights, row + term / 2 * rows).part_mut(term % 2);
            (place.moved(dim, start + term).only_if(!len.is_below(term + 1)), weight)
        };
        (0..width(&stretches[row.split_offset().1..row.bound().min(rows)])).map(term).collect()
    });
}

/// Block `b` of the result takes `hop` points from frame `b`, and as many from each of the `halo`
/// before it. The tile's first frames are that halo.
pub fn overlap_add<'b>(tile: &mut Tile<'b>, [frames, dim]: [usize; 2], hop: usize, halo: usize) {
    let (len, blocks) = (tile.extents[dim].len, tile.extents[frames].len - halo);
    let one = Real::constant(&tile.context.builder, 1.0);
    combine(tile, &[(frames, blocks), (dim, hop)], |place| {
        let terms = spaced(place, dim, hop, len).into_iter().enumerate();
        terms
            .map(|(age, term)| (term.moved(frames, place.at[frames] + (halo - age)), one))
            .collect()
    });
}

/// A place and those `spacing` apart after it, in a line of `len` points.
fn spaced<'b>(first: &Place<'b>, dim: usize, spacing: usize, len: usize) -> Vec<Place<'b>> {
    let positions = (0..len).step_by(spacing).map(|distance| first.at[dim] + distance);
    positions.map(|at| first.moved(dim, at).only_if(at.is_below(len))).collect()
}

fn pairwise<'b>(terms: &[Complex<'b>]) -> Complex<'b> {
    match terms.split_at(terms.len() / 2) {
        ([], [only]) => *only,
        (first, second) => pairwise(first) + pairwise(second),
    }
}

/// Gives the tile new lengths along some dimensions, and makes each point the sum of some old ones.
fn combine<'b>(
    tile: &mut Tile<'b>,
    lens: &[(usize, usize)],
    terms: impl Fn(&Place<'b>) -> Vec<Term<'b>>,
) {
    let (held, exchanger, order) = (tile.take_points(), tile.exchanger(), tile.order(1));
    let points = sums(&exchanger, &held, &order, places_of(&exchanger, &order, lens), terms);
    lens.iter().for_each(|&(dim, len)| tile.extents[dim].len = len);
    tile.hold(lens[0], points);
}

/// Each thread's places in a tile that has other lengths along some dimensions.
fn places_of<'b>(
    exchanger: &Exchanger<'b>,
    order: &[usize],
    changes: &[(usize, usize)],
) -> Vec<Place<'b>> {
    let mut lens = exchanger.lens.clone();
    changes.iter().for_each(|&(dim, len)| lens[dim] = len);
    // Blocks keep a thread at one position in its lines, so that it loads their weights once.
    ThreadMapping { lens: &lens, order, threads: exchanger.threads }
        .places(&exchanger.context.builder, false)
}

/// The sum of each place's terms, given the points that the threads hold.
fn sums<'b>(
    exchanger: &Exchanger<'b>,
    held: &[Point<'b>],
    order: &[usize],
    places: Vec<Place<'b>>,
    terms: impl Fn(&Place<'b>) -> Vec<Term<'b>>,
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
