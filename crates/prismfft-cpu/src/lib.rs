//! Internals of prismfft: the host fallback and the tests' reference. Depend on `prismfft` instead.
//!
//! A section has one transformed axis here. Its lines are taken a block at a time, small enough to
//! stay in the cache from the formula that loads them to the one that stores them.
//!
//! | word | meaning |
//! |---|---|
//! | line | The points of one 1-D transform. |
//! | block | The lines that a thread transforms together. |
//! | patch | The part of a block for which a formula computes one term at a time. |
//! | row | A run of a patch's points along one axis: within a line, or across the lines. |
//! | number | One real scalar. A complex value is two. |

#![forbid(unsafe_code)]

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

pub use plan::{CpuPlan, Run};
pub use reference::{error_bound, evaluate, reference, relative_error};
pub use storage::{gather, scatter};
