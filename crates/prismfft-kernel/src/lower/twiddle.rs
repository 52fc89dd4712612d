//! Roots of unity, from tables that neighbouring threads read side by side.

use num_integer::Integer;
use prismfft_plan::schedule::LOADED_POWERS;
use prismfft_plan::{Table, root};

use super::context::Context;
use crate::build::{Complex, Index};

/// A longer run of roots is the product of a coarse and a fine table, which stay in the nearest
/// cache.
const LONGEST_TABLE: usize = 8193;

/// `root(order, first + step * n)`.
fn roots<'b>(context: &'b Context, order: u64, first: u64, step: u64, n: Index<'b>) -> Complex<'b> {
    if let Some(n) = n.constant().or((step == 0).then_some(0)) {
        return Complex::constant(&context.builder, root(order, first + step * n as u64));
    }
    let lookup = |first: u64, step: u64, len: usize, entry| {
        let common = order.gcd(&first).gcd(&step);
        let (order, first, step) = (order / common, first / common, step / common);
        context.lookup(&Table::Roots { order, first, step, len }, entry)
    };
    // Rounding the length up lets the points of one butterfly share a table.
    let len = (n.bound() - 1).next_power_of_two().min(order as usize - 1) + 1;
    if len <= LONGEST_TABLE {
        return lookup(first, step, len, n);
    }
    let fine = len.isqrt().next_power_of_two();
    let (high, low) = n.div_rem(fine);
    lookup(0, step * fine as u64, len.div_ceil(fine), high) * lookup(first, step, fine, low)
}

/// Like [`roots`], where a thread's `n` differ by constants: it loads one root, and multiplies that
/// by a constant one for each.
pub fn spaced_roots<'b>(
    context: &'b Context,
    order: u64,
    first: u64,
    step: u64,
    n: Index<'b>,
) -> Complex<'b> {
    let (base, offset) = n.split_offset();
    roots(context, order, first, step, base) * root(order, step * offset as u64)
}

/// `root(order, sample * bin)` for each `(sample, bin)` of one thread's points.
///
/// The samples differ by constants, so with `sample = base + c` each root is `root(base * bin)`,
/// which they share, times a power of one other root.
pub fn twiddles<'b>(
    context: &'b Context,
    order: u64,
    points: &[(Index<'b>, Index<'b>)],
) -> Vec<Complex<'b>> {
    // The product is symmetric, so a constant bin takes the role of the sample.
    let split = |&(sample, bin): &(Index<'b>, Index<'b>)| match bin.constant() {
        Some(_) => (bin.split_offset(), sample),
        None => (sample.split_offset(), bin),
    };
    let points: Vec<_> = points.iter().map(split).collect();
    let unit = points.iter().fold(0, |unit: usize, ((_, constant), _)| unit.gcd(constant));
    let twiddle = |&((base, constant), bin): &((Index<'b>, usize), Index<'b>)| {
        let low = constant % (LOADED_POWERS * unit.max(1));
        let power = |exponent: usize| roots(context, order, 0, exponent as u64, bin);
        roots(context, order, 0, 1, base * bin) * power(constant - low) * power(low)
    };
    points.iter().map(twiddle).collect()
}
