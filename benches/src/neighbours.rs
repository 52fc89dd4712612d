//! Cases like those of a suite but not in it, to see whether the cost model generalises.

use prismfft::Kind;
use prismfft_plan::numbers::{largest_prime_factor, smooth_numbers};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::suite::Case;

/// A length is smooth if it has no other factors.
const SMALL_PRIMES: [usize; 6] = [2, 3, 5, 7, 11, 13];

/// How far a neighbour's total size may stray.
const SIZE_TOLERANCE: f64 = 0.1;

/// The draws of a shape, and of a length, after which a case is taken to have no neighbour.
const ATTEMPTS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum LengthKind {
    PowerOfTwo,
    Smooth,
    Prime,
    /// A product with a large prime factor.
    Rough,
}

impl LengthKind {
    fn of(len: usize) -> Self {
        match largest_prime_factor(len) {
            ..=2 => Self::PowerOfTwo,
            prime if SMALL_PRIMES.contains(&prime) => Self::Smooth,
            prime if prime == len => Self::Prime,
            _ => Self::Rough,
        }
    }
}

/// Replaces each case by one of about the same total size, whose lengths are of the same kinds.
pub fn neighbours(cases: &[Case], seed: u64) -> Vec<Case> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    cases.iter().map(|case| neighbour(case, &mut random)).collect()
}

fn neighbour(case: &Case, random: &mut Xoshiro256PlusPlus) -> Case {
    // Whatever is wrong with a case is reported when it is planned.
    if prismfft_plan::Problem::new(&case.transform()).is_err() {
        return case.clone();
    }
    let keeps_parity = !matches!(case.kind, Kind::Fft | Kind::Ifft);
    let draw = |_| {
        let shape: Vec<usize> =
            case.shape.iter().map(|&len| nearby_length(len, keeps_parity, random)).collect();
        // Slightly fewer items, so that no batch stays a round number.
        let items = size(case) / points(&shape) * random.random_range(0.98..1.0);
        Case { batch: (items.round() as usize).max(1), shape, ..case.clone() }
    };
    let suits = |other: &Case| {
        other.shape != case.shape && (size(other) / size(case) - 1.0).abs() <= SIZE_TOLERANCE
    };
    (0..ATTEMPTS).map(draw).find(suits).unwrap_or_else(|| case.clone())
}

fn points(shape: &[usize]) -> f64 {
    shape.iter().map(|&len| len as f64).product()
}

fn size(case: &Case) -> f64 {
    points(&case.shape) * case.batch as f64
}

/// Another length of the same kind: from 3/4 to 4/3 of it, or for a power of two from 1/2 to 2.
///
/// Real transforms of odd and of even lengths are different algorithms, hence `keeps_parity`.
fn nearby_length(len: usize, keeps_parity: bool, random: &mut Xoshiro256PlusPlus) -> usize {
    let (kind, least, most) = (LengthKind::of(len), len - len / 4, len + len / 3);
    let mut lengths: Vec<usize> = match kind {
        LengthKind::PowerOfTwo => vec![len.div_ceil(2), len, 2 * len],
        LengthKind::Smooth => {
            // A neighbour may have factors up to 7, but 11 or 13 only if the length has one as large.
            let largest = largest_prime_factor(len).max(7);
            let count = SMALL_PRIMES.partition_point(|&prime| prime <= largest);
            smooth_numbers(&SMALL_PRIMES[..count], least, most)
        }
        LengthKind::Prime | LengthKind::Rough => {
            (0..ATTEMPTS).map(|_| random.random_range(least..=most)).collect()
        }
    };
    lengths.retain(|&other| {
        other > 1 && LengthKind::of(other) == kind && (!keeps_parity || other % 2 == len % 2)
    });
    lengths.choose(random).copied().unwrap_or(len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_gets_another_shape_of_its_kinds_and_size() {
        let cases = crate::suite::read(None).unwrap();
        let kinds = |case: &Case| case.shape.iter().map(|&len| LengthKind::of(len)).collect();
        for seed in 0..3 {
            for (case, other) in cases.iter().zip(neighbours(&cases, seed)) {
                assert_ne!(case.shape, other.shape);
                let [ours, theirs]: [Vec<_>; 2] = [case, &other].map(kinds);
                assert_eq!(ours, theirs, "{case} and {other}");
                assert!((0.9..=1.1).contains(&(size(&other) / size(case))), "{case} and {other}");
            }
        }
        assert_eq!(neighbours(&cases, 1), neighbours(&cases, 1));
        assert_ne!(neighbours(&cases, 1), neighbours(&cases, 2));
    }
}
