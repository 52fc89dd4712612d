//! Gradients, held against finite differences.

use std::collections::BTreeSet;
use std::iter::zip;

use approx::{abs_diff_eq, assert_abs_diff_eq};
use prismfft::{Complex64, Expr, Pipeline};
use prismfft_tests::pipelines::{Data, Drawn, Menu};
use rayon::prelude::*;

use crate::{DOUBLE, interpreter, open};

const MENU: Menu = Menu { elements: 200, any_storage: false, ..DOUBLE };
const STEP: f64 = 1e-6;

fn dot(a: &[Vec<Complex64>], b: &[Vec<Complex64>]) -> f64 {
    zip(a.iter().flatten(), b.iter().flatten()).map(|(a, b)| a.re * b.re + a.im * b.im).sum()
}

/// Checks the slope of a random loss along a random direction, and returns the nodes that it met.
fn check(seed: u64) -> Vec<String> {
    let Drawn { pipeline, numpy } = Drawn::new(seed, Menu { short_time: seed >= 1200, ..MENU });
    let (point, direction) = (Data::random(&pipeline, seed), Data::random(&pipeline, !seed));
    let graph = &point.graph;
    let inputs = graph.inputs.iter().map(|input| input.name.as_deref().unwrap());
    let gradient =
        pipeline.gradient(inputs.chain(graph.parameters.iter().map(String::as_str))).unwrap();
    let mut backward = Data::random(&gradient, seed + 1);
    backward.inputs.splice(..point.inputs.len(), point.inputs.clone());
    backward.parameters.clone_from(&point.parameters);

    let loss = |step: f64| {
        let mut moved = point.clone();
        zip(moved.inputs.iter_mut().flatten(), direction.inputs.iter().flatten())
            .for_each(|(x, d)| *x += d * step);
        zip(&mut moved.parameters, &direction.parameters).for_each(|(x, d)| *x += d * step);
        dot(&moved.expected(), &backward.inputs[point.inputs.len()..])
    };
    let measured = (loss(STEP) - loss(-STEP)) / (2.0 * STEP);
    let parameters = direction.parameters.iter().map(|&value| vec![value.into()]);
    let derived = dot(
        &backward.expected(),
        &Vec::from_iter(direction.inputs.iter().cloned().chain(parameters)),
    );
    assert!(
        abs_diff_eq!(measured, derived, epsilon = 1e-6 * measured.abs().max(10.0)),
        "seed {seed}: {derived}, not {measured}\n{numpy}"
    );
    if seed.is_multiple_of(8) {
        let plan = interpreter().plan_pipeline(&gradient).unwrap();
        backward
            .check(&plan, true)
            .unwrap_or_else(|why| panic!("seed {seed}: {why}\n{plan}\n{numpy}"));
    }
    graph.nodes.iter().map(|node| node.op.to_string()).collect()
}

#[test]
fn every_node_has_the_slope_that_finite_differences_give() {
    let met: BTreeSet<String> = (0..1300).into_par_iter().flat_map(check).collect();
    let functions = "negate conj re im abs squared_abs arg sqrt exp log sin cos add subtract multiply divide complex pow min max select";
    let others = "slice pad frames sum banded overlap_add detrend parameter constant";
    let kinds = prismfft_check::kinds().map(|kind| kind.to_string());
    for node in functions.split(' ').chain(others.split(' ')).map(String::from).chain(kinds) {
        assert!(met.contains(&node), "no pipeline had {node}: {met:?}");
    }
}

/// The gradient of the sum of a function's values, on each kind of device.
fn slopes(x: &[f32], function: for<'p> fn(Expr<'p>) -> Expr<'p>) -> [Vec<f32>; 3] {
    let job = Pipeline::new();
    job.output("y", function(job.input::<f32>("x", [x.len()])));
    [open("cpu"), interpreter(), open("wgpu")].map(|device| {
        let plan = device.plan_pipeline(&job.gradient(["x"]).unwrap()).unwrap();
        let (ones, mut slopes) = (vec![1.0f32; x.len()], vec![0.0f32; x.len()]);
        plan.host_call()
            .input("x", x)
            .input("d_y", &ones)
            .output("d_x", &mut slopes)
            .run()
            .unwrap();
        slopes
    })
}

#[cfg(feature = "full-tests")]
#[test]
fn a_maximum_of_computed_values_is_found_again_in_f32() {
    let x = Vec::from_iter((1..=100u8).map(|n| 0.1 * f32::from(n) + 0.01));
    for slopes in slopes(&x, |x| (x.square() + 0.3).amax([0])) {
        assert_eq!(slopes, [&[0.0; 99][..], &[2.0 * x[99]]].concat());
    }
    // No device may compute them twice, since its two kernels could round differently.
    let job = Pipeline::new();
    let v = job.input::<f32>("x", [100]).sin();
    job.output("y", v.equal(v.amax([0])));
    assert_eq!(interpreter().plan_pipeline(&job).unwrap().to_string().matches("sin").count(), 1);
}

#[cfg(feature = "full-tests")]
#[test]
fn a_constant_ties_with_the_f32_that_is_nearest_to_it() {
    assert_eq!(slopes(&[0.1], |x| x.max(0.1)), [[0.5]; 3]);
}

#[cfg(feature = "full-tests")]
#[test]
fn powers_have_finite_slopes_wherever_the_true_ones_are() {
    for slopes in slopes(&[1e-10], |x| x.pow(-2.0)) {
        assert_abs_diff_eq!(slopes[0] / -2e30, 1.0, epsilon = 1e-5);
    }
    assert_eq!(slopes(&[0.0], |x| x.complex(0.0).pow(2.5).re()), [[0.0]; 3]);
}
