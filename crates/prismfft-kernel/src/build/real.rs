//! Float values.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Builder, Condition};
use crate::ir::{BinaryOp, Function, Op, Value};

/// Factors that differ by no more than this are the same constant, reached by two routes.
const SAME_FACTOR: f64 = 4.0 * f64::EPSILON;

/// A float, as a value times a *pending* constant factor, which has not been applied yet.
///
/// `a·x + b·y` becomes `a·(x + (b/a)·y)`: one multiply-add, with `a` pending. In a butterfly the
/// next addition absorbs that in the same way, so constant twiddles cost no multiplication of their
/// own.
#[derive(Clone, Copy)]
pub struct Real<'b> {
    pub(super) builder: &'b Builder,
    /// `None` for a constant.
    variable: Option<Value>,
    factor: f64,
}

impl<'b> Real<'b> {
    pub fn constant(builder: &'b Builder, factor: f64) -> Self {
        let constant = Self { builder, variable: None, factor };
        // An infinity or a NaN cannot be a pending factor.
        if factor.is_finite() { constant } else { Self::of(builder, constant.value()) }
    }

    /// A constant of the same kernel.
    pub fn number(self, constant: f64) -> Self {
        Self::constant(self.builder, constant)
    }

    pub fn is_constant(self) -> bool {
        self.variable.is_none()
    }

    /// Whether it is known to be zero.
    pub fn is_zero(self) -> bool {
        self.factor == 0.0
    }

    pub(super) fn of(builder: &'b Builder, value: Value) -> Self {
        Self { builder, variable: Some(value), factor: 1.0 }
    }

    fn with(self, op: Op) -> Self {
        Self { variable: Some(self.builder.emit(op)), ..self }
    }

    fn literal(self, constant: f64) -> Value {
        self.builder.emit(Op::Float(constant.to_bits()))
    }

    /// Emits it, with its factor applied.
    pub(super) fn value(self) -> Value {
        match (self.variable, unit_sign(self.factor)) {
            // Adding 0 turns -0 into 0.
            (None, _) => self.literal(self.factor + 0.0),
            (Some(value), Some(true)) => value,
            (Some(value), Some(false)) => self.builder.emit(Op::Negate(value)),
            (Some(value), None) => {
                self.builder.emit(Op::Binary(BinaryOp::Multiply, value, self.literal(self.factor)))
            }
        }
    }

    /// `self * other + addend`.
    pub fn mul_add(self, other: Self, addend: Self) -> Self {
        let (Some(a), Some(b), Some(_)) = (self.variable, other.variable, addend.variable) else {
            return self * other + addend;
        };
        let factor = self.factor * other.factor;
        Self { factor, ..self }.with(Op::MulAdd(a, b, (addend * factor.recip()).value()))
    }

    pub fn apply(self, function: Function) -> Self {
        match self.variable {
            Some(_) => {
                Self::of(self.builder, self.builder.emit(Op::Function(function, self.value())))
            }
            None => self.number(function.of(self.factor)),
        }
    }

    fn binary(self, op: BinaryOp, other: Self, fold: fn(f64, f64) -> f64) -> Self {
        match (self.variable, other.variable) {
            (None, None) => self.number(fold(self.factor, other.factor)),
            _ => Self::of(
                self.builder,
                self.builder.emit(Op::Binary(op, self.value(), other.value())),
            ),
        }
    }

    /// The same number, unless it is huge or NaN. It is written as a minimum, across which no
    /// compiler can regroup a sum, as Metal's otherwise may.
    pub fn fenced(self) -> Self {
        self.binary(BinaryOp::Minimum, self.number(f32::MAX.into()), f64::min)
    }

    /// The same number, with its pending factor applied. Squaring it then cannot overflow on the
    /// way.
    pub fn materialised(self) -> Self {
        if self.variable.is_some() { Self::of(self.builder, self.value()) } else { self }
    }

    /// Its sum over the kernel's iterations so far.
    pub fn total(self) -> Self {
        if self.is_zero() {
            self
        } else {
            Self::of(self.builder, self.builder.emit(Op::Total(self.value())))
        }
    }

    /// False for NaN.
    pub fn less_than(self, other: Self) -> Condition<'b> {
        self.compare(BinaryOp::Less, other, self.factor < other.factor)
    }

    /// False for NaN.
    pub fn equal_to(self, other: Self) -> Condition<'b> {
        self.compare(BinaryOp::Equal, other, self.factor == other.factor)
    }

    fn compare(self, op: BinaryOp, other: Self, holds_for_constants: bool) -> Condition<'b> {
        let always = self.builder.always();
        match (self.variable, other.variable) {
            (None, None) if holds_for_constants => always,
            (None, None) => !always,
            _ => Condition::compare(self.builder, op, (self.value(), other.value())),
        }
    }

    /// This where the condition holds, and `other` elsewhere.
    pub fn when(self, condition: Condition<'b>, other: Self) -> Self {
        let same = (self.variable, self.factor) == (other.variable, other.factor);
        let Some(test) = condition.variable().filter(|_| !same) else {
            return if condition.is_never() { other } else { self };
        };
        Self::of(self.builder, self.builder.emit(Op::Select(test, self.value(), other.value())))
    }
}

/// `Some(true)` for 1 and `Some(false)` for -1.
fn unit_sign(factor: f64) -> Option<bool> {
    ((factor.abs() - 1.0).abs() <= SAME_FACTOR).then_some(factor > 0.0)
}

impl Add for Real<'_> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        if self.variable == other.variable {
            return Self { factor: 1.0, ..self } * (self.factor + other.factor);
        } else if self.factor == 0.0 || other.factor == 0.0 {
            return if self.factor == 0.0 { other } else { self };
        }
        // A constant other than zero becomes a literal like any other value.
        let [a, b] = [self, other].map(|real| match real.variable {
            Some(value) => (value, real.factor),
            None => (real.value(), 1.0),
        });
        // The factor that stays pending is ±1 if possible, and otherwise the larger, which keeps
        // the ratio small.
        let rank = |(_, factor): (Value, f64)| unit_sign(factor).map_or(factor.abs(), |_| f64::MAX);
        let a_leads = if unit_sign(b.1 / a.1).is_some() { a.0 < b.0 } else { rank(a) > rank(b) };
        let ((base, factor), (term, term_factor)) = if a_leads { (a, b) } else { (b, a) };
        let ratio = term_factor / factor;
        Self { factor, ..self }.with(match unit_sign(ratio) {
            Some(true) => Op::Binary(BinaryOp::Add, base, term),
            Some(false) => Op::Binary(BinaryOp::Subtract, base, term),
            None => Op::MulAdd(self.literal(ratio), term, base),
        })
    }
}

impl Sub for Real<'_> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Neg for Real<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self * -1.0
    }
}

impl Mul<f64> for Real<'_> {
    type Output = Self;
    fn mul(self, constant: f64) -> Self {
        let factor = self.factor * constant;
        Self { variable: self.variable.filter(|_| factor != 0.0), factor, ..self }
    }
}

impl Mul for Real<'_> {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        match (self.variable, other.variable) {
            (Some(a), Some(b)) => self.with(Op::Binary(BinaryOp::Multiply, a, b)) * other.factor,
            (Some(_), None) => self * other.factor,
            (None, _) => other * self.factor,
        }
    }
}

impl Div for Real<'_> {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        self.binary(BinaryOp::Divide, other, Div::div)
    }
}

impl Add<f64> for Real<'_> {
    type Output = Self;
    fn add(self, constant: f64) -> Self {
        self + self.number(constant)
    }
}
