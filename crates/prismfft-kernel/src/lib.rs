//! Internals of prismfft: the kernel IR, its lowering, printers and interpreter. Depend on
//! `prismfft` instead.

pub mod ir;
mod program;

pub use program::{Dispatch, Program};
