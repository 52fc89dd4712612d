//! Arithmetic, element by element.

use std::f64::consts::LOG10_2;
use std::ops::{Add, Div, Mul, Neg, Sub};

use num_complex::Complex64;

use super::Pointwise::{self, *};
use super::expr::require;
use super::{BinAxis, Expr, IntoExpr, Node, Notes, Op};
use crate::{Element, ElementType, Precision};

/// Whole powers up to here are products, which are exact wherever they can be.
const LARGEST_MULTIPLIED_POWER: f64 = 64.0;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($other:ident)?) = $function:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(self $(, $other: impl IntoExpr<'p>)?) -> Self {
            self.apply($function, &[$($other.into_expr(self.pipeline))?])
        }
    )*};
}

impl<'p> Expr<'p> {
    functions! {
        /// The complex conjugate.
        conj() = Conjugate,
        /// The real part.
        re() = Re,
        /// The imaginary part.
        im() = Im,
        /// The magnitude.
        abs() = Abs,
        /// The square of the magnitude.
        squared_abs() = SquaredAbs,
        /// The phase, from -π to π.
        arg() = Arg,
        /// The square root; for a negative real number, NaN.
        sqrt() = Sqrt,
        /// The exponential.
        exp() = Exp,
        /// The natural logarithm.
        log() = Log,
        /// The sine.
        sin() = Sin,
        /// The cosine.
        cos() = Cos,
        /// This real number plus `i` times the other.
        complex(imaginary) = Complex,
        /// The lesser of two real numbers, or NaN if either is one.
        min(other) = Min,
        /// The greater of two real numbers, or NaN if either is one.
        max(other) = Max,
        /// 1 where this is less, and elsewhere 0.
        less(other) = Less,
    }

    /// This times itself.
    pub fn square(self) -> Self {
        self * self
    }

    /// This to a power.
    pub fn pow(self, exponent: impl IntoExpr<'p>) -> Self {
        let exponent = exponent.into_expr(self.pipeline);
        match exponent.node().op.as_scalar().filter(|_| !exponent.is_complex()).map(|n| n.re) {
            Some(0.5) => self.sqrt(),
            Some(n) if n.fract() == 0.0 && n.abs() <= LARGEST_MULTIPLIED_POWER => {
                self.whole_power(n as i32)
            }
            _ if self.is_complex() || exponent.is_complex() => {
                // The logarithm of 0 would spoil the gradient, even where it is not selected.
                let is_zero = self.equal(0.0);
                let general = (is_zero.select(1.0, self.promoted()).log() * exponent).exp();
                is_zero.select(exponent.equal(0.0), general)
            }
            _ => self.apply(Power, &[exponent]),
        }
    }

    fn whole_power(self, exponent: i32) -> Self {
        match exponent {
            ..0 => (1.0 / self).whole_power(-exponent),
            // Ones of the same shape and type, even for a NaN.
            0 => self.re().select(1.0, 1.0) + self.zeros(vec![]),
            1 => self * 1.0,
            _ if exponent % 2 == 0 => self.whole_power(exponent / 2).square(),
            _ => self.whole_power(exponent - 1) * self,
        }
    }

    /// 1 where the two are equal, and elsewhere 0.
    pub fn equal(self, other: impl IntoExpr<'p>) -> Self {
        let other = other.into_expr(self.pipeline);
        match self.is_complex() || other.is_complex() {
            true => self.re().equal(other.re()) * self.im().equal(other.im()),
            false => self.apply(Equal, &[other]),
        }
    }

    /// 1 where the two differ or either is NaN, and elsewhere 0.
    pub fn not_equal(self, other: impl IntoExpr<'p>) -> Self {
        1.0 - self.equal(other)
    }

    /// 1 where this is less or equal, and elsewhere 0.
    pub fn less_equal(self, other: impl IntoExpr<'p>) -> Self {
        let other = other.into_expr(self.pipeline);
        self.less(other) + self.equal(other)
    }

    /// 1 where this is greater, and elsewhere 0.
    pub fn greater(self, other: impl IntoExpr<'p>) -> Self {
        other.into_expr(self.pipeline).less(self)
    }

    /// 1 where this is greater or equal, and elsewhere 0.
    pub fn greater_equal(self, other: impl IntoExpr<'p>) -> Self {
        other.into_expr(self.pipeline).less_equal(self)
    }

    /// `if_true` where this is not 0, and `if_false` elsewhere, as `numpy.where`.
    pub fn select(self, if_true: impl IntoExpr<'p>, if_false: impl IntoExpr<'p>) -> Self {
        let test = if self.is_complex() { self.not_equal(0.0) } else { self };
        test.apply(Select, &[if_true.into_expr(self.pipeline), if_false.into_expr(self.pipeline)])
    }

    /// The nearest value of a type, ties to even. Integers saturate, and take a NaN for 0.
    ///
    /// An output of the result is stored as that type.
    pub fn cast<T: Element>(self) -> Self {
        self.cast_to(ElementType::of::<T>())
    }

    #[doc(hidden)]
    pub fn cast_to(self, element: ElementType) -> Self {
        self.checked("cast", || {
            require(element.complex || !self.is_complex(), || {
                format!("it is complex, and {} is not: take re() or abs() first", element.name())
            })?;
            let value = if element.complex { self.promoted() } else { self };
            Ok(value.apply(Nearest(element.number), &[]))
        })
    }

    /// `10 log₁₀` of this power, or `floor` if that is more or the power is below the normal range.
    pub fn decibels(self, floor: f64) -> Self {
        // GPUs take a subnormal number for zero.
        let (least, most) = match self.pipeline.precision() {
            Precision::F64 => (f64::MIN_POSITIVE, f64::MAX),
            _ => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
        };
        self.checked("decibels", || {
            require(!floor.is_nan(), || "the floor is NaN".into())?;
            let is_faint = self.less(10f64.powf(floor / 10.0).clamp(least, most));
            Ok(is_faint.select(floor, self.apply(Log2, &[]) * (10.0 * LOG10_2)))
        })
    }

    /// The same numbers, as complex ones.
    pub(super) fn promoted(self) -> Self {
        if self.is_complex() { self } else { self.complex(0.0) }
    }

    /// A function of this and the others, which are broadcast to one shape.
    fn apply(self, function: Pointwise, others: &[Self]) -> Self {
        let args = [&[self], others].concat();
        let any_complex = args.iter().any(|arg| arg.is_complex());
        if matches!(function, Re | Conjugate) && !any_complex {
            // As any arithmetic, it does not keep the type of an input or a cast.
            return if self.notes().number.is_some() { self * 1.0 } else { self };
        }
        self.checked(function.name(), || {
            let is_real_only =
                matches!(function, Log2 | Complex | Power | Min | Max | Less | Equal);
            require(!(is_real_only && any_complex), || "it takes only real numbers".into())?;
            let shape = common_shape(&args)?;
            let args = Vec::from_iter(args.iter().map(|arg| arg.broadcast(shape.clone())));
            let is_real = matches!(function, Re | Im | Abs | SquaredAbs | Arg);
            let notes = Notes {
                number: if let Nearest(number) = function { Some(number) } else { None },
                bins: args.iter().flat_map(|arg| arg.notes().bins).fold(vec![], with_bins),
            };
            let (op, complex) =
                (Op::Pointwise(function), function == Complex || any_complex && !is_real);
            let args = args.iter().map(|arg| arg.id).collect();
            Ok(self.pipeline.add(Node::new(op, args, shape, complex), notes))
        })
    }
}

/// Keeps the first that is known of each axis.
fn with_bins(mut known: Vec<BinAxis>, new: BinAxis) -> Vec<BinAxis> {
    known.extend(known.iter().all(|own| own.axis != new.axis).then_some(new));
    known
}

/// The shape to which NumPy broadcasts them all.
fn common_shape(args: &[Expr]) -> Result<Vec<usize>, String> {
    let mut common: Vec<usize> = vec![];
    for arg in args {
        let (shape, so_far) = (arg.shape(), common.clone());
        common.splice(0..0, vec![1; shape.len().saturating_sub(common.len())]);
        for (len, &own) in common.iter_mut().rev().zip(shape.iter().rev()) {
            require(*len == 1 || own == 1 || *len == own, || {
                format!("{so_far:?} cannot be broadcast with {arg}")
            })?;
            *len = if *len == 1 { own } else { *len };
        }
    }
    Ok(common)
}

impl Neg for Expr<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.apply(Negate, &[])
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident = $function:path,)*) => {$(
        impl<'p, T: IntoExpr<'p>> $trait<T> for Expr<'p> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.apply($function, &[other.into_expr(self.pipeline)])
            }
        }
        operators!($trait::$method for f64);
        operators!($trait::$method for Complex64);
    )*};
    ($trait:ident::$method:ident for $scalar:ty) => {
        impl<'p> $trait<Expr<'p>> for $scalar {
            type Output = Expr<'p>;
            fn $method(self, other: Expr<'p>) -> Expr<'p> {
                self.into_expr(other.pipeline).$method(other)
            }
        }
    };
}

operators! {
    Add::add = Pointwise::Add,
    Sub::sub = Subtract,
    Mul::mul = Multiply,
    Div::div = Divide,
}
