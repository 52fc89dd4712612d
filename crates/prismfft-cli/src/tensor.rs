//! Arrays on the host.

use std::iter::zip;

use anyhow::{Context, Result};
use bytemuck::Pod;
use prismfft::Precision;
use prismfft_plan::Array;

/// The numbers in which arrays are transformed.
pub trait Float: Pod {
    const PRECISION: Precision;

    fn nearest(value: f64) -> Self;
    fn is_normal(self) -> bool;
}

impl Float for f32 {
    const PRECISION: Precision = Precision::F32;

    fn nearest(value: f64) -> Self {
        value as Self
    }

    fn is_normal(self) -> bool {
        self.is_normal()
    }
}

impl Float for f64 {
    const PRECISION: Precision = Precision::F64;

    fn nearest(value: f64) -> Self {
        value
    }

    fn is_normal(self) -> bool {
        self.is_normal()
    }
}

/// An array in any order.
pub struct Tensor<T> {
    pub shape: Vec<usize>,
    /// In elements.
    pub strides: Vec<usize>,
    pub is_complex: bool,
    /// The elements, each as one number or as a real and an imaginary part.
    pub numbers: Vec<T>,
}

/// An empty vector with this capacity, or an error if there is not that much memory.
pub fn try_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut numbers = Vec::new();
    numbers.try_reserve_exact(len).ok().with_context(|| no_memory(len * size_of::<T>()))?;
    Ok(numbers)
}

fn no_memory(bytes: usize) -> String {
    format!("there is no memory for {bytes} bytes")
}

impl<T: Pod> Tensor<T> {
    /// An array of zeros, or an error if there is not that much memory.
    pub fn zeros(array: &Array) -> Result<Self> {
        let parts = array.element_bytes() / size_of::<T>();
        let bytes = array.buffer_len() * array.element_bytes();
        let numbers = bytemuck::allocation::try_zeroed_vec(bytes / size_of::<T>()).ok();
        Ok(Self {
            shape: array.shape.clone(),
            strides: array.strides.clone(),
            is_complex: parts == 2,
            numbers: numbers.with_context(|| no_memory(bytes))?,
        })
    }

    /// These values laid out as `array`: cropped or padded with zeros to its shape, and made complex
    /// if it is.
    pub fn fitted_to(self, array: &Array) -> Result<Self> {
        let mut fitted = Self::zeros(array)?;
        let shape: Vec<usize> = zip(&self.shape, &array.shape).map(|(a, b)| *a.min(b)).collect();
        let from = Array { shape: shape.clone(), strides: self.strides.clone(), ..*array };
        let to = Array { shape, ..array.clone() };
        let [from_parts, to_parts] =
            [&self, &fitted].map(|tensor| 1 + usize::from(tensor.is_complex));
        for (from, to) in zip(from.positions(), to.positions()) {
            for part in 0..from_parts {
                fitted.numbers[to * to_parts + part] = self.numbers[from * from_parts + part];
            }
        }
        Ok(fitted)
    }

    /// A complex array as a real one with a last axis of two parts.
    pub fn split_parts(&mut self) {
        self.shape.push(2);
        self.strides = self.strides.iter().map(|stride| 2 * stride).chain([1]).collect();
        self.is_complex = false;
    }

    /// Undoes [`split_parts`](Self::split_parts).
    pub fn join_parts(&mut self) {
        self.shape.pop();
        self.strides = self.strides[..self.shape.len()].iter().map(|stride| stride / 2).collect();
        self.is_complex = true;
    }
}
