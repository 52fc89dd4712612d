//! Internals of prismfft: the wgpu backend. Depend on `prismfft` instead.
//!
//! The backend takes `wgpu` from its parent module and nowhere else, so that one source can serve
//! several major versions.

mod adapters;
mod backend;

pub use adapters::{devices, open};
pub use backend::{CALLBACK_GROUP, Launch, Requirements, Wgpu, record};
pub use wgpu;
