//! The transforms that a report times, each against a copy of as many bytes.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;
use bytemuck::cast_slice;
use prismfft::Kind::{Dct, Fft, Irfft, Rfft};
use prismfft::Precision::{F16, F32, F64};
use prismfft::internals::{self, Byte};
use prismfft::{Device, Kind, Norm, Precision, Transform, TrigType};
use prismfft_check::{check_with, median_time};
use prismfft_plan::Problem;

/// An input and an output of this size outgrow a GPU's caches, so that its memory is what is timed.
const GPU_MIB: usize = 256;

/// Without a GPU a run is far slower, so the arrays only just hold the largest item.
const SOFTWARE_MIB: usize = 16;

/// An array takes at most this share of the largest allocation, which on HIP is all of the memory.
/// That leaves room for the other array, and for the scratch of Bluestein's algorithm.
const SHARES_OF_MEMORY: u64 = 8;

/// A timing repeats its run for about this long, so that the cost of a submission hardly counts.
const TIMING: Duration = Duration::from_millis(50);

/// This bounds the size of a submission where a run takes next to no time.
const MAX_REPETITIONS: f64 = 200.0;

/// The least number of points in the distinct items. Their results are then enough for the checker
/// to judge one run.
const DISTINCT_POINTS: usize = 1 << 12;

/// The fewest distinct items: one each for the start, the middle and the end of the batch.
const DISTINCT_ITEMS: usize = 3;

/// A batch of packed, unscaled transforms over every axis of an item of this shape.
#[derive(Clone, Copy)]
pub struct Case(Kind, Precision, &'static [usize]);

/// Between them they have each main algorithm, and one pass as well as several.
pub const CASES: [Case; 16] = [
    Case(Fft, F32, &[64]),
    Case(Fft, F32, &[1024]),
    Case(Fft, F32, &[4096]),
    Case(Fft, F32, &[1000]),
    // Primes: one for Rader's algorithm, and two whose p - 1 has a large factor.
    Case(Fft, F32, &[257]),
    Case(Fft, F32, &[2039]),
    Case(Fft, F32, &[100_003]),
    Case(Fft, F32, &[1 << 20]),
    Case(Rfft, F32, &[400]),
    Case(Irfft, F32, &[48_000]),
    Case(Fft, F32, &[256, 256]),
    Case(Rfft, F32, &[1080, 1920]),
    Case(Fft, F32, &[128, 128, 128]),
    Case(Dct(TrigType::II), F32, &[512]),
    Case(Fft, F16, &[1024]),
    Case(Fft, F64, &[1024]),
];

/// The size of each timed array, unless the user chooses one.
pub fn default_mib(device: &Device) -> usize {
    let wanted = if device.info().is_gpu() { GPU_MIB } else { SOFTWARE_MIB };
    let largest = internals::target(device).map_or(u64::MAX, |target| target.limits.buffer_bytes);
    ((largest / SHARES_OF_MEMORY) >> 20).clamp(1, wanted as u64) as usize
}

/// A batch that repeats a few distinct items, so that only those need a reference.
struct Batch {
    distinct: usize,
    repeats: usize,
}

impl Case {
    /// The first columns of its row.
    pub fn label(self, mib: usize) -> String {
        let (Self(kind, precision, shape), Batch { distinct, repeats }) = (self, self.batch(mib));
        let shape = Vec::from_iter(shape.iter().map(usize::to_string)).join("x");
        format!("{:<22}{:>8}  ", format!("{precision} {kind} {shape}"), distinct * repeats)
    }

    pub fn reason_to_omit(self, device: &Device, mib: usize) -> Option<&'static str> {
        let Self(_, precision, _) = self;
        if precision == F64 && !device.info().has_f64() {
            return Some("the device has no f64");
        }
        (self.batch(mib).repeats == 0).then_some("one item is larger than --mib")
    }

    fn batch(self, mib: usize) -> Batch {
        let Self(kind, precision, shape) = self;
        let points: usize = shape.iter().product();
        let numbers = if kind == Fft { 2 * points } else { points };
        let items = (mib << 20) / (numbers * precision.bytes());
        // An odd period shows up an item that was taken from a power of two away.
        let period = DISTINCT_POINTS.div_ceil(points).max(DISTINCT_ITEMS) | 1;
        let distinct = period.min(items).max(1);
        Batch { distinct, repeats: items / distinct }
    }

    fn transform(self, items: usize) -> Transform {
        let Self(kind, precision, shape) = self;
        let whole = Transform::new(kind, [&[items], shape].concat());
        whole.axes(1..=shape.len() as isize).precision(precision).norm(Norm::None)
    }

    /// Plans and times it. It fails unless the timed runs gave the right result.
    pub fn measure(self, device: &Device, mib: usize, seed: u64) -> Result<Measurement> {
        let Batch { distinct, repeats } = self.batch(mib);
        let start = Instant::now();
        let plan = device.plan(&self.transform(distinct * repeats))?;
        let planning = start.elapsed();

        let (sample, mut run, mut copy) =
            (self.transform(distinct), Duration::ZERO, Duration::ZERO);
        let error = check_with(&sample, seed, |input, output| {
            let (input, output) = (input[0], &mut *output[0]);
            // Both buffers have the larger of the two sizes, so that they also serve the copy.
            let buffer_bytes = input.len().max(output.len()) * repeats;
            let mut bytes = input.repeat(repeats);
            bytes.resize(buffer_bytes, 0);
            let from = device.upload::<Byte>(cast_slice(&bytes))?;
            let mut to = device.buffer::<Byte>(buffer_bytes)?;

            let copied = (input.len() + output.len()) * repeats / 2;
            copy = steady_time(|count| internals::time_copy(&from, &mut to, copied, count))?;
            run = steady_time(|count| {
                internals::time(plan.device_call().input(&from).output(&mut to), count)
            })?;

            // Each distinct item is fetched from another repeat, from the first to the last.
            let item_bytes = output.len() / distinct;
            for (item, result) in output.chunks_mut(item_bytes).enumerate() {
                let repeat = item * (repeats - 1) / (distinct - 1).max(1);
                let start = (repeat * distinct + item) * item_bytes;
                result.copy_from_slice(&internals::download_bytes(&to, start..start + item_bytes)?);
            }
            Ok(())
        })?;
        Ok(Measurement {
            run,
            copy,
            planning,
            passes: internals::program(&plan).map(|program| program.passes().count()),
            error,
            bound: prismfft_cpu::error_bound(&Problem::new(&sample)?),
            is_tuned: plan.is_tuned(),
        })
    }
}

/// The median time of one run. `time` gives that of one among so many repetitions.
fn steady_time(
    mut time: impl FnMut(u32) -> prismfft::Result<Duration>,
) -> prismfft::Result<Duration> {
    // A driver may finish compiling in the first run, so the estimate is the better of two.
    let estimate = time(1)?.min(time(1)?);
    let repetitions = TIMING.div_duration_f64(estimate).clamp(1.0, MAX_REPETITIONS) as u32;
    median_time(|| time(repetitions))
}

/// The other columns of a case's row.
pub struct Measurement {
    run: Duration,
    copy: Duration,
    /// Compiling included.
    planning: Duration,
    /// The CPU has none.
    passes: Option<usize>,
    error: f64,
    bound: f64,
    is_tuned: bool,
}

pub const HEADING: &str = "transform                batch          µs   copy µs  copies  passes  plan ms    error    bound";

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [run, copy] = [self.run, self.copy].map(|time| time.as_secs_f64() * 1e6);
        let passes = self.passes.map_or("-".to_owned(), |passes| passes.to_string());
        let planning = self.planning.as_secs_f64() * 1e3;
        write!(f, "{run:>10.1}{copy:>10.1}{:>8.2}{passes:>8}{planning:>9.0}", run / copy)?;
        write!(f, "{:>9.1e}{:>9.1e}", self.error, self.bound)?;
        f.write_str(if self.is_tuned { "  tuned" } else { "" })
    }
}
