//! A host batch as it lies, gaps and all, a few items at a time.

use std::ops::Range;

use prismfft_plan::{Footprint, Result, Slot};

use super::transfer::{CHUNK_BYTES, Transfer};
use crate::compiled::{Compiled, items_within};
use crate::operands::{INPUT_SLOTS, OUTPUT_SLOTS, Operands};
use crate::pool::Pooled;
use crate::{Backend, Job, Region, Waiting};

/// Enough to fill a large GPU.
const LEAST_PIECE_BYTES: u64 = 8 << 20;
/// Enough that the first download starts early. Beyond that, larger pieces cost fewer submissions.
const AMPLE_PIECES: u64 = 8;

/// The device's side of one run on host arrays.
///
/// The queue is in order, so all pieces use the same buffers. What overlaps is the host's copying
/// to and from staging with the device's work.
pub(crate) struct Pieces<'a, B: Backend> {
    compiled: &'a Compiled<B>,
    job: &'a Job,
    items_per_piece: u64,
    buffers: Operands<Pooled<B::Buffer>>,
}

impl<'a, B: Backend> Pieces<'a, B> {
    pub fn allocate(compiled: &'a Compiled<B>, job: &'a Job) -> Result<Self> {
        let items_per_piece = items_per_piece(compiled, compiled.items(job));
        let mut buffers = Operands::default();
        for &(slot, footprint) in &compiled.program.footprints {
            buffers[slot] = Some(compiled.executor.borrow_buffer(match slot {
                Slot::Scratch => compiled.scratch_bytes(job, items_per_piece),
                _ => footprint.span(items_per_piece),
            })?);
        }
        Ok(Self { compiled, job, items_per_piece, buffers })
    }

    /// Uploads, transforms and downloads piece after piece.
    pub async fn run(
        mut self,
        inputs: &[&[u8]],
        outputs: &mut [&mut [u8]],
        waiting: Waiting,
    ) -> Result<()> {
        let (executor, items) = (&self.compiled.executor, self.compiled.items(self.job));
        let mut transfer = Transfer::new(executor, waiting);
        let (mut piece, mut launches) = (0..0, Vec::new());
        while piece.end < items {
            let len = self.items_per_piece.min(items - piece.end);
            // Steps may depend on where in the batch a piece lies.
            let is_alike = len == piece.end - piece.start && !self.job.problem().is_fused();
            piece = piece.end..piece.end + len;
            if !is_alike {
                launches = self.compiled.launches(self.job, &self.regions(), piece.clone())?;
            }
            for (input, (buffer, array)) in inputs.iter().zip(self.planes(INPUT_SLOTS)) {
                transfer.upload(&input[bytes_of(&piece, &array)], buffer).await?;
            }
            for (output, (buffer, array)) in outputs.iter().zip(self.planes(OUTPUT_SLOTS)) {
                if is_read(self.job, &array, items) {
                    transfer.upload(&output[bytes_of(&piece, &array)], buffer).await?;
                }
            }
            executor.backend().dispatch(&launches)?;
            for (plane, (buffer, array)) in self.planes(OUTPUT_SLOTS).into_iter().enumerate() {
                transfer.download((buffer, 0), outputs, plane, bytes_of(&piece, &array)).await?;
            }
        }
        for pooled in Slot::ALL.into_iter().filter_map(|slot| self.buffers[slot].take()) {
            executor.shared.buffers.give(pooled);
        }
        transfer.finish(outputs).await
    }

    fn regions(&self) -> Operands<Region<'_, B::Buffer>> {
        self.buffers.map(|each| Region { buffer: &each.memory, offset: 0, bytes: each.bytes })
    }

    fn planes(&self, slots: [Slot; 2]) -> Vec<(&B::Buffer, Footprint)> {
        let program = &self.compiled.program;
        let plane = |slot| Some((&self.buffers[slot].as_ref()?.memory, program.footprint(slot)?));
        slots.into_iter().filter_map(plane).collect()
    }
}

/// Whether the device needs the output's old contents: as its input, or to hand back its gaps.
fn is_read(job: &Job, footprint: &Footprint, items: u64) -> bool {
    let output = &job.problem().output;
    let written = output.count() as u64 * output.element_bytes() as u64;
    job.problem().in_place || written != footprint.span(items)
}

fn bytes_of(items: &Range<u64>, footprint: &Footprint) -> Range<usize> {
    let start = footprint.offset + items.start * footprint.stride;
    let end = start + footprint.span(items.end - items.start);
    start as usize..end as usize
}

fn items_per_piece<B: Backend>(compiled: &Compiled<B>, items: u64) -> u64 {
    let interleaved = |array: &Footprint| array.stride < array.item_bytes;
    if arrays(compiled).any(|(slot, array)| OUTPUT_SLOTS.contains(&slot) && interleaved(&array)) {
        return items;
    }
    let within = |bytes| arrays(compiled).map(|(_, array)| items_within(&array, bytes)).min();
    // Overlapping inputs are uploaded once for each piece that they touch: at most twice.
    let overlap = arrays(compiled).filter_map(|(_, a)| a.item_bytes.checked_div(a.stride)).max();
    let even =
        Some(items / AMPLE_PIECES).clamp(within(LEAST_PIECE_BYTES), within(CHUNK_BYTES as u64));
    let wanted = even.max(overlap).min(within(compiled.executor.max_buffer_bytes()));
    wanted.unwrap_or(items).max(1).min(items)
}

fn arrays<B: Backend>(compiled: &Compiled<B>) -> impl Iterator<Item = (Slot, Footprint)> {
    compiled.program.footprints.iter().copied().filter(|&(slot, _)| slot != Slot::Scratch)
}
