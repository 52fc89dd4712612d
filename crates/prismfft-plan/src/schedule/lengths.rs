//! Positions that depend on no point, but only on the lengths that a run is given.

use std::collections::BTreeMap;

use super::{Derived, Position, Variable};

/// The axes of an array that have variable lengths, and what those are. Its shape has the most
/// that they can be.
pub type Lengths = BTreeMap<usize, Position>;

/// A size in a run that is given these lengths. It is in proportion to each of the `factors`, and
/// is `planned` when they are at their most.
pub fn scaled<'a>(
    planned: u64,
    factors: impl IntoIterator<Item = &'a Position>,
    lengths: &[usize],
) -> u64 {
    factors.into_iter().fold(planned, |size, factor| {
        size / factor.most() as u64 * factor.length_for(lengths) as u64
    })
}

impl Position {
    /// The most that a length can be.
    pub fn most(&self) -> usize {
        self.range(&[])[1].max(0) as usize
    }

    /// The value of a length in a run that is given these. Any that is missing is at its most.
    pub fn length_for(&self, lengths: &[usize]) -> i64 {
        self.steps.iter().fold(self.start, |sum, (variable, step)| {
            sum + step
                * match variable {
                    Variable::Length { number, most } => {
                        *lengths.get(*number).unwrap_or(most) as i64
                    }
                    Variable::Derived(derived) => match &**derived {
                        Derived::Quotient(of, by) => of.length_for(lengths).div_euclid(*by as i64),
                        _ => unreachable!("a length is only ever divided"),
                    },
                    Variable::Axis(_) => unreachable!("a length depends on no point"),
                }
        })
    }

    /// Whether a difference of lengths is sure not to be negative.
    pub(crate) fn is_never_negative(&self) -> bool {
        /// Adds to `start` and `slopes` a linear lower bound on `weight` times a position.
        fn bound(
            position: &Position,
            weight: f64,
            start: &mut f64,
            slopes: &mut BTreeMap<(usize, usize), f64>,
        ) {
            *start += weight * position.start as f64;
            for (variable, step) in &position.steps {
                if let Variable::Length { number, most } = *variable {
                    *slopes.entry((number, most)).or_default() += weight * *step as f64;
                }
            }
            for (derived, step) in position.derived() {
                let Derived::Quotient(of, by) = derived else { unreachable!("it is a length") };
                let weight = weight * step as f64 / *by as f64;
                *start -= weight.max(0.0) * (*by - 1) as f64;
                bound(of, weight, start, slopes);
            }
        }
        let (mut start, mut slopes) = Default::default();
        bound(self, 1.0, &mut start, &mut slopes);
        let least = slopes.iter().map(|(&(_, most), &slope)| slope.min(slope * most as f64));
        // It is a whole number, so this leaves room for the rounding above.
        start + least.sum::<f64>() > -0.5 || self.range(&[])[0] >= 0
    }
}
