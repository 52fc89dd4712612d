//! The caller's steps that change each element by itself, right next to memory.

use std::fmt;

use super::Side;
use crate::{Factors, Measure, Precision, Source};

/// A step on one element. Unlike a [`Map`](super::Map) it need not be linear, and it may depend on
/// the element's coordinates along several axes.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Pointwise {
    /// Each part of a sample becomes `(part - zero) * scale`.
    Convert { zero: f64, scale: f64 },
    /// Multiplies by a factor, whose position is a sum over `(axis, stride)`.
    Multiply { factors: Factors, entry: Vec<(usize, usize)> },
    /// The size of a real or complex value.
    Measure { measure: Measure, complex: bool },
    /// Calls the caller's function with the coordinates along these axes.
    Call { callback: Callback, axes: Vec<usize> },
}

/// One of the caller's functions, and its signature.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callback {
    /// The text that defines it. A transform has only one.
    pub source: Source,
    /// Its name there.
    pub function: String,
    /// The end at which it is called.
    pub side: Side,
    /// Whether it takes the place of the access to memory.
    pub replaces: bool,
    /// Whether its values are pairs.
    pub complex: bool,
    /// The number of coordinates.
    pub rank: usize,
}

/// Which of a plan's arrays of factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The one that multiplies the input.
    Load,
    /// The one that multiplies the result.
    Store,
    /// The spectrum of a convolution's filter.
    Filter,
}

impl From<Side> for Role {
    fn from(side: Side) -> Self {
        if side == Side::Load { Self::Load } else { Self::Store }
    }
}

impl Pointwise {
    /// The axes along which it depends on the position.
    pub fn axes(&self) -> Vec<usize> {
        match self {
            Self::Convert { .. } | Self::Measure { .. } => vec![],
            Self::Multiply { entry, .. } => entry.iter().map(|&(axis, _)| axis).collect(),
            Self::Call { axes, .. } => axes.clone(),
        }
    }

    /// The function that it calls.
    pub fn callback(&self) -> Option<&Callback> {
        match self {
            Self::Call { callback, .. } => Some(callback),
            _ => None,
        }
    }

    pub(crate) fn renumber(&mut self, number: impl Fn(usize) -> usize) {
        match self {
            Self::Convert { .. } | Self::Measure { .. } => {}
            Self::Multiply { entry, .. } => entry.iter_mut().for_each(|at| at.0 = number(at.0)),
            Self::Call { axes, .. } => axes.iter_mut().for_each(|axis| *axis = number(*axis)),
        }
    }
}

impl Callback {
    /// Whether it is given a value.
    pub fn takes_value(&self) -> bool {
        self.side == Side::Store || !self.replaces
    }

    /// Whether it returns one.
    pub fn returns_value(&self) -> bool {
        self.side == Side::Load || !self.replaces
    }
}

impl Measure {
    /// The power below which decibels are stored as their floor. A logarithm is never asked about
    /// zero or a subnormal number, which GPUs may take for zero.
    pub fn least_power(floor: f64, precision: Precision) -> f64 {
        let (least, most) = match precision {
            Precision::F64 => (f64::MIN_POSITIVE, f64::MAX),
            _ => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
        };
        10f64.powf(floor / 10.0).clamp(least, most)
    }
}

impl fmt::Display for Pointwise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Convert { .. } => "convert",
            Self::Multiply { .. } => "multiply",
            Self::Measure { measure: Measure::Magnitude, .. } => "magnitude",
            Self::Measure { measure: Measure::Power, .. } => "power",
            Self::Measure { measure: Measure::Decibels { .. }, .. } => "decibels",
            Self::Call { .. } => "callback",
        })
    }
}
