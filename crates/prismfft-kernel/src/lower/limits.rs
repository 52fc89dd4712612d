//! Fits a kernel to the sizes of bindings and indices.

use prismfft_plan::{Error, Footprint, Limits, Result, Schedule};

use crate::ir::{Kernel, Memory, Segments, Space};
use crate::launches::NARROW_INDICES;

/// Positions can exceed the number of elements: a real transform's length is twice that of its
/// spectrum. So where 64-bit indices exist, they are taken this many times early.
const INDEX_HEADROOM: u64 = 4;

/// What one item takes of a memory, if that lies in a buffer.
fn footprint(schedule: &Schedule, memory: &Memory) -> Option<Footprint> {
    match memory.space {
        Space::Slot(slot) => schedule.footprints[slot],
        _ => Some(Footprint { offset: 0, item_bytes: memory.table_bytes()?, stride: 0 }),
    }
}

/// Widens indices and splits memories into segments where a single item needs it.
pub fn fit(kernel: &mut Kernel, schedule: &Schedule, limits: &Limits) -> Result<()> {
    let mut bindings = 0;
    for memory in &mut kernel.memories {
        let Some(Footprint { item_bytes, .. }) = footprint(schedule, memory) else { continue };
        Error::check_limit("bytes in a buffer", item_bytes.into(), limits.buffer_bytes.into())?;
        let count = limits.segments(item_bytes).try_into().unwrap_or(u32::MAX);
        memory.segments = (count > 1).then(|| Segments { count, bytes: limits.segment_bytes() });
        bindings += u64::from(count);

        let elements = (item_bytes + limits.slack()) / memory.element_bytes();
        if !limits.wide_indices {
            Error::check_limit(
                "elements in one transform",
                elements.into(),
                NARROW_INDICES.into(),
            )?;
        }

        kernel.wide_indices |= limits.wide_indices && elements > NARROW_INDICES / INDEX_HEADROOM;
    }
    Error::check_limit("storage bindings in a kernel", bindings.into(), limits.bindings as u128)
}
