//! Fields on several devices and ranks, and streamed host arrays. Here the ranks are threads; the
//! tests of `prismfft-mpi` run on MPI.

#![cfg_attr(not(feature = "full-tests"), allow(unused, reason = "the other tests use it"))]

mod devices;
mod outlines;
mod refusals;
mod streaming;
mod threads;

use prismfft::Device;

/// Devices that cannot use one another's buffers.
fn open<const COUNT: usize>(name: &str) -> [Device; COUNT] {
    std::array::from_fn(|_| Device::open(name).unwrap())
}
