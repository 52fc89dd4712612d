//! The buffers that a schedule works on, and how much of each a batch touches.

use std::fmt;
use std::ops::Range;

/// One buffer or texture: a plane of an entry in one of a graph's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot {
    /// Which table.
    pub role: Role,
    /// Which of its entries.
    pub number: usize,
    /// Whether it holds the imaginary parts of a planar array.
    pub imaginary: bool,
}

/// Who provides a buffer, and what for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// The caller, to be read. In place, the output serves as the input.
    Input,
    /// The plan, to be read.
    Constant,
    /// The caller, to be written.
    Output,
    /// Whoever runs the plan, for intermediate results. All of these lie in one buffer.
    Scratch,
}

impl Role {
    /// The slot of this entry, or of its real parts if it is planar.
    pub const fn slot(self, number: usize) -> Slot {
        Slot { role: self, number, imaginary: false }
    }

    /// Whether kernels may store to it.
    pub fn is_written(self) -> bool {
        matches!(self, Self::Output | Self::Scratch)
    }
}

impl Slot {
    /// The first input.
    pub const INPUT: Self = Role::Input.slot(0);
    /// The first output.
    pub const OUTPUT: Self = Role::Output.slot(0);
    /// The scratch between the passes of one section. To a caller it stands for all of the scratch.
    pub const SCRATCH: Self = Role::Scratch.slot(0);

    /// The other plane of a planar array.
    #[must_use]
    pub const fn imaginary(self) -> Self {
        Self { imaginary: true, ..self }
    }
}

/// An identifier, such as `input` or `output2_im`.
impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.role {
            Role::Input => "input",
            Role::Constant => "factors",
            Role::Output => "output",
            Role::Scratch => "scratch",
        })?;
        if self.number > 0 {
            write!(f, "{}", self.number)?;
        }
        f.write_str(if self.imaginary { "_im" } else { "" })
    }
}

/// The bytes of one slot that the items of a batch touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    /// Where item 0 starts.
    pub offset: u64,
    /// From an item's first byte to its last, gaps included.
    pub item_bytes: u64,
    /// From one item's start to the next's. Items may interleave, and inputs may overlap. It is 0
    /// where all items share the whole array.
    pub stride: u64,
}

impl Footprint {
    /// From the first byte of `items` consecutive items to the last.
    pub fn span(&self, items: u64) -> u64 {
        if items == 0 { 0 } else { (items - 1) * self.stride + self.item_bytes }
    }

    /// The bytes that the first `items` items touch in a buffer of this size.
    pub fn touched(&self, items: u64, buffer_bytes: u64) -> Range<u64> {
        self.offset..self.offset + self.span(items).min(buffer_bytes.saturating_sub(self.offset))
    }
}
