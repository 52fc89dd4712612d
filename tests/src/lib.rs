//! Tests of prismfft as a whole, written once and run over every backend.
//!
//! To add a backend, give [`transform_tests!`] a [`Subject`] with its device.

pub mod application;
pub mod fields;
pub mod hip;
#[cfg(doctest)]
mod manual;
pub mod pipelines;
pub mod python;
pub mod seed;
pub mod shaders;
pub mod soak;
pub mod spread;
mod subject;
pub mod suite;
pub mod vendors;
pub mod wavefronts;

pub use subject::Subject;
