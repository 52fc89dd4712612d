//! Device memory for arrays that come and go with each operation.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use prismfft_exec::{GRANULE, Pool, Pooled, Waiting, block_on, registered};
use prismfft_plan::{Error, Result};

use crate::{Buffer, Device};

/// The most memory that waits for the next array.
const IDLE_BYTES: u64 = 1 << 30;
/// An array may live long, so it reuses no allocation that is larger by more than its size over this.
const WASTE_DIVISOR: u64 = 8;

/// Reuses the memory of arrays that were dropped. A driver is slow to allocate, and waits for the device to free.
#[derive(Clone)]
pub struct Allocator {
    device: Device,
    idle: Arc<Pool<Buffer<u8>>>,
}

/// A buffer that returns to its [`Allocator`]. The queue is in order, so work on it may be pending.
pub struct Memory {
    buffer: Option<Buffer<u8>>,
    idle: Arc<Pool<Buffer<u8>>>,
    /// Whether work on another queue may use it.
    pub(super) is_exported: AtomicBool,
}

impl Allocator {
    /// One with nothing idle.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), idle: registered(Pool::new(IDLE_BYTES)) }
    }

    /// At least so many bytes, with unspecified values.
    pub fn allocate(&self, bytes: usize) -> Result<Memory> {
        let wanted = bytes as u64;
        let idle = self.idle.take_within(wanted..=wanted.saturating_add(wanted / WASTE_DIVISOR));
        let buffer = idle.map_or_else(|| self.device.buffer(bytes), |idle| Ok(idle.memory))?;
        Ok(Memory { buffer: Some(buffer), idle: self.idle.clone(), is_exported: false.into() })
    }

    /// A copy of these bytes.
    pub fn upload(&self, bytes: &[u8]) -> Result<Memory> {
        let memory = self.allocate(bytes.len())?;
        block_on(self.device.engine.upload(bytes, &*memory.buffer().memory, 0, Waiting::Block))?;
        Ok(memory)
    }
}

impl Memory {
    /// A download starts at a multiple of this.
    pub const ALIGNMENT: u64 = GRANULE;

    pub(super) fn buffer(&self) -> &Buffer<u8> {
        self.buffer.as_ref().expect("only a drop takes it")
    }

    /// Waits for the work that was enqueued so far, and fills a slice from byte `start` on.
    pub fn download(&self, start: u64, to: &mut [u8]) -> Result<()> {
        let (buffer, operand, alignment) = (self.buffer(), "download", Self::ALIGNMENT);
        let end = u128::from(start) + to.len() as u128;
        Error::check_limit("bytes in the buffer", end, buffer.bytes().into())?;
        if !start.is_multiple_of(alignment) {
            return Err(Error::Misaligned { operand, start, alignment });
        }
        block_on(buffer.device.engine.download(&*buffer.memory, start, to, Waiting::Block))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(buffer) = self.buffer.take().filter(|_| !*self.is_exported.get_mut()) {
            self.idle.give(Pooled { bytes: buffer.bytes(), memory: buffer });
        }
    }
}
