//! Counts the work and resources of one tiling.

use super::Chip;
use super::cost::{Transfer, Work};
use super::registers::{
    Holding, REGISTER_FILES, live_registers, offered_registers, shared_registers,
};
use super::stages::Stage;
use super::traffic::{Fetches, Run, SECTOR_BYTES, Traffic};
use crate::schedule::{Exchange, Pass};

/// Registers for addresses and temporaries.
pub const SPARE_REGISTERS: usize = 24;
/// A table's entry takes two, and about a third of a stage's are in flight at once.
const REGISTERS_FOR_A_LOOKUP: f64 = 0.6;
/// No GPU gives a thread many more.
const MOST_THREAD_REGISTERS: usize = 255;
/// A tiling that would spill a larger share, even with that many, is not worth timing.
const MOST_SPILL: f64 = 0.4;
/// The bytes that the load-store unit handles in a cycle.
const LINE_BYTES: f64 = 128.0;
/// Drivers hand out workgroup memory in units of up to this size.
pub const ALLOCATION_BYTES: usize = 1024;
/// The ways to exchange, each in less memory than the one before: by parts or not, and the slices.
const EXCHANGES: [(bool, usize); 7] =
    [(false, 1), (true, 1), (true, 2), (true, 3), (true, 4), (true, 8), (true, 16)];

/// A pass with everything chosen but its exchange.
pub struct Workgroup<'a> {
    pub chip: &'a Chip<'a>,
    pub pass: &'a Pass,
    pub ends: &'a [Traffic<'a>; 2],
    pub fetches: Fetches,
    pub stages: &'a [Stage],
    pub columns: &'a [usize],
    pub threads: usize,
    /// Whether the load and the store are staged.
    pub staged: [bool; 2],
}

/// One exchange, in points of the tile.
struct Handover {
    /// The groups that read, and the points of each.
    readers: (usize, usize),
    written: usize,
    read: usize,
    /// Whether the writes and the reads are in Rader's order.
    scattered: [bool; 2],
    /// Whether the readers add up what they read, wherever in the tile that lies.
    sums: bool,
}

impl Workgroup<'_> {
    /// Calls `visit` with each way to exchange that lets in more workgroups than the one before.
    pub fn each_exchange(&self, mut visit: impl FnMut(Exchange, Work)) {
        let machine = &self.chip.target.machine;
        let (wanted, lanes) = (self.registers(), self.lanes());
        let subgroups = lanes / machine.subgroup_size;
        let file = machine.core_registers / REGISTER_FILES / machine.subgroup_size;
        let spill_with = |registers: usize| (wanted as f64 / registers as f64 - 1.0).max(0.0);
        let core_registers = machine.core_registers.max(2 * machine.tile_registers);
        let at_best = shared_registers(machine, core_registers, lanes).min(MOST_THREAD_REGISTERS);
        if spill_with(at_best) > MOST_SPILL {
            return;
        }
        let registers = wanted
            .next_multiple_of(machine.register_granule)
            .min(offered_registers(machine, lanes));
        let spill = spill_with(registers);
        let unhindered = (REGISTER_FILES * (file / registers) / subgroups)
            .min(machine.core_threads / lanes)
            .min(machine.core_workgroups);
        let common = Work { registers: wanted as f64, spill, ..self.work_outside_exchanges() };
        let (limit, handovers) = (self.chip.target.limits.workgroup_bytes, self.handovers());
        if handovers.is_empty() {
            // A real axis of one or two points has no butterfly, but its steps may still exchange.
            let exchange = Exchange { by_parts: false, bytes: limit };
            let live_registers = self.live_registers(false, 1);
            return visit(exchange, Work { resident: unhindered as f64, live_registers, ..common });
        }
        let (mut best_resident, takes_all) = (0, self.chip.choices.every_exchange);
        for (by_parts, slices) in EXCHANGES {
            let needed = self.exchange_bytes(&handovers, by_parts, slices);
            let by_memory =
                machine.core_workgroup_bytes / needed.next_multiple_of(ALLOCATION_BYTES);
            let resident = unhindered.min(by_memory.max(1));
            if needed > limit || resident == 0 || (resident <= best_resident && !takes_all) {
                continue;
            }
            // Whatever costs no residency is left for padding against bank conflicts.
            let share =
                machine.core_workgroup_bytes / resident / ALLOCATION_BYTES * ALLOCATION_BYTES;
            let bytes = (needed + needed / 4).min(share).min(limit).max(needed);
            let live_registers = self.live_registers(by_parts, slices);
            let mut work = Work { resident: resident as f64, live_registers, ..common };
            for handover in &handovers {
                self.add_exchange(&mut work, handover, by_parts, slices);
            }
            visit(Exchange { by_parts, bytes }, work);
            best_resident = resident;
            if resident == unhindered && !takes_all {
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

    /// The groups that one thread takes in a stage.
    fn rounds(&self, stage: &Stage) -> usize {
        self.groups(stage).div_ceil(self.threads)
    }

    /// The points that all threads hold during a stage, idle lanes included.
    fn held(&self, stage: &Stage) -> usize {
        self.rounds(stage) * stage.width * self.lanes()
    }

    /// A thread holds its points, and compilers load much of what a stage looks up ahead of time.
    fn registers(&self) -> usize {
        let in_stage = |stage: &Stage| {
            self.rounds(stage) as f64
                * (2.0 * stage.width as f64 + REGISTERS_FOR_A_LOOKUP * stage.lookups)
        };
        let numbers = self.stages.iter().map(in_stage).fold(0.0, f64::max);
        (numbers as usize * self.chip.point_bytes() / 8 + SPARE_REGISTERS).next_multiple_of(8)
    }

    fn live_registers(&self, by_parts: bool, slices: usize) -> usize {
        let in_stage = |stage| Holding::in_stage(stage, self.groups(stage), self.threads);
        let staged = |end: usize| {
            self.staged[end].then(|| in_stage(self.outer_stages()[end]).in_memory_order())
        };
        let holdings = staged(0).into_iter().chain(self.stages.iter().map(in_stage));
        live_registers(holdings.chain(staged(1)), by_parts, slices, self.chip.precision)
    }

    fn outer_stages(&self) -> [&Stage; 2] {
        [&self.stages[0], &self.stages[self.stages.len() - 1]]
    }

    /// Every exchange. A staged end is taken to be like its neighbour.
    fn handovers(&self) -> Vec<Handover> {
        let between = |writer: &Stage, reader: &Stage, scattered| Handover {
            readers: match reader.terms {
                0 => (self.groups(reader), reader.width),
                _ => (self.summed_points(), 1),
            },
            written: self.held(writer),
            read: self.held(reader) * reader.terms.max(1),
            scattered,
            sums: reader.terms > 0,
        };
        let [first, last] = self.outer_stages();
        let load = self.staged[0].then(|| between(first, first, [false, first.gathers]));
        let store = self.staged[1].then(|| between(last, last, [last.scatters, false]));
        let inner = self.stages.windows(2);
        let inner = inner.map(|s| between(&s[0], &s[1], [s[0].scatters, s[1].gathers]));
        inner.chain(load).chain(store).collect()
    }

    /// The points of the tile before its last step adds them up.
    fn summed_points(&self) -> usize {
        self.outer_stages()[1].summed * self.columns.iter().product::<usize>()
    }

    fn exchange_bytes(&self, handovers: &[Handover], by_parts: bool, slices: usize) -> usize {
        let largest_slice = |&Handover { readers: (groups, width), .. }| match width >= slices {
            true => groups * width.div_ceil(slices),
            false => (groups * width).div_ceil(slices),
        };
        let points = handovers.iter().map(largest_slice).max().unwrap_or(0);
        // Rader's bin 0 takes a row of its own.
        let extra_row = |stage: &Stage| if stage.gathers { self.groups(stage) } else { 0 };
        let points = points + self.stages.iter().map(extra_row).max().unwrap_or(0);
        padded_points(points, by_parts) * self.chip.point_bytes() / if by_parts { 2 } else { 1 }
    }

    fn add_exchange(&self, work: &mut Work, handover: &Handover, by_parts: bool, slices: usize) {
        let (parts, repeats) = (if by_parts { 2.0 } else { 1.0 }, (slices - 1) as f64);
        let cycles_per_point = self.chip.point_bytes() as f64 / LINE_BYTES;
        let points = [handover.written, handover.read].map(|points| points as f64);
        for (points, scattered) in points.into_iter().zip(handover.scattered) {
            work.shared_accesses += parts * points;
            work.shared_cycles += cycles_per_point * points;
            work.scattered_cycles += if scattered { cycles_per_point * points } else { 0.0 };
        }
        work.repeated_writes += parts * repeats * points[0];
        if handover.sums || handover.scattered.contains(&true) {
            work.repeated_reads += parts * repeats * points[1];
        }
        work.barriers += 2.0 * parts * slices as f64;
    }

    fn work_outside_exchanges(&self) -> Work {
        let (chip, lanes) = (self.chip, self.lanes() as f64);
        let along = |dim| self.pass.tiles_along(dim, self.columns) as f64;
        let mut work = Work {
            tiles: (0..self.columns.len()).map(along).product(),
            iterations: self.pass.iterations() as f64,
            threads: lanes,
            fetches: self.fetches,
            stages: self.stages.len() as f64,
            ..Work::default()
        };
        let slowdown = if chip.point_bytes() > 8 { chip.target.machine.f64_slowdown } else { 1.0 };
        for stage in self.stages {
            let groups = self.rounds(stage) as f64 * lanes;
            work.groups += groups;
            work.arithmetic += groups * stage.arithmetic * slowdown;
            work.global_accesses += groups * stage.lookups;
            work.global_cycles += groups * stage.lookups * chip.point_bytes() as f64 / LINE_BYTES;
        }
        for (end, stage) in self.outer_stages().into_iter().enumerate() {
            let traffic = &self.ends[end];
            let tile = traffic.tile_run(self.columns);
            let direct = match self.staged[end] {
                true => tile,
                false => traffic.stage_run(self.columns, stage),
            };
            work.ends[end] = Transfer {
                bytes: traffic.bytes,
                run_bytes: tile.bytes as f64,
                far_apart: traffic.far_apart(self.columns),
                tile_waste: tile.waste(),
                access_waste: self.per_instruction(direct).waste() + traffic.gaps(),
            };
            let points = self.held(stage) as f64;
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

/// The room for some points in an exchange, with the usual padding against bank conflicts.
pub fn padded_points(points: usize, by_parts: bool) -> usize {
    points + points / if by_parts { 24 } else { 15 } + 8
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
