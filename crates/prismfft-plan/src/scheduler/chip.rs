//! What fits on the chip, for one target and precision.

use crate::numbers::largest_prime_factor;
use crate::{Choices, Precision, PrimeAlgorithm, Target};

/// The limits within which tiles are chosen.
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
            Precision::F64 => (19, 16),
            _ => (32, 32),
        };
        // Half of the registers hold the tile; the rest is for temporaries and addresses.
        let in_registers = 4 * target.machine.core_registers / 2 / (2 * precision.bytes());
        let most = in_registers.min(target.limits.workgroup_threads * thread_points);
        let tile_points = most.min(choices.max_tile_points.unwrap_or(most)).max(largest_radix);
        Self { target, choices, precision, largest_radix, tile_points, channels: 1 }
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

    pub fn can_use_rader(&self, prime: usize) -> bool {
        let bluestein_fits = (2 * prime).next_power_of_two() <= self.tile_points;
        let unwanted = self.choices.primes == Some(PrimeAlgorithm::Bluestein) && bluestein_fits;
        self.is_smooth(prime - 1) && !unwanted
    }

    /// About the fewest points of a tile that a DFT of this length occupies.
    pub fn room_for(&self, len: usize) -> usize {
        if len > self.tile_points {
            return len;
        }
        let factors = crate::numbers::prime_factors(len);
        let direct = |&prime: &usize| prime <= self.largest_radix || self.can_use_rader(prime);
        if factors.iter().all(direct) { len } else { 2 * len }
    }
}
