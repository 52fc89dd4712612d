//! Following C's pointers. Each function takes null, or else a pointer that is valid for its use.

use std::{ptr, slice};

use crate::status::{Failure, Result, Status, guard};

pub fn null(name: &str) -> Failure {
    Status::InvalidArgValue.because(format!("the {name} is null"))
}

pub unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

pub unsafe fn list<'a, T>(pointer: *const T, len: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { slice::from_raw_parts(pointer, len) })
}

/// Writes a result, to memory that may be uninitialised.
pub unsafe fn put<T>(result: *mut T, value: T) -> Result<()> {
    if result.is_null() {
        return Err(null("pointer for the result"));
    }
    // SAFETY: the caller's promise.
    unsafe { result.write(value) };
    Ok(())
}

/// Runs the body of a function that makes a handle, which is null if it fails.
pub unsafe fn create<T>(handle: *mut *mut T, body: impl FnOnce() -> Result<T>) -> Status {
    // SAFETY: the caller's promise.
    guard(|| unsafe {
        put(handle, ptr::null_mut())?;
        put(handle, Box::into_raw(Box::new(body()?)))
    })
}

/// Runs the body of a function that changes what a handle stands for.
pub unsafe fn change<T>(handle: *mut T, body: impl FnOnce(&mut T) -> Result<()>) -> Status {
    // SAFETY: the caller's promise.
    guard(|| body(unsafe { handle.as_mut() }.ok_or_else(|| null("handle"))?))
}

/// Undoes [`create`].
pub unsafe fn destroy<T>(handle: *mut T) -> Status {
    guard(|| {
        if !handle.is_null() {
            // SAFETY: the caller's promise.
            drop(unsafe { Box::from_raw(handle) });
        }
        Ok(())
    })
}
