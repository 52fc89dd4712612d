//! The chirp z-transform, by Bluestein's algorithm.
//!
//! Since `nk = (n² + k² - (k - n)²) / 2`, the sum of `x[n] a⁻ⁿ wⁿᵏ` is a convolution with
//! `w^(-n²/2)`, between two products with `w^(n²/2)`.

use std::f64::consts::TAU;

use num_complex::Complex64;
use rustfft::FftPlanner;

use super::{check_table, fixed_len};
use crate::numbers::next_fast_len;
use crate::pipeline::{Expr, require};
use crate::{Factors, Precision};

/// Off the unit circle, rounding errors grow with the range of the chirp. This much is accepted.
const LARGEST_ERROR: f64 = 1e-4;

/// The number `exp(growth + 2πi turns / per)`.
#[derive(Clone, Copy)]
struct Spiral {
    growth: f64,
    turns: f64,
    per: f64,
}

impl Spiral {
    fn through(z: Complex64) -> Self {
        // A number that was meant to lie on the circle does.
        let growth =
            Some(z.norm().ln()).filter(|growth| growth.abs() > f64::EPSILON || growth.is_nan());
        Self { growth: growth.unwrap_or(0.0), turns: z.arg(), per: TAU }
    }

    fn on_the_circle(turns: f64, per: f64) -> Self {
        Self { growth: 0.0, turns, per }
    }

    /// Whole turns are dropped before the product is rounded, since exponents reach 2⁵¹.
    fn pow(self, exponent: f64) -> Complex64 {
        let product = self.turns * exponent;
        let rest = product % self.per + self.turns.mul_add(exponent, -product);
        Complex64::from_polar((self.growth * exponent).exp(), TAU * rest / self.per)
    }
}

/// The z-transform at the points `a w⁻ᵏ`, as `scipy.signal.czt`. Without a `w`, they go once round.
///
/// A `w` so far off the unit circle that the result would keep less than four digits is refused.
pub fn czt(x: Expr<'_>, points: usize, w: Option<Complex64>, a: Complex64) -> Expr<'_> {
    let w = w.map_or(Spiral::on_the_circle(-1.0, points as f64), Spiral::through);
    x.checked("czt", || along_spiral(x, points, w, Spiral::through(a)))
}

/// The DFT at evenly spaced frequencies, as `scipy.signal.zoom_fft`. They are in cycles a sample:
/// hertz over the sample rate. The last is `to` if there is an `endpoint`, or else a step before
/// it.
pub fn zoom_fft(x: Expr<'_>, [from, to]: [f64; 2], points: usize, endpoint: bool) -> Expr<'_> {
    let steps = points.saturating_sub(endpoint.into()).max(1);
    let (w, a) = (Spiral::on_the_circle(from - to, steps as f64), Spiral::on_the_circle(from, 1.0));
    x.checked("zoom_fft", || along_spiral(x, points, w, a))
}

fn along_spiral(x: Expr<'_>, points: usize, w: Spiral, a: Spiral) -> Result<Expr<'_>, String> {
    let (len, pipeline) = (fixed_len(x)?, x.pipeline());
    require(points > 0, || "its result needs at least one point".into())?;
    check_table("its chirp", points.saturating_add(len - 1))?;
    require([w, a].iter().all(|z| z.growth.is_finite() && z.turns.is_finite()), || {
        "its points are zero, infinite or NaN".into()
    })?;
    let exponent = |n: usize| (n as f64).powi(2) / 2.0;
    let (precision, range) =
        (pipeline.precision(), (w.growth.abs() * exponent(len.max(points) - 1)).exp());
    let epsilon = if precision == Precision::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    require(range * epsilon <= LARGEST_ERROR, || {
        format!(
            "w is too far from the unit circle for {precision}: its chirp spans a factor of {range:.1e}"
        )
    })?;

    let padded = next_fast_len(len + points - 1).expect("it is far below the largest integer");
    let mut filter = vec![Complex64::ZERO; padded];
    for n in 0..len.max(points) {
        let places =
            (n < points).then_some(n).into_iter().chain((n < len).then_some((padded - n) % padded));
        places.for_each(|place| filter[place] = w.pow(-exponent(n)));
    }
    FftPlanner::new().plan_fft_forward(padded).process(&mut filter);
    let before = Vec::from_iter((0..len).map(|n| w.pow(exponent(n)) * a.pow(-(n as f64))));
    require(before.iter().all(|z| z.is_finite()), || "the powers of a overflow".into())?;
    let after = (0..points).map(|k| w.pow(exponent(k))).collect();
    let [before, filter, after] = [before, filter, after]
        .map(|values| pipeline.constant(Factors::complex([values.len()], values)));
    Ok(((x * before).fit(-1, padded).fft([-1]) * filter).ifft([-1]).slice(-1, ..points) * after)
}
