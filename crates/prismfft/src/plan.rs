//! A transform that is ready to run.

use std::fmt;
use std::sync::Arc;

use prismfft_exec::{Fence, Job, Waiting};
use prismfft_plan::{Operands, Result, Slot, Transform};

use crate::engine::Runner;
use crate::{Buffer, Device, DeviceCall, Element, HostCall};

/// A [`Transform`] compiled for a device, by [`Device::plan`].
///
/// A plan is immutable: clones are cheap, and any number of threads may run it at once. It prints
/// its passes. Slices and buffers may be longer than it needs; what it does not describe is left
/// unchanged.
///
/// ```
/// use prismfft::{Complex32, Device, Transform};
///
/// let device = Device::auto()?;
/// let plan = device.plan(&Transform::rfft([10, 400]).axes([1]))?;
/// let samples = vec![1.0f32; plan.input_len()];
/// let mut spectrum = vec![Complex32::ZERO; plan.output_len()];
/// plan.run(&samples, &mut spectrum)?;
/// assert!((spectrum[0].re - 400.0).abs() < 1e-3);
///
/// // The way back, for the first three frames only, with data that stays on the device.
/// let inverse = plan.inverse()?.with_batch(3)?;
/// let mut frames = device.buffer::<f32>(inverse.output_len())?;
/// inverse.run_on(&device.upload(&spectrum)?, &mut frames)?;
/// assert!(frames.download()?.iter().all(|sample| (sample - 1.0).abs() < 1e-5));
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone)]
pub struct Plan {
    pub(crate) device: Device,
    pub(crate) runner: Arc<dyn Runner>,
    /// The inputs that every run is given, such as a filter's spectrum.
    pub(crate) held: Operands<Arc<Buffer<u8>>>,
}

impl Plan {
    pub(crate) fn new(device: &Device, runner: Arc<dyn Runner>) -> Self {
        Self { device: device.clone(), runner, held: Operands::default() }
    }

    /// Transforms a slice into another. A batch may be far larger than the device's memory.
    pub fn run<I: Element, O: Element>(&self, input: &[I], output: &mut [O]) -> Result<()> {
        self.host_call().input(input).output(output).run()
    }

    /// [`run`](Self::run), without blocking while the GPU works.
    pub async fn run_async<I: Element, O: Element>(
        &self,
        input: &[I],
        output: &mut [O],
    ) -> Result<()> {
        self.host_call().input(input).output(output).run_async().await
    }

    /// Runs an [in-place](Transform::in_place) plan. A real transform takes either of its types.
    pub fn run_in_place<T: Element>(&self, data: &mut [T]) -> Result<()> {
        self.host_call().output(data).run()
    }

    /// Enqueues the transform of a buffer into another, and returns without waiting for it.
    pub fn run_on<I: Element, O: Element>(
        &self,
        input: &Buffer<I>,
        output: &mut Buffer<O>,
    ) -> Result<()> {
        self.device_call().input(input).output(output).run()
    }

    /// Enqueues an [in-place](Transform::in_place) plan, and returns without waiting for it.
    pub fn run_in_place_on<T: Element>(&self, data: &mut Buffer<T>) -> Result<()> {
        self.device_call().output(data).run()
    }

    /// Starts any run on slices, such as one on planar data.
    pub fn host_call(&self) -> HostCall<'_> {
        HostCall::new(self)
    }

    /// Starts any run on buffers, such as one on planar data or with the caller's scratch.
    pub fn device_call(&self) -> DeviceCall<'_> {
        DeviceCall::new(self)
    }

    /// The description that was planned.
    pub fn transform(&self) -> &Transform {
        self.job().transform().expect("pipelines and convolutions never hand out their inner plans")
    }

    /// Where it runs: the CPU, if `auto` sent an f64 transform there.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Whether it follows a [tuning](crate::tuning) result that beat the default.
    pub fn is_tuned(&self) -> bool {
        self.runner.is_tuned()
    }

    /// The elements that the input must hold, offset and gaps included.
    pub fn input_len(&self) -> usize {
        self.job().len(Slot::INPUT)
    }

    /// The elements that the output must hold, offset and gaps included.
    pub fn output_len(&self) -> usize {
        self.job().len(Slot::OUTPUT)
    }

    /// Whether its kernels are [shared](crate::Kernels) with other shapes.
    pub fn is_shared(&self) -> bool {
        self.runner.is_shared()
    }

    /// The scratch memory that a run on buffers uses. The plan itself holds none.
    pub fn scratch_bytes(&self) -> usize {
        usize::try_from(self.runner.scratch_bytes()).unwrap_or(usize::MAX)
    }

    /// The plan of [`Transform::inverse`], with this one's batch and scratch limit. The two share
    /// their tables.
    pub fn inverse(&self) -> Result<Self> {
        self.device.plan_job(self.job().inverse()?)
    }

    /// The same kernels with another [scale](Transform::scale).
    pub fn with_scale(&self, scale: f64) -> Result<Self> {
        self.with_job(self.job().with_scale(scale)?)
    }

    /// The same kernels on only the first `batch` indices of axis 0, which must not be transformed.
    ///
    /// Any number up to the one planned will do. The strides stay as they were planned.
    pub fn with_batch(&self, batch: usize) -> Result<Self> {
        self.with_job(self.job().with_batch(batch)?)
    }

    /// The same kernels, working through the batch in pieces to stay within `bytes` of scratch.
    ///
    /// Fails if one item of the batch needs more.
    pub fn with_scratch_limit(&self, bytes: usize) -> Result<Self> {
        self.with_job(self.job().with_scratch_limit(bytes as u64))
    }

    /// Compiles the kernels of a plan that was only [scheduled](Device::schedule), or waits for the
    /// thread that is doing so.
    #[doc(hidden)]
    pub fn compile(&self) -> Result<()> {
        self.runner.compile()
    }

    pub(crate) fn with_job(&self, job: Job) -> Result<Self> {
        Ok(Self { runner: self.runner.with_job(job)?, ..self.clone() })
    }

    pub(crate) fn job(&self) -> &Job {
        self.runner.job()
    }

    /// What carries out a run, which may have changed the job's parameters.
    pub(crate) fn runner_for(&self, changed: Option<Job>) -> Result<Arc<dyn Runner>> {
        changed.map_or_else(|| Ok(self.runner.clone()), |job| self.runner.with_job(job))
    }
}

/// Waits for a plan and then, in a browser, for a fence. A browser compiles after the call has
/// returned, and reports a failure only there.
pub(crate) async fn once_compiled<P>(
    plan: impl Future<Output = Result<P>>,
    browsers_fence: Option<Result<Fence>>,
) -> Result<P> {
    let plan = plan.await?;
    if let Some(fence) = browsers_fence {
        fence?.wait(Waiting::Yield).await?;
    }
    Ok(plan)
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.runner.fmt(f)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Plan");
        fields.field("device", &self.device).field("job", &format_args!("{}", self.job())).finish()
    }
}
