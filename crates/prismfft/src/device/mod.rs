//! Where transforms run.

mod info;
pub(crate) mod select;
mod tuning;

use std::any::Any;
use std::fmt;
use std::num::NonZero;
use std::sync::Arc;

use bytemuck::Pod;
pub use info::DeviceInfo;
use prismfft_exec::{Job, Waiting};
use prismfft_plan::{Choices, Error, Precision, Profile, Result, Target, Transform};
pub use select::devices;

use crate::engine::Engine;
use crate::{Buffer, Plan};

/// A GPU, or the CPU in its place. Clones are cheap, and share kernels, tables and buffers.
///
/// ```
/// let device = prismfft::Device::auto()?;
/// println!("running on {}", device.info());
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    pub(crate) engine: Arc<dyn Engine>,
    info: Arc<DeviceInfo>,
    /// Shared by all handles that may use one another's buffers.
    identity: Arc<dyn Any + Send + Sync>,
    /// Where `auto` sends double precision if the engine has none.
    f64_fallback: Option<Arc<Device>>,
}

impl Device {
    fn new(engine: Arc<dyn Engine>, info: DeviceInfo) -> Self {
        Self { engine, info: Arc::new(info), identity: Arc::new(()), f64_fallback: None }
    }

    /// An application's wgpu device. All that are made from one executor can use each other's buffers.
    #[cfg(any(feature = "wgpu30", feature = "wgpu31"))]
    pub(crate) fn of_application<B: prismfft_exec::Backend>(
        executor: &prismfft_exec::Executor<B>,
        adapter: prismfft_exec::Adapter,
    ) -> Self {
        let info = DeviceInfo { name: "wgpu".into(), adapter };
        Self { identity: executor.identity(), ..Self::new(Arc::new(executor.clone()), info) }
    }

    /// [Opens](Self::open) the device that the environment variable `PRISMFFT_DEVICE` names, or
    /// `auto` if it is unset.
    pub fn auto() -> Result<Self> {
        let name = std::env::var_os("PRISMFFT_DEVICE").filter(|name| !name.is_empty());
        Self::open(&name.unwrap_or_else(|| "auto".into()).to_string_lossy())
    }

    /// Opens a device by name. Only `auto` ever falls back to another.
    ///
    /// | name | device |
    /// |---|---|
    /// | `auto` | the best GPU, else the CPU; the CPU also takes f64 plans if the GPU has no f64 |
    /// | `wgpu`, `wgpu:N` | Vulkan, Metal or DX12, even if the driver is software |
    /// | `hip`, `hip:N` | ROCm or CUDA |
    /// | `cpu` | the host, through rustfft |
    /// | `interpreter` | the GPU kernels on the host, with every memory access checked |
    ///
    /// It [imports](Self::import_tuning) the file that the environment variable `PRISMFFT_TUNING`
    /// names. HIP kernels are cached in the user's cache folder, unless
    /// `PRISMFFT_KERNEL_CACHE` names another or is `off`.
    pub fn open(name: &str) -> Result<Self> {
        prismfft_exec::block_on(Self::open_async(name))
    }

    /// [`open`](Self::open) for a browser, where `auto` and `wgpu` must wait for its answer.
    pub async fn open_async(name: &str) -> Result<Self> {
        select::open(name).await?.with_environment()
    }

    /// Which device this is.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// This device, held to a profile's limits as well as its own.
    ///
    /// The interpreter takes the profile as it is, and the CPU has no such limits. The two handles
    /// can use each other's buffers.
    #[must_use]
    pub fn limited_to(&self, profile: Profile) -> Self {
        let profile = Target::from(profile);
        match self.engine.target() {
            Some(_) if self.info.name == select::INTERPRETER => self.with_target(profile),
            Some(own) => self.with_target(own.lowered_to(&profile.limits)),
            None => self.clone(),
        }
    }

    /// This device, with at most so many threads for each run on the CPU. By default large work takes
    /// every core. The result is the same with any number.
    #[must_use]
    pub fn with_threads(&self, threads: NonZero<usize>) -> Self {
        let engine = self.engine.with_threads(threads).unwrap_or_else(|| self.engine.clone());
        let f64_fallback =
            self.f64_fallback.as_ref().map(|cpu| Arc::new(cpu.with_threads(threads)));
        Self { engine, f64_fallback, ..self.clone() }
    }

    pub(crate) fn with_target(&self, target: Target) -> Self {
        let mut info = self.info().clone();
        info.adapter.has_f64 = target.limits.f64;
        Self { engine: self.engine.with_target(target), info: Arc::new(info), ..self.clone() }
    }

    /// Checks a description and compiles its kernels. Recently used kernels are not compiled again.
    pub fn plan(&self, transform: &Transform) -> Result<Plan> {
        self.plan_job(Job::new(transform, &Choices::default())?)
    }

    /// [`plan`](Self::plan), but the kernels are left to [`Plan::compile`] or to the first run.
    /// A complex transform shares them with its inverse.
    #[doc(hidden)]
    pub fn schedule(&self, transform: &Transform) -> Result<Plan> {
        self.schedule_job(Job::new(
            transform,
            &Choices { either_direction: true, ..Choices::default() },
        )?)
    }

    /// Starts to [`plan`](Self::plan) on another thread, and returns at once.
    ///
    /// The future needs no particular runtime, so a render loop can poll it once a frame.
    pub fn plan_async(&self, transform: &Transform) -> impl Future<Output = Result<Plan>> + use<> {
        let transform = transform.clone();
        self.in_background(move |device| device.plan(&transform))
    }

    pub(crate) fn in_background<P, F>(&self, plan: F) -> impl Future<Output = Result<P>> + use<P, F>
    where
        P: Send + 'static,
        F: FnOnce(&Self) -> Result<P> + Send + 'static,
    {
        let device = self.clone();
        let plan = prismfft_exec::Threads::Planning.start(move || plan(&device));
        crate::plan::once_compiled(plan, cfg!(target_family = "wasm").then(|| self.engine.fence()))
    }

    pub(crate) fn plan_job(&self, job: Job) -> Result<Plan> {
        let plan = self.schedule_job(job)?;
        plan.compile().map(|()| plan)
    }

    fn schedule_job(&self, job: Job) -> Result<Plan> {
        if job.graph().has_texture() {
            return Err(Error::TextureDevice);
        }
        let device = self.device_for(&job);
        Ok(Plan::new(device, device.engine.schedule(job)?))
    }

    pub(crate) fn device_for(&self, job: &Job) -> &Self {
        let lacks_f64 = job.graph().precision == Precision::F64 && !self.info.has_f64();
        self.f64_fallback.as_deref().filter(|_| lacks_f64).unwrap_or(self)
    }

    /// Allocates `len` elements on the device. Their values are unspecified until they are written.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(self, len)
    }

    /// Copies a slice into a new buffer.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.buffer(data.len())?;
        buffer.upload(data)?;
        Ok(buffer)
    }

    /// Waits until all work enqueued so far is done.
    pub fn wait(&self) -> Result<()> {
        prismfft_exec::block_on(self.engine.fence()?.wait(Waiting::Block))
    }

    /// A future that is ready once all work enqueued before this call is done.
    pub fn wait_async(&self) -> impl Future<Output = Result<()>> + use<> {
        let fence = self.engine.fence();
        async { fence?.wait(Waiting::Yield).await }
    }

    /// Whether the two can use each other's buffers.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.identity, &other.identity)
    }

    /// Fails unless this device's plans can use a buffer that was made on `owner`.
    pub(crate) fn check_owns(&self, owner: &Self, operand: &'static str) -> Result<()> {
        match &owner.f64_fallback {
            _ if self.is(owner) => Ok(()),
            Some(fallback) if self.is(fallback) => Err(Error::NoF64),
            _ => Err(Error::ForeignBuffer { operand }),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&format_args!("{}", self.info)).finish()
    }
}

#[cfg(test)]
mod tests {
    use num_complex::Complex64;

    use super::*;

    /// What `auto` makes of a GPU without f64.
    fn automatic() -> Device {
        let f64_fallback = Some(Arc::new(Device::open("cpu").unwrap()));
        Device { f64_fallback, ..select::interpreter(Profile::WebGpu.into()) }
    }

    #[test]
    fn auto_sends_only_f64_to_the_cpu() {
        let name = |precision| {
            let plan = automatic().plan(&Transform::fft([8]).precision(precision)).unwrap();
            plan.device().info().name().to_owned()
        };
        assert_eq!([Precision::F32, Precision::F64].map(name), ["interpreter", "cpu"]);
    }

    #[test]
    fn f64_that_went_to_the_cpu_takes_slices_but_not_the_gpus_buffers() {
        let device = automatic();
        let transform = Transform::fft([2]).precision(Precision::F64).in_place(true);
        let (plan, mut data) = (device.plan(&transform).unwrap(), [Complex64::ONE; 2]);
        assert_eq!(plan.run_in_place_on(&mut device.upload(&data).unwrap()), Err(Error::NoF64));
        plan.run_in_place(&mut data).unwrap();
        assert_eq!(data, [2.0.into(), Complex64::ZERO]);
    }
}
