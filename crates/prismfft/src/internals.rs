//! Hooks for prismfft's own tools and tests. **They are no part of the API**, and change freely.

use std::ops::Range;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use prismfft_exec::{Backend, GRANULE, Job, Waiting, zeroed};
use prismfft_kernel::Program;
use prismfft_plan::{
    Choices, ElementType, Error, Graph, Limits, Machine, Result, Slot, Target, Transform, Typed,
};

pub use crate::bindings::signal_plan;
use crate::{
    Buffer, Convolution, ConvolutionPlan, Device, DeviceCall, Element, Pipeline, PipelinePlan, Plan,
};

/// An element that every plan accepts, whatever its types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Byte(pub u8);

impl Element for Byte {}

impl Typed for Byte {
    const TYPE: Option<ElementType> = None;
}

/// Runs a plan on untyped slices, one for each plane. An in-place plan has no input.
pub fn run_bytes(plan: &Plan, input: &[&[u8]], output: &mut [&mut [u8]]) -> Result<()> {
    let mut call = plan.host_call();
    for (slot, plane) in [Slot::INPUT, Slot::INPUT.imaginary()].into_iter().zip(input) {
        call.arguments.set(slot, bytemuck::cast_slice::<_, Byte>(plane));
    }
    for (slot, plane) in [Slot::OUTPUT, Slot::OUTPUT.imaginary()].into_iter().zip(output) {
        call.arguments.set(slot, bytemuck::cast_slice_mut::<_, Byte>(plane));
    }
    call.run()
}

/// What a device plans for. The CPU has no target.
pub fn target(device: &Device) -> Option<&Target> {
    device.engine.target()
}

/// The interpreter, planning for any target.
pub fn interpreter(target: Target) -> Device {
    crate::device::select::interpreter(target)
}

/// A device on a backend that the caller made, such as on a wgpu device that it can then destroy.
pub fn on_backend(target: Target, backend: impl Backend) -> Device {
    crate::device::select::on_backend("custom", backend.description(), backend, target)
}

/// A device held to these limits as well as its own.
pub fn limited_to(device: &Device, limits: &Limits) -> Device {
    target(device).map_or_else(|| device.clone(), |own| device.with_target(own.lowered_to(limits)))
}

/// A device that plans for another machine.
pub fn planning_for(device: &Device, machine: Machine) -> Device {
    let with = |own: &Target| device.with_target(Target { machine, ..own.clone() });
    target(device).map_or_else(|| device.clone(), with)
}

/// Plans with some decisions taken out of the cost model's hands.
pub fn plan_with(device: &Device, transform: &Transform, choices: &Choices) -> Result<Plan> {
    device.plan_job(Job::new(transform, choices)?)
}

/// [`plan_with`] for a convolution.
pub fn plan_convolution_with(
    device: &Device,
    convolution: &Convolution,
    choices: &Choices,
) -> Result<ConvolutionPlan> {
    ConvolutionPlan::new(device, convolution, choices)
}

/// [`plan_with`] for a pipeline.
pub fn plan_pipeline_with(
    device: &Device,
    pipeline: &Pipeline,
    choices: &Choices,
) -> Result<PipelinePlan> {
    device.plan_job(Job::pipeline(pipeline, choices)?).map(PipelinePlan)
}

/// The plan behind a pipeline's.
pub fn inner_plan(plan: &PipelinePlan) -> &Plan {
    &plan.0
}

/// A plan that runs a given program on the arrays of a transform.
pub fn plan_from(device: &Device, transform: &Transform, program: Program) -> Result<Plan> {
    let runner = device.engine.plan_from(Job::new(transform, &Choices::default())?, program)?;
    Ok(Plan::new(device, runner))
}

/// What a plan computes.
pub fn graph(plan: &Plan) -> &Graph {
    plan.job().graph()
}

/// What a plan runs. The CPU has no program.
pub fn program(plan: &Plan) -> Option<&Program> {
    plan.runner.program()
}

/// The time of one call on the device's own clock, from `repetitions` in one submission.
pub fn time<P>(call: DeviceCall<'_, P>, repetitions: u32) -> Result<Duration> {
    call.checked(|runner, buffers| runner.time(buffers, repetitions))
}

/// Like [`time`], for a kernel that reads `bytes` and writes them elsewhere.
pub fn time_copy<T: Pod>(
    from: &Buffer<T>,
    to: &mut Buffer<T>,
    bytes: usize,
    repetitions: u32,
) -> Result<Duration> {
    let device = &from.device;
    let identity = Transform::fft([bytes / size_of::<crate::Complex32>()]).axes([]);
    let plan = match target(device) {
        Some(target) => {
            let program = prismfft_exec::copy_program(identity.get_shape()[0] as u64, target);
            plan_from(device, &identity, program)?
        }
        None => device.plan(&identity)?,
    };
    time(plan.device_call().untyped(Slot::INPUT, from).untyped(Slot::OUTPUT, to), repetitions)
}

/// Downloads a range of a buffer's bytes.
pub fn download_bytes<T: Pod>(buffer: &Buffer<T>, range: Range<usize>) -> Result<Vec<u8>> {
    Error::check_limit("bytes in the buffer", range.end as u128, buffer.bytes().into())?;
    if range.is_empty() {
        return Ok(Vec::new());
    }
    let start = range.start - range.start % GRANULE as usize;
    let mut bytes = zeroed(range.end - start)?;
    let engine = &buffer.device.engine;
    prismfft_exec::block_on(engine.download(
        &*buffer.memory,
        buffer.offset + start as u64,
        &mut bytes,
        Waiting::Block,
    ))?;
    bytes.drain(..range.start - start);
    Ok(bytes)
}
