//! Rewrites every reduction as views, products and sums of a few terms.
//!
//! A long sum becomes a tree, each level of which is short enough to be written out in a formula.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Budget;
use crate::pipeline::{Band, Expr, Length, Op, Padding, Pointwise, View};
use crate::schedule::Combination;
use crate::{Factors, Graph, Kind, Pipeline, Result};

/// The terms that one thread adds up. All further levels together then move a fifteenth as much as
/// the first.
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
            Op::Transform { kind, ref axes, orthogonalize, factor } if budget.splits_axes => {
                axis_by_axis(
                    args[0],
                    kind,
                    axes,
                    orthogonalize,
                    f64::from_bits(factor),
                    &node.shape,
                )
            }
            Op::Detrend { axis } => {
                args[0] - tree(args[0], axis, Pointwise::Add) * (node.shape[axis] as f64).recip()
            }
            Op::Reduce { axis, with } => tree(args[0], axis, with),
            Op::Banded { axis, ref matrix } => banded(args[0], axis, matrix),
            Op::OverlapAdd { axis, hop } => overlap_add(args[0], axis, hop, &node.shape),
            _ => pipeline.copy(node, &args),
        });
        pipeline.check()?;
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
    match *combination {
        Combination::Detrend { .. } | Combination::Banded { .. } => {
            x.then_to(Op::Combine(combination.clone()), shape.to_vec(), None)
        }
        Combination::OverlapAdd { axis, hop } => {
            let (blocks, total) =
                (x.length_of(axis) + (own[axis + 1] - 1) / hop, added_length(x, axis, hop));
            own.splice(axis..axis + 2, [blocks.most(), hop]);
            joined(x.then_to(Op::Combine(combination.clone()), own, Some((axis, blocks))), axis)
                .shortened(axis, total)
        }
        Combination::Sum { axis } => {
            let terms = own.iter().product::<usize>() / budget.busy_points;
            let most = own[axis].div_ceil(terms.clamp(2, MOST_TERMS));
            let terms = own[axis].div_ceil(most);
            own[axis] = most;
            let sums = Some((axis, (x.length_of(axis) + (terms - 1)) / terms));
            tree(x.then_to(Op::Combine(combination.clone()), own, sums), axis, Pointwise::Add)
        }
    }
}

/// An inverse takes the axes in the opposite order, so that it starts where a forward transform
/// ends.
fn axis_by_axis<'p>(
    x: Expr<'p>,
    kind: Kind,
    axes: &[usize],
    orthogonalize: bool,
    factor: f64,
    shape: &[usize],
) -> Expr<'p> {
    let mut order = axes.to_vec();
    if !kind.is_inverse() {
        order.reverse();
    }
    order.iter().fold(x, |x, &axis| {
        let own = kind.along(axis, axes);
        let len = if own == Kind::Irfft { shape[axis] } else { x.shape()[axis] };
        x.scaled_transform(
            own,
            vec![axis],
            len,
            orthogonalize,
            if Some(&axis) == order.last() { factor } else { 1.0 },
        )
    })
}

/// Reduces an axis to one point.
fn tree(mut x: Expr, axis: usize, with: Pointwise) -> Expr {
    let padding = if with == Pointwise::Add { Padding::Zero } else { Padding::Edge };
    // Sums of neighbours keep the length variable, and so do no work beyond it.
    while x.length_of(axis).is_variable() && x.shape()[axis] > MOST_TERMS {
        let groups = (x.length_of(axis) + (MOST_TERMS - 1)) / MOST_TERMS;
        let terms = x.padded(axis, 0, padding, groups * MOST_TERMS);
        let terms = terms.frames(axis as isize, MOST_TERMS, MOST_TERMS);
        x = terms.reduced(axis + 1, 1, with).squeeze([axis as isize + 1]);
    }
    x = x.padded(axis, 0, padding, x.length_of(axis).most().into());
    // After a mistake this is node 0, which has no axes.
    while let Some(&len) = x.shape().get(axis).filter(|&&len| len != 1) {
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
        return joined(frames, axis);
    }
    let all = frames.padded(axis, 0, Padding::Zero, frames.shape()[axis].into());
    shape.insert(axis + 1, len.div_ceil(hop));
    let sums = sum_of_terms(all.view(View::Overlaps { axis, hop }, shape), axis);
    sums.shortened(axis, added_length(frames, axis, hop))
}

/// The length of an overlap-add.
fn added_length(frames: Expr<'_>, axis: usize, hop: usize) -> Length<'_> {
    (frames.length_of(axis) - 1) * hop + frames.shape()[axis + 1]
}

/// Lays frames end to end.
fn joined(frames: Expr<'_>, axis: usize) -> Expr<'_> {
    let mut shape = frames.shape();
    let total = frames.length_of(axis) * shape[axis + 1];
    shape.splice(axis..axis + 2, [total.most()]);
    frames.view_to(View::Join { axis }, shape, Some((axis, total)))
}
