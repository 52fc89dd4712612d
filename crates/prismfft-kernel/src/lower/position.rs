//! The coordinates of a point, and the positions that follow from them.

use std::iter::successors;

use prismfft_plan::pipeline::Padding;
use prismfft_plan::schedule::{Derived, Element, Guard, Pass, Position, Side, Variable};
use prismfft_plan::{Role, Table};

use super::context::Context;
use super::hermitian::folded;
use crate::build::{Condition, Index};

/// The coordinates of a point in a whole array, for the threads that satisfy `guard`. Along axis 0
/// they count from the first item of the run.
#[derive(Clone)]
pub struct ArrayCoords<'b> {
    pub at: Vec<Index<'b>>,
    pub guard: Condition<'b>,
}

impl<'b> ArrayCoords<'b> {
    /// The same, at another position along one axis and under a further condition.
    pub fn moved(&self, axis: usize, position: Index<'b>, exists: Condition<'b>) -> Self {
        let mut at = self.at.clone();
        at[axis] = position;
        Self { at, guard: self.guard & exists }
    }
}

/// The value of a variable length.
pub fn length<'b>(context: &'b Context, pass: &'b Pass, position: &Position) -> Index<'b> {
    let nowhere = ArrayCoords { at: vec![], guard: context.builder.always() };
    Locator { context, pass, coords: &nowhere, packed_axis: None }.absolute(position)
}

/// The condition that a position along a carried dimension lies in the array, at one end of a pass.
pub fn is_inside<'b>(
    context: &'b Context,
    pass: &'b Pass,
    (side, dim): (Side, usize),
    position: Index<'b>,
) -> Condition<'b> {
    match pass.variable_length(side, dim) {
        Some(len) => !position.is_below(0) & position.less_than(length(context, pass, &len)),
        None => position.is_within(pass.dims[dim].digit(side).len),
    }
}

/// The point of a line of `len` points of which the padding at `n` is a copy.
fn folded_at<'b>(n: Index<'b>, len: Index<'b>, padding: Padding) -> Index<'b> {
    let (zero, last) = (n.builder().index(0), len - 1);
    let point = match padding {
        Padding::Wrap => {
            // Before the start, the points count down from the last.
            let (is_before, distance) = (n.is_below(0), n.affine(-1, -1).when(n.is_below(0), n));
            let rest = distance.abs().div_rem_by(len).1;
            (last - rest).when(is_before, rest)
        }
        Padding::Reflect => {
            let rest = n.abs().div_rem_by(last * 2).1;
            zero.when(len.is(1), rest.when(rest.less_than(len), last * 2 - rest))
        }
        _ => zero.when(n.is_below(0), n.when(n.less_than(len), last)),
    };
    point.at_most(len.bound() - 1)
}

/// `n² mod modulus` by Horner's rule, in digits so short that no sum exceeds 32 bits.
fn square<'b>(n: Index<'b>, modulus: Index<'b>) -> Index<'b> {
    let base = 1 << (u32::MAX as usize / (modulus.bound() + n.bound())).ilog2();
    let weights = successors(Some(1), |weight: &usize| weight.checked_mul(base));
    let weights = Vec::from_iter(weights.take_while(|&weight| weight < n.bound()));
    weights.iter().rfold(n.builder().index(0), |rest, &weight| {
        let digit = n.div_rem(weight).0.div_rem(base).1;
        (rest * base + n * digit).div_rem_by(modulus).1
    })
}

/// Evaluates a schedule's symbolic [`Position`]s at one point's coordinates.
#[derive(Clone, Copy)]
pub struct Locator<'a, 'b> {
    pub context: &'b Context,
    pub pass: &'b Pass,
    pub coords: &'a ArrayCoords<'b>,
    /// The axis along which neighbouring reals are packed into points.
    pub packed_axis: Option<usize>,
}

impl<'b> Locator<'_, 'b> {
    /// A position in a whole array, though a dispatch may take only a part of the batch.
    pub fn absolute(self, position: &Position) -> Index<'b> {
        // The clamp bounds the range of every sum that the item is part of, so that their signs
        // stay known.
        let item = || {
            (self.coords.at[0] + self.context.builder.first_item())
                .at_most(self.pass.dims[0].load.len - 1)
        };
        self.sum(position, item)
    }

    /// A position that counts from the first item of the run.
    pub fn in_run(self, position: &Position) -> Index<'b> {
        self.sum(position, || self.coords.at[0])
    }

    /// The number of an element, counting from where its slot is bound.
    pub fn number(self, element: &Element) -> Index<'b> {
        let locate = |position: &Position| match (element.is_batched, element.slot.role) {
            (true, Role::Scratch) => self.sum(position, || self.context.in_ring(self.coords.at[0])),
            (true, _) => self.in_run(position),
            (false, _) => self.absolute(position),
        };
        if element.lengths.is_empty() {
            return locate(&element.index());
        }
        let builder = &self.context.builder;
        element.variable_index().iter().fold(builder.index(0), |sum, (at, factors)| {
            let stride = factors.iter().fold(builder.index(1), |by, len| by * self.absolute(len));
            sum + locate(at) * stride
        })
    }

    fn sum(self, position: &Position, item: impl Fn() -> Index<'b>) -> Index<'b> {
        let start = self.context.builder.index(0).affine(position.start, 0);
        position.steps.iter().fold(start, |sum, (variable, step)| {
            let value = match *variable {
                Variable::Axis(0) => item(),
                Variable::Axis(axis) => self.coords.at[axis],
                Variable::Length { number, most } => self.context.builder.length(number, most),
                Variable::Derived(ref derived) => self.derived(derived),
            };
            sum + value.affine(0, *step)
        })
    }

    fn derived(self, derived: &Derived) -> Index<'b> {
        let n = self.absolute(derived.argument());
        match *derived {
            Derived::Folded(_, len, Padding::Wrap) => n.div_rem(len).1,
            Derived::Folded(_, len, Padding::Reflect) => {
                let (distance, period) = (n.abs(), 2 * len - 2);
                folded(distance.div_rem(period).1, period)
            }
            Derived::Folded(_, len, _) => {
                n.builder().index(0).when(n.is_below(0), n.at_most(len - 1))
            }
            Derived::FoldedAt(_, ref len, padding) => folded_at(n, self.absolute(len), padding),
            Derived::Square(_, ref modulus) => square(n.abs(), self.absolute(modulus)),
            Derived::Quotient(_, divisor) => n.div_rem(divisor).0,
            Derived::Entry(_, ref table) => {
                self.context.lookup_position(&Table::Integers(table.clone()), n)
            }
        }
    }

    /// Whether all of these guards hold.
    pub fn holds(self, guards: &[Guard]) -> Condition<'b> {
        guards.iter().fold(self.context.builder.always(), |all, guard| {
            // Both reals of a pair get one and the same guard, and so can share a load.
            let per_pair =
                if self.packed_axis.is_some_and(|axis| guard.keeps_pairs(axis)) { 2 } else { 1 };
            all & self.absolute(&guard.position).div_rem(per_pair).0.is_within(guard.len / per_pair)
        })
    }
}
