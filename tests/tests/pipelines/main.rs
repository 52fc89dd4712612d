//! Pipelines: random ones on every device, each node against NumPy, and their gradients.

#![cfg_attr(not(feature = "full-tests"), allow(unused, reason = "the other tests use it"))]

#[cfg(feature = "full-tests")]
mod application;
mod functions;
mod gradients;
mod jobs;
mod lengths;
#[cfg(feature = "full-tests")]
mod numpy;
mod random;
mod refusals;
mod runs;

use prismfft::{Device, Precision, Profile, internals};
use prismfft_tests::hip::StandIn;
use prismfft_tests::pipelines::Menu;

const SINGLE: Menu =
    Menu { precision: Precision::F32, elements: 3000, any_storage: true, short_time: false };
const DOUBLE: Menu = Menu { precision: Precision::F64, ..SINGLE };
const SHORT_TIME: Menu = Menu { short_time: true, ..SINGLE };

fn interpreter() -> Device {
    internals::interpreter(Profile::VulkanNvidia.into())
}

fn open(name: &str) -> Device {
    Device::open(name).unwrap()
}

fn hip() -> Device {
    StandIn::build(6).load_as_rocm();
    open("hip")
}
