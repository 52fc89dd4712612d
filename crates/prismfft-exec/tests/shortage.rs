//! A device that is short of memory empties every cache of the process, so this has one of its own.

#[path = "executor/spy.rs"]
#[allow(dead_code, reason = "the executor's other tests use the rest")]
mod spy;

use prismfft_exec::{Executor, GpuPlan, HostArrays, Job, Waiting};
use prismfft_plan::{Choices, Error, Layout, Operands, Profile, Result, Slot, Transform};
use spy::{Spy, alive};

fn executor(max_allocation: Option<u64>) -> Executor<Spy> {
    Executor::new(Spy { max_allocation, ..Spy::default() }, Profile::WebGpu.into())
}

fn run_on_ramp(executor: &Executor<Spy>, transform: &Transform) -> Result<Vec<u8>> {
    let plan = GpuPlan::new(executor, Job::new(transform, &Choices::default())?)?;
    let input: Vec<f32> = (0..2 * plan.job().len(Slot::INPUT)).map(|n| (n % 97) as f32).collect();
    let (input, mut output) =
        (bytemuck::cast_slice(&input), vec![0; 8 * plan.job().len(Slot::OUTPUT)]);
    pollster::block_on(plan.run_host(
        HostArrays::between(input, &mut output),
        &Operands::default(),
        Waiting::Block,
    ))?;
    Ok(output)
}

#[test]
fn a_layout_that_spans_more_than_the_free_memory_is_repacked() {
    let transform = Transform::fft([2, 4]).axes([1]).input_layout(Layout::strided([1, 100_000]));
    let [roomy, short, full] = [None, Some(1 << 16), Some(16)]
        .map(|max_allocation| run_on_ramp(&executor(max_allocation), &transform));
    assert_eq!(short.unwrap(), roomy.unwrap());
    assert!(matches!(full, Err(Error::OutOfMemory { .. })));
}

#[test]
fn the_cached_kernels_of_every_device_are_freed_before_one_refuses() {
    let executors = [None, Some(1 << 16)].map(executor);
    for executor in &executors {
        run_on_ramp(executor, &Transform::fft([64])).unwrap();
    }
    assert!(matches!(executors[1].allocate(1 << 20, "test"), Err(Error::OutOfMemory { .. })));
    assert_eq!(executors.map(|executor| alive(&executor.backend().log().modules)), [0, 0]);
}
