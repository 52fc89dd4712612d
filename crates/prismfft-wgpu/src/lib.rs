//! Internals of prismfft: the wgpu backend. Depend on `prismfft` instead.
//!
//! The backend takes `wgpu` and `DIALECT` from its parent module and nowhere else, so that one
//! source can serve several major versions.

// Only the creation of shaders without bounds checks is exempt.
#![deny(unsafe_code)]

#[cfg(feature = "wgpu31")]
mod adapters;
#[cfg(feature = "wgpu31")]
mod idle;
#[cfg(feature = "wgpu30")]
pub mod v30;
#[cfg(feature = "wgpu31")]
pub mod v31;

#[cfg(feature = "wgpu31")]
pub use adapters::{details, devices, open};
