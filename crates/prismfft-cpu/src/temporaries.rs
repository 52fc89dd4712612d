//! Lays out the temporaries: the arrays that one section writes and a later one reads.

use std::sync::Arc;

use prismfft_plan::fuse::Section;
use prismfft_plan::pipeline::Site;
use prismfft_plan::schedule::Element;
use prismfft_plan::{Operands, Role};

/// Temporaries and the parts of the working memory start on cache lines.
pub(crate) const ALIGNMENT_BYTES: usize = 64;

fn is_temporary(element: &&mut Element) -> bool {
    element.slot.role == Role::Scratch
}

/// Lays the temporaries end to end, with room for a piece of the batch of about `wanted` bytes.
/// Returns the items in a piece, and the bytes.
pub(crate) fn lay_out(sections: &mut [Section], items: usize, wanted: usize) -> (usize, usize) {
    // For each temporary its bytes, and whether each item has a part of its own along axis 0.
    let mut found: Operands<(usize, bool)> = Operands::default();
    for section in sections.iter_mut() {
        let batch = section.batch;
        for element in section.elements_mut().filter(is_temporary) {
            let at = element.site.at.first().and_then(|at| at.as_axis());
            let (bytes, is_batched) = found[element.slot].get_or_insert((0, true));
            let rows = element.array.shape.first().zip(element.array.strides.first());
            *bytes = (*bytes)
                .max(rows.map_or(1, |(len, stride)| len * stride) * element.array.element_bytes());
            *is_batched &= batch.is_some() && at == batch && element.array.shape[0] == items;
        }
    }
    let item_bytes: usize = found
        .iter()
        .filter(|(_, (_, is_batched))| *is_batched)
        .map(|(_, (bytes, _))| bytes / items)
        .sum();
    let per_piece = wanted.checked_div(item_bytes).unwrap_or(items).clamp(1, items);
    (1..sections.len()).rev().for_each(|reader| move_to_output(sections, reader));
    let is_left = |slot| sections.iter().flat_map(Section::elements).any(|each| each.slot == slot);
    let mut end = 0;
    let starts = found.filter_map(|slot, &size| is_left(slot).then_some(size)).map(
        |&(bytes, is_batched)| {
            let start = end;
            end += if is_batched { bytes / items * per_piece } else { bytes }
                .next_multiple_of(ALIGNMENT_BYTES);
            (start, is_batched)
        },
    );
    for element in sections.iter_mut().flat_map(Section::elements_mut).filter(is_temporary) {
        let (start, is_batched) = starts[element.slot].expect("it was found above");
        (Arc::make_mut(&mut element.array).offset, element.is_batched) =
            (start / element.array.element_bytes(), is_batched);
        // Its strides stay as they were planned.
        element.lengths.clear();
    }
    (per_piece, end)
}

/// Lets a section work in place in its output, if it only transforms what the one before it has made
/// for it alone. Its stores then find their lines in the cache.
fn move_to_output(sections: &mut [Section], reader: usize) {
    let is_direct = |element: &Element| element.site == Site::everywhere(element.array.shape.len());
    let (writer, section) = (&sections[reader - 1], &sections[reader]);
    let (&[from, to], &[made]) = (
        &Vec::from_iter(section.elements())[..],
        &Vec::from_iter(writer.store().formula.stores())[..],
    ) else {
        return;
    };
    let uses = |sections: &[Section], slot| {
        sections.iter().flat_map(Section::elements).any(|each| each.slot == slot)
    };
    let [temporary, output] = [from, to].map(|each| (&each.array.shape, each.array.element_type()));
    let fits = (from.slot.role, to.slot.role) == (Role::Scratch, Role::Output)
        && section.load().formula.loads().next() == Some(from)
        && made.slot == from.slot
        && temporary == output
        && [from, to].into_iter().all(is_direct)
        && section.batch == writer.batch;
    if fits && !uses(&sections[reader + 1..], from.slot) && !uses(&sections[..reader], to.slot) {
        let (slot, output) = (from.slot, to.clone());
        let both = sections[reader - 1..=reader].iter_mut().flat_map(Section::elements_mut);
        for element in both.filter(|each| each.slot == slot) {
            *element = Element { site: element.site.clone(), ..output.clone() };
        }
    }
}
