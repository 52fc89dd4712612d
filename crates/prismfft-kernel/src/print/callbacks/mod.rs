//! Puts the caller's text beside a kernel, in such a way that neither sees the other's names.
//!
//! A kernel only calls two functions of its own, which in turn call the caller's.

pub(super) mod hip;
pub(super) mod wgsl;

pub use hip::mistake as hip_mistake;
use prismfft_plan::schedule::{Callback, Side};
pub use wgsl::mismatch as wgsl_mismatch;

/// The function through which a kernel calls the caller's.
pub(super) fn relay(side: Side) -> &'static str {
    if side == Side::Load { "prismfft_load" } else { "prismfft_store" }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The first line that has the function's name before a parenthesis, counting from 1.
fn line_of(callback: &Callback) -> Option<u32> {
    let text = &*callback.source.text;
    let (start, _) = text.match_indices(&callback.function).find(|&(start, name)| {
        !text[..start].ends_with(is_in_name)
            && text[start + name.len()..].trim_start().starts_with('(')
    })?;
    Some(1 + text[..start].matches('\n').count() as u32)
}
