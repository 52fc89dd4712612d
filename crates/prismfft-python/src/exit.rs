//! Ending the process while a daemon thread is inside a driver.
//!
//! Python stops such a thread only when it next asks for the GIL. Meanwhile `exit` runs the driver's
//! destructors, such as those of its shader compiler, and the thread crashes on what they free.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;

use crate::fork::has_drivers;

/// Time for a call to finish compiling. An exit does not wait for a long transform or a hung GPU.
const TIMEOUT: Duration = Duration::from_secs(5);

const POLL_INTERVAL: Duration = Duration::from_millis(1);

static CALLS: AtomicUsize = AtomicUsize::new(0);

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

/// A forked child inherits the count, but not the threads.
fn is_busy() -> bool {
    has_drivers() && CALLS.load(Ordering::SeqCst) > 0
}

/// This hook runs after those of the module `atexit`, which may still transform or join a thread.
pub fn register() -> PyResult<()> {
    // SAFETY: the function calls nothing of Python's, and an extension is never unloaded.
    match unsafe { pyo3::ffi::Py_AtExit(Some(wait_for_calls)) } {
        0 => Ok(()),
        _ => Err(PyImportError::new_err("Python has no room for another exit function")),
    }
}

extern "C" fn wait_for_calls() {
    let start = Instant::now();
    while is_busy() && start.elapsed() < TIMEOUT {
        thread::sleep(POLL_INTERVAL);
    }
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if is_busy() {
        glibc::skip_destructors_if_busy();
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
    pub fn skip_destructors_if_busy() {
        // SAFETY: the function does not read its argument, and an extension is never unloaded.
        unsafe { on_exit(leave, ptr::null_mut()) };
    }

    extern "C" fn leave(status: c_int, _: *mut c_void) {
        if super::is_busy() {
            // SAFETY: these flush C's streams and end the process, as `exit` does last.
            unsafe {
                fcloseall();
                _exit(status)
            }
        }
    }
}
