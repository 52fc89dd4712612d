//! Counts the work and resources of one tiling.

use super::Chip;
use super::cost::Work;
use super::stages::Stage;
use super::traffic::{Run, SECTOR_BYTES, Traffic};
use crate::schedule::{Exchange, Pass};

/// No GPU gives a thread more.
const THREAD_REGISTERS: usize = 255;
/// Registers for addresses, twiddles and temporaries.
const SPARE_REGISTERS: usize = 24;
/// The bytes that the load-store unit handles in a cycle.
const LINE_BYTES: f64 = 128.0;
/// How many cycles a subgroup's access to random banks takes, for each that an ordered one does.
const SCATTERED_CONFLICTS: f64 = 3.0;
/// Drivers hand out workgroup memory in units of up to this size.
const ALLOCATION_BYTES: usize = 1024;

/// A pass with everything chosen but its exchange.
pub struct Workgroup<'a> {
    pub chip: &'a Chip<'a>,
    pub pass: &'a Pass,
    pub ends: &'a [Traffic<'a>; 2],
    pub stages: &'a [Stage],
    pub columns: &'a [usize],
    pub threads: usize,
    /// Whether the load and the store are staged.
    pub staged: [bool; 2],
}

impl Workgroup<'_> {
    /// Calls `visit` with each way to exchange that lets in more workgroups than the one before.
    pub fn each_exchange(&self, mut visit: impl FnMut(Exchange, Work)) {
        let machine = &self.chip.target.machine;
        let common = self.work_outside_exchanges();
        let by_registers = machine.core_registers / (common.registers as usize * self.lanes());
        let unhindered =
            by_registers.min(machine.core_threads / self.lanes()).min(machine.core_workgroups);
        if unhindered == 0 || common.registers as usize > THREAD_REGISTERS {
            return;
        }
        let limit = self.chip.target.limits.workgroup_bytes;
        if self.exchanges().next().is_none() {
            // A real axis of one or two points has no butterfly, but its steps may still exchange.
            let exchange = Exchange { by_parts: false, bytes: limit };
            return visit(exchange, Work { resident: unhindered as f64, ..common });
        }
        let mut best_resident = 0;
        for (by_parts, slices) in
            [1, 1, 2, 3, 4, 8, 16].into_iter().enumerate().map(|(i, s)| (i > 0, s))
        {
            let needed = self.exchange_bytes(by_parts, slices);
            let by_memory =
                machine.core_workgroup_bytes / needed.next_multiple_of(ALLOCATION_BYTES);
            let resident = unhindered.min(by_memory.max(1));
            if needed > limit || resident <= best_resident {
                continue;
            }
            // Whatever costs no residency is left for padding against bank conflicts.
            let share =
                machine.core_workgroup_bytes / resident / ALLOCATION_BYTES * ALLOCATION_BYTES;
            let bytes = (needed + needed / 4).min(share).min(limit).max(needed);
            let work = Work { resident: resident as f64, ..common };
            visit(Exchange { by_parts, bytes }, self.with_exchanges(work, by_parts, slices));
            best_resident = resident;
            if resident == unhindered {
                break;
            }
        }
    }

    fn lanes(&self) -> usize {
        self.threads.next_multiple_of(self.chip.target.machine.subgroup_size)
    }

    fn groups(&self, stage: &Stage) -> usize {
        stage.groups * self.columns.iter().product::<usize>()
    }

    /// The points that one thread holds during a stage.
    fn held(&self, stage: &Stage) -> usize {
        self.groups(stage).div_ceil(self.threads) * stage.width
    }

    fn outer_stages(&self) -> [&Stage; 2] {
        [&self.stages[0], &self.stages[self.stages.len() - 1]]
    }

    /// The stages on either side of each exchange. A staged end is taken to be like its neighbour.
    fn exchanges(&self) -> impl Iterator<Item = [&Stage; 2]> {
        let ends = self.outer_stages().into_iter().zip(self.staged).filter(|&(_, staged)| staged);
        let between = self.stages.windows(2).map(|pair| [&pair[0], &pair[1]]);
        between.chain(ends.map(|(stage, _)| [stage, stage]))
    }

    fn exchange_bytes(&self, by_parts: bool, slices: usize) -> usize {
        let largest_slice = |[_, reader]: [&Stage; 2]| match reader.width >= slices {
            true => self.groups(reader) * reader.width.div_ceil(slices),
            false => (self.groups(reader) * reader.width).div_ceil(slices),
        };
        let points = self.exchanges().map(largest_slice).max().unwrap_or(0);
        // Rader's bin 0 takes a row of its own.
        let extra_row = |stage: &Stage| if stage.scattered { self.groups(stage) } else { 0 };
        let points = points + self.stages.iter().map(extra_row).max().unwrap_or(0);
        let padded = points + points / if by_parts { 24 } else { 15 } + 8;
        padded * self.chip.point_bytes() / if by_parts { 2 } else { 1 }
    }

    fn with_exchanges(&self, mut work: Work, by_parts: bool, slices: usize) -> Work {
        let parts = if by_parts { 2.0 } else { 1.0 };
        for [writer, reader] in self.exchanges() {
            let points = ((self.held(writer) + self.held(reader)) * self.lanes()) as f64;
            let conflicts = match writer.scattered && std::ptr::eq(writer, reader) {
                true => (1.0 + SCATTERED_CONFLICTS) / 2.0,
                false => 1.0,
            };
            work.shared_accesses += parts * points * (1.0 + 0.25 * (slices - 1) as f64);
            work.shared_cycles += conflicts * points * self.chip.point_bytes() as f64 / LINE_BYTES;
            work.barriers += 2.0 * parts * slices as f64;
        }
        work
    }

    fn work_outside_exchanges(&self) -> Work {
        let (chip, lanes) = (self.chip, self.lanes() as f64);
        let words = chip.point_bytes() / 4;
        let held = self.stages.iter().map(|stage| self.held(stage)).max().unwrap_or(1);
        let along = |dim| self.pass.tiles_along(dim, self.columns) as f64;
        let mut work = Work {
            tiles: (0..self.columns.len()).map(along).product(),
            threads: lanes,
            registers: (held * words * 9 / 8 + SPARE_REGISTERS * words / 2).next_multiple_of(8)
                as f64,
            ..Work::default()
        };
        let slowdown = if words > 2 { chip.target.machine.f64_slowdown } else { 1.0 };
        for stage in self.stages {
            let groups = (self.held(stage) / stage.width) as f64 * lanes;
            work.groups += groups;
            work.arithmetic += groups * stage.arithmetic * slowdown;
            work.global_accesses += groups * stage.lookups;
            work.global_cycles += groups * stage.lookups * chip.point_bytes() as f64 / LINE_BYTES;
        }
        for (end, stage) in self.outer_stages().into_iter().enumerate() {
            let traffic = &self.ends[end];
            let tile = traffic.tile_run(self.columns);
            let direct =
                if self.staged[end] { tile } else { traffic.stage_run(self.columns, stage) };
            let points = self.held(stage) as f64 * lanes;
            work.bytes[end] = traffic.bytes;
            work.run_bytes[end] = tile.bytes as f64;
            work.waste[end] = self.per_instruction(direct).waste();
            work.global_accesses += points * traffic.pieces as f64;
            work.global_cycles += points * traffic.point_bytes() as f64 * cycles_per_byte(direct);
            work.groups += if self.staged[end] { points / 2.0 } else { 0.0 };
        }
        work
    }

    /// The part of a run that one subgroup covers.
    fn per_instruction(&self, run: Run) -> Run {
        let most = self.chip.target.machine.subgroup_size * self.chip.point_bytes();
        Run { bytes: run.bytes.min(most.max(SECTOR_BYTES)), ..run }
    }
}

/// The load-store unit spends a cycle on each cache line that an instruction touches.
fn cycles_per_byte(run: Run) -> f64 {
    let bytes = run.bytes as f64;
    if run.aligned {
        1.0 / bytes.min(LINE_BYTES)
    } else {
        1.0 / LINE_BYTES + 1.0 / bytes.min(256.0)
    }
}
