//! Planning on an application's device.

use std::fmt;

use backend::{Wgpu, wgpu};
use prismfft_exec::{Backend, Executor, Job};
use prismfft_plan::{Choices, Result, Slot, Transform};

use super::{Binder, BoundPlan, Operand, backend};
use crate::tuning::{Overrides, Report, Tuner, Tuning};

/// prismfft on an application's device. Clones are cheap, and share kernels and tables.
///
/// It plans within the limits and features that the device was created with. It never replaces the
/// device's error or loss handlers, and its own errors do not reach them.
#[derive(Clone)]
pub struct Context(pub(super) Executor<Wgpu>);

impl Context {
    /// Works on this device and its queue.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        Self::on(Wgpu::new(device, queue))
    }

    /// Like [`new`](Self::new), and creates every pipeline through the application's cache.
    pub fn with_pipeline_cache(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        cache: &wgpu::PipelineCache,
    ) -> Result<Self> {
        Self::on(Wgpu::new(device, queue).with_pipeline_cache(cache)?)
    }

    fn on(backend: Wgpu) -> Result<Self> {
        backend.check_queue()?;
        let target = backend.target();
        Ok(Self(Executor::new(backend, target)))
    }

    /// Checks a description, compiles its kernels, and submits the upload of its tables.
    pub fn plan(&self, transform: &Transform) -> Result<Plan> {
        self.plan_job(Job::new(transform, &Choices::default())?)
    }

    pub(super) fn plan_job(&self, job: Job) -> Result<Plan> {
        prismfft_exec::GpuPlan::for_buffers(&self.0, job).map(Plan)
    }

    /// [`plan`](Self::plan), for [callbacks](crate::Callbacks::wgsl) whose `@group(1)` has this
    /// layout. Each binding then takes a [`callback_group`](Binder::callback_group).
    pub fn plan_with_callback_layout(
        &self,
        transform: &Transform,
        layout: &wgpu::BindGroupLayout,
    ) -> Result<Plan> {
        self.with_callback_layout(layout).plan(transform)
    }

    pub(super) fn with_callback_layout(&self, layout: &wgpu::BindGroupLayout) -> Self {
        // Kernels are cached by their code, which does not tell one layout from another.
        Self(self.0.on_backend(self.0.backend().with_callback_layout(layout)))
    }

    /// See [`crate::Device::plan_async`].
    pub fn plan_async(&self, transform: &Transform) -> impl Future<Output = Result<Plan>> + use<> {
        let transform = transform.clone();
        self.in_background(move |context| context.plan(&transform))
    }

    pub(super) fn in_background<P, F>(&self, plan: F) -> impl Future<Output = Result<P>> + use<P, F>
    where
        P: Send + 'static,
        F: FnOnce(&Self) -> Result<P> + Send + 'static,
    {
        let context = self.clone();
        let plan = prismfft_exec::Threads::Planning.start(move || plan(&context));
        let browsers_fence = cfg!(target_family = "wasm").then(|| self.0.backend().fence());
        crate::plan::once_compiled(plan, browsers_fence)
    }

    /// See [`crate::Device::tune`]. Timings are finer with the feature `TIMESTAMP_QUERY`.
    pub fn tune(&self, transform: &Transform, tuner: Tuner<'_>) -> Result<Report> {
        prismfft_exec::tuning::tune(&self.0, &Job::new(transform, &Choices::default())?, tuner)
    }

    /// See [`crate::Device::export_tuning`].
    pub fn export_tuning(&self) -> Tuning {
        self.0.export_tuning()
    }

    /// See [`crate::Device::import_tuning`].
    pub fn import_tuning(&self, tuning: &Tuning) {
        self.0.import_tuning(tuning);
    }

    /// See [`crate::Device::with_overrides`].
    pub fn with_overrides(&self, overrides: Overrides) -> Result<Self> {
        self.0.with_overrides(overrides).map(Self)
    }
}

/// A compiled transform, to be bound to any number of buffers. It prints its passes.
#[derive(Clone)]
pub struct Plan(pub(super) prismfft_exec::GpuPlan<Wgpu>);

impl Plan {
    /// Checks two disjoint ranges of buffers, or [textures](Operand), and prepares all that recording needs.
    ///
    /// Buffers need the usage `STORAGE`. A range may start at any element, whatever the device's
    /// alignment for bindings, but packed real data moves in pairs and needs an even one.
    pub fn bind<'a>(
        &self,
        input: impl Into<Operand<'a>>,
        output: impl Into<Operand<'a>>,
    ) -> Result<BoundPlan> {
        self.binder().input(input.into()).output(output.into()).bind()
    }

    /// [`bind`](Self::bind) for an [in-place](Transform::in_place) plan.
    pub fn bind_in_place(&self, data: wgpu::BufferSlice<'_>) -> Result<BoundPlan> {
        self.binder().output(data).bind()
    }

    /// Starts any binding, such as one of planar data or with the caller's scratch.
    pub fn binder(&self) -> Binder<'_> {
        Binder::new(self)
    }

    /// The description that was planned.
    pub fn transform(&self) -> &Transform {
        self.0
            .job()
            .transform()
            .expect("pipelines and convolutions never hand out their inner plans")
    }

    /// See [`crate::Plan::is_tuned`].
    pub fn is_tuned(&self) -> bool {
        self.0.is_tuned()
    }

    /// The size of a buffer for the input, or for each of its planes; 0 for a texture.
    pub fn input_bytes(&self) -> u64 {
        self.bytes(Slot::INPUT)
    }

    /// The size of a buffer for the output, or for each of its planes; 0 for a texture.
    pub fn output_bytes(&self) -> u64 {
        self.bytes(Slot::OUTPUT)
    }

    pub(super) fn bytes(&self, slot: Slot) -> u64 {
        self.0.job().bytes(slot).next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT)
    }

    /// Whether its kernels are [shared](crate::Kernels) with other shapes.
    pub fn is_shared(&self) -> bool {
        self.0.is_shared()
    }

    /// The scratch memory that a binding uses. The plan itself holds none.
    pub fn scratch_bytes(&self) -> u64 {
        self.0.scratch_bytes()
    }

    /// See [`crate::Plan::inverse`].
    pub fn inverse(&self) -> Result<Self> {
        let job = self.0.job().inverse()?;
        prismfft_exec::GpuPlan::for_buffers(self.0.executor(), job).map(Self)
    }

    /// See [`crate::Plan::with_scale`].
    pub fn with_scale(&self, scale: f64) -> Result<Self> {
        self.0.with_job(self.0.job().with_scale(scale)?).map(Self)
    }

    /// See [`crate::Plan::with_batch`].
    pub fn with_batch(&self, batch: usize) -> Result<Self> {
        self.0.with_job(self.0.job().with_batch(batch)?).map(Self)
    }

    /// See [`crate::Plan::with_scratch_limit`].
    pub fn with_scratch_limit(&self, bytes: u64) -> Result<Self> {
        self.0.with_job(self.0.job().with_scratch_limit(bytes)).map(Self)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plan").field(&format_args!("{}", self.0.job())).finish()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}
