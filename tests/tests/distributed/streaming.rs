//! Host arrays through less device memory than they take.

use bytemuck::{cast_slice, cast_slice_mut};
use prismfft::distributed::StreamedPlan;
use prismfft::internals::Byte;
use prismfft::{Complex32, Device, Error, Precision, Profile, Transform};
use prismfft_check::{check_with, random_transform};
use prismfft_plan::Target;
use prismfft_tests::hip::StandIn;

use crate::open;

/// Checks a plan's results and its memory, and returns the number of its steps.
fn check(transform: &Transform, devices: &[Device], limit: usize) -> Result<usize, Error> {
    let mut plan = StreamedPlan::new(transform, devices, limit)?;
    let outcome = check_with(transform, 1, |input, output| {
        let output: &mut [Byte] = cast_slice_mut(output[0]);
        match input {
            [input] => plan.run::<Byte, _>(cast_slice(input), output),
            _ => plan.run_in_place(output),
        }
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}\n{transform:?}\n{plan}"));
    assert!(plan.scratch_bytes().iter().all(|&bytes| bytes <= limit), "{plan}");
    Ok(plan.outline().exchanged_bytes().len())
}

#[test]
fn random_transforms_within_the_least_memory() {
    let limits = Target::from(Profile::VulkanNvidia).limits;
    let (cpus, interpreters) = (open::<3>("cpu"), open::<1>("interpreter"));
    let mut several_steps = 0;
    for seed in 0..600 {
        let transform = random_transform(seed, &limits, 3000);
        let devices =
            if seed % 8 == 0 { &interpreters[..] } else { &cpus[..1 + seed as usize % 3] };
        let mut outcomes = (6..).map(|power| check(&transform, devices, 1 << power));
        match outcomes.find(|outcome| !matches!(outcome, Err(Error::Limit { .. }))).unwrap() {
            Err(Error::NotDistributable { .. }) => {}
            steps => several_steps += usize::from(steps.unwrap() > 1),
        }
    }
    assert!(several_steps > 50, "only {several_steps} took more than one step");
}

#[test]
fn planes_take_two_steps_and_lines_three() {
    let (transform, devices) = (Transform::fft([48, 64, 80]), open::<1>("cpu"));
    let steps = [8 << 20, 256 << 10, 64 << 10].map(|limit| check(&transform, &devices, limit));
    assert_eq!(steps, [Ok(1), Ok(2), Ok(3)]);
}

#[test]
fn pieces_that_several_cores_copy() {
    assert_eq!(check(&Transform::rfft([70, 128, 128]), &open::<1>("cpu"), 12 << 20), Ok(2));
}

#[cfg(feature = "full-tests")]
#[test]
fn on_wgpu_and_hip() {
    StandIn::build(6).load_as_rocm();
    let transforms = [Transform::fft([24, 20, 32]).in_place(true), Transform::irfft([200, 126])];
    for (name, transform) in ["wgpu", "hip"].into_iter().zip(transforms) {
        assert_eq!(check(&transform, &open::<1>(name), 64 << 10), Ok(2));
    }
}

#[test]
fn what_cannot_be_streamed_is_refused() {
    let devices = open::<1>("cpu");
    let plan = |transform: &Transform, devices| StreamedPlan::new(transform, devices, 4096);
    let too_long = plan(&Transform::fft([4, 256]), &devices);
    assert!(matches!(too_long, Err(Error::Limit { needed: 2048, available: 1024, .. })));
    let square = Transform::fft([8, 8]);
    assert!(matches!(plan(&square, &[]), Err(Error::Limit { what: "devices", .. })));
    let half = plan(&square.clone().precision(Precision::F16), &devices);
    assert!(matches!(half, Err(Error::NotDistributable { .. })));
    let short =
        plan(&square, &devices).unwrap().run(&[Complex32::ONE; 64], &mut [Complex32::ONE; 63]);
    assert!(matches!(short, Err(Error::BufferTooShort { needed: 64, available: 63, .. })));
}
