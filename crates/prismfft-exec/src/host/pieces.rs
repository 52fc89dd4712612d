//! Takes a host batch through the device a few items at a time, in its own layout with any gaps.

use std::ops::Range;

use prismfft_plan::{Footprint, Operands, Result, Role, Slot};

use super::HostArrays;
use super::transfer::{CHUNK_BYTES, Transfer};
use crate::compiled::Compiled;
use crate::pool::Pooled;
use crate::{Backend, Job, Region, Regions, Waiting};

/// A piece of this size is enough to fill a large GPU.
const MIN_PIECE_BYTES: u64 = 8 << 20;
/// This many pieces let the first download start early. More would only add submissions.
const PREFERRED_PIECES: u64 = 8;

/// The device's side of one run on host arrays.
///
/// The queue is in order, so all pieces use the same buffers. What overlaps is the host's copying
/// to and from staging with the device's work.
pub(crate) struct Pieces<'a, B: Backend> {
    compiled: &'a Compiled<B>,
    job: &'a Job,
    items_per_piece: u64,
    /// The arrays on the host.
    footprints: Operands<Footprint>,
    /// Room for a piece of each, and the scratch.
    buffers: Operands<Pooled<B::Buffer>>,
    /// The inputs that are on the device already.
    resident: &'a Regions<'a, B>,
}

impl<'a, B: Backend> Pieces<'a, B> {
    pub fn allocate(
        compiled: &'a Compiled<B>,
        job: &'a Job,
        resident: &'a Regions<'a, B>,
    ) -> Result<Self> {
        let footprints = compiled.program().footprints.filter_map(|slot, _| {
            let footprint = compiled.footprint(job, slot)?;
            let is_on_host =
                matches!(slot.role, Role::Input | Role::Output) && resident[slot].is_none();
            // An array that all items share may be shorter for a shorter batch.
            let item_bytes =
                footprint.item_bytes.min(job.bytes(slot).saturating_sub(footprint.offset));
            is_on_host.then_some(Footprint { item_bytes, ..footprint })
        });
        let items_per_piece =
            items_per_piece(&footprints, compiled.items(job), compiled.executor.max_buffer_bytes());
        let mut sizes = footprints.map(|footprint| footprint.span(items_per_piece));
        sizes[Slot::SCRATCH] =
            Some(compiled.scratch_bytes(job, items_per_piece)).filter(|&bytes| bytes > 0);
        let buffers =
            sizes.iter().map(|(slot, &bytes)| Ok((slot, compiled.executor.borrow_buffer(bytes)?)));
        Ok(Self {
            compiled,
            job,
            items_per_piece,
            buffers: buffers.collect::<Result<_>>()?,
            footprints,
            resident,
        })
    }

    /// Uploads, computes and downloads piece after piece. What all pieces share moves only once.
    pub async fn run(
        self,
        HostArrays { inputs, mut outputs }: HostArrays<'_>,
        waiting: Waiting,
    ) -> Result<()> {
        let (executor, items) = (&self.compiled.executor, self.compiled.items(self.job));
        let mut transfer = Transfer::new(executor, waiting);
        let (mut piece, mut list, mut launches) = (0..0, Vec::new(), Vec::new());
        while piece.end < items {
            piece = piece.end..items.min(piece.end + self.items_per_piece);
            let regions = self.regions(piece.start);
            let next = self.compiled.list(self.job, &regions, piece.clone())?;
            if next != list {
                (launches, list) = (self.compiled.prepare(&next, &regions, None)?, next);
            }
            for (slot, array, buffer) in
                self.arrays().filter(|(_, array, _)| array.stride > 0 || piece.start == 0)
            {
                let old_output = outputs[slot]
                    .as_deref()
                    .filter(|_| needs_old_output(self.job, slot, array, items));
                if let Some(from) = inputs[slot].or(old_output) {
                    transfer.upload(&from[bytes_of(&piece, array)], buffer, 0).await?;
                }
            }
            executor.backend().dispatch(&launches)?;
            for (slot, array, buffer) in
                self.arrays().filter(|(slot, ..)| slot.role == Role::Output)
            {
                if array.stride > 0 || piece.end == items {
                    transfer
                        .download((buffer, 0), &mut outputs, slot, bytes_of(&piece, array))
                        .await?;
                }
            }
        }
        self.buffers.into_values().for_each(|pooled| executor.shared.buffers.give(pooled));
        transfer.finish(&mut outputs).await
    }

    /// Where the piece that starts with this item lies on the device.
    fn regions(&self, item: u64) -> Regions<'_, B> {
        let mut regions = self.resident.filter_map(|slot, &region| {
            let Footprint { offset, stride, .. } = self.compiled.footprint(self.job, slot)?;
            let skipped = offset + item * stride;
            Some(Region {
                offset: region.offset + skipped,
                bytes: region.bytes - skipped,
                ..region
            })
        });
        regions.extend(self.buffers.iter().map(|(slot, pooled)| {
            (slot, Region { buffer: &pooled.memory, offset: 0, bytes: pooled.bytes })
        }));
        regions
    }

    fn arrays(&self) -> impl Iterator<Item = (Slot, &Footprint, &B::Buffer)> {
        self.buffers.iter().filter_map(|(slot, pooled)| {
            Some((slot, self.footprints[slot].as_ref()?, &pooled.memory))
        })
    }
}

/// Whether the device needs an output's old contents: as its input, or to hand back its gaps.
fn needs_old_output(job: &Job, slot: Slot, footprint: &Footprint, items: u64) -> bool {
    let written = job
        .operand(slot)
        .map_or(0, |operand| operand.array.count() as u64 * operand.array.element_bytes() as u64);
    job.graph().in_place || written != footprint.span(items)
}

fn bytes_of(items: &Range<u64>, footprint: &Footprint) -> Range<usize> {
    let start = footprint.offset + items.start * footprint.stride;
    let end = start + footprint.span(items.end - items.start);
    start as usize..end as usize
}

fn items_per_piece(footprints: &Operands<Footprint>, items: u64, buffer_bytes: u64) -> u64 {
    let arrays = || footprints.iter().filter(|(_, array)| array.stride > 0);
    // Outputs whose items interleave cannot be divided: one piece would overwrite another.
    if arrays().any(|(slot, array)| slot.role == Role::Output && array.stride < array.item_bytes) {
        return items;
    }
    let within = |bytes| arrays().map(|(_, array)| items_within(array, bytes)).min();
    // Where inputs overlap, a piece is at least an item long, so that no byte is uploaded over twice.
    let overlap = arrays().map(|(_, array)| array.item_bytes / array.stride).max();
    let even =
        Some(items / PREFERRED_PIECES).clamp(within(MIN_PIECE_BYTES), within(CHUNK_BYTES as u64));
    let wanted = even.max(overlap).min(within(buffer_bytes));
    wanted.unwrap_or(items).max(1).min(items)
}

/// The most consecutive items that span no more than `bytes`.
fn items_within(footprint: &Footprint, bytes: u64) -> u64 {
    bytes.checked_sub(footprint.item_bytes).map_or(0, |spare| spare / footprint.stride + 1)
}
