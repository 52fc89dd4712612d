//! The settings of one execution, and every `rocfft_execution_info_` function.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;

use prismfft::Device;
use prismfft::hip::{self, Stream};

use crate::pointers::{change, create, destroy, null};
use crate::status::{Result, Status};

/// What `rocfft_execution_info` points to.
#[derive(Default)]
pub struct Info {
    /// By the name of the device.
    devices: BTreeMap<String, DeviceSettings>,
    pub load: Callback,
    pub store: Callback,
}

/// The settings for one device.
#[derive(Clone, Copy, Default)]
pub struct DeviceSettings {
    /// Its address and size.
    pub work_buffer: Option<(*mut u8, usize)>,
    pub stream: Stream,
}

/// A device function, or null for none, and the data that it is given.
#[derive(Clone, Copy, Default)]
pub struct Callback {
    pub function: *mut c_void,
    pub data: *mut c_void,
}

impl Callback {
    /// Each list is null, or has one pointer for the plan's one device.
    unsafe fn read(
        functions: *const *mut c_void,
        data: *const *mut c_void,
        shared_bytes: usize,
    ) -> Result<Self> {
        if shared_bytes != 0 {
            return Err(Status::InvalidArgValue.because("a callback cannot have shared memory"));
        }
        let first = |list: *const *mut c_void| {
            // SAFETY: the caller's promise.
            unsafe { list.as_ref() }.map_or(ptr::null_mut(), |&pointer| pointer)
        };
        Ok(Self { function: first(functions), data: first(data) })
    }
}

impl Info {
    pub fn has_callbacks(&self) -> bool {
        !self.load.function.is_null() || !self.store.function.is_null()
    }

    pub fn of(&self, device: &Device) -> DeviceSettings {
        self.devices.get(device.info().name()).copied().unwrap_or_default()
    }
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

/// Sets the current device's work buffer, or with no bytes removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_set_work_buffer(
    info: *mut Info,
    buffer: *mut c_void,
    bytes: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(info, |info| {
            if buffer.is_null() && bytes > 0 {
                return Err(Status::InvalidWorkBuffer.because("the work buffer is null"));
            }
            let settings = info.devices.entry(hip::current_device_name()?).or_default();
            settings.work_buffer = (bytes > 0).then_some((buffer.cast(), bytes));
            Ok(())
        })
    }
}

/// Sets the stream for the device to which it belongs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_set_stream(
    info: *mut Info,
    stream: *mut c_void,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(info, |info| {
            let stream = Stream::from(stream);
            info.devices.entry(stream.device_name()?).or_default().stream = stream;
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_set_load_callback(
    info: *mut Info,
    functions: *const *mut c_void,
    data: *const *mut c_void,
    shared_bytes: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(info, |info| {
            Callback::read(functions, data, shared_bytes).map(|new| info.load = new)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_set_store_callback(
    info: *mut Info,
    functions: *const *mut c_void,
    data: *const *mut c_void,
    shared_bytes: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(info, |info| {
            Callback::read(functions, data, shared_bytes).map(|new| info.store = new)
        })
    }
}

/// Only callbacks in SPIR-V get this data, so as in rocFFT a plan without them ignores it.
fn check_data(data: *const *mut c_void, count: usize) -> Result<()> {
    if data.is_null() && count > 0 { Err(null("list of callback data")) } else { Ok(()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_set_load_callback_data(
    info: *mut Info,
    data: *const *mut c_void,
    count: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe { change(info, |_| check_data(data, count)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execution_info_set_store_callback_data(
    info: *mut Info,
    data: *const *mut c_void,
    count: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe { change(info, |_| check_data(data, count)) }
}
