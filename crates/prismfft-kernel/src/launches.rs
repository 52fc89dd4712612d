//! What to dispatch, with which parts of which buffers: a plain list that any host can carry out.

use std::ops::Range;

use prismfft_plan::{Error, Footprint, Job, Limits, Operands, Result, Role, Slot};

use crate::ir::{Kernel, Memory, Parameters, Space};
use crate::{Dispatch, MOST_OPERATIONS, Program};

/// Bindings start and end on whole words, even for smaller elements.
const WORD: u64 = 4;
/// The most that a 32-bit index or count may reach, leaving room for the threads past an edge.
pub(crate) const NARROW_INDICES: u64 = (1 << 32) - (1 << 24);
/// The most items or workgroups in one run.
pub(crate) const MOST_IN_A_RUN: u64 = 1 << 30;

pub(crate) fn most_workgroups(limits: &Limits) -> u64 {
    u64::from(limits.groups_per_dimension).pow(2).min(MOST_IN_A_RUN)
}

/// Some items of a program's batch, and where their data lies.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    /// The items. If they start at 0, the prologue runs before them.
    pub items: Range<u64>,
    /// For each input and output, the byte of its buffer where the first of them lies. That of
    /// [`Slot::SCRATCH`] is where all scratch starts. Constants start at 0 and hold all items.
    pub starts: &'a Operands<u64>,
    /// The most scratch to use.
    pub scratch_limit: u64,
    /// The value of each of the graph's parameters.
    pub parameters: &'a [f64],
    /// The value of each of its lengths.
    pub lengths: &'a [usize],
}

/// One dispatch of one kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// The position in [`Program::dispatches`].
    pub dispatch: usize,
    /// The workgroups along x and y.
    pub grid: [u32; 2],
    /// The kernel's parameters.
    pub parameters: Parameters,
    /// One for each of the kernel's memories that lies in a buffer.
    pub ranges: Vec<BoundRange>,
}

/// The bytes that a memory stands for. They start at a multiple of the binding alignment.
#[derive(Clone, Debug, PartialEq)]
pub struct BoundRange {
    /// The position in the kernel's memories.
    pub memory: usize,
    /// The slot whose buffer it is, with [`Slot::SCRATCH`] for all scratch. Tables have none.
    pub slot: Option<Slot>,
    /// The bytes of that buffer.
    pub bytes: Range<u64>,
}

impl Launch {
    /// The memories that its kernel only reads, but that lie in a buffer which it writes. WebGPU
    /// lets no dispatch bind one buffer in both ways.
    pub fn read_in_written(
        &self,
        kernel: &Kernel,
        share_buffer: impl Fn(Slot, Slot) -> bool,
    ) -> Vec<usize> {
        let slots = |writable: bool| {
            let own = self
                .ranges
                .iter()
                .filter(move |range| kernel.memories[range.memory].writable == writable);
            own.filter_map(|range| Some((range.memory, range.slot?)))
        };
        let is_written = |&(_, read): &(usize, Slot)| {
            slots(true).any(|(_, written)| share_buffer(read, written))
        };
        slots(false).filter(is_written).map(|(memory, _)| memory).collect()
    }
}

impl Program {
    /// The scratch that a run of this many items takes within a limit, unless one item needs more.
    pub fn scratch_bytes(&self, items: u64, limit: u64, lengths: &[usize]) -> u64 {
        if self.footprints.iter().all(|(slot, _)| slot.role != Role::Scratch) {
            return 0;
        }
        self.scratch_layout(self.items_at_once(items, limit, lengths).min(items), lengths).1
    }

    /// The longest run of items that bindings, indices and dispatch sizes allow. It is at least 1.
    pub fn max_items_per_run(&self, lengths: &[usize]) -> u64 {
        let most =
            self.dispatches[self.prologue..].iter().map(|each| self.most_items(each, lengths));
        most.fold(MOST_IN_A_RUN, u64::min)
    }

    fn most_items(&self, dispatch: &Dispatch, lengths: &[usize]) -> u64 {
        let by_memory = |memory: &Memory| {
            let Space::Slot(slot) = memory.space else { return None };
            let Footprint { item_bytes, stride, .. } = self.footprint(slot, lengths)?;
            let mut bytes = memory.room(self.limits.binding_bytes);
            if !dispatch.kernel.wide_indices {
                bytes = bytes.min(NARROW_INDICES * memory.element_bytes());
            }
            Some(1 + bytes.saturating_sub(item_bytes + self.limits.slack()).checked_div(stride)?)
        };
        let groups =
            most_workgroups(&self.limits).min(MOST_OPERATIONS / dispatch.operations.max(1));
        let rounds = (groups / (dispatch.tiles(lengths) * dispatch.interleaved_tiles)).max(1);
        let by_grid = (rounds * dispatch.interleaved_tiles * dispatch.items_per_tile)
            .min(dispatch.most_items);
        dispatch.kernel.memories.iter().filter_map(by_memory).fold(by_grid, u64::min)
    }

    /// Where each scratch slot starts when it holds this many items, and where the last one ends.
    fn scratch_layout(&self, items: u64, lengths: &[usize]) -> (Operands<u64>, u64) {
        let slots = self.footprints.iter().filter(|(slot, _)| slot.role == Role::Scratch);
        let mut slots = Vec::from_iter(
            slots.filter_map(|(slot, _)| Some((slot, self.footprint(slot, lengths)?))),
        );
        // What the prologue leaves must stay in one place for all runs.
        slots.sort_by_key(|(_, footprint)| footprint.stride > 0);
        let (unit, mut starts, mut end) = (self.limits.segment_unit(), Operands::default(), 0u64);
        for (slot, footprint) in slots.into_iter().filter(|_| items > 0) {
            // Bindings must not overlap, though each may start up to a unit early.
            let start = if end > 0 { end.next_multiple_of(unit) + unit } else { 0 };
            (starts[slot], end) =
                (Some(start), start + footprint.span(self.held_items(slot, items)));
        }
        (starts, end)
    }

    /// The most of some items that one dispatch takes within a limit on scratch. It is at least 1.
    fn items_at_once(&self, items: u64, scratch_limit: u64, lengths: &[usize]) -> u64 {
        let room = scratch_limit.min(self.limits.buffer_bytes / WORD * WORD);
        let fits = |items| self.scratch_layout(items, lengths).1 <= room;
        // A binary search that tries the upper end first, since usually all items fit.
        let (mut fitting, mut most) = (1, self.max_items_per_run(lengths).min(items));
        while fitting < most {
            let middle = if fits(most) { most } else { fitting.midpoint(most + 1) };
            (fitting, most) = if fits(middle) { (middle, most) } else { (fitting, middle - 1) };
        }
        fitting
    }

    /// Fails if a range that a run touches is misaligned, or if one that it writes overlaps another
    /// in the same buffer. Nor may it share a block of `unit` bytes with another: the later of
    /// the two is then misaligned.
    pub fn check_ranges<Buffer: PartialEq>(
        &self,
        job: &Job,
        touched: &Operands<(Buffer, Range<u64>)>,
        unit: u64,
    ) -> Result<()> {
        for (slot, &(_, Range { start, .. })) in touched.iter() {
            let alignment = self.alignment(slot);
            if !start.is_multiple_of(alignment) {
                return job
                    .about(slot, |operand| Err(Error::Misaligned { operand, start, alignment }));
            }
        }
        job.check_unaliased(touched, |(first, a), (second, b)| {
            first == second && a.start < b.end && b.start < a.end
        })?;
        for (slot, (buffer, Range { start, .. })) in touched.iter() {
            let shares_a_unit = |(other, (its_buffer, range)): (Slot, &(Buffer, Range<u64>))| {
                let is_written = slot.role.is_written() || other.role.is_written();
                let ends_within = (start / unit * unit + 1..=*start).contains(&range.end);
                other != slot && its_buffer == buffer && is_written && ends_within
            };
            if touched.iter().any(shares_a_unit) {
                let (start, alignment) = (*start, unit);
                return job
                    .about(slot, |operand| Err(Error::Misaligned { operand, start, alignment }));
            }
        }
        Ok(())
    }

    /// Every launch of a run, in order.
    pub fn launches(&self, run: &Run) -> Result<Vec<Launch>> {
        let Range { start, end } = run.items;
        let at_once = self.items_at_once(end - start, run.scratch_limit, run.lengths);
        let scratch = self.scratch_layout(at_once, run.lengths).0;
        let mut launches = Vec::new();
        for first in (start..end).step_by(at_once as usize) {
            let skipped = if first == 0 { 0 } else { self.prologue };
            for dispatch in skipped..self.dispatches.len() {
                let items =
                    if dispatch < self.prologue { 0..1 } else { first..end.min(first + at_once) };
                launches.push(self.launch(dispatch, items, run, &scratch)?);
            }
        }
        Ok(launches)
    }

    fn launch(
        &self,
        number: usize,
        items: Range<u64>,
        run: &Run,
        scratch: &Operands<u64>,
    ) -> Result<Launch> {
        let (dispatch, count) = (&self.dispatches[number], items.end - items.start);
        let kernel = &dispatch.kernel;
        let (mut offsets, mut ranges) = (vec![0; kernel.memories.len()], Vec::new());
        for (position, memory) in kernel.memories.iter().enumerate() {
            let (slot, bytes) = match (&memory.space, memory.table_bytes()) {
                (_, Some(bytes)) => (None, 0..bytes),
                (&Space::Slot(slot), _) => {
                    let footprint =
                        self.footprint(slot, run.lengths).expect("a slot in use has a footprint");
                    let (buffer, start) = first_byte(slot, &footprint, items.start, run, scratch)?;
                    let residue = start % self.limits.binding_alignment.max(WORD);
                    offsets[position] = (residue / memory.element_bytes()) as u32;
                    let end = start + footprint.span(self.held_items(slot, count));
                    (Some(buffer), start - residue..end.next_multiple_of(WORD))
                }
                _ => continue,
            };
            let room = memory.room(self.limits.binding_bytes);
            Error::check_limit(
                "bytes in a binding",
                (bytes.end - bytes.start).into(),
                room.into(),
            )?;
            ranges.push(BoundRange { memory: position, slot, bytes });
        }
        let grid = dispatch.grid(count, run.lengths, self.limits.groups_per_dimension);
        let parameters = Parameters {
            items: count as u32,
            first_item: items.start as u32,
            groups_per_row: grid[0],
            offsets,
            lengths: kernel.lengths.iter().map(|&number| run.lengths[number] as u32).collect(),
            values: kernel.parameters.iter().map(|&number| run.parameters[number]).collect(),
        };
        Ok(Launch { dispatch: number, grid, parameters, ranges })
    }
}

/// The buffer that holds a slot, and where an item lies in it.
fn first_byte(
    slot: Slot,
    footprint: &Footprint,
    item: u64,
    run: &Run,
    scratch: &Operands<u64>,
) -> Result<(Slot, u64)> {
    let start = |slot: Slot| run.starts[slot].ok_or(Error::MissingOperand { operand: "buffer" });
    Ok(match (slot.role, scratch[slot]) {
        (Role::Constant, _) => (slot, item * footprint.stride),
        (_, Some(within)) => (Slot::SCRATCH, start(Slot::SCRATCH)? + within),
        (_, None) => (slot, start(slot)? + (item - run.items.start) * footprint.stride),
    })
}
