//! The elementary functions, from the IR's own arithmetic.
//!
//! WGSL promises only 2⁻¹¹ for a sine, and Vulkan has none in f64. So each function reduces its
//! argument, as Cody and Waite do, and sums as much of a Taylor series as the precision needs.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

use prismfft_plan::{Number, Precision};

use super::{Complex, Index, Real};
use crate::ir::Function::{Abs, Exponent, Log2, Nearest, PowerOfTwo, Round, SquareRoot};

/// π/2 and ln 2, each as a sum that has more digits than one f64.
const HALF_PI: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
const LOG_OF_2: [f64; 3] = [LN_2, 2.3190468138462996e-17, 0.0];

/// Beyond this an exponential is 0 or infinite in every precision.
const LARGEST_EXPONENT: f64 = 2048.0;
/// A number this far from 1 is brought nearer before its exponent is taken.
const FAR_BITS: f64 = 64.0;
/// A power is split after its eighth binary place. The head is so short that its product with a
/// float's exponent is exact.
const HEAD_SCALE: f64 = 256.0;
/// A larger power counts as infinite. Up to here its products with `HEAD_SCALE` and with an
/// exponent fit an f32.
const LARGEST_ORDINARY_POWER: f64 = 1e30;

/// The functions in one precision.
#[derive(Clone, Copy)]
pub struct Elementary(pub Precision);

impl Elementary {
    fn is_double(self) -> bool {
        self.0 == Precision::F64
    }

    /// `Σ coefficient(k) xᵏ`, up to the terms that are lost in rounding for all `|x| ≤ reach`.
    fn series<'b>(self, x: Real<'b>, reach: f64, coefficient: impl Fn(i32) -> f64) -> Real<'b> {
        let lost = if self.is_double() { f64::EPSILON } else { f32::EPSILON.into() } / 4.0;
        let counts =
            |&k: &i32| (coefficient(k) * reach.powi(k)).abs() > lost * coefficient(0).abs();
        let (x, terms) = (x.materialised(), (0..).take_while(counts).count() as i32);
        (0..terms).rev().fold(x.number(0.0), |sum, k| sum * x + coefficient(k))
    }

    /// A period in pieces so short that their products with whole numbers of 13 bits in f32, and 20
    /// in f64, are exact. The last piece has all the rest.
    fn pieces(self, mut period: [f64; 3], count: usize) -> Vec<f64> {
        let bits = if self.is_double() { 33 } else { 11 };
        let mut pieces = Vec::new();
        for _ in 1..count {
            let sum = period[0] + period[1];
            let piece = f64::from_bits(sum.to_bits() & (u64::MAX << (f64::MANTISSA_DIGITS - bits)));
            let left = period[0] - piece;
            // Exact, since `left` is a multiple of the last place of the first part.
            let high = left + period[1];
            period = [high, period[1] - (high - left) + period[2], 0.0];
            pieces.push(piece);
        }
        pieces.push(period[0] + period[1]);
        pieces
    }

    pub fn exp(self, x: Real<'_>) -> Real<'_> {
        self.exp_times_power(x, x.number(0.0))
    }

    /// `eˣ·2^power`, for a whole power.
    fn exp_times_power<'b>(self, x: Real<'b>, power: Real<'b>) -> Real<'b> {
        let (given, x) = (x, clamped(x, -LARGEST_EXPONENT, LARGEST_EXPONENT));
        let n = (x * LOG2_E).apply(Round);
        let rest = reduced(x, &[n], &self.pieces(LOG_OF_2, 2));
        let fraction = self.series(rest, LN_2 / 2.0, |k| factorial(k).recip());
        // In two halves, which are normal numbers even if the result is not.
        let reach =
            2.0 * f64::from(if self.is_double() { 1 - f64::MIN_EXP } else { 1 - f32::MIN_EXP });
        let whole = clamped(n + power, -reach, reach);
        let half = (whole * 0.5).apply(Round);
        (fraction * half.apply(PowerOfTwo) * (whole - half).apply(PowerOfTwo))
            .when(given.equal_to(given), given)
    }

    /// `e` and `ln m`, for a positive finite `x = 2ᵉ·m` with `m` between 1/√2 and √2.
    fn log_parts(self, x: Real<'_>) -> (Real<'_>, Real<'_>) {
        let (x, far) = (x.materialised(), FAR_BITS.exp2());
        let (is_small, is_large) = (x.less_than(x.number(far.recip())), x.number(far).less_than(x));
        let by_size = |small, large, near| {
            x.number(small).when(is_small, x.number(large).when(is_large, x.number(near)))
        };
        let near = x * by_size(far, far.recip(), 1.0);
        let exponent = (near * SQRT_2).apply(Exponent);
        let f = near * (-exponent).apply(PowerOfTwo) + -1.0;
        // With z = f/(2 + f), ln(1 + f) = 2(z + z³/3 + ...), and 2z = f - zf.
        let z = f / (f + 2.0);
        let reach = ((SQRT_2 - 1.0) / (SQRT_2 + 1.0)).powi(2);
        let tail = z * z * self.series(z * z, reach, |k| 2.0 / f64::from(2 * k + 3));
        (exponent + by_size(-FAR_BITS, FAR_BITS, 0.0), f - z * (f - tail))
    }

    pub fn log(self, x: Real<'_>) -> Real<'_> {
        let ((exponent, rest), zero) = (self.log_parts(x), x.number(0.0));
        let ordinary = (exponent * LN_2 + rest).materialised();
        let otherwise = x
            .number(f64::NEG_INFINITY)
            .when(x.equal_to(zero), x.number(f64::NAN).when(x.less_than(zero), x));
        ordinary.when(zero.less_than(x) & x.less_than(x.number(f64::INFINITY)), otherwise)
    }

    /// The device's own in f32, which is far shorter.
    pub fn log2(self, x: Real<'_>) -> Real<'_> {
        if self.is_double() { self.log(x) * LOG2_E } else { x.apply(Log2) }
    }

    /// The error grows with the exponent, by about a third of a last place for each unit.
    pub fn pow<'b>(self, x: Real<'b>, y: Real<'b>) -> Real<'b> {
        let [zero, one, infinity] = [0.0, 1.0, f64::INFINITY].map(|constant| x.number(constant));
        let (size, y) = (x.apply(Abs), y.materialised());
        let (exponent, rest) = self.log_parts(size);
        // xʸ = 2^(y·exponent) · e^(y·rest), and the whole part of the first power is taken off
        // exactly.
        let head = ((y * HEAD_SCALE).apply(Round) * HEAD_SCALE.recip()).materialised();
        let whole = (head * exponent).apply(Round);
        let fraction = (head * exponent - whole).fenced() + (y - head).fenced() * exponent;
        let ordinary = self.exp_times_power(fraction * LN_2 + y * rest, whole);

        let is_ordinary = zero.less_than(size)
            & size.less_than(infinity)
            & y.apply(Abs).less_than(x.number(LARGEST_ORDINARY_POWER));
        let by_sign = |positive, negative| {
            Real::when(positive, zero.less_than(y), Real::when(negative, y.less_than(zero), y))
        };
        let extreme = by_sign(infinity, zero)
            .when(one.less_than(size), by_sign(zero, infinity).when(size.less_than(one), size));
        let magnitude = ordinary.when(is_ordinary, extreme);
        let is_whole = |n: Real<'b>| n.apply(Round).equal_to(n);
        let of_fraction = magnitude.when(size.equal_to(infinity), x.number(f64::NAN));
        let of_negative =
            magnitude.when(is_whole(y * 0.5), (-magnitude).when(is_whole(y), of_fraction));
        // A driver may turn the choices above into a maximum, which drops a NaN.
        let power =
            of_negative.when(x.less_than(zero), magnitude).when(y.equal_to(y) | x.equal_to(one), y);
        one.when(y.equal_to(zero), power)
    }

    /// The sine and the cosine.
    pub fn sin_cos(self, x: Real<'_>) -> [Real<'_>; 2] {
        // The number of quarter turns is split into two digits of this base, since only a short
        // number has exact products with the `count` pieces of π/2.
        let (base, count) = if self.is_double() { (20f64.exp2(), 3) } else { (12f64.exp2(), 5) };
        let (x, pieces) = (x.materialised(), self.pieces(HALF_PI, count));
        let high = ((x * (FRAC_2_PI / base)).apply(Round) * base).materialised();
        let rest = (x - high * pieces[0]).fenced() - high * pieces[1..].iter().sum::<f64>();
        let n = (rest * FRAC_2_PI).apply(Round);
        let r = reduced(x, &[high, n], &pieces);
        let turned = self.rotation(r, (n - (n * 0.25).apply(Round) * 4.0).materialised());
        [turned.im, turned.re]
    }

    /// `exp(-2πi n/order)` for `n` below the order. Whole numbers reduce the angle exactly.
    pub fn root(self, order: usize, n: Index<'_>) -> Complex<'_> {
        let quarters = (n * 8 + order).div_rem(2 * order).0;
        let rest = ((n * 4).to_real() - (quarters * order).to_real()).fenced();
        let turns = (quarters + 1).div_rem(4).1.to_real() + -1.0;
        self.rotation((rest * (FRAC_PI_2 / order as f64)).materialised(), turns.materialised())
            .conj()
    }

    /// `exp(i·(r + turns·π/2))`, for `|r| ≤ π/4` and from -2 to 2 whole quarter turns.
    fn rotation<'b>(self, r: Real<'b>, turns: Real<'b>) -> Complex<'b> {
        let series = |first: i32| {
            self.series(r * r, FRAC_PI_4.powi(2), |k| {
                (-1f64).powi(k + 1) / factorial(2 * k + first)
            })
        };
        let (sin, cos) = (r + r * (r * r) * series(3), r * r * series(2) + 1.0);
        // The second factor is i^turns.
        let away = turns.apply(Abs);
        Complex::new(cos, sin) * Complex::new(-away + 1.0, turns * (-away + 2.0))
    }

    /// The phase. The sign of a zero does not count.
    pub fn arg(self, z: Complex<'_>) -> Real<'_> {
        let (x, y, zero) = (z.re.apply(Abs), z.im.apply(Abs), z.re.number(0.0));
        let is_steep = x.less_than(y);
        let diagonal = zero.when(x.equal_to(zero), x.number(1.0));
        let slope = diagonal.when(x.equal_to(y), x.when(is_steep, y) / y.when(is_steep, x));
        // tan(π/8) = √2 - 1, and atan t = π/4 + atan((t - 1)/(t + 1)).
        let is_far = x.number(SQRT_2 - 1.0).less_than(slope);
        let t = ((slope + -1.0) / (slope + 1.0)).when(is_far, slope);
        let tail = self
            .series(t * t, (SQRT_2 - 1.0).powi(2), |k| (-1f64).powi(k + 1) / f64::from(2 * k + 3));
        let mut angle = t + t * (t * t) * tail + x.number(FRAC_PI_4).when(is_far, zero);
        angle = (-angle + FRAC_PI_2).when(is_steep, angle);
        angle = (-angle + PI).when(z.re.less_than(zero), angle);
        (-angle).when(z.im.less_than(zero), angle).when(z.re.equal_to(z.re), z.re)
    }

    /// Values whose squares would overflow or vanish are first brought nearer to 1.
    pub fn magnitude(self, z: Complex<'_>) -> Real<'_> {
        // The scale lies between half of the range of exponents, where a square leaves it, and all.
        let (z, far) = (z.materialised(), 2f64.powi(if self.is_double() { 600 } else { 80 }));
        let (power, number) = (z.norm_squared(), |constant| z.re.number(constant));
        let (large, small) = (number(far).less_than(power), power.less_than(number(far.recip())));
        let towards_one =
            |up: f64| number(up).when(small, number(up.recip()).when(large, number(1.0)));
        (z * towards_one(far)).norm_squared().apply(SquareRoot) * towards_one(far.recip())
    }

    /// The divisor is scaled so that its square cannot overflow.
    pub fn divide<'b>(self, z: Complex<'b>, by: Complex<'b>) -> Complex<'b> {
        if by.im.is_zero() {
            return Complex::new(z.re / by.re, if z.im.is_zero() { z.im } else { z.im / by.re });
        }
        let (x, y) = (by.re.apply(Abs), by.im.apply(Abs));
        let scale = x.number(1.0) / y.when(x.less_than(y), x);
        let scaled = (by * scale).materialised();
        z * scaled.conj() * (scale / scaled.norm_squared())
    }

    pub fn complex_exp(self, z: Complex<'_>) -> Complex<'_> {
        let [sin, cos] = self.sin_cos(z.im);
        Complex::new(cos, sin) * self.exp(z.re)
    }

    pub fn complex_sqrt(self, z: Complex<'_>) -> Complex<'_> {
        let zero = z.re.number(0.0);
        let larger = (self.magnitude(z) * 0.5 + z.re.apply(Abs) * 0.5).apply(SquareRoot);
        let smaller = zero.when(larger.equal_to(zero), z.im * 0.5 / larger);
        let left = Complex::new(smaller.apply(Abs), (-larger).when(z.im.less_than(zero), larger));
        left.when(z.re.less_than(zero), Complex::new(larger, smaller))
    }

    /// The sine and the cosine.
    pub fn complex_sin_cos(self, z: Complex<'_>) -> [Complex<'_>; 2] {
        let ([sin, cos], y) = (self.sin_cos(z.re), z.im.materialised());
        let [up, down] = [y, -y].map(|y| self.exp_times_power(y, y.number(-1.0)));
        // The difference of the exponentials would cancel near 0.
        let near_zero = y * self.series(y * y, 1.0, |k| factorial(2 * k + 1).recip());
        let (sinh, cosh) =
            (near_zero.when(y.apply(Abs).less_than(y.number(1.0)), up - down), up + down);
        [Complex::new(sin * cosh, cos * sinh), Complex::new(cos * cosh, -(sin * sinh))]
    }

    /// See [`Number::nearest`].
    pub fn nearest(self, x: Real<'_>, number: Number) -> Real<'_> {
        match number.range() {
            Some((least, most)) => {
                clamped(x.apply(Round), least, most).when(x.equal_to(x), x.number(0.0))
            }
            None if number.bytes() >= self.0.bytes() => x,
            None => x.apply(Nearest(number)),
        }
    }
}

/// `x` less the sum of the `digits` times the sum of the `pieces`, with the largest products first.
fn reduced<'b>(x: Real<'b>, digits: &[Real<'b>], pieces: &[f64]) -> Real<'b> {
    let (&last, exact) = pieces.split_last().expect("a period has a piece");
    let products = exact.iter().flat_map(|&piece| digits.iter().map(move |&digit| digit * piece));
    let rest = products.fold(x.materialised(), |rest, product| (rest - product).fenced());
    // Beyond the digits' range the remainder is noise, which must not make a series explode.
    clamped(digits.iter().fold(rest, |rest, &digit| rest - digit * last), -1.0, 1.0)
}

/// A driver may turn this into a minimum and a maximum, so a NaN may be lost.
fn clamped(x: Real<'_>, least: f64, most: f64) -> Real<'_> {
    let (x, least, most) = (x.materialised(), x.number(least), x.number(most));
    least.when(x.less_than(least), most.when(most.less_than(x), x))
}

fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}
