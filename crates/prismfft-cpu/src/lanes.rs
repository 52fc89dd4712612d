//! Loops over neighbouring numbers, with the widest vectors that this CPU has. Every width gives the
//! same bits.

use std::ops::{Add, Mul, Neg, Sub};

use fearless_simd::{Simd, SimdBase};

use crate::rows::Arithmetic;

/// Leaves it to the compiler to vectorise some loops.
macro_rules! vectorized {
    ($loops:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), _simd => $loops)
    };
}

/// Runs `body` for groups `at` of [`Lanes`] that cover `0..count`. The last may overlap the one before,
/// so the body must not read what it writes.
macro_rules! for_lanes {
    ($at:ident in $count:expr => $body:block) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), simd => {
            use $crate::lanes::{Lanes, One, Vector};
            let (count, width) = ($count, Lanes::<T>::width(Vector(simd, 0)));
            for first in (0..count).step_by(width).filter(|_| count >= width) {
                let $at = Vector(simd, first.min(count - width));
                $body
            }
            for $at in (0..count).filter(|_| count < width).map(One) $body
        })
    };
}

pub(crate) use {for_lanes, vectorized};

/// Some neighbouring positions in a row: one SIMD vector of them, or one scalar. The methods named
/// `back` count from the end of the row.
pub(crate) trait Lanes<T: Arithmetic>: Copy {
    type Values: Copy
        + Add<Output = Self::Values>
        + Sub<Output = Self::Values>
        + Mul<Output = Self::Values>
        + Mul<T, Output = Self::Values>
        + Neg<Output = Self::Values>;

    fn width(self) -> usize;
    fn load(self, row: &[T]) -> Self::Values;
    fn load_back(self, row: &[T]) -> Self::Values;
    fn store(self, row: &mut [T], values: Self::Values);
    fn store_back(self, row: &mut [T], values: Self::Values);
    /// The first and the second numbers in a row of pairs.
    fn load_pairs(self, row: &[T]) -> [Self::Values; 2];
    fn load_pairs_back(self, row: &[T]) -> [Self::Values; 2];
    fn store_pairs(self, row: &mut [T], values: [Self::Values; 2]);
    fn store_pairs_back(self, row: &mut [T], values: [Self::Values; 2]);
}

/// The positions from this one on.
#[derive(Clone, Copy)]
pub(crate) struct Vector<S>(pub S, pub usize);

impl<S: Simd> Vector<S> {
    /// The same positions counted from the end of a row of `len`, in ascending order.
    #[inline(always)]
    fn mirrored<T: Arithmetic>(self, len: usize) -> Self {
        Self(self.0, len - self.1 - T::Native::<S>::LEN)
    }

    /// The two vectors that its pairs fill.
    #[inline(always)]
    fn halves<T: Arithmetic>(self) -> [Self; 2] {
        [Self(self.0, 2 * self.1), Self(self.0, 2 * self.1 + T::Native::<S>::LEN)]
    }
}

// Only what is inlined is compiled for the CPU's vectors.
impl<S: Simd, T: Arithmetic> Lanes<T> for Vector<S> {
    type Values = T::Native<S>;

    #[inline(always)]
    fn width(self) -> usize {
        Self::Values::LEN
    }

    #[inline(always)]
    fn load(self, row: &[T]) -> Self::Values {
        SimdBase::from_slice(self.0, &row[self.1..][..Self::Values::LEN])
    }

    #[inline(always)]
    fn load_back(self, row: &[T]) -> Self::Values {
        self.mirrored::<T>(row.len()).load(row).reverse()
    }

    #[inline(always)]
    fn store(self, row: &mut [T], values: Self::Values) {
        values.store_slice(&mut row[self.1..][..Self::Values::LEN]);
    }

    #[inline(always)]
    fn store_back(self, row: &mut [T], values: Self::Values) {
        self.mirrored::<T>(row.len()).store(row, values.reverse());
    }

    #[inline(always)]
    fn load_pairs(self, row: &[T]) -> [Self::Values; 2] {
        let [low, high] = self.halves::<T>();
        low.load(row).deinterleave(high.load(row)).into()
    }

    #[inline(always)]
    fn load_pairs_back(self, row: &[T]) -> [Self::Values; 2] {
        let [first, second] = self.mirrored::<T>(row.len() / 2).load_pairs(row);
        [first.reverse(), second.reverse()]
    }

    #[inline(always)]
    fn store_pairs(self, row: &mut [T], [first, second]: [Self::Values; 2]) {
        let ([low, high], pairs) = (self.halves::<T>(), first.interleave(second));
        low.store(row, pairs.0);
        high.store(row, pairs.1);
    }

    #[inline(always)]
    fn store_pairs_back(self, row: &mut [T], [first, second]: [Self::Values; 2]) {
        self.mirrored::<T>(row.len() / 2).store_pairs(row, [first.reverse(), second.reverse()]);
    }
}

/// One position, in a row that is shorter than a vector.
#[derive(Clone, Copy)]
pub(crate) struct One(pub usize);

impl<T: Arithmetic> Lanes<T> for One {
    type Values = T;

    fn width(self) -> usize {
        1
    }

    fn load(self, row: &[T]) -> T {
        row[self.0]
    }

    fn load_back(self, row: &[T]) -> T {
        row[row.len() - 1 - self.0]
    }

    fn store(self, row: &mut [T], value: T) {
        row[self.0] = value;
    }

    fn store_back(self, row: &mut [T], value: T) {
        row[row.len() - 1 - self.0] = value;
    }

    fn load_pairs(self, row: &[T]) -> [T; 2] {
        row.as_chunks().0[self.0]
    }

    fn load_pairs_back(self, row: &[T]) -> [T; 2] {
        row.as_chunks().0[row.len() / 2 - 1 - self.0]
    }

    fn store_pairs(self, row: &mut [T], pair: [T; 2]) {
        row.as_chunks_mut().0[self.0] = pair;
    }

    fn store_pairs_back(self, row: &mut [T], pair: [T; 2]) {
        Self(row.len() / 2 - 1 - self.0).store_pairs(row, pair);
    }
}

/// Complex factors, with their parts apart.
pub(crate) struct Twiddles<T>([Vec<T>; 2]);

impl<T: Arithmetic> Twiddles<T> {
    pub fn new(factors: impl Iterator<Item = num_complex::Complex64>) -> Self {
        Self(factors.map(|w| (T::narrow(w.re), T::narrow(w.im))).unzip().into())
    }

    /// Some complex numbers, each times the factor at its position.
    #[inline(always)]
    pub fn times<L: Lanes<T>>(&self, at: L, [x, y]: [L::Values; 2]) -> [L::Values; 2] {
        let (re, im) = (at.load(&self.0[0]), at.load(&self.0[1]));
        [x * re - y * im, x * im + y * re]
    }
}
