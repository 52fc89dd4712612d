//! Runs a pipeline on random data, and holds its outputs against the unfused evaluation.

use std::iter::zip;

use bytemuck::{cast_slice, cast_slice_mut};
use prismfft::internals::{self, Byte};
use prismfft::{Complex64, Device, Pipeline, PipelinePlan, Precision};
use prismfft_cpu::{evaluate, gather, scatter};
use prismfft_plan::{Array, Choices, Format, Graph, Number, Slot};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::{Drawn, Menu};
use crate::seed;

/// What the gaps of an array hold. As any float it is NaN.
const GAP: u8 = 0xff;

type Planes = Vec<Vec<u8>>;

/// A graph with a value for each input and parameter.
#[derive(Clone)]
pub struct Data {
    /// The graph.
    pub graph: Graph,
    /// Row-major values that the inputs' types hold exactly.
    pub inputs: Vec<Vec<Complex64>>,
    /// The parameters.
    pub parameters: Vec<f64>,
}

impl Data {
    /// Numbers of about the size of 1.
    pub fn random(pipeline: &Pipeline, seed: u64) -> Self {
        let (graph, mut random) =
            (pipeline.graph().unwrap(), Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut values = |array: &Array| {
            let mut number = || array.number.nearest(random.random_range(-2.0..2.0));
            let value = |_| {
                Complex64::new(number(), if array.format == Format::Real { 0.0 } else { number() })
            };
            (0..array.count()).map(value).collect()
        };
        let inputs = graph.inputs.iter().map(|input| values(&input.array)).collect();
        let parameters =
            graph.parameters.iter().map(|_| random.random_range(0.5f32..1.5).into()).collect();
        Self { graph, inputs, parameters }
    }

    /// Each output, with every node computed by itself in f64.
    pub fn expected(&self) -> Vec<Vec<Complex64>> {
        evaluate(
            &self.graph,
            &Vec::from_iter(self.inputs.iter().map(Vec::as_slice)),
            &self.parameters,
        )
    }

    /// Each output of a run on slices, or on buffers. Panics if the run writes to a gap.
    pub fn run(
        &self,
        plan: &PipelinePlan,
        on_buffers: bool,
    ) -> prismfft::Result<Vec<Vec<Complex64>>> {
        let graph = &self.graph;
        let inputs = Vec::from_iter(
            zip(&graph.inputs, &self.inputs).map(|(input, values)| holding(&input.array, values)),
        );
        let mut outputs = Vec::from_iter(graph.outputs.iter().map(|output| blank(&output.array)));
        let with_value =
            |plan: PipelinePlan, (name, &value): (&String, _)| plan.with_parameter(name, value);
        let plan = zip(&graph.parameters, &self.parameters).try_fold(plan.clone(), with_value)?;
        macro_rules! run {
            ($call:expr, $inputs:expr, $outputs:expr, $read:expr, $write:expr) => {{
                let mut call = $call;
                for (input, planes) in zip(&graph.inputs, $inputs) {
                    call = match (input.name.as_ref().unwrap(), &planes[..]) {
                        (name, [re, im]) => call.planar_input::<Byte>(name, $read(re), $read(im)),
                        (name, planes) => call.input::<Byte>(name, $read(&planes[0])),
                    };
                }
                for (output, planes) in zip(&graph.outputs, $outputs) {
                    call = match (output.name.as_ref().unwrap(), &mut planes[..]) {
                        (name, [re, im]) => {
                            call.planar_output::<Byte>(name, $write(re), $write(im))
                        }
                        (name, planes) => call.output::<Byte>(name, $write(&mut planes[0])),
                    };
                }
                call.run()?;
            }};
        }
        if on_buffers {
            let upload = |planes: &Planes| {
                Vec::from_iter(
                    planes
                        .iter()
                        .map(|plane| plan.device().upload::<Byte>(cast_slice(plane)).unwrap()),
                )
            };
            let [from, mut to] =
                [&inputs, &outputs].map(|arrays| Vec::from_iter(arrays.iter().map(upload)));
            run!(
                plan.device_call(),
                &from,
                &mut to,
                std::convert::identity,
                std::convert::identity
            );
            for (buffer, plane) in zip(to.iter().flatten(), outputs.iter_mut().flatten()) {
                buffer.download_into(cast_slice_mut(plane))?;
            }
        } else {
            run!(
                plan.host_call(),
                &inputs,
                &mut outputs,
                cast_slice::<u8, _>,
                cast_slice_mut::<u8, _>
            );
        }
        Ok(zip(&graph.outputs, outputs)
            .map(|(output, planes)| values_in(&output.array, planes))
            .collect())
    }

    /// Fails unless a plan's outputs are the expected ones, to within rounding.
    pub fn check(&self, plan: &PipelinePlan, on_buffers: bool) -> Result<(), String> {
        let actual = self.run(plan, on_buffers).map_err(|error| error.to_string())?;
        let arithmetic =
            if self.graph.precision == Precision::F64 { f64::EPSILON } else { f32::EPSILON.into() };
        for (output, (actual, expected)) in zip(&self.graph.outputs, zip(actual, self.expected())) {
            // Differences may cancel, but all that went into them had about the size of 1.
            let size = (expected.iter().map(Complex64::norm_sqr).sum::<f64>()
                / expected.len() as f64)
                .sqrt()
                .max(1.0);
            let allowed = |expected: f64| match output.array.number {
                Number::F16 => 1e-3 * expected.abs().max(prismfft::f16::MIN_POSITIVE.into()),
                Number::Bf16 => 8e-3 * expected.abs(),
                Number::F32 | Number::F64 => 2e-7 * expected.abs() * f64::from(output.array.number == Number::F32),
                // Rounding can tip a value over to the next integer.
                _ => 1.0,
            } + 256.0 * arithmetic * size.max(expected.abs());
            let agree = |a: f64, e: f64| (a - e).abs() <= allowed(e);
            if let Some(at) =
                zip(&actual, &expected).position(|(a, e)| !(agree(a.re, e.re) && agree(a.im, e.im)))
            {
                return Err(format!(
                    "element {at} of {:?} is {}, not {}",
                    output.name, actual[at], expected[at]
                ));
            }
            let tipped = zip(&actual, &expected).filter(|(a, e)| a != e).count();
            if output.array.number.range().is_some() && tipped > 1 + actual.len() / 100 {
                return Err(format!("{tipped} of the integers in {:?} differ", output.name));
            }
        }
        Ok(())
    }
}

fn blank(array: &Array) -> Planes {
    array
        .planes(Slot::INPUT)
        .map(|_| vec![GAP; array.buffer_len() * array.element_bytes()])
        .collect()
}

fn holding(array: &Array, values: &[Complex64]) -> Planes {
    let mut planes = blank(array);
    scatter(array, values, &mut Vec::from_iter(planes.iter_mut().map(Vec::as_mut_slice)));
    planes
}

fn values_in(array: &Array, mut planes: Planes) -> Vec<Complex64> {
    let (values, size) =
        (gather(array, &Vec::from_iter(planes.iter().map(Vec::as_slice))), array.element_bytes());
    for plane in &mut planes {
        array.positions().for_each(|at| plane[at * size..][..size].fill(GAP));
        assert!(plane.iter().all(|&byte| byte == GAP), "a gap was written");
    }
    values
}

/// Checks the pipeline of each seed, on slices and buffers in turn, and panics if any fails.
pub fn check_random(device: &Device, choices: &Choices, menu: Menu, seeds: std::ops::Range<u64>) {
    seed::show();
    let failure = |seed| {
        let Drawn { pipeline, numpy } = Drawn::new(seed, menu);
        let check = || {
            let plan = internals::plan_pipeline_with(device, &pipeline, choices)
                .map_err(|error| error.to_string())?;
            // The least scratch takes the batch one item at a time.
            let least = internals::program(internals::inner_plan(&plan))
                .map_or(0, |program| program.scratch_bytes(1, 0, &[]));
            let plan = if seed % 3 == 0 {
                plan.with_scratch_limit(3 * least as usize).unwrap()
            } else {
                plan
            };
            Data::random(&pipeline, seed)
                .check(&plan, seed % 2 == 0)
                .map_err(|why| format!("{why}\n{plan}"))
        };
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check))
            .unwrap_or(Err("it panics".into()));
        outcome.err().map(|why| {
            format!(
                "seed {seed}: {why}\n{}",
                Vec::from_iter(numpy.lines().map(|line| &line[..line.len().min(120)])).join("\n")
            )
        })
    };
    let failures: Vec<String> =
        seeds.into_par_iter().map(seed::of_case).filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} failed on {device:?}, {menu:?}:\n\n{}",
        failures.len(),
        failures[..failures.len().min(6)].join("\n\n")
    );
}
