//! What fits on the chip, for one target and precision.

use std::iter::once;

use super::registers::{LOOSE_REGISTERS, REGISTER_BYTES};
use crate::numbers::{largest_prime_factor, prime_factors};
use crate::{Choices, Precision, PrimeAlgorithm, Target};

/// A tile of this fraction leaves each thread of a large workgroup about eight points.
const SMALL_TILE_DIVISOR: usize = 3;
/// A butterfly has this many numbers alive for each point: its inputs, and as many sums or
/// twiddles.
const NUMBERS_FOR_A_POINT: usize = 4;
/// Smaller butterflies take more stages than any spill costs.
const LEAST_LARGEST_RADIX: usize = 8;
/// The largest radix for a slow compiler. A butterfly of 17 is a third of all the code that it is
/// given.
const LARGEST_SHORT_RADIX: usize = 16;
/// The most points that a thread holds: 64 registers in either precision.
const F32_THREAD_POINTS: usize = 32;
const F64_THREAD_POINTS: usize = 16;
/// A butterfly has as many points as a thread holds. In f64 it may have a few more, which spares
/// the primes 17 and 19 a convolution.
const LARGEST_F32_RADIX: usize = 32;
const LARGEST_F64_RADIX: usize = 19;

/// The limits within which tiles are chosen.
#[derive(Clone, Copy)]
pub struct Chip<'a> {
    pub target: &'a Target,
    pub choices: Choices,
    /// The precision of the arithmetic.
    pub precision: Precision,
    /// The largest butterfly. Its points and temporaries must fit in one thread's registers.
    pub largest_radix: usize,
    /// The most points in a tile.
    pub tile_points: usize,
    /// The numbers, side by side in memory, that count as one point.
    channels: usize,
}

impl<'a> Chip<'a> {
    pub fn new(target: &'a Target, precision: Precision, choices: Choices) -> Self {
        let (largest_radix, thread_points) = match precision {
            Precision::F64 => (LARGEST_F64_RADIX, F64_THREAD_POINTS),
            _ => (LARGEST_F32_RADIX, F32_THREAD_POINTS),
        };
        let in_registers = REGISTER_BYTES * target.machine.tile_registers / (2 * precision.bytes());
        let most = in_registers.min(target.limits.workgroup_threads * thread_points);
        let tile_points = most.min(choices.max_tile_points.unwrap_or(most)).max(largest_radix);
        Self { target, choices, precision, largest_radix, tile_points, channels: 1 }
    }

    /// This chip and, where all its plans might break a ceiling, one with smaller tiles and
    /// butterflies. That one may take a prime such as 31 by Rader's algorithm.
    pub fn variants(&self) -> impl Iterator<Item = Self> + use<'a> {
        let machine = &self.target.machine;
        let by_registers = machine.register_ceiling.map(|share| {
            let registers = (share * machine.thread_registers as f64) as usize - LOOSE_REGISTERS;
            registers / (NUMBERS_FOR_A_POINT * self.precision.bytes() / REGISTER_BYTES)
        });
        let by_code = machine.compile_ceiling.map(|_| LARGEST_SHORT_RADIX);
        let is_free = self.choices.primes.is_none() && self.choices.max_tile_points.is_none();
        let radix = by_registers.into_iter().chain(by_code).min();
        let smaller = radix.filter(|_| is_free).map(|radix| Self {
            largest_radix: radix.clamp(LEAST_LARGEST_RADIX, self.largest_radix),
            tile_points: (self.tile_points / SMALL_TILE_DIVISOR).max(self.largest_radix),
            ..*self
        });
        once(*self).chain(smaller)
    }

    /// The chip as one of several channels sees it, if every tile holds them all.
    pub fn shared_by(&self, channels: usize) -> Self {
        Self {
            tile_points: (self.tile_points / channels).max(self.largest_radix),
            channels,
            ..*self
        }
    }

    pub fn point_bytes(&self) -> usize {
        2 * self.precision.bytes()
    }

    /// How many neighbouring points move at full speed.
    pub fn coalesced_points(&self) -> usize {
        (self.target.machine.coalescing_bytes / self.point_bytes() / self.channels).max(1)
    }

    /// Whether butterflies alone can transform this length.
    pub fn is_smooth(&self, len: usize) -> bool {
        largest_prime_factor(len) <= self.largest_radix
    }

    /// Whether butterflies can transform `prime - 1`, and the caller has not asked for Bluestein's
    /// algorithm.
    pub fn can_use_rader(&self, prime: usize) -> bool {
        let bluestein_fits = (2 * prime).next_power_of_two() <= self.tile_points;
        let unwanted = self.choices.primes == Some(PrimeAlgorithm::Bluestein) && bluestein_fits;
        self.is_smooth(prime - 1) && !unwanted
    }

    /// About the fewest points of a tile that a DFT of this length occupies: twice as many under
    /// Bluestein's padding.
    pub fn room_for(&self, len: usize) -> usize {
        if len > self.tile_points {
            return len;
        }
        let factors = prime_factors(len);
        let direct = |&prime: &usize| prime <= self.largest_radix || self.can_use_rader(prime);
        if factors.iter().all(direct) { len } else { 2 * len }
    }
}
