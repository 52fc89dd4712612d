//! Turns kernels into source text: one C-like printer, and a small dialect for each language.
//!
//! The printer knows no FFT, and backends format no text: how to bind a printed kernel's memories
//! and encode its parameters is here too.

mod body;
mod callbacks;
mod dialect;
mod expression;
mod fences;
pub mod function;
pub mod hip;
mod hip_types;
mod interface;
mod storage;
#[cfg(test)]
mod tests;
mod texture;
pub mod wgsl;

pub use callbacks::{hip_mistake, wgsl_mismatch};
pub(crate) use interface::memory_name;
pub use interface::{Binding, bindings, textures};
