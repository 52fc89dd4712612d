//! Following C's pointers. Each function takes null, or else a pointer that is valid for its use.

use std::alloc::Layout;
use std::ptr;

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

pub(crate) unsafe fn borrow_mut<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.as_mut() }.ok_or_else(|| null(name))
}

/// A list with at most one item for each axis. An empty one may be null.
pub(crate) unsafe fn list<'a, T>(
    pointer: *const T,
    len: usize,
    name: &'static str,
) -> Result<&'a [T]> {
    Error::check_limit("rank", len as u128, MAX_RANK as u128)?;
    // SAFETY: the caller's promise.
    unsafe { array(pointer, len, name) }
}

/// An empty one may be null.
pub(crate) unsafe fn array<'a, T>(
    pointer: *const T,
    len: usize,
    name: &'static str,
) -> Result<&'a [T]> {
    // SAFETY: the caller's promise.
    Ok(unsafe { &*checked(pointer.cast_mut(), len, name)? })
}

/// An empty one may be null.
pub(crate) unsafe fn array_mut<'a, T>(
    pointer: *mut T,
    len: usize,
    name: &'static str,
) -> Result<&'a mut [T]> {
    // SAFETY: the caller's promise.
    Ok(unsafe { &mut *checked(pointer, len, name)? })
}

/// Checks what can be checked of Rust's rules for a slice.
pub(crate) fn checked<T>(start: *mut T, len: usize, name: &'static str) -> Result<*mut [T]> {
    if len == 0 {
        Ok(ptr::slice_from_raw_parts_mut(ptr::dangling_mut(), 0))
    } else if start.is_null() {
        Err(null(name))
    } else if Layout::array::<T>(len).is_err() {
        Err(invalid(format!("the {name} cannot be that long")))
    } else {
        check_alignment(start, align_of::<T>(), name)?;
        Ok(ptr::slice_from_raw_parts_mut(start, len))
    }
}

pub(crate) fn check_alignment<T>(
    start: *const T,
    alignment: usize,
    operand: &'static str,
) -> Result<()> {
    match start.addr().is_multiple_of(alignment) {
        true => Ok(()),
        false => Err(Error::Misaligned {
            operand,
            start: start.addr() as u64,
            alignment: alignment as u64,
        }
        .into()),
    }
}

/// Runs the body of a setter. If that fails, the description stays as it was.
pub(crate) unsafe fn change<T: Clone>(
    description: *mut T,
    name: &str,
    body: impl FnOnce(T) -> Result<T>,
) -> prismfft_status {
    guard(|| {
        // SAFETY: the caller's promise.
        let description = unsafe { borrow_mut(description, name) }?;
        *description = body(description.clone())?;
        Ok(())
    })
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
