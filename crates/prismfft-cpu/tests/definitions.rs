//! Holds the reference against the definitions of the transforms, summed term by term.

use std::f64::consts::TAU;

use approx::abs_diff_eq;
use num_complex::Complex64;
use prismfft_cpu::{error_bound, reference, relative_error};
use prismfft_plan::TrigType::{I, II, III, IV};
use prismfft_plan::{Kind, Norm, Precision, Problem, Transform};

/// exp(2πi · numerator / denominator)
fn turn(numerator: usize, denominator: usize) -> Complex64 {
    Complex64::cis(TAU * (numerator % denominator) as f64 / denominator as f64)
}

/// The weight of input `j` in output `k` of an unnormalised transform of length `n`.
fn weight(kind: Kind, n: usize, j: usize, k: usize) -> Complex64 {
    let doubled_unless = |is_end: bool| if is_end { 1.0 } else { 2.0 };
    Complex64::from(match kind {
        Kind::Fft | Kind::Rfft => return turn(j * k, n).conj(),
        Kind::Ifft => return turn(j * k, n),
        Kind::Irfft => return doubled_unless(j == 0 || 2 * j == n) * turn(j * k, n),
        Kind::Dct(I) => doubled_unless(j == 0 || j == n - 1) * turn(j * k, 2 * (n - 1)).re,
        Kind::Dct(II) => 2.0 * turn((2 * j + 1) * k, 4 * n).re,
        Kind::Dct(III) => doubled_unless(j == 0) * turn(j * (2 * k + 1), 4 * n).re,
        Kind::Dct(IV) => 2.0 * turn((2 * j + 1) * (2 * k + 1), 8 * n).re,
        Kind::Dst(I) => 2.0 * turn((j + 1) * (k + 1), 2 * (n + 1)).im,
        Kind::Dst(II) => 2.0 * turn((2 * j + 1) * (k + 1), 4 * n).im,
        Kind::Dst(III) => doubled_unless(j == n - 1) * turn((j + 1) * (2 * k + 1), 4 * n).im,
        Kind::Dst(IV) => 2.0 * turn((2 * j + 1) * (2 * k + 1), 8 * n).im,
        _ => unreachable!("inverse DCTs and DSTs are tested by undoing the forward ones"),
    })
}

fn coordinate(shape: &[usize], axis: usize, index: usize) -> usize {
    index / shape[axis + 1..].iter().product::<usize>() % shape[axis]
}

fn naive(problem: &Problem, input: &[Complex64]) -> Vec<Complex64> {
    let term = |from: usize, to: usize| {
        let factors = problem.shape.iter().enumerate().map(|(axis, &len)| {
            let j = coordinate(&problem.input.shape, axis, from);
            let k = coordinate(&problem.output.shape, axis, to);
            match problem.kind {
                _ if !problem.axes.contains(&axis) => f64::from(j == k).into(),
                Kind::Irfft if problem.real_axis() != Some(axis) => weight(Kind::Ifft, len, j, k),
                kind => weight(kind, len, j, k),
            }
        });
        input[from] * factors.product::<Complex64>()
    };
    let sum = |to| (0..input.len()).map(|from| term(from, to)).sum::<Complex64>() * problem.scale;
    let keep = |z: Complex64| if problem.kind.has_complex_output() { z } else { z.re.into() };
    (0..problem.output.count()).map(sum).map(keep).collect()
}

fn signal(problem: &Problem) -> Vec<Complex64> {
    let imaginary = f64::from(problem.kind.has_complex_input());
    let wobble = |at: usize| ((at * at + 1) as f64).sin();
    let value = |at| Complex64::new(wobble(2 * at), imaginary * wobble(2 * at + 1));
    (0..problem.input.count()).map(value).collect()
}

fn trigonometric_kinds() -> impl Iterator<Item = Kind> {
    [I, II, III, IV].into_iter().flat_map(|trig_type| [Kind::Dct(trig_type), Kind::Dst(trig_type)])
}

fn lengths(kind: Kind) -> impl Iterator<Item = usize> {
    (1 + usize::from(kind == Kind::Dct(I))..=70).chain([127, 128, 243, 359])
}

/// The naive sums are themselves only this good.
const NAIVE_ERROR: f64 = 1e-14;

#[test]
fn the_reference_follows_the_definitions() {
    for kind in
        [Kind::Fft, Kind::Ifft, Kind::Rfft, Kind::Irfft].into_iter().chain(trigonometric_kinds())
    {
        let rows = lengths(kind).map(|len| Transform::new(kind, [2, len]).axes([1]));
        let axes: [&[isize]; 6] = [&[0], &[1, 2], &[2, 0], &[0, 1, 2], &[2, 0, 1], &[1, -3, 2]];
        let volumes = [[3, 4, 5], [2, 7, 2]].into_iter().flat_map(|shape| {
            axes.map(|axes| Transform::new(kind, shape).axes(axes.iter().copied()).scale(-0.3))
        });
        for transform in rows.chain(volumes) {
            let problem = Problem::new(&transform).unwrap();
            let input = signal(&problem);
            let error = relative_error(&reference(&problem, &input), &naive(&problem, &input));
            assert!(error < NAIVE_ERROR, "{transform:?}: {error:e}");
        }
    }
}

#[test]
fn inverses_undo_every_dct_and_dst() {
    let norms = [Norm::Backward, Norm::Ortho, Norm::Forward];
    for (kind, norm) in trigonometric_kinds().flat_map(|kind| norms.map(|norm| (kind, norm))) {
        for (len, orthogonalize) in lengths(kind).flat_map(|len| [(len, false), (len, true)]) {
            let transform = Transform::new(kind, [3, len]).norm(norm).orthogonalize(orthogonalize);
            let [forward, back] =
                [&transform, &transform.inverse()].map(|t| Problem::new(t).unwrap());
            let input = signal(&forward);
            let error = relative_error(&reference(&back, &reference(&forward, &input)), &input);
            assert!(error < NAIVE_ERROR, "{transform:?}: {error:e}");
        }
    }
}

#[test]
fn orthogonal_transforms_keep_the_energy() {
    let energy = |values: &[Complex64]| values.iter().map(Complex64::norm_sqr).sum::<f64>();
    for kind in trigonometric_kinds() {
        for len in lengths(kind) {
            let problem = Problem::new(&Transform::new(kind, [len]).norm(Norm::Ortho)).unwrap();
            let input = signal(&problem);
            let gain = energy(&reference(&problem, &input)) / energy(&input);
            assert!(abs_diff_eq!(gain, 1.0, epsilon = NAIVE_ERROR), "{kind} of {len}: {gain}");
        }
    }
}

#[test]
fn a_nan_stays_in_its_row() {
    for kind in [Kind::Fft, Kind::Rfft, Kind::Irfft].into_iter().chain(trigonometric_kinds()) {
        for len in lengths(kind) {
            let problem = Problem::new(&Transform::new(kind, [2, len]).axes([1])).unwrap();
            let mut input = signal(&problem);
            let clean = reference(&problem, &input);
            input[0].re = f64::NAN;
            let second_row = clean.len() / 2..;
            assert_eq!(reference(&problem, &input)[second_row.clone()], clean[second_row]);
        }
    }
}

#[test]
fn errors_and_their_bounds() {
    let ones = [Complex64::ONE; 2];
    assert_eq!(relative_error(&[Complex64::ONE, Complex64::new(1.0, 1.0)], &ones), 0.5f64.sqrt());
    assert_eq!(relative_error(&[Complex64::ONE, f64::NAN.into()], &ones), f64::INFINITY);
    assert_eq!(relative_error(&[], &[]), 0.0);

    let transform = Transform::fft([5, 2, 4]).axes([1, 2]);
    let bound =
        |precision| error_bound(&Problem::new(&transform.clone().precision(precision)).unwrap());
    assert_eq!(bound(Precision::F16), 2f64.powi(-10));
    assert_eq!(bound(Precision::F32), 3.0 * 2f64.powi(-23));
    assert_eq!(bound(Precision::F64), 6.0 * 2f64.powi(-52));
}
