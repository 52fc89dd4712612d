//! A host batch as it lies, gaps and all, a few items at a time.

use std::ops::Range;

use prismfft_plan::{Footprint, Result, Slot};

use super::transfer::Transfer;
use crate::compiled::{Compiled, items_within};
use crate::operands::{INPUT_SLOTS, OUTPUT_SLOTS, Operands};
use crate::{Backend, Job, Region, Waiting};

/// Enough to fill a large GPU, and little enough that the first download starts early.
const PIECE_BYTES: u64 = 8 << 20;

/// Whether the device's buffers can hold a piece.
pub(crate) fn fits_in_pieces<B: Backend>(compiled: &Compiled<B>) -> bool {
    let items = items_per_piece(compiled, compiled.program.items);
    arrays(compiled).all(|(_, array)| array.span(items) <= compiled.executor.max_buffer_bytes())
}

/// Uploads, transforms and downloads piece after piece.
///
/// The queue is in order, so all pieces use the same device buffers. What overlaps is the host's
/// copying to and from staging with the device's work.
pub(crate) async fn run_in_pieces<B: Backend>(
    compiled: &Compiled<B>,
    job: &Job,
    inputs: &[&[u8]],
    outputs: &mut [&mut [u8]],
    waiting: Waiting,
) -> Result<()> {
    let (executor, program, items) = (&compiled.executor, &compiled.program, compiled.items(job));
    if items == 0 {
        return Ok(());
    }
    let per_piece = items_per_piece(compiled, items);
    let mut buffers = Operands::default();
    for &(slot, footprint) in &program.footprints {
        buffers[slot] = Some(executor.borrow_buffer(match slot {
            Slot::Scratch => compiled.scratch_bytes(job, per_piece),
            _ => footprint.span(per_piece),
        })?);
    }
    let regions = buffers.map(|each| Region { buffer: &each.memory, offset: 0, bytes: each.bytes });
    let place = |slot| Some((regions[slot]?.buffer, program.footprint(slot)?));

    let mut transfer = Transfer::new(executor, waiting);
    let mut launches = Vec::new();
    for first in (0..items.div_ceil(per_piece)).map(|index| index * per_piece) {
        let piece = first..items.min(first + per_piece);
        if first == 0 || piece.end - first < per_piece {
            launches = compiled.launches(job, &regions, piece.end - first)?;
        }
        for (slot, input) in INPUT_SLOTS.into_iter().zip(inputs) {
            if let Some((buffer, array)) = place(slot) {
                transfer.upload(&input[bytes_of(&piece, &array, input)], buffer).await?;
            }
        }
        for (slot, output) in OUTPUT_SLOTS.into_iter().zip(outputs.iter()) {
            if let Some((buffer, array)) = place(slot).filter(|(_, a)| is_read(job, a, items)) {
                transfer.upload(&output[bytes_of(&piece, &array, output)], buffer).await?;
            }
        }
        executor.backend().dispatch(&launches)?;
        for (plane, (buffer, array)) in OUTPUT_SLOTS.into_iter().filter_map(place).enumerate() {
            let range = bytes_of(&piece, &array, outputs[plane]);
            transfer.download((buffer, 0), outputs, plane, range).await?;
        }
    }
    for pooled in Slot::ALL.into_iter().filter_map(|slot| buffers[slot].take()) {
        executor.shared.buffers.give(pooled);
    }
    transfer.finish(outputs).await
}

/// Whether the device needs the output's old contents: as its input, or to hand back its gaps.
fn is_read(job: &Job, footprint: &Footprint, items: u64) -> bool {
    let output = &job.problem().output;
    let written = output.count() as u64 * output.element_bytes() as u64;
    job.problem().in_place || written != footprint.span(items)
}

fn bytes_of(items: &Range<u64>, footprint: &Footprint, plane: &[u8]) -> Range<usize> {
    let start = footprint.offset + items.start * footprint.stride;
    let end = start + footprint.span(items.end - items.start);
    start as usize..plane.len().min(end as usize)
}

fn items_per_piece<B: Backend>(compiled: &Compiled<B>, items: u64) -> u64 {
    let interleaved = |array: &Footprint| array.stride < array.item_bytes;
    if arrays(compiled).any(|(slot, array)| OUTPUT_SLOTS.contains(&slot) && interleaved(&array)) {
        return items;
    }
    let within = |bytes| arrays(compiled).map(|(_, array)| items_within(&array, bytes)).min();
    // Overlapping inputs are uploaded once for each piece that they touch: at most twice.
    let overlap = arrays(compiled).filter_map(|(_, a)| a.item_bytes.checked_div(a.stride)).max();
    let wanted = within(PIECE_BYTES).max(overlap).min(within(compiled.executor.max_buffer_bytes()));
    wanted.unwrap_or(items).max(1).min(items)
}

fn arrays<B: Backend>(compiled: &Compiled<B>) -> impl Iterator<Item = (Slot, Footprint)> {
    compiled.program.footprints.iter().copied().filter(|&(slot, _)| slot != Slot::Scratch)
}
