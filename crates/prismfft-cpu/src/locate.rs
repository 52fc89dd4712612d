//! Follows positions along a row of points. Every position is piecewise linear.

use std::ops::Range;

use prismfft_plan::Role;
use prismfft_plan::pipeline::Padding;
use prismfft_plan::schedule::{Derived, Element, Guard, Position, Variable};

/// A point, and the axis along which its row goes on.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    /// The coordinates of the row's first point.
    pub at: &'a [usize],
    pub axis: usize,
    /// How far along the row it is.
    pub passed: usize,
    pub lengths: &'a [usize],
}

/// An arithmetic progression: for the next `len` points, a position is `start`, `start + step` and so on.
#[derive(Clone, Copy)]
pub(crate) struct Progression {
    pub start: i64,
    pub step: i64,
    pub len: usize,
}

impl Progression {
    fn constant(start: i64) -> Self {
        Self { start, step: 0, len: usize::MAX }
    }

    /// `self + factor * other`. It wraps on overflow, since a position may be anything where a guard fails.
    fn plus(self, factor: i64, other: Self) -> Self {
        Self {
            start: self.start.wrapping_add(factor.wrapping_mul(other.start)),
            step: self.step.wrapping_add(factor.wrapping_mul(other.step)),
            len: self.len.min(other.len),
        }
    }

    /// Its leading part that stays within `least..=most`. It must start there.
    fn within(self, least: i64, most: i64) -> Self {
        let room =
            if self.step > 0 { most.abs_diff(self.start) } else { least.abs_diff(self.start) };
        let further = room.checked_div(self.step.unsigned_abs()).unwrap_or(u64::MAX);
        Self { len: (self.len as u64).min(further.saturating_add(1)) as usize, ..self }
    }

    /// The quotient and the remainder, for as long as the quotient stays the same.
    pub fn div_rem(self, divisor: i64) -> (i64, Self) {
        let remainder = Self { start: self.start.rem_euclid(divisor), ..self };
        (self.start.div_euclid(divisor), remainder.within(0, divisor - 1))
    }

    /// Whether it starts in `0..len`, and the part of it for which that stays so.
    fn is_within(self, len: i64) -> (bool, Self) {
        match self.start {
            ..0 => (false, self.within(i64::MIN, -1)),
            start if start < len => (true, self.within(0, len - 1)),
            _ => (false, self.within(len, i64::MAX)),
        }
    }

    /// Maps positions in the padding of a line of `len` points to the points that they copy.
    fn folded(self, len: i64, padding: Padding) -> Self {
        match padding {
            Padding::Wrap => self.div_rem(len).1,
            Padding::Reflect if len > 1 => match self.div_rem(len - 1) {
                (turns, upwards) if turns % 2 == 0 => upwards,
                (_, downwards) => Self::constant(len - 1).plus(-1, downwards),
            },
            _ => match self.is_within(len) {
                (true, inside) => inside,
                (false, outside) => {
                    Self { start: self.start.clamp(0, len - 1), step: 0, ..outside }
                }
            },
        }
    }
}

impl Cursor<'_> {
    pub fn locate(self, position: &Position) -> Progression {
        position.steps.iter().fold(
            Progression::constant(position.start),
            |sum, (variable, factor)| {
                let positions = match *variable {
                    Variable::Axis(axis) if axis == self.axis => Progression {
                        step: 1,
                        ..Progression::constant((self.at[axis] + self.passed) as i64)
                    },
                    Variable::Axis(axis) => Progression::constant(self.at[axis] as i64),
                    Variable::Length { number, .. } => {
                        Progression::constant(self.lengths[number] as i64)
                    }
                    Variable::Derived(ref derived) => self.derive(derived),
                };
                sum.plus(*factor, positions)
            },
        )
    }

    fn derive(self, derived: &Derived) -> Progression {
        let argument = self.locate(derived.argument());
        match *derived {
            Derived::Folded(_, len, padding) => argument.folded(len as i64, padding),
            Derived::FoldedAt(_, ref len, padding) => {
                argument.folded(len.length_for(self.lengths), padding)
            }
            Derived::Square(_, ref modulus) => {
                let rest = argument.start.pow(2) % modulus.length_for(self.lengths);
                Progression { len: 1, ..Progression::constant(rest) }
            }
            Derived::Quotient(_, divisor) => {
                let (quotient, remainder) = argument.div_rem(divisor as i64);
                Progression { len: remainder.len, ..Progression::constant(quotient) }
            }
            Derived::Entry(_, ref table) => {
                // Outside the table a guard fails, and the value is not used.
                let entry = table.get(argument.start as usize).map_or(0, |&entry| entry.into());
                Progression {
                    len: argument.within(argument.start, argument.start).len,
                    ..Progression::constant(entry)
                }
            }
        }
    }

    /// Where an element lies in its buffer, given its [`index`](Element::index).
    pub fn address(self, element: &Element, index: &Position) -> Progression {
        if element.lengths.is_empty() {
            // The index of a temporary has its offset already.
            let offset = if element.slot.role == Role::Scratch { 0 } else { element.array.offset };
            return Progression::constant(offset as i64).plus(1, self.locate(index));
        }
        element.site.at.iter().enumerate().fold(Progression::constant(0), |outer, (axis, at)| {
            let variable = element.lengths.get(&axis).map(|len| len.length_for(self.lengths));
            self.locate(at).plus(variable.unwrap_or(element.array.shape[axis] as i64), outer)
        })
    }

    /// Divides a row of `len` points into stretches. For each, `visit` gets what `locate` finds there,
    /// or nothing if a guard fails.
    pub fn walk(
        mut self,
        len: usize,
        guards: &[Guard],
        locate: impl Fn(Self) -> Progression,
        mut visit: impl FnMut(Range<usize>, Option<Progression>),
    ) {
        while self.passed < len {
            let (mut holds, mut count) = (true, len - self.passed);
            for guard in guards {
                let (is_within, positions) =
                    self.locate(&guard.position).is_within(guard.len as i64);
                (holds, count) = (holds && is_within, count.min(positions.len));
            }
            let positions = holds.then(|| locate(self));
            count = positions.map_or(count, |positions| count.min(positions.len));
            visit(
                self.passed..self.passed + count,
                positions.map(|positions| Progression { len: count, ..positions }),
            );
            self.passed += count;
        }
    }
}
