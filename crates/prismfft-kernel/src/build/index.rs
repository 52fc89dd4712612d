//! Integer values.

use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul, Sub};

use super::sum::{Atom, Sum, SumId};
use super::{Builder, Condition, Real};
use crate::ir::{BinaryOp, Op, Value};

/// The product of two numbers below this fits 32 bits.
const HALF_WORD: usize = 1 << 16;

/// An integer. It may be negative on the way, but not where it is used as a position.
#[derive(Clone, Copy)]
pub struct Index<'b> {
    builder: &'b Builder,
    id: SumId,
}

impl Builder {
    pub fn index(&self, constant: usize) -> Index<'_> {
        Index::new(self, Sum::constant(constant as i128))
    }

    pub fn thread(&self, threads: usize) -> Index<'_> {
        Index::of(self, self.emit(Op::Thread), 0, threads as i128 - 1)
    }

    pub fn workgroup(&self) -> Index<'_> {
        self.unbounded(Op::Workgroup)
    }

    /// Makes the kernel run `count` times over, and counts them.
    pub fn iteration(&self, count: usize) -> Index<'_> {
        match count {
            1 => self.index(0),
            _ => Index::of(self, self.emit(Op::Iteration(count as u32)), 0, count as i128 - 1),
        }
    }

    pub fn items(&self) -> Index<'_> {
        self.unbounded(Op::Items)
    }

    pub fn first_item(&self) -> Index<'_> {
        self.unbounded(Op::FirstItem)
    }

    pub fn length(&self, number: usize, most: usize) -> Index<'_> {
        Index::of(self, self.emit(Op::Length(number)), 1, most as i128)
    }

    pub fn offset(&self, memory: u32) -> Index<'_> {
        self.unbounded(Op::Offset(memory))
    }

    fn unbounded(&self, op: Op) -> Index<'_> {
        Index::of(self, self.emit(op), 0, u32::MAX.into())
    }

    fn integer(&self, constant: i128) -> Value {
        self.emit(Op::Integer(constant as u64))
    }

    /// Emits a sum. Its positive terms come first, since integers are unsigned.
    fn sum_value(&self, sum: &Sum) -> Value {
        let term = |&(atom, coefficient): &(_, i128)| {
            let atom = self.sums.borrow().atom(atom);
            let divide = |op, sum, divisor| {
                self.emit(Op::Binary(
                    op,
                    Index { builder: self, id: sum }.value(),
                    self.integer(divisor),
                ))
            };
            let value = match atom {
                Atom::Leaf { value, .. } => value,
                Atom::Quotient(sum, divisor) => divide(BinaryOp::Divide, sum, divisor),
                Atom::Remainder(sum, divisor) => divide(BinaryOp::Remainder, sum, divisor),
            };
            match coefficient.abs() {
                1 => value,
                factor => self.emit(Op::Binary(BinaryOp::Multiply, value, self.integer(factor))),
            }
        };
        let with_sign = |sign: i128| {
            let terms =
                sum.terms.iter().filter(move |(_, coefficient)| coefficient.signum() == sign);
            let constant =
                (sum.constant.signum() == sign).then(|| self.integer(sum.constant.abs()));
            terms.map(term).chain(constant)
        };
        let added = with_sign(1).reduce(|a, b| self.emit(Op::Binary(BinaryOp::Add, a, b)));
        let start = added.unwrap_or_else(|| self.integer(0));
        with_sign(-1).fold(start, |a, b| self.emit(Op::Binary(BinaryOp::Subtract, a, b)))
    }
}

impl<'b> Index<'b> {
    fn new(builder: &'b Builder, sum: Sum) -> Self {
        Self { builder, id: builder.sums.borrow_mut().intern(sum) }
    }

    /// A value that is known to lie in `min..=max`.
    pub(super) fn of(builder: &'b Builder, value: Value, min: i128, max: i128) -> Self {
        let sum = builder.sums.borrow_mut().of_atom(Atom::Leaf { value, min, max });
        Self::new(builder, sum)
    }

    pub fn builder(self) -> &'b Builder {
        self.builder
    }

    fn sum(self) -> Sum {
        self.builder.sums.borrow().get(self.id).clone()
    }

    fn range(self) -> (i128, i128) {
        let sums = self.builder.sums.borrow();
        sums.range(sums.get(self.id))
    }

    pub(super) fn value(self) -> Value {
        self.builder.sum_value(&self.sum())
    }

    fn plus(self, factor: i128, other: Self) -> Self {
        let sum = self.sum().plus(factor, self.builder.sums.borrow().get(other.id));
        Self::new(self.builder, sum)
    }

    /// `start + step * self`.
    pub fn affine(self, start: i64, step: i64) -> Self {
        Self::new(self.builder, Sum::constant(start.into())).plus(step.into(), self)
    }

    /// The value, if it is the same for every thread and known.
    pub fn constant(self) -> Option<usize> {
        let (min, max) = self.range();
        (min == max).then_some(min as usize)
    }

    /// It as a float. It must not be negative where that is used.
    pub fn to_real(self) -> Real<'b> {
        match self.range() {
            (min, max) if min == max => Real::constant(self.builder, min as f64),
            _ => Real::of(self.builder, self.builder.emit(Op::ToFloat(self.value()))),
        }
    }

    /// The magnitude.
    pub fn abs(self) -> Self {
        let (min, max) = self.range();
        let chosen = self.affine(0, -1).when(self.is_below(0), self);
        if min < 0 && max >= 0 {
            Self::of(self.builder, chosen.value(), 0, max.max(-min))
        } else {
            chosen
        }
    }

    /// One more than the most that it can be.
    pub fn bound(self) -> usize {
        usize::try_from(self.range().1.max(0) + 1).unwrap_or(usize::MAX)
    }

    /// A part that varies and the largest constant that leaves it non-negative.
    pub fn split_offset(self) -> (Self, usize) {
        let offset = self.range().0.max(0) as usize;
        (self - offset, offset)
    }

    /// The quotient, rounded down, and the remainder.
    pub fn div_rem(self, divisor: usize) -> (Self, Self) {
        let sum = self.sum();
        let (quotient, remainder) = self.builder.sums.borrow_mut().divide(&sum, divisor as i128);
        (Self::new(self.builder, quotient), Self::new(self.builder, remainder))
    }

    /// The quotient and the remainder of a number that is not negative. For a divisor of 0 they are
    /// unspecified, but do no harm.
    pub fn div_rem_by(self, divisor: Self) -> (Self, Self) {
        let (builder, most) = (self.builder, divisor.range().1.max(1));
        if most == 1 || divisor.constant().is_some() {
            return self.div_rem(most as usize);
        }
        // `min(divisor - 1, most - 1) + 1` is never zero, even if the subtraction wraps.
        let below = builder.emit(Op::Binary(
            BinaryOp::Minimum,
            (divisor - 1).value(),
            builder.integer(most - 1),
        ));
        let by = builder.emit(Op::Binary(BinaryOp::Add, below, builder.integer(1)));
        let part =
            |op, most| Self::of(builder, builder.emit(Op::Binary(op, self.value(), by)), 0, most);
        (part(BinaryOp::Divide, self.range().1), part(BinaryOp::Remainder, most - 1))
    }

    /// This, or `most` if it is larger or negative.
    pub fn at_most(self, most: usize) -> Self {
        let (base, offset) = self.split_offset();
        if matches!(self.range(), (0.., max) if max <= most as i128) {
            return self;
        } else if offset >= most {
            return self.builder.index(most);
        }
        let room = (most - offset) as i128;
        let op = Op::Binary(BinaryOp::Minimum, base.value(), self.builder.integer(room));
        Self::of(self.builder, self.builder.emit(op), 0, room) + offset
    }

    /// How many of the `most` numbers from this one up are below `end`.
    pub fn count_below(self, end: Self, most: usize) -> Self {
        let start = self.builder.emit(Op::Binary(BinaryOp::Minimum, self.value(), end.value()));
        let count = self.builder.emit(Op::Binary(BinaryOp::Subtract, end.value(), start));
        Self::of(self.builder, count, 0, end.range().1).at_most(most)
    }

    /// The two sides of `self - other`, each a sum of non-negative terms.
    fn sides(self, other: Self) -> (Value, Value) {
        let difference = (self - other).sum();
        let side = |sign: i128| {
            let terms = difference.terms.iter().filter(|(_, c)| c.signum() == sign);
            self.builder.sum_value(&Sum {
                constant: (sign * difference.constant).max(0),
                terms: terms.map(|&(atom, c)| (atom, c.abs())).collect(),
            })
        };
        (side(1), side(-1))
    }

    pub fn less_than(self, other: Self) -> Condition<'b> {
        match (self - other).range() {
            (_, max) if max < 0 => self.builder.always(),
            (min, _) if min >= 0 => !self.builder.always(),
            _ => match self.as_quotient() {
                // `a / d < b` is `a < b * d`, which saves the division if nothing else needs it.
                Some((dividend, divisor)) if other.bound() <= HALF_WORD => {
                    dividend.less_than(other * divisor)
                }
                _ => Condition::compare(self.builder, BinaryOp::Less, self.sides(other)),
            },
        }
    }

    /// A dividend and divisor whose quotient this is, if it is just a quotient plus a constant.
    fn as_quotient(self) -> Option<(Self, usize)> {
        let Sum { constant, terms } = self.sum();
        let [(atom, 1)] = terms[..] else { return None };
        let Atom::Quotient(id, divisor) = self.builder.sums.borrow().atom(atom) else {
            return None;
        };
        let dividend =
            Self::new(self.builder, Sum::constant(constant * divisor)) + Self { id, ..self };
        (divisor < HALF_WORD as i128).then_some((dividend, divisor as usize))
    }

    pub fn equal_to(self, other: Self) -> Condition<'b> {
        match (self - other).range() {
            (0, 0) => self.builder.always(),
            (min, max) if min > 0 || max < 0 => !self.builder.always(),
            _ => Condition::compare(self.builder, BinaryOp::Equal, self.sides(other)),
        }
    }

    pub fn is_below(self, bound: usize) -> Condition<'b> {
        self.less_than(self.builder.index(bound))
    }

    pub fn is(self, constant: usize) -> Condition<'b> {
        self.equal_to(self.builder.index(constant))
    }

    /// Whether it is one of `0..len`.
    pub fn is_within(self, len: usize) -> Condition<'b> {
        !self.is_below(0) & self.is_below(len)
    }

    /// This where the condition holds, and `other` elsewhere. The one chosen must not be negative.
    pub fn when(self, condition: Condition<'b>, other: Self) -> Self {
        let Some(test) = condition.variable().filter(|_| self != other) else {
            return if condition.is_never() { other } else { self };
        };
        let (a, b) = (self.range(), other.range());
        let value = self.builder.emit(Op::Select(test, self.value(), other.value()));
        Self::of(self.builder, value, a.0.min(b.0), a.1.max(b.1))
    }

    /// The value in one thread, taking whatever is loaded or chosen at run time to be its least.
    pub fn in_thread(self, thread: usize) -> usize {
        let ops = self.builder.ops.borrow();
        let leaf = |value: Value, min| match ops[value.0 as usize] {
            Op::Thread => thread as i128,
            Op::Binary(BinaryOp::Minimum, a, _) if ops[a.0 as usize] == Op::Thread => {
                thread as i128
            }
            _ => min,
        };
        self.builder.sums.borrow().evaluate(self.id, &leaf).max(0) as usize
    }
}

impl PartialEq for Index<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Index<'_> {}

impl Hash for Index<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Add for Index<'_> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.plus(1, other)
    }
}

impl Add<usize> for Index<'_> {
    type Output = Self;
    fn add(self, other: usize) -> Self {
        self + self.builder.index(other)
    }
}

impl Sub for Index<'_> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.plus(-1, other)
    }
}

impl Sub<usize> for Index<'_> {
    type Output = Self;
    fn sub(self, other: usize) -> Self {
        self - self.builder.index(other)
    }
}

impl Mul<usize> for Index<'_> {
    type Output = Self;
    fn mul(self, factor: usize) -> Self {
        self.builder.index(0).plus(factor as i128, self)
    }
}

impl Mul for Index<'_> {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        match (self.constant(), other.constant()) {
            (Some(factor), _) => other * factor,
            (_, Some(factor)) => self * factor,
            _ => {
                let op = Op::Binary(BinaryOp::Multiply, self.value(), other.value());
                Self::of(self.builder, self.builder.emit(op), 0, self.range().1 * other.range().1)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_agrees_with_arithmetic() {
        let builder = Builder::default();
        let thread = builder.thread(48);
        for (split, high_weight, constant, divisor) in
            [(8, 80, 24, 32), (6, 60, 7, 20), (5, 3, 9, 4)]
        {
            let (high, low) = thread.div_rem(split);
            let (quotient, remainder) = (high * high_weight + low + constant).div_rem(divisor);
            for t in 0..48 {
                let value = t / split * high_weight + t % split + constant;
                assert_eq!(quotient.in_thread(t), value / divisor);
                assert_eq!(remainder.in_thread(t), value % divisor);
            }
        }
    }

    #[test]
    fn digits_join_again() {
        let builder = Builder::default();
        let thread = builder.thread(256);
        let (high, low) = thread.div_rem(10);
        assert!(high * 10 + low == thread);
    }

    #[test]
    fn the_points_of_a_butterfly_share_one_base() {
        let builder = Builder::default();
        let padded = |r: usize| {
            let position = builder.thread(64) * 16 + r;
            (position + position.div_rem(32).0).split_offset()
        };
        assert!((0..16).all(|r| padded(r) == (padded(0).0, r)));
    }
}
