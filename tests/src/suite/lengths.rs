//! One-dimensional transforms, length by length.

use prismfft::{Kind, Precision, Transform};
use prismfft_check::{batched, boundaries, kinds};
use prismfft_plan::numbers::smooth_numbers;

use crate::Subject;

/// Every kind at every length where a whole transform may sit in one thread, and a little beyond.
pub fn short_lengths_of_every_kind(subject: &Subject) {
    subject.check_sample(kinds().flat_map(|kind| (2..=70).map(move |len| batched(kind, len))));
}

/// Products of the primes to 13, in one pass and in two.
pub fn smooth_lengths(subject: &Subject) {
    let lengths = smooth_numbers(&[13, 11, 7, 5, 3, 2], 100, 100_000).into_iter().step_by(29);
    let cases = lengths.zip([Kind::Fft, Kind::Rfft, Kind::Ifft, Kind::Irfft].into_iter().cycle());
    subject.check_sample(cases.map(|(len, kind)| batched(kind, len)));
}

/// Wrong results cluster where the scheduler changes algorithm or adds a pass.
pub fn both_sides_of_every_boundary(subject: &Subject) {
    let mut cases = Vec::new();
    for kind in [Kind::Fft, Kind::Rfft, Kind::Irfft] {
        for precision in [Precision::F32, Precision::F64] {
            let lengths = boundaries(kind, precision, subject.target(), 40_000);
            cases.extend(lengths.into_iter().map(|len| batched(kind, len).precision(precision)));
        }
    }
    subject.check_sample(cases);
}

/// Primes too large for one kernel, and a prime axis in the middle of an array.
pub fn large_primes(subject: &Subject) {
    subject.check_all([Transform::fft([65537]), Transform::fft([12, 1009, 10])]);
    subject.check_sample([
        Transform::ifft([1_000_003]),
        Transform::rfft([65537]),
        Transform::irfft([2 * 65537]),
        Transform::fft([20011, 3]).in_place(true),
    ]);
}

/// Twiddles that are off by a few units in the last place pass the general bound but not this one.
pub fn powers_of_two_have_accurate_twiddles(subject: &Subject) {
    for log in subject.sample(10..=20) {
        let error = subject.check(&Transform::fft([1 << log]));
        let bound = 0.45 * f64::from(f32::EPSILON) * f64::from(log + 1).sqrt();
        assert!(error <= bound, "2^{log} has the error {error:.2e}, above {bound:.2e}");
    }
}
