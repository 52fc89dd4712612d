//! The operations that combine the points of a line.

use std::sync::Arc;

use super::expr::require;
use super::{Band, Expr, Notes, Op, Pointwise};

impl Expr<'_> {
    /// The sum over these axes, which are dropped. It is a tree, and the same one in every run.
    pub fn sum(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.reduce("sum", axes, Pointwise::Add)
    }

    /// The mean over these axes, which are dropped.
    pub fn mean(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.checked("mean", || {
            let axes = self.axes(axes, 1)?;
            let (variable, fixed): (Vec<_>, Vec<_>) =
                axes.iter().map(|&axis| self.length_of(axis)).partition(|len| len.is_variable());
            let count: f64 = fixed.iter().map(|len| len.most() as f64).product();
            let sum = self.sum(axes.iter().map(|&axis| axis as isize));
            Ok(variable.into_iter().fold(sum * count.recip(), |mean, len| mean / len))
        })
    }

    /// Subtracts from each line along an axis its mean, as `scipy.signal.detrend` of the type
    /// `constant`.
    pub fn detrend(self, axis: isize) -> Self {
        self.checked("detrend", || {
            let axis = self.axis(axis)?;
            self.require_fixed(&[axis])?;
            Ok(self.then(Op::Detrend { axis }, self.shape(), self.is_complex()))
        })
    }

    /// The greatest real number over these axes, which are dropped, as `numpy.amax`.
    pub fn amax(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.reduce("amax", axes, Pointwise::Max)
    }

    /// The least real number over these axes, which are dropped, as `numpy.amin`.
    pub fn amin(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.reduce("amin", axes, Pointwise::Min)
    }

    fn reduce(self, name: &str, axes: impl IntoIterator<Item = isize>, with: Pointwise) -> Self {
        self.checked(name, || {
            let is_sum = with == Pointwise::Add;
            require(is_sum || !self.is_complex(), || "it takes only real numbers".into())?;
            let mut axes = self.axes(axes, usize::from(!is_sum))?;
            // Neighbouring threads then read neighbouring elements for as long as possible.
            axes.sort_unstable();
            let reduced = axes.iter().fold(self, |x, &axis| x.reduced(axis, 1, with));
            Ok(reduced.squeeze(axes.iter().map(|&axis| axis as isize)))
        })
    }

    /// Leaves `len` points along an axis, whose length is a multiple of that.
    pub(crate) fn reduced(self, axis: usize, len: usize, with: Pointwise) -> Self {
        self.combined(Op::Reduce { axis, with }, axis, self.resized(axis, len))
    }

    /// Multiplies each line along an axis by a matrix, such as a filter bank. The axis then counts
    /// its rows.
    pub fn banded(self, axis: isize, matrix: &Band) -> Self {
        self.checked("banded", || {
            let (axis, [rows, _]) = (self.axis(axis)?, matrix.shape());
            self.require_fixed(&[axis])?;
            let len = self.shape()[axis];
            if let Some(row) = matrix.lens.iter().position(|&own| own != len) {
                let columns = matrix.lens[row];
                return Err(format!(
                    "axis {axis} has {len} points, but row {row} of the matrix has {columns}"
                ));
            }
            let op = Op::Banded { axis, matrix: Arc::new(matrix.clone()) };
            Ok(self.combined(op, axis, self.resized(axis, rows)))
        })
    }

    /// Adds up frames, each `hop` points after the one before: the transpose of
    /// [`frames`](Self::frames). This axis counts them, and becomes one with the next.
    pub fn overlap_add(self, axis: isize, hop: usize) -> Self {
        self.checked("overlap_add", || {
            let (axis, mut shape) = (self.axes([axis], 1)?[0], self.shape());
            let (count, len) = (shape[axis], shape.get(axis + 1).copied().unwrap_or(0));
            require(len > 0, || format!("no axis with the frames' points follows axis {axis}"))?;
            require(hop > 0, || "a hop needs at least one point".into())?;
            let hop = if count == 1 { len } else { hop };
            self.require_fixed(&[axis + 1])?;
            let total = (self.length_of(axis) - 1) * hop + len;
            shape.splice(axis..=axis + 1, [total.most()]);
            Ok(self.then_to(Op::OverlapAdd { axis, hop }, shape, Some((axis, total))))
        })
    }

    /// A node that works along one axis, and leaves the others as they are.
    fn combined(self, op: Op, axis: usize, shape: Vec<usize>) -> Self {
        if self.shape().contains(&0) && !shape.contains(&0) {
            return self.zeros_for(self.node_to(op, shape, None));
        }
        let mut bins = self.notes().bins;
        bins.retain(|own| own.axis != axis);
        self.pipeline.add(self.node_to(op, shape, None), Notes { number: None, bins })
    }
}
