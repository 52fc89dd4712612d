//! Times prismfft against a plain copy and the GPU vendor's FFT library, and checks every result.

mod benchmark;
mod clock;
mod data;
mod measure;
mod ours;
mod peer;
mod report;
mod samples;
pub mod suite;

pub use benchmark::{Options, run};
pub use clock::Clock;
