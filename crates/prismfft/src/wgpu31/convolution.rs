//! Convolution on an application's device.

use std::fmt;
use std::sync::OnceLock;

use backend::wgpu;
use prismfft_exec::{Capacity, Job};
use prismfft_plan::{Choices, Convolution, Element, Result, Slot};

use super::{Binder, BoundPlan, Context, Operand, Plan, backend};

/// A compiled convolution and its filter's spectrum, which its bindings share.
///
/// It can be bound once it has a filter, by [`with_filter`](Self::with_filter) or
/// [`bind_filter`](Self::bind_filter). A plan that is made from another, such as a clone, uses that
/// one's filter until it is given its own.
pub struct ConvolutionPlan {
    signal: Plan,
    filter: Plan,
    own_spectrum: OnceLock<wgpu::Buffer>,
    inherited_spectrum: Option<wgpu::Buffer>,
}

impl Context {
    /// Checks a description, chooses its padded lengths or blocks, and compiles its kernels.
    pub fn plan_convolution(&self, convolution: &Convolution) -> Result<ConvolutionPlan> {
        let [filter, signal] =
            Job::convolution(convolution, Some(self.0.target()), &Choices::default())?;
        let (signal, filter) = (self.plan_job(signal)?, self.plan_job(filter)?);
        Ok(ConvolutionPlan {
            signal,
            filter,
            own_spectrum: OnceLock::new(),
            inherited_spectrum: None,
        })
    }

    /// [`plan_with_callback_layout`](Self::plan_with_callback_layout) for a convolution.
    pub fn plan_convolution_with_callback_layout(
        &self,
        convolution: &Convolution,
        layout: &wgpu::BindGroupLayout,
    ) -> Result<ConvolutionPlan> {
        self.with_callback_layout(layout).plan_convolution(convolution)
    }
}

impl ConvolutionPlan {
    /// The same kernels with this filter. The transform that makes its spectrum is submitted now.
    pub fn with_filter<T: Element>(&self, filter: &[T]) -> Result<Self> {
        let (executor, job) = (self.filter.0.executor(), self.filter.0.job());
        let spectrum = Capacity { bytes: job.bytes(Slot::OUTPUT), element: None };
        job.check(
            &[(Slot::INPUT, Capacity::of::<T>(filter.len())), (Slot::OUTPUT, spectrum)]
                .into_iter()
                .collect(),
        )?;
        self.with_filter_on(
            executor.allocate_constant(bytemuck::cast_slice(filter), "prismfft filter")?.slice(..),
        )
    }

    /// [`with_filter`](Self::with_filter) for a filter that is on the device.
    pub fn with_filter_on<'a>(&self, filter: impl Into<Operand<'a>>) -> Result<Self> {
        let plan = self.clone();
        plan.bind_filter(filter)?.submit().map(|()| plan)
    }

    /// Binds the transform that replaces this plan's filter. Record it before the convolution, and
    /// again whenever there is a new one.
    pub fn bind_filter<'a>(&self, filter: impl Into<Operand<'a>>) -> Result<BoundPlan> {
        let filter = filter.into();
        let bind = |spectrum: &wgpu::Buffer| self.filter.bind(filter, spectrum.slice(..));
        if self.own_spectrum.get().is_none() {
            let spectrum = self
                .filter
                .0
                .executor()
                .allocate(self.filter.output_bytes(), "prismfft filter spectrum")?;
            // A filter that is refused leaves the plan as it was.
            bind(&spectrum)?;
            self.own_spectrum.get_or_init(|| spectrum);
        }
        bind(self.own_spectrum.wait())
    }

    fn spectrum(&self) -> Option<&wgpu::Buffer> {
        self.own_spectrum.get().or(self.inherited_spectrum.as_ref())
    }

    /// See [`Plan::bind`].
    pub fn bind<'a>(
        &self,
        signal: impl Into<Operand<'a>>,
        output: impl Into<Operand<'a>>,
    ) -> Result<BoundPlan> {
        self.binder().input(signal.into()).output(output.into()).bind()
    }

    /// See [`Plan::binder`]. The input is the signal.
    pub fn binder(&self) -> Binder<'_> {
        let spectrum = self.spectrum().into_iter();
        spectrum
            .fold(self.signal.binder(), |binder, bins| binder.set(Job::SPECTRUM, bins.slice(..)))
    }

    /// See [`Plan::input_bytes`].
    pub fn input_bytes(&self) -> u64 {
        self.signal.input_bytes()
    }

    /// See [`Plan::output_bytes`].
    pub fn output_bytes(&self) -> u64 {
        self.signal.output_bytes()
    }

    /// Whether its kernels are [shared](crate::Kernels) with other shapes.
    pub fn is_shared(&self) -> bool {
        self.signal.is_shared()
    }

    /// See [`Plan::scratch_bytes`].
    pub fn scratch_bytes(&self) -> u64 {
        self.signal.scratch_bytes()
    }

    /// See [`crate::ConvolutionPlan::with_scale`].
    pub fn with_scale(&self, scale: f64) -> Result<Self> {
        Ok(self.with_signal(self.signal.with_scale(scale)?))
    }

    /// See [`crate::Plan::with_batch`].
    pub fn with_batch(&self, batch: usize) -> Result<Self> {
        Ok(self.with_signal(self.signal.with_batch(batch)?))
    }

    /// See [`crate::Plan::with_scratch_limit`].
    pub fn with_scratch_limit(&self, bytes: u64) -> Result<Self> {
        Ok(self.with_signal(self.signal.with_scratch_limit(bytes)?))
    }

    fn with_signal(&self, signal: Plan) -> Self {
        let (filter, inherited_spectrum) = (self.filter.clone(), self.spectrum().cloned());
        Self { signal, filter, own_spectrum: OnceLock::new(), inherited_spectrum }
    }
}

impl Clone for ConvolutionPlan {
    fn clone(&self) -> Self {
        self.with_signal(self.signal.clone())
    }
}

impl fmt::Display for ConvolutionPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.signal.fmt(f)
    }
}

impl fmt::Debug for ConvolutionPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConvolutionPlan").finish_non_exhaustive()
    }
}
