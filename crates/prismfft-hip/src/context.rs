//! An open device, and the handles that are given back to it when they are dropped.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use prismfft_plan::Result;

use crate::driver::{Driver, STREAM_NON_BLOCKING};
use crate::table::{Handle, output};
use crate::vendor::{Found, Vendor};

/// An open device.
pub struct Context {
    pub vendor: Arc<dyn Vendor>,
    device: c_int,
    handle: Handle,
    /// Whether work has been enqueued on an application's stream, which we cannot wait for alone.
    pub on_foreign_streams: AtomicBool,
}

impl Context {
    pub fn open(Found { vendor, device }: Found) -> Result<Arc<Self>> {
        let handle = vendor.retain_context(device)?;
        Ok(Arc::new(Self { vendor, device, handle, on_foreign_streams: AtomicBool::new(false) }))
    }

    /// Makes this device the thread's current one for `calls`, then puts back the one that was.
    pub fn enter<T>(&self, calls: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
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
        self.enter(|driver| {
            let handle = output(|handle| create(driver, handle))?;
            Ok(Owned { context: self.clone(), handle, release, used_by: None })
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
        report(self.vendor.release_context(self.device));
    }
}

/// The call that gives a handle back.
pub type Release = unsafe fn(&dyn Vendor, Handle) -> Result<()>;

/// A handle that is given back when it is dropped.
pub struct Owned {
    pub context: Arc<Context>,
    pub handle: Handle,
    release: Release,
    used_by: Option<Arc<Owned>>,
}

impl Owned {
    /// Waits for the work on `stream`, and any on the application's, before it is given back.
    pub fn used_by(mut self, stream: &Arc<Self>) -> Self {
        self.used_by = Some(stream.clone());
        self
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let on_foreign_streams = self.context.on_foreign_streams.load(Ordering::Relaxed);
        // SAFETY: both handles are live, and ours is not used again. A wait fails only when the
        // work has been abandoned.
        self.context.clean_up(|vendor| unsafe {
            let wait = |stream: &Arc<Self>| match on_foreign_streams {
                true => vendor.driver().wait_for_device(),
                false => vendor.driver().wait_for_stream(stream.handle),
            };
            let waited = self.used_by.as_ref().map_or(Ok(()), wait);
            waited.and((self.release)(vendor, self.handle))
        });
    }
}

fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        log::warn!("while releasing a device's resources: {error}");
    }
}
