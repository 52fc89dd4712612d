//! For the bindings of other languages, which know types only at run time. **No part of the API.**
//!
//! Operands are bytes, and come in the order in which they were declared.

mod convolution;
#[cfg(all(feature = "hip", any(unix, windows)))]
mod hip;
mod memory;

use std::borrow::Cow;
use std::iter::zip;

pub use convolution::*;
#[cfg(all(feature = "hip", any(unix, windows)))]
pub use hip::{hip_call, with_filter_at};
pub use memory::{Allocator, Memory};
use prismfft_exec::Capacity;
use prismfft_plan::{Array, Result, Role, Slot};

use crate::call::{Given, OnDevice};
pub use crate::plan_cache::Description;
use crate::{PipelinePlan, Plan};

fn slots(role: Role) -> impl Iterator<Item = Slot> {
    (0..).map(move |number| role.slot(number))
}

/// The plan within a pipeline's.
pub fn pipeline_plan(pipeline: &PipelinePlan) -> &Plan {
    &pipeline.0
}

/// A plan with the values of its first parameters and lengths.
pub fn with_values<'a>(
    plan: &'a Plan,
    parameters: &[f64],
    lengths: &[usize],
) -> Result<Cow<'a, Plan>> {
    if parameters.is_empty() && lengths.is_empty() {
        return Ok(Cow::Borrowed(plan));
    }
    let (mut job, graph) = (plan.job().clone(), plan.job().graph());
    for (name, &value) in zip(&graph.parameters, parameters) {
        job.set_parameter(name, value)?;
    }
    for ((name, _), &value) in zip(&graph.lengths, lengths) {
        job = job.with_length(name, value)?;
    }
    plan.with_job(job).map(Cow::Owned)
}

/// The size that each input or output needs, or 0 if nothing depends on it.
pub fn operand_bytes(plan: &Plan, role: Role) -> impl Iterator<Item = usize> {
    let job = plan.job();
    let declared = slots(role).take_while(|&slot| job.graph().operand(slot).is_some());
    declared.map(|slot| if job.is_unused(slot) { 0 } else { job.bytes(slot) as usize })
}

/// How an input or output is stored.
pub fn array(plan: &Plan, slot: Slot) -> &Array {
    &plan.job().graph().operand(slot).expect("the slot is one of the plan's").array
}

/// The trips through memory that a run makes.
pub fn passes(plan: &Plan) -> usize {
    plan.runner.passes()
}

/// Runs on the host's memory.
pub fn run<'a>(
    plan: &'a Plan,
    inputs: impl Iterator<Item = &'a [u8]>,
    outputs: impl Iterator<Item = &'a mut [u8]>,
) -> Result<()> {
    run_slots(plan, zip(slots(Role::Input), inputs), zip(slots(Role::Output), outputs))
}

/// The same with a slot for each operand, which may then be planar.
pub fn run_slots<'a>(
    plan: &'a Plan,
    inputs: impl Iterator<Item = (Slot, &'a [u8])>,
    outputs: impl Iterator<Item = (Slot, &'a mut [u8])>,
) -> Result<()> {
    let mut call = plan.host_call();
    let untyped = |bytes: &[u8]| Capacity { bytes: bytes.len() as u64, element: None };
    for (slot, bytes) in inputs {
        if !plan.job().is_unused(slot) {
            call.arguments.set(slot, Given::Read(bytes, untyped(bytes)));
        }
    }
    for (slot, bytes) in outputs {
        let capacity = untyped(bytes);
        call.arguments.set(slot, Given::Written(bytes, capacity));
    }
    call.run()
}

/// Enqueues a run on the device's memory. Each operand comes with the byte at which it starts.
pub fn run_on(plan: &Plan, inputs: &[(&Memory, u64)], outputs: &[(&Memory, u64)]) -> Result<()> {
    let mut call = plan.device_call();
    let operands = zip(slots(Role::Input), inputs).chain(zip(slots(Role::Output), outputs));
    for (slot, &(memory, start)) in operands.filter(|&(slot, _)| !plan.job().is_unused(slot)) {
        call.arguments.set(slot, OnDevice::untyped(memory.buffer()).skipping(start));
    }
    call.run()
}
