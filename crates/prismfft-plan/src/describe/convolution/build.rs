//! A convolution as two pipelines: one prepares the filter's spectrum, and the other applies it.

use std::cmp::Reverse;

use super::blocks::Blocks;
use super::extents::{self, AxisExtents};
use super::{Convolution, Mode};
use crate::array::{aligned_row, check_shape, packed_strides, resolve_axes};
use crate::describe::load_store::End;

use crate::pipeline::{Expr, Length, Operand, Padding, Storage};

use crate::{Array, Error, Format, Graph, Kind, Layout, Pipeline, Result};

/// The two graphs that compute a convolution.
#[derive(Clone, Debug)]
pub struct ConvolutionGraphs {
    /// From the filter to its spectrum.
    pub filter: Graph,
    /// From the signal and that spectrum, its second input, to the result. Its one parameter is the
    /// factor on the unnormalised result.
    pub signal: Graph,
    /// The value of that parameter for a scale of 1.
    pub norm: f64,
    /// The value of each variable length of the signal's graph, if that is a whole class's.
    pub lengths: Vec<usize>,
    /// One line for people.
    pub title: String,
}

/// How each convolved axis is taken, the real one last.
pub type BlocksByAxis = Vec<(usize, Blocks)>;

/// A checked convolution, from which graphs are built for any choice of blocks.
pub struct GraphBuilder<'a> {
    pub convolution: &'a Convolution,
    /// The convolved axes as they were listed, which the steps refer to.
    pub listed: Vec<usize>,
    pub extents: Vec<AxisExtents>,
    /// Every axis, from the one that is contiguous in the output outwards.
    pub memory_order: Vec<usize>,
    /// If the graphs are for a class: the length of the signal at hand along each axis, and how
    /// many lengths the class has up to the convolution's.
    pub member: Vec<(usize, usize)>,
}

impl<'a> GraphBuilder<'a> {
    pub fn new(convolution: &'a Convolution) -> Result<Self> {
        let extents = extents::of(convolution)?;
        let listed = resolve_axes(convolution.axes.as_deref(), &convolution.signal_shape, 1)?;
        let shape = Vec::from_iter(extents.iter().map(|extent| extent.outputs));
        check_shape(&shape)?;
        let (layout, number) = (&convolution.output_layout, convolution.precision.into());
        let strides = Array::resolve(layout, &shape, &shape, convolution.complex, number)?.strides;
        let mut memory_order = Vec::from_iter(0..shape.len());
        memory_order.sort_by_key(|&axis| (shape[axis] <= 1, strides[axis], Reverse(axis)));
        Ok(Self { convolution, listed, extents, memory_order, member: vec![] })
    }

    pub fn graphs(&self, blocking: &BlocksByAxis) -> Result<ConvolutionGraphs> {
        let mut shape = Vec::from_iter(self.extents.iter().map(|extent| extent.outputs));
        blocking.iter().for_each(|&(axis, blocks)| shape[axis] = blocks.len);
        let (axes, counts): (Vec<_>, Vec<_>) =
            blocking.iter().map(|&(axis, blocks)| (axis, blocks.count)).unzip();
        let mut title = format!(
            "{} convolution by {} of {shape:?} over axes {axes:?}",
            self.convolution.precision,
            self.kind()
        );
        if counts.iter().any(|&count| count > 1) {
            title += &format!(", in {counts:?} blocks");
        }
        let norm = blocking.iter().map(|(_, blocks)| blocks.len as f64).product::<f64>().recip();
        let spectrum = self.spectrum(blocking)?;
        let signal = self.signal_graph(blocking, &spectrum)?;
        Ok(ConvolutionGraphs {
            filter: self.filter_graph(blocking, spectrum)?,
            signal,
            norm,
            lengths: self.variable_axes().map(|(_, shortest, len)| len + 1 - shortest).collect(),
            title,
        })
    }

    /// The axes along which the signal's length is variable, each with its least and the value at
    /// hand.
    fn variable_axes(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let variable = self.member.iter().enumerate().filter(|(_, (_, span))| *span > 1);
        variable.map(|(axis, &(len, span))| (axis, self.extents[axis].signal + 1 - span, len))
    }

    fn kind(&self) -> Kind {
        if self.convolution.complex { Kind::Fft } else { Kind::Rfft }
    }

    /// The filter's spectrum, with its axes in the order of the result's.
    fn spectrum(&self, blocking: &BlocksByAxis) -> Result<Operand> {
        let mut shape =
            Vec::from_iter(self.extents.iter().map(|extent| extent.filter.min(extent.outputs)));
        blocking.iter().for_each(|&(axis, blocks)| shape[axis] = blocks.len);
        check_shape(&shape)?;
        let mut room = shape.clone();
        if let Some(&(axis, blocks)) = blocking.last().filter(|_| !self.convolution.complex) {
            shape[axis] = blocks.len / 2 + 1;
            room[axis] = aligned_row(shape[axis]);
        }
        let layout = Layout::strided(packed_strides(&room, self.memory_order.clone()));
        Operand::new(
            "filter",
            &layout,
            [&shape; 2],
            true,
            self.convolution.precision.arithmetic().into(),
        )
    }

    fn filter_graph(&self, blocking: &BlocksByAxis, spectrum: Operand) -> Result<Graph> {
        let &Convolution { precision, complex, correlate, .. } = self.convolution;
        let is_spectrum = self.convolution.spectrum_lengths.is_some();
        let mut shape = self.convolution.filter_shape.clone();
        for &(axis, _) in blocking.iter().filter(|_| is_spectrum) {
            shape[axis] = spectrum.array.shape[axis];
        }
        let layout = &self.convolution.filter_layout;
        let given =
            Operand::new("filter", layout, [&shape; 2], complex || is_spectrum, precision.into())?;
        if given.array.format == Format::Planar {
            let (operand, reason) = ("planar filter", "a filter is given as one array");
            return Err(Error::UnexpectedOperand { operand, reason });
        }

        let pipeline = Pipeline::unlimited(precision);
        let mut h = pipeline.read(given);
        for (axis, extent) in
            self.extents.iter().enumerate().filter(|(_, e)| !(is_spectrum && e.convolved))
        {
            let taps = extent.first_tap..extent.first_tap + extent.filter.min(useful_taps(extent));
            h = h.slice_by(axis as isize, taps, if correlate && extent.convolved { -1 } else { 1 });
        }
        h = if correlate { h.conj() } else { h };
        if !is_spectrum {
            for &(axis, Blocks { len, lead, .. }) in blocking {
                let AxisExtents { filter, start, .. } = self.extents[axis];
                h = h.pad(axis as isize, 0, len - filter, Padding::Zero);
                h = h.roll(axis as isize, -((start + lead) as isize));
            }
            h = transformed(h, self.kind(), blocking);
        }
        pipeline.write(Operand { noun: "output", storage: Storage::Buffer, ..spectrum }, h);
        pipeline.graph()
    }

    fn signal_graph(&self, blocking: &BlocksByAxis, spectrum: &Operand) -> Result<Graph> {
        let convolution = self.convolution;
        let output_shape = Vec::from_iter(self.extents.iter().map(|extent| extent.outputs));
        let transformed = Vec::from_iter(blocking.iter().map(|&(axis, _)| axis));
        let pipeline = Pipeline::unlimited(convolution.precision);
        let [mut signal_lens, mut output_lens] = [&convolution.signal_shape, &output_shape]
            .map(|shape| Vec::from_iter(shape.iter().map(|&len| Length::from(len))));
        for (axis, shortest, _) in self.variable_axes() {
            let AxisExtents { signal, outputs, .. } = self.extents[axis];
            // The points that every member has then need no guard.
            signal_lens[axis] =
                pipeline.length(&axis.to_string(), signal + 1 - shortest) + (shortest - 1);
            output_lens[axis] =
                signal_lens[axis] + outputs.saturating_sub(signal) - signal.saturating_sub(outputs);
        }
        let end = |layout, shape| End {
            lengths: pipeline.lengths_of(&signal_lens),
            layout,
            callbacks: convolution.callbacks.as_ref(),
            precision: convolution.precision,
            stored_as: None,
            in_place: false,
            axes: &self.listed,
            transformed: &transformed,
            shape,
            padded_shape: shape,
            complex: convolution.complex,
            halved_axis: None,
        };
        let from = end(&convolution.input_layout, &convolution.signal_shape);
        let (signal, _) = from.load(&pipeline, &convolution.load)?;
        let signal =
            (0..).zip(&convolution.signal_shape).fold(signal, |x, (axis, &len)| x.fit(axis, len));
        let len =
            |extent: &AxisExtents| if extent.convolved { extent.signal } else { extent.outputs };
        let signal = signal.broadcast(Vec::from_iter(self.extents.iter().map(len)));
        let result = self.convolved(signal, pipeline.read(spectrum.clone()), blocking);
        let result = (0..).zip(output_lens).fold(result, |x, (axis, len)| x.fit(axis, len));
        end(&convolution.output_layout, &output_shape).store(result, &convolution.store)?;
        pipeline.graph()
    }

    /// Forward, multiply, inverse, and then the points of each block that are kept.
    fn convolved<'p>(
        &self,
        mut x: Expr<'p>,
        mut spectrum: Expr<'p>,
        blocking: &BlocksByAxis,
    ) -> Expr<'p> {
        let padding =
            if self.convolution.mode == Mode::Circular { Padding::Wrap } else { Padding::Zero };
        // An axis in several blocks becomes two, which moves those after it.
        let (mut split, whole): (BlocksByAxis, BlocksByAxis) =
            blocking.iter().partition(|(_, blocks)| blocks.count > 1);
        split.sort_by_cached_key(|&(axis, _)| axis);
        let moved = |axis: usize| axis + split.iter().filter(|&&(other, _)| other <= axis).count();
        let padded = |x: Expr<'p>, along: usize, axis: usize, Blocks { len, lead, hop, count }| {
            let after = (count - 1) * hop + len - lead - self.extents[axis].signal;
            x.pad(along as isize, lead, after, padding)
        };
        for &(axis, blocks) in split.iter().rev() {
            x = padded(x, axis, axis, blocks).frames(axis as isize, blocks.len, blocks.hop);
            spectrum = spectrum.expand_dims(axis as isize);
        }
        x = whole.iter().fold(x, |x, &(axis, blocks)| padded(x, moved(axis), axis, blocks));

        let in_blocks =
            BlocksByAxis::from_iter(blocking.iter().map(|&(axis, blocks)| (moved(axis), blocks)));
        let product = transformed(x, self.kind(), &in_blocks) * spectrum;
        x = transformed(product, self.kind().inverse(), &in_blocks)
            * x.pipeline().parameter("scale");

        for &(axis, Blocks { len, hop, .. }) in blocking {
            let (first, along) = (self.first_kept(axis, len), moved(axis) as isize);
            x = match first + hop <= len {
                true => x.slice(along, first..first + hop),
                false => x.roll(along, -(first as isize)).slice(along, ..hop),
            };
        }
        split.iter().fold(x, |x, &(axis, Blocks { hop, .. })| {
            x.overlap_add(axis as isize, hop).slice(axis as isize, ..self.extents[axis].outputs)
        })
    }

    /// Where the result starts in a period of `len`. A filter that is transformed here is rolled so
    /// that this is 0. The conjugate of a given spectrum has the filter's lag 0 first, and not
    /// last.
    fn first_kept(&self, axis: usize, len: usize) -> usize {
        let AxisExtents { start, filter, .. } = self.extents[axis];
        match (&self.convolution.spectrum_lengths, self.convolution.correlate) {
            (None, _) => 0,
            (_, false) => start,
            (_, true) => (start + len + 1 - filter) % len,
        }
    }
}

/// The most points of the filter that an axis has a use for.
fn useful_taps(extent: &AxisExtents) -> usize {
    if extent.convolved { extent.filter } else { extent.outputs }
}

/// The unnormalised transform over the axes of a blocking.
fn transformed<'p>(x: Expr<'p>, kind: Kind, blocking: &BlocksByAxis) -> Expr<'p> {
    let (axes, len) =
        (blocking.iter().map(|&(axis, _)| axis).collect(), blocking[blocking.len() - 1].1.len);
    x.scaled_transform(kind, axes, len, false, 1.0)
}
