//! Chooses the lengths and the overlap-save blocks of a convolution.

use std::iter::zip;

use super::blocks::{self, Blocks};
use super::build::{BlocksByAxis, GraphBuilder};
use super::{Convolution, ConvolutionGraphs, Mode, class};
use crate::array::check_shape;
use crate::lists::sort_by_cost;
use crate::scheduler::fastest;
use crate::{Choices, Error, Result, Target};

/// How many ways to take the axes in blocks go before the cost model.
const TRIED: usize = 8;
/// About the most points that one pass transforms, for a first guess.
const PASS_POINTS: f64 = 8192.0;
/// The doublings of a transform's length whose arithmetic costs as much as a trip through memory.
const DOUBLINGS_PER_TRIP: f64 = 12.0;

impl ConvolutionGraphs {
    /// Checks a description, and chooses its lengths and blocks for a target, or for the host.
    pub fn new(
        convolution: &Convolution,
        target: Option<&Target>,
        choices: &Choices,
    ) -> Result<Self> {
        let own = GraphBuilder::new(convolution)?;
        let shared = |(largest, spans): (Convolution, Vec<usize>)| {
            let member = zip(convolution.signal_shape.iter().copied(), spans).collect();
            GraphBuilder { member, ..GraphBuilder::new(&largest)? }.fastest(target, choices)
        };
        // The class may be past a limit that its member is not.
        let class = target.and(class::largest(convolution, &own.extents)).map(shared);
        class.filter(Result::is_ok).unwrap_or_else(|| own.fastest(target, choices))
    }
}

impl GraphBuilder<'_> {
    /// The graphs that the cost model likes best. For the host, a first guess decides.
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

    /// The most promising blockings, the best first.
    fn shortlist(&self) -> Vec<BlocksByAxis> {
        let guess = |blocking: &BlocksByAxis| {
            let points: f64 = blocking.iter().map(|(_, blocks)| blocks.len as f64).product();
            let count: f64 = blocking.iter().map(|(_, blocks)| blocks.count as f64).product();
            // Two transforms, which share one pass.
            let trips = 2.0 * points.log(PASS_POINTS).ceil().max(1.0) - 1.0;
            points * count * (trips + points.log2() / DOUBLINGS_PER_TRIP)
        };
        let mut blockings = vec![Vec::new()];
        for &axis in self.memory_order.iter().rev().filter(|&&axis| self.extents[axis].convolved) {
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
}
