//! What `scipy.fft` does around a transform, beyond the documented steps.

use crate::Number;
use crate::pipeline::{Expr, Length};

/// `hfft` is `irfft` of the conjugate, `ihfft` the conjugate of `rfft`, and `fft` of real data a
/// mirrored `rfft`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Conversions {
    /// What the input holds, unless that is the transform's precision.
    pub input: Option<Number>,
    /// Whether the input is conjugated.
    pub conjugates_input: bool,
    /// Whether the result is conjugated.
    pub conjugates_output: bool,
    /// Whether an `rfft` gives its whole spectrum.
    pub mirrors: bool,
}

impl Conversions {
    /// What the transform takes.
    pub fn before(self, x: Expr<'_>) -> Expr<'_> {
        if self.conjugates_input { x.conj() } else { x }
    }

    /// What becomes of the result of a transform over these axes, the last of `len` points.
    pub fn after<'p>(self, y: Expr<'p>, axes: &[usize], len: Length<'p>) -> Expr<'p> {
        let y = if self.conjugates_output { y.conj() } else { y };
        if self.mirrors { y.mirrored(axes, len) } else { y }
    }
}
