//! Finds races by remembering who last stored to and loaded from each place.

use std::iter::successors;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Cause, Conflict};

/// Who made an access and when: the workgroup plus 1, the barriers passed, and the thread.
///
/// They take 32, 20 and 12 bits of a plain integer, so that a history starts as untouched zero
/// pages.
pub(super) type Stamp = u64;

const THREAD_BITS: u32 = 12;
const WORKGROUP_SHIFT: u32 = 32;
const NOBODY: Stamp = 0;
const SEVERAL_WORKGROUPS: Stamp = Stamp::MAX;
const SEVERAL_THREADS: Stamp = (1 << THREAD_BITS) - 1;

pub(super) fn stamp(workgroup: u64, barriers: u32, thread: u32) -> Stamp {
    (workgroup + 1) << WORKGROUP_SHIFT | u64::from(barriers << THREAD_BITS | thread)
}

/// Which workgroups are known to have ended before the running one started its work.
#[derive(Default)]
pub(super) struct Signals {
    /// Whether the kernel waits at all.
    are_used: bool,
    /// The counter that the running workgroup has waited for.
    awaited: Option<u64>,
    /// The counter that each workgroup has signalled.
    signalled: FxHashMap<u64, u64>,
    /// For each counter, one that a workgroup waited for before it signalled this one.
    earlier: FxHashMap<u64, u64>,
}

impl Signals {
    pub fn new(are_used: bool) -> Self {
        Self { are_used, ..Self::default() }
    }

    pub fn start_workgroup(&mut self) {
        self.awaited = None;
    }

    pub fn acquire(&mut self, counter: u64) {
        self.awaited = Some(counter);
    }

    pub fn release(&mut self, workgroup: u64, counter: u64) {
        self.signalled.insert(workgroup, counter);
        self.earlier.extend(self.awaited.filter(|&own| own != counter).map(|own| (counter, own)));
    }

    /// Whether the running workgroup has waited, directly or not, for the one that made an access.
    fn precedes(&self, earlier: Stamp) -> bool {
        let mut known = successors(self.awaited, |counter| self.earlier.get(counter).copied());
        self.signalled
            .get(&((earlier >> WORKGROUP_SHIFT) - 1))
            .is_some_and(|&own| known.any(|each| each == own))
    }

    /// Two accesses are ordered if one thread made both, or one workgroup with a barrier in
    /// between, or if the later has waited for the earlier.
    fn check_ordered(&self, earlier: Stamp, now: Stamp, conflict: Conflict) -> Result<(), Cause> {
        let difference = earlier ^ now;
        if earlier != NOBODY && difference >> WORKGROUP_SHIFT != 0 {
            if self.are_used && self.precedes(earlier) {
                Ok(())
            } else {
                Err(Cause::WorkgroupRace(conflict))
            }
        } else if difference != 0 && difference >> THREAD_BITS == 0 {
            Err(Cause::ThreadRace(conflict))
        } else {
            Ok(())
        }
    }
}

/// The accesses to one buffer during one dispatch.
pub(super) struct History {
    /// The last store and the loads, for each cell.
    cells: Vec<[Stamp; 2]>,
    /// The loads of further workgroups, where a store may yet wait for them all.
    other_loads: FxHashMap<usize, Vec<Stamp>>,
    cell_bytes_log2: u32,
}

impl History {
    /// Every access must cover whole cells, whose size is a power of two.
    pub fn new(bytes: usize, cell_bytes: usize) -> Self {
        let cells = vec![[NOBODY; 2]; bytes / cell_bytes];
        Self { cells, other_loads: FxHashMap::default(), cell_bytes_log2: cell_bytes.ilog2() }
    }

    pub fn clear(&mut self) {
        self.cells.fill([NOBODY; 2]);
    }

    pub fn load(
        &mut self,
        bytes: Range<usize>,
        now: Stamp,
        signals: &Signals,
    ) -> Result<(), Cause> {
        for cell in self.cells_of(bytes) {
            let [store, loads] = &mut self.cells[cell];
            signals.check_ordered(*store, now, Conflict::ReadWrite)?;
            // Loads that are not ordered among themselves race with a store by any one of them.
            *loads = match signals.check_ordered(*loads, now, Conflict::ReadWrite) {
                Ok(()) => now,
                Err(Cause::WorkgroupRace(_)) if signals.are_used => {
                    self.other_loads.entry(cell).or_default().push(*loads);
                    now
                }
                Err(Cause::WorkgroupRace(_)) => SEVERAL_WORKGROUPS,
                Err(_) => now | SEVERAL_THREADS,
            };
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        bytes: Range<usize>,
        now: Stamp,
        signals: &Signals,
    ) -> Result<(), Cause> {
        for cell in self.cells_of(bytes) {
            let [store, loads] = &mut self.cells[cell];
            signals.check_ordered(*store, now, Conflict::WriteWrite)?;
            signals.check_ordered(*loads, now, Conflict::ReadWrite)?;
            if signals.are_used {
                let mut others = self.other_loads.remove(&cell).into_iter().flatten();
                others
                    .try_for_each(|load| signals.check_ordered(load, now, Conflict::ReadWrite))?;
            }
            *store = now;
        }
        Ok(())
    }

    fn cells_of(&self, bytes: Range<usize>) -> Range<usize> {
        bytes.start >> self.cell_bytes_log2..bytes.end >> self.cell_bytes_log2
    }
}
