//! Internals of prismfft: the host fallback and the tests' reference. Depend on `prismfft` instead.
//!
//! A section has one transformed axis here. Its lines are taken a block at a time, small enough to
//! stay in the cache from the formula that loads them to the one that stores them.

mod blocks;
mod formula;
mod lanes;
mod large_primes;
mod locate;
mod memory;
mod plan;
mod pointwise;
mod real;
mod reference;
mod rows;
mod section;
mod storage;
mod temporaries;
mod trig;

pub use plan::{Plan, Run};
pub use reference::{error_bound, evaluate, reference, relative_error};
pub use storage::{gather, scatter};
