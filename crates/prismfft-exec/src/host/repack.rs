//! Host arrays whose layout spreads each transform wider than the device can hold.
//!
//! The columns of a huge matrix are the usual case. The host gathers a few transforms into a packed
//! batch, the device computes that, and the host scatters the results.

use prismfft_plan::{Array, Error, Format, Layout, Operands, Problem, Result, Slot, Transform};

use super::{HostArrays, Pieces, zeroed};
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
    /// Plans the repacking of a job that met a limit or a lack of memory in its own layout. If the job
    /// cannot be repacked, that `shortage` is the error.
    pub fn as_fallback(shortage: &Error, executor: &Executor<B>, job: &Job) -> Result<Self> {
        // Steps other than padding and cropping depend on the layout.
        let plain =
            job.transform().filter(|transform| transform.only_pads_and_crops()).zip(job.problem());
        match plain.map(|(transform, problem)| Self::new(executor, job, transform, problem)) {
            None | Some(Err(Error::Limit { .. })) => Err(shortage.clone()),
            Some(outcome) => outcome,
        }
    }

    fn new(
        executor: &Executor<B>,
        job: &Job,
        transform: &Transform,
        problem: &Problem,
    ) -> Result<Self> {
        let [input, output] = BatchedArray::both(job, problem);
        let most = (BATCH_BYTES / input.item_bytes().max(output.item_bytes())).max(1);
        let lengths = problem.axes.iter().map(|&axis| problem.shape[axis]);
        let layout = |array: &Array| Layout::packed().planar(array.format == Format::Planar);
        let transform = (transform.clone())
            .shape([input.batch.count().clamp(1, most)].into_iter().chain(lengths))
            .axes(1..=problem.axes.len() as isize)
            .in_place(false)
            .input_layout(layout(&problem.input))
            .output_layout(layout(&problem.output));
        let packed = Job::new(&transform, job.choices())?;
        Ok(Self { compiled: Compiled::for_job(executor, &packed)?, packed })
    }

    pub async fn run(&self, job: &Job, mut arrays: HostArrays<'_>, waiting: Waiting) -> Result<()> {
        let (transform, problem) =
            job.transform().zip(job.problem()).expect("only a transform is repacked");
        let packed = self.packed.with_scale(transform.get_scale())?;
        let packed = packed.with_scratch_limit(job.scratch_limit());
        self.compiled.check_scratch_limit(&packed)?;
        let [input, output] = BatchedArray::both(job, problem);
        let batch = self.packed.batch().unwrap_or(1);
        let (mut gathered, mut results) = (input.planes(batch)?, output.planes(batch)?);
        let mut starts = input.batch.positions().zip(output.batch.positions());
        loop {
            let (sources, targets): (Vec<_>, Vec<_>) = starts.by_ref().take(batch).unzip();
            if sources.is_empty() {
                return Ok(());
            }
            for (slot, packed) in gathered.iter_mut() {
                let in_place =
                    arrays.outputs[Slot { imaginary: slot.imaginary, ..Slot::OUTPUT }].as_deref();
                let strided =
                    arrays.inputs[slot].or(in_place).expect("the operands have been checked");
                input.visit(&sources, |at, to| packed[to].copy_from_slice(&strided[at]));
            }
            let (job, resident) = (packed.with_batch(sources.len())?, Operands::default());
            let outputs = results.iter_mut().map(|(slot, plane)| (slot, &mut plane[..])).collect();
            let batch = HostArrays { inputs: gathered.map(Vec::as_slice), outputs };
            Pieces::allocate(&self.compiled, &job, &resident)?.run(batch, waiting).await?;
            for ((_, strided), (_, packed)) in arrays.outputs.iter_mut().zip(results.iter()) {
                output.visit(&targets, |at, from| strided[at].copy_from_slice(&packed[from]));
            }
        }
    }
}

type Bytes = std::ops::Range<usize>;

/// An array as a batch of items.
struct BatchedArray {
    slot: Slot,
    /// Where each item starts.
    batch: Array,
    /// Where an item's elements lie from its start.
    item: Array,
}

impl BatchedArray {
    /// The input and the output.
    fn both(job: &Job, problem: &Problem) -> [Self; 2] {
        let rank = problem.shape.len();
        let batch_axes: Vec<_> = (0..rank).filter(|axis| !problem.axes.contains(axis)).collect();
        let select = |array: &Array, axes: &[usize], offset| Array {
            shape: axes.iter().map(|&axis| array.shape[axis]).collect(),
            strides: axes.iter().map(|&axis| array.strides[axis]).collect(),
            offset,
            ..*array
        };
        [Slot::INPUT, Slot::OUTPUT].map(|slot| {
            let array = &job.operand(slot).expect("a transform has both").array;
            Self {
                slot,
                batch: select(array, &batch_axes, array.offset),
                item: select(array, &problem.axes, 0),
            }
        })
    }

    fn item_bytes(&self) -> usize {
        self.item.count() * self.item.element_bytes()
    }

    /// Room for a packed batch.
    fn planes(&self, items: usize) -> Result<Operands<Vec<u8>>> {
        self.item
            .planes(self.slot)
            .map(|slot| Ok((slot, zeroed(items * self.item_bytes())?)))
            .collect()
    }

    /// Calls `copy` with the bytes of each element of the items at `starts`: in the caller's array, and
    /// in the packed batch.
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
