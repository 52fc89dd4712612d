//! Finds races by remembering who last stored to and loaded from each place.

use std::ops::Range;

use super::{Cause, Conflict};

/// Who made an access and when: the workgroup plus 1, the barriers passed, and the thread.
///
/// They take 32, 16 and 16 bits of a plain integer, so that a history starts as untouched zero pages.
pub(super) type Stamp = u64;

const NOBODY: Stamp = 0;
const SEVERAL_WORKGROUPS: Stamp = Stamp::MAX;
const SEVERAL_THREADS: Stamp = 0xffff;

pub(super) fn stamp(workgroup: u64, barriers: u16, thread: u32) -> Stamp {
    (workgroup + 1) << 32 | u64::from(barriers) << 16 | u64::from(thread)
}

/// The accesses to one buffer during one dispatch.
pub(super) struct History {
    /// The last store and the loads, for each cell.
    cells: Vec<[Stamp; 2]>,
    cell_bytes_log2: u32,
}

impl History {
    /// Every access must cover whole cells, whose size is a power of two.
    pub fn new(bytes: usize, cell_bytes: usize) -> Self {
        Self { cells: vec![[NOBODY; 2]; bytes / cell_bytes], cell_bytes_log2: cell_bytes.ilog2() }
    }

    pub fn clear(&mut self) {
        self.cells.fill([NOBODY; 2]);
    }

    pub fn load(&mut self, bytes: Range<usize>, now: Stamp) -> Result<(), Cause> {
        for [store, loads] in self.cells(bytes) {
            check_ordered(*store, now, Conflict::ReadWrite)?;
            // Loads that are not ordered among themselves race with a store by any one of them.
            *loads = match check_ordered(*loads, now, Conflict::ReadWrite) {
                Ok(()) => now,
                Err(Cause::WorkgroupRace(_)) => SEVERAL_WORKGROUPS,
                Err(_) => now | SEVERAL_THREADS,
            };
        }
        Ok(())
    }

    pub fn store(&mut self, bytes: Range<usize>, now: Stamp) -> Result<(), Cause> {
        for [store, loads] in self.cells(bytes) {
            check_ordered(*store, now, Conflict::WriteWrite)?;
            check_ordered(*loads, now, Conflict::ReadWrite)?;
            *store = now;
        }
        Ok(())
    }

    fn cells(&mut self, bytes: Range<usize>) -> &mut [[Stamp; 2]] {
        &mut self.cells[bytes.start >> self.cell_bytes_log2..bytes.end >> self.cell_bytes_log2]
    }
}

/// Two accesses are ordered if one thread made both, or one workgroup with a barrier in between.
fn check_ordered(earlier: Stamp, now: Stamp, conflict: Conflict) -> Result<(), Cause> {
    let difference = earlier ^ now;
    if earlier != NOBODY && difference >> 32 != 0 {
        Err(Cause::WorkgroupRace(conflict))
    } else if difference != 0 && difference >> 16 == 0 {
        Err(Cause::ThreadRace(conflict))
    } else {
        Ok(())
    }
}
