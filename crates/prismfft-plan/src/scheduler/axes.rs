//! Reduces a problem to the axes that matter.

use crate::{Array, Problem};

/// A problem whose axis 0 is a batch, with no needless axes after it.
pub struct Simplified {
    pub problem: Problem,
    pub items_per_batch_index: usize,
    /// How many transformed axes of length 1 were dropped.
    pub unit_axes: usize,
}

#[derive(Clone, Copy)]
struct Axis {
    /// Its number in the original problem, if it is transformed or a step depends on it.
    original: Option<usize>,
    transformed: bool,
    len: usize,
    /// Whether the arrays can be cut along it into pieces that are independent.
    divisible: bool,
    /// In the input, the output and a convolution's filter.
    strides: [usize; 3],
}

impl Axis {
    /// Whether stepping through `inner` and then through this axis is one even walk.
    fn continues(&self, inner: &Self) -> bool {
        let anonymous = self.original.is_none() && inner.original.is_none();
        anonymous && self.strides == inner.strides.map(|stride| stride * inner.len)
    }
}

pub fn simplify(problem: &Problem) -> Simplified {
    let named: Vec<usize> = problem.load.axes().chain(problem.store.axes()).collect();
    let is_long = |axis: usize| problem.shape[axis] > 1 || Some(axis) == problem.real_axis();
    let matters = |axis: &usize| is_long(*axis) || named.contains(axis);
    let describe = |axis: usize| Axis {
        original: (problem.axes.contains(&axis) || named.contains(&axis)).then_some(axis),
        transformed: problem.axes.contains(&axis) && is_long(axis),
        len: problem.shape[axis],
        divisible: !problem.axes.contains(&axis)
            && problem.input.shape[axis] == problem.shape[axis]
            && problem.store.channel_axis() != Some(axis),
        strides: [Some(&problem.input), Some(&problem.output), problem.filter.as_ref()]
            .map(|array| array.map_or(0, |array| array.strides[axis])),
    };
    let mut axes: Vec<Axis> = (0..problem.shape.len()).filter(matters).map(describe).collect();

    let batch_len = problem.batch().unwrap_or(1);
    let batch = match if batch_len > 1 { Some(0) } else { outermost_carried(&axes) } {
        Some(position) => axes.remove(position),
        None => {
            Axis { original: None, transformed: false, divisible: true, len: 1, strides: [0; 3] }
        }
    };
    axes.insert(0, batch);
    merge_carried(&mut axes);

    let position = |original: usize| axes.iter().position(|a| a.original == Some(original));
    let listed = problem.axes.iter().copied().filter_map(position);
    let transformed: Vec<usize> = listed.filter(|&axis| axes[axis].transformed).collect();
    let renumber = |original| position(original).expect("an axis that a step names is kept");
    let rebuild = |array: &Array, side: usize| Array {
        shape: axes.iter().map(|a| a.original.map_or(a.len, |old| array.shape[old])).collect(),
        strides: axes.iter().map(|axis| axis.strides[side]).collect(),
        ..array.clone()
    };
    Simplified {
        items_per_batch_index: axes[0].len / batch_len,
        unit_axes: problem.axes.len() - transformed.len(),
        problem: Problem {
            shape: axes.iter().map(|axis| axis.len).collect(),
            axes: transformed,
            input: rebuild(&problem.input, 0),
            output: rebuild(&problem.output, 1),
            filter: problem.filter.as_ref().map(|filter| rebuild(filter, 2)),
            load: problem.load.renumbered(renumber),
            store: problem.store.renumbered(renumber),
            ..problem.clone()
        },
    }
}

/// An untransformed axis that is the slowest in both arrays, and so can be run in pieces.
fn outermost_carried(axes: &[Axis]) -> Option<usize> {
    let encloses =
        |outer: &Axis, inner: &Axis| (0..2).all(|i| outer.strides[i] >= inner.strides[i]);
    axes.iter().position(|a| a.divisible && axes.iter().all(|other| encloses(a, other)))
}

fn merge_carried(axes: &mut Vec<Axis>) {
    let mergeable = |axes: &[Axis]| {
        // The batch may absorb other axes but is never absorbed: its items keep their order.
        let mut pairs = (0..axes.len()).flat_map(|outer| (1..axes.len()).map(move |i| (outer, i)));
        pairs.find(|&(outer, inner)| outer != inner && axes[outer].continues(&axes[inner]))
    };
    while let Some((outer, inner)) = mergeable(axes) {
        axes[outer] = Axis { len: axes[outer].len * axes[inner].len, ..axes[inner] };
        axes.remove(inner);
    }
}
