//! What the executor asks of a backend: how often it compiles, allocates, copies and launches.

mod spy;
mod tuning;

use std::ops::Range;
use std::time::Duration;

use memmap2::MmapOptions;
use prismfft_exec::{Executor, GpuPlan, HostArrays, Job, Region, Waiting};
use prismfft_kernel::ir::Space;
use prismfft_plan::{
    Choices, Error, Factors, Layout, Load, Operands, Precision, Profile, Result, Slot, Target,
    Transform, TrigType,
};
use spy::{Spy, addresses, alive};

fn executor(spy: Spy) -> Executor<Spy> {
    Executor::new(spy, Profile::WebGpu.into())
}

fn job(transform: &Transform) -> Job {
    Job::new(transform, &Choices::default()).unwrap()
}

fn plan(executor: &Executor<Spy>, transform: &Transform) -> GpuPlan<Spy> {
    GpuPlan::new(executor, job(transform)).unwrap()
}

fn run(plan: &GpuPlan<Spy>, input: &[u8], output: &mut [u8]) -> Result<()> {
    pollster::block_on(plan.run_host(
        HostArrays::between(input, output),
        &Operands::default(),
        Waiting::Block,
    ))
}

/// Runs an out-of-place f32 plan on a ramp.
fn run_on_ramp(plan: &GpuPlan<Spy>) -> Result<Vec<u8>> {
    let input: Vec<f32> = (0..plan.job().bytes(Slot::INPUT) / 4).map(|n| (n % 97) as f32).collect();
    let mut output = vec![0; plan.job().bytes(Slot::OUTPUT) as usize];
    run(plan, bytemuck::cast_slice(&input), &mut output).map(|()| output)
}

/// Needs scratch, since f16 cannot hold the data between passes.
fn with_scratch(batch: usize) -> Transform {
    Transform::fft([batch, 1 << 16]).axes([1]).precision(Precision::F16)
}

#[test]
fn a_kernel_is_compiled_once_for_each_device() {
    let (first, second) = (executor(Spy::default()), executor(Spy::default()));
    let transform = Transform::fft([8, 360]).axes([1]);
    drop(plan(&first, &transform));
    let again = plan(&first, &transform.clone().scale(3.0));
    again.with_job(again.job().with_batch(3).unwrap()).unwrap();
    plan(&second, &transform);
    assert_eq!([first, second].map(|executor| executor.backend().log().modules.len()), [1, 1]);
}

#[test]
fn an_inverse_shares_its_tables() {
    for transform in [Transform::fft([1000]), Transform::fft([1009]), Transform::fft([1 << 16])] {
        let executor = executor(Spy::default());
        let forward = plan(&executor, &transform);
        let tables = executor.backend().log().constants.len();
        let _inverse = GpuPlan::new(&executor, forward.job().inverse().unwrap()).unwrap();
        assert!(tables > 0);
        assert_eq!(executor.backend().log().constants.len(), tables, "{transform:?}");
    }
}

#[test]
fn each_precision_has_tables_of_its_own() {
    let executor = Executor::new(Spy::default(), Profile::VulkanNvidia.into());
    let [single, double] = [Precision::F32, Precision::F64]
        .map(|precision| plan(&executor, &Transform::fft([64]).precision(precision)));
    let tables = |plan: &GpuPlan<Spy>| {
        let memories = plan.program().dispatches[0].kernel.memories.iter();
        let spaces = memories.map(|memory| memory.space.clone());
        spaces.filter(|space| matches!(space, Space::Tables(_))).collect::<Vec<_>>()
    };
    assert!(tables(&single).len() == 1 && tables(&single) == tables(&double));
    assert_eq!(alive(&executor.backend().log().constants), 2);
}

#[test]
fn pieces_of_one_size_each_get_their_own_factors() {
    let factors = Factors::real([100, 1], (0..100).map(f64::from));
    let transform = Transform::fft([100, 64]).axes([1]).load(Load::new().multiply(factors));
    let [whole, in_pieces] = [1 << 20, 1 << 14].map(|buffer_bytes| {
        let mut target = Target::from(Profile::WebGpu);
        target.limits.buffer_bytes = buffer_bytes;
        let executor = Executor::new(Spy::default(), target);
        let result = run_on_ramp(&plan(&executor, &transform)).unwrap();
        (result, executor.backend().log().launched.clone())
    });
    assert_eq!((whole.1, in_pieces.1), (vec![100], vec![32, 32, 32, 4]));
    assert!(whole.0 == in_pieces.0);
}

#[test]
fn thousands_of_dropped_plans_leave_a_bounded_number_of_kernels_and_no_tables() {
    let executor = executor(Spy::default());
    for stride in 64..2064 {
        let rows = Layout::strided([stride, 1]);
        plan(&executor, &Transform::fft([2, 64]).axes([1]).input_layout(rows));
    }
    let log = executor.backend().log();
    assert_eq!((log.modules.len(), alive(&log.modules)), (2000, 128));
    assert!(!log.constants.is_empty());
    assert_eq!(alive(&log.constants), 0);
}

#[test]
fn planning_allocates_no_scratch_and_later_runs_allocate_nothing() {
    let executor = executor(Spy { dry: true, ..Spy::default() });
    let plan = plan(&executor, &with_scratch(128));
    let allocations = || {
        let log = executor.backend().log();
        (log.buffer_sizes.len(), log.stagings)
    };
    assert!(plan.scratch_bytes() > 0);
    assert_eq!(allocations(), (0, 0));
    run_on_ramp(&plan).unwrap();
    let after_first = allocations();
    run_on_ramp(&plan).unwrap();
    assert_eq!(allocations(), after_first);
}

#[test]
fn a_scratch_limit_shortens_the_runs() {
    let executor = executor(Spy { dry: true, ..Spy::default() });
    let plan = plan(&executor, &with_scratch(7));
    let (item, passes) = (plan.scratch_bytes() / 7, plan.program().dispatches.len());
    let limited = plan.with_job(plan.job().with_scratch_limit(4 * item - 1)).unwrap();
    assert_eq!(limited.scratch_bytes(), 3 * item);
    run_on_ramp(&limited).unwrap();
    assert_eq!(executor.backend().log().launched, [3, 3, 1].map(|run| vec![run; passes]).concat());

    let refused = plan.with_job(plan.job().with_scratch_limit(item - 1)).err();
    let numbers = (u128::from(item), u128::from(item - 1));
    assert!(
        matches!(refused, Some(Error::Limit { needed, available, .. }) if (needed, available) == numbers)
    );
}

/// The one range that consecutive ranges make up.
fn joined(ranges: &[Range<usize>]) -> Range<usize> {
    assert!(ranges.windows(2).all(|pair| pair[0].end == pair[1].start));
    ranges[0].start..ranges[ranges.len() - 1].end
}

#[test]
fn a_host_batch_of_more_than_2_to_the_32_items_goes_through_small_buffers() {
    let items = (1 << 32) + 1001;
    let executor = executor(Spy { dry: true, ..Spy::default() });
    let transform = Transform::idct(TrigType::II, [items, 2]).axes([1]).precision(Precision::F16);
    let untouched = || MmapOptions::new().len(4 * items).no_reserve_swap().map_anon().unwrap();
    let (input, mut output) = (untouched(), untouched());
    let plan = plan(&executor, &transform);
    run(&plan, &input, &mut output).unwrap();

    let log = executor.backend().log();
    assert_eq!(joined(&log.uploaded), addresses(&input));
    assert_eq!(joined(&log.downloaded), addresses(&output));
    assert_eq!(log.launched.iter().map(|&run| run as usize).sum::<usize>(), items);
    assert!(log.scales.len() > 1 && log.scales.iter().all(|&each| each == 0.25));
    assert!(log.buffer_sizes.iter().sum::<u64>() <= 64 << 20);
}

#[test]
fn what_the_device_cannot_hold_is_refused_before_anything_is_compiled() {
    let mut target = Target::from(Profile::WebGpu);
    target.limits.buffer_bytes = 1 << 16;
    let executor = Executor::new(Spy::default(), target);
    let refused = GpuPlan::new(&executor, job(&Transform::fft([1 << 14]))).err();
    assert!(matches!(refused, Some(Error::Limit { needed: 131_072, available: 65536, .. })));
    assert!(executor.backend().log().modules.is_empty());
}

#[test]
fn ranges_of_one_buffer_are_accepted_unless_a_written_one_overlaps() {
    let executor = executor(Spy::default());
    let plan = plan(&executor, &Transform::fft([16]));
    let buffer = &executor.allocate(1024, "test").unwrap();
    let time = |output| {
        let mut operands = Operands::default();
        for (slot, offset) in [(Slot::INPUT, 128), (Slot::OUTPUT, output)] {
            operands[slot] = Some(Region { buffer, offset, bytes: 1024 - offset });
        }
        plan.time(&operands, 5)
    };
    let aliased = Err(Error::Aliased { first: "input", second: "output" });
    let accepted = Ok(Duration::from_secs(1));
    assert_eq!(
        [0, 8, 248, 256].map(time),
        [&accepted, &aliased, &aliased, &accepted].map(Clone::clone)
    );
    assert_eq!(time(260), Err(Error::Misaligned { operand: "output", start: 260, alignment: 8 }));
}
