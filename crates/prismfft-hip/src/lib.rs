//! Internals of prismfft: the HIP backend. Depend on `prismfft` instead.
//!
//! ROCm, or the CUDA driver with NVRTC, is loaded at run time. The two have nearly the same
//! functions under different names, so `driver` and `compiler` declare each once, and `vendor`
//! holds the little that differs.

mod backend;
mod callbacks;
mod capture;
mod compiler;
mod context;
mod driver;
#[cfg(all(test, feature = "hip-sys"))]
mod hip_sys_tests;
mod kernel_cache;
mod library;
mod memory;
mod module;
mod numbering;
mod table;
mod timing;
mod vendor;

use prismfft_exec::Adapter;
use prismfft_plan::{Error, Result, Target};

pub use backend::HipBackend;
pub use compiler::Compiler;
pub use kernel_cache::KernelCache;
pub use memory::Buffer;
pub use numbering::{Runtime, current_device_name, stream_device_name};
pub use vendor::amd::{compiler as amd_compiler, target as amd_target};
pub use vendor::nvidia::compiler as nvidia_compiler;

/// Every device, AMD's first. If there is none, the error says what was looked for.
pub fn devices() -> Result<Vec<Adapter>> {
    let adapter = |description| Adapter { description, is_gpu: true, has_f64: true };
    vendor::find_devices()?.iter().map(|found| found.description().map(adapter)).collect()
}

/// The chip, driver and family of one of [`devices`], for a report.
pub fn details(index: usize) -> Option<String> {
    vendor::find_devices().ok()?.get(index)?.details().ok()
}

/// Opens one of [`devices`].
pub fn open(index: usize) -> Result<(HipBackend, Target)> {
    let devices = vendor::find_devices()?;
    let found = devices.get(index).cloned().ok_or_else(|| Error::NoDevice {
        name: format!("hip:{index}"),
        reason: format!("the last one is hip:{}", devices.len() - 1),
    })?;
    let target = found.target()?;
    Ok((HipBackend::open(found)?, target))
}
