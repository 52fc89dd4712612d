//! Internals of prismfft: the wgpu backend. Depend on `prismfft` instead.
//!
//! The backend takes `wgpu` and `DIALECT` from its parent module and nowhere else, so that one source can serve
//! several major versions.

mod adapters;
mod backend;
#[cfg(feature = "wgpu30")]
pub mod v30;

pub use adapters::{devices, open};
pub use backend::*;
use prismfft_kernel::print::wgsl;
pub use wgpu;

const DIALECT: wgsl::Options = wgsl::Options { enable_f64: true };
