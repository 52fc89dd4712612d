//! The caller's C++ goes into a namespace, and after the kernels, which its macros cannot then
//! reach.

use prismfft_plan::schedule::Callback;
use prismfft_plan::{Error, Precision};

use super::{line_of, relay};
use crate::print::hip_types::float_type;

/// What compilers call the caller's text in their messages.
const FILE: &str = "callbacks";

/// The head of the function through which kernels call one of the caller's.
pub fn prototype(callback: &Callback, precision: Precision) -> String {
    let value = float_type(precision, callback.complex);
    let result = if callback.returns_value() { &value } else { "void" };
    let at: String = (0..callback.rank).map(|axis| format!("unsigned prismfft_{axis}, ")).collect();
    let value =
        if callback.takes_value() { format!("{value} prismfft_value, ") } else { String::new() };
    format!(
        "__device__ inline {result} {}({at}{value}void* const* prismfft_data)",
        relay(callback.side)
    )
}

/// The caller's text, and the functions that call into it.
pub fn definitions(callbacks: &[(&Callback, Precision)]) -> String {
    let Some((Callback { source, .. }, _)) = callbacks.first() else { return String::new() };
    let mut text = format!(
        "\n#undef WORKGROUP_ARRAY\nnamespace prismfft_caller {{\n#line 1 \"{FILE}\"\n{source}\n\n}}\n"
    );
    for &(callback, precision) in callbacks {
        let at: Vec<String> = (0..callback.rank).map(|axis| format!("prismfft_{axis}")).collect();
        let value = if callback.takes_value() { "prismfft_value, " } else { "" };
        // All on the function's own line, which a wrong signature is then blamed on.
        text += &format!(
            "#line {}\n{} {{ const unsigned prismfft_at[] = {{{}}}; \
             return prismfft_caller::{}(prismfft_at, {value}prismfft_data); }}\n",
            line_of(callback).unwrap_or(1),
            prototype(callback, precision),
            at.join(", "),
            callback.function,
        );
    }
    text
}

/// A compiler's log about a kernel with callbacks, as a mistake in those.
pub fn mistake(log: &str) -> Error {
    // Clang writes `callbacks:3:7: error`, and NVRTC `callbacks(3): error`.
    let number = |line: &str| {
        let rest = line.strip_prefix(FILE)?.strip_prefix([':', '('])?;
        rest.split([':', ')']).next()?.parse().ok().filter(|_| rest.contains("error"))
    };
    Error::Callback { line: log.lines().find_map(number), message: log.trim().to_owned() }
}
