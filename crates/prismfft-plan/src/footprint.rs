//! The buffers that a schedule works on, and how much of each a batch touches.

/// A buffer that a schedule reads or writes. An in-place schedule uses no input slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    /// The input, or its real parts if it is planar.
    Input,
    /// The imaginary parts of a planar input.
    InputImaginary,
    /// The output, or its real parts if it is planar.
    Output,
    /// The imaginary parts of a planar output.
    OutputImaginary,
    /// Room for intermediate results.
    Scratch,
}

impl Slot {
    /// Every slot, in the order of their discriminants.
    pub const ALL: [Self; 5] =
        [Self::Input, Self::InputImaginary, Self::Output, Self::OutputImaginary, Self::Scratch];

    /// The other plane of a planar input or output.
    #[must_use]
    pub fn imaginary(self) -> Self {
        if self == Self::Input { Self::InputImaginary } else { Self::OutputImaginary }
    }
}

/// The bytes of one slot that the items of a batch touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    /// Where item 0 starts.
    pub offset: u64,
    /// From an item's first byte to its last, gaps included.
    pub item_bytes: u64,
    /// From one item's start to the next's. Items may interleave, and inputs may overlap.
    pub stride: u64,
}

impl Footprint {
    /// From the first byte of `items` consecutive items to the last.
    pub fn span(&self, items: u64) -> u64 {
        if items == 0 { 0 } else { (items - 1) * self.stride + self.item_bytes }
    }
}
