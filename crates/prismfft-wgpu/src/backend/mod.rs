//! The `Backend` trait on a wgpu device.

#[cfg(target_family = "wasm")]
mod browser;
mod callbacks;
#[cfg(not(target_family = "wasm"))]
mod diagnosis;
mod errors;
mod kernels;
mod memory;
mod submission;
pub mod target;
mod textures;
mod timing;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

pub use callbacks::CALLBACK_GROUP;
pub use kernels::{Launch, record};
use prismfft_exec::{Adapter, Backend, Binding, Direction, Fence, Region};
use prismfft_kernel::MOST_OPERATIONS;
use prismfft_kernel::ir::{Kernel, Parameters};
use prismfft_plan::{Error, Result};
use submission::{Ledger, RECEIPT_BYTES, Work};
pub use target::planning_features;
pub use textures::{BoundTexture, Subtexture};
use wgpu::BufferUsages;

use super::{DIALECT, wgpu};

/// A wgpu device and its queue, ours or an application's.
#[derive(Clone, Debug)]
pub struct Wgpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The layout of the bind group that callbacks use.
    callback_layout: Option<wgpu::BindGroupLayout>,
    pipeline_cache: Option<wgpu::PipelineCache>,
    ledger: Arc<Ledger>,
    /// Whether the ledger also counts submissions that only launch kernels. Only Metal needs that.
    counts_launches: bool,
    #[cfg(target_family = "wasm")]
    outcomes: browser::Outcomes,
    /// See [`Self::holding`].
    _held: Option<Arc<dyn Any + Send + Sync>>,
}

impl Wgpu {
    /// Works on this device, without changing any of its handlers.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            callback_layout: None,
            pipeline_cache: None,
            ledger: Arc::default(),
            counts_launches: device.adapter_info().backend == wgpu::Backend::Metal,
            #[cfg(target_family = "wasm")]
            outcomes: Default::default(),
            _held: None,
        }
    }

    /// The description of its adapter.
    pub fn adapter(&self) -> Adapter {
        let info = self.device.adapter_info();
        Adapter {
            description: describe(&info),
            is_gpu: info.device_type != wgpu::DeviceType::Cpu,
            has_f64: self.device.features().contains(wgpu::Features::SHADER_F64),
        }
    }

    /// Keeps `value` alive for as long as any clone is.
    pub fn holding(self, value: Arc<dyn Any + Send + Sync>) -> Self {
        Self { _held: Some(value), ..self }
    }

    /// Creates its pipelines through an application's cache, which must be this device's.
    pub fn with_pipeline_cache(self, cache: &wgpu::PipelineCache) -> Result<Self> {
        self.check_pipeline_cache(cache)?;
        Ok(Self { pipeline_cache: Some(cache.clone()), ..self })
    }

    #[cfg(not(target_family = "wasm"))]
    fn fence_after(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<Fence> {
        if submission_index.is_none() {
            return Err(errors::lost());
        }
        let this = self.clone();
        Ok(Fence::blocking(move || {
            let wait = wgpu::PollType::Wait { submission_index, timeout: None };
            this.scoped(|| this.device.poll(wait).map(drop).map_err(errors::reported))
        }))
    }

    /// A browser calls callbacks by itself, and has no submissions to wait for.
    #[cfg(target_family = "wasm")]
    fn fence_after(&self, _: Option<wgpu::SubmissionIndex>) -> Result<Fence> {
        Ok(Fence::passed().and(self.outcomes.add(async { Ok(()) })))
    }

    /// Fails if `queue` is not this device's, or the device is lost.
    pub fn check_queue(&self) -> Result<()> {
        // On a lost device, wgpu 30 takes an empty submission without a word.
        if self.is_lost() {
            return Err(errors::lost());
        }
        let descriptor = wgpu::CommandEncoderDescriptor { label: Some("prismfft probe") };
        let nothing = || self.device.create_command_encoder(&descriptor).finish();
        self.scoped(|| Ok(self.queue.submit([nothing()]))).map(drop).map_err(|error| match error {
            error if errors::is_foreign(&error) => Error::ForeignBuffer { operand: "queue" },
            error => error,
        })
    }
}

/// The product, and the interface that reaches it. It is part of a tuning key, and must never change.
pub fn describe(adapter: &wgpu::AdapterInfo) -> String {
    let interface = match adapter.backend {
        wgpu::Backend::Vulkan => "Vulkan",
        wgpu::Backend::Metal => "Metal",
        wgpu::Backend::Dx12 => "Dx12",
        wgpu::Backend::Gl => "Gl",
        wgpu::Backend::BrowserWebGpu => "BrowserWebGpu",
        wgpu::Backend::Noop => "Noop",
    };
    format!("{}, {interface}", adapter.name)
}

impl Backend for Wgpu {
    type Buffer = wgpu::Buffer;
    type Staging = wgpu::Buffer;
    type Module = kernels::Module;
    type Launch = Launch;

    const TRACKS_BUFFERS: bool = true;

    fn description(&self) -> String {
        describe(&self.device.adapter_info())
    }

    fn compile(&self, kernel: &Kernel) -> Result<Self::Module> {
        self.create_module(kernel, self.pipeline_cache.as_ref())
    }

    fn allocate(&self, bytes: u64, label: &str) -> Result<wgpu::Buffer> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.create_buffer(label, bytes, usage, false)
    }

    fn allocate_constant(&self, contents: &[u8], label: &str) -> Result<wgpu::Buffer> {
        let buffer = self.create_filled(label, contents, BufferUsages::STORAGE)?;
        // Until the next submission, wgpu holds on to the buffer and a copy of its contents.
        self.submit(label, Work::default()).map(|_| buffer)
    }

    fn allocate_staging(&self, bytes: u64, direction: Direction) -> Result<wgpu::Buffer> {
        // Uploads in a browser go through the queue's own staging.
        let is_unused = cfg!(target_family = "wasm") && direction == Direction::Upload;
        let bytes = if is_unused { prismfft_exec::GRANULE } else { bytes };
        let (bytes, usage) = match direction {
            Direction::Upload => (bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC),
            Direction::Download => {
                (bytes + RECEIPT_BYTES, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
            }
        };
        self.create_buffer("prismfft staging", bytes, usage, direction == Direction::Upload)
    }

    fn upload(
        &self,
        from: &[u8],
        staging: &mut wgpu::Buffer,
        to: &wgpu::Buffer,
        offset: u64,
    ) -> Result<Fence> {
        memory::check_usage(to, "destination", BufferUsages::COPY_DST)?;
        if cfg!(target_family = "wasm") {
            return self.write(from, to, offset).map(|()| Fence::passed());
        }
        self.fill(staging, from)?;
        let bytes = memory::copy_size(from.len() as u64);
        let copy = |encoder: &mut wgpu::CommandEncoder| {
            encoder.copy_buffer_to_buffer(staging, 0, to, offset, bytes);
        };
        let copied =
            self.submit("prismfft upload", Work { copies: Some(&copy), ..Work::default() })?;
        self.map_after(copied.fence, staging, wgpu::MapMode::Write)
    }

    fn download(
        &self,
        from: Region<'_, wgpu::Buffer>,
        staging: &mut wgpu::Buffer,
    ) -> Result<Fence> {
        memory::check_usage(from.buffer, "source", BufferUsages::COPY_SRC)?;
        let bytes = memory::copy_size(from.bytes);
        let copy = |encoder: &mut wgpu::CommandEncoder| {
            encoder.copy_buffer_to_buffer(from.buffer, from.offset, staging, 0, bytes);
        };
        let work = Work { copies: Some(&copy), readback: Some(staging), ..Work::default() };
        self.verified_fence(self.submit("prismfft download", work)?, staging)
    }

    fn collect(&self, staging: &mut wgpu::Buffer, to: &mut [u8]) -> Result<()> {
        self.drain(staging, to)
    }

    fn copy(&self, from: Region<'_, wgpu::Buffer>, to: &wgpu::Buffer, offset: u64) -> Result<()> {
        memory::check_usage(from.buffer, "source", BufferUsages::COPY_SRC)?;
        memory::check_usage(to, "destination", BufferUsages::COPY_DST)?;
        let copy = |encoder: &mut wgpu::CommandEncoder| {
            encoder.copy_buffer_to_buffer(from.buffer, from.offset, to, offset, from.bytes);
        };
        self.submit("prismfft copy", Work { copies: Some(&copy), ..Work::default() }).map(drop)
    }

    fn prepare(
        &self,
        module: &Self::Module,
        bindings: &[Binding<'_, wgpu::Buffer>],
        parameters: &Parameters,
        grid: [u32; 2],
    ) -> Result<Launch> {
        self.create_launch(module, bindings, &Default::default(), parameters, grid)
    }

    fn dispatch(&self, launches: &[Launch]) -> Result<()> {
        submission::bounded(launches, MOST_OPERATIONS)
            .try_for_each(|group| self.submit_launches(group))
    }

    fn fence(&self) -> Result<Fence> {
        self.verified_fence_for_all()
    }

    fn time(&self, launches: &[Launch], repetitions: u32) -> Result<Duration> {
        self.time_pass(&Vec::from_iter((0..repetitions).flat_map(|_| launches.iter().cloned())))
    }
}
