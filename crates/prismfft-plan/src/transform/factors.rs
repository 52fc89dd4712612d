//! Arrays that a transform multiplies its data by.

use std::fmt;
use std::sync::Arc;

use num_complex::{Complex, Complex64};

/// A row-major array to multiply data by. Clones are cheap.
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
    pub fn real<T: Into<f64>>(
        shape: impl IntoIterator<Item = usize>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        let numbers = values.into_iter().map(|value| value.into().to_bits()).collect();
        Self { shape: shape.into_iter().collect(), complex: false, numbers }
    }

    /// Complex factors, for complex data.
    pub fn complex<T: Into<f64>>(
        shape: impl IntoIterator<Item = usize>,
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

    /// One value.
    #[doc(hidden)]
    pub fn value(&self, entry: usize) -> Complex64 {
        let number = |position: usize| f64::from_bits(self.numbers[position]);
        match self.complex {
            true => Complex64::new(number(2 * entry), number(2 * entry + 1)),
            false => number(entry).into(),
        }
    }
}

impl fmt::Debug for Factors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Factors");
        fields.field("shape", &self.shape).field("complex", &self.complex).finish_non_exhaustive()
    }
}
