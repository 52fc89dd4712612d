//! Fits a chain to arrays that are padded, cropped or shifted.
//!
//! The maps along an axis go to the first pass that works along it. Earlier passes then see only
//! the rows that are stored, and skip those that would be all zeros. Cropping is the same,
//! transposed.

use super::chain::{Chain, Data, Draft};
use super::fourier;
use super::planner::Planner;
use crate::fuse::{Link, Section};
use crate::schedule::{Digit, Map};

/// Makes a chain for the plain transforms load and store through a section's maps.
pub fn between_arrays(planner: &Planner, section: &Section, mut chain: Chain) -> Chain {
    let load = &chain.drafts[0].load;
    let is_unrepeatable = section.load().formula.callbacks().any(|callback| callback.exactly_once);
    // A copy goes first, so that the callback sees each element once.
    if is_unrepeatable && load.maps.iter().any(Map::rereads) {
        chain = fourier::forward(planner, &load.data, &[]).remove(0).then(chain);
    }
    loading(loading(chain, section.load()).transposed(), section.store()).transposed()
}

/// Makes a chain load through a link's maps.
fn loading(mut chain: Chain, link: &Link) -> Chain {
    for (axis, &stored) in link.shape.iter().enumerate() {
        let along = link.maps.iter().filter(|map| map.axis() == Some(axis));
        let maps: Vec<Map> = along.cloned().collect();
        if maps.is_empty() {
            continue;
        }
        let first = chain.drafts.iter().position(|draft| draft.works_along(axis)).unwrap_or(0);
        let (earlier, rest) = chain.drafts.split_at_mut(first);
        for draft in earlier {
            hand_on_reordering(draft, &mut rest[0], axis);
            carry_whole(draft, axis, stored);
        }
        let load = &mut rest[0].load;
        load.wrap(&resized(&load.data, axis, stored), &maps);
    }
    chain
}

/// If a pass only reorders the digits of an axis, leaves that to a later one.
fn hand_on_reordering(draft: &Draft, later: &mut Draft, axis: usize) {
    let dims = || draft.dims.iter().filter(|dim| dim.axis == axis);
    if dims().any(|dim| dim.load != dim.store) {
        let same_dims = later.dims.iter_mut().filter(|dim| dim.axis == axis);
        same_dims.zip(dims()).for_each(|(dim, earlier)| dim.load = earlier.load);
    }
}

/// Makes a pass carry just `len` points along an axis, as one digit.
fn carry_whole(draft: &mut Draft, axis: usize, len: usize) {
    let mut digit = Digit { len, weight: 1 };
    for dim in draft.dims.iter_mut().filter(|dim| dim.axis == axis) {
        (dim.load, dim.store) = (digit, digit);
        digit = Digit { len: 1, weight: 0 };
    }
    for end in [&mut draft.load, &mut draft.store] {
        end.data = resized(&end.data, axis, len);
    }
}

fn resized(data: &Data, axis: usize, len: usize) -> Data {
    data.resized(axis, len, data.complex)
}
