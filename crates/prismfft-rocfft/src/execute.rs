//! Running a plan.

use prismfft::hip::Call;

use crate::array::Array;
use crate::callbacks;
use crate::info::{DeviceSettings, Info};
use crate::plan::{Handle, Plan};
use crate::pointers::{borrow, list, null};
use crate::status::{Result, Status, guard};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_execute(
    plan: *const Handle,
    inputs: *const *mut u8,
    outputs: *const *mut u8,
    info: *const Info,
) -> Status {
    // SAFETY: the caller's promise.
    guard(|| unsafe {
        let defaults = Info::default();
        let info = info.as_ref().unwrap_or(&defaults);
        let whole @ Plan { plan, description, .. } = match borrow(plan, "plan")? {
            Handle::Single(single) => &**single,
            Handle::Distributed(distributed) => return distributed.execute(inputs, outputs, info),
        };
        let (settings, needed) = (info.of(plan.device()), plan.scratch_bytes());
        if let Some((_, bytes)) = settings.work_buffer.filter(|&(_, bytes)| bytes < needed) {
            let cause = format!("the work buffer has {bytes} bytes, and the plan needs {needed}");
            return Err(Status::InvalidWorkBuffer.because(cause));
        }
        let in_place = plan.transform().get_in_place();
        let number_bytes = plan.transform().get_precision().bytes();
        let outputs = if in_place { inputs } else { outputs };
        let input = planes(inputs, &description.input, number_bytes, "input")?;
        let output = planes(outputs, &description.output, number_bytes, "output")?;
        if info.has_callbacks() {
            let plan = whole.with_callbacks()?;
            return run(plan, callbacks::call(plan, info, input[0], output[0]), settings);
        }

        let call = match input[..] {
            _ if in_place => plan.hip_call(),
            [real, imaginary] => plan.hip_call().planar_input(real, imaginary),
            _ => plan.hip_call().input(input[0]),
        };
        let call = match output[..] {
            [real, imaginary] => call.planar_output(real, imaginary),
            _ => call.output(output[0]),
        };
        run(plan, call, settings)
    })
}

/// The pointer of each plane of an array.
unsafe fn planes(
    buffers: *const *mut u8,
    array: &Array,
    number_bytes: usize,
    name: &str,
) -> Result<Vec<*mut u8>> {
    // SAFETY: the caller's promise.
    let buffers = unsafe { list(buffers, 1 + usize::from(array.planar)) };
    let buffers = buffers.filter(|buffers| !buffers.iter().any(|buffer| buffer.is_null()));
    let shifted =
        |(buffer, shift): (&*mut u8, usize)| buffer.wrapping_add(shift.wrapping_mul(number_bytes));
    Ok(buffers.ok_or_else(|| null(name))?.iter().zip(array.shifts()).map(shifted).collect())
}

/// Runs a call with the caller's work buffer, unless there is none or callbacks need a larger one.
unsafe fn run(plan: &prismfft::Plan, call: Call<'_>, settings: DeviceSettings) -> Result<()> {
    let (call, needed) = (call.stream(settings.stream), plan.scratch_bytes());
    // Dropping this waits for the device or, if the stream is capturing, leaves it to the graph.
    let own;
    let call = match settings.work_buffer {
        _ if needed == 0 => call,
        Some((buffer, bytes)) if bytes >= needed => call.scratch(buffer, bytes),
        _ => {
            own = plan.device().buffer::<u8>(needed)?;
            call.scratch(own.hip_pointer()?, needed)
        }
    };
    // SAFETY: the caller's promise.
    Ok(unsafe { call.run() }?)
}
