//! The operations that only move elements.

use std::iter::zip;
use std::ops::{Bound, RangeBounds};

use super::expr::require;
use super::{BinAxis, Expr, Length, Node, Notes, Op, Padding, View};

impl Expr<'_> {
    /// Repeats it to fill a shape, as `numpy.broadcast_to`.
    pub fn broadcast(self, shape: impl AsRef<[usize]>) -> Self {
        let (own, shape) = (self.shape(), shape.as_ref().to_vec());
        self.checked("broadcast", || {
            let fits = |&first: &usize| zip(&own, &shape[first..]).all(|(&a, &b)| a == b || a == 1);
            let first = shape.len().checked_sub(own.len()).filter(fits);
            let first = first.ok_or_else(|| format!("it cannot be broadcast to {shape:?}"))?;
            let target = |axis: usize| (own[axis] == shape[first + axis]).then_some(first + axis);
            Ok(self.view(View::Arrange((0..own.len()).map(target).collect()), shape.clone()))
        })
    }

    /// Puts its axes in this order, as `numpy.transpose`.
    pub fn permute(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.checked("permute", || {
            let (order, own) = (self.axes(axes, 0)?, self.shape());
            require(order.len() == own.len(), || format!("{order:?} does not list every axis"))?;
            let targets = (0..own.len()).map(|axis| order.iter().position(|&each| each == axis));
            let shape = order.iter().map(|&axis| own[axis]).collect();
            Ok(self.view(View::Arrange(targets.collect()), shape))
        })
    }

    /// Adds an axis of length 1, which then has this number.
    pub fn expand_dims(self, axis: isize) -> Self {
        self.checked("expand_dims", || {
            let mut shape = self.shape();
            let (rank, places) = (shape.len(), shape.len() as isize + 1);
            require((-places..places).contains(&axis), || format!("there is no axis {axis}"))?;
            let new = axis.rem_euclid(places) as usize;
            shape.insert(new, 1);
            let targets = (0..rank).map(|own| Some(own + usize::from(own >= new)));
            Ok(self.view(View::Arrange(targets.collect()), shape))
        })
    }

    /// Drops axes of length 1.
    pub fn squeeze(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.checked("squeeze", || {
            let (dropped, own) = (self.axes(axes, 0)?, self.shape());
            let are_single = dropped.iter().all(|&axis| own[axis] == 1);
            require(are_single, || format!("not all of the axes {dropped:?} have length 1"))?;
            let kept = Vec::from_iter((0..own.len()).filter(|axis| !dropped.contains(axis)));
            let targets = (0..own.len()).map(|axis| kept.iter().position(|&each| each == axis));
            let shape = kept.iter().map(|&axis| own[axis]).collect();
            Ok(self.view(View::Arrange(targets.collect()), shape))
        })
    }

    /// Keeps a range of an axis, which must lie within it.
    pub fn slice(self, axis: isize, range: impl RangeBounds<usize>) -> Self {
        self.slice_by(axis, range, 1)
    }

    /// Keeps every `step`th point of a range: from its first on or, if `step` is negative, from its
    /// last back.
    pub fn slice_by(self, axis: isize, range: impl RangeBounds<usize>, step: isize) -> Self {
        self.checked("slice", || {
            let axis = self.axis(axis)?;
            let len = self.shape()[axis];
            let start = match range.start_bound() {
                Bound::Included(&start) => start,
                Bound::Excluded(&before) => before.saturating_add(1),
                Bound::Unbounded => 0,
            };
            let end = match range.end_bound() {
                Bound::Included(&last) => last.saturating_add(1),
                Bound::Excluded(&end) => end,
                Bound::Unbounded => len,
            };
            require(step != 0, || "the step is 0".into())?;
            require(start <= end && end <= len, || {
                format!("{start}..{end} is no range of the {len} points of axis {axis}")
            })?;
            if self.length_of(axis).is_variable()
                && step == 1
                && range.end_bound() == Bound::Unbounded
            {
                let rest = self.length_of(axis) - start;
                return Ok(self.view_to(
                    View::Slice { axis, start, step: 1 },
                    self.resized(axis, rest.most()),
                    Some((axis, rest)),
                ));
            }
            self.require_fixed(&[axis])?;
            let count = (end - start).div_ceil(step.unsigned_abs());
            let start = if step > 0 { start } else { end.saturating_sub(1) };
            let step = if count > 1 { step as i64 } else { 1 };
            Ok(self.view(View::Slice { axis, start, step }, self.resized(axis, count)))
        })
    }

    /// Reverses an axis.
    pub fn flip(self, axis: isize) -> Self {
        self.slice_by(axis, .., -1)
    }

    /// Moves the points of an axis on by `shift`; those that fall off the end come back at the
    /// start.
    pub fn roll(self, axis: isize, shift: isize) -> Self {
        self.checked("roll", || {
            let (axis, shape) = (self.axis(axis)?, self.shape());
            self.require_fixed(&[axis])?;
            let before = shift.rem_euclid(shape[axis].max(1) as isize) as usize;
            Ok(self.view(View::Pad { axis, before, padding: Padding::Wrap }, shape))
        })
    }

    /// Moves the start of each of these axes to its middle.
    pub fn fftshift(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.shift("fftshift", axes, 1)
    }

    /// Undoes [`fftshift`](Self::fftshift).
    pub fn ifftshift(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.shift("ifftshift", axes, -1)
    }

    fn shift(self, name: &str, axes: impl IntoIterator<Item = isize>, sign: isize) -> Self {
        let by_half =
            |x: Self, axis| x.roll(axis as isize, sign * (self.shape()[axis] / 2) as isize);
        self.checked(name, || Ok(self.axes(axes, 0)?.into_iter().fold(self, by_half)))
    }

    /// Adds points before and after an axis.
    pub fn pad(self, axis: isize, before: usize, after: usize, padding: Padding) -> Self {
        self.checked("pad", || {
            let is_filled = padding != Padding::Zero && (before > 0 || after > 0);
            let axis = self.axes([axis], is_filled.into())?[0];
            let len = self.shape()[axis];
            let padding = if len == 1 && is_filled { Padding::Edge } else { padding };
            let total = self.length_of(axis) + before + after;
            Ok(if total.most() == len { self } else { self.padded(axis, before, padding, total) })
        })
    }

    /// Turns an axis into two: one that counts frames, each `hop` points after the one before, and
    /// then one along their `len` points. Points after the last whole frame are dropped.
    pub fn frames(self, axis: isize, len: usize, hop: usize) -> Self {
        self.checked("frames", || {
            require(len > 0 && hop > 0, || "a frame and a hop need at least one point".into())?;
            let (axis, mut shape) = (self.axes([axis], len)?[0], self.shape());
            let hop = hop.min(shape[axis]);
            let count = (self.length_of(axis) - len) / hop + 1;
            shape.splice(axis..=axis, [count.most(), len]);
            Ok(self.view_to(View::Frames { axis, hop }, shape, Some((axis, count))))
        })
    }

    /// The position of each element along an axis, in a shape that broadcasts against this one.
    pub fn coordinate(self, axis: isize) -> Self {
        self.checked("coordinate", || {
            let axis = self.axis(axis)?;
            let line = self.pipeline.arange(self.shape()[axis]);
            Ok(self.along(axis, line.shortened(0, self.length_of(axis))))
        })
    }

    /// Lays a line of values along one of its axes.
    pub(crate) fn along(self, axis: usize, line: Self) -> Self {
        (axis + 1..self.shape().len()).fold(line, |line, _| line.expand_dims(-1))
    }

    /// Adds a view, unless it changes nothing.
    pub(crate) fn view(self, view: View, shape: Vec<usize>) -> Self {
        self.view_to(view, shape, None)
    }

    /// The same, where the length of one axis may be variable.
    pub(crate) fn view_to(
        self,
        view: View,
        shape: Vec<usize>,
        length: Option<(usize, Length)>,
    ) -> Self {
        let (Node { shape: own, lengths, .. }, notes) = (self.node(), self.notes());
        let keeps_length = length.is_none_or(|(axis, len)| {
            len.position_in(self.pipeline).as_ref() == lengths.get(&axis)
        });
        let is_identity = match view {
            View::Arrange(ref targets) => (0..).zip(targets).all(|(n, &target)| target == Some(n)),
            View::Slice { start, step, .. } => (start, step) == (0, 1),
            View::Pad { before, .. } => before == 0,
            _ => false,
        };
        if is_identity && shape == own && keeps_length {
            return self;
        } else if own.contains(&0) && !shape.contains(&0) {
            return self.zeros_for(self.node_to(Op::View(view), shape, length));
        }
        let moved = |bins: &BinAxis| {
            let axis = (0..shape.len()).find(|&to| view.carried(to) == Some(bins.axis))?;
            Some(BinAxis { axis, ..*bins })
        };
        let notes = Notes { bins: notes.bins.iter().filter_map(moved).collect(), ..notes };
        self.pipeline.add(self.node_to(Op::View(view), shape, length), notes)
    }
}
