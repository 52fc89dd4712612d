//! A convolution's filter, as bytes or as an address.

use prismfft_plan::{Result, Slot};

use crate::{ConvolutionPlan, Plan};

/// The plan that takes the signal.
pub fn signal_plan(convolution: &ConvolutionPlan) -> &Plan {
    &convolution.signal
}

/// [`ConvolutionPlan::with_filter`] for bytes.
pub fn with_filter(convolution: &ConvolutionPlan, filter: &[u8]) -> Result<ConvolutionPlan> {
    let (plan, device) = (&convolution.filter, convolution.device());
    let filter = device.upload(filter)?;
    convolution.with_spectrum(|spectrum| {
        plan.device_call().untyped(Slot::INPUT, &filter).untyped(Slot::OUTPUT, spectrum).run()?;
        device.wait()
    })
}

/// The same for a filter in an application's device memory, which is read on its stream.
///
/// # Safety
///
/// As for [`Call::run`](crate::hip::Call::run).
#[cfg(any(unix, windows))]
pub unsafe fn with_filter_at(
    convolution: &ConvolutionPlan,
    filter: *const std::ffi::c_void,
    stream: crate::hip::Stream,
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
