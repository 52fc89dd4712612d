//! The number theory that scheduling needs.

use std::iter::successors;

/// The factors of the lengths that are worth padding to.
pub(crate) const FAST_PRIMES: [usize; 4] = [7, 5, 3, 2];

/// The prime factors of `n` in ascending order, with repeats.
pub fn prime_factors(mut n: usize) -> Vec<usize> {
    let mut factors = Vec::new();
    let mut trial = 2;
    while trial * trial <= n {
        while n.is_multiple_of(trial) {
            factors.push(trial);
            n /= trial;
        }
        trial += 1 + trial % 2;
    }
    factors.extend((n > 1).then_some(n));
    factors
}

/// The largest prime factor of `n`, or 1.
pub fn largest_prime_factor(n: usize) -> usize {
    prime_factors(n).last().copied().unwrap_or(1)
}

/// The divisors of `n` up to `most`, in ascending order.
pub fn divisors(n: usize, most: usize) -> Vec<usize> {
    let mut found = vec![1];
    for repeats in prime_factors(n).chunk_by(|a, b| a == b) {
        let powers = |divisor| (0..=repeats.len() as u32).map(move |k| divisor * repeats[0].pow(k));
        found = found.into_iter().flat_map(powers).filter(|&divisor| divisor <= most).collect();
    }
    found.sort_unstable();
    found
}

/// The products of `primes` in `least..=most`, in ascending order.
pub fn smooth_numbers(primes: &[usize], least: usize, most: usize) -> Vec<usize> {
    let mut found = vec![1usize];
    for &prime in primes {
        let multiples = |n| successors(Some(n), move |n: &usize| n.checked_mul(prime));
        found = found.into_iter().flat_map(|n| multiples(n).take_while(|&n| n <= most)).collect();
    }
    found.retain(|&n| n >= least);
    found.sort_unstable();
    found
}

/// The smallest length from `len` up that is fast to transform: a product of 2, 3, 5
/// and 7. Returns `None` if that does not fit in a `usize`.
pub fn next_fast_len(len: usize) -> Option<usize> {
    smooth_numbers(&FAST_PRIMES, len, len.saturating_mul(2).max(1)).first().copied()
}

/// g⁰, g¹, ... g^(prime - 2) for the smallest generator g modulo `prime`.
pub fn generator_powers(prime: usize) -> impl Iterator<Item = usize> {
    let powers = move |g: usize| successors(Some(1), move |power| Some(power * g % prime));
    let generates = |&g: &usize| powers(g).take(prime - 1).skip(1).all(|power| power != 1);
    powers((1..prime).find(generates).expect("every prime has a generator")).take(prime - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_and_divisors() {
        assert_eq!(prime_factors(3146), [2, 11, 11, 13]);
        assert_eq!(largest_prime_factor(1), 1);
        assert_eq!(divisors(60, 12), [1, 2, 3, 4, 5, 6, 10, 12]);
    }

    #[test]
    fn next_fast_lengths() {
        let lengths = [0, 1, 11, 1009, 1024, 44099].map(next_fast_len);
        assert_eq!(lengths, [1, 1, 12, 1024, 1024, 44100].map(Some));
        assert_eq!(next_fast_len(usize::MAX), None);
    }

    #[test]
    fn a_generator_reaches_every_residue() {
        assert_eq!(generator_powers(5).collect::<Vec<_>>(), [1, 2, 4, 3]);
        assert_eq!(generator_powers(7).collect::<Vec<_>>(), [1, 3, 2, 6, 4, 5]);
    }
}
