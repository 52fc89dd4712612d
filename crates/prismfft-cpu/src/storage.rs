//! Moves numbers between buffers in any layout and packed complex arrays.

use std::iter::zip;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use half::f16;
use num_complex::{Complex, Complex64};
use prismfft_plan::{Array, Format, Precision, Sample};

/// A number as it lies in a buffer.
pub(crate) trait Number: Pod {
    fn widen(self) -> f64;
    fn narrow(value: f64) -> Self;
}

impl Number for f16 {
    fn widen(self) -> f64 {
        self.to_f64()
    }
    fn narrow(value: f64) -> Self {
        Self::from_f64(value)
    }
}

impl Number for f32 {
    fn widen(self) -> f64 {
        self.into()
    }
    fn narrow(value: f64) -> Self {
        value as Self
    }
}

impl Number for f64 {
    fn widen(self) -> f64 {
        self
    }
    fn narrow(value: f64) -> Self {
        value
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            fn widen(self) -> f64 {
                self.into()
            }
            fn narrow(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

integers!(i8, u8, i16);

/// The elements of an array in row-major order. It has one plane, or two if it is planar.
pub fn gather(array: &Array, planes: &[&[u8]]) -> Vec<Complex64> {
    let mut values = vec![Complex64::ZERO; array.count()];
    read(array, array.positions(), planes, &mut values);
    values
}

/// Stores row-major values in an array, rounded to its precision, and leaves its gaps alone.
pub fn scatter(array: &Array, values: &[Complex64], planes: &mut [&mut [u8]]) {
    assert_eq!(values.len(), array.count(), "one value for each element");
    write(array, array.positions(), values, 1.0, planes);
}

/// Fills `values` from the next positions of an array.
pub(crate) fn read<T: Number>(
    array: &Array,
    positions: impl Iterator<Item = usize>,
    planes: &[&[u8]],
    values: &mut [Complex<T>],
) {
    match (array.sample, array.precision) {
        (Some(Sample::I8), _) => read_as::<i8, T>(array.format, positions, planes, values),
        (Some(Sample::U8), _) => read_as::<u8, T>(array.format, positions, planes, values),
        (Some(_), _) => read_as::<i16, T>(array.format, positions, planes, values),
        (_, Precision::F16) => read_as::<f16, T>(array.format, positions, planes, values),
        (_, Precision::F32) => read_as::<f32, T>(array.format, positions, planes, values),
        _ => read_as::<f64, T>(array.format, positions, planes, values),
    }
}

/// Scales `values` and stores them at the next positions of an array.
pub(crate) fn write<T: Number>(
    array: &Array,
    positions: impl Iterator<Item = usize>,
    values: &[Complex<T>],
    scale: f64,
    planes: &mut [&mut [u8]],
) {
    match (array.sample, array.precision) {
        (Some(Sample::I8), _) => write_as::<i8, T>(array.format, positions, values, scale, planes),
        (Some(Sample::U8), _) => write_as::<u8, T>(array.format, positions, values, scale, planes),
        (Some(_), _) => write_as::<i16, T>(array.format, positions, values, scale, planes),
        (_, Precision::F16) => write_as::<f16, T>(array.format, positions, values, scale, planes),
        (_, Precision::F32) => write_as::<f32, T>(array.format, positions, values, scale, planes),
        _ => write_as::<f64, T>(array.format, positions, values, scale, planes),
    }
}

fn read_as<S: Number, T: Number>(
    format: Format,
    positions: impl Iterator<Item = usize>,
    planes: &[&[u8]],
    values: &mut [Complex<T>],
) {
    let load = |plane: usize, index: usize| {
        let bytes = &planes[plane][index * size_of::<S>()..][..size_of::<S>()];
        T::narrow(pod_read_unaligned::<S>(bytes).widen())
    };
    for (value, at) in zip(values, positions) {
        *value = match format {
            Format::Real => Complex::new(load(0, at), T::zeroed()),
            Format::Interleaved => Complex::new(load(0, 2 * at), load(0, 2 * at + 1)),
            Format::Planar => Complex::new(load(0, at), load(1, at)),
        };
    }
}

fn write_as<S: Number, T: Number>(
    format: Format,
    positions: impl Iterator<Item = usize>,
    values: &[Complex<T>],
    scale: f64,
    planes: &mut [&mut [u8]],
) {
    let mut store = |plane: usize, index: usize, part: T| {
        let bytes = &mut planes[plane][index * size_of::<S>()..][..size_of::<S>()];
        bytes.copy_from_slice(bytes_of(&S::narrow(part.widen() * scale)));
    };
    for (value, at) in zip(values, positions) {
        match format {
            Format::Real => store(0, at, value.re),
            Format::Interleaved => {
                store(0, 2 * at, value.re);
                store(0, 2 * at + 1, value.im);
            }
            Format::Planar => {
                store(0, at, value.re);
                store(1, at, value.im);
            }
        }
    }
}
