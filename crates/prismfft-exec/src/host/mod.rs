//! Host arrays: through the device in pieces, so that their size is not limited by its memory.

mod memory;
mod pieces;
mod repack;
mod transfer;

pub use memory::{check_host_memory, zeroed};
pub(crate) use pieces::Pieces;
pub(crate) use repack::Repacked;
pub use transfer::{PARALLEL_COPY_BYTES, copy_bytes};
