//! The backend on wgpu 30.

#[allow(clippy::duplicate_mod, reason = "one source serves each version of wgpu")]
#[path = "backend/mod.rs"]
mod backend;

pub use backend::*;
use prismfft_kernel::print::wgsl;
pub use wgpu30 as wgpu;

/// wgpu 30 knows no directive for f64.
const DIALECT: wgsl::Options = wgsl::Options { enable_f64: false };
