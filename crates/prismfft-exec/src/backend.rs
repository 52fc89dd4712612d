//! What a backend provides. Nothing here knows about FFTs, batches or caches.

use std::time::Duration;

use prismfft_kernel::ir::{Kernel, Memory, Parameters};
use prismfft_plan::{Operands, Result};

use crate::Fence;

/// One device with one queue: whatever is enqueued, from any thread, happens in that order.
///
/// The executor may drop any object while enqueued work still uses it; the backend keeps what it
/// needs until that work is done. No method is called with an empty range.
pub trait Backend: Send + Sync + Sized + 'static {
    /// A shared handle to device memory. Handles are equal if they name the same allocation.
    type Buffer: Clone + PartialEq + Send + Sync;
    /// Host memory that the device copies to or from at full speed.
    type Staging: Send;
    /// A compiled kernel.
    type Module: Send + Sync;
    /// A kernel with its arguments and grid, ready to be enqueued any number of times.
    type Launch: Send + Sync;

    /// Whether the API tracks usage by whole buffers, as wgpu does. If a dispatch writes one range of
    /// a buffer, its other ranges must then be bound as writable too.
    const TRACKS_BUFFERS: bool = false;

    /// Whether a compiled kernel has a copy of its tables.
    const MODULES_HOLD_TABLES: bool = false;

    /// The product and its interface, by which tuning results know the device.
    fn description(&self) -> String;

    /// Whether kernels and tables can be loaded whatever the application is doing, so that a plan may
    /// put that off until its first run.
    fn loads_at_any_time(&self) -> bool {
        true
    }

    /// Compiles a kernel. Several threads call this at once.
    fn compile(&self, kernel: &Kernel) -> Result<Self::Module>;

    /// Allocates device memory with unspecified contents. `bytes` is a multiple of 16.
    fn allocate(&self, bytes: u64, label: &str) -> Result<Self::Buffer>;

    /// Allocates device memory that holds `contents`, and returns once any queue may read it.
    fn allocate_constant(&self, contents: &[u8], label: &str) -> Result<Self::Buffer>;

    /// Returns once any queue may read what the work that is enqueued so far writes.
    fn publish(&self) -> Result<()> {
        Ok(())
    }

    /// Announces that a buffer is about to be reused, and that its contents no longer count.
    fn recycle(&self, _buffer: &Self::Buffer) {}

    /// Allocates staging for one direction. `bytes` is a multiple of 16.
    fn allocate_staging(&self, bytes: u64, direction: Direction) -> Result<Self::Staging>;

    /// Puts `from` into `staging` and enqueues its copy to byte `offset` of `to`.
    ///
    /// `offset` is a multiple of 4, and the bytes up to the next multiple of 4 after the copy may
    /// be overwritten. The staging is left alone until the fence has passed.
    fn upload(
        &self,
        from: &[u8],
        staging: &mut Self::Staging,
        to: &Self::Buffer,
        offset: u64,
    ) -> Result<Fence>;

    /// Enqueues a copy into `staging` from a region whose offset is a multiple of 4.
    fn download(
        &self,
        from: Region<'_, Self::Buffer>,
        staging: &mut Self::Staging,
    ) -> Result<Fence>;

    /// Hands over the bytes of a download whose fence has passed, and so frees the staging.
    fn collect(&self, staging: &mut Self::Staging, to: &mut [u8]) -> Result<()>;

    /// Enqueues a copy of a region to byte `offset` of another buffer. All are whole words.
    fn copy(&self, from: Region<'_, Self::Buffer>, to: &Self::Buffer, offset: u64) -> Result<()>;

    /// Fixes a kernel's arguments: one binding for each of its memories that lies in a buffer.
    ///
    /// The launch keeps its module and buffers alive.
    fn prepare(
        &self,
        module: &Self::Module,
        bindings: &[Binding<'_, Self::Buffer>],
        parameters: &Parameters,
        grid: [u32; 2],
    ) -> Result<Self::Launch>;

    /// Enqueues launches. Each sees what the earlier ones wrote.
    fn dispatch(&self, launches: &[Self::Launch]) -> Result<()>;

    /// A fence that passes once everything enqueued so far is done.
    fn fence(&self) -> Result<Fence>;

    /// Runs the launches `repetitions` times back to back, and returns the total on the device's
    /// own clock.
    fn time(&self, launches: &[Self::Launch], repetitions: u32) -> Result<Duration>;
}

/// A replacement for [`Backend::prepare`] that also binds the textures of a plan.
pub type Prepare<'a, B> = dyn Fn(
        &<B as Backend>::Module,
        &[Binding<'_, <B as Backend>::Buffer>],
        &Parameters,
        [u32; 2],
    ) -> Result<<B as Backend>::Launch>
    + 'a;

/// Which way staging carries data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the host to the device.
    Upload,
    /// From the device to the host.
    Download,
}

/// A range of a buffer.
#[derive(Debug)]
pub struct Region<'a, Buffer> {
    /// The buffer.
    pub buffer: &'a Buffer,
    /// The first byte.
    pub offset: u64,
    /// The length.
    pub bytes: u64,
}

/// The ranges that a run works on.
pub type Regions<'a, B> = Operands<Region<'a, <B as Backend>::Buffer>>;

impl<Buffer> Clone for Region<'_, Buffer> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Buffer> Copy for Region<'_, Buffer> {}

/// Where one of a kernel's memories lies. It starts at a multiple of the binding alignment.
#[derive(Debug)]
pub struct Binding<'a, Buffer> {
    /// The kernel's description of it.
    pub memory: &'a Memory,
    /// All of it, however many segments it has.
    pub region: Region<'a, Buffer>,
}

impl<'a, Buffer> Binding<'a, Buffer> {
    /// One region for each of the memory's segments. Those past the end of the data are empty.
    pub fn segments(&self) -> impl Iterator<Item = Region<'a, Buffer>> + use<'a, Buffer> {
        let Region { buffer, offset, bytes } = self.region;
        let ranges = self.memory.segment_ranges(offset..offset + bytes);
        ranges.map(move |at| Region { buffer, offset: at.start, bytes: at.end - at.start })
    }
}
