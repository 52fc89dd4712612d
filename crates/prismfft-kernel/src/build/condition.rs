//! Truth values.

use std::ops::{BitAnd, BitOr, Not};

use super::Builder;
use crate::ir::{BinaryOp, Op, Value};

/// Something that holds in some threads.
#[derive(Clone, Copy)]
pub struct Condition<'b> {
    builder: &'b Builder,
    /// `None` for the condition that always holds.
    test: Option<Value>,
    negated: bool,
}

impl Builder {
    pub fn always(&self) -> Condition<'_> {
        Condition { builder: self, test: None, negated: false }
    }
}

impl<'b> Condition<'b> {
    pub(super) fn compare(builder: &'b Builder, op: BinaryOp, (a, b): (Value, Value)) -> Self {
        Self { builder, test: Some(builder.emit(Op::Binary(op, a, b))), negated: false }
    }

    pub fn is_never(self) -> bool {
        self.test.is_none() && self.negated
    }

    /// The value to test at run time, unless the outcome is already known.
    pub(super) fn variable(self) -> Option<Value> {
        self.test.map(|test| if self.negated { self.builder.emit(Op::Not(test)) } else { test })
    }
}

impl PartialEq for Condition<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.test, self.negated) == (other.test, other.negated)
    }
}

impl Not for Condition<'_> {
    type Output = Self;
    fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

impl BitAnd for Condition<'_> {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        if self.is_never() || other.is_never() || self == !other {
            return !self.builder.always();
        }
        match (self.variable(), other.variable()) {
            (Some(a), Some(b)) if a != b => Self::compare(self.builder, BinaryOp::And, (a, b)),
            (Some(_), _) => self,
            (None, _) => other,
        }
    }
}

impl BitOr for Condition<'_> {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        match (self.variable(), other.variable()) {
            (Some(a), Some(b)) => Self::compare(self.builder, BinaryOp::Or, (a, b)),
            _ => !(!self & !other),
        }
    }
}
