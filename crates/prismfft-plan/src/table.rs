//! Constant tables: described as plain data, computed on the host in f64.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4};
use std::sync::Arc;

use num_complex::Complex64;
use rustfft::algorithm::{BluesteinsAlgorithm, Radix4};
use rustfft::{Fft, FftDirection, FftPlanner};

use crate::numbers::generator_powers;

/// A constant table. Equal descriptions have equal contents, so plans can share them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Table {
    /// `root(order, first + step * i)` for each `i` below `len`.
    Roots {
        /// The order of the roots.
        order: u64,
        /// The exponent of entry 0.
        first: u64,
        /// How much the exponent grows with each entry.
        step: u64,
        /// The number of entries.
        len: usize,
    },
    /// Bluestein's chirp exp(-πi n²/len).
    Chirp {
        /// The length of the transform.
        len: usize,
    },
    /// The spectrum of Bluestein's filter, divided by its length.
    BluesteinFilter {
        /// The length of the transform.
        len: usize,
        /// The factors of the padded length, one a pass. The bins are in digit-reversed order: the
        /// first factor's digit is a bin's most significant, and an entry's least.
        factors: Vec<usize>,
    },
    /// The spectrum of Rader's filter, divided by its length `prime - 1`.
    RaderFilter {
        /// The length of the transform.
        prime: usize,
    },
    /// The powers of a generator modulo a prime, followed by 0.
    GeneratorPowers {
        /// The modulus.
        prime: usize,
    },
    /// These integers.
    Integers(Arc<[u32]>),
    /// These complex numbers, as the bits of their parts.
    Numbers(Arc<[[u64; 2]]>),
}

/// The contents of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub enum Entries {
    /// Complex numbers, to be rounded to the kernel's precision.
    Complex(Vec<Complex64>),
    /// Positions in a line.
    Integer(Vec<u32>),
}

impl Table {
    /// The number of entries, known without computing them.
    pub fn count(&self) -> usize {
        match self {
            Self::Roots { len, .. } | Self::Chirp { len } => *len,
            Self::BluesteinFilter { factors, .. } => factors.iter().product(),
            Self::RaderFilter { prime } => prime - 1,
            Self::GeneratorPowers { prime } => *prime,
            Self::Integers(entries) => entries.len(),
            Self::Numbers(entries) => entries.len(),
        }
    }

    /// About the most host memory that computing and rounding the entries takes.
    pub fn host_bytes(&self) -> u64 {
        // A filter is transformed, which takes twiddles and scratch.
        let is_filter = matches!(self, Self::BluesteinFilter { .. } | Self::RaderFilter { .. });
        self.count() as u64 * size_of::<Complex64>() as u64 * if is_filter { 4 } else { 2 }
    }

    /// Computes the entries.
    pub fn entries(&self) -> Entries {
        Entries::Complex(match *self {
            Self::Roots { order, first, step, len } => {
                (0..len as u64).map(|i| root(order, first + step * i)).collect()
            }
            Self::Chirp { len } => (0..len).map(|n| chirp(len, n)).collect(),
            Self::BluesteinFilter { len, ref factors } => bluestein_filter(len, factors),
            Self::RaderFilter { prime } => rader_filter(prime),
            Self::GeneratorPowers { prime } => {
                let powers = generator_powers(prime).map(|power| power as u32);
                return Entries::Integer(powers.chain([0]).collect());
            }
            Self::Numbers(ref entries) => bytemuck::cast_slice(entries).to_vec(),
            Self::Integers(ref entries) => return Entries::Integer(entries.to_vec()),
        })
    }
}

/// exp(-2πi exponent/order).
///
/// The angle is reduced to the first octant in integers, so every symmetry holds exactly.
pub fn root(order: u64, exponent: u64) -> Complex64 {
    let eighths = 8 * (exponent % order);
    let (octant, past) = (eighths / order, eighths % order);
    let from_axis = if octant % 2 == 0 { past } else { order - past };
    let (sin, cos) = match from_axis == order {
        true => (FRAC_1_SQRT_2, FRAC_1_SQRT_2),
        false => (FRAC_PI_4 * (from_axis as f64 / order as f64)).sin_cos(),
    };
    let (re, im) = match octant {
        0 => (cos, sin),
        1 => (sin, cos),
        2 => (-sin, cos),
        3 => (-cos, sin),
        4 => (-cos, -sin),
        5 => (-sin, -cos),
        6 => (sin, -cos),
        _ => (cos, -sin),
    };
    Complex64::new(re, -im)
}

fn chirp(len: usize, n: usize) -> Complex64 {
    let order = 2 * len as u128;
    root(order as u64, (n as u128 * n as u128 % order) as u64)
}

/// Rader's filter is `w^(g⁻ⁿ)`: the powers of the generator, in reverse order after the first.
fn rader_filter(prime: usize) -> Vec<Complex64> {
    let roots = generator_powers(prime).map(|power| root(prime as u64, power as u64));
    let mut filter: Vec<Complex64> = roots.collect();
    filter[1..].reverse();
    normalised_spectrum(filter)
}

/// The conjugate chirp at positive lags and, wrapped round to the end, at negative ones.
fn bluestein_filter(len: usize, factors: &[usize]) -> Vec<Complex64> {
    let padded: usize = factors.iter().product();
    let mut filter = vec![Complex64::ZERO; padded];
    // Where the two ends overlap the negative one wins, so the first `padded - len + 1` bins are right.
    (0..len).for_each(|n| filter[n] = chirp(len, n).conj());
    (1..len).for_each(|n| filter[padded - n] = chirp(len, n).conj());
    let spectrum = normalised_spectrum(filter);
    let bin = |entry: usize| {
        let reverse = |(bin, rest), factor| (bin * factor + rest % factor, rest / factor);
        factors.iter().fold((0, entry), reverse).0
    };
    (0..padded).map(|entry| spectrum[bin(entry)]).collect()
}

fn normalised_spectrum(mut signal: Vec<Complex64>) -> Vec<Complex64> {
    let len = signal.len();
    // rustfft's planner would link all of its algorithms into the WebAssembly. These two serve any
    // length.
    if cfg!(target_family = "wasm") {
        let inner = Radix4::new((2 * len - 1).next_power_of_two(), FftDirection::Forward);
        BluesteinsAlgorithm::new(len, Arc::new(inner)).process(&mut signal);
    } else {
        FftPlanner::new().plan_fft_forward(len).process(&mut signal);
    }
    signal.iter_mut().for_each(|bin| *bin /= len as f64);
    signal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_match_the_exponential() {
        for order in 1..50 {
            for exponent in 0..order {
                let angle = -std::f64::consts::TAU * exponent as f64 / order as f64;
                assert!((root(order, exponent) - Complex64::cis(angle)).norm() < 2e-15);
            }
        }
    }

    #[test]
    fn roots_on_the_axes_and_diagonals_are_exact() {
        assert_eq!(root(12, 3), Complex64::new(0.0, -1.0));
        assert_eq!(root(12, 18), Complex64::new(-1.0, 0.0));
        assert_eq!(root(16, 6), Complex64::new(-FRAC_1_SQRT_2, -FRAC_1_SQRT_2));
    }
}
