//! From a runtime's own device numbers to ours, which count AMD's devices first.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use prismfft_plan::Result;

use crate::driver::LAST_DEFAULT_STREAM;
use crate::library::unavailable;
use crate::table::{Handle, output};
use crate::vendor::{self, FoundDevice, amd, nvidia};

/// A vendor's runtime. Each numbers its own devices from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Runtime {
    /// AMD's.
    Rocm,
    /// NVIDIA's.
    Cuda,
}

impl Runtime {
    /// The name, such as `hip:2`, of the device that this runtime knows as number `ordinal`.
    pub fn device_name(self, ordinal: usize) -> Result<String> {
        let runtime = match self {
            Self::Rocm => amd::NAME,
            Self::Cuda => nvidia::NAME,
        };
        let devices = devices()?;
        let mut own = (0..devices.len()).filter(|&index| devices[index].vendor.name() == runtime);
        let absent = || unavailable(format!("{runtime} has no device {ordinal}"));
        own.nth(ordinal).map(name).ok_or_else(absent)
    }
}

/// The name of the calling thread's current device: ROCm's if there is an AMD GPU, else CUDA's.
pub fn current_device_name() -> Result<String> {
    let first = &devices()?[0].vendor;
    // The CUDA runtime takes a thread with no context to be on device 0, which is null in ROCm too.
    if first.current_context()?.0.is_null() {
        return Ok(name(0));
    }
    // SAFETY: the call writes one `int`.
    name_of(output(|device| unsafe { first.driver().current_device(device) })?)
}

/// The name of a stream's device. The stream is ROCm's if there is an AMD GPU, else CUDA's.
///
/// # Safety
///
/// `stream` must be null or live.
pub unsafe fn stream_device_name(stream: *mut c_void) -> Result<String> {
    let stream = Handle(stream);
    if stream.address() <= LAST_DEFAULT_STREAM {
        return current_device_name();
    }
    // SAFETY: the caller's promise.
    name_of(unsafe { devices()?[0].vendor.stream_device(stream) }?)
}

/// A runtime's devices never change, and programs ask for these names before every transform.
fn devices() -> Result<&'static [FoundDevice]> {
    static DEVICES: OnceLock<Vec<FoundDevice>> = OnceLock::new();
    match DEVICES.get() {
        Some(devices) => Ok(devices),
        None => vendor::find_devices().map(|found| &DEVICES.get_or_init(|| found)[..]),
    }
}

/// The name of one of the first vendor's devices.
fn name_of(device: c_int) -> Result<String> {
    let index = devices()?.iter().position(|found| found.device == device);
    index.map(name).ok_or_else(|| unavailable(format!("the device {device} is not listed")))
}

fn name(index: usize) -> String {
    format!("hip:{index}")
}
