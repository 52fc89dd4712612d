//! Which tile a workgroup takes: from its number to the coordinates of the tile's first point.

use prismfft_plan::schedule::{Pass, Side, Step, Wavefront};

use super::context::Context;
use super::position::length;
use crate::build::Index;

/// Where the stored tile of this workgroup starts. Consecutive workgroups take neighbours in
/// memory.
fn origin<'b>(context: &'b Context, pass: &'b Pass) -> Vec<Index<'b>> {
    let columns = &pass.tiling.columns;
    let mut origin = vec![context.builder.index(0); pass.dims.len()];
    // A run of few items has fewer tiles of the batch to interleave than the plan has.
    let interleaved = match pass.interleaved_tiles() {
        1 => context.builder.index(1),
        most => (context.builder.items() + (columns[0] - 1)).div_rem(columns[0]).0.at_most(most),
    };
    let (mut rest, batch_tile) = context.builder.workgroup().div_rem_by(interleaved);
    for dim in pass.memory_order(Side::Load).into_iter().filter(|&dim| dim > 0) {
        let (higher, tile) = match pass.variable_tiles(dim) {
            Some(tiles) => rest.div_rem_by(length(context, pass, &tiles)),
            None => rest.div_rem(pass.tiles_along(dim, columns)),
        };
        (rest, origin[dim]) = (higher, tile * pass.extent(Side::Store, dim, columns));
    }
    origin[0] = (rest * interleaved + batch_tile) * columns[0];
    origin
}

/// The same in a wavefront, whose workgroups go block by block.
fn origin_in_block<'b>(
    context: &'b Context,
    pass: &Pass,
    (wavefront, number): &(Wavefront, usize),
) -> Vec<Index<'b>> {
    let (columns, split_dim) = (&pass.tiling.columns, wavefront.dims[*number]);
    let mut origin = vec![context.builder.index(0); pass.dims.len()];
    let (block, mut rest) = context.builder.workgroup().div_rem(wavefront.tiles[*number]);
    for dim in pass.memory_order(Side::Load).into_iter().filter(|&dim| dim > 0 || split_dim == 0) {
        let tiles = if dim == split_dim {
            wavefront.width / columns[split_dim]
        } else {
            pass.tiles_along(dim, columns)
        };
        let (higher, tile) = rest.div_rem(tiles);
        (rest, origin[dim]) = (higher, tile * pass.extent(Side::Store, dim, columns));
    }
    let (items, planes) = block.div_rem(wavefront.blocks_per_item);
    origin[0] = origin[0] + items * wavefront.items_per_block();
    origin[split_dim] = origin[split_dim] + planes * wavefront.width;
    origin
}

/// Where the tile of this workgroup starts as it is loaded, and as it is stored. They differ by the
/// halo of an overlap-add, or by the iteration of a sum.
pub fn origins<'b>(context: &'b Context, pass: &'b Pass) -> [Vec<Index<'b>>; 2] {
    let origin = match &context.wavefront {
        Some(place) => origin_in_block(context, pass, place),
        None => origin(context, pass),
    };
    let mut loaded =
        Vec::from_iter(origin.iter().zip(0..).map(|(&start, dim)| start - pass.halo(dim)));
    // Each iteration of a sum loads the frames that follow those of the one before.
    if let Some(&Step::Sum { frames, terms }) = pass.body.last() {
        let sums = match pass.variable_length(Side::Store, frames) {
            Some(sums) => length(context, pass, &sums),
            None => context.builder.index(pass.dims[frames].store.len),
        };
        loaded[frames] = loaded[frames] + context.builder.iteration(terms) * sums;
    }
    [loaded, origin]
}
