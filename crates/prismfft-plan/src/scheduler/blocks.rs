//! Where neighbouring passes can be divided into blocks that do not depend on each other.
//!
//! That is always so along the batch. It is also so along any digit that all of the passes carry,
//! each value of which is a *plane*.

use std::collections::BTreeSet;
use std::iter::zip;
use std::ops::Range;

use crate::fuse::Budget;
use crate::schedule::{Element, Pass, Schedule, Side};
use crate::{Limits, Slot};

/// Each way to divide these passes: for each pass, the dimension along which the blocks follow each
/// other.
pub fn block_dims(schedule: &Schedule, range: Range<usize>, limits: &Limits) -> Vec<Vec<usize>> {
    let passes = &schedule.passes[range.clone()];
    if range.start < schedule.prologue || !can_share_launch(schedule, passes, limits) {
        return Vec::new();
    }
    let first = &passes[0];
    let planes = (1..first.dims.len()).filter_map(|dim| followed(passes, dim));
    let planes = planes.filter(|dims| keeps_planes_apart(passes, dims));
    [vec![0; passes.len()]].into_iter().chain(planes).collect()
}

fn can_share_launch(schedule: &Schedule, passes: &[Pass], limits: &Limits) -> bool {
    let is_plain = |pass: &Pass| {
        pass.lengths.is_empty()
            && pass.iterations() == 1
            && pass.formulas().all(|(formula, _)| formula.callbacks().next().is_none())
            && pass.elements().all(|each| each.texture.is_none() && each.lengths.is_empty())
    };
    let elements = || passes.iter().flat_map(Pass::elements);
    let slots = BTreeSet::from_iter(elements().flat_map(|each| each.array.planes(each.slot)));
    let fits = |&slot: &Slot| {
        schedule.footprints[slot].is_some_and(|own| limits.segments(own.item_bytes) == 1)
    };
    // Temporaries that take turns in a slot may differ in their type, or in where an item lies.
    let item_step = |each: &Element| each.index().step(0) * each.array.element_bytes() as i64;
    let agree = |a: &Element, b: &Element| {
        let is_written = passes.iter().any(|pass| pass.touches(Side::Store, a.slot));
        let lie_alike = schedule.items == 1 || (a.is_batched && item_step(a) == item_step(b));
        a.array.number == b.array.number && (lie_alike || !is_written)
    };
    limits.coherent
        && passes.iter().all(is_plain)
        && slots.iter().all(fits)
        // The one binding that is left is for the counters.
        && slots.len() + Budget::MOST_TABLES * passes.len() < limits.bindings
        && elements().all(|a| elements().all(|b| a.slot != b.slot || agree(a, b)))
}

/// Follows a digit of the first pass through the others. If all of them carry it, gives its
/// dimension in each.
fn followed(passes: &[Pass], dim: usize) -> Option<Vec<usize>> {
    let mut dims = vec![dim];
    for (before, pass) in zip(passes, &passes[1..]) {
        let stored = before.dims[dims[dims.len() - 1]];
        let continues = |&dim: &usize| {
            (pass.dims[dim].axis, pass.dims[dim].load) == (stored.axis, stored.store)
        };
        dims.push((1..pass.dims.len()).find(continues)?);
    }
    let is_carried = |(pass, &dim): (&Pass, &usize)| {
        let own = pass.dims[dim];
        !own.transformed && own.load.len > 1 && own.load.len == own.store.len && pass.halo(dim) == 0
    };
    zip(passes, &dims).all(is_carried).then_some(dims)
}

/// Whether every element that one pass stores and another touches belongs to the same plane in
/// both.
fn keeps_planes_apart(passes: &[Pass], dims: &[usize]) -> bool {
    // Each access, with its digit if it lies at an end of its pass and no map moves it along that.
    // Otherwise its plane is not known.
    let mut accesses = Vec::new();
    for (number, (pass, &dim)) in zip(passes, dims).enumerate() {
        let count = pass.formulas().count();
        for (position, (formula, _)) in pass.formulas().enumerate() {
            let mut ends = [(0, Side::Load), (count - 1, Side::Store)].into_iter();
            let end = ends.find(|&(own, _)| own == position).and_then(|(_, side)| {
                let (access, axis) = (pass.access(side), pass.dims[dim].axis);
                let is_direct = access.maps.iter().all(|map| map.axis() != Some(axis));
                is_direct.then_some((&access.main_array.shape, axis, pass.dims[dim].digit(side)))
            });
            accesses.extend(formula.loads().map(|each| (number, each, false, end)));
            accesses.extend(formula.stores().map(|each| (number, each, true, end)));
        }
    }
    accesses.iter().filter(|(_, _, is_store, _)| *is_store).all(|&(number, stored, _, end)| {
        let mut others = accesses.iter().filter(|own| own.0 != number && own.1.slot == stored.slot);
        others.all(|&(_, other, _, other_end)| {
            let is_same = end.is_some()
                && end == other_end
                && stored.array.format == other.array.format
                && stored.index() == other.index();
            is_same || are_other_regions(stored, other)
        })
    })
}

/// Whether two arrays lie one after the other in the scratch of an item.
fn are_other_regions(a: &Element, b: &Element) -> bool {
    let bytes = |each: &Element, elements: usize| elements * each.array.element_bytes();
    let precedes = |a: &Element, b: &Element| {
        bytes(a, a.array.offset + a.array.span_from(1)) <= bytes(b, b.array.offset)
    };
    a.slot == Slot::SCRATCH && (precedes(a, b) || precedes(b, a))
}
