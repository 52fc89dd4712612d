//! A transform that has been checked, with every default filled in, and its graph.

use std::sync::Arc;

use super::load_store::End;
use crate::array::{check_shape, resolve_axes};
use crate::pipeline::{Expr, Storage, normalisation};
use crate::{
    Array, Conversions, Error, Format, Graph, Kind, Pipeline, Precision, Result, Transform,
};

/// A valid [`Transform`].
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Which transform.
    pub kind: Kind,
    /// The shape; for the real kinds, that of the real array.
    pub shape: Vec<usize>,
    /// The transformed axes, in the order given.
    pub axes: Vec<usize>,
    /// The precision of the input and output, unless they are samples or textures.
    pub precision: Precision,
    /// The input.
    pub input: Array,
    /// The output.
    pub output: Array,
    /// The load steps and the store steps, in the words of a tuning file.
    pub steps: [Vec<String>; 2],
    /// Whether the two arrays share their buffer.
    pub in_place: bool,
    /// Whether a DCT or DST weights its end points.
    pub orthogonalize: bool,
    /// The factor on the unnormalised result: the norm times the user's scale.
    pub scale: f64,
    /// What it computes. The scale is its one parameter.
    pub graph: Arc<Graph>,
}

impl Problem {
    /// Checks a description.
    pub fn new(transform: &Transform) -> Result<Self> {
        Self::wrapped(transform, |x| x)
    }

    /// The same, with a function before and after the transform in its graph.
    pub(super) fn wrapped(transform: &Transform, wrap: fn(Expr) -> Expr) -> Result<Self> {
        let (kind, shape) = (transform.get_kind(), transform.get_shape());
        let (precision, in_place) = (transform.get_precision(), transform.get_in_place());
        check_shape(shape)?;
        let axes = resolve_axes(transform.get_axes(), shape, kind.shortest())?;

        let (mut spectrum_shape, mut padded_shape) = (shape.to_vec(), shape.to_vec());
        let mut real_axis = None;
        if matches!(kind, Kind::Rfft | Kind::Irfft) {
            let axis = *real_axis.insert(*axes.last().ok_or(Error::NoRealAxis)?);
            spectrum_shape[axis] = shape[axis] / 2 + 1;
            if in_place {
                padded_shape[axis] = 2 * spectrum_shape[axis];
            }
        }
        let conversions = transform.conversions;
        let end = |layout, complex| {
            let (shape, padded_shape, halved_axis) = match complex {
                true if conversions.mirrors => (shape, shape, None),
                true => (&spectrum_shape[..], &spectrum_shape[..], real_axis),
                false => (shape, &padded_shape[..], None),
            };
            let (axes, callbacks) = (&axes[..], transform.callbacks.as_ref());
            End {
                layout,
                callbacks,
                precision,
                stored_as: None,
                in_place,
                axes,
                transformed: axes,
                shape,
                lengths: Default::default(),
                padded_shape,
                complex,
                halved_axis,
            }
        };

        let (pipeline, orthogonalize) =
            (Pipeline::unlimited(precision), transform.get_orthogonalize());
        let scale = pipeline.parameter("scale");
        let from = end(transform.get_input_layout(), kind.has_complex_input());
        let (x, input) =
            End { stored_as: conversions.input, ..from }.load(&pipeline, &transform.load)?;
        let len = axes.last().map_or(0, |&last| shape[last]);
        let y = wrap(conversions.before(x)).scaled_transform(
            kind,
            axes.clone(),
            len,
            orthogonalize,
            1.0,
        );
        let to = end(transform.get_output_layout(), kind.has_complex_output());
        let y = conversions.after(wrap(y * scale), &axes, len.into());
        let mut output = to.store(y, &transform.store)?;
        if conversions != Conversions::default() {
            output.words.push("convert".into());
        }

        let norm = normalisation(kind, transform.get_norm(), shape, &axes);
        // The kernels of a DCT or DST may leave a factor of 2 for each axis to the scale.
        let most_gain = if kind.is_trig() { 2f64.powi(axes.len() as i32) } else { 1.0 };
        precision.checked_scale(transform.get_scale(), norm * most_gain)?;
        let problem = Self {
            scale: precision.checked_scale(transform.get_scale(), norm)?,
            graph: Arc::new(Graph { in_place, ..pipeline.graph()? }),
            shape: shape.to_vec(),
            input: input.array,
            output: output.array,
            steps: [input.words, output.words],
            kind,
            axes,
            precision,
            in_place,
            orthogonalize,
        };
        if in_place {
            problem.check_in_place(transform)?;
        }
        Ok(problem)
    }

    /// The axis whose spectrum is halved, for the two real kinds.
    pub fn real_axis(&self) -> Option<usize> {
        self.axes.last().copied().filter(|_| matches!(self.kind, Kind::Rfft | Kind::Irfft))
    }

    /// The shape of the plain transform's complex side, if it has one.
    pub fn spectrum_shape(&self) -> Vec<usize> {
        let bins = |(axis, &len)| if Some(axis) == self.real_axis() { len / 2 + 1 } else { len };
        self.shape.iter().enumerate().map(bins).collect()
    }

    /// The length of axis 0 if it is not transformed: the batch that a binding may shorten.
    pub fn batch(&self) -> Option<usize> {
        self.shape.first().copied().filter(|_| !self.axes.contains(&0))
    }

    /// Requires every line to be written where it was read, so that lines are independent.
    fn check_in_place(&self, Transform { load, store, .. }: &Transform) -> Result<()> {
        let refuse = |reason| Err(Error::InPlaceLayout { reason });
        let (input, output) = (&self.input, &self.output);
        let is_whole = |array: &Array| match array.format {
            Format::Real => array.shape == self.shape,
            _ => array.shape == self.spectrum_shape(),
        };
        if load.samples.is_some()
            || store.real_result.is_some()
            || !is_whole(input)
            || !is_whole(output)
        {
            return refuse("a step changes the type or the number of the elements");
        }
        if self.graph.operands().any(|(_, operand)| operand.storage == Storage::Callback) {
            return refuse("a callback takes the place of an array");
        }
        if (input.format == Format::Planar) != (output.format == Format::Planar) {
            return refuse("only one side is planar");
        }
        if input.offset * input.element_bytes() != output.offset * output.element_bytes() {
            return refuse("the input and output start at different places");
        }
        for axis in 0..self.shape.len() {
            let (from, to) = (input.strides[axis], output.strides[axis]);
            if Some(axis) == self.real_axis() {
                if from > 1 || to > 1 {
                    return refuse("the real axis must be contiguous");
                }
            } else if from * input.element_bytes() != to * output.element_bytes() {
                return refuse("the input and output strides cover different distances");
            }
        }
        input.check_disjoint()
    }
}
