//! A pipeline on an application's device.

use std::fmt;

use prismfft_exec::Job;
use prismfft_plan::{Choices, Pipeline, Result, Role};

use super::{Binder, Context, Plan};
use crate::tuning::{Report, Tuner};

/// A compiled [`Pipeline`], to be bound to any number of buffers and textures. It prints its passes,
/// and what was fused into each.
#[derive(Clone, Debug)]
pub struct PipelinePlan(Plan);

impl Context {
    /// See [`crate::Device::plan_pipeline`].
    pub fn plan_pipeline(&self, pipeline: &Pipeline) -> Result<PipelinePlan> {
        self.plan_job(Job::pipeline(pipeline, &Choices::default())?).map(PipelinePlan)
    }

    /// See [`crate::Device::plan_pipeline_async`].
    pub fn plan_pipeline_async(
        &self,
        pipeline: &Pipeline,
    ) -> impl Future<Output = Result<PipelinePlan>> + use<> {
        let pipeline = pipeline.clone();
        self.in_background(move |context| context.plan_pipeline(&pipeline))
    }

    /// See [`crate::Device::tune_pipeline`].
    pub fn tune_pipeline(&self, pipeline: &Pipeline, tuner: Tuner<'_>) -> Result<Report> {
        prismfft_exec::tuning::tune(&self.0, &Job::pipeline(pipeline, &Choices::default())?, tuner)
    }
}

impl PipelinePlan {
    /// Starts a binding. See [`Plan::bind`] for what buffers need.
    pub fn binder(&self) -> Binder<'_, Self> {
        Binder::new(&self.0)
    }

    /// See [`crate::Plan::is_tuned`].
    pub fn is_tuned(&self) -> bool {
        self.0.is_tuned()
    }

    /// The size of a buffer for an input, or for each of its planes; 0 for a texture.
    pub fn input_bytes(&self, name: &str) -> Result<u64> {
        Ok(self.0.bytes(self.job().slot(Role::Input, name)?))
    }

    /// The size of a buffer for an output, or for each of its planes; 0 for a texture.
    pub fn output_bytes(&self, name: &str) -> Result<u64> {
        Ok(self.0.bytes(self.job().slot(Role::Output, name)?))
    }

    /// See [`crate::PipelinePlan::output_shape`].
    pub fn output_shape(&self, name: &str) -> Result<Vec<usize>> {
        self.job().output_shape(name)
    }

    /// See [`Plan::scratch_bytes`].
    pub fn scratch_bytes(&self) -> u64 {
        self.0.scratch_bytes()
    }

    /// See [`crate::PipelinePlan::with_parameter`].
    pub fn with_parameter(&self, name: &str, value: f64) -> Result<Self> {
        self.0.0.with_job(self.job().with_parameter(name, value)?).map(Plan).map(Self)
    }

    /// See [`crate::PipelinePlan::with_length`].
    pub fn with_length(&self, name: &str, value: usize) -> Result<Self> {
        self.0.0.with_job(self.job().with_length(name, value)?).map(Plan).map(Self)
    }

    /// See [`crate::PipelinePlan::with_batch`].
    pub fn with_batch(&self, batch: usize) -> Result<Self> {
        self.0.with_batch(batch).map(Self)
    }

    /// See [`crate::Plan::with_scratch_limit`].
    pub fn with_scratch_limit(&self, bytes: u64) -> Result<Self> {
        self.0.with_scratch_limit(bytes).map(Self)
    }

    fn job(&self) -> &Job {
        self.0.0.job()
    }
}

impl fmt::Display for PipelinePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
