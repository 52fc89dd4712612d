//! Internals of prismfft: the executor and the backend trait. Depend on `prismfft` instead.

mod backend;
mod fence;

pub use backend::{Backend, Binding, Direction, Region};
pub use fence::{Fence, Waiting};
