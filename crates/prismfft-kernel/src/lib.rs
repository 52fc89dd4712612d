//! Internals of prismfft: the kernel IR, its lowering, printers and interpreter. Depend on
//! `prismfft` instead.

mod build;
pub mod interpret;
pub mod ir;
mod launches;
mod lower;
pub mod print;
mod program;
mod tables;
mod validate;

pub use launches::{BoundRange, Launch, Run};
pub use lower::{lower, lower_launch, program};
pub use program::{Dispatch, MOST_OPERATIONS, Program};
pub use tables::{factor_bytes, table_bytes};
