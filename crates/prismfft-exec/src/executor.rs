//! One device: its backend, its limits, and what its plans share.

use std::any::Any;
use std::sync::{Arc, Mutex};

use prismfft_plan::{Choices, Error, Result, Target};

use crate::cache::{ClassCache, ModuleCache, TableCache};
use crate::pool::{Pool, Pooled};
use crate::tuning::{Overrides, Tuning};
use crate::{
    Backend, Cache, Direction, Job, Region, Waiting, block_on, clear_caches, lock, registered,
};

/// Every allocation is a multiple of this, the largest element.
pub const GRANULE: u64 = 16;

/// Scratch and pieces of host arrays that are kept for the next call. Fresh memory costs about as
/// much as the transform that uses it.
const IDLE_BUFFER_BYTES: u64 = 1 << 30;

/// Staging that is kept for each direction: four chunks, which covers one transfer at full speed.
const IDLE_STAGING_BYTES: u64 = 128 << 20;

/// What a backend tells about a device before it is opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adapter {
    /// The product, and the interface that reaches it.
    pub description: String,
    /// Whether it is graphics hardware, rather than a driver that runs on the CPU.
    pub is_gpu: bool,
    /// Whether it has f64 arithmetic.
    pub has_f64: bool,
}

/// A handle to a device, and the target that its plans are made for.
pub struct Executor<B: Backend> {
    pub(crate) shared: Arc<Shared<B>>,
    target: Target,
    pub(crate) overrides: Overrides,
}

pub(crate) struct Shared<B: Backend> {
    pub classes: ClassCache<B>,
    pub modules: ModuleCache<B>,
    pub tables: TableCache<B>,
    pub tuning: Mutex<Tuning>,
    pub buffers: Pool<B::Buffer>,
    uploads: Pool<B::Staging>,
    downloads: Pool<B::Staging>,
    backend: B,
}

impl<B: Backend> Shared<B> {
    fn clear_pools(&self) {
        self.buffers.clear();
        self.uploads.clear();
        self.downloads.clear();
    }
}

impl<B: Backend> Cache for Shared<B> {
    fn clear(&self) {
        self.clear_pools();
        self.classes.clear();
        self.modules.clear();
    }
}

impl<B: Backend> Executor<B> {
    /// Takes over a backend.
    pub fn new(backend: B, target: Target) -> Self {
        let shared = Shared {
            classes: ClassCache::new(),
            modules: ModuleCache::new(),
            tables: TableCache::new(),
            tuning: Mutex::default(),
            buffers: Pool::new(IDLE_BUFFER_BYTES),
            uploads: Pool::new(IDLE_STAGING_BYTES),
            downloads: Pool::new(IDLE_STAGING_BYTES),
            backend,
        };
        Self { shared: registered(shared), target, overrides: Overrides::new() }
    }

    /// The same device, buffers and caches, with plans made for another target.
    #[must_use]
    pub fn with_target(&self, target: Target) -> Self {
        Self { shared: self.shared.clone(), target, overrides: self.overrides }
    }

    /// The same device, buffers and caches, with plans made under these overrides.
    pub fn with_overrides(&self, overrides: Overrides) -> Result<Self> {
        overrides.check(&self.target)?;
        Ok(Self { overrides, ..self.clone() })
    }

    /// The same target and overrides on another backend, with nothing shared.
    #[must_use]
    pub fn on_backend(&self, backend: B) -> Self {
        Self { overrides: self.overrides, ..Self::new(backend, self.target.clone()) }
    }

    /// What a job is scheduled with, overrides included.
    pub(crate) fn planning(&self, job: &Job) -> (Target, Choices) {
        let mut choices = *job.choices();
        if job.scratch_limit() < u64::MAX {
            // A wavefront's counters take scratch, for which the limit may leave no room.
            choices.wavefronts = Some(false);
        }
        self.overrides.apply(&self.target, &choices)
    }

    /// All that was tuned or imported.
    pub fn export_tuning(&self) -> Tuning {
        lock(&self.shared.tuning).clone()
    }

    /// Adds results, which later plans follow.
    pub fn import_tuning(&self, tuning: &Tuning) {
        lock(&self.shared.tuning).merge(tuning);
    }

    /// The backend.
    pub fn backend(&self) -> &B {
        &self.shared.backend
    }

    /// What plans are made for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The size of the largest buffer.
    pub(crate) fn max_buffer_bytes(&self) -> u64 {
        self.target.limits.buffer_bytes / GRANULE * GRANULE
    }

    pub(crate) fn check_buffer_size(&self, bytes: u64) -> Result<()> {
        Error::check_limit("bytes in one buffer", bytes.into(), self.max_buffer_bytes().into())
    }

    /// Asks the backend for something. If memory is short, it asks again without the idle
    /// allocations, which are cheap to replace, and then without any cache.
    pub(crate) fn retry_without_caches<T>(&self, create: impl Fn(&B) -> Result<T>) -> Result<T> {
        for make_room in [&(|| self.shared.clear_pools()) as &dyn Fn(), &clear_caches] {
            match create(self.backend()) {
                Err(Error::OutOfMemory { .. }) => make_room(),
                outcome => return outcome,
            }
            // What was dropped is freed only once the device is done with it.
            block_on(self.backend().fence()?.wait(Waiting::Block))?;
        }
        create(self.backend())
    }

    /// Allocates at least `bytes`.
    pub fn allocate(&self, bytes: u64, label: &str) -> Result<B::Buffer> {
        self.check_buffer_size(bytes)?;
        self.retry_without_caches(|backend| backend.allocate(padded(bytes), label))
    }

    /// Allocates a buffer with these contents, and waits for nothing.
    pub fn allocate_constant(&self, contents: &[u8], label: &str) -> Result<B::Buffer> {
        self.check_buffer_size(contents.len() as u64)?;
        self.retry_without_caches(|backend| backend.allocate_constant(contents, label))
    }

    /// A buffer for the length of one call.
    ///
    /// The queue is in order, so it may go back to the pool as soon as its work is enqueued.
    pub(crate) fn borrow_buffer(&self, bytes: u64) -> Result<Pooled<B::Buffer>> {
        let bytes = padded(bytes);
        match self.shared.buffers.take(bytes) {
            Some(pooled) => {
                self.backend().recycle(&pooled.memory);
                Ok(pooled)
            }
            None => Ok(Pooled { memory: self.allocate(bytes, "prismfft temporary")?, bytes }),
        }
    }

    pub(crate) fn borrow_staging(
        &self,
        bytes: u64,
        direction: Direction,
    ) -> Result<Pooled<B::Staging>> {
        let bytes = padded(bytes);
        match self.staging(direction).take(bytes) {
            Some(pooled) => Ok(pooled),
            None => {
                let memory = self
                    .retry_without_caches(|backend| backend.allocate_staging(bytes, direction))?;
                Ok(Pooled { memory, bytes })
            }
        }
    }

    pub(crate) fn staging(&self, direction: Direction) -> &Pool<B::Staging> {
        match direction {
            Direction::Upload => &self.shared.uploads,
            Direction::Download => &self.shared.downloads,
        }
    }

    /// Enqueues a copy of a region to byte `offset` of a buffer. Its length is rounded up to whole words.
    pub fn copy(&self, from: Region<'_, B::Buffer>, to: &B::Buffer, offset: u64) -> Result<()> {
        let from = Region { bytes: from.bytes.next_multiple_of(size_of::<u32>() as u64), ..from };
        if from.bytes == 0 {
            return Ok(());
        } else if from.buffer != to {
            return self.backend().copy(from, to, offset);
        }
        // wgpu copies nothing within one buffer.
        let between = self.borrow_buffer(from.bytes)?;
        self.backend().copy(from, &between.memory, 0)?;
        self.backend().copy(Region { buffer: &between.memory, offset: 0, ..from }, to, offset)?;
        self.shared.buffers.give(between);
        Ok(())
    }

    /// A pointer that is equal for all handles to this device, and for no other.
    pub fn identity(&self) -> Arc<dyn Any + Send + Sync> {
        self.shared.clone()
    }
}

impl<B: Backend> Clone for Executor<B> {
    fn clone(&self) -> Self {
        self.with_target(self.target.clone())
    }
}

fn padded(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(GRANULE)
}
