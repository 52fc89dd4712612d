//! Lets a step store its results in the memory that holds its own input.
//!
//! Results whose place still holds a piece wait in a stash. When a fraction t of the pieces has been
//! read, t of the results have come and 1 - t of those must wait. That is t(1 - t), at most a quarter.

use std::collections::HashMap;

use crate::bounds::Bounds;
use crate::outline::OutlineStep;
use crate::subarray::{BufferId, Holding, Subarray, Transfer, join_transfers};
use crate::{GRANULE, Place};

/// A brick's memory counts as free one zone at a time. With four the stash takes about a third
/// of the brick. More would save little, and each costs kernel launches.
const ZONES: usize = 4;

/// One device's stash, during one step.
pub(crate) struct Stash {
    /// For each of the step's targets. Those on other devices have none.
    zones: Vec<Vec<Zone>>,
    slots: Slots,
}

/// A part of a target that becomes free at once.
struct Zone {
    bounds: Bounds,
    /// The number of rounds after which no piece is left in its memory.
    busy_for: usize,
    waiting: Vec<Transfer>,
}

impl Stash {
    pub fn new(step: &OutlineStep, place: Place) -> Self {
        let busy_for = |subarray: &Subarray| {
            let in_the_way =
                |piece: &Holding| piece.place == place && piece.subarray.may_share(subarray);
            let last = step.rounds.iter().rposition(|round| round.iter().any(in_the_way));
            last.map_or(0, |round| round + 1)
        };
        let divide = |subarray: &Subarray| {
            let most = subarray.bounds.count().div_ceil(busy_for(subarray).clamp(1, ZONES));
            let zone = |bounds: Bounds| {
                let busy_for = busy_for(&subarray.part(bounds.clone()));
                Zone { bounds, busy_for, waiting: Vec::new() }
            };
            subarray.bounds.pieces(&subarray.order(), most).into_iter().map(zone).collect()
        };
        let of_target =
            |at: &Holding| if at.place == place { divide(&at.subarray) } else { vec![] };
        Self { zones: step.targets.iter().map(of_target).collect(), slots: Slots::default() }
    }

    /// Whether this box of a target is free once so many rounds have read their pieces.
    pub fn is_free(&self, target: usize, bounds: &Bounds, rounds_read: usize) -> bool {
        let mut zones = self.zones[target].iter();
        zones.all(|zone| zone.busy_for <= rounds_read || zone.bounds.overlap(bounds) == 0)
    }

    /// The same transfers to a target, but those to a zone that is not yet free go to the stash.
    pub fn divert(
        &mut self,
        target: usize,
        transfers: &[Transfer],
        rounds_read: usize,
    ) -> Vec<Transfer> {
        let mut diverted = Vec::new();
        for zone in &mut self.zones[target] {
            let parts: Vec<_> =
                transfers.iter().filter_map(|all| all.within(&zone.bounds)).collect();
            for Transfer { from, mut to } in join_transfers(&parts) {
                if zone.busy_for > rounds_read {
                    let stashed =
                        to.packed_at(&to.order(), (BufferId::Stash, self.slots.take(&to)));
                    zone.waiting.push(Transfer { from: stashed.clone(), to });
                    to = stashed;
                }
                diverted.push(Transfer { from, to });
            }
        }
        diverted
    }

    /// The transfers from the stash to the zones that are free by now.
    pub fn release(&mut self, rounds_read: usize) -> Vec<Transfer> {
        let free = self.zones.iter_mut().flatten().filter(|zone| zone.busy_for <= rounds_read);
        let released: Vec<_> = free.flat_map(|zone| zone.waiting.drain(..)).collect();
        released.iter().for_each(|transfer| self.slots.give_back(&transfer.from));
        released
    }
}

/// Allocates the stash's buffer. Each round brings results of the same few sizes, so slots are reused whole.
#[derive(Default)]
struct Slots {
    end: usize,
    /// The starts of the free slots of each size.
    free: HashMap<usize, Vec<usize>>,
}

impl Slots {
    fn take(&mut self, subarray: &Subarray) -> usize {
        self.free.get_mut(&subarray.bytes()).and_then(Vec::pop).unwrap_or_else(|| {
            let start = self.end.next_multiple_of(GRANULE);
            self.end = start + subarray.bytes();
            start
        })
    }

    fn give_back(&mut self, subarray: &Subarray) {
        self.free.entry(subarray.bytes()).or_default().push(subarray.start);
    }
}
