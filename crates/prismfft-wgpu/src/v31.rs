//! The backend on wgpu 31, which prismfft's own devices also use.

#[allow(clippy::duplicate_mod, reason = "one source serves each version of wgpu")]
#[path = "backend/mod.rs"]
pub(crate) mod backend;

pub use backend::*;
use prismfft_kernel::print::wgsl;
pub use wgpu;

const DIALECT: wgsl::Options = wgsl::Options { enable_f64: true };
