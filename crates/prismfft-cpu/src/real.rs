//! Transforms of real rows. One of even length is a complex transform of half as many points.

use std::iter::zip;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::{Complex, Complex64};
use prismfft_plan::root;
use rustfft::{Fft, FftDirection};

use crate::lanes::{Twiddles, for_lanes};
use crate::large_primes::plan_fft;
use crate::rows::{Arithmetic, RowTransform};

/// From `len` reals to their bins `0..=len/2`.
pub(crate) fn forward<T: Arithmetic>(len: usize) -> RowTransform<T> {
    let (half, bins) = (len / 2, len / 2 + 1);
    if len % 2 == 1 {
        let (fft, scratch) = in_place::<T>(len, FftDirection::Forward);
        return RowTransform::one_by_one(
            [len, 2 * bins, scratch],
            move |real: &mut [T], spectrum, scratch| {
                let (whole, scratch) = cast_slice_mut(scratch).split_at_mut(len);
                zip(&mut *whole, real).for_each(|(point, x)| *point = Complex::from(*x));
                fft.process_with_scratch(whole, scratch);
                whole[0].im = T::zero();
                spectrum.copy_from_slice(cast_slice(&whole[..bins]));
            },
        );
    }
    let fft = plan_fft::<T>(half, FftDirection::Forward);
    let split = Split::new(len, 0.5, |root| root * Complex64::new(0.0, -0.5));
    RowTransform::one_by_one(
        [len, 2 * bins, 2 * fft.get_inplace_scratch_len()],
        move |real, spectrum, scratch| {
            let (pairs, spectrum) =
                (cast_slice_mut(real), cast_slice_mut::<T, Complex<T>>(spectrum));
            fft.process_with_scratch(pairs, cast_slice_mut(scratch));
            split.apply(&pairs[1..], &mut spectrum[1..half]);
            let Complex { re: even, im: odd } = pairs[0];
            (spectrum[0], spectrum[half]) = (Complex::from(even + odd), Complex::from(even - odd));
        },
    )
}

/// From bins `0..=len/2` to `len` reals. The imaginary parts of the real bins are ignored.
pub(crate) fn inverse<T: Arithmetic>(len: usize) -> RowTransform<T> {
    let (half, bins) = (len / 2, len / 2 + 1);
    if len % 2 == 1 {
        let (fft, scratch) = in_place::<T>(len, FftDirection::Inverse);
        return RowTransform::one_by_one(
            [2 * bins, len, scratch],
            move |spectrum: &mut [T], real, scratch| {
                let (whole, scratch) = cast_slice_mut::<T, Complex<T>>(scratch).split_at_mut(len);
                let spectrum = cast_slice::<T, Complex<T>>(spectrum);
                let mirrored = spectrum[1..].iter().rev().map(Complex::conj);
                zip(&mut *whole, spectrum.iter().copied().chain(mirrored))
                    .for_each(|(point, bin)| *point = bin);
                whole[0].im = T::zero();
                fft.process_with_scratch(whole, scratch);
                zip(real, whole).for_each(|(x, point)| *x = point.re);
            },
        );
    }
    let fft = plan_fft::<T>(half, FftDirection::Inverse);
    let merge = Split::new(len, 1.0, |root| root.conj() * Complex64::I);
    RowTransform::one_by_one(
        [2 * bins, len, 2 * fft.get_inplace_scratch_len()],
        move |spectrum, real, scratch| {
            let (spectrum, pairs) = (cast_slice::<T, Complex<T>>(spectrum), cast_slice_mut(real));
            merge.apply(&spectrum[1..half], &mut pairs[1..]);
            let (first, last) = (spectrum[0].re, spectrum[half].re);
            pairs[0] = Complex::new(first + last, first - last);
            fft.process_with_scratch(pairs, cast_slice_mut(scratch));
        },
    )
}

/// A complex transform, and the numbers that a row and its scratch take.
fn in_place<T: Arithmetic>(len: usize, direction: FftDirection) -> (Arc<dyn Fft<T>>, usize) {
    let fft = plan_fft(len, direction);
    let numbers = 2 * (len + fft.get_inplace_scratch_len());
    (fft, numbers)
}

/// The step between the DFT of reals that are packed in pairs, and their own bins.
///
/// With `a` at `k` and `b` the conjugate of what is at `len/2 - k`, the even reals have the spectrum
/// `(a + b)/2` and the odd ones `(a - b)/2i`. One butterfly joins those two. Its inverse has the same form.
struct Split<T> {
    weight: T,
    /// The factor on `a - b`, from `k = 1` on.
    twiddles: Twiddles<T>,
}

impl<T: Arithmetic> Split<T> {
    fn new(len: usize, weight: f64, twiddle: impl Fn(Complex64) -> Complex64) -> Self {
        let twiddles = (1..len.div_ceil(4)).map(|k| twiddle(root(len as u64, k as u64)));
        Self { weight: T::narrow(weight), twiddles: Twiddles::new(twiddles) }
    }

    /// Both slices hold the points from 1 to `len/2 - 1`.
    fn apply(&self, from: &[Complex<T>], to: &mut [Complex<T>]) {
        let (count, weight) = (from.len() / 2, self.weight);
        let (source, target) = (cast_slice::<_, T>(from), cast_slice_mut::<_, T>(to));
        for_lanes!(k in count => {
            let ([a_re, a_im], [b_re, minus_b_im]) = (k.load_pairs(source), k.load_pairs_back(source));
            let [even_re, even_im] = [(a_re + b_re) * weight, (a_im - minus_b_im) * weight];
            let [odd_re, odd_im] = self.twiddles.times(k, [a_re - b_re, a_im + minus_b_im]);
            k.store_pairs(target, [even_re + odd_re, even_im + odd_im]);
            k.store_pairs_back(target, [even_re - odd_re, odd_im - even_im]);
        });
        if from.len() % 2 == 1 {
            to[count] = from[count].conj() * (weight + weight);
        }
    }
}
