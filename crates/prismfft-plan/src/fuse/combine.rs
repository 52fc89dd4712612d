//! Finds the reductions that are small enough to share the pass of the transform next to them.

use std::collections::BTreeMap;

use super::Budget;
use crate::numbers::largest_prime_factor;
use crate::pipeline::{Op, Pointwise};
use crate::schedule::Combination;
use crate::{Graph, Kind};

/// A thread reads a whole row of a band by itself. This holds 128 mel bands over 2048 points.
const WIDEST_BAND: usize = 64;
/// A band with more padded entries for each point than this is more work than the transform.
const MOST_ENTRIES_FOR_A_POINT: usize = 12;
/// Each point of an overlap-add reads this many frames at most.
const MOST_OVERLAPS: usize = 16;
/// Shorter lines leave a thread several, whose sums it does faster by itself.
const SHORTEST_LINE: usize = 8;

/// What each such node would become. Whether its region can take it shows only later.
pub fn candidates(graph: &Graph, budget: &Budget) -> BTreeMap<usize, Combination> {
    // For each node, the transform from which it follows point by point.
    let mut sources: Vec<Option<usize>> = Vec::new();
    let mut found = BTreeMap::new();
    for (id, node) in graph.nodes.iter().enumerate() {
        let source = node.args.iter().filter_map(|&arg| sources[arg]).max();
        let line = source.and_then(|transform| line_of(graph, transform, budget));
        found.extend(combination(graph, id, line, budget).map(|each| (id, each)));
        sources.push(match node.op {
            Op::Transform { .. } => Some(id),
            Op::Pointwise(_) => source,
            _ => None,
        });
    }
    found
}

/// The axis of a transform that one tile can do, and the points that a line takes there.
pub fn line_of(graph: &Graph, transform: usize, budget: &Budget) -> Option<(usize, usize)> {
    let (kind, &[axis], shape) = graph.transform(transform) else { return None };
    let (len, prime) = (shape[axis], largest_prime_factor(shape[axis]));
    let is_packed = matches!(kind, Kind::Rfft | Kind::Irfft) && len.is_multiple_of(2);
    let points = if is_packed { len / 2 } else { len };
    // Bluestein's algorithm pads.
    let room = if prime > budget.largest_radix { 2 * points } else { points };
    let fits = room <= budget.tile_points && prime <= budget.largest_joined_prime;
    (fits && len >= SHORTEST_LINE && !kind.is_trig()).then_some((axis, room))
}

fn combination(
    graph: &Graph,
    id: usize,
    line: Option<(usize, usize)>,
    budget: &Budget,
) -> Option<Combination> {
    let node = &graph.nodes[id];
    let from = &graph.nodes[*node.args.first().filter(|_| node.count() > 0)?].shape;
    match (&node.op, line) {
        (&Op::Detrend { axis }, _) if budget.tile_points > 0 => Some(Combination::Detrend { axis }),
        (&Op::Banded { axis, ref matrix }, Some((own, _))) => {
            let is_narrow = matrix.width() <= WIDEST_BAND
                && node.shape[axis] * matrix.width() <= MOST_ENTRIES_FOR_A_POINT * from[axis];
            let is_suited = axis == own && is_narrow && node.shape[axis] <= from[axis];
            is_suited.then(|| Combination::Banded { axis, matrix: matrix.clone() })
        }
        (&Op::OverlapAdd { axis, hop }, Some((own, room))) => {
            let overlaps = from[axis + 1].div_ceil(hop);
            // More than half of a tile's frames are then its own.
            let fits = (2 * overlaps - 1) * room <= budget.tile_points;
            (axis + 1 == own && fits && (2..=MOST_OVERLAPS).contains(&overlaps))
                .then_some(Combination::OverlapAdd { axis, hop })
        }
        (&Op::Reduce { axis, with: Pointwise::Add }, Some((own, _))) => {
            (axis != own && from[axis] > 1).then_some(Combination::Sum { axis })
        }
        _ => None,
    }
}
