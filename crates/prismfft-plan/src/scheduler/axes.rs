//! Drops the axes of length 1 from a section, merges those that continue each other, and puts its
//! batch first.

use crate::fuse::Section;
use crate::schedule::{Combination, Element};

/// A section whose axis 0 is a batch, with no needless axes after it.
pub struct Simplified {
    pub section: Section,
    pub items_per_batch_index: usize,
    /// How many transformed axes of length 1 were dropped.
    pub unit_axes: usize,
}

/// One axis of a simplified section.
#[derive(Clone, Default)]
pub struct MergedAxis {
    /// The original axes that it is, from the outermost in. The batch may be none.
    pub parts: Vec<usize>,
    /// Whether it may neither merge nor be the batch.
    is_fixed: bool,
    len: usize,
    /// Its factor in each position of each formula.
    steps: Vec<i64>,
}

impl MergedAxis {
    /// Whether this axis starts where `inner` ends, in every position, so that the two can be one.
    fn continues(&self, inner: &Self) -> bool {
        let inner_spans = inner.steps.iter().map(|step| step.saturating_mul(inner.len as i64));
        !self.is_fixed
            && !inner.is_fixed
            && !self.parts.is_empty()
            && inner_spans.eq(self.steps.iter().copied())
    }
}

/// The axes that are left, the batch first. Only a section that is `alone` in its graph may choose
/// its batch or merge axes into it, since several must agree on theirs.
pub fn regroup(section: &Section, alone: bool) -> Vec<MergedAxis> {
    let positions = Vec::from_iter(section.links.iter().flat_map(|link| link.formula.positions()));
    let channels = section.store().formula.stores().find_map(Element::channel_axis);
    let combined = section.reduction.as_ref().map(Combination::axis);
    let describe = |axis: usize| MergedAxis {
        parts: vec![axis],
        is_fixed: section.axes.contains(&axis)
            || section.lengths.contains_key(&axis)
            || [channels, combined].contains(&Some(axis)),
        len: section.shape[axis],
        steps: positions.iter().map(|position| position.step(axis)).collect(),
    };
    let matters = |&axis: &usize| section.shape[axis] > 1 || Some(axis) == section.real_axis();
    let mut axes: Vec<MergedAxis> =
        (0..section.shape.len()).filter(matters).map(describe).collect();

    let given = axes.iter().position(|axis| section.batch == Some(axis.parts[0]));
    let batch = match given.or_else(|| outermost_carried(section, &axes).filter(|_| alone)) {
        Some(position) => axes.remove(position),
        None => MergedAxis { len: 1, ..MergedAxis::default() },
    };
    axes.insert(0, MergedAxis { is_fixed: !alone, ..batch });
    merge_carried(&mut axes);
    axes
}

/// An untransformed axis that is the slowest at both ends, and so can be run in pieces.
fn outermost_carried(section: &Section, axes: &[MergedAxis]) -> Option<usize> {
    let arrays = section.main_arrays();
    let encloses = |outer: usize, inner: usize| {
        arrays.iter().all(|array| array.strides[outer] >= array.strides[inner])
    };
    axes.iter().position(|MergedAxis { parts, is_fixed, .. }| {
        let advances =
            |to: &Element| !to.is_nonlinear_in(parts[0]) && to.index().step(parts[0]) > 0;
        !is_fixed
            && section.store().formula.stores().all(advances)
            && axes.iter().all(|other| encloses(parts[0], other.parts[0]))
    })
}

/// Merges untransformed axes that continue each other.
fn merge_carried(axes: &mut Vec<MergedAxis>) {
    let mergeable = |axes: &[MergedAxis]| {
        // The batch may absorb other axes but is never absorbed: its items keep their order.
        let mut pairs = (0..axes.len()).flat_map(|outer| (1..axes.len()).map(move |i| (outer, i)));
        pairs.find(|&(outer, inner)| outer != inner && axes[outer].continues(&axes[inner]))
    };
    while let Some((outer, inner)) = mergeable(axes) {
        let parts = [&axes[outer].parts[..], &axes[inner].parts].concat();
        axes[outer] =
            MergedAxis { parts, len: axes[outer].len * axes[inner].len, ..axes[inner].clone() };
        axes.remove(inner);
    }
}

/// A section over the axes that [`regroup`] found.
pub fn simplify(mut section: Section, axes: &[MergedAxis]) -> Simplified {
    // Merged axes take the steps of the innermost.
    let number =
        |original: usize| axes.iter().position(|axis| axis.parts.last() == Some(&original));
    let regrouped = |shape: &[usize]| {
        Vec::from_iter(axes.iter().map(|axis| axis.parts.iter().map(|&part| shape[part]).product()))
    };
    for link in &mut section.links {
        link.shape = regrouped(&link.shape);
        link.formula.renumber(&number);
        // One point is neither cropped nor rolled, even if its length is variable.
        link.maps.retain(|map| map.axis().and_then(number).is_some());
        link.maps.iter_mut().for_each(|map| map.renumber(|axis| number(axis).expect("it is long")));
    }
    for axis in section.reduction.iter_mut().map(Combination::axis_mut) {
        *axis = number(*axis).expect("it is long");
    }
    let lengths = std::mem::take(&mut section.lengths).into_iter();
    section.lengths = lengths.filter_map(|(axis, len)| Some((number(axis)?, len))).collect();
    let batch_len = section.batch.map_or(1, |axis| section.shape[axis]);
    let transformed = Vec::from_iter(section.axes.iter().copied().filter_map(number));
    Simplified {
        items_per_batch_index: axes[0].len / batch_len,
        unit_axes: section.axes.len() - transformed.len(),
        section: Section { shape: regrouped(&section.shape), axes: transformed, ..section },
    }
}
