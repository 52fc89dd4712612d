//! Global memory that knows which of its bytes have been written.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::ir::Space;

/// Bytes of all ones are a NaN in every precision.
const POISON: u8 = 0xff;

/// The interpreter's device buffer.
#[derive(Debug)]
pub struct Buffer(Mutex<Contents>);

/// The part of a buffer that a memory stands for, all its segments together.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    /// The memory's space: a slot, a texture, or factors.
    pub space: Space,
    /// The buffer, which other slots may share.
    pub buffer: &'a Buffer,
    /// The part of it.
    pub bytes: Range<usize>,
}

#[derive(Debug)]
pub(super) struct Contents {
    pub bytes: Vec<u8>,
    /// One flag for each byte, since the next kernel may use elements of another size.
    pub written: Vec<bool>,
}

impl Contents {
    pub fn unwritten(len: usize) -> Self {
        Self { bytes: vec![POISON; len], written: vec![false; len] }
    }
}

impl Buffer {
    /// A buffer of NaNs that kernels must not load before something has stored to them.
    pub fn unwritten(bytes: usize) -> Self {
        Self(Mutex::new(Contents::unwritten(bytes)))
    }

    /// The size in bytes.
    pub fn len(&self) -> usize {
        self.lock().bytes.len()
    }

    /// Whether the size is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies bytes in from the host.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        let mut contents = self.lock();
        contents.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        contents.written[offset..][..bytes.len()].fill(true);
    }

    /// Copies bytes out to the host, written or not.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.lock().bytes[offset..][..bytes.len()]);
    }

    /// Makes the whole buffer unwritten again.
    pub fn forget(&self) {
        let mut contents = self.lock();
        contents.bytes.fill(POISON);
        contents.written.fill(false);
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
