//! Planning, and what a plan says about itself.

use std::ffi::c_uint;
use std::io::{self, Write};
use std::sync::OnceLock;

use prismfft::hip;

use crate::description::Description;
use crate::distributed::Distributed;
use crate::enums::MAX_DIMENSIONS;
use crate::pointers::{borrow, create, destroy, list, null, put};
use crate::status::{Status, guard};
use crate::{compiling, enums, library};

/// What `rocfft_plan` points to.
pub enum Handle {
    Single(Box<Plan>),
    Distributed(Box<Distributed>),
}

/// A plan on one device.
pub struct Plan {
    pub plan: prismfft::Plan,
    pub description: Description,
    /// The same transform with callbacks, once any have been used.
    pub callback_plan: OnceLock<prismfft::Plan>,
    _compilation: compiling::Compilation,
}

/// Plans on the thread's current device, or on those of the description's bricks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_create(
    handle: *mut *mut Handle,
    placement: c_uint,
    transform_type: c_uint,
    precision: c_uint,
    dimensions: usize,
    lengths: *const usize,
    batch: usize,
    description: *const Description,
) -> Status {
    let describe = |description: &Description| {
        description.spirv_callbacks.check()?;
        if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
            let cause = format!("a transform has 1, 2 or 3 dimensions, not {dimensions}");
            return Err(Status::InvalidDimensions.because(cause));
        }
        // SAFETY: the caller's promise.
        let lengths =
            unsafe { list(lengths, dimensions) }.ok_or_else(|| null("list of lengths"))?;
        let (kind, in_place) = (enums::kind(transform_type)?, enums::is_in_place(placement)?);
        let transform = description.transform(kind, in_place, lengths, batch)?;
        Ok(transform.precision(enums::precision(precision)?))
    };
    // SAFETY: the caller's promise.
    unsafe {
        create(handle, || {
            let description = description.as_ref().cloned().unwrap_or_default();
            if description.is_distributed() {
                let distributed = Distributed::new(&description, describe(&description))?;
                return Ok(Handle::Distributed(Box::new(distributed)));
            }
            let transform = describe(&description)?;
            let plan = library::device(hip::current_device_name()?)?.schedule(&transform)?;
            let (callback_plan, _compilation) = (OnceLock::new(), compiling::start(&plan)?);
            Ok(Handle::Single(Box::new(Plan { plan, description, callback_plan, _compilation })))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_destroy(plan: *mut Handle) -> Status {
    // SAFETY: the caller's promise.
    unsafe { destroy(plan) }
}

/// Gives the size for the current device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_get_work_buffer_size(
    plan: *const Handle,
    bytes: *mut usize,
) -> Status {
    // SAFETY: the caller's promise.
    guard(|| unsafe {
        match borrow(plan, "plan")? {
            Handle::Single(single) => {
                let is_current = single.plan.device().info().name() == hip::current_device_name()?;
                put(bytes, if is_current { single.plan.scratch_bytes() } else { 0 })
            }
            // It holds its own, on each of its devices.
            Handle::Distributed(_) => put(bytes, 0),
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_get_print(plan: *const Handle) -> Status {
    guard(|| {
        // SAFETY: the caller's promise.
        let plan = match unsafe { borrow(plan, "plan") }? {
            Handle::Single(single) => single.plan.to_string(),
            Handle::Distributed(distributed) => distributed.to_string(),
        };
        writeln!(io::stdout(), "{plan}").map_err(|error| Status::Failure.because(error.to_string()))
    })
}
