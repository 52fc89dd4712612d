//! Lowers one pass: load a tile, apply the body, store.

use prismfft_plan::schedule::{Pass, Side, Step};

use super::context::Context;
use super::global::Global;
use super::origin::origins;
use super::tile::{Tile, TileDim, TileShape};
use super::{body, maps};
use crate::build::Index;
use crate::ir::{Memory, Op};

/// If a store's formula also loads, the loads of this many points are emitted before their stores.
/// Otherwise each point would wait for memory by itself.
const POINTS_IN_FLIGHT: usize = 8;

/// The operations of a pass, and the memories that they use.
pub fn code(context: Context, pass: &Pass) -> (Vec<Op>, Vec<Memory>) {
    let [loaded_origin, stored_origin] = origins(&context, pass);
    let tile = load(&context, pass, &loaded_origin);
    let tile =
        pass.body.iter().fold(tile, |tile, step| body::apply(tile, step, pass, &loaded_origin));
    store(tile, pass, &stored_origin);
    if pass.iterations() > 1 {
        context.release_workgroup_memory();
    }
    context.finish()
}

/// The tile at `origin`. Unless the load is staged, the first step loads the points that it wants.
fn load<'b>(context: &'b Context, pass: &'b Pass, origin: &'b [Index<'b>]) -> Tile<'b> {
    let tiling = &pass.tiling;
    let dim = |dim: usize| TileDim {
        len: pass.extent(Side::Load, dim, &tiling.columns),
        load_stride: pass.stride(Side::Load, dim),
        store_stride: pass.stride(Side::Store, dim),
    };
    let dims = (0..pass.dims.len()).map(dim).collect();
    let shape = TileShape { context, dims, threads: tiling.threads, exchange: tiling.exchange };
    let source = Global::at(context, pass, Side::Load);
    let tile = shape.loading(move |place| {
        maps::load(&source, &pass.load.maps, &source.coords(Side::Load, origin, place))
    });
    // Staging loads each point once, and so spares a callback a second call for it.
    let repeats_calls = pass.load.formula.callbacks().next().is_some() && asks_twice(&pass.body);
    if tiling.staged_load || repeats_calls { tile.coalesced().deferred() } else { tile }
}

fn store<'b>(tile: Tile<'b>, pass: &'b Pass, origin: &[Index<'b>]) {
    let (channels, tile) = match pass.texel_dim() {
        Some(dim) => (tile.shape().len(dim), tile.in_whole_lines(dim)),
        None if pass.tiling.staged_store => (1, tile.coalesced()),
        None => (1, tile),
    };
    let context = tile.shape().context;
    let destination = Global::at(context, pass, Side::Store);
    let in_flight = if pass.store.formula.loads().next().is_some() { POINTS_IN_FLIGHT } else { 1 };
    // A sum is stored in its last iteration only.
    let is_last = context.builder.iteration(pass.iterations()).is(pass.iterations() - 1);
    for points in tile.into_points().1.chunks(channels * in_flight) {
        let stores = points.iter().flat_map(|(place, x)| {
            let coords = destination.coords(Side::Store, origin, &place.clone().only_if(is_last));
            maps::stores(&destination, &pass.store.maps, &coords, *x)
        });
        destination.store(stores.collect(), channels, points.len());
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
