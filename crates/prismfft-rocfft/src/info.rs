//! The settings of one execution.

use std::ffi::c_void;

use prismfft::hip::Stream;

use crate::callbacks::Callback;
use crate::pointers::{change, create, destroy};
use crate::status::Status;

/// What `rocfft_execution_info` points to.
#[derive(Clone, Copy, Default)]
pub struct Info {
    /// Its address and size.
    pub work_buffer: Option<(*mut u8, usize)>,
    pub stream: Stream,
    pub load: Callback,
    pub store: Callback,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_create(handle: *mut *mut Info) -> Status {
    // SAFETY: the caller's promise.
    unsafe { create(handle, || Ok(Info::default())) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_destroy(info: *mut Info) -> Status {
    // SAFETY: the caller's promise.
    unsafe { destroy(info) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_set_work_buffer(
    info: *mut Info,
    buffer: *mut c_void,
    bytes: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(info, |info| {
            if buffer.is_null() {
                return Err(Status::InvalidWorkBuffer.because("the work buffer is null"));
            }
            info.work_buffer = Some((buffer.cast(), bytes));
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_set_stream(
    info: *mut Info,
    stream: *mut c_void,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(info, |info| {
            info.stream = stream.into();
            Ok(())
        })
    }
}
