//! Reports a failed compile of a kernel with callbacks as a mistake in the caller's text.

use prismfft_kernel::ir::Kernel;
use prismfft_kernel::print::hip_mistake;
use prismfft_plan::{Error, Language, Result};

/// Compiles a kernel whose callbacks, if it has any, are ones that the compiler can be given.
pub fn checked<T>(kernel: &Kernel, compile: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(source) = kernel.callbacks.first().map(|callback| &callback.source) else {
        return compile();
    };
    if source.language != Language::Hip {
        return Err(source.unsupported());
    }
    if let Some((before, _)) = source.text.split_once('\0') {
        let line = Some(before.split('\n').count() as u32);
        return Err(Error::Callback { line, message: "C++ cannot hold a NUL character".into() });
    }
    compile().map_err(|error| match error {
        Error::Compile { log, .. } => hip_mistake(&log),
        error => error,
    })
}
