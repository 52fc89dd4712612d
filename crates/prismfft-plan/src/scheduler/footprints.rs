//! Which buffers are divided into the items of the batch, and how much of each an item touches.

use std::iter::zip;

use crate::fuse::Section;
use crate::schedule::Element;
use crate::{Array, Footprint, Operands, Role};

/// The footprints of all arrays in buffers, given the axes that make up each section's batch. Tells
/// each element whether its own is divided into items.
pub fn assign(sections: &mut [Section], batches: &[&[usize]]) -> Operands<Footprint> {
    let mut found: Operands<[Footprint; 2]> = Operands::default();
    for (section, batch) in zip(&*sections, batches) {
        for link in &section.links {
            for element in link.formula.elements().filter(|element| element.texture.is_none()) {
                let (item, whole) = (of_item(element, &link.shape, batch), of_whole(element));
                for slot in element.array.planes(element.slot) {
                    let [items, all] = found[slot].get_or_insert([item, whole]);
                    // Temporaries that take turns in one slot may differ.
                    let agree = items.stride == item.stride || slot.role == Role::Scratch;
                    let stride = if agree && items.stride.min(item.stride) > 0 {
                        items.stride.max(item.stride)
                    } else {
                        0
                    };
                    *items = Footprint {
                        stride,
                        item_bytes: items.item_bytes.max(item.item_bytes),
                        ..item
                    };
                    all.item_bytes = all.item_bytes.max(whole.item_bytes);
                }
            }
        }
    }
    let footprints = found.map(|&[items, all]| if items.stride > 0 { items } else { all });
    for element in sections.iter_mut().flat_map(Section::elements_mut) {
        element.is_batched = footprints[element.slot].is_some_and(|footprint| footprint.stride > 0);
    }
    footprints
}

fn of_whole(element: &Element) -> Footprint {
    let span = match element.lengths.is_empty() {
        true => element.array.span_from(0),
        false => room_from(&element.array, 0),
    };
    footprint(element, span, 0)
}

/// What the axes from one on take, with the gap after their last row. Unlike their span, it is in
/// proportion to each of their lengths.
fn room_from(array: &Array, first_axis: usize) -> usize {
    let axes = zip(&array.shape, &array.strides).skip(first_axis);
    axes.map(|(len, stride)| len * stride).fold(1, usize::max)
}

/// What the first item reaches. Its stride is 0 unless each further one is a fixed distance on.
fn of_item(element: &Element, shape: &[usize], batch: &[usize]) -> Footprint {
    let Element { array, site, .. } = element;
    let advances_evenly = |&axis: &usize| {
        !element.is_nonlinear_in(axis) && site.at.iter().all(|at| at.step(axis) >= 0)
    };
    let Some(&innermost) = batch.last().filter(|_| batch.iter().all(advances_evenly)) else {
        return of_whole(element);
    };
    // From the first variable axis on, an item must hold all, for its size to follow the lengths.
    let fixed = element.lengths.keys().next().copied().unwrap_or(array.shape.len());
    if site.at[fixed..].iter().any(|at| batch.iter().any(|&axis| at.uses(axis))) {
        return of_whole(element);
    }
    let mut first_item = shape.to_vec();
    batch.iter().for_each(|&axis| first_item[axis] = 1);
    let reach = |axis: usize| {
        let ([_, by_one], [_, by_all]) =
            (site.at[axis].range(&first_item), site.at[axis].range(shape));
        // Guards keep the last item within the array, and so the first one short of its end.
        let room = array.shape[axis] as i64 - 1 - (by_all - by_one);
        by_one.min(room).max(0) as usize * array.strides[axis]
    };
    let span = room_from(array, fixed) + (0..fixed).map(reach).sum::<usize>();
    footprint(element, span, element.index().step(innermost) as usize)
}

fn footprint(element: &Element, span: usize, stride: usize) -> Footprint {
    let bytes = |elements: usize| elements as u64 * element.array.element_bytes() as u64;
    Footprint {
        offset: bytes(element.array.offset),
        item_bytes: bytes(span),
        stride: bytes(stride),
    }
}
