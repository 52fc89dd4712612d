//! Finds memory for the array at each stop: the output's buffers wherever possible.

use std::collections::HashMap;

use crate::route::Distribution;
use crate::subarray::{BufferId, Holding, Subarray};
use crate::{GRANULE, Place};

/// Lays out a stop in the output's memory, and in a work buffer what does not fit there.
///
/// Its pieces will be cut along `piece_axes`, to at most `piece_size` elements.
pub(crate) fn lay_out(
    output: &[Holding],
    distribution: &Distribution,
    (piece_axes, piece_size): (&[usize], usize),
    element_bytes: usize,
) -> Vec<Holding> {
    let mut spare: HashMap<Place, Vec<_>> = HashMap::new();
    // The gaps between a brick's elements are the caller's, so only bricks without gaps are used.
    for Holding { place, subarray } in output.iter().filter(|brick| !brick.subarray.has_gaps()) {
        let room = subarray.start.next_multiple_of(GRANULE)..subarray.end();
        spare.entry(*place).or_default().push((subarray.buffer, room));
    }
    let (mut work_used, mut holdings) = (HashMap::<Place, usize>::new(), Vec::new());
    for (place, brick) in distribution.iter().filter(|(_, brick)| brick.count() > 0) {
        // With the axes that they cut outermost, the pieces lie one after the other.
        let outer = brick.axes_cut(piece_axes, piece_size);
        let inner = (0..brick.0.len()).filter(|axis| !outer.contains(axis));
        let order: Vec<usize> = outer.iter().copied().chain(inner).collect();
        let mut hold = |bounds, buffer, used: &mut usize| {
            let subarray = Subarray::packed(bounds, &order, (buffer, *used), element_bytes);
            *used = subarray.end();
            holdings.push(Holding { place: *place, subarray });
        };
        let mut rest = vec![brick.clone()];
        for (buffer, room) in spare.entry(*place).or_default() {
            for bounds in std::mem::take(&mut rest) {
                let [fitting, others] = bounds.split(&outer, room.len() / element_bytes);
                fitting.into_iter().for_each(|bounds| hold(bounds, *buffer, &mut room.start));
                rest.extend(others);
            }
        }
        for bounds in rest {
            hold(bounds, BufferId::Work, work_used.entry(*place).or_default());
        }
    }
    holdings
}
