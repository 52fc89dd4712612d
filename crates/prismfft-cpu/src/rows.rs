//! Unnormalised one-dimensional transforms of contiguous rows.

use std::iter::zip;

use bytemuck::{Pod, cast_slice_mut};
use fearless_simd::SimdFloatElement;
use prismfft_plan::numbers::largest_prime_factor;
use prismfft_plan::{Kind, Number, TrigType};
use rustdct::DctNum;
use rustfft::FftDirection;

use crate::large_primes::plan_fft;
use crate::{real, trig};

/// rustfft's vectorised passes have radices up to this. A larger prime may take Bluestein's algorithm.
const LARGEST_RADIX: usize = 11;
/// rustfft's twiddles and scratch, in multiples of the length.
const SMOOTH_COPIES: u64 = 2;
/// The same with Bluestein's algorithm, whose arrays are padded to as much as three times the length.
const BLUESTEIN_COPIES: u64 = 14;

/// A precision in which the host computes.
pub(crate) trait Arithmetic: DctNum + SimdFloatElement + Into<f64> + Pod {
    const NUMBER: Number;
    fn narrow(value: f64) -> Self;
}

impl Arithmetic for f32 {
    const NUMBER: Number = Number::F32;
    fn narrow(value: f64) -> Self {
        value as Self
    }
}

impl Arithmetic for f64 {
    const NUMBER: Number = Number::F64;
    fn narrow(value: f64) -> Self {
        value
    }
}

/// A transform of rows, which are packed reals or packed pairs of them.
pub(crate) struct RowTransform<T> {
    /// The length of its scratch.
    pub scratch: usize,
    process: Box<OutOfPlace<T>>,
}

type OutOfPlace<T> = dyn Fn(&mut [T], &mut [T], &mut [T]) + Send + Sync;

impl<T: Arithmetic> RowTransform<T> {
    /// Transforms whole rows, and may overwrite them. `to` and `scratch` may be longer than it needs.
    pub fn transform(&self, from: &mut [T], to: &mut [T], scratch: &mut [T]) {
        (self.process)(from, to, &mut scratch[..self.scratch]);
    }

    /// Applies `row` to each row. The three sizes are the numbers in a row, in its transform and in
    /// the scratch.
    pub fn one_by_one(
        [before, after, scratch]: [usize; 3],
        row: impl Fn(&mut [T], &mut [T], &mut [T]) + Send + Sync + 'static,
    ) -> Self {
        let process = move |from: &mut [T], to: &mut [T], scratch: &mut [T]| {
            zip(from.chunks_exact_mut(before), to.chunks_exact_mut(after))
                .for_each(|(from, to)| row(from, to, scratch));
        };
        Self { scratch, process: Box::new(process) }
    }
}

/// Plans rows of `len` points; for the real kinds, `len` real points.
pub(crate) fn plan<T: Arithmetic>(kind: Kind, len: usize, orthogonalize: bool) -> RowTransform<T> {
    match kind {
        Kind::Fft => complex(len, FftDirection::Forward),
        Kind::Ifft => complex(len, FftDirection::Inverse),
        Kind::Rfft => real::forward(len),
        Kind::Irfft => real::inverse(len),
        _ => trig::plan(kind.forward_trig(), len, orthogonalize),
    }
}

/// About the most complex numbers that the tables and scratch for such rows take while they are made.
pub(crate) fn working_points(kind: Kind, len: usize) -> u64 {
    let (kind, period) = (kind.forward_trig(), period(kind, len));
    let buffers = match kind {
        Kind::Dct(TrigType::I) | Kind::Dst(TrigType::I) => 2,
        Kind::Dct(_) | Kind::Dst(_) => 3,
        _ => 1,
    };
    let is_smooth = largest_prime_factor(period) <= LARGEST_RADIX;
    let of_fft = if is_smooth { SMOOTH_COPIES } else { BLUESTEIN_COPIES };
    period as u64 * (buffers + of_fft)
}

/// The length of the DFT behind such rows.
fn period(kind: Kind, len: usize) -> usize {
    match kind.forward_trig() {
        Kind::Dct(TrigType::I) => 2 * (len - 1),
        Kind::Dst(TrigType::I) => 2 * (len + 1),
        _ => len,
    }
}

fn complex<T: Arithmetic>(len: usize, direction: FftDirection) -> RowTransform<T> {
    let fft = plan_fft::<T>(len, direction);
    let scratch = 2 * fft.get_outofplace_scratch_len();
    let process = move |from: &mut [T], to: &mut [T], scratch: &mut [T]| {
        let to = &mut to[..from.len()];
        fft.process_outofplace_with_scratch(
            cast_slice_mut(from),
            cast_slice_mut(to),
            cast_slice_mut(scratch),
        );
    };
    RowTransform { scratch, process: Box::new(process) }
}
