//! Keeps an NVIDIA GPU's clock up, and reads it.

use std::ffi::{c_char, c_int, c_uint};
use std::fmt;
use std::ptr::null_mut;

use anyhow::Result;

use crate::peer::foreign::{Handle, functions};
use crate::peer::{Gpu, Vendor};

functions!(Nvml {
    init = "nvmlInit_v2" ();
    device = "nvmlDeviceGetHandleByPciBusId_v2" (bus_id: *const c_char, device: &mut Handle);
    clock = "nvmlDeviceGetClockInfo" (device: Handle, domain: c_int, megahertz: &mut c_uint);
});

const NVML_CLOCK_SM: c_int = 1;

/// Under Vulkan alone, NVIDIA's driver lowers the clock in every idle moment, and the same kernel
/// can take over three times as long. It does not while a CUDA context is open.
pub struct Clock {
    /// The outer error says why there is no context, and the inner one why there is no reading.
    held: Result<Result<(Nvml, Handle)>>,
}

impl Clock {
    /// Opens a CUDA context on this GPU, if there is one, for the rest of the process.
    pub fn hold(ordinal: u16) -> Self {
        Self { held: Gpu::open(Vendor::Nvidia, ordinal).map(monitor) }
    }

    /// The multiprocessors' clock at this moment.
    pub fn megahertz(&self) -> Option<u32> {
        let (nvml, device) = self.held.as_ref().ok()?.as_ref().ok()?;
        let mut megahertz = 0;
        // SAFETY: the handle is NVML's own, and the call only writes the number.
        unsafe { nvml.clock(*device, NVML_CLOCK_SM, &mut megahertz) }.ok()?;
        Some(megahertz)
    }
}

fn monitor(gpu: &Gpu) -> Result<(Nvml, Handle)> {
    let nvml = Nvml::load(&["libnvidia-ml.so.1"], Vendor::Nvidia)?;
    let (bus_id, mut device) = (gpu.bus_id()?, null_mut());
    // SAFETY: NVML is started first, and the string ends in a zero and outlives the call.
    unsafe {
        nvml.init()?;
        nvml.device(bus_id.as_ptr(), &mut device)?;
    }
    Ok((nvml, device))
}

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.held {
            Ok(Ok(_)) => write!(f, "held up by an open CUDA context"),
            Ok(Err(error)) => write!(f, "held up by an open CUDA context, but unread ({error})"),
            Err(error) => write!(f, "left to the driver ({error})"),
        }
    }
}
