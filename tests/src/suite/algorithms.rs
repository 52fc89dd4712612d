//! Each algorithm forced in turn, at lengths where the cost model might not pick it.

use std::ops::RangeInclusive;

use prismfft::{Kind, Precision, Transform, TrigType};
use prismfft_check::{batched, every_algorithm, kinds};
use prismfft_plan::{Choices, PrimeAlgorithm, Problem, schedule};
use rayon::prelude::*;

use super::noise;
use crate::Subject;
use crate::spread::{forcing, placements, with_small_tiles};

/// Primes, twice a prime, and primes as factors of longer lengths.
const AWKWARD_LENGTHS: [usize; 7] = [37, 74, 97, 3 * 41, 257, 8 * 61, 37 * 41];

/// The short list that even the slowest backend runs in full.
pub fn every_algorithm_once(subject: &Subject) {
    every_algorithm(subject.target()).into_par_iter().for_each(|(transform, choices)| {
        subject.choosing(choices).check(&transform);
    });
}

/// Rader's algorithm.
pub fn rader(subject: &Subject) {
    check_forced(subject, forcing(PrimeAlgorithm::Rader), ("Rader", 1..=1), &AWKWARD_LENGTHS);
}

/// Bluestein's algorithm in one kernel.
pub fn bluestein(subject: &Subject) {
    check_forced(
        subject,
        forcing(PrimeAlgorithm::Bluestein),
        ("Bluestein", 1..=1),
        &AWKWARD_LENGTHS,
    );
}

/// Bluestein's algorithm in three kernels or more.
pub fn bluestein_over_several_passes(subject: &Subject) {
    let choices = forcing(PrimeAlgorithm::MultiPassBluestein);
    check_forced(subject, choices, ("multi-pass Bluestein", 3..=usize::MAX), &AWKWARD_LENGTHS);
}

/// The four-step algorithm, in two to four passes.
pub fn several_passes(subject: &Subject) {
    check_forced(
        subject,
        with_small_tiles(),
        ("four-step", 2..=4),
        &[256, 360, 1001, 2310, 6561, 8192],
    );
}

/// Every DCT and DST over several axes, of which some or all are short enough for matrices.
pub fn short_axes_of_cosines_and_sines(subject: &Subject) {
    let blocks = Problem::new(&Transform::dct(TrigType::II, [4096, 8, 8]).axes([1, 2])).unwrap();
    assert_eq!(
        schedule(&blocks.graph, subject.target(), &Choices::default()).unwrap().passes.len(),
        1
    );
    let mut cases = Vec::new();
    for kind in
        kinds().filter(|kind| !matches!(kind, Kind::Fft | Kind::Ifft | Kind::Rfft | Kind::Irfft))
    {
        for (shape, is_orthogonal) in
            [([9, 8, 8, 2], false), ([3, 5, 40, 16], true), ([7, 2, 3, 11], true)]
        {
            cases.push(Transform::new(kind, shape).axes([1, 2, 3]).orthogonalize(is_orthogonal));
        }
    }
    subject.check_sample(cases);

    // These axes fill two tiles, with a long one between them.
    let small_tiles = subject.choosing(Choices { max_tile_points: Some(64), ..*subject.choices() });
    let many = Transform::dst(TrigType::II, [4, 5, 18, 3, 8, 7]);
    small_tiles.check_all([many.clone(), many.in_place(true)]);
}

/// Each case must use `algorithm`, and the complex rows of each length must take `passes`.
fn check_forced(
    subject: &Subject,
    choices: Choices,
    (algorithm, passes): (&str, RangeInclusive<usize>),
    lengths: &[usize],
) {
    let passes_with_algorithm = |transform: &Transform| {
        let graph = Problem::new(transform).unwrap().graph;
        let schedule = schedule(&graph, subject.target(), &choices).unwrap();
        let used = schedule.algorithms();
        assert!(used.contains(algorithm), "{transform:?} uses {used:?}, and not {algorithm}");
        schedule.passes.len()
    };
    for &len in lengths {
        let taken = passes_with_algorithm(&batched(Kind::Fft, len));
        assert!(passes.contains(&taken), "{len} points take {taken} passes");
    }

    let mut cases = Vec::new();
    for kind in kinds() {
        // Type I takes a DFT of twice a neighbouring length, so this gives it the same factors.
        let offset = match kind {
            Kind::Dct(TrigType::I) | Kind::Idct(TrigType::I) => 1,
            Kind::Dst(TrigType::I) | Kind::Idst(TrigType::I) => -1,
            _ => 0,
        };
        cases
            .extend(lengths.iter().flat_map(|len| placements(kind, len.strict_add_signed(offset))));
    }
    let precisions =
        [Precision::F32, Precision::F64, Precision::F32, Precision::F16, Precision::F32];
    let cases = cases.into_iter().zip(precisions.into_iter().cycle());
    let cases = subject.sample(cases.map(|(transform, precision)| transform.precision(precision)));
    cases.par_iter().for_each(|case| _ = passes_with_algorithm(case));
    subject.choosing(choices).check_all(cases);
}

/// A NaN in one row changes no bit of the others.
pub fn rows_are_independent_and_repeatable(subject: &Subject) {
    let kinds =
        [Kind::Fft, Kind::Rfft, Kind::Irfft, Kind::Dct(TrigType::II), Kind::Dst(TrigType::I)];
    let cases =
        kinds.into_iter().flat_map(|kind| [6, 15, 37, 64, 167, 1000].map(|len| (kind, len)));
    for (kind, len) in subject.sample(cases) {
        let plan = subject.plan(&Transform::new(kind, [3, len]).axes([1]));
        let floats = |elements, complex: bool| elements * (1 + usize::from(complex));
        let run = |input: &[f32]| {
            let mut output = vec![0u32; floats(plan.output_len(), kind.has_complex_output())];
            let planes = &mut [bytemuck::cast_slice_mut(&mut output)];
            prismfft::internals::run_bytes(&plan, &[bytemuck::cast_slice(input)], planes).unwrap();
            output
        };
        let mut input = noise(floats(plan.input_len(), kind.has_complex_input()));
        let clean = run(&input);
        let (input_row, row) = (input.len() / 3, clean.len() / 3);
        input[input_row..2 * input_row].fill(f32::NAN);
        let spoilt = run(&input);
        assert!(f32::from_bits(spoilt[row]).is_nan(), "{plan}");
        assert!(clean[..row] == spoilt[..row] && clean[2 * row..] == spoilt[2 * row..], "{plan}");
    }
}
