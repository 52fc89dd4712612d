//! An open device, and the handles that are given back to it when they are dropped.

use std::ffi::c_int;
use std::sync::Arc;

use prismfft_plan::Result;

use crate::capture::{self, Relaxed};
use crate::driver::{Driver, STREAM_NON_BLOCKING};
use crate::table::{Handle, output};
use crate::vendor::{FoundDevice, Vendor};

/// An open device.
pub struct Context {
    pub vendor: Arc<dyn Vendor>,
    device: c_int,
    handle: Handle,
}

impl Context {
    pub fn open(FoundDevice { vendor, device }: FoundDevice) -> Result<Arc<Self>> {
        let handle =
            Relaxed::new(vendor.driver()).and_then(|_relaxed| vendor.retain_context(device))?;
        Ok(Arc::new(Self { vendor, device, handle }))
    }

    /// Makes `calls` on this device, without invalidating any capture that is under way.
    pub fn enter<T>(&self, calls: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let _relaxed = Relaxed::new(self.vendor.driver())?;
        self.while_current(calls)
    }

    /// Makes this device the thread's current one for `calls`, then puts back the one that was.
    /// That is enough for launches, which every capture allows.
    pub fn while_current<T>(&self, calls: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let previous = self.vendor.current_context()?;
        if previous == self.handle {
            return calls(self.vendor.driver());
        }
        // SAFETY: our context is retained for as long as `self` lives.
        unsafe { self.vendor.set_current_context(self.handle) }?;
        let result = calls(self.vendor.driver());
        // SAFETY: this is what the thread had just now.
        let restored = unsafe { self.vendor.set_current_context(previous) };
        result.and_then(|value| restored.map(|()| value))
    }

    /// Makes calls for a destructor, which has nobody to return an error to.
    ///
    /// They name their objects by handle, so they are worth making even from outside the context.
    fn clean_up(&self, calls: impl Fn(&dyn Vendor) -> Result<()>) {
        let mut made = false;
        let outcome = self.enter(|_| {
            made = true;
            calls(&*self.vendor)
        });
        report(if made { outcome } else { outcome.and(calls(&*self.vendor)) });
    }

    /// Calls `create` in this context, and owns the handle that it writes.
    ///
    /// # Safety
    ///
    /// `release` must be the right call for that handle.
    pub unsafe fn own(
        self: &Arc<Self>,
        create: impl FnOnce(&Driver, *mut Handle) -> Result<()>,
        release: Release,
    ) -> Result<Owned> {
        capture::release_unused();
        self.enter(|driver| {
            let handle = output(|handle| create(driver, handle))?;
            Ok(Owned { context: self.clone(), handle, release, used_by: None, barrier: None })
        })
    }

    pub fn create_stream(self: &Arc<Self>) -> Result<Owned> {
        // SAFETY: the first call writes a stream, which the second destroys.
        unsafe {
            self.own(
                |driver, stream| driver.create_stream(stream, STREAM_NON_BLOCKING),
                |vendor, stream| vendor.driver().destroy_stream(stream),
            )
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let _relaxed = Relaxed::new(self.vendor.driver());
        report(self.vendor.release_context(self.device));
    }
}

/// The call that gives a handle back.
pub type Release = unsafe fn(&dyn Vendor, Handle) -> Result<()>;

/// A handle that is given back when it is dropped.
///
/// Work on an application's streams may still use it. To wait for that, we free some device memory,
/// which in both runtimes waits for the whole device. No other wait will do: synchronising the device
/// invalidates every capture on it, and in ROCm so does an event of a stream that is capturing.
pub struct Owned {
    pub context: Arc<Context>,
    pub handle: Handle,
    release: Release,
    used_by: Option<Arc<Owned>>,
    /// Device memory that is freed first, for the sake of that wait.
    barrier: Option<Box<Owned>>,
}

impl Owned {
    /// Waits for the work on `stream` before it is given back.
    pub fn used_by(mut self, stream: &Arc<Self>) -> Self {
        self.used_by = Some(stream.clone());
        self
    }

    /// Frees `memory`, and so waits for the work on all streams, before it is given back.
    pub fn after_freeing(mut self, memory: Self) -> Self {
        self.barrier = Some(Box::new(memory));
        self
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        drop(self.barrier.take());
        // SAFETY: both handles are live, and ours is not used again. A wait fails only when the
        // work has been abandoned.
        self.context.clean_up(|vendor| unsafe {
            let wait = |stream: &Arc<Self>| vendor.driver().wait_for_stream(stream.handle);
            let waited = self.used_by.as_ref().map_or(Ok(()), wait);
            waited.and((self.release)(vendor, self.handle))
        });
    }
}

/// Logs the failure of a call that gives something back.
pub fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        log::warn!("while releasing a device's resources: {error}");
    }
}
