//! The slices or buffers of one call, and what checks need to know about them.

use std::ops::{Index, IndexMut};

use prismfft_kernel::ir::Scalar;
use prismfft_plan::{Array, Error, Format, Precision, Sample, Slot};

/// At most one value for each slot.
#[derive(Clone, Debug)]
pub struct Operands<T>([Option<T>; Slot::ALL.len()]);

impl<T> Operands<T> {
    /// Asks `operand` about every slot.
    pub fn from_fn(operand: impl FnMut(Slot) -> Option<T>) -> Self {
        Self(Slot::ALL.map(operand))
    }

    /// The operands that were given.
    pub fn iter(&self) -> impl Iterator<Item = (Slot, &T)> {
        Slot::ALL.into_iter().filter_map(|slot| Some((slot, self[slot].as_ref()?)))
    }

    /// Converts each operand.
    pub fn map<'a, U>(&'a self, mut convert: impl FnMut(&'a T) -> U) -> Operands<U> {
        Operands::from_fn(|slot| self[slot].as_ref().map(&mut convert))
    }
}

impl<T> Default for Operands<T> {
    fn default() -> Self {
        Self::from_fn(|_| None)
    }
}

impl<T> Index<Slot> for Operands<T> {
    type Output = Option<T>;

    fn index(&self, slot: Slot) -> &Option<T> {
        &self.0[slot as usize]
    }
}

impl<T> IndexMut<Slot> for Operands<T> {
    fn index_mut(&mut self, slot: Slot) -> &mut Option<T> {
        &mut self.0[slot as usize]
    }
}

/// The slots of the input, one for each plane.
pub const INPUT_SLOTS: [Slot; 2] = [Slot::Input, Slot::InputImaginary];

/// The slots of the output, one for each plane.
pub const OUTPUT_SLOTS: [Slot; 2] = [Slot::Output, Slot::OutputImaginary];

/// What errors call a slot.
pub fn operand_name(slot: Slot) -> &'static str {
    match slot {
        Slot::Input => "input",
        Slot::InputImaginary => "input's imaginary plane",
        Slot::Output => "output",
        Slot::OutputImaginary => "output's imaginary plane",
        Slot::Scratch => "scratch",
    }
}

/// An error about the input of the transform that prepares a filter, as one about the filter.
pub fn of_filter(mut error: Error) -> Error {
    if let Error::ElementType { operand, .. }
    | Error::BufferTooShort { operand, .. }
    | Error::Misaligned { operand, .. }
    | Error::ForeignBuffer { operand }
    | Error::UnexpectedOperand { operand, .. }
    | Error::TextureFormat { operand, .. }
    | Error::TextureSize { operand, .. }
    | Error::TextureKind { operand, .. }
    | Error::TextureRange { operand, .. }
    | Error::MissingUsage { operand, .. } = &mut error
    {
        *operand = "filter";
    }
    error
}

/// The size and type of an operand.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// Its size.
    pub bytes: u64,
    /// What it holds, or `None` for untyped memory.
    pub element: Option<ElementType>,
}

/// The type of the elements of a slice or buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ElementType {
    /// The type of each number.
    pub scalar: Scalar,
    /// Whether an element is a real part followed by an imaginary one.
    pub complex: bool,
}

impl ElementType {
    /// The type of an array's elements, in each of its planes.
    pub fn of(array: &Array) -> Self {
        let scalar = array.sample.map_or(Scalar::Float(array.precision), Scalar::Sample);
        Self { scalar, complex: array.format == Format::Interleaved }
    }

    pub(crate) fn bytes(self) -> u64 {
        self.scalar.bytes() * if self.complex { 2 } else { 1 }
    }

    /// What errors call it.
    pub fn name(self) -> &'static str {
        let names = match self.scalar {
            Scalar::Float(Precision::F16) => ["f16", "Complex<f16>"],
            Scalar::Float(Precision::F64) => ["f64", "Complex<f64>"],
            Scalar::Float(_) => ["f32", "Complex<f32>"],
            Scalar::Sample(Sample::I8) => ["i8", "Complex<i8>"],
            Scalar::Sample(Sample::U8) => ["u8", "Complex<u8>"],
            Scalar::Sample(_) => ["i16", "Complex<i16>"],
            Scalar::U32 => ["u32", "Complex<u32>"],
        };
        names[usize::from(self.complex)]
    }
}
