//! The arrays that a kernel loads from and stores to.

use std::ops::Range;

use prismfft_plan::{Number, Slot, Table, Texture};

/// An array of elements. A kernel has at most one for each slot, and one workgroup array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// Where it lives.
    pub space: Space,
    /// How its numbers are stored. They are converted to and from the kernel's precision.
    pub scalar: Scalar,
    /// Whether an element is two floats, moved by one aligned access, rather than one number.
    pub pairs: bool,
    /// Whether the kernel stores to it.
    pub writable: bool,
    /// Set if it is too large for one binding. Indices still count from the start of the whole.
    pub segments: Option<Segments>,
}

/// Where a [`Memory`] lives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// One of the buffers that are bound to a program.
    Slot(Slot),
    /// The texture that takes the place of a slot's buffer. It is only loaded or only stored.
    Texture(Slot, Texture),
    /// Constant tables, one after another with no gaps.
    Tables(Vec<Table>),
    /// Workgroup memory, with undefined contents at the start.
    Workgroup {
        /// The number of elements.
        len: u32,
    },
}

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// A number that the kernel sees as a float. A store rounds to the nearest float, ties to even.
    /// What is stored to an integer must be whole and in its range, where 2³¹ stands for the
    /// largest i32.
    Number(Number),
    /// A 32-bit unsigned integer.
    U32,
}

/// Consecutive bindings that together hold one memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Segments {
    /// The number of bindings. Those past the end of the data are never accessed.
    pub count: u32,
    /// The size of each: a multiple of the binding alignment and of 16.
    pub bytes: u64,
}

impl Scalar {
    /// The size of one number.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Number(number) => number.bytes() as u64,
            Self::U32 => 4,
        }
    }
}

impl Memory {
    /// The size of one element.
    pub fn element_bytes(&self) -> u64 {
        self.scalar.bytes() * if self.pairs { 2 } else { 1 }
    }

    /// Whether it is what [`Await`](super::Op::Await) and [`Signal`](super::Op::Signal) work on.
    pub fn holds_counters(&self) -> bool {
        self.scalar == Scalar::U32 && matches!(self.space, Space::Slot(_))
    }

    /// Its size, if it holds tables.
    pub fn table_bytes(&self) -> Option<u64> {
        let Space::Tables(tables) = &self.space else { return None };
        Some(tables.iter().map(|table| table.count() as u64).sum::<u64>() * self.element_bytes())
    }

    /// The bytes of each of its segments, given those of the whole. Any past the end are empty.
    pub fn segment_ranges(&self, whole: Range<u64>) -> impl Iterator<Item = Range<u64>> + use<> {
        let Segments { count, bytes } =
            self.segments.unwrap_or(Segments { count: 1, bytes: whole.end - whole.start });
        let bound = move |segment: u32| whole.end.min(whole.start + u64::from(segment) * bytes);
        (0..count).map(move |segment| bound(segment)..bound(segment + 1))
    }

    /// The most bytes that can be bound to it, where one binding holds `binding_bytes`.
    pub fn room(&self, binding_bytes: u64) -> u64 {
        self.segments.map_or(binding_bytes, |Segments { count, bytes }| u64::from(count) * bytes)
    }
}
