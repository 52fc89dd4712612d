//! Integers that follow from a point's coordinates: where a formula reads and writes.

use std::ops::{Add, Mul};
use std::sync::Arc;

use crate::pipeline::Padding;

/// A constant plus multiples of some variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    /// The constant.
    pub start: i64,
    /// Each variable once, in order, with a factor other than 0.
    pub steps: Vec<(Variable, i64)>,
}

/// What a [`Position`] depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Variable {
    /// The point's coordinate along an axis.
    Axis(usize),
    /// This entry of the lengths that each run is given. It is from 1 up to `most`.
    #[allow(missing_docs, reason = "the variant's comment explains them")]
    Length { number: usize, most: usize },
    /// A function of another position.
    Derived(Arc<Derived>),
}

/// A function of a position that is not linear.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Derived {
    /// For a position in or beyond a padded line of this length, the point of the line that it
    /// copies.
    Folded(Position, usize, Padding),
    /// The same for a line whose length each run is given.
    FoldedAt(Position, Position, Padding),
    /// The remainder of the square by a variable length, which is below 2²⁷.
    Square(Position, Position),
    /// The quotient, rounded down.
    Quotient(Position, usize),
    /// An entry of a table.
    Entry(Position, Arc<[u32]>),
}

/// The condition that a position is one of `0..len`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    /// The position.
    pub position: Position,
    /// The end of the range.
    pub len: usize,
}

impl Position {
    /// The coordinate along an axis.
    pub fn axis(axis: usize) -> Self {
        Variable::Axis(axis).into()
    }

    /// The axis whose coordinate it is, if it is just that.
    pub fn as_axis(&self) -> Option<usize> {
        match self.steps[..] {
            [(Variable::Axis(axis), 1)] if self.start == 0 => Some(axis),
            _ => None,
        }
    }

    /// The factor on a coordinate itself.
    pub fn step(&self, axis: usize) -> i64 {
        let found = self.steps.iter().find(|(variable, _)| *variable == Variable::Axis(axis));
        found.map_or(0, |&(_, step)| step)
    }

    /// The functions in it, with their factors.
    pub fn derived(&self) -> impl Iterator<Item = (&Derived, i64)> {
        self.steps.iter().filter_map(|(variable, step)| match variable {
            Variable::Derived(derived) => Some((&**derived, *step)),
            Variable::Axis(_) | Variable::Length { .. } => None,
        })
    }

    /// Whether it depends on a coordinate in any way.
    pub fn uses(&self, axis: usize) -> bool {
        self.step(axis) != 0 || self.is_nonlinear_in(axis)
    }

    /// Whether it depends on a coordinate through a function.
    pub fn is_nonlinear_in(&self, axis: usize) -> bool {
        self.derived().any(|(derived, _)| derived.argument().uses(axis))
    }

    /// The distance between neighbours along an axis, away from the edges at which it folds.
    pub fn slope(&self, axis: usize) -> i64 {
        let folded = self.derived().map(|(derived, step)| match derived {
            Derived::Quotient(..) | Derived::Square(..) => 0,
            _ => step.saturating_mul(derived.argument().slope(axis)),
        });
        folded.fold(self.step(axis), i64::saturating_add)
    }

    /// The least and the most that it can be, for coordinates within a shape.
    pub(crate) fn range(&self, shape: &[usize]) -> [i64; 2] {
        self.steps.iter().fold([self.start; 2], |[least, most], (variable, step)| {
            let ends = match variable {
                Variable::Axis(axis) => [0, shape[*axis] as i64 - 1],
                Variable::Length { most, .. } => [1, *most as i64],
                Variable::Derived(derived) => match &**derived {
                    Derived::FoldedAt(_, len, _) | Derived::Square(_, len) => {
                        [0, len.most() as i64 - 1]
                    }
                    Derived::Folded(_, len, _) => [0, *len as i64 - 1],
                    Derived::Quotient(of, by) => of.range(shape).map(|n| n.div_euclid(*by as i64)),
                    Derived::Entry(_, table) => {
                        [0, table.iter().copied().max().unwrap_or(0).into()]
                    }
                },
            };
            let [a, b] = ends.map(|end| end.saturating_mul(*step));
            [least.saturating_add(a.min(b)), most.saturating_add(a.max(b))]
        })
    }

    /// Whether it is even everywhere.
    pub(crate) fn is_even(&self) -> bool {
        self.start % 2 == 0 && self.steps.iter().all(|(_, step)| step % 2 == 0)
    }

    /// Whether it is even where the coordinate along `axis` is even, and one more at the next
    /// point.
    pub fn keeps_pairs(&self, axis: usize) -> bool {
        let follows = |(variable, step): &(Variable, i64)| match variable {
            Variable::Axis(own) => *own == axis && *step == 1,
            Variable::Length { .. } => false,
            Variable::Derived(derived) => matches!(&**derived,
                Derived::Folded(of, len, Padding::Wrap) if *step == 1 && len % 2 == 0 && of.keeps_pairs(axis)),
        };
        let stays_even = |(variable, step): &&(Variable, i64)| {
            step % 2 == 0 && !Self::from(variable.clone()).uses(axis)
        };
        let others = Vec::from_iter(self.steps.iter().filter(|term| !stays_even(term)));
        self.start % 2 == 0 && matches!(others[..], [only] if follows(only))
    }

    /// The quotient, rounded down, and the remainder.
    pub(crate) fn div_rem(self, divisor: usize) -> (Self, Self) {
        if divisor == 1 {
            return (self, Self::default());
        }
        let quotient = Self::from(Derived::Quotient(self.clone(), divisor));
        (quotient.clone(), self + quotient * -(divisor as i64))
    }

    /// The same with other numbers for the axes. The coordinate along one that gets none is 0.
    pub(crate) fn renumbered(&self, number: &impl Fn(usize) -> Option<usize>) -> Self {
        let term = |(variable, step): &(Variable, i64)| {
            let renumbered = match variable {
                Variable::Axis(axis) => number(*axis).map_or_else(Self::default, Self::axis),
                Variable::Length { .. } => variable.clone().into(),
                Variable::Derived(derived) => {
                    let mut derived = (**derived).clone();
                    let (Derived::Folded(of, ..)
                    | Derived::FoldedAt(of, ..)
                    | Derived::Square(of, _)
                    | Derived::Quotient(of, _)
                    | Derived::Entry(of, _)) = &mut derived;
                    *of = of.renumbered(number);
                    derived.into()
                }
            };
            renumbered * *step
        };
        self.steps.iter().map(term).fold(Self::default() + self.start, Add::add)
    }

    /// Calls `visit` with it and with the argument of every function in it.
    pub(crate) fn visit(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.derived().for_each(|(derived, _)| derived.argument().visit(visit));
    }
}

impl Derived {
    /// What it is a function of.
    pub fn argument(&self) -> &Position {
        let (Self::Folded(of, ..)
        | Self::FoldedAt(of, ..)
        | Self::Square(of, _)
        | Self::Quotient(of, _)
        | Self::Entry(of, _)) = self;
        of
    }
}

impl Guard {
    /// That a position which is not negative is below a variable length.
    pub(crate) fn below(position: Position, length: &Position) -> Self {
        Self { position: length.clone() + position * -1 + -1, len: length.most() }
    }

    /// Whether it is the same for each even point along an axis as for the next.
    pub fn keeps_pairs(&self, axis: usize) -> bool {
        self.len.is_multiple_of(2) && self.position.keeps_pairs(axis)
    }
}

impl From<Variable> for Position {
    fn from(variable: Variable) -> Self {
        Self { start: 0, steps: vec![(variable, 1)] }
    }
}

impl From<Derived> for Position {
    fn from(derived: Derived) -> Self {
        Variable::Derived(Arc::new(derived)).into()
    }
}

// A position that is used lies within an array. Others may wrap on the way, as they do on a device.
impl Add for Position {
    type Output = Self;
    fn add(mut self, other: Self) -> Self {
        for (variable, step) in other.steps {
            match self.steps.binary_search_by(|(own, _)| own.cmp(&variable)) {
                Ok(found) => self.steps[found].1 = self.steps[found].1.wrapping_add(step),
                Err(place) => self.steps.insert(place, (variable, step)),
            }
        }
        self.steps.retain(|&(_, step)| step != 0);
        self + other.start
    }
}

impl Add<i64> for Position {
    type Output = Self;
    fn add(self, constant: i64) -> Self {
        Self { start: self.start.wrapping_add(constant), ..self }
    }
}

impl Mul<i64> for Position {
    type Output = Self;
    fn mul(mut self, factor: i64) -> Self {
        self.steps.iter_mut().for_each(|(_, step)| *step = step.wrapping_mul(factor));
        self.steps.retain(|&(_, step)| step != 0);
        Self { start: self.start.wrapping_mul(factor), ..self }
    }
}
