//! What lowering yields, and all that the executor needs.

use prismfft_plan::schedule::{Lengths, Position, scaled};
use prismfft_plan::{
    Factors, Footprint, Limits, Operands, Precision, Role, Schedule, Slot, Target,
};

use crate::ir::{Kernel, Space};

/// The most [operations](Kernel::operations) that go to a device at once, unless one item has more.
/// Watchdogs end work after about two seconds, and a small integrated GPU does 10¹¹ in one.
pub const MOST_OPERATIONS: u64 = 1 << 35;

/// Kernels to dispatch in order over a batch of independent items.
///
/// Any run of consecutive items can be computed by itself, once the prologue has run.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// One for each pass, or three for each wavefront.
    pub dispatches: Vec<Dispatch>,
    /// How many of the first dispatches compute what all items share.
    pub prologue: usize,
    /// The number of items that was planned. It is 0 for an empty array, which has no dispatches.
    pub items: u64,
    /// The items in each index of the user's batch axis: more than 1 if further axes merged into
    /// it.
    pub items_per_batch_index: u64,
    /// The slots in use. Each must start at a multiple of [`alignment`](Self::alignment).
    pub footprints: Operands<Footprint>,
    /// The variable lengths of arrays. The footprints are for the most that they can be.
    pub lengths: Operands<Lengths>,
    /// For each section, which all use [`Slot::SCRATCH`] one after another: the bytes of an item,
    /// and the variable lengths that they are in proportion to.
    pub scratch: Vec<(u64, Lengths)>,
    /// The most items that scratch holds. Later ones take the places of earlier ones.
    pub ring_items: u64,
    /// What the constant slots hold.
    pub constants: Vec<Factors>,
    /// The precision in which they hold it.
    pub precision: Precision,
    /// Those of the device that it was made for.
    pub limits: Limits,
}

/// One kernel and the size of its grid.
#[derive(Clone, Debug, PartialEq)]
pub struct Dispatch {
    /// The code.
    pub kernel: Kernel,
    /// The items in one tile.
    pub items_per_tile: u64,
    /// See [`Pass::interleaved_tiles`](prismfft_plan::schedule::Pass::interleaved_tiles).
    pub interleaved_tiles: u64,
    /// The [operations](Kernel::operations) of one workgroup.
    pub operations: u64,
    /// The workgroups that one tile of the batch needs: those that cover the other dimensions.
    pub tiles_per_item: u64,
    /// The factors of that number which depend on variable lengths. It counts each at its most.
    pub variable_tiles: Vec<Position>,
    /// The further workgroups of a wavefront, which fill the steps before a pass starts and after
    /// it ends.
    pub idle_groups: u64,
    /// The most items that the kernel can count.
    pub most_items: u64,
    /// A line for people on each pass that it runs: radices, threads and workgroup memory.
    pub passes: Vec<String>,
}

impl Program {
    /// The program of a schedule, given its dispatches.
    pub fn new(schedule: &Schedule, dispatches: Vec<Dispatch>, target: &Target) -> Self {
        let mut rings = schedule.wavefronts.iter().filter_map(|own| Some(own.ring? * own.width));
        Self {
            dispatches,
            ring_items: rings.next().map_or(u64::MAX, |items| items as u64),
            prologue: schedule.prologue,
            items: schedule.items as u64,
            items_per_batch_index: schedule.items_per_batch_index as u64,
            footprints: schedule.footprints.clone(),
            lengths: schedule.lengths.clone(),
            scratch: schedule.scratch.clone(),
            constants: schedule.constants.clone(),
            precision: schedule.precision,
            limits: target.limits.clone(),
        }
    }

    /// A line for people on each pass.
    pub fn passes(&self) -> impl Iterator<Item = &str> {
        self.dispatches.iter().flat_map(|dispatch| &dispatch.passes).map(String::as_str)
    }

    /// The items that a slot holds in a run of this many.
    pub(crate) fn held_items(&self, slot: Slot, items: u64) -> u64 {
        if slot.role == Role::Scratch { items.min(self.ring_items) } else { items }
    }

    /// A slot's footprint in a run that is given these lengths, or none for the most of each.
    pub fn footprint(&self, slot: Slot, lengths: &[usize]) -> Option<Footprint> {
        let Footprint { offset, item_bytes, stride } = self.footprints[slot]?;
        if slot == Slot::SCRATCH {
            let sizes =
                self.scratch.iter().map(|(bytes, own)| scaled(*bytes, own.values(), lengths));
            return sizes.max().map(|bytes| Footprint { offset, item_bytes: bytes, stride: bytes });
        }
        let factors = || self.lengths[slot].iter().flat_map(Lengths::values);
        let [item_bytes, stride] =
            [item_bytes, stride].map(|bytes| scaled(bytes, factors(), lengths));
        Some(Footprint { offset, item_bytes, stride })
    }

    /// The size of the largest element by which a kernel accesses this slot.
    pub fn alignment(&self, slot: Slot) -> u64 {
        let memories = self.dispatches.iter().flat_map(|dispatch| &dispatch.kernel.memories);
        let shares_buffer =
            |own: Slot| own == slot || slot == Slot::SCRATCH && own.role == Role::Scratch;
        let of_slot = memories
            .filter(|memory| matches!(memory.space, Space::Slot(own) if shares_buffer(own)));
        of_slot.map(|memory| memory.element_bytes()).max().unwrap_or(1)
    }
}

impl Dispatch {
    /// A kernel with this many workgroups for each tile of the batch.
    pub fn new(kernel: Kernel, items_per_tile: u64, tiles_per_item: u64) -> Self {
        Self {
            operations: kernel.operations(1),
            kernel,
            items_per_tile,
            interleaved_tiles: 1,
            tiles_per_item,
            variable_tiles: Vec::new(),
            idle_groups: 0,
            most_items: u64::MAX,
            passes: Vec::new(),
        }
    }

    /// The workgroups that one tile of the batch needs in a run that is given these lengths.
    pub fn tiles(&self, lengths: &[usize]) -> u64 {
        scaled(self.tiles_per_item, &self.variable_tiles, lengths)
    }

    /// The workgroups along x and y for a run of items. The last row may overshoot.
    pub fn grid(&self, items: u64, lengths: &[usize], groups_per_dimension: u32) -> [u32; 2] {
        let tiles = items.div_ceil(self.items_per_tile);
        let groups = tiles.next_multiple_of(self.interleaved_tiles.min(tiles).max(1))
            * self.tiles(lengths)
            + self.idle_groups;
        let rows = groups.div_ceil(groups_per_dimension.into()).max(1);
        [groups.div_ceil(rows) as u32, rows as u32]
    }
}
