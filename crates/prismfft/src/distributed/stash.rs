//! Lets a step deliver its results into the memory that its own pieces are still leaving.
//!
//! Results whose place is not free yet wait in a stash. When a fraction t of the pieces has gone,
//! t of the results have come, and 1 - t of those must wait: a quarter of the array at the worst.

use std::collections::HashMap;

use super::bounds::Bounds;
use super::outline::Step;
use super::view::{Holding, Store, Transfer, View, join_transfers};
use super::{GRANULE, Place};

/// A brick's memory counts as free one section at a time. With four the stash takes about a third
/// of the brick. More would save little, and each costs kernel launches.
const SECTIONS: usize = 4;

/// One device's stash, during one step.
pub(super) struct Stash {
    sections: Vec<Section>,
    room: Room,
}

struct Section {
    bounds: Bounds,
    /// The number of rounds after which no piece is left in its memory.
    busy_for: usize,
    waiting: Vec<Transfer>,
}

impl Stash {
    pub fn new(step: &Step, place: Place) -> Self {
        let busy_for = |view: &View| {
            let in_the_way = |piece: &Holding| piece.place == place && piece.view.may_share(view);
            let last = step.rounds.iter().rposition(|round| round.iter().any(in_the_way));
            last.map_or(0, |round| round + 1)
        };
        let mut sections = Vec::new();
        for Holding { view, .. } in step.targets.iter().filter(|target| target.place == place) {
            let most = view.bounds.count().div_ceil(busy_for(view).clamp(1, SECTIONS));
            for bounds in view.bounds.pieces(&view.order(), most) {
                let busy_for = busy_for(&view.part(bounds.clone()));
                sections.push(Section { bounds, busy_for, waiting: Vec::new() });
            }
        }
        Self { sections, room: Room::default() }
    }

    /// Whether the place of these results is free before any piece of this round is read.
    pub fn is_free(&self, bounds: &Bounds, round: usize) -> bool {
        self.sections.iter().all(|at| at.busy_for <= round || at.bounds.overlap(bounds) == 0)
    }

    /// The same transfers, but into the stash wherever so many rounds have not freed their place.
    pub fn divert(&mut self, transfers: &[Transfer], rounds_read: usize) -> Vec<Transfer> {
        let mut diverted = Vec::new();
        for section in &mut self.sections {
            let parts: Vec<_> =
                transfers.iter().filter_map(|all| all.within(&section.bounds)).collect();
            for Transfer { from, mut to } in join_transfers(&parts) {
                if section.busy_for > rounds_read {
                    let stashed = to.packed_at(&to.order(), (Store::Stash, self.room.take(&to)));
                    section.waiting.push(Transfer { from: stashed.clone(), to });
                    to = stashed;
                }
                diverted.push(Transfer { from, to });
            }
        }
        diverted
    }

    /// The transfers out of the stash for which so many rounds have made way.
    pub fn release(&mut self, rounds_read: usize) -> Vec<Transfer> {
        let free = self.sections.iter_mut().filter(|section| section.busy_for <= rounds_read);
        let released: Vec<_> = free.flat_map(|section| section.waiting.drain(..)).collect();
        released.iter().for_each(|transfer| self.room.give_back(&transfer.from));
        released
    }
}

/// The stash's buffer. Each round brings results of the same few sizes, so slots are reused whole.
#[derive(Default)]
struct Room {
    end: usize,
    /// The starts of the free slots of each size.
    free: HashMap<usize, Vec<usize>>,
}

impl Room {
    fn take(&mut self, view: &View) -> usize {
        self.free.get_mut(&view.bytes()).and_then(Vec::pop).unwrap_or_else(|| {
            let start = self.end.next_multiple_of(GRANULE);
            self.end = start + view.bytes();
            start
        })
    }

    fn give_back(&mut self, view: &View) {
        self.free.entry(view.bytes()).or_default().push(view.start);
    }
}
