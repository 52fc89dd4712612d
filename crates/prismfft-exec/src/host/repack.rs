//! Host arrays whose layout spreads each transform wider than the device can hold.
//!
//! The columns of a huge matrix are the usual case. The host gathers a few transforms into a packed
//! batch, the device computes that, and the host scatters the results.

use prismfft_plan::{Array, Error, Format, Layout, Problem, Result};

use super::{Pieces, zeroed};
use crate::compiled::Compiled;
use crate::{Backend, Executor, Job, Waiting};

/// The packed batch on the host: several pieces, so that their transfers overlap.
const BATCH_BYTES: usize = 32 << 20;

/// Neighbouring transforms that are copied together, so that columns use whole cache lines.
const NEIGHBOURS: usize = 32;

/// The same transform on a packed batch, with all batch axes merged into the first.
pub(crate) struct Repacked<B: Backend> {
    packed: Job,
    pub compiled: Compiled<B>,
}

impl<B: Backend> Repacked<B> {
    /// Gets around a shortage that the job met as it is laid out, or else fails with that.
    pub fn in_spite_of(shortage: &Error, executor: &Executor<B>, job: &Job) -> Result<Self> {
        // Steps are tied to the layout.
        match (!job.transform().has_steps()).then(|| Self::new(executor, job)) {
            None | Some(Err(Error::Limit { .. })) => Err(shortage.clone()),
            Some(outcome) => outcome,
        }
    }

    fn new(executor: &Executor<B>, job: &Job) -> Result<Self> {
        let problem = job.planned();
        let (input, output) = Side::both(problem);
        let most = (BATCH_BYTES / input.item_bytes().max(output.item_bytes())).max(1);
        let lengths = problem.axes.iter().map(|&axis| problem.shape[axis]);
        let layout = |array: &Array| Layout::packed().planar(array.format == Format::Planar);
        let transform = (job.transform().clone())
            .shape([input.batch.count().clamp(1, most)].into_iter().chain(lengths))
            .axes(1..=problem.axes.len() as isize)
            .in_place(false)
            .input_layout(layout(&problem.input))
            .output_layout(layout(&problem.output));
        let packed = Job::new(&transform, job.choices())?;
        Ok(Self { compiled: Compiled::for_job(executor, &packed)?, packed })
    }

    pub async fn run(
        &self,
        job: &Job,
        inputs: &[&[u8]],
        outputs: &mut [&mut [u8]],
        waiting: Waiting,
    ) -> Result<()> {
        let packed = self.packed.with_scale(job.transform().get_scale())?;
        let packed = packed.with_scratch_limit(job.scratch_limit());
        self.compiled.check_scratch_limit(&packed)?;
        let (input, output) = Side::both(job.problem());
        let batch = self.packed.problem().shape[0];
        let (mut gathered, mut results) = (input.planes(batch)?, output.planes(batch)?);
        let mut starts = input.batch.positions().zip(output.batch.positions());
        loop {
            let (sources, targets): (Vec<_>, Vec<_>) = starts.by_ref().take(batch).unzip();
            if sources.is_empty() {
                return Ok(());
            }
            for (plane, packed) in gathered.iter_mut().enumerate() {
                let spread = if job.problem().in_place { &*outputs[plane] } else { inputs[plane] };
                input.visit(&sources, |at, to| packed[to].copy_from_slice(&spread[at]));
            }
            let job = packed.with_batch(sources.len())?;
            let from: Vec<&[u8]> = gathered.iter().map(Vec::as_slice).collect();
            let mut to: Vec<&mut [u8]> = results.iter_mut().map(Vec::as_mut_slice).collect();
            Pieces::allocate(&self.compiled, &job)?.run(&from, &mut to, waiting).await?;
            for (spread, packed) in outputs.iter_mut().zip(&results) {
                output.visit(&targets, |at, from| spread[at].copy_from_slice(&packed[from]));
            }
        }
    }
}

type Bytes = std::ops::Range<usize>;

/// An array as a batch of items.
struct Side {
    /// Where each item starts.
    batch: Array,
    /// Where an item's elements lie from its start.
    item: Array,
}

impl Side {
    /// The input and the output.
    fn both(problem: &Problem) -> (Self, Self) {
        let rank = problem.shape.len();
        let batch_axes: Vec<_> = (0..rank).filter(|axis| !problem.axes.contains(axis)).collect();
        let select = |array: &Array, axes: &[usize], offset| Array {
            shape: axes.iter().map(|&axis| array.shape[axis]).collect(),
            strides: axes.iter().map(|&axis| array.strides[axis]).collect(),
            offset,
            ..*array
        };
        let side = |array: &Array| Self {
            batch: select(array, &batch_axes, array.offset),
            item: select(array, &problem.axes, 0),
        };
        (side(&problem.input), side(&problem.output))
    }

    fn item_bytes(&self) -> usize {
        self.item.count() * self.item.element_bytes()
    }

    /// Room for a packed batch.
    fn planes(&self, items: usize) -> Result<Vec<Vec<u8>>> {
        let planes = if self.item.format == Format::Planar { 2 } else { 1 };
        (0..planes).map(|_| zeroed(items * self.item_bytes())).collect()
    }

    /// Calls `copy` with the spread and the packed place of each element of the items at `starts`.
    fn visit(&self, starts: &[usize], mut copy: impl FnMut(Bytes, Bytes)) {
        let (size, count) = (self.item.element_bytes(), self.item.count());
        let bytes = |position: usize| position * size..(position + 1) * size;
        for (group, starts) in starts.chunks(NEIGHBOURS).enumerate() {
            for (element, position) in self.item.positions().enumerate() {
                for (item, start) in (group * NEIGHBOURS..).zip(starts) {
                    copy(bytes(start + position), bytes(item * count + element));
                }
            }
        }
    }
}
