//! Cases found by asking the scheduler what it would do.

use std::collections::{BTreeSet, HashSet};

use prismfft_plan::numbers::{largest_prime_factor, smooth_numbers};
use prismfft_plan::{
    Choices, Kernels, Kind, Layout, Precision, PrimeAlgorithm, Problem, Target, Transform,
    TrigType, schedule,
};

use crate::cases::{batched, kinds, shortest};

/// The algorithms and the number of passes, or `None` if the transform is refused.
type Method = Option<(BTreeSet<&'static str>, usize)>;

fn method(transform: &Transform, target: &Target, choices: &Choices) -> Method {
    let schedule = schedule(&Problem::new(transform).ok()?.graph, target, choices).ok()?;
    Some((schedule.algorithms(), schedule.passes.len()))
}

/// A few small transforms that between them use every kind, precision, layout and algorithm.
pub fn every_algorithm(target: &Target) -> Vec<(Transform, Choices)> {
    let planar = Layout::strided([1, 40]).offset(3).planar(true);
    let mut plain = vec![
        batched(Kind::Fft, 1024),
        batched(Kind::Fft, 1 << 16),
        batched(Kind::Rfft, 100).precision(Precision::F16),
        Transform::fft([6, 16, 20]).in_place(true),
        Transform::irfft([36, 50]).in_place(true),
        Transform::ifft([33, 48]).input_layout(planar.clone()).output_layout(planar),
    ];
    plain.extend(target.limits.f64.then(|| batched(Kind::Fft, 360).precision(Precision::F64)));
    plain.push(Transform::new(Kind::Dct(TrigType::II), [50, 8, 8]).axes([1, 2]));
    plain.extend(kinds().map(|kind| batched(kind, 24)));
    plain.push(Transform::rfft([3, 101, 5]).axes([1]).kernels(Kernels::Shared));

    let primes = |primes| Choices { primes: Some(primes), ..Choices::default() };
    let small_tiles = Choices { max_tile_points: Some(64), ..Choices::default() };
    let ways = [
        (97, primes(PrimeAlgorithm::Rader)),
        (3 * 97, primes(PrimeAlgorithm::Rader)),
        (97, primes(PrimeAlgorithm::Bluestein)),
        (97, primes(PrimeAlgorithm::MultiPassBluestein)),
        (5, Choices::default()),
        (225, small_tiles),
        (360, small_tiles),
        (360, Choices { wavefronts: Some(true), ..small_tiles }),
    ];
    let forced =
        ways.into_iter().flat_map(|(len, way)| kinds().map(move |kind| (batched(kind, len), way)));
    // No choice forces these two. The cost model interleaves on chip for many short rows, and takes
    // half a spectrum by Bluestein where 1.5 times the length is just under a power of two.
    let interleaved = [[1024, 64], [4096, 32]]
        .map(|shape| (Transform::dct(TrigType::III, shape).axes([1]), Choices::default()));
    let halved = [167, 673, 10_909]
        .map(|len| (batched(Kind::Rfft, len), primes(PrimeAlgorithm::MultiPassBluestein)));

    let mut cases: Vec<_> =
        plain.into_iter().map(|transform| (transform, Choices::default())).collect();
    let algorithms =
        |(transform, choices): &_| method(transform, target, choices).unwrap_or_default().0;
    let mut used: BTreeSet<_> = cases.iter().flat_map(algorithms).collect();
    for case in forced.chain(interleaved).chain(halved) {
        let mut algorithms = algorithms(&case);
        if !algorithms.is_subset(&used) {
            used.append(&mut algorithms);
            cases.push(case);
        }
    }
    cases
}

/// The lengths on either side of each place where the scheduler changes its method for a batch of
/// rows, in ascending order.
///
/// Neighbouring integers have little in common, so lengths are compared within families of similar
/// factors. A change from one method to another counts once in each family.
pub fn boundaries(kind: Kind, precision: Precision, target: &Target, max_len: usize) -> Vec<usize> {
    let method =
        |len| method(&batched(kind, len).precision(precision), target, &Choices::default());
    let mut found = BTreeSet::new();
    for family in families(shortest(kind), max_len).iter().filter(|family| family.len() > 1) {
        let mut seen = HashSet::new();
        let mut spans = vec![(&family[..], method(family[0]), method(family[family.len() - 1]))];
        while let Some((span, first, last)) = spans.pop() {
            let change = (first.clone(), last.clone());
            if first == last || seen.contains(&change) {
                continue;
            }
            if let [below, above] = *span {
                found.extend([first.map(|_| below), last.map(|_| above)].into_iter().flatten());
                seen.insert(change);
            } else {
                let half = span.len() / 2;
                let middle = method(span[half]);
                spans.extend([
                    (&span[half..], middle.clone(), last),
                    (&span[..=half], first, middle),
                ]);
            }
        }
    }
    found.into_iter().collect()
}

/// Powers of two, other smooth lengths, and primes p for which p - 1 is smooth or far from it.
fn families(least: usize, most: usize) -> [Vec<usize>; 5] {
    let is_prime = |&n: &usize| n > 1 && largest_prime_factor(n) == n;
    let smooth = smooth_numbers(&[7, 5, 3, 2], least, most);
    let (even, odd) = smooth.iter().partition(|len| len.is_multiple_of(2));
    let for_rader = smooth.iter().map(|len| len + 1).filter(is_prime).collect();
    let safe_prime = |&from: &usize| (from..=most).find(|&n| is_prime(&(n / 2)) && is_prime(&n));
    let for_bluestein =
        smooth_numbers(&[3, 2], least, most).iter().filter_map(safe_prime).collect();
    [smooth_numbers(&[2], least, most), even, odd, for_rader, for_bluestein].map(|mut family| {
        family.retain(|&len| len <= most);
        family.dedup();
        family
    })
}
