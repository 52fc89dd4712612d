//! Convolution on an application's device.

use std::fmt;
use std::sync::Arc;

use backend::wgpu;
use prismfft_exec::{Job, of_filter};
use prismfft_plan::{Choices, Convolution, Halves, Result};

use super::{Binder, BoundPlan, Context, Operand, Plan, backend};

/// A compiled convolution and its filter's spectrum, which clones and bindings share.
///
/// The filter is all zeros until a [`bind_filter`](Self::bind_filter) has been recorded and run.
#[derive(Clone)]
pub struct ConvolutionPlan {
    signal: Plan,
    filter: Plan,
    spectrum: wgpu::Buffer,
}

impl Context {
    /// Checks a description, chooses its padded lengths or blocks, and compiles its kernels.
    pub fn plan_convolution(&self, convolution: &Convolution) -> Result<ConvolutionPlan> {
        let (executor, choices) = (&self.0, Choices::default());
        let halves = Halves::new(convolution, Some(executor.target()), &choices)?;
        let filter = self.plan(&halves.filter)?;
        let spectrum = executor.allocate(filter.output_bytes(), "prismfft filter spectrum")?;
        let job = Job::new(&halves.signal, &choices)?.with_filter(Arc::new(spectrum.clone()));
        let signal = Plan(prismfft_exec::Plan::for_buffers(executor, job)?);
        Ok(ConvolutionPlan { signal, filter, spectrum })
    }
}

impl ConvolutionPlan {
    /// Binds the transform that replaces the filter. Record it whenever there is a new one.
    pub fn bind_filter<'a>(&self, filter: impl Into<Operand<'a>>) -> Result<BoundPlan> {
        self.filter.bind(filter.into(), self.spectrum.slice(..)).map_err(of_filter)
    }

    /// See [`Plan::bind`].
    pub fn bind<'a>(
        &self,
        signal: impl Into<Operand<'a>>,
        output: impl Into<Operand<'a>>,
    ) -> Result<BoundPlan> {
        self.signal.bind(signal, output)
    }

    /// See [`Plan::binder`]. The input is the signal.
    pub fn binder(&self) -> Binder<'_> {
        self.signal.binder()
    }

    /// See [`Plan::input_bytes`].
    pub fn input_bytes(&self) -> u64 {
        self.signal.input_bytes()
    }

    /// See [`Plan::output_bytes`].
    pub fn output_bytes(&self) -> u64 {
        self.signal.output_bytes()
    }

    /// See [`Plan::scratch_bytes`].
    pub fn scratch_bytes(&self) -> u64 {
        self.signal.scratch_bytes()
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
