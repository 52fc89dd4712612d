//! `prismfft::signal`, held against SciPy and librosa themselves.

mod case;
mod convolver;
mod librosa;
mod plans;
mod scipy;

use prismfft::Device;

fn open(name: &str) -> Device {
    Device::open(name).unwrap()
}
