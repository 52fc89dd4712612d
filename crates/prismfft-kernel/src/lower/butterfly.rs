//! Small DFTs in registers, derived rather than written out.

use num_integer::Integer;
use prismfft_plan::numbers::prime_factors;
use prismfft_plan::root;

use crate::build::Complex;

/// A sine that stays [pending](crate::build::Real) saves a product in each sum, but makes every
/// ratio of two sines a constant of its own. From this prime on, those are more than AMD's scalar
/// registers hold.
const TOO_MANY_RATIOS: usize = 23;

/// The forward DFT of a few values.
pub fn butterfly<'b>(x: &[Complex<'b>]) -> Vec<Complex<'b>> {
    let factors = prime_factors(x.len());
    match factors[..] {
        [] => x.to_vec(),
        [2] => vec![x[0] + x[1], x[0] - x[1]],
        [_] => odd_prime(x),
        // Radix 4 has no multiplications of its own.
        [2, 2, _, ..] if x.len().is_power_of_two() => two_factors(x, 4),
        [smallest, .., largest] if smallest == largest => two_factors(x, smallest),
        // One whole prime power is split off, so that the two lengths are coprime.
        [smallest, ..] => two_factors(x, factors.iter().filter(|&&p| p == smallest).product()),
    }
}

/// Samples n and p - n meet the same cosine and opposite sines, which halves the products.
fn odd_prime<'b>(x: &[Complex<'b>]) -> Vec<Complex<'b>> {
    let p = x.len();
    let half = 1..=p / 2;
    let sums: Vec<Complex> = half.clone().map(|n| x[n] + x[p - n]).collect();
    let differences: Vec<Complex> = half.clone().map(|n| x[n] - x[p - n]).collect();
    let mut bins = vec![sums.iter().fold(x[0], |total, &sum| total + sum); p];
    for k in half.clone() {
        let (mut even, mut odd) = (x[0], x[0] * 0.0);
        for n in half.clone() {
            let w = root(p as u64, (n * k) as u64);
            even = even + sums[n - 1] * w.re;
            odd = odd + differences[n - 1] * w.im;
            if p >= TOO_MANY_RATIOS {
                odd = odd.materialised();
            }
        }
        (bins[k], bins[p - k]) = (even + odd.times_i(), even - odd.times_i());
    }
    bins
}

/// DFTs of length `a`, then of length `b`. Coprime lengths need no twiddles in between
/// (Good-Thomas); others do (Cooley-Tukey).
fn two_factors<'b>(x: &[Complex<'b>], a: usize) -> Vec<Complex<'b>> {
    let (len, b) = (x.len(), x.len() / a);
    let coprime = a.gcd(&b) == 1;
    let sample = |i: usize, j: usize| x[(i * b + j * if coprime { a } else { 1 }) % len];
    let columns: Vec<Vec<Complex>> =
        (0..b).map(|j| butterfly(&(0..a).map(|i| sample(i, j)).collect::<Vec<_>>())).collect();
    let twiddled = |p: usize, j: usize| match coprime {
        true => columns[j][p],
        false => columns[j][p] * root(len as u64, (p * j) as u64),
    };
    let rows: Vec<Vec<Complex>> =
        (0..a).map(|p| butterfly(&(0..b).map(|j| twiddled(p, j)).collect::<Vec<_>>())).collect();
    // Good-Thomas finds bin k by its two remainders, and Cooley-Tukey by its two digits.
    (0..len).map(|k| rows[k % a][if coprime { k % b } else { k / a }]).collect()
}
