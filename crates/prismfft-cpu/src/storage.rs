//! Moves numbers between buffers in any layout and packed arrays.

use std::iter::zip;

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use half::{bf16, f16};
use num_complex::Complex64;
use prismfft_plan::{Array, Format, Number};

use crate::locate::Progression;
use crate::rows::Arithmetic;

/// A number as it lies in a buffer.
trait Stored: Pod + Into<f64> {
    /// See [`Number::nearest`].
    fn nearest(value: f64) -> Self;
}

macro_rules! stored {
    ($($($type:ty),* = |$value:ident| $nearest:expr;)*) => {$($(
        impl Stored for $type {
            fn nearest($value: f64) -> Self {
                $nearest
            }
        }
    )*)*};
}

stored! {
    f16, bf16 = |value| Self::from_f32(value as f32);
    f32, f64 = |value| value as Self;
    i8, u8, i16, u16, i32 = |value| value.round_ties_even() as Self;
}

/// Calls a generic function with the type of a [`Number`].
macro_rules! with_type {
    ($number:expr, $function:ident $arguments:tt) => {
        match $number {
            Number::F16 => $function::<f16, _> $arguments,
            Number::Bf16 => $function::<bf16, _> $arguments,
            Number::F32 => $function::<f32, _> $arguments,
            Number::F64 => $function::<f64, _> $arguments,
            Number::I8 => $function::<i8, _> $arguments,
            Number::U8 => $function::<u8, _> $arguments,
            Number::I16 => $function::<i16, _> $arguments,
            Number::U16 => $function::<u16, _> $arguments,
            Number::I32 => $function::<i32, _> $arguments,
        }
    };
}

/// How the elements in one of an array's planes correspond to packed values.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    number: Number,
    /// 1 for the imaginary parts of a planar array, and otherwise 0.
    pub index: usize,
    /// The numbers in one of its elements.
    numbers: usize,
    /// The numbers in a value: 1 or 2. A part that a value lacks is not read, and is written as 0.
    width: usize,
}

impl Plane {
    pub fn all_of(array: &Array, width: usize) -> impl Iterator<Item = Self> + Clone + use<> {
        let (number, numbers) =
            (array.number, if array.format == Format::Interleaved { 2 } else { 1 });
        (0..if array.format == Format::Planar { 2 } else { 1 }).map(move |index| Self {
            number,
            index,
            numbers,
            width,
        })
    }

    pub fn element_bytes(self) -> usize {
        self.numbers * self.number.bytes()
    }

    /// Sets the first values from some elements.
    #[inline]
    pub fn read<T: Arithmetic>(self, bytes: &[u8], elements: Progression, values: &mut [T]) {
        let values = &mut values[..elements.len * self.width];
        match self.verbatim_bytes::<T>(elements) {
            Some(range) => cast_slice_mut(values).copy_from_slice(&bytes[range]),
            None => with_type!(self.number, read_as(self, bytes, elements, values)),
        }
    }

    /// Stores the first values in some elements.
    #[inline]
    pub fn write<T: Arithmetic>(self, bytes: &mut [u8], elements: Progression, values: &[T]) {
        let values = &values[..elements.len * self.width];
        match self.verbatim_bytes::<T>(elements) {
            Some(range) => bytes[range].copy_from_slice(cast_slice(values)),
            None => with_type!(self.number, write_as(self, bytes, elements, values)),
        }
    }

    /// The bytes of some elements, if they can be copied with no conversion or stride.
    fn verbatim_bytes<T: Arithmetic>(
        self,
        elements: Progression,
    ) -> Option<std::ops::Range<usize>> {
        let size = self.numbers * size_of::<T>();
        let start = elements.start as usize * size;
        (self.number == T::NUMBER && self.is_contiguous(elements))
            .then(|| start..start + elements.len * size)
    }

    /// The bytes of number `part` of element `n` of a progression.
    fn bytes<S>(self, elements: Progression, n: usize, part: usize) -> std::ops::Range<usize> {
        let start = ((elements.start + n as i64 * elements.step) as usize * self.numbers + part)
            * size_of::<S>();
        start..start + size_of::<S>()
    }

    fn is_contiguous(self, elements: Progression) -> bool {
        elements.step == 1 && (self.index, self.numbers) == (0, self.width)
    }
}

#[inline(never)]
fn read_as<S: Stored, T: Arithmetic>(
    plane: Plane,
    bytes: &[u8],
    elements: Progression,
    values: &mut [T],
) {
    let read = |bytes| T::narrow(pod_read_unaligned::<S>(bytes).into());
    if plane.is_contiguous(elements) {
        let numbers = bytes[plane.bytes::<S>(elements, 0, 0).start..]
            [..values.len() * size_of::<S>()]
            .chunks_exact(size_of::<S>());
        return zip(values, numbers).for_each(|(value, number)| *value = read(number));
    }
    for part in (0..plane.numbers).filter(|part| plane.index + part < plane.width) {
        for (n, value) in values.chunks_exact_mut(plane.width).enumerate() {
            value[plane.index + part] = read(&bytes[plane.bytes::<S>(elements, n, part)]);
        }
    }
}

#[inline(never)]
fn write_as<S: Stored, T: Arithmetic>(
    plane: Plane,
    bytes: &mut [u8],
    elements: Progression,
    values: &[T],
) {
    let write =
        |bytes: &mut [u8], value: T| bytes.copy_from_slice(bytes_of(&S::nearest(value.into())));
    if plane.is_contiguous(elements) {
        let numbers = bytes[plane.bytes::<S>(elements, 0, 0).start..]
            [..values.len() * size_of::<S>()]
            .chunks_exact_mut(size_of::<S>());
        return zip(numbers, values).for_each(|(number, &value)| write(number, value));
    }
    for part in 0..plane.numbers {
        for (n, value) in values.chunks_exact(plane.width).enumerate() {
            let number = value.get(plane.index + part).copied().unwrap_or(T::zero());
            write(&mut bytes[plane.bytes::<S>(elements, n, part)], number);
        }
    }
}

/// An array's rows along its last axis, in row-major order, and their length.
fn rows(array: &Array) -> (Vec<Progression>, usize) {
    let mut starts = array.clone();
    let (len, step) = starts.shape.pop().zip(starts.strides.pop()).unwrap_or((1, 0));
    let row = |start| Progression { start: start as i64, step: step as i64, len };
    (starts.positions().map(row).collect(), len.max(1))
}

/// The elements of an array in row-major order. It has one plane, or two if it is planar.
pub fn gather(array: &Array, planes: &[&[u8]]) -> Vec<Complex64> {
    let (mut values, (rows, len)) = (vec![Complex64::ZERO; array.count()], rows(array));
    for (row, values) in zip(rows, values.chunks_mut(len)) {
        Plane::all_of(array, 2)
            .for_each(|plane| plane.read::<f64>(planes[plane.index], row, cast_slice_mut(values)));
    }
    values
}

/// Stores row-major values in an array, rounded to its type, and leaves its gaps alone.
pub fn scatter(array: &Array, values: &[Complex64], planes: &mut [&mut [u8]]) {
    assert_eq!(values.len(), array.count(), "one value for each element");
    let (rows, len) = rows(array);
    for (row, values) in zip(rows, values.chunks(len)) {
        Plane::all_of(array, 2)
            .for_each(|plane| plane.write::<f64>(planes[plane.index], row, cast_slice(values)));
    }
}
