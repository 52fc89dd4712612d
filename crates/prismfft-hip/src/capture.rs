//! An application's graphs: not spoiling their capture, and keeping alive what they replay.
//!
//! A graph holds only the addresses of kernels and memory. So when a stream is capturing, its graph
//! is given a *user object* that shares them. The runtime destroys that along with the last graph
//! or executable that has it.

use std::collections::BTreeMap;
use std::ffi::{c_uint, c_void};
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::{mem, ptr};

use prismfft_exec::{Cache, lock, registered};
use prismfft_plan::Result;

use crate::context::{Owned, report};
use crate::driver::{
    CAPTURE_ACTIVE, CAPTURE_RELAXED, Driver, USER_OBJECT_MOVE, USER_OBJECT_NO_DESTRUCTOR_SYNC,
    UserObjects,
};
use crate::module::Launch;
use crate::table::{Handle, output};
use crate::vendor::Vendor;

/// While this lives, the thread may allocate, free and wait for its own streams. Any of those would
/// otherwise invalidate a capture that is under way, even on another thread.
pub struct Relaxed<'a> {
    driver: &'a Driver,
    previous: c_uint,
}

impl<'a> Relaxed<'a> {
    pub fn new(driver: &'a Driver) -> Result<Self> {
        let mut mode = CAPTURE_RELAXED;
        // SAFETY: the call swaps one enumerator.
        unsafe { driver.exchange_capture_mode(&raw mut mode) }?;
        Ok(Self { driver, previous: mode })
    }
}

impl Drop for Relaxed<'_> {
    fn drop(&mut self) {
        // SAFETY: the call swaps one enumerator.
        report(unsafe { self.driver.exchange_capture_mode(&raw mut self.previous) });
    }
}

/// How long a runtime makes us keep what a graph has captured.
pub enum Retention {
    /// As long as that graph or an executable of it: user objects follow the launches everywhere.
    WithItsGraph(UserObjects),
    /// As long as any graph or executable that has our launches. An executable that is updated
    /// takes another graph's launches, but keeps its old user objects, so those must hold it all.
    WithAllGraphs(UserObjects),
    /// Until the process ends: an executable takes no user objects from its graph.
    UntilExit,
}

/// The modules and memory that captured launches use, keyed by the address of their `Arc`.
#[derive(Default)]
struct Captured(Mutex<BTreeMap<usize, Arc<Owned>>>);

/// Modules and memory whose last user was a graph that has been destroyed. They wait to be freed.
#[derive(Default)]
struct Unused(Mutex<Vec<Owned>>);

static UNUSED: LazyLock<Arc<Unused>> = LazyLock::new(|| registered(Unused::default()));

impl Captured {
    /// The one that all graphs share.
    fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Captured>> = Mutex::new(Weak::new());
        let mut shared = lock(&SHARED);
        let captured = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&captured);
        captured
    }

    fn with(self: Arc<Self>, launches: &[Launch]) -> Arc<Self> {
        let resources = launches.iter().flat_map(Launch::resources);
        lock(&self.0).extend(resources.map(|resource| (Arc::as_ptr(&resource).addr(), resource)));
        self
    }
}

/// A user object's destructor must not call the runtime, so [`release_unused`] does that later.
impl Drop for Captured {
    fn drop(&mut self) {
        let resources = mem::take(&mut *lock(&self.0));
        lock(&UNUSED.0).extend(resources.into_values().filter_map(Arc::into_inner));
    }
}

impl Cache for Unused {
    fn clear(&self) {
        // Freeing waits for the device, and a destructor may need the lock meanwhile.
        let unused = mem::take(&mut *lock(&self.0));
        drop(unused);
    }
}

/// Frees what destroyed graphs have left behind, on any device.
pub fn release_unused() {
    UNUSED.clear();
}

/// If `stream` is capturing, keeps what the launches use for as long as its graph can run.
///
/// # Safety
///
/// `stream` must be null or a live stream of the current context.
pub unsafe fn retain_if_capturing(
    vendor: &dyn Vendor,
    stream: Handle,
    launches: &[Launch],
) -> Result<()> {
    // The null stream cannot be captured.
    if stream.0.is_null() {
        return Ok(());
    }
    let (driver, mut status, mut graph) = (vendor.driver(), 0, Handle::default());
    // SAFETY: the caller's promise. The results that we pass null for are optional.
    unsafe {
        let (id, nodes, node_count) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        driver.capture_info(stream, &raw mut status, id, &raw mut graph, nodes, node_count)?;
    }
    if status != CAPTURE_ACTIVE {
        return Ok(());
    }
    let (functions, captured) = match vendor.retention() {
        Retention::WithItsGraph(functions) => (functions, Arc::default()),
        Retention::WithAllGraphs(functions) => (functions, Captured::shared()),
        Retention::UntilExit => {
            mem::forget(Captured::shared().with(launches));
            return Ok(());
        }
    };
    // SAFETY: the graph lives while its stream is capturing.
    unsafe { give_to_graph(functions, graph, captured.with(launches)) }
}

/// # Safety
///
/// `graph` must be live.
unsafe fn give_to_graph(
    functions: &UserObjects,
    graph: Handle,
    captured: Arc<Captured>,
) -> Result<()> {
    unsafe extern "C" fn destroy(captured: *mut c_void) {
        // SAFETY: the pointer is the one below, and comes back once.
        drop(unsafe { Arc::from_raw(captured.cast::<Captured>()) });
    }
    let captured = Arc::into_raw(captured).cast_mut().cast();
    // SAFETY: the object owns the pointer once it exists, and a move gives the graph the object.
    unsafe {
        let flags = USER_OBJECT_NO_DESTRUCTOR_SYNC;
        let object = output(|object| functions.create(object, captured, destroy, 1, flags))
            .inspect_err(|_| destroy(captured))?;
        functions
            .retain_in_graph(graph, object, 1, USER_OBJECT_MOVE)
            .inspect_err(|_| report(functions.release(object, 1)))
    }
}
