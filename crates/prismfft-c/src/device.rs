//! Listing and opening devices.

use std::ffi::{CStr, CString, c_char};
use std::ptr;
use std::sync::OnceLock;

use prismfft::{Device, DeviceInfo};

use crate::pointers::{answer, borrow, create, destroy};
use crate::status::{c_text, invalid, prismfft_status};

/// A GPU, or the CPU in its place.
pub struct prismfft_device {
    pub(crate) device: Device,
    info: OwnedInfo,
}

/// A device's name and nature. The library owns it, and later versions may add fields at its end.
#[repr(C)]
pub struct prismfft_device_info {
    /// What prismfft_device_open() takes.
    pub name: *const c_char,
    /// What it is, for people. If "auto" settled for the CPU, this says why.
    pub description: *const c_char,
    /// 1 for graphics hardware, and 0 for the CPU or a driver that runs on the CPU.
    pub is_gpu: i32,
    /// 1 if it computes in double precision.
    pub has_f64: i32,
}

struct OwnedInfo {
    info: prismfft_device_info,
    /// What `info` points to.
    _texts: [CString; 2],
}

// SAFETY: the pointers lead to text that it owns and never changes.
unsafe impl Send for OwnedInfo {}
// SAFETY: as for `Send`.
unsafe impl Sync for OwnedInfo {}

impl OwnedInfo {
    fn new(info: &DeviceInfo) -> Self {
        let texts = [info.name(), info.description()].map(c_text);
        let (name, description) = (texts[0].as_ptr(), texts[1].as_ptr());
        let (is_gpu, has_f64) = (info.is_gpu().into(), info.has_f64().into());
        Self { info: prismfft_device_info { name, description, is_gpu, has_f64 }, _texts: texts }
    }
}

fn listed() -> &'static [OwnedInfo] {
    static DEVICES: OnceLock<Vec<OwnedInfo>> = OnceLock::new();
    DEVICES.get_or_init(|| prismfft::devices().iter().map(OwnedInfo::new).collect())
}

/// Counts this machine's devices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_device_count(count: *mut usize) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(count, || Ok(listed().len())) }
}

/// Describes one of this machine's devices, without opening it. The result is never freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_device_info_at(
    index: usize,
    info: *mut *const prismfft_device_info,
) -> prismfft_status {
    let absent = || invalid(format!("there is no device {index} among {}", listed().len()));
    // SAFETY: the caller's promise.
    unsafe { answer(info, || Ok(ptr::from_ref(&listed().get(index).ok_or_else(absent)?.info))) }
}

/// Opens "auto", "cpu", "wgpu", "wgpu:N", "hip", "hip:N" or "interpreter". A null name stands for
/// the environment variable PRISMFFT_DEVICE, or else "auto". Only "auto" falls back to another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_device_open(
    name: *const c_char,
    device: *mut *mut prismfft_device,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(device, || {
            let device = match name.is_null() {
                true => Device::auto()?,
                false => Device::open(&CStr::from_ptr(name).to_string_lossy())?,
            };
            Ok(prismfft_device { info: OwnedInfo::new(device.info()), device })
        })
    }
}

/// Describes an open device. The result lasts as long as the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_device_get_info(
    device: *const prismfft_device,
    info: *mut *const prismfft_device_info,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(info, || Ok(ptr::from_ref(&borrow(device, "device")?.info.info))) }
}

/// Frees a handle, or does nothing with null. The device's plans go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_device_destroy(device: *mut prismfft_device) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { destroy(device) }
}
