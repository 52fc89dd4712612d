//! Lengths that each run chooses, up to the planned ones.

use std::fmt;
use std::ops::{Add, Div, Mul, Sub};

use super::expr::require;
use super::{Expr, Graph, IntoExpr, MAX_AXIS, Op, Padding, Pipeline, View, position_of};
use crate::schedule::{Lengths, Position, Variable};
use crate::{Element, ElementType, Error, Layout, Result};

/// The length of an axis: a fixed number, or one that follows from a [`Pipeline::length`].
///
/// Its arithmetic is that of whole numbers, with fixed ones. In a formula it stands for its value.
#[derive(Clone, Copy)]
pub struct Length<'p> {
    most: usize,
    /// Where it is kept, if it is variable.
    entry: Option<(&'p Pipeline, usize)>,
}

impl Pipeline {
    /// Declares a length that each run may choose, from 1 up to `most`. A new value compiles
    /// nothing.
    ///
    /// Padding, frames, sums, overlap-adds and all that leaves an axis alone follow a variable
    /// length. For anything else, [`fit`](Expr::fit) the axis to a fixed one first.
    ///
    /// ```
    /// use prismfft::{Device, Pipeline};
    ///
    /// let job = Pipeline::new();
    /// let clip = job.variable_input::<f32>("x", [job.length("samples", 1000)]);
    /// job.output("y", clip.frames(0, 4, 2).sum([1]));
    ///
    /// let plan = Device::auto()?.plan_pipeline(&job)?.with_length("samples", 6)?;
    /// assert_eq!(plan.output_shape("y")?, [2]);
    /// let mut sums = [0.0f32; 2];
    /// plan.run(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0], &mut sums)?;
    /// assert_eq!(sums, [10.0, 18.0]);
    /// # Ok::<(), prismfft::Error>(())
    /// ```
    pub fn length(&self, name: &str, most: usize) -> Length<'_> {
        let mut recording = self.recording();
        let is_taken =
            recording.graph.lengths.iter().any(|(own, limit)| own == name && *limit != most);
        let number = position_of(&mut recording.graph.lengths, (name.to_owned(), most));
        drop(recording);
        if is_taken || most == 0 {
            let reason =
                if is_taken { "another length has that name" } else { "it must be at least 1" };
            _ = self.refuse(Error::InvalidNode {
                node: format!("the length {name:?}"),
                reason: reason.into(),
            });
            return most.into();
        }
        self.variable(Variable::Length { number, most: most.min(MAX_AXIS + 1) }.into())
    }

    /// Declares an input with some variable lengths. Each run takes it packed in its own shape, and
    /// gives the outputs that follow from it likewise.
    pub fn variable_input<'p, T: Element>(
        &'p self,
        name: &str,
        shape: impl IntoIterator<Item = Length<'p>>,
    ) -> Expr<'p> {
        self.input_of(ElementType::of::<T>(), name, &Vec::from_iter(shape), Layout::packed())
    }

    /// The variable ones among the lengths of a shape.
    pub(crate) fn lengths_of(&self, shape: &[Length]) -> Lengths {
        (0..).zip(shape).filter_map(|(axis, len)| Some((axis, len.position_in(self)?))).collect()
    }

    pub(super) fn variable(&self, position: Position) -> Length<'_> {
        let most = position.most();
        if let Err(mistake) =
            Error::check_limit("length of a pipeline's axis", most as u128, MAX_AXIS as u128)
        {
            _ = self.refuse(mistake);
        }
        let is_negative = position.range(&[])[1] < 0;
        if is_negative {
            let (node, reason) = ("a length".into(), "it is negative in every run".into());
            _ = self.refuse(Error::InvalidNode { node, reason });
        }
        let is_variable = most <= MAX_AXIS && !position.steps.is_empty() && !is_negative;
        Length {
            most,
            entry: is_variable
                .then(|| (self, position_of(&mut self.recording().lengths, position))),
        }
    }
}

impl<'p> Length<'p> {
    /// The most that it can be, which is what [`Expr::shape`] has.
    pub fn most(self) -> usize {
        self.most
    }

    /// Whether a run may choose it.
    pub fn is_variable(self) -> bool {
        self.entry.is_some()
    }

    /// How it follows from the lengths of a pipeline, if it is variable.
    pub(crate) fn position_in(self, pipeline: &Pipeline) -> Option<Position> {
        let (own, entry) = self.entry?;
        if !std::ptr::eq(own, pipeline) {
            let reason = "it belongs to another pipeline".into();
            _ = pipeline
                .refuse(Error::InvalidNode { node: format!("the length {self:?}"), reason });
            return None;
        }
        Some(pipeline.recording().lengths[entry].clone())
    }

    fn position(self, pipeline: &Pipeline) -> Position {
        self.position_in(pipeline).unwrap_or(Position::default() + self.most as i64)
    }

    /// Applies an operation with a fixed operand. If the length is fixed too, the result is
    /// `fixed`. An operand beyond the longest axis is clamped, so that nothing overflows before it
    /// is refused.
    fn change(
        self,
        fixed: usize,
        operand: usize,
        change: impl FnOnce(Position, i64) -> Position,
    ) -> Self {
        match self.entry {
            Some((pipeline, _)) => {
                pipeline.variable(change(self.position(pipeline), operand.min(MAX_AXIS + 1) as i64))
            }
            None => fixed.into(),
        }
    }
}

impl<'p> Expr<'p> {
    /// The length of an axis, which may be variable.
    pub fn length(self, axis: isize) -> Length<'p> {
        let mut length = Length::from(0);
        _ = self.checked("length", || {
            length = self.length_of(self.axis(axis)?);
            Ok(self)
        });
        length
    }

    pub(crate) fn length_of(self, axis: usize) -> Length<'p> {
        let mut node = self.node();
        let fixed = node.shape.get(axis).copied().unwrap_or(0).into();
        node.lengths.remove(&axis).map_or(fixed, |position| self.pipeline.variable(position))
    }

    /// Gives an axis this length, by dropping the points beyond it or adding zeros.
    pub fn fit(self, axis: isize, length: impl Into<Length<'p>>) -> Self {
        self.checked("fit", || {
            let (axis, length) = (self.axis(axis)?, length.into());
            let [own, wanted] =
                [self.length_of(axis), length].map(|len| len.position(self.pipeline));
            Ok(match (own + wanted * -1).is_never_negative() {
                true => self.shortened(axis, length),
                false => self.padded(axis, 0, Padding::Zero, length),
            })
        })
    }

    /// The first points along an axis, which has at least so many in every run.
    pub(crate) fn shortened(self, axis: usize, length: Length<'p>) -> Self {
        self.view_to(
            View::Slice { axis, start: 0, step: 1 },
            self.resized(axis, length.most),
            Some((axis, length)),
        )
    }

    /// `length` points along an axis, of which `before` are the padding before its own.
    pub(crate) fn padded(
        self,
        axis: usize,
        before: usize,
        padding: Padding,
        length: Length<'p>,
    ) -> Self {
        let view = match self.length_of(axis).position_in(self.pipeline) {
            Some(len) => View::Extend { axis, before, padding, len },
            None => View::Pad { axis, before, padding },
        };
        self.view_to(view, self.resized(axis, length.most), Some((axis, length)))
    }

    pub(crate) fn require_fixed(self, axes: &[usize]) -> Result<(), String> {
        axes.iter().try_for_each(|&axis| {
            require(!self.length_of(axis).is_variable(), || {
                format!("axis {axis} has a variable length: fit it to a fixed one first")
            })
        })
    }
}

impl Graph {
    /// Fails if these lengths leave some node without a point, for which entry `blamed` is named.
    pub fn check_lengths(&self, lengths: &[usize], blamed: usize) -> Result<()> {
        let (name, most) = &self.lengths[blamed];
        let refuse = |why: String| {
            Err(Error::InvalidParameter {
                name: name.clone(),
                reason: format!("is {}, {why}", lengths[blamed]),
            })
        };
        if !(1..=*most).contains(&lengths[blamed]) {
            return refuse(format!("but was planned for 1 to {most}"));
        }
        let is_too_short = |node: &&super::Node| {
            node.lengths.values().any(|len| len.length_for(lengths) < 1)
                || matches!(&node.op, Op::Length(len) if len.length_for(lengths) < 0)
        };
        let found = self.nodes.iter().find(is_too_short);
        found.map_or(Ok(()), |node| {
            refuse(format!("which is too short for the node {} {:?}", node.op, node.shape))
        })
    }
}

impl From<usize> for Length<'_> {
    fn from(most: usize) -> Self {
        Self { most, entry: None }
    }
}

impl<'p> IntoExpr<'p> for Length<'_> {
    fn into_expr(self, pipeline: &'p Pipeline) -> Expr<'p> {
        match self.position_in(pipeline) {
            Some(position) => pipeline.source(Op::Length(position), vec![], false),
            None => (self.most as f64).into_expr(pipeline),
        }
    }
}

impl Add<usize> for Length<'_> {
    type Output = Self;
    fn add(self, more: usize) -> Self {
        self.change(self.most.saturating_add(more), more, Position::add)
    }
}

impl Sub<usize> for Length<'_> {
    type Output = Self;
    fn sub(self, less: usize) -> Self {
        self.change(self.most.saturating_sub(less), less, |position, less| position + -less)
    }
}

impl Mul<usize> for Length<'_> {
    type Output = Self;
    fn mul(self, factor: usize) -> Self {
        self.change(self.most.saturating_mul(factor), factor, Position::mul)
    }
}

/// Rounds down, and panics if the divisor is 0.
impl Div<usize> for Length<'_> {
    type Output = Self;
    fn div(self, divisor: usize) -> Self {
        self.change(self.most / divisor, divisor, |position, by| position.div_rem(by as usize).0)
    }
}

impl fmt::Debug for Length<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_variable() { "up to " } else { "" }, self.most)
    }
}
