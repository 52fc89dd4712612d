//! From a runtime's own device numbers to ours, which count AMD's devices first.

use prismfft_plan::Result;

use crate::library::unavailable;
use crate::table::output;
use crate::vendor::{self, amd, nvidia};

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
        let devices = vendor::find_devices()?;
        let mut own = (0..devices.len()).filter(|&index| devices[index].vendor.name() == runtime);
        let absent = || unavailable(format!("{runtime} has no device {ordinal}"));
        own.nth(ordinal).map(name).ok_or_else(absent)
    }
}

/// The name of the calling thread's current device: ROCm's if there is an AMD GPU, else CUDA's.
pub fn current_device_name() -> Result<String> {
    let devices = vendor::find_devices()?;
    let first = &devices[0].vendor;
    // The CUDA runtime takes a thread with no context to be on device 0, which is null in ROCm too.
    if first.current_context()?.0.is_null() {
        return Ok(name(0));
    }
    // SAFETY: the call writes one `int`.
    let current = output(|device| unsafe { first.driver().current_device(device) })?;
    let index = devices.iter().position(|found| found.device == current);
    index
        .map(name)
        .ok_or_else(|| unavailable(format!("the current device {current} is not listed")))
}

fn name(index: usize) -> String {
    format!("hip:{index}")
}
