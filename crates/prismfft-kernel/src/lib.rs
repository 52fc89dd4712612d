//! Internals of prismfft: the kernel IR, its lowering, printers and interpreter. Depend on
//! `prismfft` instead.

#![forbid(unsafe_code)]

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
pub use lower::{lower, lower_function, lower_launch, program};
pub use program::{Dispatch, MOST_OPERATIONS, Program};
pub use tables::{factor_bytes, table_bytes};

/// The text of an FFT that a kernel of your own calls, with no entry point and no binding.
///
/// ```
/// # use prismfft_kernel::shader_function;
/// # use prismfft_plan::{Kind, ShaderFunction};
/// let text = shader_function(&ShaderFunction::new(Kind::Fft, 256, 64))?;
/// assert!(text.contains("fn fft256(thread: u32, points: array<vec2<f32>, 4>) -> array<vec2<f32>, 4>"));
/// # Ok::<(), prismfft_plan::Error>(())
/// ```
pub fn shader_function(function: &prismfft_plan::ShaderFunction) -> prismfft_plan::Result<String> {
    let plan = function.plan()?;
    Ok(print::function::source(&plan, &lower_function(&plan)?))
}
