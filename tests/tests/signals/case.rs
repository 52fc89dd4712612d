//! One function of one signal, here and in Python.

use std::iter::zip;
use std::sync::LazyLock;

use prismfft::{Complex, Complex32, Complex64, Expr, Pipeline, Precision};
use prismfft_cpu::relative_error;
use prismfft_tests::pipelines::Data;
use prismfft_tests::python::{Numbers, RECORDING, evaluate};
use rayon::prelude::*;

use crate::open;

type Function = Box<dyn for<'p> Fn(Expr<'p>) -> Expr<'p> + Sync>;

pub struct Case {
    pub x: Numbers,
    pub python: String,
    pub ours: Function,
    /// The largest relative error in f32 and in f64.
    pub bounds: [f64; 2],
    pub is_i16: bool,
}

pub fn case(
    x: Numbers,
    python: impl Into<String>,
    ours: impl for<'p> Fn(Expr<'p>) -> Expr<'p> + Sync + 'static,
) -> Case {
    Case { x, python: python.into(), ours: Box::new(ours), bounds: [1e-6, 1e-13], is_i16: false }
}

/// Numbers that f32 holds exactly.
pub fn noise(shape: &[usize], complex: bool) -> Numbers {
    let (job, shape) = (Pipeline::new(), shape.to_vec());
    job.output("y", job.input::<Complex32>("x", shape.clone()));
    let mut values = Data::random(&job, shape.iter().sum::<usize>() as u64).inputs.remove(0);
    values.iter_mut().for_each(|x| x.im *= f64::from(complex));
    Numbers { shape, complex, values }
}

/// Clips of a reading, one after another.
pub fn speech(shape: &[usize]) -> Numbers {
    static WHOLE: LazyLock<Numbers> = LazyLock::new(|| {
        evaluate([(&format!("recording({RECORDING:?})")[..], &noise(&[], false))]).remove(0)
    });
    let values =
        WHOLE.values.iter().copied().cycle().skip(8000).take(shape.iter().product()).collect();
    Numbers { shape: shape.to_vec(), complex: false, values }
}

/// Runs each case on the CPU and in the interpreter, and on Vulkan in f32.
pub fn check(cases: &[Case]) {
    let expected = evaluate(cases.iter().map(|case| (&case.python[..], &case.x)));
    let [cpu, interpreter, vulkan] = ["cpu", "interpreter", "wgpu"].map(open);
    let runs = [(&cpu, 0), (&cpu, 1), (&interpreter, 0), (&interpreter, 1), (&vulkan, 0)];
    let failures =
        Vec::from_iter(zip(cases, expected)).into_par_iter().flat_map_iter(|(case, expected)| {
            runs.iter().filter_map(move |&(device, double)| {
                let job = Pipeline::with_precision([Precision::F32, Precision::F64][double]);
                let declare = match (case.is_i16, case.x.complex) {
                    (true, true) => Pipeline::input::<Complex<i16>>,
                    (true, false) => Pipeline::input::<i16>,
                    (false, true) => Pipeline::input::<Complex32>,
                    (false, false) => Pipeline::input::<f32>,
                };
                let y = (case.ours)(declare(&job, "x", case.x.shape.clone()));
                job.output("y", y);
                let plan = device
                    .plan_pipeline(&job)
                    .unwrap_or_else(|error| panic!("{}: {error}", case.python));
                assert_eq!(
                    (y.shape(), y.is_complex()),
                    (expected.shape.clone(), expected.complex),
                    "{}",
                    case.python
                );
                let data = Data {
                    graph: job.graph().unwrap(),
                    inputs: vec![case.x.values.clone()],
                    parameters: vec![],
                };
                let actual: Vec<Complex64> = data.run(&plan, true).unwrap().remove(0);
                let error = relative_error(&actual, &expected.values);
                (error > case.bounds[double]).then(|| {
                    format!(
                        "{} of {:?} is off by {error:.1e} on {device:?}: {plan}",
                        case.python, case.x.shape
                    )
                })
            })
        });
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
