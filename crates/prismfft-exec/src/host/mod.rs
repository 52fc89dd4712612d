//! Host arrays: through the device in pieces, so that their size is not limited by its memory.

mod pieces;
mod repack;
mod transfer;

pub(crate) use pieces::{fits_in_pieces, run_in_pieces};
pub(crate) use repack::Repacked;
pub use transfer::{PARALLEL_COPY_BYTES, copy_bytes, zeroed};
