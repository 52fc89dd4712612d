//! Running a plan on host memory, or on device pointers and a stream.

use std::ffi::c_void;
use std::iter::zip;
use std::ops::Range;
use std::ptr;

use ::prismfft_plan::Slot;
use prismfft::{Error, Plan, bindings};

use crate::plan::prismfft_plan;
use crate::pointers::{borrow, check_alignment, checked};
use crate::status::{Result, guard, prismfft_status};

/// Runs a plan on host memory, and returns when the output is complete.
///
/// The sizes are those of the buffers, and are checked against the plan. For an in-place plan,
/// `input` is null or equal to `output`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_run(
    plan: *const prismfft_plan,
    input: *const c_void,
    input_bytes: usize,
    output: *mut c_void,
    output_bytes: usize,
) -> prismfft_status {
    let none = ptr::null_mut();
    // SAFETY: the caller's promise.
    unsafe { prismfft_plan_run_planar(plan, input, none, input_bytes, output, none, output_bytes) }
}

/// prismfft_plan_run() with planar data. Each size is that of one plane, and the imaginary plane of
/// a side that is not planar is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_run_planar(
    plan: *const prismfft_plan,
    input: *const c_void,
    input_imaginary: *const c_void,
    input_bytes: usize,
    output: *mut c_void,
    output_imaginary: *mut c_void,
    output_bytes: usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    guard(|| unsafe {
        let own = borrow(plan, "plan")?;
        let plan = own.plan();
        let output = Side { planes: [output, output_imaginary], bytes: output_bytes };
        let planes = own_input(own, [input, input_imaginary], output.planes);
        let input = Side { planes, bytes: input_bytes };
        check_disjoint(input, output)?;
        let inputs = match own.is_in_place() && planes == [ptr::null_mut(); 2] {
            true => Vec::new(),
            false => input.slices(plan, Slot::INPUT, "input")?,
        };
        let outputs = output.slices(plan, Slot::OUTPUT, "output")?;
        let inputs = inputs.into_iter().map(|(slot, bytes)| (slot, &*bytes));
        let outputs = outputs.into_iter().map(|(slot, bytes)| (slot, &mut *bytes));
        Ok(bindings::run_slots(plan, inputs, outputs)?)
    })
}

/// Enqueues a plan of a "hip" device on a hipStream_t or CUstream; null is the default stream.
///
/// The pointers are that device's, and their buffers must be as long as the plan says. `scratch`
/// may be null if the plan needs none. For an in-place plan, `input` is null or equal to `output`.
/// The call allocates no device memory and waits for nothing, so a graph can capture it.
/// The plan may be destroyed at once: its kernels and tables last as long as the work can run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_run_hip(
    plan: *const prismfft_plan,
    input: *const c_void,
    output: *mut c_void,
    scratch: *mut c_void,
    scratch_bytes: usize,
    stream: *mut c_void,
) -> prismfft_status {
    let none = ptr::null_mut();
    // SAFETY: the caller's promise.
    unsafe {
        prismfft_plan_run_hip_planar(
            plan,
            input,
            none,
            output,
            none,
            scratch,
            scratch_bytes,
            stream,
        )
    }
}

/// prismfft_plan_run_hip() with planar data. The imaginary plane of a side that is not planar is
/// null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_plan_run_hip_planar(
    plan: *const prismfft_plan,
    input: *const c_void,
    input_imaginary: *const c_void,
    output: *mut c_void,
    output_imaginary: *mut c_void,
    scratch: *mut c_void,
    scratch_bytes: usize,
    stream: *mut c_void,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    guard(|| unsafe {
        let own = borrow(plan, "plan")?;
        let plan = own.plan();
        let call = plan.hip_call().scratch(scratch, scratch_bytes).stream(stream);
        let call = match own_input(own, [input, input_imaginary], [output, output_imaginary]) {
            [real, imaginary] if !imaginary.is_null() => call.planar_input(real, imaginary),
            [input, _] if input.is_null() && own.is_in_place() => call,
            [input, _] => call.input(input),
        };
        match output_imaginary.is_null() {
            true => Ok(call.output(output).run()?),
            false => Ok(call.planar_output(output, output_imaginary).run()?),
        }
    })
}

/// The whole buffer or its real plane, and then the imaginary plane or null.
type Planes = [*mut c_void; 2];

/// The input, unless it only repeats the output of an in-place plan.
fn own_input(plan: &prismfft_plan, input: [*const c_void; 2], output: Planes) -> Planes {
    let input = input.map(<*const c_void>::cast_mut);
    if plan.is_in_place() && input == output { [ptr::null_mut(); 2] } else { input }
}

/// The input or the output, in host memory.
#[derive(Clone, Copy)]
struct Side {
    planes: Planes,
    bytes: usize,
}

impl Side {
    fn addresses(self) -> [Range<usize>; 2] {
        self.planes.map(|plane| match plane.addr() {
            0 => 0..0,
            start => start..start.saturating_add(self.bytes),
        })
    }

    /// The bytes of each plane that is given, in whole elements. A null first plane is empty.
    fn slices(self, plan: &Plan, slot: Slot, name: &'static str) -> Result<Vec<(Slot, *mut [u8])>> {
        let array = bindings::array(plan, slot);
        let whole_bytes = self.bytes - self.bytes % array.element_bytes();
        let given = zip([slot, slot.imaginary()], self.planes);
        let given = given.filter(|&(own, start)| own == slot || !start.is_null());
        let slice = |(slot, start): (Slot, *mut c_void)| {
            check_alignment(start, array.number.bytes(), name)?;
            let bytes = if start.is_null() { 0 } else { whole_bytes };
            Ok((slot, checked(start.cast(), bytes, name)?))
        };
        given.map(slice).collect()
    }
}

fn check_disjoint(input: Side, output: Side) -> Result<()> {
    let (input, output) = (input.addresses(), output.addresses());
    let overlap = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start) < a.end.min(b.end);
    if input.iter().any(|read| output.iter().any(|written| overlap(read, written))) {
        Err(Error::Aliased { first: "input", second: "output" }.into())
    } else if overlap(&output[0], &output[1]) {
        Err(Error::Aliased { first: "output", second: "imaginary output" }.into())
    } else {
        Ok(())
    }
}

/// Fails if an input and an output of this size overlap.
pub(crate) fn check_apart(input: *const c_void, output: *mut c_void, bytes: usize) -> Result<()> {
    let side = |start| Side { planes: [start, ptr::null_mut()], bytes };
    check_disjoint(side(input.cast_mut()), side(output))
}
