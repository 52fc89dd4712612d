//! Planning, and what a plan says about itself.

use std::ffi::{CString, c_char, c_void};
use std::sync::OnceLock;

use prismfft::{ConvolutionPlan, PipelinePlan, Plan, bindings};

use crate::convolution::prismfft_convolution;
use crate::device::prismfft_device;
use crate::pointers::{answer, array, borrow, create, destroy};
use crate::signal::{OUTPUT, SAMPLES, prismfft_signal};
use crate::status::{Result, c_text, invalid, prismfft_status};
use crate::transform::prismfft_transform;

/// A transform, a convolution or a chain of signal functions that is compiled for a device. Any
/// number of threads may run it at once.
pub struct prismfft_plan {
    job: Job,
    output_shape: Vec<usize>,
    text: OnceLock<CString>,
}

#[allow(clippy::large_enum_variant, reason = "a handle is boxed as a whole")]
enum Job {
    Transform(Plan),
    Convolution(ConvolutionPlan),
    Signal(PipelinePlan),
}

impl prismfft_plan {
    fn new(job: Job, output_shape: Vec<usize>) -> Self {
        Self { job, output_shape, text: OnceLock::new() }
    }

    fn of_signal(plan: PipelinePlan) -> Result<Self> {
        let output_shape = plan.output_shape(OUTPUT)?;
        Ok(Self::new(Job::Signal(plan), output_shape))
    }

    fn with_filter(
        &self,
        filtered: impl FnOnce(&ConvolutionPlan) -> Result<ConvolutionPlan>,
    ) -> Result<Self> {
        let Job::Convolution(plan) = &self.job else {
            return Err(invalid("only a convolution's plan takes a filter".into()));
        };
        Ok(Self::new(Job::Convolution(filtered(plan)?), self.output_shape.clone()))
    }

    pub(crate) fn plan(&self) -> &Plan {
        match &self.job {
            Job::Transform(plan) => plan,
            Job::Convolution(plan) => bindings::signal_plan(plan),
            Job::Signal(plan) => bindings::pipeline_plan(plan),
        }
    }

    pub(crate) fn is_in_place(&self) -> bool {
        matches!(&self.job, Job::Transform(plan) if plan.transform().get_in_place())
    }
}

/// Checks a transform and compiles its kernels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_create(
    device: *const prismfft_device,
    transform: *const prismfft_transform,
    plan: *mut *mut prismfft_plan,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(plan, || {
            let (device, transform) =
                (&borrow(device, "device")?.device, &borrow(transform, "transform")?.0);
            Ok(prismfft_plan::new(
                Job::Transform(device.plan(transform)?),
                transform.output_shape()?,
            ))
        })
    }
}

/// Checks a convolution and compiles its kernels. To run, it needs prismfft_plan_with_filter().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_create_convolution(
    device: *const prismfft_device,
    convolution: *const prismfft_convolution,
    plan: *mut *mut prismfft_plan,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(plan, || {
            let convolution = &borrow(convolution, "convolution")?.convolution;
            let plan = borrow(device, "device")?.device.plan_convolution(convolution)?;
            Ok(prismfft_plan::new(Job::Convolution(plan), convolution.output_shape()?))
        })
    }
}

/// Checks a chain of signal functions and compiles its kernels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_create_signal(
    device: *const prismfft_device,
    signal: *const prismfft_signal,
    plan: *mut *mut prismfft_plan,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(plan, || {
            let pipeline = borrow(signal, "signal")?.to_pipeline()?;
            prismfft_plan::of_signal(borrow(device, "device")?.device.plan_pipeline(&pipeline)?)
        })
    }
}

/// Makes another plan of a convolution, with a filter from host memory. That plan keeps the
/// filter's spectrum on the device, and nothing is compiled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_with_filter(
    plan: *const prismfft_plan,
    filter: *const c_void,
    filter_bytes: usize,
    result: *mut *mut prismfft_plan,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(result, || {
            let filter = array(filter.cast(), filter_bytes, "filter")?;
            borrow(plan, "plan")?.with_filter(|plan| Ok(bindings::with_filter(plan, filter)?))
        })
    }
}

/// The same with a filter on a "hip" device, which is read on a stream. It waits for the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_with_filter_hip(
    plan: *const prismfft_plan,
    filter: *const c_void,
    stream: *mut c_void,
    result: *mut *mut prismfft_plan,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(result, || {
            let filtered = |plan: &_| Ok(bindings::with_filter_at(plan, filter, stream.into())?);
            borrow(plan, "plan")?.with_filter(filtered)
        })
    }
}

/// Makes another plan of a variable signal, for clips of this many samples. Nothing is compiled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_with_samples(
    plan: *const prismfft_plan,
    samples: usize,
    result: *mut *mut prismfft_plan,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(result, || match &borrow(plan, "plan")?.job {
            Job::Signal(plan) => prismfft_plan::of_signal(plan.with_length(SAMPLES, samples)?),
            _ => Err(invalid("only a signal's plan has a variable length".into())),
        })
    }
}

/// The number of axes of the output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_output_rank(
    plan: *const prismfft_plan,
    result: *mut usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(result, || Ok(borrow(plan, "plan")?.output_shape.len())) }
}

/// The output's lengths, which last as long as the plan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_output_shape(
    plan: *const prismfft_plan,
    result: *mut *const usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(result, || Ok(borrow(plan, "plan")?.output_shape.as_ptr())) }
}

/// The elements that the input must hold, offset and gaps included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_input_len(
    plan: *const prismfft_plan,
    result: *mut usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(result, || Ok(borrow(plan, "plan")?.plan().input_len())) }
}

/// The elements that the output must hold, offset and gaps included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_output_len(
    plan: *const prismfft_plan,
    result: *mut usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(result, || Ok(borrow(plan, "plan")?.plan().output_len())) }
}

/// The bytes of scratch memory that prismfft_plan_run_hip() needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_scratch_bytes(
    plan: *const prismfft_plan,
    result: *mut usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(result, || Ok(borrow(plan, "plan")?.plan().scratch_bytes())) }
}

/// Prints the plan's passes into a text, which lasts as long as the plan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_print(
    plan: *const prismfft_plan,
    text: *mut *const c_char,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        answer(text, || {
            let own = borrow(plan, "plan")?;
            Ok(own.text.get_or_init(|| c_text(&own.plan().to_string())).as_ptr())
        })
    }
}

/// Frees a plan once its work on any stream is done, or does nothing with null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_destroy(plan: *mut prismfft_plan) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { destroy(plan) }
}
