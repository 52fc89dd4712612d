//! Following C's pointers. Each function takes null, or else a pointer that is valid for its use.

use std::{ptr, slice};

use prismfft::Error;
use prismfft_plan::MAX_RANK;

use crate::status::{Failure, Result, guard, invalid, prismfft_status};

pub(crate) fn null(name: &str) -> Failure {
    invalid(format!("the {name} is null"))
}

pub(crate) unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// A list with at most one item for each axis. An empty one may be null.
pub(crate) unsafe fn list<'a, T>(pointer: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    Error::check_limit("rank", len as u128, MAX_RANK as u128)?;
    match len {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null(name)),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { slice::from_raw_parts(pointer, len) }),
    }
}

/// Runs the body of a function that returns a value through `result`.
pub(crate) unsafe fn answer<T>(
    result: *mut T,
    body: impl FnOnce() -> Result<T>,
) -> prismfft_status {
    guard(|| {
        if result.is_null() {
            return Err(null("pointer for the result"));
        }
        let value = body()?;
        // SAFETY: the caller's promise.
        unsafe { result.write(value) };
        Ok(())
    })
}

/// Runs the body of a function that makes a handle, which is null if it fails.
pub(crate) unsafe fn create<T>(
    handle: *mut *mut T,
    body: impl FnOnce() -> Result<T>,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        answer(handle, || {
            handle.write(ptr::null_mut());
            Ok(Box::into_raw(Box::new(body()?)))
        })
    }
}

/// Undoes [`create`].
pub(crate) unsafe fn destroy<T>(handle: *mut T) -> prismfft_status {
    guard(|| {
        if !handle.is_null() {
            // SAFETY: the caller's promise.
            drop(unsafe { Box::from_raw(handle) });
        }
        Ok(())
    })
}
