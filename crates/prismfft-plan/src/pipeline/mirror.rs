//! The whole spectrum of real data from its half, by `X[-k] = conj(X[k])`.
//!
//! A complex transform rounds the two halves differently, so that a tone's peak may be either one.

use super::{Expr, Length, Padding};

impl<'p> Expr<'p> {
    /// Completes the result of an `rfft` over these axes, of which the last had `len` points.
    ///
    /// For 4 points, bins 0 1 2 give 0 1 2 1*. That is the half plus its mirror image, with half
    /// the weight on bins 0 and n / 2, which are in both. A sum is the same in either order, so the
    /// result is exactly symmetric.
    #[doc(hidden)]
    pub fn mirrored(self, axes: &[usize], len: Length<'p>) -> Self {
        let Some(&halved) = axes.last() else { return self };
        // Padding is exact at any length, where a comparison of coordinates in f32 is not.
        let (bins, halves) = (len / 2 + 1, self.pipeline.scalar(0.5).broadcast([len.most()]));
        let weights =
            halves.fit(0, (len + 1) / 2).fit(0, bins) + halves.padded(0, 1, Padding::Zero, bins);
        let own = (self * self.along(halved, weights)).fit(halved as isize, len);
        own + axes.iter().fold(own, |x, &axis| x.at_negated(axis)).conj()
    }

    /// Point k is its point -k: 0 1 2 3 gives 0 3 2 1.
    fn at_negated(self, axis: usize) -> Self {
        let (len, most) = (self.length_of(axis), self.length_of(axis).most());
        let repeated = self.padded(axis, most.saturating_sub(1), Padding::Wrap, most.into());
        repeated.flip(axis as isize).fit(axis as isize, len)
    }
}
