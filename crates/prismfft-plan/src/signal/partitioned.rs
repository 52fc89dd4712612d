//! Uniformly partitioned convolution, a block at a time.
//!
//! A block's spectrum, times that of partition `p`, is its share of the output `p` blocks later.
//! The state holds the sums of those shares, which is the transposed form of a delay line of
//! spectra. It needs no sum over the partitions, and adds a decaying response's smallest terms
//! first.

use super::fixed_len;
use crate::pipeline::{Expr, Padding, require};

/// The spectra of a response for [`convolve_block`]: from `[.., taps]` to `[.., partitions, block +
/// 1]`.
pub fn partition(response: Expr<'_>, block: usize) -> Expr<'_> {
    response.checked("partition", || {
        require(block > 0, || "a block needs at least one sample".into())?;
        let taps = fixed_len(response)?;
        // A block reaches the output `p` blocks later through the taps within a block of `p * block`.
        let after = (taps - 1).div_ceil(block).saturating_add(1).saturating_mul(block) - taps;
        Ok(response
            .pad(-1, block, after, Padding::Zero)
            .frames(-1, block.saturating_mul(2), block)
            .rfft([-1]))
    })
}

/// Convolves one block of real signals, with no delay. Returns the block of the output, and the
/// state for the next one.
///
/// The state has the shape of the [partitions](partition), for every channel. It starts as zeros.
pub fn convolve_block<'p>(
    x: Expr<'p>,
    partitions: Expr<'p>,
    state: Expr<'p>,
) -> (Expr<'p>, Expr<'p>) {
    let mut block = 0;
    let shares = x.checked("convolve_block", || {
        block = fixed_len(x)?;
        Ok(state + partitions * x.fit(-1, 2 * block).rfft([-1]).expand_dims(-2))
    });
    let y = shares.slice(-2, ..1).squeeze([-2]).irfft([-1], 2 * block).slice(-1, block..);
    (y, shares.slice(-2, 1..).pad(-2, 0, 1, Padding::Zero))
}
