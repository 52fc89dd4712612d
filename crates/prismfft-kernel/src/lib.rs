//! Internals of prismfft: the kernel IR, its lowering, printers and interpreter. Depend on
//! `prismfft` instead.

pub mod interpret;
pub mod ir;
pub mod print;
mod program;
mod tables;

pub use program::{Dispatch, Program};
pub use tables::table_bytes;

/// Schedules and lowers a problem.
pub fn program(
    _: &prismfft_plan::Problem,
    _: &prismfft_plan::Target,
    _: &prismfft_plan::Choices,
) -> prismfft_plan::Result<Program> {
    Err(prismfft_plan::Error::Limit { what: "schedulers", needed: 1, available: 0 })
}
