//! Errors and panics as status codes with messages.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use prismfft::Error;

/// The outcome of a call. Later versions may add values.
pub type prismfft_status = i32;
/// It succeeded.
pub const PRISMFFT_OK: prismfft_status = 0;
/// An argument is null or out of range, or does not fit the others.
pub const PRISMFFT_INVALID_ARGUMENT: prismfft_status = 1;
/// The named device is absent, or did not open.
pub const PRISMFFT_NO_DEVICE: prismfft_status = 2;
/// The device lacks what was asked for, such as f64.
pub const PRISMFFT_UNSUPPORTED: prismfft_status = 3;
/// A limit of the device or of prismfft is too low.
pub const PRISMFFT_LIMIT: prismfft_status = 4;
/// There is not enough memory.
pub const PRISMFFT_OUT_OF_MEMORY: prismfft_status = 5;
/// The device stopped working, and so did all of its plans.
pub const PRISMFFT_DEVICE_LOST: prismfft_status = 6;
/// The driver or its compiler reported an error.
pub const PRISMFFT_BACKEND: prismfft_status = 7;
/// A fault in prismfft itself.
pub const PRISMFFT_INTERNAL: prismfft_status = 8;

/// What a status means, in a few words. The text is never null and never freed.
#[unsafe(no_mangle)]
pub extern "C" fn prismfft_status_message(status: prismfft_status) -> *const c_char {
    let message = match status {
        PRISMFFT_OK => c"success",
        PRISMFFT_INVALID_ARGUMENT => c"an invalid argument",
        PRISMFFT_NO_DEVICE => c"the device is not available",
        PRISMFFT_UNSUPPORTED => c"the device cannot do that",
        PRISMFFT_LIMIT => c"a limit is too low",
        PRISMFFT_OUT_OF_MEMORY => c"out of memory",
        PRISMFFT_DEVICE_LOST => c"the device was lost",
        PRISMFFT_BACKEND => c"the driver reported an error",
        PRISMFFT_INTERNAL => c"a fault in prismfft",
        _ => c"an unknown status",
    };
    message.as_ptr()
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The cause of this thread's latest failure, or "". The text lasts until its next failure.
#[unsafe(no_mangle)]
pub extern "C" fn prismfft_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[derive(Debug)]
pub(crate) struct Failure {
    status: prismfft_status,
    message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) fn invalid(message: String) -> Failure {
    Failure { status: PRISMFFT_INVALID_ARGUMENT, message }
}

pub(crate) fn unknown(what: &str, value: i32) -> Failure {
    invalid(format!("{value} is no {what}"))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.without_operand() {
            Error::NoDevice { .. } => PRISMFFT_NO_DEVICE,
            Error::NoF64 | Error::NotHip { .. } => PRISMFFT_UNSUPPORTED,
            Error::Limit { .. } => PRISMFFT_LIMIT,
            Error::OutOfMemory { .. } => PRISMFFT_OUT_OF_MEMORY,
            Error::DeviceLost { .. } => PRISMFFT_DEVICE_LOST,
            Error::Compile { .. } | Error::Backend { .. } => PRISMFFT_BACKEND,
            _ => PRISMFFT_INVALID_ARGUMENT,
        };
        Self { status, message: error.to_string() }
    }
}

/// Runs the body of an exported function, so that no panic leaves it.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> prismfft_status {
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return PRISMFFT_OK,
        Ok(Err(failure)) => failure,
        // The panic hook has printed the details.
        Err(_) => Failure { status: PRISMFFT_INTERNAL, message: "prismfft panicked".into() },
    };
    // In an `atexit` handler the thread's storage is already gone.
    _ = LAST_ERROR.try_with(|message| message.replace(c_text(&failure.message)));
    failure.status
}

pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("on purpose")), PRISMFFT_INTERNAL);
        assert_eq!(LAST_ERROR.take().to_str(), Ok("prismfft panicked"));
    }
}
