//! The nodes that only move elements, and where each element comes from or goes to. The methods
//! that make them are in `views`.

use std::sync::Arc;

use crate::schedule::{Derived, Guard, Lengths, Position};

/// What lies beyond the ends of an axis, by the names of `numpy.pad`. For `a b c`:
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Padding {
    /// `0 0 | a b c | 0 0`.
    Zero,
    /// `c b | a b c | b a`.
    Reflect,
    /// `a a | a b c | c c`.
    Edge,
    /// `b c | a b c | a b`.
    Wrap,
}

/// A way to move elements. The node's shape gives the lengths.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum View {
    /// For each axis of the argument the one that it becomes, or `None` if it has one point and is
    /// dropped. Along other axes the elements repeat.
    Arrange(Vec<Option<usize>>),
    /// Point `n` is the argument's `start + step * n`.
    Slice { axis: usize, start: usize, step: i64 },
    /// Point `n` is the argument's `n - before`. A roll wraps, and keeps the length.
    Pad { axis: usize, before: usize, padding: Padding },
    /// The same for an argument whose length is variable.
    Extend { axis: usize, before: usize, padding: Padding, len: Position },
    /// An axis becomes two. Point `n` of frame `f` is the argument's `hop * f + n`.
    Frames { axis: usize, hop: usize },
    /// Frames are laid end to end, so that two axes become one.
    Join { axis: usize },
    /// The terms of an overlap-add. Term `t` of point `n` is in frame `n / hop - t`, or is 0.
    Overlaps { axis: usize, hop: usize },
    /// The terms of a banded product. Term `t` of row `r` is point `starts[r] + t`, or is 0.
    Bands { axis: usize, starts: Arc<[u32]>, widths: Arc<[u32]> },
}

/// The symbolic coordinates of an element: a position along each axis of its array, wherever the
/// guards hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    /// The positions.
    pub at: Vec<Position>,
    /// The conditions.
    pub guards: Vec<Guard>,
}

impl Site {
    /// Every element of an array, each at its own coordinates.
    pub fn everywhere(rank: usize) -> Self {
        Self { at: (0..rank).map(Position::axis).collect(), guards: vec![] }
    }

    /// The same, but only within an array's variable lengths.
    pub(crate) fn within(mut self, lengths: &Lengths) -> Self {
        lengths
            .iter()
            .for_each(|(&axis, len)| self.guard(Guard::below(self.at[axis].clone(), len)));
        self
    }

    fn require(&mut self, position: Position, len: usize) {
        self.guard(Guard { position, len });
    }

    fn guard(&mut self, guard: Guard) {
        if !self.guards.contains(&guard) {
            self.guards.push(guard);
        }
    }
}

impl View {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Arrange(_) => "arrange",
            Self::Slice { .. } => "slice",
            Self::Pad { .. } | Self::Extend { .. } => "pad",
            Self::Frames { .. } => "frames",
            Self::Join { .. } | Self::Overlaps { .. } => "overlap_add",
            Self::Bands { .. } => "banded",
        }
    }

    /// Where an element of the result lies in an argument of the shape `from`.
    pub(crate) fn source(&self, mut site: Site, from: &[usize]) -> Site {
        match *self {
            Self::Arrange(ref targets) => {
                let position = |target: &Option<usize>| target.map(|axis| site.at[axis].clone());
                site.at = targets.iter().map(|each| position(each).unwrap_or_default()).collect();
            }
            Self::Slice { axis, start, step } => {
                site.at[axis] = site.at[axis].clone() * step + start as i64;
            }
            Self::Pad { axis, before, padding } => {
                let (inside, len) = (site.at[axis].clone() + -(before as i64), from[axis]);
                site.at[axis] = match padding {
                    Padding::Zero => {
                        site.require(inside.clone(), len);
                        inside
                    }
                    _ => Derived::Folded(inside, len, padding).into(),
                };
            }
            Self::Extend { axis, before, padding, ref len } => {
                let inside = site.at[axis].clone() + -(before as i64);
                site.at[axis] = match padding {
                    Padding::Zero => {
                        site.require(inside.clone(), from[axis]);
                        site.guard(Guard::below(inside.clone(), len));
                        inside
                    }
                    _ => Derived::FoldedAt(inside, len.clone(), padding).into(),
                };
            }
            Self::Frames { axis, hop } => {
                let within = site.at.remove(axis + 1);
                site.at[axis] = site.at[axis].clone() * hop as i64 + within;
            }
            Self::Join { axis } => {
                let (frame, within) = site.at[axis].clone().div_rem(from[axis + 1]);
                site.at.splice(axis..=axis, [frame, within]);
            }
            Self::Overlaps { axis, hop } => {
                let ((frame, within), term) =
                    (site.at[axis].clone().div_rem(hop), site.at[axis + 1].clone());
                (site.at[axis], site.at[axis + 1]) =
                    (frame + term.clone() * -1, within + term * hop as i64);
                (axis..axis + 2).for_each(|each| site.require(site.at[each].clone(), from[each]));
            }
            Self::Bands { axis, ref starts, ref widths } => {
                let (term, row) = (site.at.remove(axis + 1), site.at[axis].clone());
                let entry =
                    |table: &Arc<[u32]>| Position::from(Derived::Entry(row.clone(), table.clone()));
                site.require(entry(widths) + term.clone() * -1 + -1, from[axis]);
                site.at[axis] = entry(starts) + term;
            }
        }
        site
    }

    /// Where an element of the argument goes, if each element of the result has one of its own.
    pub(crate) fn destination(&self, mut site: Site, from: &[usize], to: &[usize]) -> Option<Site> {
        match *self {
            Self::Arrange(ref targets) => {
                let position = |axis| match targets.iter().position(|&own| own == Some(axis)) {
                    Some(source) => Some(site.at[source].clone()),
                    None => (to[axis] == 1).then(Position::default),
                };
                site.at = (0..to.len()).map(position).collect::<Option<_>>()?;
            }
            Self::Slice { axis, start, step } => {
                let along = (site.at[axis].clone() + -(start as i64)) * step.signum();
                let (kept, between) = along.div_rem(step.unsigned_abs() as usize);
                if step.abs() > 1 {
                    site.require(between, 1);
                }
                if to[axis] < from[axis] {
                    site.require(kept.clone(), to[axis]);
                }
                site.at[axis] = kept;
            }
            Self::Pad { axis, before, padding: Padding::Wrap } if to[axis] == from[axis] => {
                let moved = site.at[axis].clone() + before as i64;
                site.at[axis] = Derived::Folded(moved, to[axis], Padding::Wrap).into();
            }
            Self::Join { axis } => {
                site = Self::Frames { axis, hop: from[axis + 1] }.source(site, to);
            }
            _ => return None,
        }
        Some(site)
    }

    /// The axis of the argument that one of the result's is, if the view leaves it alone.
    pub(crate) fn carried(&self, axis: usize) -> Option<usize> {
        let (first, from, to) = match *self {
            Self::Arrange(ref targets) => return targets.iter().position(|&own| own == Some(axis)),
            Self::Slice { axis, .. } | Self::Pad { axis, .. } | Self::Extend { axis, .. } => {
                (axis, 1, 1)
            }
            Self::Frames { axis, .. } | Self::Bands { axis, .. } => (axis, 1, 2),
            Self::Join { axis } => (axis, 2, 1),
            Self::Overlaps { axis, .. } => (axis, 2, 2),
        };
        (!(first..first + to).contains(&axis))
            .then(|| if axis < first { axis } else { axis + from - to })
    }

    /// Whether its positions take more than products and sums.
    pub(crate) fn is_derived(&self) -> bool {
        match *self {
            Self::Arrange(_) | Self::Frames { .. } => false,
            Self::Pad { padding, .. } | Self::Extend { padding, .. } => padding != Padding::Zero,
            Self::Slice { step, .. } => step.abs() > 1,
            _ => true,
        }
    }
}
