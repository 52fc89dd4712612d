//! The symmetry of a real signal's spectrum: bin `len - k` is the conjugate of bin k, its mirror
//! image.

use crate::build::{Complex, Condition, Index};

/// The one of bins k and `len - k` that a half spectrum holds.
pub fn folded(k: Index<'_>, len: usize) -> Index<'_> {
    k.when(k.is_below(len / 2 + 1), k.builder().index(len) - k)
}

/// Bin k, given the bin at [`folded`]. It is its own inverse, so it serves loads and stores.
pub fn reflected<'b>(bin: Complex<'b>, k: Index<'b>, len: usize) -> Complex<'b> {
    bin.when(k.is_below(len / 2 + 1), bin.conj()).real_when(is_own_mirror(k, len))
}

/// Whether a bin is its own conjugate, and so real.
pub fn is_own_mirror(k: Index<'_>, len: usize) -> Condition<'_> {
    if len.is_multiple_of(2) { k.is(0) | k.is(len / 2) } else { k.is(0) }
}
