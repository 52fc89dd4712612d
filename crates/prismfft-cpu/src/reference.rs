//! The f64 reference, and the bound on the error against it.

use std::iter::zip;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex64;
use prismfft_plan::fuse::Budget;
use prismfft_plan::pipeline::Storage;
use prismfft_plan::{Array, Graph, Number, Precision, Problem, Role};

use crate::{CpuPlan, Run};

/// The problem's result in f64, whatever its precision and layouts. Both arrays are row-major with
/// no gaps, and real ones have `im` zero.
pub fn reference(problem: &Problem, input: &[Complex64]) -> Vec<Complex64> {
    evaluate_within(&problem.graph, &Budget::HOST, &[input], &[problem.scale]).remove(0)
}

/// The same for any graph, with each node computed by itself. Only outputs of integers are rounded.
pub fn evaluate(graph: &Graph, inputs: &[&[Complex64]], parameters: &[f64]) -> Vec<Vec<Complex64>> {
    evaluate_within(graph, &Budget::UNFUSED, inputs, parameters)
}

fn evaluate_within(
    graph: &Graph,
    budget: &Budget,
    inputs: &[&[Complex64]],
    parameters: &[f64],
) -> Vec<Vec<Complex64>> {
    let counts = graph.inputs.iter().map(|input| input.array.count());
    assert!(counts.eq(inputs.iter().map(|input| input.len())), "one value for each element");
    let mut logical = Graph { precision: Precision::F64, in_place: false, ..graph.clone() };
    for operand in logical.inputs.iter_mut().chain(&mut logical.outputs) {
        (operand.array, operand.storage) =
            (Array::packed(&operand.array.shape, true, Number::F64), Storage::Buffer);
    }
    let mut outputs = Vec::from_iter(
        graph.outputs.iter().map(|output| vec![Complex64::ZERO; output.array.count()]),
    );
    let from = inputs.iter().enumerate().map(|(n, input)| (Role::Input.slot(n), cast_slice(input)));
    let to = outputs
        .iter_mut()
        .enumerate()
        .map(|(n, output)| (Role::Output.slot(n), cast_slice_mut(output)));
    let plan = CpuPlan::within(&logical, budget, 1).expect("the graph has been checked");
    let lengths = &Vec::from_iter(graph.lengths.iter().map(|&(_, most)| most));
    let run = Run {
        inputs: &from.collect(),
        outputs: &mut to.collect(),
        parameters,
        lengths,
        batch: None,
        threads: 1,
    };
    plan.run(run, &mut vec![0.0; plan.working_len()]);
    for (values, output) in zip(&mut outputs, &graph.outputs) {
        let number = output.array.number;
        if number.range().is_some() {
            values
                .iter_mut()
                .for_each(|x| *x = Complex64::new(number.nearest(x.re), number.nearest(x.im)));
        }
    }
    outputs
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

/// An FFT's rounding error grows with the root of the number of stages, log₂ N. The factor on that is
/// empirical: `docs/accuracy.md` compares the bound with measured errors.
const ERROR_FACTOR: f64 = 1.5;

/// The largest [`relative_error`] against [`reference()`] that prismfft allows itself.
pub fn error_bound(problem: &Problem) -> f64 {
    let log_points: f64 = problem.axes.iter().map(|&a| (problem.shape[a] as f64).log2()).sum();
    let growth = ERROR_FACTOR * (log_points + 1.0).sqrt();
    match problem.precision {
        // Only the final store rounds to f16, so the length does not matter.
        Precision::F16 => half::f16::EPSILON.to_f64(),
        Precision::F32 => growth * f64::from(f32::EPSILON),
        // The reference is no better than the result, so the two errors add.
        _ => 2.0 * growth * f64::EPSILON,
    }
}
