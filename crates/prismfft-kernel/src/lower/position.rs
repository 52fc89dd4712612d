//! The coordinates of a point, and the positions that follow from them.

use prismfft_plan::Table;
use prismfft_plan::pipeline::Padding;
use prismfft_plan::schedule::{Derived, Guard, Pass, Position, Variable};

use super::Context;
use super::real::folded;
use crate::build::{Condition, Index};

/// A coordinate along every axis, for the threads that satisfy a condition. Along axis 0 it counts
/// from the first item of the run.
#[derive(Clone)]
pub struct Spot<'b> {
    pub at: Vec<Index<'b>>,
    pub guard: Condition<'b>,
}

impl<'b> Spot<'b> {
    pub fn moved(&self, axis: usize, position: Index<'b>, exists: Condition<'b>) -> Self {
        let mut at = self.at.clone();
        at[axis] = position;
        Self { at, guard: self.guard & exists }
    }
}

/// Works out positions for one spot.
#[derive(Clone, Copy)]
pub struct Locator<'a, 'b> {
    pub context: &'b Context,
    pub pass: &'b Pass,
    pub spot: &'a Spot<'b>,
    /// The axis along which neighbouring reals are packed into points.
    pub packed_axis: Option<usize>,
}

impl<'b> Locator<'_, 'b> {
    /// A position in a whole array, though a dispatch may take only a part of the batch.
    pub fn absolute(self, position: &Position) -> Index<'b> {
        // A known range keeps the signs of the sums known, on which remainders rely.
        let item = || {
            (self.spot.at[0] + self.context.builder.first_item())
                .at_most(self.pass.dims[0].load.len - 1)
        };
        self.sum(position, item)
    }

    /// A position that counts from the first item of the run.
    pub fn in_run(self, position: &Position) -> Index<'b> {
        self.sum(position, || self.spot.at[0])
    }

    fn sum(self, position: &Position, item: impl Fn() -> Index<'b>) -> Index<'b> {
        let start = self.context.builder.index(0).affine(position.start, 0);
        position.steps.iter().fold(start, |sum, (variable, step)| {
            let value = match *variable {
                Variable::Axis(0) => item(),
                Variable::Axis(axis) => self.spot.at[axis],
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
