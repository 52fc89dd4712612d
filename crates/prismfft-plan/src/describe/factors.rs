//! Constant arrays.

use std::fmt;
use std::sync::Arc;

use num_complex::Complex;

use crate::{Array, Precision, Shape};

/// A constant row-major array, such as one to multiply data by. Clones are cheap.
///
/// It is broadcast as in NumPy: its shape is matched to the data's last axes, and a length of 1 is
/// repeated. A plan keeps a copy on its device, in the precision of its arithmetic.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Factors {
    pub(crate) shape: Vec<usize>,
    pub(crate) complex: bool,
    /// Kept as bits so that a description can be the key of a cache.
    numbers: Arc<[u64]>,
}

impl Factors {
    /// Real factors, which suit real and complex data.
    pub fn real<T: Into<f64>, S>(
        shape: impl Shape<S>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        let numbers = values.into_iter().map(|value| value.into().to_bits()).collect();
        Self { shape: shape.into_vec(), complex: false, numbers }
    }

    /// Complex factors, for complex data.
    pub fn complex<T: Into<f64>, S>(
        shape: impl Shape<S>,
        values: impl IntoIterator<Item = Complex<T>>,
    ) -> Self {
        let parts = values.into_iter().flat_map(|value| [value.re, value.im]);
        Self { complex: true, ..Self::real(shape, parts) }
    }

    /// Whether a value is two numbers.
    #[doc(hidden)]
    pub fn is_complex(&self) -> bool {
        self.complex
    }

    /// The number of values.
    #[doc(hidden)]
    pub fn count(&self) -> usize {
        self.numbers.len() / if self.complex { 2 } else { 1 }
    }

    /// The values, each as one number or as a real and an imaginary part.
    #[doc(hidden)]
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.numbers.iter().copied().map(f64::from_bits)
    }

    /// The value at a row-major position.
    #[doc(hidden)]
    pub fn value(&self, position: usize) -> Complex<f64> {
        let number = |index: usize| f64::from_bits(self.numbers[index]);
        match self.complex {
            true => Complex::new(number(2 * position), number(2 * position + 1)),
            false => number(position).into(),
        }
    }

    /// The size of the largest finite number. Those far below it may vanish, as the tails of a
    /// Gaussian do.
    pub(crate) fn largest(&self) -> f64 {
        self.numbers().filter(|number| number.is_finite()).map(f64::abs).fold(0.0, f64::max)
    }

    /// The array in which a plan of this precision keeps it.
    #[doc(hidden)]
    pub fn array(&self, precision: Precision) -> Array {
        Array::packed(&self.shape, self.complex, precision.into())
    }
}

impl fmt::Debug for Factors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Factors");
        fields.field("shape", &self.shape).field("complex", &self.complex).finish_non_exhaustive()
    }
}
