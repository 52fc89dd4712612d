//! Rewrites every reduction as views, products and sums of a few terms.
//!
//! A long sum becomes a tree, each level of which is short enough to be written out in a formula.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Budget;
use crate::pipeline::{Band, Expr, Op, Padding, Pointwise, View};
use crate::schedule::Combination;
use crate::{Factors, Graph, Pipeline, Result};

/// The terms that one thread adds up. The levels above the first move a fifteenth as much as it does.
const MOST_TERMS: usize = 16;

/// The same graph without its empty outputs, and with only short reductions but for `on_chip`.
/// Those keep their order.
pub fn expanded(
    graph: &Graph,
    on_chip: &BTreeMap<usize, Combination>,
    budget: &Budget,
) -> Result<Graph> {
    let pipeline = Pipeline::with_tables_of(graph);
    let mut values: Vec<Expr> = Vec::new();
    for (id, node) in graph.nodes.iter().enumerate() {
        let args = Vec::from_iter(node.args.iter().map(|&arg| values[arg]));
        values.push(match node.op {
            _ if node.count() == 0 => pipeline.scalar(0.0),
            _ if on_chip.contains_key(&id) => combined(args[0], &on_chip[&id], &node.shape, budget),
            Op::Detrend { axis } => {
                args[0] - tree(args[0], axis, Pointwise::Add) * (node.shape[axis] as f64).recip()
            }
            Op::Reduce { axis, with } => tree(args[0], axis, with),
            Op::Banded { axis, ref matrix } => banded(args[0], axis, matrix),
            Op::OverlapAdd { axis, hop } => overlap_add(args[0], axis, hop, &node.shape),
            _ => pipeline.copy(node, &args),
        });
    }
    pipeline.graph()
}

/// A reduction to this shape, as far as it goes on chip, and what is then left of it.
fn combined<'p>(
    x: Expr<'p>,
    combination: &Combination,
    shape: &[usize],
    budget: &Budget,
) -> Expr<'p> {
    let mut own = x.shape();
    let on_chip = |shape| x.then(Op::Combine(combination.clone()), shape, x.is_complex());
    match *combination {
        Combination::Detrend { .. } | Combination::Banded { .. } => on_chip(shape.to_vec()),
        Combination::OverlapAdd { axis, hop } => {
            let (blocks, mut joined) = (shape[axis].div_ceil(hop), shape.to_vec());
            own.splice(axis..axis + 2, [blocks, hop]);
            joined[axis] = blocks * hop;
            on_chip(own).view(View::Join { axis }, joined).slice(axis as isize, ..shape[axis])
        }
        Combination::Sum { axis } => {
            let terms = own.iter().product::<usize>() / budget.busy_points;
            own[axis] = own[axis].div_ceil(terms.clamp(2, MOST_TERMS));
            tree(on_chip(own), axis, Pointwise::Add)
        }
    }
}

/// Reduces an axis to one point.
fn tree(mut x: Expr, axis: usize, with: Pointwise) -> Expr {
    let padding = if with == Pointwise::Add { Padding::Zero } else { Padding::Edge };
    while x.shape()[axis] != 1 {
        let len = x.shape()[axis];
        let left = len.div_ceil(MOST_TERMS).max(1);
        x = x
            .pad(axis as isize, 0, len.next_multiple_of(left) - len, padding)
            .reduced(axis, left, with);
    }
    x
}

/// Adds up the axis after this one, which counts terms.
fn sum_of_terms(terms: Expr, axis: usize) -> Expr {
    tree(terms, axis + 1, Pointwise::Add).squeeze([axis as isize + 1])
}

fn banded<'p>(x: Expr<'p>, axis: usize, matrix: &Band) -> Expr<'p> {
    let (starts, widths): (Vec<u32>, Vec<u32>) =
        matrix.stretches().map(|stretch| (stretch.start as u32, stretch.len() as u32)).unzip();
    let (rows, width) = (starts.len(), matrix.width());
    let row = |(row, &start)| (0..width).map(move |term| matrix.entry(row, start as usize + term));
    let weights = Factors::real([rows, width], starts.iter().enumerate().flat_map(row));

    let mut shape = x.shape();
    shape.splice(axis..=axis, [rows, width]);
    let terms =
        x.view(View::Bands { axis, starts: Arc::from(starts), widths: Arc::from(widths) }, shape);
    sum_of_terms(terms * terms.along(axis + 1, x.pipeline().constant(weights)), axis)
}

fn overlap_add<'p>(frames: Expr<'p>, axis: usize, hop: usize, shape: &[usize]) -> Expr<'p> {
    let (len, mut shape) = (frames.shape()[axis + 1], shape.to_vec());
    if hop == len {
        return frames.view(View::Join { axis }, shape);
    }
    shape.insert(axis + 1, len.div_ceil(hop));
    sum_of_terms(frames.view(View::Overlaps { axis, hop }, shape), axis)
}
