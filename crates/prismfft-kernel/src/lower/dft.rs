//! A DFT inside a tile, by whichever algorithm its recipe names.

use prismfft_plan::schedule::Recipe;

use super::bluestein::bluestein;
use super::coords::TileCoords;
use super::rader::rader;
use super::stockham::stockham;
use super::tile::{Tile, TileDim};
use super::twiddle::twiddles;
use crate::build::Index;

/// The forward DFT of every line along `dim`.
pub fn dft<'b>(tile: Tile<'b>, dim: usize, recipe: &Recipe) -> Tile<'b> {
    match recipe {
        Recipe::Stockham(radices) => stockham(tile, dim, radices),
        Recipe::Rader { radices } => rader(tile, dim, radices),
        Recipe::Bluestein { radices, .. } => bluestein(tile, dim, radices),
        Recipe::Split(first, second) => cooley_tukey(tile, dim, first, second),
    }
}

/// Views each line as a matrix: DFTs down its columns, twiddles, and DFTs along its rows. Samples
/// are numbered row by row, and bins column by column.
fn cooley_tukey<'b>(tile: Tile<'b>, dim: usize, first: &Recipe, second: &Recipe) -> Tile<'b> {
    let (rows, columns) = (first.length(), second.length());
    let lines = tile.shape().clone();
    let TileDim { len, load_stride, store_stride } = lines.dims[dim];
    // `dim` now counts the rows, and a new last dimension the columns.
    let (mut matrices, across) = (lines.clone(), lines.dims.len());
    matrices.dims[dim] = TileDim { len: rows, load_stride: load_stride * columns, store_stride };
    matrices.dims.push(TileDim { len: columns, load_stride, store_stride: store_stride * rows });

    let tile = tile.gather(matrices, move |place| [in_line(place, dim, [columns, 1])], |_, [x]| x);
    // The twiddles are applied after the exchange, by the threads of the second DFT.
    let tile = dft(tile, dim, first).deferred();
    let tile = twiddle(tile, len as u64, move |place| (place.at[across], place.at[dim]));
    dft(tile, across, second).scatter(lines, |place| in_line(place, dim, [1, rows]))
}

/// Where an entry of such a matrix lies in its line, given the weights of its row and its column.
fn in_line<'b>(entry: &TileCoords<'b>, dim: usize, [row, column]: [usize; 2]) -> TileCoords<'b> {
    let across = entry.at.len() - 1;
    let mut place = entry.moved(dim, entry.sum(&[(dim, row), (across, column)]));
    place.at.pop();
    place
}

/// Multiplies each point by `root(order, sample * bin)`, where `digits` gives its sample and bin.
pub fn twiddle<'b>(
    tile: Tile<'b>,
    order: u64,
    digits: impl Fn(&TileCoords<'b>) -> (Index<'b>, Index<'b>) + 'b,
) -> Tile<'b> {
    let context = tile.shape().context;
    tile.map_together(move |places, values| {
        let roots = twiddles(context, order, &places.iter().map(digits).collect::<Vec<_>>());
        values.into_iter().zip(roots).map(|(x, w)| x * w).collect()
    })
}
