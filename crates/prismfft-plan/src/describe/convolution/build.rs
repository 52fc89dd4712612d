//! A convolution as two pipelines: one prepares the filter's spectrum, and the other applies it.

use std::cmp::Reverse;
use std::iter::zip;

use super::blocks::{self, Blocks};
use super::extents::{self, Lengths};
use super::{Convolution, Mode, class};
use crate::array::{aligned_row, check_shape, packed_strides, resolve_axes};
use crate::describe::ends::End;
use crate::numbers::sort_by_cost;
use crate::pipeline::{Expr, Length, Operand, Padding, Storage};
use crate::scheduler::fastest;
use crate::{Array, Choices, Error, Format, Graph, Kind, Layout, Pipeline, Result, Target};

/// How many ways to take the axes in blocks go before the cost model.
const TRIED: usize = 8;
/// About the most points that one pass transforms, for a first guess.
const PASS_POINTS: f64 = 8192.0;
/// The doublings of a transform's length whose arithmetic costs as much as a trip through memory.
const DOUBLINGS_PER_TRIP: f64 = 12.0;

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
type BlocksByAxis = Vec<(usize, Blocks)>;

struct Builder<'a> {
    convolution: &'a Convolution,
    /// The convolved axes as they were listed, which the steps refer to.
    listed: Vec<usize>,
    extents: Vec<Lengths>,
    /// Every axis, from the one that is contiguous in the output outwards.
    by_closeness: Vec<usize>,
    /// If the graphs are for a class: the length of the signal at hand along each axis, and how many
    /// lengths the class has up to the convolution's.
    member: Vec<(usize, usize)>,
}

impl ConvolutionGraphs {
    /// Checks a description, and chooses its lengths and blocks for a target, or for the host.
    pub fn new(
        convolution: &Convolution,
        target: Option<&Target>,
        choices: &Choices,
    ) -> Result<Self> {
        let own = Builder::new(convolution)?;
        let shared = |(largest, spans): (Convolution, Vec<usize>)| {
            let member = zip(convolution.signal_shape.iter().copied(), spans).collect();
            Builder { member, ..Builder::new(&largest)? }.fastest(target, choices)
        };
        // The class may be past a limit that its member is not.
        let class = target.and(class::largest(convolution, &own.extents)).map(shared);
        class.filter(Result::is_ok).unwrap_or_else(|| own.fastest(target, choices))
    }
}

impl<'a> Builder<'a> {
    fn fastest(&self, target: Option<&Target>, choices: &Choices) -> Result<ConvolutionGraphs> {
        let blockings = match &self.convolution.spectrum_lengths {
            Some(lengths) => vec![self.given_blocking(lengths)?],
            None => self.shortlist(),
        };
        let timed = blockings.iter().map(|blocking| {
            let graphs = self.graphs(blocking)?;
            let Some(target) = target else { return Ok((0.0, graphs)) };
            let spectrum = &graphs.filter.outputs[0].array;
            let needed = spectrum.buffer_len() as u128 * spectrum.element_bytes() as u128;
            let available = target.limits.buffer_bytes.into();
            Error::check_limit("bytes in a buffer, for the filter's spectrum", needed, available)?;
            Ok((fastest(&graphs.signal, target, choices)?.0, graphs))
        });
        let key = |timed: &Result<(f64, _)>| timed.as_ref().map_or(f64::INFINITY, |found| found.0);
        let best = timed.min_by(|a, b| key(a).total_cmp(&key(b)));
        best.expect("every axis has a blocking").map(|(_, graphs)| graphs)
    }

    fn new(convolution: &'a Convolution) -> Result<Self> {
        let extents = extents::of(convolution)?;
        let listed = resolve_axes(convolution.axes.as_deref(), &convolution.signal_shape, 1)?;
        let shape = Vec::from_iter(extents.iter().map(|extent| extent.outputs));
        check_shape(&shape)?;
        let (layout, number) = (&convolution.output_layout, convolution.precision.into());
        let strides = Array::resolve(layout, &shape, &shape, convolution.complex, number)?.strides;
        let mut by_closeness = Vec::from_iter(0..shape.len());
        by_closeness.sort_by_key(|&axis| (shape[axis] <= 1, strides[axis], Reverse(axis)));
        Ok(Self { convolution, listed, extents, by_closeness, member: vec![] })
    }

    /// The most promising blockings, the best first.
    fn shortlist(&self) -> Vec<BlocksByAxis> {
        let guess = |blocking: &BlocksByAxis| {
            let points: f64 = blocking.iter().map(|(_, blocks)| blocks.len as f64).product();
            let count: f64 = blocking.iter().map(|(_, blocks)| blocks.count as f64).product();
            let trips = 2.0 * points.log(PASS_POINTS).ceil().max(1.0) - 1.0;
            points * count * (trips + points.log2() / DOUBLINGS_PER_TRIP)
        };
        let mut blockings = vec![Vec::new()];
        for &axis in self.by_closeness.iter().rev().filter(|&&axis| self.extents[axis].convolved) {
            // Enough are kept that a choice which pays only with the next axis is still there.
            blockings.truncate(TRIED * TRIED);
            let ways =
                blocks::candidates(&self.extents[axis], self.convolution.mode == Mode::Circular);
            let longer = |blocking: &BlocksByAxis| {
                Vec::from_iter(
                    ways.iter().map(|&blocks| [&blocking[..], &[(axis, blocks)]].concat()),
                )
            };
            blockings = blockings.iter().flat_map(longer).collect();
            sort_by_cost(&mut blockings, guess);
        }
        blockings.truncate(TRIED);
        blockings
    }

    /// The one blocking that suits a filter which is given as a spectrum of these lengths.
    fn given_blocking(&self, lengths: &[usize]) -> Result<BlocksByAxis> {
        let refuse = |reason| Err(Error::InvalidStep { step: "filter_spectrum", reason });
        if lengths.len() != self.listed.len() {
            return refuse(format!(
                "it lists {} of {} convolved axes",
                lengths.len(),
                self.listed.len()
            ));
        }
        check_shape(lengths)?;
        let whole = |(&axis, &len): (&usize, &usize)| {
            let extent = &self.extents[axis];
            let (fits, bound, needed) = match self.convolution.mode {
                Mode::Circular => (len == extent.signal, "exactly", extent.signal),
                _ => (len >= blocks::least_len(extent), "at least", blocks::least_len(extent)),
            };
            let reason =
                format!("axis {axis} has length {len}, but this mode needs {bound} {needed}");
            let blocks = Blocks { len, lead: 0, hop: extent.outputs, count: 1 };
            fits.then_some((axis, blocks)).ok_or(reason)
        };
        zip(&self.listed, lengths).map(whole).collect::<Result<_, _>>().or_else(refuse)
    }

    fn graphs(&self, blocking: &BlocksByAxis) -> Result<ConvolutionGraphs> {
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

    /// The axes along which the signal's length is variable, each with its least and the value at hand.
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
        let layout = Layout::strided(packed_strides(&room, self.by_closeness.clone()));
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
                let Lengths { filter, start, .. } = self.extents[axis];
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
            let Lengths { signal, outputs, .. } = self.extents[axis];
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
        let len = |extent: &Lengths| if extent.convolved { extent.signal } else { extent.outputs };
        let signal = signal.broadcast(Vec::from_iter(self.extents.iter().map(len)));
        let result = self.convolved(signal, pipeline.read(spectrum.clone()), blocking);
        let result = (0..).zip(output_lens).fold(result, |x, (axis, len)| x.fit(axis, len));
        end(&convolution.output_layout, &output_shape).store(result, &convolution.store)?;
        pipeline.graph()
    }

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
    /// that this is 0. The conjugate of a given spectrum has the filter's lag 0 first, and not last.
    fn first_kept(&self, axis: usize, len: usize) -> usize {
        let Lengths { start, filter, .. } = self.extents[axis];
        match (&self.convolution.spectrum_lengths, self.convolution.correlate) {
            (None, _) => 0,
            (_, false) => start,
            (_, true) => (start + len + 1 - filter) % len,
        }
    }
}

/// The most points of the filter that an axis has a use for.
fn useful_taps(extent: &Lengths) -> usize {
    if extent.convolved { extent.filter } else { extent.outputs }
}

/// The unnormalised transform over the axes of a blocking.
fn transformed<'p>(x: Expr<'p>, kind: Kind, blocking: &BlocksByAxis) -> Expr<'p> {
    let (axes, len) =
        (blocking.iter().map(|&(axis, _)| axis).collect(), blocking[blocking.len() - 1].1.len);
    x.scaled_transform(kind, axes, len, false, 1.0)
}
