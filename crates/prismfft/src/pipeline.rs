//! A pipeline that is ready to run.

use std::fmt;

use prismfft_exec::Job;
use prismfft_plan::{Choices, Pipeline, Result, Role};

use crate::tuning::{Report, Tuner};
use crate::{Buffer, Device, DeviceCall, Element, HostCall, Plan};

/// A [`Pipeline`] compiled for a device, by [`Device::plan_pipeline`].
///
/// Like a [`Plan`] it is immutable, cheap to clone and safe to share between threads. It prints its
/// passes, and what was fused into each.
///
/// ```
/// use prismfft::{Device, Pipeline};
///
/// // The power in each of 8 frames, by way of their spectra.
/// let job = Pipeline::new();
/// let bins = job.input::<f32>("frames", [8, 64]).fft([1]);
/// job.output("power", bins.squared_abs().sum([1]) * job.parameter("gain"));
///
/// let device = Device::auto()?;
/// let plan = device.plan_pipeline(&job)?;
/// let frames = device.upload(&[1.0f32; 8 * 64])?;
/// let mut power = device.buffer::<f32>(plan.output_len("power")?)?;
/// let call = plan.device_call().input("frames", &frames).output("power", &mut power);
/// call.parameter("gain", 1.0 / 64.0).run()?;
/// assert!(power.download()?.iter().all(|power| (power - 64.0).abs() < 1e-3));
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone)]
pub struct PipelinePlan(pub(crate) Plan);

impl Device {
    /// Reports a pipeline's first mistake, or divides it into passes and compiles their kernels.
    pub fn plan_pipeline(&self, pipeline: &Pipeline) -> Result<PipelinePlan> {
        self.plan_job(Job::pipeline(pipeline, &Choices::default())?).map(PipelinePlan)
    }

    /// [`plan_async`](Self::plan_async) for a pipeline.
    pub fn plan_pipeline_async(
        &self,
        pipeline: &Pipeline,
    ) -> impl Future<Output = Result<PipelinePlan>> + use<> {
        let pipeline = pipeline.clone();
        self.in_background(move |device| device.plan_pipeline(&pipeline))
    }

    /// [`tune`](Self::tune) for a pipeline, which is timed with each parameter at 1.
    pub fn tune_pipeline(&self, pipeline: &Pipeline, tuner: Tuner<'_>) -> Result<Report> {
        let job = Job::pipeline(pipeline, &Choices::default())?;
        self.device_for(&job).engine.tune(&job, tuner)
    }
}

impl PipelinePlan {
    /// Starts a run on slices. A batch may be far larger than the device's memory.
    pub fn host_call(&self) -> HostCall<'_, Self> {
        HostCall::new(&self.0)
    }

    /// Runs a pipeline of one input and one output on slices.
    pub fn run<I: Element, O: Element>(&self, input: &[I], output: &mut [O]) -> Result<()> {
        self.0.run(input, output)
    }

    /// Enqueues a pipeline of one input and one output on buffers.
    pub fn run_on<I: Element, O: Element>(
        &self,
        input: &Buffer<I>,
        output: &mut Buffer<O>,
    ) -> Result<()> {
        self.0.run_on(input, output)
    }

    /// Starts a run on buffers.
    pub fn device_call(&self) -> DeviceCall<'_, Self> {
        DeviceCall::new(&self.0)
    }

    /// See [`Plan::device`].
    pub fn device(&self) -> &Device {
        self.0.device()
    }

    /// See [`Plan::is_tuned`].
    pub fn is_tuned(&self) -> bool {
        self.0.is_tuned()
    }

    /// The elements that an input must hold, offset and gaps included.
    pub fn input_len(&self, name: &str) -> Result<usize> {
        Ok(self.0.job().len(self.0.job().slot(Role::Input, name)?))
    }

    /// The elements that an output must hold, offset and gaps included.
    pub fn output_len(&self, name: &str) -> Result<usize> {
        Ok(self.0.job().len(self.0.job().slot(Role::Output, name)?))
    }

    /// The shape of an output, for the batch and the lengths that this plan has.
    pub fn output_shape(&self, name: &str) -> Result<Vec<usize>> {
        self.0.job().output_shape(name)
    }

    /// See [`Plan::scratch_bytes`].
    pub fn scratch_bytes(&self) -> usize {
        self.0.scratch_bytes()
    }

    /// The same kernels, with a value for the runs that give this parameter none.
    pub fn with_parameter(&self, name: &str, value: f64) -> Result<Self> {
        self.0.with_job(self.0.job().with_parameter(name, value)?).map(Self)
    }

    /// The same kernels, with a value for a [variable length](Pipeline::length). Without one, that
    /// is the most that it can be.
    pub fn with_length(&self, name: &str, value: usize) -> Result<Self> {
        self.0.with_job(self.0.job().with_length(name, value)?).map(Self)
    }

    /// The same kernels on only the first `batch` items.
    ///
    /// The items are the indices of axis 0 of the first output, and of any other that is as long. No
    /// transform may mix them. An input is shortened too, unless every item needs all of it. The
    /// strides stay as they were planned.
    pub fn with_batch(&self, batch: usize) -> Result<Self> {
        self.0.with_batch(batch).map(Self)
    }

    /// See [`Plan::with_scratch_limit`].
    pub fn with_scratch_limit(&self, bytes: usize) -> Result<Self> {
        self.0.with_scratch_limit(bytes).map(Self)
    }
}

impl fmt::Display for PipelinePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for PipelinePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PipelinePlan").field("device", self.device()).finish_non_exhaustive()
    }
}
