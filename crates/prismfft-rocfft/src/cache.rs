//! Saving and restoring compiled kernels.

use std::ffi::c_void;

use crate::library::kernel_cache;
use crate::pointers::{list, null, put};
use crate::status::{Status, guard};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_cache_serialize(
    buffer: *mut *mut c_void,
    len: *mut usize,
) -> Status {
    guard(|| {
        if buffer.is_null() || len.is_null() {
            return Err(null("pointer for the result"));
        }
        let bytes = kernel_cache().to_bytes()?;
        // SAFETY: the copy fills its allocation exactly, and the caller promises the rest.
        unsafe {
            // From C's allocator, since the call that frees it is not told its size.
            let copy = libc::malloc(bytes.len());
            if copy.is_null() {
                return Err(Status::Failure.because("there is no memory for a copy of the cache"));
            }
            copy.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len());
            put(buffer, copy).and(put(len, bytes.len()))
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_cache_buffer_free(buffer: *mut c_void) -> Status {
    // SAFETY: it is null, or came from `rocfft_cache_serialize`.
    unsafe { libc::free(buffer) };
    Status::Success
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_cache_deserialize(buffer: *const u8, len: usize) -> Status {
    guard(|| {
        // SAFETY: the caller's promise.
        let bytes = unsafe { list(buffer, len) }.filter(|bytes| !bytes.is_empty());
        let empty = || Status::InvalidArgValue.because("the serialised cache is null or empty");
        Ok(kernel_cache().merge_bytes(bytes.ok_or_else(empty)?)?)
    })
}
