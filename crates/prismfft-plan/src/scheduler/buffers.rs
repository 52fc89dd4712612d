//! Decides where the data lies between passes: in the output wherever possible, and otherwise in
//! scratch.

use std::cmp::Reverse;
use std::sync::Arc;

use super::chain::{Data, Draft};
use crate::array::{aligned_row, packed_strides};
use crate::fuse::Section;
use crate::schedule::{Access, Element, Formula, Pass, Tiling};
use crate::{Array, Format, Number, Precision, Slot};

/// Where the data lies between two passes.
#[derive(Clone, PartialEq)]
enum Intermediate {
    /// The buffer that the section ends in, as one of its arrays there.
    Output(Slot, Array),
    /// One of two regions, so that a pass can read one and write the other.
    Scratch(usize),
}

/// Gives each draft its buffers. Also returns the bytes of scratch that an item takes.
pub fn assign(section: &Section, drafts: &[Draft], precision: Precision) -> (Vec<Pass>, u64) {
    let (intermediates, arrays) =
        (place_intermediates(section, drafts, precision.into()), section.main_arrays());
    let axes = item_axes_by_stride(&arrays[1]);
    let room = |data: &Data| {
        let mut shape = data.shape.clone();
        if let Some(&axis) = axes.first().filter(|axis| !section.lengths.contains_key(axis)) {
            shape[axis] = aligned_row(shape[axis]);
        }
        shape
    };

    // Regions are measured in complex numbers, so that both start at an even real one.
    let mut regions = [0, 0];
    // They are in proportion to each variable length.
    let unit: usize = section.lengths.keys().map(|&axis| section.shape[axis]).product();
    for (intermediate, draft) in intermediates.iter().zip(&drafts[1..]) {
        if let Intermediate::Scratch(region) = *intermediate {
            let (shape, complex) = (room(&draft.load.data), &draft.load.data.complex);
            let points = shape[1..].iter().fold(1, |points, &len| len.saturating_mul(points));
            let points = if *complex { points } else { points.div_ceil(2 * unit) * unit };
            regions[region] = regions[region].max(points);
        }
    }
    let scratch_points = regions[0] + regions[1];

    let element = |intermediate: &Intermediate, data: &Data| match *intermediate {
        Intermediate::Output(slot, ref array) => Element::direct(slot, array.clone()),
        Intermediate::Scratch(region) => {
            let per_point = if data.complex { 1 } else { 2 };
            let mut strides = packed_strides(&room(data), axes.clone());
            strides[0] = scratch_points * per_point;
            let offset = regions[..region].iter().sum::<usize>() * per_point;
            let packed = Array::packed(&data.shape, data.complex, precision.into());
            let element = Element::direct(Slot::SCRATCH, Array { strides, offset, ..packed });
            Element { lengths: section.lengths.clone(), ..element }
        }
    };
    let [first, last] = [(section.load(), &arrays[0]), (section.store(), &arrays[1])]
        .map(|(link, array)| (link.formula.clone(), array.clone()));
    let inner = || {
        intermediates
            .iter()
            .zip(&drafts[1..])
            .map(|(intermediate, next)| element(intermediate, &next.load.data))
    };
    let with_array = |formula: fn(Element) -> Formula| {
        move |each: Element| (formula(each.clone()), (*each.array).clone())
    };
    let loads = [first].into_iter().chain(inner().map(with_array(Formula::loading)));
    let stores = inner().map(with_array(Formula::storing)).chain([last]);
    let pass = |(draft, ((load, from), (store, to))): (&Draft, _)| Pass {
        dims: draft.dims.clone(),
        lengths: section.lengths.clone(),
        load: Access { formula: Arc::new(load), maps: draft.load.maps.clone(), main_array: from },
        body: draft.body.clone(),
        store: Access { formula: Arc::new(store), maps: draft.store.maps.clone(), main_array: to },
        tiling: Tiling::default(),
    };
    let passes = drafts.iter().zip(loads.zip(stores)).map(pass).collect();
    (passes, (scratch_points as u64).saturating_mul(2 * precision.bytes() as u64))
}

/// The axes after the batch, the contiguous one first.
pub fn item_axes_by_stride(array: &Array) -> Vec<usize> {
    let mut axes: Vec<usize> = (1..array.shape.len()).collect();
    axes.sort_by_key(|&axis| (array.strides[axis], Reverse(axis)));
    axes
}

/// Where each pass but the first loads from. They are chosen from the last pass back, since that
/// must end in the output.
fn place_intermediates(section: &Section, drafts: &[Draft], number: Number) -> Vec<Intermediate> {
    let [input, output] = section.usable_buffers();
    let mut intermediates: Vec<Intermediate> = Vec::new();
    for (position, draft) in drafts.iter().enumerate().skip(1).rev() {
        let data = &draft.load.data;
        let next_region = if let Some(&Intermediate::Scratch(region)) = intermediates.last() {
            Some(region)
        } else {
            None
        };
        // A pass may load and store in one buffer only if each tile is stored where it was loaded.
        let overwrites_live_data = (next_region.is_none() && !draft.stays_in_place())
            || (position == 1 && input.is_some() && !drafts[0].stays_in_place());
        let holds = |(_, array): &&(Slot, Array)| {
            array.shape == data.shape
                && (array.format != Format::Real) == data.complex
                && array.number == number
        };
        let keeps_its_place = *data == draft.store.data && draft.stays_in_place();
        intermediates.push(match (output.iter().chain(&input).find(holds), next_region) {
            (Some((slot, array)), _) if !overwrites_live_data => {
                Intermediate::Output(*slot, array.clone())
            }
            (_, Some(region)) if keeps_its_place => Intermediate::Scratch(region),
            (_, Some(region)) => Intermediate::Scratch(1 - region),
            (_, None) => Intermediate::Scratch(0),
        });
    }
    intermediates.reverse();
    intermediates
}
