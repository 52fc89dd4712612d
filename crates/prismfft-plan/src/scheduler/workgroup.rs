//! Counts what one workgroup of a tiling needs and does, apart from its exchanges.
//!
//! Counts are over *lanes*: the threads, rounded up to whole subgroups, since idle ones take their
//! time too.

use super::chip::Chip;
use super::cost::{Transfer, Work};
use super::registers::{
    LiveSet, REGISTER_BYTES, REGISTER_FILES, live_registers, offered_registers, shared_registers,
};
use super::stage::Stage;
use super::traffic::{AccessPattern, ContiguousRun, Fetches, SECTOR_BYTES};
use crate::Precision;
use crate::schedule::{Pass, Side};

/// Registers for addresses and temporaries.
pub const SPARE_REGISTERS: usize = 24;
/// A table's entry takes two, and about a third of a stage's are in flight at once.
const REGISTERS_FOR_A_LOOKUP: f64 = 0.6;
/// The estimate of registers is rounded up as on the H100, to which the weights were fitted.
const REGISTER_GRANULE: usize = 8;
/// No GPU gives a thread many more.
const MOST_THREAD_REGISTERS: usize = 255;
/// A tiling that would spill a larger share, even with that many, is not worth timing.
const MOST_SPILL: f64 = 0.4;
/// The bytes that the load-store unit handles in a cycle: one cache line.
pub const LINE_BYTES: f64 = 128.0;
/// The most that one instruction moves: a complex f32 for each of 32 threads.
const INSTRUCTION_BYTES: f64 = 256.0;
/// At a staged end, a point's indices are taken to cost this share of a group's.
const GROUPS_FOR_A_STAGED_POINT: f64 = 0.5;

/// A pass with everything chosen but its exchange.
pub struct Workgroup<'a> {
    pub chip: &'a Chip<'a>,
    pub pass: &'a Pass,
    /// The load and the store.
    pub ends: &'a [AccessPattern<'a>; 2],
    pub fetches: Fetches,
    pub stages: &'a [Stage],
    pub columns: &'a [usize],
    pub threads: usize,
    pub staged_load: bool,
    pub staged_store: bool,
}

impl Workgroup<'_> {
    /// Its work without any exchange, with as many resident workgroups as registers and threads
    /// allow. There is none if it would spill too much on any chip.
    pub fn work(&self) -> Option<Work> {
        let machine = &self.chip.target.machine;
        let (wanted, lanes) = (self.wanted_registers(), self.lanes());
        let spill_with = |registers: usize| (wanted as f64 / registers as f64 - 1.0).max(0.0);
        let core_registers = machine.core_registers.max(2 * machine.tile_registers);
        let at_best = shared_registers(machine, core_registers, lanes).min(MOST_THREAD_REGISTERS);
        if spill_with(at_best) > MOST_SPILL {
            return None;
        }
        let granted = wanted
            .next_multiple_of(machine.register_granule)
            .min(offered_registers(machine, lanes));
        let tiles_along = |dim| self.pass.tiles_along(dim, self.columns) as f64;
        let mut work = Work {
            tiles: (0..self.columns.len()).map(tiles_along).product(),
            iterations: self.pass.iterations() as f64,
            threads: lanes as f64,
            resident: self.most_resident(granted) as f64,
            registers: wanted as f64,
            spill: spill_with(granted),
            fetches: self.fetches,
            stages: self.stages.len() as f64,
            ..Work::default()
        };
        self.stages.iter().for_each(|stage| self.add_stage(&mut work, stage));
        work.ends = [Side::Load, Side::Store].map(|side| self.add_end(&mut work, side));
        Some(work)
    }

    /// The workgroups that a core holds if each thread has this many registers.
    fn most_resident(&self, registers: usize) -> usize {
        let (machine, lanes) = (&self.chip.target.machine, self.lanes());
        let lane_registers_in_file =
            machine.core_registers / REGISTER_FILES / machine.subgroup_size;
        let core_subgroups = REGISTER_FILES * (lane_registers_in_file / registers);
        let by_registers = core_subgroups / (lanes / machine.subgroup_size);
        by_registers.min(machine.core_threads / lanes).min(machine.core_workgroups)
    }

    fn add_stage(&self, work: &mut Work, stage: &Stage) {
        let is_double = self.chip.precision == Precision::F64;
        let slowdown = if is_double { self.chip.target.machine.f64_slowdown } else { 1.0 };
        let groups = (self.rounds(stage) * self.lanes()) as f64;
        work.groups += groups;
        work.arithmetic += groups * stage.arithmetic * slowdown;
        work.global_accesses += groups * stage.lookups;
        work.global_cycles += groups * stage.lookups * self.chip.point_bytes() as f64 / LINE_BYTES;
    }

    /// Adds the instructions of the load or the store, and returns what that moves.
    fn add_end(&self, work: &mut Work, side: Side) -> Transfer {
        let (pattern, (stage, is_staged)) = (&self.ends[side as usize], self.end(side));
        let in_tile = pattern.tile_run(self.columns);
        let accessed = if is_staged { in_tile } else { pattern.stage_run(self.columns, stage) };
        let points = self.held_points(stage) as f64;
        work.global_accesses += points * pattern.pieces as f64;
        work.global_cycles += points * pattern.point_bytes() as f64 * cycles_per_byte(accessed);
        work.groups += if is_staged { points * GROUPS_FOR_A_STAGED_POINT } else { 0.0 };
        Transfer {
            bytes: pattern.bytes,
            run_bytes: in_tile.bytes as f64,
            far_apart: pattern.far_apart(self.columns),
            tile_waste: in_tile.waste(),
            access_waste: self.in_one_instruction(accessed).waste() + pattern.gaps(),
        }
    }

    /// The part of a run that one subgroup covers.
    fn in_one_instruction(&self, run: ContiguousRun) -> ContiguousRun {
        let most = self.chip.target.machine.subgroup_size * self.chip.point_bytes();
        ContiguousRun { bytes: run.bytes.min(most.max(SECTOR_BYTES)), ..run }
    }

    /// What a compiler would like for a thread: its points, and the lookups that it loads ahead.
    /// This decides the occupancy, where [`live_registers`](Self::live_registers) is for ceilings.
    fn wanted_registers(&self) -> usize {
        let in_stage = |stage: &Stage| {
            self.rounds(stage) as f64
                * (2.0 * stage.width as f64 + REGISTERS_FOR_A_LOOKUP * stage.lookups)
        };
        let numbers = self.stages.iter().map(in_stage).fold(0.0, f64::max) as usize;
        let registers = numbers * self.chip.precision.bytes() / REGISTER_BYTES;
        (registers + SPARE_REGISTERS).next_multiple_of(REGISTER_GRANULE)
    }

    /// The most registers that a thread's live values fill, with this kind of exchange.
    pub fn live_registers(&self, by_parts: bool, slices: usize) -> usize {
        let in_stage = |stage| LiveSet::in_stage(stage, self.groups(stage), self.threads);
        let staged = |side| {
            let (stage, is_staged) = self.end(side);
            is_staged.then(|| in_stage(stage).in_memory_order())
        };
        let sets = staged(Side::Load).into_iter().chain(self.stages.iter().map(in_stage));
        live_registers(sets.chain(staged(Side::Store)), by_parts, slices, self.chip.precision)
    }

    /// The stage next to the load or the store, and whether an exchange lies between the two.
    pub fn end(&self, side: Side) -> (&Stage, bool) {
        match side {
            Side::Load => (&self.stages[0], self.staged_load),
            Side::Store => (&self.stages[self.stages.len() - 1], self.staged_store),
        }
    }

    fn lanes(&self) -> usize {
        self.threads.next_multiple_of(self.chip.target.machine.subgroup_size)
    }

    /// The columns of the tile, along all dimensions together.
    pub fn column_count(&self) -> usize {
        self.columns.iter().product()
    }

    /// The groups of a stage in the whole tile.
    pub fn groups(&self, stage: &Stage) -> usize {
        stage.groups * self.column_count()
    }

    /// The groups that one thread takes in a stage.
    fn rounds(&self, stage: &Stage) -> usize {
        self.groups(stage).div_ceil(self.threads)
    }

    /// The points that all lanes hold during a stage.
    pub fn held_points(&self, stage: &Stage) -> usize {
        self.rounds(stage) * stage.width * self.lanes()
    }
}

/// The load-store unit spends a cycle on each cache line that an instruction touches. An unaligned
/// run touches one more than it fills.
fn cycles_per_byte(run: ContiguousRun) -> f64 {
    let bytes = run.bytes as f64;
    match run.aligned {
        true => 1.0 / bytes.min(LINE_BYTES),
        false => 1.0 / LINE_BYTES + 1.0 / bytes.min(INSTRUCTION_BYTES),
    }
}
