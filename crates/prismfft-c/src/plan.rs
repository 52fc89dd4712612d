//! Planning, and what a plan says about itself.

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use prismfft::Plan;

use crate::device::prismfft_device;
use crate::pointers::{answer, borrow, create, destroy};
use crate::status::{c_text, prismfft_status};
use crate::transform::prismfft_transform;

/// A transform that is compiled for a device. Any number of threads may run it at once.
pub struct prismfft_plan {
    pub(crate) plan: Plan,
    text: OnceLock<CString>,
}

/// Checks a description and compiles its kernels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_create(
    device: *const prismfft_device,
    transform: *const prismfft_transform,
    plan: *mut *mut prismfft_plan,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(plan, || {
            let (device, transform) = (borrow(device, "device")?, borrow(transform, "transform")?);
            Ok(prismfft_plan { plan: device.device.plan(&transform.0)?, text: OnceLock::new() })
        })
    }
}

/// The elements that the input must hold, offset and gaps included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_input_len(
    plan: *const prismfft_plan,
    result: *mut usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(result, || Ok(borrow(plan, "plan")?.plan.input_len())) }
}

/// The elements that the output must hold, offset and gaps included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_output_len(
    plan: *const prismfft_plan,
    result: *mut usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(result, || Ok(borrow(plan, "plan")?.plan.output_len())) }
}

/// The bytes of scratch memory that prismfft_plan_run_hip() needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_scratch_bytes(
    plan: *const prismfft_plan,
    result: *mut usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { answer(result, || Ok(borrow(plan, "plan")?.plan.scratch_bytes())) }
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
            let prismfft_plan { plan, text } = borrow(plan, "plan")?;
            Ok(text.get_or_init(|| c_text(&plan.to_string())).as_ptr())
        })
    }
}

/// Frees a plan once its work on any stream is done, or does nothing with null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_destroy(plan: *mut prismfft_plan) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { destroy(plan) }
}
