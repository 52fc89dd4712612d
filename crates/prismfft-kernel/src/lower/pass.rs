//! Lowers one pass: load a tile, apply the body, store.

use prismfft_plan::schedule::{Pass, Side, Step, Wavefront};

use super::global::Global;
use super::position::length;
use super::tile::{Extent, Request, Tile};
use super::{Context, body, maps};
use crate::build::Index;

/// If a store's formula loads too, this many points do so before any is stored. Otherwise each would
/// wait for memory by itself.
const POINTS_IN_FLIGHT: usize = 8;

/// Where the stored tile of this workgroup starts. Consecutive workgroups take neighbours in memory.
fn origin<'b>(context: &'b Context, pass: &'b Pass) -> Vec<Index<'b>> {
    let columns = &pass.tiling.columns;
    let mut origin = vec![context.builder.index(0); pass.dims.len()];
    // A run may have fewer tiles of the batch than take turns in the plan.
    let turns = match pass.interleaved_tiles() {
        1 => context.builder.index(1),
        most => (context.builder.items() + (columns[0] - 1)).div_rem(columns[0]).0.at_most(most),
    };
    let (mut rest, turn) = context.builder.workgroup().div_rem_by(turns);
    for dim in pass.memory_order(Side::Load).into_iter().filter(|&dim| dim > 0) {
        let (higher, tile) = match pass.variable_tiles(dim) {
            Some(tiles) => rest.div_rem_by(length(context, pass, &tiles)),
            None => rest.div_rem(pass.tiles_along(dim, columns)),
        };
        (rest, origin[dim]) = (higher, tile * pass.extent(Side::Store, dim, columns));
    }
    origin[0] = (rest * turns + turn) * columns[0];
    origin
}

/// The same where the workgroups go block by block.
fn origin_in_block<'b>(
    context: &'b Context,
    pass: &Pass,
    (wavefront, number): &(Wavefront, usize),
) -> Vec<Index<'b>> {
    let (columns, cut) = (&pass.tiling.columns, wavefront.dims[*number]);
    let mut origin = vec![context.builder.index(0); pass.dims.len()];
    let (block, mut rest) = context.builder.workgroup().div_rem(wavefront.tiles[*number]);
    for dim in pass.memory_order(Side::Load).into_iter().filter(|&dim| dim > 0 || cut == 0) {
        let tiles = if dim == cut {
            wavefront.width / columns[cut]
        } else {
            pass.tiles_along(dim, columns)
        };
        let (higher, tile) = rest.div_rem(tiles);
        (rest, origin[dim]) = (higher, tile * pass.extent(Side::Store, dim, columns));
    }
    let (items, planes) = block.div_rem(wavefront.blocks_per_item);
    origin[0] = origin[0] + items * wavefront.items_per_block();
    origin[cut] = origin[cut] + planes * wavefront.width;
    origin
}

/// Where the tile of this workgroup starts as it is loaded, and as it is stored.
pub fn origins<'b>(context: &'b Context, pass: &'b Pass) -> [Vec<Index<'b>>; 2] {
    let origin = match &context.wavefront {
        Some(place) => origin_in_block(context, pass, place),
        None => origin(context, pass),
    };
    let mut loaded =
        Vec::from_iter(origin.iter().zip(0..).map(|(&start, dim)| start - pass.halo(dim)));
    if let Some(&Step::Sum { frames, terms }) = pass.body.last() {
        let sums = match pass.variable_length(Side::Store, frames) {
            Some(sums) => length(context, pass, &sums),
            None => context.builder.index(pass.dims[frames].store.len),
        };
        loaded[frames] = loaded[frames] + context.builder.iteration(terms) * sums;
    }
    [loaded, origin]
}

/// Writes the code of a pass.
pub fn write<'b>(context: &'b Context, pass: &'b Pass, [origin, end]: &'b [Vec<Index<'b>>; 2]) {
    let tiling = &pass.tiling;
    let extent = |dim: usize| Extent {
        len: pass.extent(Side::Load, dim, &tiling.columns),
        strides: [Side::Load, Side::Store].map(|side| pass.stride(side, dim)),
    };
    let source = Global::at(context, pass, Side::Load);
    let load = move |request: Request<'b>| {
        let spots = request.places.iter().map(|place| source.spot(Side::Load, origin, place));
        spots.map(|spot| maps::load(&source, &pass.load.maps, &spot)).collect()
    };
    let extents = (0..pass.dims.len()).map(extent).collect();
    let mut tile = Tile::new(context, extents, tiling.threads, tiling.exchange, Box::new(load));

    if tiling.staged_load
        || (pass.load.formula.callbacks().next().is_some() && asks_twice(&pass.body))
    {
        tile.coalesce();
        tile.defer();
    }
    for step in &pass.body {
        body::apply(&mut tile, step, pass, origin);
    }
    let channels = pass.texel_dim().map_or(1, |dim| tile.extents[dim].len);
    match pass.texel_dim() {
        Some(dim) => tile.bundle(dim),
        None if tiling.staged_store => tile.coalesce(),
        None => {}
    }

    let destination = Global::at(context, pass, Side::Store);
    let together =
        channels * if pass.store.formula.loads().next().is_some() { POINTS_IN_FLIGHT } else { 1 };
    let is_complete = context.builder.iteration(pass.iterations()).is(pass.iterations() - 1);
    for points in tile.take_points().chunks(together) {
        for &(ref place, x) in points {
            maps::store(
                &destination,
                &pass.store.maps,
                &destination.spot(Side::Store, end, &place.clone().only_if(is_complete)),
                x,
            );
        }
        destination.flush(channels, points.len());
    }
    if pass.iterations() > 1 {
        context.release_workgroup_memory();
    }
}

/// Whether the first step to ask for points asks for some of them twice.
fn asks_twice(body: &[Step]) -> bool {
    let twice = |step: &Step| match step {
        Step::Dft { recipe, .. } if recipe.length() > 1 => Some(false),
        Step::Matrix { .. } => Some(false),
        Step::RealSplit { .. } | Step::RealMerge { .. } | Step::RestoreMirror { .. } => Some(true),
        _ => None,
    };
    body.iter().find_map(twice).unwrap_or(false)
}

/// An identifier for the kernel of pass `number`, such as `pass0_dft64x8`.
pub fn name(number: usize, pass: &Pass) -> String {
    let length = |step: &Step| match step {
        Step::Dft { recipe, .. } => Some(recipe.length().to_string()),
        Step::Matrix { entries, .. } => Some(entries.len().isqrt().to_string()),
        _ => None,
    };
    match pass.body.iter().filter_map(length).collect::<Vec<_>>().join("x") {
        lengths if lengths.is_empty() => format!("pass{number}_copy"),
        lengths => format!("pass{number}_dft{lengths}"),
    }
}
