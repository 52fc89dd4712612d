//! Follows positions along a row of points. Every position is linear, piece by piece.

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
    /// The points of the row that lie behind.
    pub passed: usize,
    pub lengths: &'a [usize],
}

/// For the next `len` points, a position is `start`, `start + step` and so on.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub start: i64,
    pub step: i64,
    pub len: usize,
}

impl Piece {
    fn constant(start: i64) -> Self {
        Self { start, step: 0, len: usize::MAX }
    }

    /// Where a guard fails a position may be anything, so this wraps.
    fn plus(self, factor: i64, other: Self) -> Self {
        Self {
            start: self.start.wrapping_add(factor.wrapping_mul(other.start)),
            step: self.step.wrapping_add(factor.wrapping_mul(other.step)),
            len: self.len.min(other.len),
        }
    }

    /// The part of it that stays from `least` to `most`, where it starts.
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

    /// The points of a line of `len` of which the padding here is a copy.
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
    pub fn locate(self, position: &Position) -> Piece {
        position.steps.iter().fold(Piece::constant(position.start), |sum, (variable, factor)| {
            let piece = match *variable {
                Variable::Axis(axis) if axis == self.axis => {
                    Piece { step: 1, ..Piece::constant((self.at[axis] + self.passed) as i64) }
                }
                Variable::Axis(axis) => Piece::constant(self.at[axis] as i64),
                Variable::Length { number, .. } => Piece::constant(self.lengths[number] as i64),
                Variable::Derived(ref derived) => self.derive(derived),
            };
            sum.plus(*factor, piece)
        })
    }

    fn derive(self, derived: &Derived) -> Piece {
        let argument = self.locate(derived.argument());
        match *derived {
            Derived::Folded(_, len, padding) => argument.folded(len as i64, padding),
            Derived::FoldedAt(_, ref len, padding) => {
                argument.folded(len.length_for(self.lengths), padding)
            }
            Derived::Square(_, ref modulus) => {
                let rest = argument.start.pow(2) % modulus.length_for(self.lengths);
                Piece { len: 1, ..Piece::constant(rest) }
            }
            Derived::Quotient(_, divisor) => {
                let (quotient, remainder) = argument.div_rem(divisor as i64);
                Piece { len: remainder.len, ..Piece::constant(quotient) }
            }
            Derived::Entry(_, ref table) => {
                // Outside the table a guard fails, and the value is not used.
                let entry = table.get(argument.start as usize).map_or(0, |&entry| entry.into());
                Piece {
                    len: argument.within(argument.start, argument.start).len,
                    ..Piece::constant(entry)
                }
            }
        }
    }

    /// Where an element lies in its buffer, given its [`index`](Element::index).
    pub fn address(self, element: &Element, index: &Position) -> Piece {
        if element.lengths.is_empty() {
            // The index of a temporary has its offset already.
            let offset = if element.slot.role == Role::Scratch { 0 } else { element.array.offset };
            return Piece::constant(offset as i64).plus(1, self.locate(index));
        }
        element.site.at.iter().enumerate().fold(Piece::constant(0), |outer, (axis, at)| {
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
        locate: impl Fn(Self) -> Piece,
        mut visit: impl FnMut(Range<usize>, Option<Piece>),
    ) {
        while self.passed < len {
            let (mut holds, mut count) = (true, len - self.passed);
            for guard in guards {
                let (is_within, piece) = self.locate(&guard.position).is_within(guard.len as i64);
                (holds, count) = (holds && is_within, count.min(piece.len));
            }
            let piece = holds.then(|| locate(self));
            count = piece.map_or(count, |piece| count.min(piece.len));
            visit(
                self.passed..self.passed + count,
                piece.map(|piece| Piece { len: count, ..piece }),
            );
            self.passed += count;
        }
    }
}
