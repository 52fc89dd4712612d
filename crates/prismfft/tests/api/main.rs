//! The ways into prismfft, on the CPU, the interpreter and wgpu.

#![cfg_attr(not(feature = "full-tests"), allow(unused, reason = "the other tests use it"))]

mod buffers;
mod devices;
mod host;
mod refusals;
mod tuning;
#[cfg(feature = "ndarray")]
mod views;
#[cfg(feature = "full-tests")]
mod wgpu30;
#[cfg(feature = "full-tests")]
mod wgpu31;

use std::sync::LazyLock;

use prismfft::{Complex32, Device, Plan, Profile, Transform, internals};
use prismfft_plan::{Limits, Target};

const NAMES: &[&str] = &[
    "cpu",
    "interpreter",
    #[cfg(feature = "full-tests")]
    "wgpu",
];

static DEVICES: LazyLock<Vec<Device>> =
    LazyLock::new(|| NAMES.iter().map(|name| Device::open(name).unwrap()).collect());

/// All but the CPU, with bindings and buffers of these sizes.
fn small_devices(binding_bytes: u64, buffer_bytes: u64) -> impl Iterator<Item = Device> {
    let limits = Limits { binding_bytes, buffer_bytes, ..Target::from(Profile::WebGpu).limits };
    DEVICES[1..].iter().map(move |device| internals::limited_to(device, &limits))
}

/// Holds a plan's results on guarded slices against the reference.
#[track_caller]
fn check(plan: &Plan, transform: &Transform) {
    let run = |input: &[&[u8]], output: &mut [&mut [u8]]| internals::run_bytes(plan, input, output);
    if let Err(failure) = prismfft_check::check_with(transform, 1, run) {
        panic!("{failure}, for {plan} on {}", plan.device().info());
    }
}

fn signal(len: usize) -> Vec<Complex32> {
    (0..len).map(|n| Complex32::new((n % 13) as f32 - 6.0, (n % 101) as f32 / 50.0)).collect()
}

/// What the CPU makes of a complex f32 transform.
fn expected(transform: &Transform, input: &[Complex32]) -> Vec<Complex32> {
    let plan = DEVICES[0].plan(&transform.clone().in_place(false)).unwrap();
    let mut output = vec![Complex32::ZERO; plan.output_len()];
    plan.run(input, &mut output).unwrap();
    output
}

#[track_caller]
fn assert_close(actual: &[Complex32], expected: &[Complex32]) {
    assert_eq!(actual.len(), expected.len());
    let energy = |z: Complex32| f64::from(z.norm_sqr());
    let error: f64 = actual.iter().zip(expected).map(|(a, b)| energy(a - b)).sum();
    let relative = (error / expected.iter().copied().map(energy).sum::<f64>()).sqrt();
    assert!(relative < 1e-6, "the relative error is {relative:e}");
}
