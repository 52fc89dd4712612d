//! cuFFT with pointwise kernels before, between and after its transforms.

use std::ffi::CStr;
use std::ops::Range;

use anyhow::Result;
use prismfft::{Kind, Precision};
use prismfft_plan::Problem;

use super::gpu::Memory;
use super::kernels::Kernels;
use super::{Gpu, Vendor, fft};
use crate::measure::median_microseconds;
use crate::suite::Case;

const SOURCE: &str = concat!(include_str!("pointwise.cu"), include_str!("signals.cu"));

/// One way to do a job without fusion.
pub struct Sequence {
    /// The lengths that it transforms.
    pub label: String,
    /// The buffers after number 0, which is the input. The last is the output.
    pub buffers: Vec<Contents>,
    pub stages: Vec<Stage>,
}

/// What a buffer holds at the start.
pub enum Contents {
    Floats(Vec<f32>),
    /// Room for this many floats.
    Uninitialised(usize),
}

/// A launch, with its buffers by their numbers.
pub enum Stage {
    /// A kernel of `pointwise.cu` or `signals.cu`. Its first number counts its threads.
    Pointwise(&'static CStr, Vec<usize>, Vec<usize>),
    /// An unscaled transform of a batch of this shape, from one buffer to another.
    Transform(Kind, usize, Vec<usize>, [usize; 2]),
}

/// cuFFT and the pointwise kernels, on a GPU.
pub struct Unfused {
    library: fft::Library,
    kernels: Kernels,
    gpu: &'static Gpu,
}

/// The output of a sequence.
pub struct Output(Memory);

impl Unfused {
    pub fn open(ordinal: u16) -> Result<Self> {
        let (library, gpu) =
            (fft::Library::open(Vendor::Nvidia)?, Gpu::open(Vendor::Nvidia, ordinal)?);
        Ok(Self { library, gpu, kernels: Kernels::compile(gpu, SOURCE)? })
    }

    /// Which library this is, and on which GPU.
    pub fn describe(&self) -> Result<String> {
        Ok(format!("{} on {}", self.library.name()?, self.gpu.name()?))
    }

    /// The microseconds of one run, in a graph of `repetitions`.
    ///
    /// # Safety
    /// Each pointwise stage must have its kernel's arguments, and buffers as long as it accesses.
    pub unsafe fn time(
        &self,
        sequence: &Sequence,
        input: &[u8],
        repetitions: u32,
    ) -> Result<(f64, Output)> {
        let gpu = self.gpu;
        let mut buffers = vec![gpu.upload(input)?];
        for contents in &sequence.buffers {
            buffers.push(match contents {
                Contents::Floats(floats) => gpu.upload(bytemuck::cast_slice(floats))?,
                Contents::Uninitialised(len) => gpu.allocate(len * size_of::<f32>())?,
            });
        }
        let describe = |stage: &Stage| {
            let &Stage::Transform(kind, batch, ref shape, _) = stage else { return None };
            let (class, precision, shape) = (String::new(), Precision::F32, shape.clone());
            let case = Case { class, kind, precision, shape, batch };
            Some(Problem::new(&case.transform()).map(|problem| (case, problem)))
        };
        let problems =
            sequence.stages.iter().filter_map(describe).collect::<Result<Vec<_>, _>>()?;
        let plans = problems.iter().map(|(case, problem)| self.library.plan(gpu, case, problem));
        let plans = plans.collect::<Result<Vec<_>>>()?;

        let enqueue = || {
            let mut plans = plans.iter();
            sequence.stages.iter().try_for_each(|stage| match stage {
                &Stage::Transform(.., [from, to]) => plans
                    .next()
                    .expect("each transform has a plan")
                    .execute(&buffers[from], &buffers[to]),
                Stage::Pointwise(name, numbers, used) => {
                    let numbers: Vec<u32> = numbers.iter().map(|&number| number as u32).collect();
                    let addresses: Vec<_> = used.iter().map(|&at| buffers[at].address(0)).collect();
                    // SAFETY: the caller's promise.
                    unsafe { self.kernels.launch(name, &numbers, &addresses) }
                }
            })
        };
        // cuFFT finishes setting up in its first run, which a capture would not allow.
        enqueue()?;
        let graph = gpu.capture(|| (0..repetitions).try_for_each(|_| enqueue()))?;
        // SAFETY: the plans and the buffers were made before the graph, so they outlive it.
        let launch = || unsafe { graph.launch() };
        let microseconds = median_microseconds(|| {
            // Work that is already under way hides the time that the host takes to launch.
            launch()?;
            Ok(gpu.time(launch)? / repetitions)
        })?;
        Ok((microseconds, Output(buffers.pop().expect("there is an output"))))
    }
}

impl Output {
    pub fn download(&self, bytes: Range<usize>) -> Result<Vec<u8>> {
        self.0.download(bytes)
    }
}
