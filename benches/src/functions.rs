//! A kernel that only loads, calls a [`shader_function`] and stores, against our own plan.

use std::ffi::CStr;

use anyhow::{Result, ensure};
use bytemuck::{cast_slice, pod_collect_to_vec};
use prismfft::wgpu31::{Context, Requirements};
use prismfft::{
    Complex32, Device, Kind, Language, Precision, ShaderFunction, Transform, internals,
    shader_function,
};

use crate::Clock;
use crate::application::{OwnKernel, microseconds, open};
use crate::data::{difference, gaussian};
use crate::measure::median_microseconds;
use crate::peer::{Gpu, Kernels, Vendor};

/// Each is a length and its threads.
const CASES: [(usize, usize); 7] =
    [(256, 16), (256, 64), (1000, 100), (1000, 125), (1000, 250), (4096, 256), (4096, 512)];
/// The workgroups in a row of the grid. One row of them all could pass the device's limit.
const ROW: usize = 1024;
const KERNEL: &CStr = c"lines";
/// The runs in one timing, over which the cost of a submission is spread.
const REPETITIONS: u32 = 20;
/// Twice the error of a transform in f32, and some room.
const MOST_DIFFERENCE: f64 = 1e-6;

/// Times FFTs that a kernel of one's own calls against plans of the same length
#[derive(clap::Args)]
pub struct Options {
    /// Times HIP C++ through CUDA, and not WGSL through wgpu
    #[arg(long)]
    cuda: bool,
    /// The size of the input
    #[arg(long, default_value_t = 512, value_parser = clap::value_parser!(u16).range(1..=1024))]
    mebibytes: u16,
}

pub fn run(options: &Options) -> Result<()> {
    let _clock = Clock::hold(0);
    let bytes = usize::from(options.mebibytes) << 20;
    let noise: Vec<Complex32> = pod_collect_to_vec(&gaussian(Precision::F32, bytes));
    println!("{:>6}{:>9}{:>13}{:>10}{:>7}", "points", "threads", "function µs", "plan µs", "time");
    for (len, threads) in CASES {
        let lines = noise.len() / len;
        let case =
            Case { len, threads, lines: if lines > ROW { lines / ROW * ROW } else { lines } };
        let time = if options.cuda { Case::on_cuda } else { Case::on_wgpu };
        let [(own, result), (planned, expected)] = time(&case, &noise[..case.lines * len])?;
        let error = difference(&result, &expected);
        ensure!(error <= MOST_DIFFERENCE, "the two differ by {error:.1e} at {len} points");
        println!("{len:>6}{threads:>9}{own:>13.1}{planned:>10.1}{:>7.2}", own / planned);
    }
    Ok(())
}

struct Case {
    len: usize,
    threads: usize,
    lines: usize,
}

/// The microseconds and the last line of the function's kernel, and of the plan.
type Outcomes = [(f64, Vec<Complex32>); 2];

impl Case {
    fn transform(&self) -> Transform {
        Transform::fft([self.lines, self.len]).axes([1])
    }

    fn function(&self, language: Language) -> Result<String> {
        Ok(shader_function(
            &ShaderFunction::new(Kind::Fft, self.len, self.threads).name("fft").language(language),
        )?)
    }

    /// A statement for each of a thread's points, given its number and its distance from the first.
    fn for_each_point(&self, statement: impl Fn(usize, usize) -> String) -> String {
        (0..self.len / self.threads).map(|j| statement(j, j * self.threads)).collect()
    }

    fn last_line(&self) -> std::ops::Range<usize> {
        let bytes = self.len * size_of::<Complex32>();
        (self.lines - 1) * bytes..self.lines * bytes
    }

    fn on_wgpu(&self, signal: &[Complex32]) -> Result<Outcomes> {
        let (device, queue) = pollster::block_on(open(&Requirements::new(&self.transform())?))?;
        let context = Context::new(&device, &queue)?;
        let (input, output) =
            (context.device().upload(signal)?, context.device().buffer::<Complex32>(signal.len())?);
        let ranges = [context.slice(&input)?, context.slice(&output)?];
        let Self { len, threads, lines } = *self;
        let source = format!(
            "{}
            @group(0) @binding(0) var<storage> input: array<vec2f>;
            @group(0) @binding(1) var<storage, read_write> output: array<vec2f>;
            @compute @workgroup_size({threads})
            fn main(@builtin(local_invocation_index) t: u32, @builtin(workgroup_id) at: vec3u) {{
                let first = (at.x + at.y * {ROW}) * {len} + t;
                let y = fft(t, array({}));
                {}
            }}",
            self.function(Language::Wgsl)?,
            self.for_each_point(|_, by| format!("input[first + {by}], ")),
            self.for_each_point(|j, by| format!("output[first + {by}] = y[{j}];")),
        );
        let kernel = OwnKernel::new(&device, &source, &ranges);
        let bound = context.plan(&self.transform())?.bind(ranges[0], ranges[1])?;
        let grid = [lines.min(ROW), lines.div_ceil(ROW)].map(|groups| groups as u32);
        let outcome = |record: &dyn Fn(&mut wgpu::ComputePass)| -> Result<_> {
            let time = microseconds((&device, &queue), REPETITIONS, record)?;
            Ok((time, pod_collect_to_vec(&internals::download_bytes(&output, self.last_line())?)))
        };
        Ok([outcome(&|pass| kernel.record(pass, grid))?, outcome(&|pass| bound.record(pass))?])
    }

    fn on_cuda(&self, signal: &[Complex32]) -> Result<Outcomes> {
        let (gpu, Self { len, threads, lines }) = (Gpu::open(Vendor::Nvidia, 0)?, self);
        let source = format!(
            "{}
            extern \"C\" __global__ void __launch_bounds__({threads}) lines(const float2* input, float2* output) {{
                const unsigned first = blockIdx.x * {len} + threadIdx.x;
                float2 x[] = {{{}}};
                fft(threadIdx.x, x);
                {}
            }}",
            self.function(Language::Hip)?,
            self.for_each_point(|_, by| format!("input[first + {by}], ")),
            self.for_each_point(|j, by| format!("output[first + {by}] = x[{j}];")),
        );
        let (kernels, bytes) = (Kernels::compile(gpu, &source)?, size_of_val(signal));
        let (input, output) = (gpu.upload(cast_slice(signal))?, gpu.allocate(bytes)?);
        let (addresses, grid) =
            ([input.address(bytes), output.address(bytes)], [*lines as u32, *threads as u32]);
        // SAFETY: both buffers hold all lines.
        let launch = |_| unsafe { kernels.launch_grid(KERNEL, grid, &[], &addresses) };
        let own = median_microseconds(|| {
            Ok(gpu.time(|| (0..REPETITIONS).try_for_each(launch))? / REPETITIONS)
        })?;
        let result = pod_collect_to_vec(&output.download(self.last_line())?);

        let device = Device::open("hip")?;
        let (plan, input, mut output) = (
            device.plan(&self.transform())?,
            device.upload(signal)?,
            device.buffer::<Complex32>(signal.len())?,
        );
        let planned = median_microseconds(|| {
            Ok(internals::time(plan.device_call().input(&input).output(&mut output), REPETITIONS)?)
        })?;
        Ok([
            (own, result),
            (planned, pod_collect_to_vec(&internals::download_bytes(&output, self.last_line())?)),
        ])
    }
}
