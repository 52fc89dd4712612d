//! Jobs of several transforms, as pipelines from `x` to `y`.

use std::f64::consts::TAU;

use anyhow::Result;
use bytemuck::cast_slice;
use prismfft::{Complex32, Complex64, Device, Expr, Kind, Padding, Pipeline};
use prismfft_plan::{Format, Number};

use super::subject::Supplied;
use super::{ERROR_BOUND, Job, Prepare, narrowed, noise};
use crate::peer::unfused::Contents::{self, Floats, Uninitialised};
use crate::peer::unfused::Sequence;
use crate::peer::unfused::Stage::{self, Pointwise, Transform};

pub const ALL: [Prepare; 5] = [
    ("ifft2(fft2(u) * h), 8x2048x2048", transfer_function),
    ("Richardson-Lucy step, 4096x4096", richardson_lucy),
    ("causal convolution, 8x768x8192", causal_convolution),
    ("diffusion step, 2048x2048", diffusion),
    ("phase correlation, 1024x1024", phase_correlation),
];

const BATCH: usize = 8;
/// It must match the peer's kernel.
const TIME_STEP: f64 = 4.0;

type Inputs = Vec<(&'static str, Vec<f32>)>;

/// A job whose `x` and `y` have `items` items. `build` takes their number, so that the first and the
/// last can be checked by themselves.
fn job(
    device: &Device,
    build: impl Fn(&Pipeline, usize),
    items: usize,
    (x, others): (Vec<f32>, Inputs),
    unfused: Sequence,
) -> Result<Job> {
    let [whole, single] = [items, 1].map(|items| {
        let pipeline = Pipeline::new();
        build(&pipeline, items);
        pipeline
    });
    let per_item = x.len() / items;
    let expected = (0..items).step_by((items - 1).max(1)).map(|item| {
        let inputs = others.iter().map(|(_, floats)| &floats[..]);
        (
            item * per_item,
            evaluated(&single, [&x[item * per_item..][..per_item]].into_iter().chain(inputs)),
        )
    });
    Ok(Job {
        expected: expected.collect(),
        subject: Box::new(Supplied(with_time_step(device, &whole)?, others)),
        baseline: None,
        input: cast_slice(&x).to_vec(),
        output: Number::F32,
        output_numbers: x.len(),
        bound: ERROR_BOUND,
        amplitude: |x| x,
        unfused: Box::new(|| vec![unfused]),
    })
}

fn with_time_step(device: &Device, pipeline: &Pipeline) -> Result<prismfft::PipelinePlan> {
    let (plan, parameters) = (device.plan_pipeline(pipeline)?, pipeline.graph()?.parameters);
    Ok(parameters.iter().try_fold(plan, |plan, name| plan.with_parameter(name, TIME_STEP))?)
}

/// The numbers of a pipeline's output in f64, for its inputs in their order.
pub fn evaluated<'a>(pipeline: &Pipeline, inputs: impl Iterator<Item = &'a [f32]>) -> Vec<f64> {
    let graph = pipeline.graph().expect("the jobs are valid");
    let inputs = inputs.zip(&graph.inputs).map(|(floats, input)| match input.array.format {
        Format::Real => Vec::from_iter(floats.iter().map(|&x| Complex64::from(f64::from(x)))),
        _ => floats.chunks(2).map(|x| Complex64::new(x[0].into(), x[1].into())).collect(),
    });
    let inputs = Vec::from_iter(inputs);
    let output = prismfft_cpu::evaluate(
        &graph,
        &Vec::from_iter(inputs.iter().map(Vec::as_slice)),
        &[TIME_STEP],
    )
    .remove(0);
    match graph.outputs[0].array.format {
        Format::Real => output.iter().map(|x| x.re).collect(),
        _ => cast_slice(&output).to_vec(),
    }
}

/// A side, shrunk so that a square has about that many times fewer points.
fn side(len: usize, shrink: usize) -> usize {
    len / shrink.isqrt().next_power_of_two()
}

/// The peer's transforms are unscaled, so its filters hold the scale.
fn scaled(floats: &[f32], points: usize) -> Contents {
    Floats(floats.iter().map(|x| x / points as f32).collect())
}

/// Two runs of noise that have nothing in common.
pub fn noises(first: usize, second: usize) -> (Vec<f32>, Vec<f32>) {
    let mut numbers = noise(first + second);
    let rest = numbers.split_off(first);
    (numbers, rest)
}

/// A value for each bin of a square's real transform, from its frequencies.
fn by_frequency<T>(n: usize, value: impl Fn(f64, f64) -> T) -> Vec<T> {
    let frequency = |bin: usize| (bin as f64 - if bin < n / 2 { 0.0 } else { n as f64 }) / n as f64;
    (0..n * (n / 2 + 1))
        .map(|bin| value(frequency(bin / (n / 2 + 1)), (bin % (n / 2 + 1)) as f64 / n as f64))
        .collect()
}

/// Forward, `change`, inverse.
fn filtered<'p>(image: Expr<'p>, change: impl FnOnce(Expr<'p>) -> Expr<'p>) -> Expr<'p> {
    change(image.rfft([0, 1])).irfft([0, 1], image.shape()[1])
}

/// The peer's forward transform, product and inverse, through its buffer of bins.
fn filter_stages(n: usize, [from, bins, to]: [usize; 3], change: Stage) -> [Stage; 3] {
    [
        Transform(Kind::Rfft, 1, vec![n, n], [from, bins]),
        change,
        Transform(Kind::Irfft, 1, vec![n, n], [bins, to]),
    ]
}

fn transfer_function(device: &Device, shrink: usize) -> Result<Job> {
    let n = side(2048, shrink);
    let build = |job: &Pipeline, batch| {
        let (x, h) =
            (job.input::<Complex32>("x", [batch, n, n]), job.input::<Complex32>("h", [n, n]));
        job.output("y", (x.fft([1, 2]) * h).ifft([1, 2]));
    };
    let (x, h) = noises(2 * BATCH * n * n, 2 * n * n);
    let unfused = Sequence {
        label: format!("{n}x{n}"),
        buffers: vec![scaled(&h, n * n), Uninitialised(x.len())],
        stages: vec![
            Transform(Kind::Fft, BATCH, vec![n, n], [0, 2]),
            Pointwise(c"filter_channels", vec![n * n / 2, BATCH], vec![2, 1]),
            Transform(Kind::Ifft, BATCH, vec![n, n], [2, 2]),
        ],
    };
    job(device, build, BATCH, (x, vec![("h", h)]), unfused)
}

fn richardson_lucy(device: &Device, shrink: usize) -> Result<Job> {
    let n = side(4096, shrink);
    let build = |job: &Pipeline, _| {
        let [x, b] = ["x", "b"].map(|name| job.input::<f32>(name, [n, n]));
        let h = job.input::<Complex32>("h", [n, n / 2 + 1]);
        job.output("y", x * filtered(b / filtered(x, |bins| bins * h), |bins| bins * h.conj()));
    };
    let [x, b] = <[_; 2]>::from(noises(n * n, n * n))
        .map(|image| Vec::from_iter(image.iter().map(|x| 1.0 + x.abs())));
    // A Gaussian, one pixel off the centre.
    let gaussian = |sign: f64| {
        narrowed(&by_frequency(n, |v, u| {
            Complex64::from_polar((-20.0 * (v * v + u * u)).exp(), sign * TAU * u)
        }))
    };
    let (h, vectors) = (gaussian(1.0), n * n / 4);
    let blur = |ends, filter| {
        filter_stages(n, ends, Pointwise(c"filter_channels", vec![h.len() / 4, 1], vec![4, filter]))
    };
    let mut stages = Vec::from(blur([0, 4, 5], 2));
    stages.push(Pointwise(c"divide_into", vec![vectors], vec![1, 5]));
    stages.extend(blur([5, 4, 5], 3));
    stages.push(Pointwise(c"multiply_by", vec![vectors], vec![0, 5]));
    let buffers = vec![
        Floats(b.clone()),
        scaled(&h, n * n),
        scaled(&gaussian(-1.0), n * n),
        Uninitialised(h.len()),
        Uninitialised(n * n),
    ];
    job(
        device,
        build,
        1,
        (x, vec![("b", b), ("h", h)]),
        Sequence { label: format!("{n}x{n}"), buffers, stages },
    )
}

fn causal_convolution(device: &Device, shrink: usize) -> Result<Job> {
    // It must match the peer's kernels.
    const LEN: usize = 8192;
    let channels = 768usize.div_ceil(shrink).next_multiple_of(2);
    let build = |job: &Pipeline, batch| {
        let (x, h) = (
            job.input::<f32>("x", [batch, channels, LEN]),
            job.input::<Complex32>("h", [channels, LEN + 1]),
        );
        job.output(
            "y",
            (x.pad(2, 0, LEN, Padding::Zero).rfft([2]) * h).irfft([2], 2 * LEN).slice(2, ..LEN),
        );
    };
    let (x, mut h) = noises(BATCH * channels * LEN, 2 * channels * (LEN + 1));
    // The spectrum of a real filter is real at both ends, and cuFFT relies on that.
    h.chunks_mut(2 * (LEN + 1)).for_each(|row| (row[1], row[2 * LEN + 1]) = (0.0, 0.0));
    let unfused = Sequence {
        label: (2 * LEN).to_string(),
        buffers: vec![
            scaled(&h, 2 * LEN),
            Floats(vec![0.0; 2 * x.len()]),
            Uninitialised(BATCH * h.len()),
            Uninitialised(2 * x.len()),
            Uninitialised(x.len()),
        ],
        stages: vec![
            Pointwise(c"pad_rows", vec![x.len() / 4], vec![0, 2]),
            Transform(Kind::Rfft, BATCH * channels, vec![2 * LEN], [2, 3]),
            Pointwise(c"filter_channels", vec![h.len() / 4, BATCH], vec![3, 1]),
            Transform(Kind::Irfft, BATCH * channels, vec![2 * LEN], [3, 4]),
            Pointwise(c"crop_rows", vec![x.len() / 4], vec![4, 5]),
        ],
    };
    job(device, build, BATCH, (x, vec![("h", h)]), unfused)
}

fn diffusion(device: &Device, shrink: usize) -> Result<Job> {
    let n = side(2048, shrink);
    let build = |job: &Pipeline, _| {
        let damped = filtered(job.input::<f32>("x", [n, n]), |bins| {
            bins * (-(bins.frequency(0).square() + bins.frequency(1).square())
                * job.parameter("dt"))
            .exp()
        });
        job.output("y", damped);
    };
    let stored = Pipeline::new();
    stored.output(
        "y",
        filtered(stored.input::<f32>("x", [n, n]), |bins| {
            bins * stored.input::<f32>("h", [n, n / 2 + 1])
        }),
    );
    let h = by_frequency(n, |v, u| (-(v * v + u * u) * TIME_STEP).exp() as f32);
    let stages =
        filter_stages(n, [0, 1, 2], Pointwise(c"diffuse", vec![h.len() / 2, n], vec![1])).into();
    let unfused = Sequence {
        label: format!("{n}x{n}"),
        buffers: vec![Uninitialised(2 * h.len()), Uninitialised(n * n)],
        stages,
    };
    let baseline = Box::new(Supplied(device.plan_pipeline(&stored)?, vec![("h", h)]));
    Ok(Job {
        baseline: Some(("a stored array", baseline)),
        ..job(device, build, 1, (noise(n * n), vec![]), unfused)?
    })
}

fn phase_correlation(device: &Device, shrink: usize) -> Result<Job> {
    let n = side(1024, shrink);
    let build = |job: &Pipeline, _| {
        let (x, h) = (job.input::<f32>("x", [n, n]), job.input::<Complex32>("h", [n, n / 2 + 1]));
        job.output("y", filtered(x, |bins| bins * h.conj() / ((bins * h.conj()).abs() + 1e-12)));
    };
    let (x, other) = noises(n * n, n * n);
    let h = narrowed(&super::exact(
        prismfft::Transform::rfft([n, n]),
        other.iter().map(|&x| f64::from(x).into()),
    ));
    let stages = filter_stages(
        n,
        [0, 2, 3],
        Pointwise(c"cross_phases", vec![h.len() / 4, n * n], vec![2, 1]),
    )
    .into();
    let unfused = Sequence {
        label: format!("{n}x{n}"),
        buffers: vec![Floats(h.clone()), Uninitialised(h.len()), Uninitialised(n * n)],
        stages,
    };
    // The division magnifies the errors of the smallest bins.
    Ok(Job { bound: 4.0 * ERROR_BOUND, ..job(device, build, 1, (x, vec![("h", h)]), unfused)? })
}
