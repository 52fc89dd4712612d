//! Load and store steps, callbacks and convolution, held against the same work done step by step.

#![cfg_attr(not(feature = "full-tests"), allow(unused, reason = "the other tests use it"))]

mod case;
mod convolution;
mod grid;
#[cfg(feature = "full-tests")]
mod hip_callbacks;
mod refusals;
#[cfg(feature = "full-tests")]
mod rounding;
mod steps;
mod textures;
#[cfg(feature = "full-tests")]
mod wgsl_callbacks;

use prismfft::{Device, Profile, internals};
use prismfft_tests::hip::StandIn;

fn interpreter() -> Device {
    internals::interpreter(Profile::VulkanNvidia.into())
}

fn cpu() -> Device {
    Device::open("cpu").unwrap()
}

fn vulkan() -> Device {
    Device::open("wgpu").expect("these tests need a Vulkan driver")
}

fn hip() -> Device {
    StandIn::build(6).load_as_rocm();
    Device::open("hip").unwrap()
}
