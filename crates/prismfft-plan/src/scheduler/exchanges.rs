//! Lists the ways in which a workgroup can exchange its points, and counts the work of each.
//!
//! An exchange in less memory takes more instructions and barriers, but lets more workgroups share
//! a core.

use super::cost::Work;
use super::stage::Stage;
use super::workgroup::{LINE_BYTES, Workgroup};
use crate::schedule::{Exchange, Side};

/// Drivers hand out workgroup memory in units of up to this size.
pub const ALLOCATION_BYTES: usize = 1024;
/// Whether real and imaginary parts go separately, and in how many slices. Each way takes less
/// memory than the one before.
const WAYS: [(bool, usize); 7] =
    [(false, 1), (true, 1), (true, 2), (true, 3), (true, 4), (true, 8), (true, 16)];
/// Each slice has a barrier before its writes and one before its reads.
const BARRIERS_FOR_A_SLICE: f64 = 2.0;

/// The usual padding against bank conflicts is a gap after each turn through 32 banks: after 16
/// whole points, or 32 parts. Room is left for a gap after a few less, and for some more at the
/// end.
const POINTS_FOR_A_GAP: usize = 15;
const PARTS_FOR_A_GAP: usize = 24;
const SPARE_GAPS: usize = 8;
/// Where it costs no resident workgroup, lowering may add one byte in so many for further padding.
const BYTES_FOR_A_SPARE_ONE: usize = 4;

/// What one exchange moves, in points.
struct Movement {
    /// Workgroup memory has a row for each input of the readers' groups.
    rows: usize,
    row_len: usize,
    written: Accesses,
    read: Accesses,
    /// Whether the readers add up what they read, wherever in the tile that lies.
    is_sum: bool,
}

#[derive(Clone, Copy)]
struct Accesses {
    points: usize,
    /// Whether they go through Rader's permutation.
    is_permuted: bool,
}

/// Calls `visit` with each way to exchange that lets in more workgroups than the one before, and
/// with all of the workgroup's work in that case.
pub fn each_exchange(workgroup: &Workgroup, mut visit: impl FnMut(Exchange, Work)) {
    let Some(common) = workgroup.work() else { return };
    let (chip, movements) = (workgroup.chip, movements(workgroup));
    let (limit, core_bytes) =
        (chip.target.limits.workgroup_bytes, chip.target.machine.core_workgroup_bytes);
    if movements.is_empty() {
        // A real axis of one or two points has no butterfly, but its steps may still exchange.
        let live_registers = workgroup.live_registers(false, 1);
        return visit(
            Exchange { by_parts: false, bytes: limit },
            Work { live_registers, ..common },
        );
    }
    let (most_resident, wants_all) = (common.resident as usize, chip.choices.every_exchange);
    let mut best_resident = 0;
    for (by_parts, slices) in WAYS {
        let needed = needed_bytes(workgroup, &movements, by_parts, slices);
        let resident =
            most_resident.min((core_bytes / needed.next_multiple_of(ALLOCATION_BYTES)).max(1));
        if needed > limit || resident == 0 || (resident <= best_resident && !wants_all) {
            continue;
        }
        let free = bytes_for_each(core_bytes, resident).min(limit);
        let bytes = (needed + needed / BYTES_FOR_A_SPARE_ONE).min(free).max(needed);
        let live_registers = workgroup.live_registers(by_parts, slices);
        let mut work = Work { resident: resident as f64, live_registers, ..common };
        for movement in &movements {
            movement.add_to(&mut work, chip.point_bytes(), by_parts, slices);
        }
        visit(Exchange { by_parts, bytes }, work);
        best_resident = resident;
        if resident == most_resident && !wants_all {
            break;
        }
    }
}

/// The most workgroup memory with which this many workgroups still fit a core.
pub fn bytes_for_each(core_bytes: usize, resident: usize) -> usize {
    core_bytes / resident / ALLOCATION_BYTES * ALLOCATION_BYTES
}

/// The room for some points in an exchange, with the usual padding.
pub fn padded_points(points: usize, by_parts: bool) -> usize {
    points + points / if by_parts { PARTS_FOR_A_GAP } else { POINTS_FOR_A_GAP } + SPARE_GAPS
}

/// One between each two stages, and one at each staged end, which is taken to be like its stage.
fn movements(workgroup: &Workgroup) -> Vec<Movement> {
    let (first, staged_load) = workgroup.end(Side::Load);
    let (last, staged_store) = workgroup.end(Side::Store);
    let between = |writer: &Stage, reader: &Stage, [writes_permuted, reads_permuted]: [bool; 2]| {
        let (rows, row_len, reads_of_each) = match reader.sums {
            None => (reader.width, workgroup.groups(reader), 1),
            // Sums end a pass, and their memory holds all of the points that they are taken from.
            Some(sums) => {
                let source_points = last.sums.map_or(0, |own| own.source_points);
                (1, source_points * workgroup.column_count(), sums.terms)
            }
        };
        Movement {
            rows,
            row_len,
            written: Accesses {
                points: workgroup.held_points(writer),
                is_permuted: writes_permuted,
            },
            read: Accesses {
                points: workgroup.held_points(reader) * reads_of_each,
                is_permuted: reads_permuted,
            },
            is_sum: reader.sums.is_some(),
        }
    };
    let inner = workgroup.stages.array_windows().map(|[writer, reader]| {
        between(writer, reader, [writer.permutes_writes, reader.permutes_reads])
    });
    let load = staged_load.then(|| between(first, first, [false, first.permutes_reads]));
    let store = staged_store.then(|| between(last, last, [last.permutes_writes, false]));
    inner.chain(load).chain(store).collect()
}

/// The workgroup memory that the largest slice of any exchange takes.
fn needed_bytes(
    workgroup: &Workgroup,
    movements: &[Movement],
    by_parts: bool,
    slices: usize,
) -> usize {
    let largest = movements.iter().map(|movement| movement.slice_points(slices)).max().unwrap_or(0);
    // Rader's x[0] takes a row of its own.
    let rader_stages = workgroup.stages.iter().filter(|stage| stage.permutes_reads);
    let x0_row = rader_stages.map(|stage| workgroup.groups(stage)).max().unwrap_or(0);
    padded_points(largest + x0_row, by_parts) * workgroup.chip.point_bytes()
        / if by_parts { 2 } else { 1 }
}

impl Movement {
    /// A slice has whole rows, unless there are fewer rows than slices.
    fn slice_points(&self, slices: usize) -> usize {
        match self.rows >= slices {
            true => self.row_len * self.rows.div_ceil(slices),
            false => (self.row_len * self.rows).div_ceil(slices),
        }
    }

    fn add_to(&self, work: &mut Work, point_bytes: usize, by_parts: bool, slices: usize) {
        let (parts, further_slices) = (if by_parts { 2.0 } else { 1.0 }, (slices - 1) as f64);
        for Accesses { points, is_permuted } in [self.written, self.read] {
            let cycles = point_bytes as f64 / LINE_BYTES * points as f64;
            work.shared_accesses += parts * points as f64;
            work.shared_cycles += cycles;
            work.scattered_cycles += if is_permuted { cycles } else { 0.0 };
        }
        // Writers test in every slice whether a point belongs to it. Readers need to only if their
        // positions are irregular.
        work.repeated_writes += parts * further_slices * self.written.points as f64;
        if self.is_sum || self.written.is_permuted || self.read.is_permuted {
            work.repeated_reads += parts * further_slices * self.read.points as f64;
        }
        work.barriers += BARRIERS_FOR_A_SLICE * parts * slices as f64;
    }
}
