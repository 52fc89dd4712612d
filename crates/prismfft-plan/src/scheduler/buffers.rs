//! Finds a home for the data between passes: the output wherever possible, else scratch.

use std::cmp::Reverse;

use super::chain::{Data, Draft, End};
use crate::array::{aligned_row, packed_strides};
use crate::schedule::{Access, Pass, Tiling, View};
use crate::{Array, Footprint, Format, Fused, Problem, Slot};

#[derive(Clone, Copy, PartialEq)]
enum Home<'a> {
    User(Slot, &'a Array),
    /// One of two regions, so that a pass can read one and write the other.
    Scratch(usize),
}

impl Home<'_> {
    fn is_output(self) -> bool {
        matches!(self, Self::User(Slot::Output, _))
    }
}

/// Gives each draft its buffers. Also returns the slots in use.
pub fn assign(problem: &Problem, drafts: &[Draft]) -> (Vec<Pass>, Vec<(Slot, Footprint)>) {
    let homes = choose_homes(problem, drafts);
    let precision = problem.precision().arithmetic();

    let axes = item_axes_by_stride(&problem.output);
    let room = |data: &Data| {
        let mut shape = data.shape.clone();
        if let Some(&axis) = axes.first() {
            shape[axis] = aligned_row(shape[axis]);
        }
        shape
    };

    // Regions are measured in complex numbers, so that both start at an even real one.
    let mut regions = [0, 0];
    for (home, draft) in homes.iter().zip(drafts) {
        if let Home::Scratch(region) = *home {
            let (shape, complex) = (room(&draft.load.data), &draft.load.data.complex);
            let points = shape[1..].iter().fold(1, |points, &len| len.saturating_mul(points));
            regions[region] =
                regions[region].max(if *complex { points } else { points.div_ceil(2) });
        }
    }
    let scratch_points = regions[0] + regions[1];

    let view = |home: Home, data: &Data| match home {
        Home::User(slot, array) => View {
            slot,
            start: 0,
            starts_even: array.offset.is_multiple_of(2),
            strides: array.strides.clone(),
            format: array.format,
            precision: array.precision,
            sample: array.sample,
        },
        Home::Scratch(region) => {
            let (format, per_point) =
                if data.complex { (Format::Interleaved, 1) } else { (Format::Real, 2) };
            let mut strides = packed_strides(&room(data), axes.clone());
            strides[0] = scratch_points * per_point;
            let start = regions[..region].iter().sum::<usize>() * per_point;
            View {
                slot: Slot::Scratch,
                start,
                starts_even: true,
                strides,
                format,
                precision,
                sample: None,
            }
        }
    };
    let access = |home: Home, end: &End| Access {
        view: view(home, &end.data),
        texels: None,
        steps: vec![],
        maps: end.maps.clone(),
    };
    let pass = |(draft, ends): (&Draft, &[Home])| Pass {
        dims: draft.dims.clone(),
        load: access(ends[0], &draft.load),
        body: draft.body.clone(),
        store: access(ends[1], &draft.store),
        tiling: Tiling::default(),
    };
    let mut passes: Vec<Pass> = drafts.iter().zip(homes.windows(2)).map(pass).collect();
    attach(&mut passes[0].load, &problem.load);
    attach(&mut passes[drafts.len() - 1].store, &problem.store);

    let mut footprints = user_footprints(problem);
    if scratch_points > 0 {
        let bytes = 2 * scratch_points as u64 * precision.bytes() as u64;
        footprints.push((Slot::Scratch, Footprint { offset: 0, item_bytes: bytes, stride: bytes }));
    }
    (passes, footprints)
}

/// Gives an outer end of the schedule the caller's steps and texture.
fn attach(end: &mut Access, fused: &Fused) {
    (end.steps, end.texels) = (fused.steps.clone(), fused.texels.clone());
    if let Some(texels) = &fused.texels {
        end.view.precision = texels.texture.format.precision();
    }
}

/// The axes after the batch, the contiguous one first.
pub fn item_axes_by_stride(array: &Array) -> Vec<usize> {
    let mut axes: Vec<usize> = (1..array.shape.len()).collect();
    axes.sort_by_key(|&axis| (array.strides[axis], Reverse(axis)));
    axes
}

/// Where each pass loads from, followed by where the last one stores.
fn choose_homes<'a>(problem: &'a Problem, drafts: &[Draft]) -> Vec<Home<'a>> {
    let source_slot = if problem.in_place { Slot::Output } else { Slot::Input };
    let mut homes = vec![Home::User(Slot::Output, &problem.output); drafts.len() + 1];
    homes[0] = Home::User(source_slot, &problem.input);

    for (number, draft) in drafts.iter().enumerate().skip(1).rev() {
        let (data, next) = (&draft.load.data, homes[number + 1]);
        let overwrites_live_data = (next.is_output() && !draft.stays_in_place())
            || (number == 1 && problem.in_place && !drafts[0].stays_in_place());
        let holds = |array: &&Array| {
            array.shape == data.shape
                && (array.format != Format::Real) == data.complex
                && array.precision == array.precision.arithmetic()
        };
        let output = problem.store.has_array().then_some(&problem.output);
        let writable = [output, problem.in_place.then_some(&problem.input)];
        let keeps_its_place = *data == draft.store.data && draft.stays_in_place();
        homes[number] = match (writable.into_iter().flatten().find(holds), next) {
            (Some(array), _) if !overwrites_live_data => Home::User(Slot::Output, array),
            (_, Home::Scratch(region)) if keeps_its_place => Home::Scratch(region),
            (_, Home::Scratch(region)) => Home::Scratch(1 - region),
            (_, Home::User(..)) => Home::Scratch(0),
        };
    }
    homes
}

pub fn user_footprints(problem: &Problem) -> Vec<(Slot, Footprint)> {
    let footprint = |array: &Array| {
        let bytes = |elements: usize| elements as u64 * array.element_bytes() as u64;
        let (offset, stride) = (bytes(array.offset), bytes(array.strides[0]));
        Footprint { offset, item_bytes: bytes(array.span_from(1)), stride }
    };
    let (input, mut output) = (footprint(&problem.input), footprint(&problem.output));
    let planar = |array: &Array| array.format == Format::Planar;
    let mut footprints = Vec::new();
    if problem.in_place {
        output.item_bytes = output.item_bytes.max(input.item_bytes);
    } else if problem.load.has_array() {
        footprints.push((Slot::Input, input));
        footprints.extend(planar(&problem.input).then_some((Slot::InputImaginary, input)));
    }
    if problem.store.has_array() {
        footprints.push((Slot::Output, output));
        footprints.extend(planar(&problem.output).then_some((Slot::OutputImaginary, output)));
    }
    footprints
}
