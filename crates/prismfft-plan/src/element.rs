//! The numbers that arrays hold.

use std::fmt;

use bytemuck::Pod;
use half::{bf16, f16};
use num_complex::Complex;

use crate::{Precision, Sample};

/// What an array may hold: [`f16`](struct@f16), [`bf16`](struct@bf16), `f32`, `f64`, `i8`, `u8`,
/// `i16`, `u16`, `i32`, or a [`Complex`] of one of those.
pub trait Element: Pod + Send + Sync + Typed {}

/// A real number of a supported precision: [`f16`](struct@f16), `f32` or `f64`.
pub trait Real: Element {
    /// Its precision.
    const PRECISION: Precision;
}

/// Seals [`Element`]: the facade does not export it.
#[doc(hidden)]
pub trait Typed {
    /// `None` suits every plan.
    const TYPE: Option<ElementType>;
}

/// The type of the elements of a slice or buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ElementType {
    /// The type of each number.
    pub number: Number,
    /// Whether an element is a real part followed by an imaginary one.
    pub complex: bool,
}

macro_rules! numbers {
    ($($variant:ident = $type:ident,)*) => {
        /// How a real number is stored.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Number {
            $(#[doc = concat!("`", stringify!($type), "`.")] $variant,)*
        }

        impl Number {
            /// Every type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The size of one.
            pub fn bytes(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$type>(),)*
                }
            }
        }

        impl ElementType {
            /// What errors call it.
            pub fn name(self) -> &'static str {
                match (self.number, self.complex) {
                    $((Number::$variant, false) => stringify!($type),
                    (Number::$variant, true) => concat!("Complex<", stringify!($type), ">"),)*
                }
            }
        }

        $(impl Element for $type {}

        impl Typed for $type {
            const TYPE: Option<ElementType> =
                Some(ElementType { number: Number::$variant, complex: false });
        })*
    };
}

numbers! {
    F16 = f16,
    Bf16 = bf16,
    F32 = f32,
    F64 = f64,
    I8 = i8,
    U8 = u8,
    I16 = i16,
    U16 = u16,
    I32 = i32,
}

impl Real for f16 {
    const PRECISION: Precision = Precision::F16;
}

impl Real for f32 {
    const PRECISION: Precision = Precision::F32;
}

impl Real for f64 {
    const PRECISION: Precision = Precision::F64;
}

impl<T: Real> Element for Complex<T> {}
impl Element for Complex<bf16> {}
impl Element for Complex<i8> {}
impl Element for Complex<u8> {}
impl Element for Complex<i16> {}
impl Element for Complex<u16> {}
impl Element for Complex<i32> {}

impl<T: Typed> Typed for Complex<T> {
    const TYPE: Option<ElementType> = match T::TYPE {
        Some(part) => Some(ElementType { complex: true, ..part }),
        None => None,
    };
}

impl ElementType {
    pub(crate) fn of<T: Element>() -> Self {
        T::TYPE.expect("an element has a type")
    }

    /// The type of this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        let both = |&number: &Number| [false, true].map(|complex| Self { number, complex });
        Number::ALL.iter().flat_map(both).find(|element| element.name() == name)
    }

    /// The size of one element.
    pub fn bytes(self) -> usize {
        self.number.bytes() * if self.complex { 2 } else { 1 }
    }
}

impl Number {
    /// The least and the greatest value, if it is an integer.
    pub fn range(self) -> Option<(f64, f64)> {
        let values = 2f64.powi(8 * self.bytes() as i32);
        match self {
            Self::U8 | Self::U16 => Some((0.0, values - 1.0)),
            Self::I8 | Self::I16 | Self::I32 => Some((-values / 2.0, values / 2.0 - 1.0)),
            Self::F16 | Self::Bf16 | Self::F32 | Self::F64 => None,
        }
    }

    /// The nearest value that it holds, ties to even. Integers saturate, and take a NaN for 0.
    pub fn nearest(self, value: f64) -> f64 {
        match (self, self.range()) {
            (_, Some(_)) if value.is_nan() => 0.0,
            (_, Some((least, most))) => value.round_ties_even().clamp(least, most),
            // Devices get to 16 bits by way of f32.
            (Self::F16, _) => f16::from_f32(value as f32).into(),
            (Self::Bf16, _) => bf16::from_f32(value as f32).into(),
            (Self::F32, _) => (value as f32).into(),
            _ => value,
        }
    }
}

impl From<Precision> for Number {
    fn from(precision: Precision) -> Self {
        match precision {
            Precision::F16 => Self::F16,
            Precision::F32 => Self::F32,
            Precision::F64 => Self::F64,
        }
    }
}

impl From<Sample> for Number {
    fn from(sample: Sample) -> Self {
        match sample {
            Sample::I8 => Self::I8,
            Sample::U8 => Self::U8,
            Sample::I16 => Self::I16,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ElementType { number: *self, complex: false }.name())
    }
}
