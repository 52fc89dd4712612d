//! Ending the process while a driver is at work.
//!
//! Python stops a daemon thread only when it next asks for the GIL, and a driver's own threads go on
//! with what is enqueued. Meanwhile `exit` runs the driver's destructors, such as those of its shader
//! compiler, and those threads crash on what they free.

use std::pin::Pin;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Waker};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;

use crate::fork::has_drivers;

/// Time for a call to finish compiling. An exit does not wait for a long transform or a hung GPU.
const TIMEOUT: Duration = Duration::from_secs(5);

const POLL_INTERVAL: Duration = Duration::from_millis(1);

static CALLS: AtomicUsize = AtomicUsize::new(0);

/// A wait for each device's queue. None starts before it is first polled, at the exit.
static QUEUES: Mutex<Vec<Pin<Box<dyn Future<Output = ()> + Send>>>> = Mutex::new(Vec::new());

struct Call;

impl Drop for Call {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Releases the GIL for work that may enter a driver, and makes an exit wait for it.
pub fn in_driver<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    // It is counted under the GIL, so none starts after the interpreter has ended.
    CALLS.fetch_add(1, Ordering::SeqCst);
    py.detach(|| {
        let _call = Call;
        work()
    })
}

/// Keeps the device open until the exit, which then waits for what is enqueued on it.
pub fn finish_at_exit(device: prismfft::Device) {
    // A device that has failed has nothing left to do.
    let wait = async move { drop(device.wait_async().await) };
    QUEUES.lock().expect("no holder panics").push(Box::pin(wait));
}

/// The queues come last, since a call may still add to them.
fn is_busy() -> bool {
    CALLS.load(Ordering::SeqCst) > 0 || {
        let mut queues = QUEUES.lock().expect("no holder panics");
        let mut context = Context::from_waker(Waker::noop());
        queues.retain_mut(|wait| wait.as_mut().poll(&mut context).is_pending());
        !queues.is_empty()
    }
}

/// This hook runs after those of the module `atexit`, which may still transform or join a thread.
pub fn register() -> PyResult<()> {
    // SAFETY: the function calls nothing of Python's, and an extension is never unloaded.
    match unsafe { pyo3::ffi::Py_AtExit(Some(wait_for_drivers)) } {
        0 => Ok(()),
        _ => Err(PyImportError::new_err("Python has no room for another exit function")),
    }
}

extern "C" fn wait_for_drivers() {
    let start = Instant::now();
    // A forked child inherits the calls and queues, but not the threads that would end them.
    while has_drivers() && is_busy() {
        if start.elapsed() >= TIMEOUT {
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            glibc::skip_destructors();
            return;
        }
        thread::sleep(POLL_INTERVAL);
    }
}

/// Only glibc tells an exit function the status, which `_exit` must pass on.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::{c_int, c_void};
    use std::ptr;

    unsafe extern "C" {
        fn on_exit(function: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        fn fcloseall() -> c_int;
        fn _exit(status: c_int) -> !;
    }

    /// The last function to be registered is the first to run.
    pub fn skip_destructors() {
        // SAFETY: the function does not read its argument, and an extension is never unloaded.
        unsafe { on_exit(leave, ptr::null_mut()) };
    }

    extern "C" fn leave(status: c_int, _: *mut c_void) {
        // SAFETY: these flush C's streams and end the process, as `exit` does last.
        unsafe {
            fcloseall();
            _exit(status)
        }
    }
}
