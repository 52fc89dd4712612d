//! Convolution of an endless signal, a block at a time.

use std::fmt;
use std::iter::zip;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use prismfft_cpu::Run;
use prismfft_exec::{check_host_memory, zeroed};
use prismfft_plan::{Error, Pipeline, Precision, Result, Role};

use super::{convolve_block, partition};
use crate::engine::host_bytes;
use crate::{Buffer, Device, PipelinePlan, Real};

/// Convolves channels of sound with long responses, with no delay beyond the block itself. Its state
/// stays on the device.
///
/// On the `cpu` device, [`process`](Self::process) and [`reset`](Self::reset) allocate nothing and take
/// no lock, so an audio thread may call them.
///
/// ```
/// use prismfft::{Device, signal::Convolver};
///
/// // An echo after 100 samples, on two channels.
/// let mut echo = [0.0f32; 101];
/// (echo[0], echo[100]) = (1.0, 0.5);
/// let mut convolver = Convolver::new(&Device::open("cpu")?, &[echo], 2, 64)?;
///
/// let mut output = [0.0; 2 * 64];
/// convolver.process(&[1.0; 2 * 64], &mut output)?;
/// convolver.process(&[0.0; 2 * 64], &mut output)?;
/// assert!(output[35].abs() < 1e-6 && (output[36] - 0.5).abs() < 1e-6);
/// # Ok::<(), prismfft::Error>(())
/// ```
pub struct Convolver<T: Real> {
    plan: PipelinePlan,
    /// The spectra of the responses, cut into blocks: this is uniformly partitioned convolution.
    partitions: Buffer<Complex<T>>,
    /// The state, and room for the next.
    states: [Buffer<Complex<T>>; 2],
    /// The samples in a block of all channels.
    samples: usize,
    slices: Slices<T>,
}

/// What [`Convolver::process`] needs to work on slices.
enum Slices<T> {
    /// The pipeline on one thread, and its working memory.
    Host(prismfft_cpu::CpuPlan, Vec<f64>),
    /// Room for the block and for its result.
    Device([Buffer<T>; 2]),
}

impl<T: Real> Convolver<T> {
    /// Takes one response for all channels, or one for each. They may differ in length.
    ///
    /// A block is `block` samples of each channel, one channel after another. Its cost grows with the
    /// longest response, so fewer and longer blocks are cheaper.
    pub fn new(
        device: &Device,
        responses: &[impl AsRef<[T]>],
        channels: usize,
        block: usize,
    ) -> Result<Self> {
        let (count, taps) =
            (responses.len(), responses.iter().map(|each| each.as_ref().len()).max().unwrap_or(0));
        let refuse = |reason| Err(Error::InvalidNode { node: "the convolver".into(), reason });
        if channels == 0 || ![1, channels].contains(&count) {
            return refuse(format!(
                "{count} responses do not suit {channels} channels: give one for all, or one for each"
            ));
        } else if T::PRECISION == Precision::F16 {
            return refuse("it takes f32 or f64, since f16 cannot hold its sums".into());
        }
        let prepare =
            device.plan_pipeline(&Pipeline::of::<T>([count, taps], |h| partition(h, block)))?;
        let (job, shape) = (Pipeline::new(), prepare.output_shape("y")?);
        let (y, next) = convolve_block(
            job.input::<T>("x", [channels, block]),
            job.input::<Complex<T>>("partitions", shape.clone()),
            job.input::<Complex<T>>("state", [channels, shape[1], shape[2]]),
        );
        job.output("y", y);
        job.output("next", next);
        let plan = device.plan_pipeline(&job)?;

        let (device, samples) = (plan.device(), channels * block);
        let mut packed = zeroed::<T>(count * taps)?;
        zip(packed.chunks_mut(taps), responses)
            .for_each(|(row, h)| row[..h.as_ref().len()].copy_from_slice(h.as_ref()));
        let mut partitions = device.buffer(prepare.output_len("y")?)?;
        prepare.run_on(&device.upload(&packed)?, &mut partitions)?;
        let slices = match device.engine.target() {
            Some(_) => Slices::Device([device.buffer(samples)?, device.buffer(samples)?]),
            None => {
                let plan = prismfft_cpu::CpuPlan::new(&job.graph()?, 1)?;
                check_host_memory(plan.missing_table_bytes())?;
                let workspace = zeroed(plan.working_len())?;
                Slices::Host(plan, workspace)
            }
        };
        let len = plan.output_len("next")?;
        let states = [device.buffer(len)?, device.buffer(len)?];
        let mut convolver = Self { plan, partitions, states, samples, slices };
        convolver.reset().map(|()| convolver)
    }

    /// Convolves the next block.
    pub fn process(&mut self, input: &[T], output: &mut [T]) -> Result<()> {
        self.check([input.len(), output.len()])?;
        match &mut self.slices {
            Slices::Device([x, y]) => {
                x.upload(input)?;
                enqueue(&self.plan, &self.partitions, &mut self.states, x, y)?;
                y.download_into(output)?;
            }
            Slices::Host(plan, workspace) => {
                let [state, next] = &mut self.states;
                let [partitions, state, next] = [&mut self.partitions, state, next]
                    .map(|buffer| host_bytes(&mut *buffer.memory).expect("it is the CPU's"));
                // These are in the order in which the pipeline declares them.
                let inputs = &zip(
                    (0..).map(|n| Role::Input.slot(n)),
                    [cast_slice(input), &*partitions, &*state],
                )
                .collect();
                let outputs =
                    &mut zip((0..).map(|n| Role::Output.slot(n)), [cast_slice_mut(output), next])
                        .collect();
                plan.run(
                    Run { inputs, outputs, parameters: &[], lengths: &[], batch: None, threads: 1 },
                    workspace,
                );
            }
        }
        self.states.swap(0, 1);
        Ok(())
    }

    /// Enqueues the convolution of the next block, and returns without waiting for it.
    pub fn process_on(&mut self, input: &Buffer<T>, output: &mut Buffer<T>) -> Result<()> {
        self.check([input.len(), output.len()])?;
        enqueue(&self.plan, &self.partitions, &mut self.states, input, output)?;
        self.states.swap(0, 1);
        Ok(())
    }

    /// Forgets all blocks so far.
    pub fn reset(&mut self) -> Result<()> {
        let state = &mut self.states[0];
        match host_bytes(&mut *state.memory) {
            Some(bytes) => bytes.fill(0),
            None => state.upload(&zeroed(state.len())?)?,
        }
        Ok(())
    }

    /// Where it runs: the CPU, if `auto` sent f64 there.
    pub fn device(&self) -> &Device {
        self.plan.device()
    }

    /// Fails unless both are exactly a block long: a longer slice would lose samples from the stream.
    fn check(&self, lens: [usize; 2]) -> Result<()> {
        zip(["input", "output"], lens).try_for_each(|(operand, len)| match len.cmp(&self.samples) {
            std::cmp::Ordering::Less => Err(Error::BufferTooShort {
                operand,
                needed: self.samples as u64,
                available: len as u64,
                unit: "elements",
            }),
            _ => Error::check_limit("samples in a block", len as u128, self.samples as u128),
        })
    }
}

fn enqueue<T: Real>(
    plan: &PipelinePlan,
    partitions: &Buffer<Complex<T>>,
    [state, next]: &mut [Buffer<Complex<T>>; 2],
    x: &Buffer<T>,
    y: &mut Buffer<T>,
) -> Result<()> {
    let call =
        plan.device_call().input("x", x).input("partitions", partitions).input("state", state);
    call.output("y", y).output("next", next).run()
}

impl<T: Real> fmt::Debug for Convolver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Convolver").field("device", self.device()).finish_non_exhaustive()
    }
}
