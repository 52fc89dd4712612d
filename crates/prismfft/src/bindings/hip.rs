//! An application's own device pointers and streams.

use std::ffi::c_void;
use std::iter::zip;
use std::sync::atomic::Ordering::Relaxed;

use prismfft_plan::{Result, Role};

use super::{Memory, slots};
use crate::hip::{Call, Stream};
use crate::{ConvolutionPlan, Plan};

/// Starts a run on an application's own device memory.
pub fn hip_call<'a>(
    plan: &'a Plan,
    inputs: impl Iterator<Item = usize>,
    outputs: impl Iterator<Item = usize>,
) -> Call<'a> {
    let operands = zip(slots(Role::Input), inputs).chain(zip(slots(Role::Output), outputs));
    let used = operands.filter(|&(slot, _)| !plan.job().is_unused(slot));
    used.fold(plan.hip_call(), |call, (slot, address)| call.at_address(slot, address))
}

/// [`with_filter`](super::with_filter) for a filter in an application's device memory, which is read on its stream.
///
/// # Safety
///
/// As for [`Call::run`].
pub unsafe fn with_filter_at(
    convolution: &ConvolutionPlan,
    filter: *const c_void,
    stream: Stream,
) -> Result<ConvolutionPlan> {
    let (plan, device) = (&convolution.filter, convolution.device());
    let scratch = device.buffer::<u8>(plan.scratch_bytes())?;
    convolution.with_spectrum(|spectrum| {
        let call = plan.hip_call().input(filter).output(spectrum.hip_pointer()?).stream(stream);
        let call = call.scratch(scratch.hip_pointer()?, scratch.len());
        // The application's stream does not wait for what prepares the two new buffers.
        device.wait()?;
        // SAFETY: the caller's promise.
        unsafe { call.run() }?;
        device.hip_synchronize()
    })
}

impl Memory {
    /// Its address on a `hip` device. It is then never reused but freed, which waits for all streams.
    pub fn export(&self) -> Result<*mut u8> {
        self.buffer().hip_pointer().inspect(|_| self.is_exported.store(true, Relaxed))
    }
}
