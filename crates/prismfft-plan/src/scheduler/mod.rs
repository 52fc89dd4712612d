//! From a graph to a schedule. `search` goes through these in order:
//!
//! | modules | job |
//! |---|---|
//! | `sections`, `axes`, `footprints` | Fuse the graph, and find its batch. |
//! | `algorithms`, and from there `fourier`, `four_step`, `factorisations`, `bluestein`, `trig`, `sequence`, `combined`, `view_maps` | Shortlist *chains* of passes for each section, by a rough estimate. |
//! | `buffers` | Give each chain its buffers, which makes it an *outline*. |
//! | `columns`, `tiling`, `recipes` | List the ways to tile each pass. |
//! | `stages`, `workgroup`, `exchanges`, `registers`, `traffic` | Count the work of each. |
//! | `cost`, `weights` | Turn that into cycles, and so rank them. |
//!
//! Where the data outgrows the cache, `launches`, `wavefront`, `blocks` and `wavefront_cost` then rank
//! the ways in which neighbouring passes can share a launch.

mod algorithms;
mod axes;
mod blocks;
mod bluestein;
mod buffers;
mod chain;
mod chip;
mod columns;
mod combined;
mod cost;
mod exchanges;
mod factorisations;
mod footprints;
mod four_step;
mod fourier;
mod function;

mod launches;
mod planner;
mod recipes;
mod registers;
mod search;
mod sections;
mod sequence;
mod stage;
mod stages;
mod tiling;
mod traffic;
mod trig;
mod view_maps;
mod wavefront;
mod wavefront_cost;
mod weights;
mod workgroup;

pub use cost::Work;
pub use function::function;
pub use search::Search;
pub use wavefront::{MARGINS, Partition, TiledWavefront};
pub use wavefront_cost::WavefrontWork;
pub use weights::Weights;

use crate::{Choices, Graph, Result, Schedule, Target};

/// A wavefront takes twice as long to compile, so it must promise less than this share of the time.
const WAVEFRONT_SHARE: f64 = 0.982;

/// The schedule that the cost model expects to be fastest.
pub fn schedule(graph: &Graph, target: &Target, choices: &Choices) -> Result<Schedule> {
    Ok(fastest(graph, target, choices)?.1)
}

/// The cycles that the cost model expects of the fastest schedule, and that schedule.
pub fn fastest(graph: &Graph, target: &Target, choices: &Choices) -> Result<(f64, Schedule)> {
    let search = Search::new(graph, target, choices)?;
    let mut best = search.without_wavefronts()?;
    if search.tries_wavefronts(&best.1) {
        let mut to_beat =
            if choices.wavefronts == Some(true) { f64::INFINITY } else { best.0 * WAVEFRONT_SHARE };
        for outline in search.outlines()? {
            if let Some(shared) = search.with_wavefronts(&outline, to_beat) {
                (to_beat, best) = (shared.0, shared);
            }
        }
    }
    Ok(best)
}
