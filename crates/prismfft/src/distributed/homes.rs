//! Finds memory for the array at each stop: the output's buffers wherever possible.

use std::collections::HashMap;

use super::route::Spread;
use super::view::{Holding, Store, View};
use super::{GRANULE, Place};

pub(super) fn spread_of(holdings: &[Holding]) -> Spread {
    holdings.iter().map(|holding| (holding.place, holding.view.bounds.clone())).collect()
}

/// Lays out a stop in the output's memory, and in a work buffer what does not fit there.
///
/// Its pieces will be cut along `piece_axes`, to at most `piece_size` elements.
pub(super) fn borrow(
    output: &[Holding],
    spread: &Spread,
    (piece_axes, piece_size): (&[usize], usize),
    element_bytes: usize,
) -> Vec<Holding> {
    let mut spare: HashMap<Place, Vec<_>> = HashMap::new();
    // The gaps between a brick's elements are not ours to write.
    for Holding { place, view } in output.iter().filter(|lender| !lender.view.has_gaps()) {
        let room = view.start.next_multiple_of(GRANULE)..view.end();
        spare.entry(*place).or_default().push((view.store, room));
    }
    let (mut work_used, mut holdings) = (HashMap::<Place, usize>::new(), Vec::new());
    for (place, brick) in spread.iter().filter(|(_, brick)| brick.count() > 0) {
        // With the axes that they cut outermost, the pieces lie one after the other.
        let outer = brick.axes_cut(piece_axes, piece_size);
        let inner = (0..brick.0.len()).filter(|axis| !outer.contains(axis));
        let order: Vec<usize> = outer.iter().copied().chain(inner).collect();
        let mut hold = |bounds, store, used: &mut usize| {
            let view = View::packed(bounds, &order, (store, *used), element_bytes);
            *used = view.end();
            holdings.push(Holding { place: *place, view });
        };
        let mut rest = vec![brick.clone()];
        for (store, room) in spare.entry(*place).or_default() {
            for bounds in std::mem::take(&mut rest) {
                let [fitting, others] = bounds.split(&outer, room.len() / element_bytes);
                fitting.into_iter().for_each(|bounds| hold(bounds, *store, &mut room.start));
                rest.extend(others);
            }
        }
        for bounds in rest {
            hold(bounds, Store::Work, work_used.entry(*place).or_default());
        }
    }
    holdings
}
