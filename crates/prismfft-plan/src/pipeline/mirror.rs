//! The whole spectrum of real data from its half, by X[-k] = conj(X[k]).
//!
//! A complex transform rounds the two halves differently, so that a tone's peak may be either one.

use super::{Expr, Length, Padding};

impl<'p> Expr<'p> {
    /// Completes the result of an `rfft` over these axes, of which the last had `len` points.
    ///
    /// For 4 points, bins 0 1 2 give 0 1 2 1*. Over several axes, the planes of bins 0 and n / 2
    /// hold both k and -k, and the next axis decides which of them is kept.
    #[doc(hidden)]
    pub fn mirrored(self, axes: &[usize], len: Length<'p>) -> Self {
        let Some(&halved) = axes.last() else { return self };
        let own = self.fit(halved as isize, len);
        let opposite = axes.iter().fold(own, |x, &axis| x.at_negated(axis));
        let mut signs = axes.iter().map(|&axis| own.along(axis, own.frequency_signs(axis)));
        let first = signs.next().expect("there is an axis");
        let sign = signs.fold(first, |earlier, sign| sign.select(sign, earlier));
        sign.select(sign.greater(0.0).select(own, opposite.conj()), own.re())
    }

    /// Point k is its point -k: 0 1 2 3 gives 0 3 2 1.
    fn at_negated(self, axis: usize) -> Self {
        let len = self.length_of(axis);
        let repeated =
            self.padded(axis, len.most().saturating_sub(1), Padding::Wrap, len.most().into());
        repeated.flip(axis as isize).fit(axis as isize, len)
    }

    /// 1 or -1 for each bin along an axis, and 0 for those that are their own mirror images.
    fn frequency_signs(self, axis: usize) -> Self {
        // Padding is exact at any length, where a comparison in f32 is not.
        let len = self.length_of(axis);
        let ones = self.pipeline.scalar(1.0).broadcast([len.most()]);
        let lower = ones.fit(0, (len + 1) / 2).fit(0, len);
        lower - lower.at_negated(0)
    }
}
