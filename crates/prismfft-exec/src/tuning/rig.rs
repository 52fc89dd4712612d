//! Random data on the device, on which plans are checked and timed against the default.

use std::iter::zip;
use std::time::Duration;

use num_complex::Complex64;
use pollster::block_on;
use prismfft_cpu::{error_bound, gather, scatter};
use prismfft_plan::{Array, Error, Kind, Number, Operands, Precision, Problem, Result, Role, Slot};
use rayon::prelude::*;

use crate::{
    Backend, Executor, GpuPlan, Job, PARALLEL_COPY_BYTES, Region, Regions, Waiting, in_parallel,
    zeroed,
};

/// A larger batch is timed by its first items, which already fill any GPU many times over.
const MAX_TIMED_BYTES: u64 = 1 << 30;

/// Runs are repeated until one timing takes about this long, so that the clock's steps do not matter.
const TIMING: Duration = Duration::from_millis(2);
/// Bounds the launches in one timing of a tiny transform.
const MAX_REPETITIONS: f64 = 200.0;

/// Widens the accuracy bound for magnitudes, powers and decibels. A power doubles the relative error,
/// and decibels magnify that of the smallest bins.
const MAGNITUDE_LENIENCY: f64 = 16.0;

/// The job to time in place of `job`, and how many times more work `job` is.
pub fn representative<B: Backend>(executor: &Executor<B>, job: &Job) -> Result<(Job, f64)> {
    let mut timed = job.clone();
    match job.problem() {
        // Results about as large as the input neither overflow nor vanish, even in f16.
        Some(Problem { shape, axes, .. }) => {
            let points: f64 = axes.iter().map(|&axis| shape[axis] as f64).product();
            timed =
                job.with_scale(1.0 / (job.with_scale(1.0)?.parameters()?[0] * points.sqrt()))?;
        }
        None => {
            job.graph().parameters.iter().try_for_each(|name| timed.set_parameter(name, 1.0))?
        }
    }
    let room = MAX_TIMED_BYTES.min(executor.max_buffer_bytes());
    let bytes = |job: &Job| job.slots().map(|slot| job.bytes(slot)).max().unwrap_or(0);
    let mut work_factor = 1.0;
    while let Some(batch @ 2..) = timed.batch().filter(|_| bytes(&timed) > room) {
        let fewer = timed.with_batch(batch / 2)?;
        // If the items interleave, halving the batch hardly shrinks the arrays, and changes the
        // pattern of access. Three quarters lies between that case and the usual one.
        if bytes(&fewer) > bytes(&timed) / 4 * 3 {
            break;
        }
        (timed, work_factor) = (fewer, work_factor * batch as f64 / (batch / 2) as f64);
    }
    Ok((timed, work_factor))
}

pub struct Rig<B: Backend> {
    default: GpuPlan<B>,
    buffers: Operands<B::Buffer>,
    /// What each output holds before a check: zeros or, in place, the input.
    fresh_outputs: Operands<B::Buffer>,
    /// The outputs of the default, and of the latest candidate.
    expected: Operands<Vec<u8>>,
    actual: Operands<Vec<u8>>,
    repetitions: u32,
}

impl<B: Backend> Rig<B> {
    pub fn new(default: GpuPlan<B>) -> Result<Self> {
        let (executor, job) = (default.executor(), default.job());
        let allocate = |slot| executor.allocate(job.bytes(slot), "prismfft tuning");
        let [mut buffers, mut fresh_outputs]: [Operands<B::Buffer>; 2] = Default::default();
        let [mut expected, mut actual]: [Operands<Vec<u8>>; 2] = Default::default();
        for (seed, slot) in job.buffer_slots().enumerate() {
            let (buffer, mut bytes) = (allocate(slot)?, zeroed(job.bytes(slot) as usize)?);
            let read_as = if job.graph().in_place { Slot::INPUT } else { slot };
            if read_as.role == Role::Input {
                // A pipeline gets values near 1, since it may take roots, logarithms and quotients.
                let range = if job.problem().is_some() { [-0.5, 0.5] } else { [0.9, 1.1] };
                in_parallel(|| {
                    fill_with_noise(&mut bytes, number_in(job, read_as), range, seed as u64)
                })?;
            }
            block_on(executor.upload(&bytes, &buffer, 0, Waiting::Block))?;
            if slot.role == Role::Input {
                buffers[slot] = Some(buffer);
            } else {
                (buffers[slot], fresh_outputs[slot]) = (Some(allocate(slot)?), Some(buffer));
                (expected[slot], actual[slot]) = (Some(zeroed(bytes.len())?), Some(bytes));
            }
        }
        let mut rig = Self { default, buffers, fresh_outputs, expected, actual, repetitions: 1 };
        rig.run(&rig.default.clone())?;
        std::mem::swap(&mut rig.expected, &mut rig.actual);
        let runs = TIMING.div_duration_f64(rig.default_time()?);
        rig.repetitions = runs.clamp(1.0, MAX_REPETITIONS) as u32;
        Ok(rig)
    }

    /// Fails unless each of the plan's whole outputs is the default's, to within the accuracy bound.
    pub fn check(&mut self, plan: &GpuPlan<B>) -> Result<()> {
        self.run(plan)?;
        for ((slot, actual), (_, expected)) in zip(self.actual.iter(), self.expected.iter()) {
            let number = number_in(plan.job(), slot);
            let error = in_parallel(|| difference(number, actual, expected))?;
            if error.is_nan() || error > tolerance(plan.job(), number) {
                let message = format!("a result is {error:.1e} off the default's: {plan}");
                return Err(Error::Backend { message });
            }
        }
        Ok(())
    }

    /// The median of three timings.
    pub fn default_time(&self) -> Result<Duration> {
        let times = (0..3).map(|_| self.default.time(&self.regions(), self.repetitions));
        let mut times = times.collect::<Result<Vec<_>>>()?;
        times.sort();
        Ok(times[1])
    }

    /// The plan's time over the default's in each round, in ascending order.
    pub fn ratios(&self, plan: &GpuPlan<B>, rounds: usize) -> Result<Vec<f64>> {
        let time = |plan: &GpuPlan<B>| {
            Ok(plan.time(&self.regions(), self.repetitions)?.max(Duration::from_nanos(1)))
        };
        // A run to warm up: the device has been idle, and its clock may have dropped.
        time(&self.default)?;
        // The two take turns to go first, so that a drifting clock favours neither.
        let ratio = |round: usize| {
            Ok(match round % 2 {
                0 => time(plan)?.div_duration_f64(time(&self.default)?),
                _ => time(&self.default)?.div_duration_f64(time(plan)?).recip(),
            })
        };
        let mut ratios = (0..rounds).map(ratio).collect::<Result<Vec<_>>>()?;
        ratios.sort_by(f64::total_cmp);
        Ok(ratios)
    }

    /// Runs a plan once on fresh data, and fetches its output.
    fn run(&mut self, plan: &GpuPlan<B>) -> Result<()> {
        let (executor, job) = (plan.executor(), plan.job());
        let buffer = |slot| self.buffers[slot].as_ref().expect("each output has a buffer");
        for (slot, fresh) in self.fresh_outputs.iter() {
            executor.copy(
                Region { buffer: fresh, offset: 0, bytes: job.bytes(slot) },
                buffer(slot),
                0,
            )?;
        }
        plan.enqueue(&self.regions())?;
        for (slot, plane) in self.actual.iter_mut() {
            block_on(executor.download(buffer(slot), 0, plane, Waiting::Block))?;
            clear_padding(job, plane);
        }
        Ok(())
    }

    fn regions(&self) -> Regions<'_, B> {
        let job = self.default.job();
        self.buffers
            .filter_map(|slot, buffer| Some(Region { buffer, offset: 0, bytes: job.bytes(slot) }))
    }
}

fn number_in(job: &Job, slot: Slot) -> Number {
    job.graph().operand(slot).expect("it is an input or an output").array.number
}

fn tolerance(job: &Job, output: Number) -> f64 {
    match (job.problem(), output) {
        // Tuning keys call a magnitude, a power and decibels "measure". `steps[1]` are the store's.
        (Some(problem), _) if problem.steps[1].iter().any(|step| step == "measure") => {
            MAGNITUDE_LENIENCY * error_bound(problem)
        }
        (Some(problem), _) => error_bound(problem),
        // A pipeline has no accuracy bound, so about half of the digits of its arithmetic must agree.
        (None, Number::F64) if job.graph().precision == Precision::F64 => f64::EPSILON.sqrt(),
        (None, Number::Bf16) => half::bf16::EPSILON.to_f64(),
        (None, _) => half::f16::EPSILON.to_f64(),
    }
}

/// Zeroes the padding of in-place real rows, whose contents differ from plan to plan.
fn clear_padding(job: &Job, output: &mut [u8]) {
    let padded = job.problem().filter(|problem| problem.in_place && problem.kind == Kind::Irfft);
    let Some((axis, real)) = padded.and_then(Problem::real_axis).zip(job.operand(Slot::OUTPUT))
    else {
        return;
    };
    let (len, mut padding) = (real.array.shape[axis], real.array);
    (padding.shape[axis], padding.strides[axis]) = (2 - len % 2, 1);
    padding.offset += len;
    let size = padding.element_bytes();
    padding.positions().for_each(|at| output[at * size..][..size].fill(0));
}

/// Some bytes as an array of real numbers.
fn row(number: Number, bytes: &[u8]) -> Array {
    Array::packed(&[bytes.len() / number.bytes()], false, number)
}

fn fill_with_noise(bytes: &mut [u8], number: Number, [least, most]: [f32; 2], seed: u64) {
    bytes.par_chunks_mut(PARALLEL_COPY_BYTES).enumerate().for_each(|(index, chunk)| {
        let mut random = fastrand::Rng::with_seed(seed << 32 | index as u64);
        if number.range().is_some() {
            return random.fill(chunk);
        }
        let array = row(number, chunk);
        let values = (0..array.count())
            .map(|_| Complex64::from(f64::from(least + (most - least) * random.f32())));
        scatter(&array, &Vec::from_iter(values), &mut [chunk]);
    });
}

/// The relative L2 distance between two runs of numbers. Where neither is finite they agree.
fn difference(number: Number, actual: &[u8], expected: &[u8]) -> f64 {
    let squares = |(actual, expected): (&[u8], &[u8])| {
        let numbers = |bytes| gather(&row(number, bytes), &[bytes]).into_iter().map(|x| x.re);
        let pairs =
            zip(numbers(actual), numbers(expected)).filter(|(a, e)| a.is_finite() || e.is_finite());
        pairs.fold((0.0, 0.0), |(error, size), (a, e)| (error + (a - e) * (a - e), size + e * e))
    };
    let chunks =
        actual.par_chunks(PARALLEL_COPY_BYTES).zip(expected.par_chunks(PARALLEL_COPY_BYTES));
    let (error, size) = chunks.map(squares).reduce(|| (0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
    if error == 0.0 { 0.0 } else { (error / size).sqrt() }
}
