//! Unnormalised one-dimensional transforms of contiguous rows.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::iter::zip;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use prismfft_plan::numbers::largest_prime_factor;
use prismfft_plan::{Kind, TrigType};
use realfft::RealFftPlanner;
use rustdct::{DctNum, RequiredScratch};
use rustfft::FftDirection;

use crate::large_primes::{TrigPlanner, needs_bluestein, plan_fft};

/// A precision in which the host computes.
pub(crate) trait Arithmetic: DctNum + Into<f64> + PartialOrd + Pod {
    fn narrow(value: f64) -> Self;
}

impl Arithmetic for f32 {
    fn narrow(value: f64) -> Self {
        value as Self
    }
}

impl Arithmetic for f64 {
    fn narrow(value: f64) -> Self {
        value
    }
}

/// A transform of rows, which are packed reals or packed pairs of them.
pub(crate) struct Rows<T> {
    /// The numbers of scratch that it takes.
    pub scratch: usize,
    process: Box<OutOfPlace<T>>,
}

type OutOfPlace<T> = dyn Fn(&mut [T], &mut [T], &mut [T]) + Send + Sync;

impl<T: Arithmetic> Rows<T> {
    /// Transforms whole rows, and may overwrite them. `to` and `scratch` may be longer than it needs.
    pub fn transform(&self, from: &mut [T], to: &mut [T], scratch: &mut [T]) {
        (self.process)(from, to, &mut scratch[..self.scratch]);
    }

    /// Given the numbers in a row, in its transform and in the scratch.
    fn one_by_one(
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
pub(crate) fn plan<T: Arithmetic>(kind: Kind, len: usize, orthogonalize: bool) -> Rows<T> {
    match kind {
        Kind::Fft => complex(len, FftDirection::Forward),
        Kind::Ifft => complex(len, FftDirection::Inverse),
        // realfft takes no plan but its planner's.
        Kind::Rfft if needs_bluestein::<T>(len) => real_to_complex_in_full(len),
        Kind::Irfft if needs_bluestein::<T>(len) => complex_to_real_in_full(len),
        Kind::Rfft => real_to_complex(len),
        Kind::Irfft => complex_to_real(len),
        _ => trigonometric(kind.forward_trig(), len, orthogonalize),
    }
}

/// About the most complex numbers that the tables and scratch for such rows take.
pub(crate) fn working_points(kind: Kind, len: usize) -> u64 {
    let (kind, period) = (kind.forward_trig(), period(kind, len));
    let buffers = match kind {
        Kind::Dct(TrigType::I) | Kind::Dst(TrigType::I) => 2,
        Kind::Dct(_) | Kind::Dst(_) => 3,
        _ => 1,
    };
    // Without a butterfly, rustfft pads to as much as three times the length.
    let of_fft = if largest_prime_factor(period) <= 11 { 2 } else { 14 };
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

fn complex<T: Arithmetic>(len: usize, direction: FftDirection) -> Rows<T> {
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
    Rows { scratch, process: Box::new(process) }
}

fn real_to_complex<T: Arithmetic>(len: usize) -> Rows<T> {
    let fft = RealFftPlanner::<T>::new().plan_fft_forward(len);
    Rows::one_by_one(
        [len, 2 * fft.complex_len(), 2 * fft.get_scratch_len()],
        move |real, bins, scratch| {
            fft.process_with_scratch(real, cast_slice_mut(bins), cast_slice_mut(scratch))
                .expect("the lengths are the plan's own");
        },
    )
}

fn complex_to_real<T: Arithmetic>(len: usize) -> Rows<T> {
    let fft = RealFftPlanner::<T>::new().plan_fft_inverse(len);
    Rows::one_by_one(
        [2 * fft.complex_len(), len, 2 * fft.get_scratch_len()],
        move |bins, real, scratch| {
            clear_real_bins::<T>(cast_slice_mut(bins), len);
            fft.process_with_scratch(cast_slice_mut(bins), real, cast_slice_mut(scratch))
                .expect("the lengths are the plan's own and the end bins are real");
        },
    )
}

/// The first half of a complex transform.
fn real_to_complex_in_full<T: Arithmetic>(len: usize) -> Rows<T> {
    let (fft, count) = (plan_fft::<T>(len, FftDirection::Forward), len / 2 + 1);
    Rows::one_by_one(
        [len, 2 * count, 2 * (len + fft.get_inplace_scratch_len())],
        move |real: &mut [T], bins, scratch| {
            let (whole, scratch) = cast_slice_mut(scratch).split_at_mut(len);
            zip(&mut *whole, real).for_each(|(point, x)| *point = Complex::from(*x));
            fft.process_with_scratch(whole, scratch);
            clear_real_bins(whole, len);
            bins.copy_from_slice(cast_slice(&whole[..count]));
        },
    )
}

/// A complex transform of the spectrum and its mirror image.
fn complex_to_real_in_full<T: Arithmetic>(len: usize) -> Rows<T> {
    let (fft, count) = (plan_fft::<T>(len, FftDirection::Inverse), len / 2 + 1);
    Rows::one_by_one(
        [2 * count, len, 2 * (len + fft.get_inplace_scratch_len())],
        move |bins: &mut [T], real, scratch| {
            let (bins, (whole, scratch)) =
                (cast_slice_mut(bins), cast_slice_mut(scratch).split_at_mut(len));
            clear_real_bins::<T>(bins, len);
            let mirrored = bins[1..len.div_ceil(2)].iter().rev().map(Complex::conj);
            zip(&mut *whole, bins.iter().copied().chain(mirrored))
                .for_each(|(point, bin)| *point = bin);
            fft.process_with_scratch(whole, scratch);
            zip(real, whole).for_each(|(x, point)| *x = point.re);
        },
    )
}

/// Clears the imaginary parts of the bins that are their own mirror images.
fn clear_real_bins<T: Arithmetic>(spectrum: &mut [Complex<T>], len: usize) {
    spectrum[0].im = T::zero();
    if len.is_multiple_of(2) {
        spectrum[len / 2].im = T::zero();
    }
}

fn trigonometric<T: Arithmetic>(kind: Kind, len: usize, orthogonalize: bool) -> Rows<T> {
    // The inputs that an orthogonal matrix multiplies by √2, and the outputs that it divides by √2.
    let last = len - 1;
    let (raised, lowered) = match kind {
        Kind::Dct(TrigType::I) if orthogonalize => (vec![0, last], vec![0, last]),
        Kind::Dct(TrigType::II) if orthogonalize => (vec![], vec![0]),
        Kind::Dct(TrigType::III) if orthogonalize => (vec![0], vec![]),
        Kind::Dst(TrigType::II) if orthogonalize => (vec![], vec![last]),
        Kind::Dst(TrigType::III) if orthogonalize => (vec![last], vec![]),
        _ => (vec![], vec![]),
    };
    let Trigonometric { scratch_len, process } = Trigonometric::new(kind, len);
    Rows::one_by_one([len, len, scratch_len], move |row: &mut [T], result, scratch| {
        raised.iter().for_each(|&at| row[at] = row[at] * T::narrow(SQRT_2));
        // rustdct's DST-I reads its scratch, through which one row could reach the next.
        scratch.fill(T::zero());
        process(row, scratch);
        lowered.iter().for_each(|&at| row[at] = row[at] * T::narrow(FRAC_1_SQRT_2));
        // SciPy's sums are twice rustdct's.
        zip(result, row).for_each(|(value, &mut half)| *value = half + half);
    })
}

type Process<T> = Box<dyn Fn(&mut [T], &mut [T]) + Send + Sync>;

/// Any of rustdct's transforms, each of which has a trait of its own.
struct Trigonometric<T> {
    scratch_len: usize,
    process: Process<T>,
}

impl<T: Arithmetic> Trigonometric<T> {
    fn new(kind: Kind, len: usize) -> Self {
        use TrigType::{I, II, III, IV};
        use rustdct::{Dct1, Dct2, Dct3, Dct4, Dst1, Dst2, Dst3, Dst4};
        let mut planner = TrigPlanner::new();
        match kind {
            Kind::Dct(I) => Self::of(planner.dct1(len), Dct1::process_dct1_with_scratch),
            Kind::Dct(II) => Self::of(planner.types_2_and_3(len), Dct2::process_dct2_with_scratch),
            Kind::Dct(III) => Self::of(planner.types_2_and_3(len), Dct3::process_dct3_with_scratch),
            Kind::Dct(IV) => Self::of(planner.type_4(len), Dct4::process_dct4_with_scratch),
            Kind::Dst(I) => Self::of(planner.dst1(len), Dst1::process_dst1_with_scratch),
            Kind::Dst(II) => Self::of(planner.types_2_and_3(len), Dst2::process_dst2_with_scratch),
            Kind::Dst(III) => Self::of(planner.types_2_and_3(len), Dst3::process_dst3_with_scratch),
            Kind::Dst(IV) => Self::of(planner.type_4(len), Dst4::process_dst4_with_scratch),
            _ => unreachable!("{kind} is no forward DCT or DST"),
        }
    }

    fn of<P>(plan: Arc<P>, process: fn(&P, &mut [T], &mut [T])) -> Self
    where
        P: RequiredScratch + Send + Sync + ?Sized + 'static,
    {
        let scratch_len = plan.get_scratch_len();
        Self { scratch_len, process: Box::new(move |row, scratch| process(&plan, row, scratch)) }
    }
}
