//! What results are held against.

use std::iter::zip;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex64;
use prismfft_plan::{Array, Format, Precision, Problem};

use crate::Plan;

/// The problem's result in f64, whatever its precision and layouts. Both arrays are row-major with
/// no gaps, and real ones have `im` zero.
pub fn reference(problem: &Problem, input: &[Complex64]) -> Vec<Complex64> {
    assert_eq!(input.len(), problem.input.count(), "one value for each element");
    let logical = Problem {
        input: packed(&problem.input.shape),
        output: packed(&problem.output.shape),
        in_place: false,
        ..problem.clone()
    };
    let mut output = vec![Complex64::ZERO; problem.output.count()];
    Plan::new(&logical).run(&[cast_slice(input)], &mut [cast_slice_mut(&mut output)], None);
    output
}

fn packed(shape: &[usize]) -> Array {
    Array {
        shape: shape.to_vec(),
        strides: (1..=shape.len()).map(|inner| shape[inner..].iter().product()).collect(),
        offset: 0,
        format: Format::Interleaved,
        precision: Precision::F64,
        sample: None,
    }
}

/// The L2 norm of the difference over that of `expected`. It is infinite if either holds a NaN.
pub fn relative_error(actual: &[Complex64], expected: &[Complex64]) -> f64 {
    assert_eq!(actual.len(), expected.len(), "the arrays have the same size");
    let difference: f64 = zip(actual, expected).map(|(a, e)| (a - e).norm_sqr()).sum();
    let size: f64 = expected.iter().map(Complex64::norm_sqr).sum();
    match (difference / size).sqrt() {
        _ if difference == 0.0 => 0.0,
        error if error.is_nan() => f64::INFINITY,
        error => error,
    }
}

/// The largest [`relative_error`] against [`reference()`] that prismfft allows itself.
pub fn error_bound(problem: &Problem) -> f64 {
    let log_points: f64 = problem.axes.iter().map(|&a| (problem.shape[a] as f64).log2()).sum();
    let growth = 1.5 * (log_points + 1.0).sqrt();
    match problem.precision() {
        // Only the final store rounds to f16, so the length does not matter.
        Precision::F16 => half::f16::EPSILON.to_f64(),
        Precision::F32 => growth * f64::from(f32::EPSILON),
        // The reference is no better than the result, so the two errors add.
        _ => 2.0 * growth * f64::EPSILON,
    }
}
