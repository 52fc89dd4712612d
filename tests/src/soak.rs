//! Runs large wavefronts again and again on a busy GPU, and compares their bits.

use std::sync::atomic::{AtomicBool, Ordering};

use prismfft::internals::{self, Byte};
use prismfft::{Buffer, Device, Error, Kernels, Plan, Transform};
use prismfft_plan::{Choices, Problem, schedule};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Each comparison follows this many runs, which reuse one scratch.
const RUNS: usize = 25;
const COMPARISONS: usize = 8;

/// Each result must be that of the same tiles in separate launches. Panics if one is not.
pub fn soak(device: &Device) -> Result<(), Error> {
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let rival = scope.spawn(|| compete(device.info().name(), &is_over));
        let checks = scope.spawn(|| {
            let cases = [
                Transform::fft([256, 256, 256]).axes([1, 2]),
                Transform::fft([350, 48000]).axes([1]),
                Transform::fft([160, 100_003]).axes([1]),
                Transform::irfft([16, 1080, 1920]).axes([1, 2]),
                Transform::fft([256, 256, 256]),
                Transform::fft([4096, 4096]),
            ];
            cases
                .into_iter()
                .try_for_each(|case| compare(device, &case.kernels(Kernels::Specialized)))
        });
        let outcome = checks.join();
        is_over.store(true, Ordering::Relaxed);
        rival.join().expect("the rival does not panic").and(outcome.expect("the bits are the same"))
    })
}

/// Keeps another handle of the device busy, with large workgroups and with wavefronts of its own.
fn compete(name: &str, is_over: &AtomicBool) -> Result<(), Error> {
    let device = Device::open(name)?;
    let transforms =
        [Transform::fft([1024, 16384]).axes([1]), Transform::fft([512, 32768]).axes([1])];
    let plans = transforms.iter().map(|own| device.plan(own)).collect::<Result<Vec<_>, _>>()?;
    let (input, mut output) = (device.buffer::<Byte>(1 << 27)?, device.buffer::<Byte>(1 << 27)?);
    while !is_over.load(Ordering::Relaxed) {
        for plan in plans.iter().cycle().take(RUNS) {
            plan.device_call().input(&input).output(&mut output).run()?;
        }
        device.wait()?;
    }
    Ok(())
}

fn compare(device: &Device, transform: &Transform) -> Result<(), Error> {
    let (target, problem) =
        (internals::target(device).expect("it is a GPU"), Problem::new(transform)?);
    let mut planned = schedule(
        &problem.graph,
        target,
        &Choices { wavefronts: Some(true), ..Choices::default() },
    )?;
    assert!(!planned.wavefronts.is_empty(), "{transform:?} has no wavefront here");
    let plan = |planned: &_| {
        internals::plan_from(device, transform, prismfft_kernel::lower(planned, target)?)
    };
    let together = plan(&planned)?;
    planned.wavefronts.clear();
    let separate = plan(&planned)?;

    let numbers = problem.input.count() * problem.input.element_bytes() / size_of::<f32>();
    let noise = |seed| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let values = Vec::from_iter((0..numbers).map(|_| random.random::<f32>()));
        device.upload::<Byte>(bytemuck::cast_slice(&values))
    };
    // Two inputs take turns, so that what an earlier run left is never right.
    let inputs = [noise(0)?, noise(1)?];
    let mut output =
        device.buffer::<Byte>(problem.output.count() * problem.output.element_bytes())?;
    let mut last_of = |plan: &Plan, runs: usize| {
        let mut run =
            |input: &Buffer<Byte>| plan.device_call().input(input).output(&mut output).run();
        (0..runs).rev().try_for_each(|left| run(&inputs[left % 2]))?;
        output.download().map(bytemuck::cast_vec::<_, u8>)
    };
    let expected = last_of(&separate, 1)?;
    for _ in 0..COMPARISONS {
        assert!(last_of(&together, RUNS)? == expected, "other bits came from {together}");
    }
    println!(
        "{} runs ended in the same bits: {}",
        RUNS * COMPARISONS,
        together.to_string().lines().next().unwrap_or_default()
    );
    Ok(())
}
