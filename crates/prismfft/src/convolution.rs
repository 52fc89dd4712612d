//! A convolution that is ready to run.

use std::fmt;

use prismfft_exec::Job;
use prismfft_plan::{Choices, Convolution, Precision, Result, Slot};

use crate::{Buffer, Device, DeviceCall, Element, HostCall, Plan};

/// A [`Convolution`] compiled for a device, by [`Device::plan_convolution`].
///
/// It runs once it [has a filter](Self::with_filter). Like a [`Plan`] it is immutable, cheap to clone
/// and safe to share between threads, and it prints its passes.
///
/// ```
/// use prismfft::{Convolution, Device, Mode};
///
/// let convolution = Convolution::real([5], [3]).mode(Mode::Same);
/// let plan = Device::auto()?.plan_convolution(&convolution)?.with_filter(&[1.0f32, 1.0, 1.0])?;
/// let mut sums = [0.0f32; 5];
/// plan.run(&[1.0f32, 2.0, 3.0, 4.0, 5.0], &mut sums)?;
/// assert_eq!(sums.map(f32::round), [3.0, 6.0, 9.0, 12.0, 9.0]);
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone)]
pub struct ConvolutionPlan {
    pub(crate) signal: Plan,
    pub(crate) filter: Plan,
}

impl Device {
    /// Checks a description, chooses its padded lengths or blocks, and compiles its kernels.
    pub fn plan_convolution(&self, convolution: &Convolution) -> Result<ConvolutionPlan> {
        ConvolutionPlan::new(self, convolution, &Choices::default())
    }
}

impl ConvolutionPlan {
    pub(crate) fn new(
        device: &Device,
        convolution: &Convolution,
        choices: &Choices,
    ) -> Result<Self> {
        // If the device lacks f64, the plan goes to the CPU or is refused, so its target does not count.
        let is_double = convolution.get_precision() == Precision::F64;
        let chosen_for = device.engine.target().filter(|target| target.limits.f64 || !is_double);
        let [filter, signal] = Job::convolution(convolution, chosen_for, choices)?;
        Ok(Self { signal: device.plan_job(signal)?, filter: device.plan_job(filter)? })
    }

    /// The same kernels with this filter, whose spectrum is computed now and stays on the device.
    pub fn with_filter<T: Element>(&self, filter: &[T]) -> Result<Self> {
        let plan = self.with_filter_on(&self.device().upload(filter)?)?;
        // After the wait, the caller's own HIP streams may read the spectrum. A browser cannot wait.
        if cfg!(target_family = "wasm") { Ok(plan) } else { self.device().wait().map(|()| plan) }
    }

    /// [`with_filter`](Self::with_filter) for a filter that is on the device. It does not wait.
    pub fn with_filter_on<T: Element>(&self, filter: &Buffer<T>) -> Result<Self> {
        self.with_spectrum(|spectrum| {
            self.filter.device_call().input(filter).untyped(Slot::OUTPUT, spectrum).run()
        })
    }

    /// The same kernels with a new buffer for the filter's spectrum, which `fill` computes.
    pub(crate) fn with_spectrum(
        &self,
        fill: impl FnOnce(&Buffer<u8>) -> Result<()>,
    ) -> Result<Self> {
        let spectrum = self.device().buffer(self.filter.job().bytes(Slot::OUTPUT) as usize)?;
        fill(&spectrum)?;
        let held = [(Job::SPECTRUM, spectrum.into())].into_iter().collect();
        Ok(self.with_signal(Plan { held, ..self.signal.clone() }))
    }

    /// Convolves a slice into another. A batch may be far larger than the device's memory.
    pub fn run<T: Element>(&self, signal: &[T], output: &mut [T]) -> Result<()> {
        self.signal.run(signal, output)
    }

    /// [`run`](Self::run), without blocking while the GPU works.
    pub async fn run_async<T: Element>(&self, signal: &[T], output: &mut [T]) -> Result<()> {
        self.signal.run_async(signal, output).await
    }

    /// Enqueues the convolution of a buffer into another, and returns without waiting for it.
    pub fn run_on<T: Element>(&self, signal: &Buffer<T>, output: &mut Buffer<T>) -> Result<()> {
        self.signal.run_on(signal, output)
    }

    /// Starts any run on slices, such as one whose steps change the type of the elements. The input is the signal.
    pub fn host_call(&self) -> HostCall<'_> {
        self.signal.host_call()
    }

    /// Starts any run on buffers. The input is the signal.
    pub fn device_call(&self) -> DeviceCall<'_> {
        self.signal.device_call()
    }

    /// See [`Plan::device`].
    pub fn device(&self) -> &Device {
        self.signal.device()
    }

    /// The elements that the signal must hold, offset and gaps included.
    pub fn input_len(&self) -> usize {
        self.signal.input_len()
    }

    /// The elements that the output must hold, offset and gaps included.
    pub fn output_len(&self) -> usize {
        self.signal.output_len()
    }

    /// Whether its kernels are [shared](crate::Kernels) with other shapes.
    pub fn is_shared(&self) -> bool {
        self.signal.is_shared()
    }

    /// See [`Plan::scratch_bytes`].
    pub fn scratch_bytes(&self) -> usize {
        self.signal.scratch_bytes()
    }

    /// The same kernels and filter, with the result multiplied by a finite factor.
    pub fn with_scale(&self, scale: f64) -> Result<Self> {
        Ok(self.with_signal(self.signal.with_scale(scale)?))
    }

    /// See [`Plan::with_batch`].
    pub fn with_batch(&self, batch: usize) -> Result<Self> {
        Ok(self.with_signal(self.signal.with_batch(batch)?))
    }

    /// See [`Plan::with_scratch_limit`].
    pub fn with_scratch_limit(&self, bytes: usize) -> Result<Self> {
        Ok(self.with_signal(self.signal.with_scratch_limit(bytes)?))
    }

    fn with_signal(&self, signal: Plan) -> Self {
        Self { signal, filter: self.filter.clone() }
    }
}

impl fmt::Display for ConvolutionPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.signal.fmt(f)
    }
}

impl fmt::Debug for ConvolutionPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConvolutionPlan").field("device", self.device()).finish_non_exhaustive()
    }
}
