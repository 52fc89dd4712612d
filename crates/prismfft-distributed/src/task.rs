//! A transform as steps over some of its axes, each an ordinary transform of a box.

use std::cmp::Reverse;
use std::fmt;

use prismfft_plan::{
    Array, Error, Kind, Layout, Norm, Precision, Problem, Result, Transform, TrigType,
};

use crate::GRANULE;
use crate::bounds::Bounds;
use crate::subarray::Subarray;

/// A transform that can be done one axis at a time.
#[derive(Clone, Debug)]
pub(crate) struct Task {
    pub problem: Problem,
}

/// What one step computes.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    /// In the order of the whole transform's, so the real axis is last. With none, it is a copy.
    pub axes: Vec<usize>,
    pub scale: f64,
}

impl Operation {
    pub const COPY: Self = Self { axes: Vec::new(), scale: 1.0 };
}

impl Task {
    pub fn new(transform: &Transform) -> Result<Self> {
        let problem = Problem::new(transform)?;
        let layouts = [transform.get_input_layout(), transform.get_output_layout()];
        let what = if transform.has_steps() {
            "anything fused into it"
        } else if problem.precision == Precision::F16 {
            "f16, which would be rounded between the steps"
        } else if problem.graph.has_texture() {
            "a texture"
        } else if layouts.iter().any(|layout| layout.get_planar()) {
            "a planar layout"
        } else {
            return Ok(Self { problem });
        };
        Err(Error::NotDistributable { what })
    }

    /// For a transform whose layouts are those of bricks, which need not agree even in place.
    pub fn on_bricks(transform: &Transform) -> Result<Self> {
        if [transform.get_input_layout(), transform.get_output_layout()] != [&Layout::packed(); 2] {
            return Err(Error::NotDistributable { what: "a layout besides those of its bricks" });
        }
        let mut task = Self::new(&transform.clone().in_place(false))?;
        task.problem.in_place = transform.get_in_place();
        Ok(task)
    }

    /// The input or the output, whichever has the shape and type of the data while the `pending`
    /// axes are still to be transformed.
    pub fn array(&self, pending: &[usize]) -> &Array {
        match self.real_axis_in(pending) {
            Some(_) => &self.problem.input,
            None => &self.problem.output,
        }
    }

    pub fn real_axis_in(&self, axes: &[usize]) -> Option<usize> {
        self.problem.real_axis().filter(|axis| axes.contains(axis))
    }

    /// The box into which the transform of `axes` turns this one. Only a real axis changes its length.
    pub fn after(&self, axes: &[usize], bounds: &Bounds) -> Bounds {
        self.resized(axes, bounds, &self.problem.output)
    }

    /// The box that the transform of `axes` turns into this one.
    pub fn before(&self, axes: &[usize], bounds: &Bounds) -> Bounds {
        self.resized(axes, bounds, &self.problem.input)
    }

    fn resized(&self, axes: &[usize], bounds: &Bounds, array: &Array) -> Bounds {
        match self.real_axis_in(axes) {
            Some(axis) if bounds.len(axis) > 0 => bounds.with(axis, 0..array.shape[axis]),
            Some(axis) => bounds.with(axis, 0..0),
            None => bounds.clone(),
        }
    }

    /// The size of an element that a step makes from elements of this size.
    pub fn result_bytes(&self, axes: &[usize], element_bytes: usize) -> usize {
        self.real_axis_in(axes).map_or(element_bytes, |_| self.problem.output.element_bytes())
    }

    /// The step over these axes. The last one applies the whole transform's factor.
    pub fn operation(&self, axes: &[usize], is_last: bool) -> Operation {
        Operation {
            axes: self.problem.axes.iter().copied().filter(|axis| axes.contains(axis)).collect(),
            scale: if is_last { self.problem.scale } else { 1.0 },
        }
    }

    /// The kind of a step over some axes.
    pub fn kind(&self, axes: &[usize]) -> Kind {
        match (self.problem.kind, self.real_axis_in(axes)) {
            (Kind::Rfft, None) => Kind::Fft,
            (Kind::Irfft, None) => Kind::Ifft,
            (kind, _) => kind,
        }
    }

    /// An operation from one subarray to another, in place if they are the same.
    ///
    /// Its layouts start at the multiple of [`GRANULE`] bytes before each subarray.
    pub fn local(&self, operation: &Operation, from: &Subarray, to: &Subarray) -> Transform {
        let precision = self.problem.precision;
        let kind = match operation.axes[..] {
            // Over no axes, a DCT copies real elements and an FFT complex ones.
            [] if from.element_bytes == precision.bytes() => Kind::Dct(TrigType::II),
            [] => Kind::Fft,
            _ => self.kind(&operation.axes),
        };
        let shape = if kind == Kind::Irfft { to } else { from }.bounds.shape();
        let stride = |subarray: &Subarray, axis| {
            subarray.strides[axis] * usize::from(subarray.bounds.len(axis) > 1)
        };
        // Axis 0 is the batch, which the executor can split to fit bindings: make it the widest.
        let matters = |axis: &usize| shape[*axis] > 1 || operation.axes.contains(axis);
        let mut order: Vec<usize> = (0..shape.len()).filter(matters).collect();
        order.sort_by_key(|&axis| Reverse(stride(from, axis).max(stride(to, axis))));
        let position = |axis: &usize| order.iter().take_while(|&other| other != axis).count();
        let layout = |subarray: &Subarray| {
            Layout::strided(order.iter().map(|&axis| stride(subarray, axis)))
                .offset(subarray.start % GRANULE / subarray.element_bytes)
        };
        Transform::new(kind, order.iter().map(|&axis| shape[axis]))
            .axes(operation.axes.iter().map(|axis| position(axis) as isize))
            .precision(precision)
            .norm(Norm::None)
            .scale(operation.scale)
            .orthogonalize(self.problem.orthogonalize)
            .in_place(from == to)
            .input_layout(layout(from))
            .output_layout(layout(to))
    }
}

/// Everything about a task but its layouts, so that ranks can compare theirs.
impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Problem { kind, shape, axes, in_place, orthogonalize, scale, .. } = &self.problem;
        write!(f, "{} {kind} of {shape:?} over axes {axes:?}", self.problem.precision)?;
        if *scale != 1.0 {
            write!(f, ", times {scale:e}")?;
        }
        if *orthogonalize && !kind.has_complex_input() && !kind.has_complex_output() {
            f.write_str(", orthogonalised")?;
        }
        f.write_str(if *in_place { ", in place" } else { "" })
    }
}
