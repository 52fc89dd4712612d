//! Planning, and what a plan says about itself.

use std::ffi::c_uint;
use std::io::{self, Write};
use std::sync::OnceLock;

use prismfft::hip;

use crate::description::{Description, MAX_DIMENSIONS};
use crate::pointers::{borrow, create, destroy, list, null, put};
use crate::status::{Status, guard};
use crate::{enums, library};

/// What `rocfft_plan` points to.
pub struct Plan {
    pub plan: prismfft::Plan,
    pub description: Description,
    /// The same transform with callbacks, once any have been used.
    pub calling: OnceLock<prismfft::Plan>,
}

/// Plans on the thread's current device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_create(
    handle: *mut *mut Plan,
    placement: c_uint,
    transform_type: c_uint,
    precision: c_uint,
    dimensions: usize,
    lengths: *const usize,
    batch: usize,
    description: *const Description,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        create(handle, || {
            if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
                let cause = format!("a transform has 1, 2 or 3 dimensions, not {dimensions}");
                return Err(Status::InvalidDimensions.because(cause));
            }
            let lengths = list(lengths, dimensions).ok_or_else(|| null("list of lengths"))?;
            let description = description.as_ref().cloned().unwrap_or_default();
            let (kind, in_place) = (enums::kind(transform_type)?, enums::is_in_place(placement)?);
            let transform = description.transform(kind, in_place, lengths, batch)?;
            let transform = transform.precision(enums::precision(precision)?);
            let plan = library::device(hip::current_device_name()?)?.plan(&transform)?;
            Ok(Plan { plan, description, calling: OnceLock::new() })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_destroy(plan: *mut Plan) -> Status {
    // SAFETY: the caller's promise.
    unsafe { destroy(plan) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_get_work_buffer_size(
    plan: *const Plan,
    bytes: *mut usize,
) -> Status {
    // SAFETY: the caller's promise.
    guard(|| unsafe { put(bytes, borrow(plan, "plan")?.plan.scratch_bytes()) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_get_print(plan: *const Plan) -> Status {
    guard(|| {
        // SAFETY: the caller's promise.
        let Plan { plan, .. } = unsafe { borrow(plan, "plan") }?;
        writeln!(io::stdout(), "{plan}").map_err(|error| Status::Failure.because(error.to_string()))
    })
}
