//! Neighbouring passes in one launch, so that the data between them stays in the cache.
//!
//! The data is divided into *blocks* that do not depend on each other. The launch goes in *steps*
//! of a few tiles of each pass, and each pass trails the one before by `lag` steps. A tile waits
//! until the pass before has finished its block, which by then it nearly always has.

use std::ops::Range;

use crate::Slot;

/// Some passes that share a launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Wavefront {
    /// Their positions in the schedule. They have the same threads and the same kind of exchange.
    pub passes: Range<usize>,
    /// For each, the carried dimension along which blocks are cut. Either all are 0, the batch, or
    /// none is.
    pub dims: Vec<usize>,
    /// The extent of a block along that: a whole number of tiles in each pass.
    pub width: usize,
    /// The blocks in an item, or 1 if a block has whole items.
    pub blocks_per_item: usize,
    /// For each pass, the tiles in a block.
    pub tiles: Vec<usize>,
    /// For each pass, whether what it loads and what it stores is marked as not needed again.
    pub streams: Vec<[bool; 2]>,
    /// The steps in a block. Where it does not divide a pass's tiles, the last have idle
    /// workgroups.
    pub steps: usize,
    /// The workgroups from the last tile of a block to the first that waits for it, in quarters of
    /// those that the chip holds.
    pub margin: usize,
    /// The steps by which a pass trails the one before.
    pub lag: usize,
    /// If set, scratch holds only this many blocks, and the first pass waits for the last to free
    /// one.
    pub ring: Option<usize>,
    /// The most blocks in one launch.
    pub most_blocks: usize,
    /// The scratch in which tiles count what is done.
    pub counters: Slot,
}

impl Wavefront {
    /// What the wait itself takes of workgroup memory.
    pub const WORKGROUP_BYTES: usize = 16;
    /// The [`margin`](Self::margin) that stands for all the workgroups that the chip holds.
    pub const MARGIN_UNIT: usize = 4;

    /// The items that a block has, or has a part of.
    pub fn items_per_block(&self) -> usize {
        if self.dims[0] == 0 { self.width } else { 1 }
    }

    /// The tiles of all passes in a block.
    pub fn block_tiles(&self) -> usize {
        self.tiles.iter().sum()
    }

    /// The workgroups of a pass in a step.
    pub fn groups_in_step(&self, pass: usize) -> usize {
        self.tiles[pass].div_ceil(self.steps)
    }

    /// The workgroups of all passes in a step.
    pub fn step_groups(&self) -> usize {
        (0..self.tiles.len()).map(|pass| self.groups_in_step(pass)).sum()
    }

    /// The counters of a block: its finished tiles in each pass, and then a mark for each tile that
    /// gave up waiting.
    pub fn block_counters(&self) -> usize {
        self.tiles.len() + self.block_tiles()
    }

    /// All counters. The first is the alarm, which says that some tile gave up.
    pub fn counter_count(&self) -> usize {
        1 + self.most_blocks * self.block_counters()
    }
}
