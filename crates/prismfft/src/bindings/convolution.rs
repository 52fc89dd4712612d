//! A convolution's filter, as bytes.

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
