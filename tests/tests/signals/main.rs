//! `prismfft::signal`, held against SciPy and librosa themselves.

#![cfg_attr(not(feature = "full-tests"), allow(unused, reason = "the other tests use it"))]

mod case;
mod convolver;
#[cfg(feature = "full-tests")]
mod librosa;
mod plans;
#[cfg(feature = "full-tests")]
mod scipy;

use prismfft::Device;

fn open(name: &str) -> Device {
    Device::open(name).unwrap()
}
