//! Complex values.

use std::ops::{Add, Mul, Neg, Sub};

use num_complex::Complex64;

use super::{Builder, Condition, Index, Real};

/// A complex number in two registers.
#[derive(Clone, Copy)]
pub struct Complex<'b> {
    pub re: Real<'b>,
    pub im: Real<'b>,
}

impl<'b> Complex<'b> {
    pub fn new(re: Real<'b>, im: Real<'b>) -> Self {
        Self { re, im }
    }

    pub fn constant(builder: &'b Builder, value: Complex64) -> Self {
        Self::new(Real::constant(builder, value.re), Real::constant(builder, value.im))
    }

    pub fn zero(builder: &'b Builder) -> Self {
        Self::constant(builder, Complex64::ZERO)
    }

    pub fn from_real(re: Real<'b>) -> Self {
        Self::new(re, re * 0.0)
    }

    /// The real part for 0, and the imaginary one for 1.
    pub fn part_mut(&mut self, part: usize) -> &mut Real<'b> {
        if part == 0 { &mut self.re } else { &mut self.im }
    }

    pub fn conj(self) -> Self {
        Self::new(self.re, -self.im)
    }

    /// See [`Real::materialised`].
    pub fn materialised(self) -> Self {
        Self::new(self.re.materialised(), self.im.materialised())
    }

    pub fn norm_squared(self) -> Real<'b> {
        let Self { re, im } = self.materialised();
        re.mul_add(re, im * im)
    }

    pub fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    /// This where the condition holds, and `other` elsewhere.
    pub fn when(self, condition: Condition<'b>, other: Self) -> Self {
        Self::new(self.re.when(condition, other.re), self.im.when(condition, other.im))
    }

    /// Given the aligned pair of reals that holds an element of an array, the element at
    /// `position`.
    pub fn part_at(self, position: Index<'b>) -> Self {
        Self::from_real(self.re.when(position.div_rem(2).1.is(0), self.im))
    }

    /// This, with its imaginary part dropped where the condition holds.
    pub fn real_when(self, condition: Condition<'b>) -> Self {
        Self::from_real(self.re).when(condition, self)
    }
}

impl Add for Complex<'_> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl Sub for Complex<'_> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

impl Neg for Complex<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self * -1.0
    }
}

impl Mul for Complex<'_> {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self::new(
            self.re.mul_add(other.re, -(self.im * other.im)),
            self.re.mul_add(other.im, self.im * other.re),
        )
    }
}

impl Mul<Complex64> for Complex<'_> {
    type Output = Self;
    fn mul(self, constant: Complex64) -> Self {
        self * Self::constant(self.re.builder, constant)
    }
}

impl<'b> Mul<Real<'b>> for Complex<'b> {
    type Output = Self;
    fn mul(self, factor: Real<'b>) -> Self {
        Self::new(self.re * factor, self.im * factor)
    }
}

impl Mul<f64> for Complex<'_> {
    type Output = Self;
    fn mul(self, constant: f64) -> Self {
        Self::new(self.re * constant, self.im * constant)
    }
}
