//! The executor's [`Backend`] on one device and one stream.

use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use prismfft_exec::{Backend, Binding, Direction, Fence, Region, copy_bytes, lock};
use prismfft_kernel::ir::{Kernel, Parameters};
use prismfft_kernel::print::hip;
use prismfft_plan::Result;

use crate::compiler::Compiler;
use crate::context::{Context, Owned};
use crate::kernel_cache::KernelCache;
use crate::memory::{Buffer, Staging};
use crate::module::{Launch, Module};
use crate::table::Handle;
use crate::timing::{self, Event};
use crate::vendor::FoundDevice;
use crate::{callbacks, capture};

/// An AMD or NVIDIA device, with a stream of our own on it.
pub struct HipBackend {
    description: String,
    compiler: Compiler,
    cache: Mutex<Option<KernelCache>>,
    stream: Arc<Owned>,
    /// Keeps one dispatch's launches together on the stream.
    dispatching: Mutex<()>,
}

impl HipBackend {
    pub(crate) fn open(found: FoundDevice) -> Result<Self> {
        let description = found.description()?;
        let compiler = found.vendor.compiler(found.device)?;
        let stream = Arc::new(Context::open(found)?.create_stream()?);
        Ok(Self {
            description,
            compiler,
            cache: Mutex::new(KernelCache::from_environment(false)),
            stream,
            dispatching: Mutex::new(()),
        })
    }

    /// Keeps the kernels that are compiled from now on in this cache, and not in the environment's.
    pub fn set_kernel_cache(&self, cache: &KernelCache) {
        *lock(&self.cache) = Some(cache.clone());
    }

    /// Enqueues launches on an application's stream. If that is capturing, its graph keeps their
    /// modules alive, and every [`Buffer`] that they point into.
    ///
    /// # Safety
    ///
    /// `stream` must be null or a live stream of this device. Memory that is not a [`Buffer`] must
    /// stay valid for as long as the launches can run.
    pub unsafe fn enqueue(&self, launches: &[Launch], stream: *mut c_void) -> Result<()> {
        let (context, stream) = (&self.stream.context, Handle(stream));
        // SAFETY: the context is current, and the caller promises the rest.
        context.while_current(|_| unsafe {
            capture::retain_if_capturing(&*context.vendor, stream, launches)?;
            launches.iter().try_for_each(|launch| launch.enqueue(stream))
        })
    }

    /// Waits for every stream of this device, the application's included.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the call takes no arguments.
        let waited = self.stream.context.enter(|driver| unsafe { driver.wait_for_device() });
        capture::release_unused();
        waited
    }

    /// # Safety
    ///
    /// `stream` must be of this device, and its work must end up on our own stream.
    unsafe fn enqueue_own(&self, launches: &[Launch], stream: Handle) -> Result<()> {
        // SAFETY: the context is current, and what the launches use waits for our stream.
        let enqueue = |launch: &Launch| unsafe { launch.enqueue(stream) };
        self.stream.context.while_current(|_| launches.iter().try_for_each(enqueue))
    }

    /// # Safety
    ///
    /// `from` must stay as it is until the stream has passed the copy, and fit into `to`.
    unsafe fn enqueue_upload(&self, from: &[u8], to: Handle) -> Result<()> {
        // SAFETY: the caller's promise.
        self.stream.context.enter(|driver| unsafe {
            driver.upload(to, from.as_ptr().cast(), from.len(), self.stream.handle)
        })
    }
}

impl Drop for HipBackend {
    fn drop(&mut self) {
        capture::release_unused();
    }
}

/// Buffers, staging and modules wait for the stream when they are dropped, so all of them outlive
/// the work that is enqueued here.
impl Backend for HipBackend {
    type Buffer = Buffer;
    type Staging = Staging;
    type Module = Arc<Module>;
    type Launch = Launch;

    fn description(&self) -> String {
        self.description.clone()
    }

    /// ROCm 5 refuses every wait while any stream is capturing.
    fn loads_at_any_time(&self) -> bool {
        self.stream.context.vendor.graphs().is_some()
    }

    fn compile(&self, kernel: &Kernel) -> Result<Arc<Module>> {
        let (source, cache) = (hip::source([kernel]), lock(&self.cache).clone());
        let compile =
            || callbacks::checked(kernel, || self.compiler.compile(&kernel.name, &source));
        let load = |code: &[u8]| Module::load(&self.stream, kernel, code).map(Arc::new);
        match cache {
            Some(cache) => cache.load(&[&self.compiler.identity, &source], compile, load),
            None => load(&compile()?),
        }
    }

    fn allocate(&self, bytes: u64, _label: &str) -> Result<Buffer> {
        Buffer::allocate(&self.stream, bytes as usize)
    }

    fn allocate_constant(&self, contents: &[u8], _label: &str) -> Result<Buffer> {
        let buffer = Buffer::allocate(&self.stream, contents.len())?;
        // SAFETY: the sizes are equal. We wait for the copy below, or dropping the buffer does.
        unsafe { self.enqueue_upload(contents, buffer.at(0)) }?;
        self.publish().map(|()| buffer)
    }

    fn publish(&self) -> Result<()> {
        Event::at_end_of(&self.stream)?.wait()
    }

    fn allocate_staging(&self, bytes: u64, _: Direction) -> Result<Staging> {
        Staging::allocate(&self.stream, bytes as usize)
    }

    fn upload(
        &self,
        from: &[u8],
        staging: &mut Staging,
        to: &Buffer,
        offset: u64,
    ) -> Result<Fence> {
        let pinned = &mut staging.bytes()[..from.len()];
        copy_bytes(from, pinned);
        // SAFETY: the executor has checked the range, and leaves the staging alone until the fence.
        unsafe { self.enqueue_upload(pinned, to.at(offset)) }?;
        self.fence()
    }

    fn download(&self, from: Region<'_, Buffer>, staging: &mut Staging) -> Result<Fence> {
        let (from, pinned) =
            (from.buffer.at(from.offset), &mut staging.bytes()[..from.bytes as usize]);
        // SAFETY: as for `upload`.
        self.stream.context.enter(|driver| unsafe {
            driver.download(pinned.as_mut_ptr().cast(), from, pinned.len(), self.stream.handle)
        })?;
        self.fence()
    }

    fn collect(&self, staging: &mut Staging, to: &mut [u8]) -> Result<()> {
        copy_bytes(&staging.bytes()[..to.len()], to);
        Ok(())
    }

    fn copy(&self, from: Region<'_, Buffer>, to: &Buffer, offset: u64) -> Result<()> {
        // SAFETY: the executor has checked that both buffers hold that much.
        self.stream.context.enter(|driver| unsafe {
            driver.copy(
                to.at(offset),
                from.buffer.at(from.offset),
                from.bytes as usize,
                self.stream.handle,
            )
        })
    }

    fn prepare(
        &self,
        module: &Arc<Module>,
        bindings: &[Binding<'_, Buffer>],
        parameters: &Parameters,
        grid: [u32; 2],
    ) -> Result<Launch> {
        let segments = bindings.iter().flat_map(Binding::segments);
        let addresses: Vec<u64> = segments.map(|at| at.buffer.at(at.offset).address()).collect();
        Ok(Launch {
            module: module.clone(),
            arguments: hip::arguments(&module.kernel, parameters, &addresses),
            grid,
            addresses,
            _buffers: bindings.iter().map(|binding| binding.region.buffer.clone()).collect(),
        })
    }

    fn dispatch(&self, launches: &[Launch]) -> Result<()> {
        let _turn = lock(&self.dispatching);
        // SAFETY: this is our own stream.
        unsafe { self.enqueue_own(launches, self.stream.handle) }
    }

    fn fence(&self) -> Result<Fence> {
        let event = Event::at_end_of(&self.stream)?;
        Ok(Fence::blocking(move || event.wait()))
    }

    fn time(&self, launches: &[Launch], repetitions: u32) -> Result<Duration> {
        let _turn = lock(&self.dispatching);
        timing::time(&self.stream, |stream| {
            // SAFETY: the stream is this device's, and the work ends up on our own.
            (0..repetitions).try_for_each(|_| unsafe { self.enqueue_own(launches, stream) })
        })
    }
}
