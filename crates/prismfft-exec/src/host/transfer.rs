//! Copies between host and device, through staging that is reused and overlapped.

use std::collections::VecDeque;
use std::ops::Range;

use prismfft_plan::{Operands, Result, Slot};

use crate::pool::Pooled;
use crate::{Backend, Direction, Executor, Fence, Region, Waiting, for_each_in_parallel};

/// The size of one copy: a millisecond or so, which dwarfs the cost of a submission.
pub(crate) const CHUNK_BYTES: usize = 32 << 20;

/// The host works on one chunk and the device on another, with one to spare between them.
const CHUNKS_IN_FLIGHT: usize = 3;

/// What one thread takes of a copy on the host. Several must copy to keep up with the device's bus.
pub const PARALLEL_COPY_BYTES: usize = 1 << 20;

/// Copies between slices of one length, on several cores if they are long.
pub fn copy_bytes(from: &[u8], to: &mut [u8]) {
    let parts = to.chunks_mut(PARALLEL_COPY_BYTES).zip(from.chunks(PARALLEL_COPY_BYTES));
    for_each_in_parallel(parts.collect(), |(to, from)| to.copy_from_slice(from));
}

/// The copies that one call has in flight. Dropping it abandons them.
pub(crate) struct Transfer<'a, B: Backend> {
    executor: &'a Executor<B>,
    waiting: Waiting,
    uploads: VecDeque<(Pooled<B::Staging>, Fence)>,
    downloads: VecDeque<Download<B>>,
}

struct Download<B: Backend> {
    staging: Pooled<B::Staging>,
    fence: Fence,
    slot: Slot,
    range: Range<usize>,
}

impl<'a, B: Backend> Transfer<'a, B> {
    pub fn new(executor: &'a Executor<B>, waiting: Waiting) -> Self {
        Self { executor, waiting, uploads: VecDeque::new(), downloads: VecDeque::new() }
    }

    /// Enqueues a copy to byte `start` of a buffer.
    pub async fn upload(&mut self, from: &[u8], to: &B::Buffer, start: u64) -> Result<()> {
        for (index, chunk) in from.chunks(CHUNK_BYTES).enumerate() {
            self.retire_uploads(CHUNKS_IN_FLIGHT - 1).await?;
            let mut staging =
                self.executor.borrow_staging(chunk.len() as u64, Direction::Upload)?;
            let offset = start + (index * CHUNK_BYTES) as u64;
            let fence = self.executor.backend().upload(chunk, &mut staging.memory, to, offset)?;
            self.uploads.push_back((staging, fence));
        }
        Ok(())
    }

    /// Enqueues a copy from byte `offset` of a buffer to a range of one of the planes.
    pub async fn download(
        &mut self,
        (buffer, offset): (&B::Buffer, u64),
        planes: &mut Operands<&mut [u8]>,
        slot: Slot,
        range: Range<usize>,
    ) -> Result<()> {
        for start in range.clone().step_by(CHUNK_BYTES) {
            self.retire_downloads(CHUNKS_IN_FLIGHT - 1, planes).await?;
            let chunk = start..range.end.min(start + CHUNK_BYTES);
            let (offset, bytes) = (offset + (start - range.start) as u64, chunk.len() as u64);
            let mut staging = self.executor.borrow_staging(bytes, Direction::Download)?;
            let from = Region { buffer, offset, bytes };
            let fence = self.executor.backend().download(from, &mut staging.memory)?;
            self.downloads.push_back(Download { staging, fence, slot, range: chunk });
        }
        Ok(())
    }

    /// Waits for every copy.
    pub async fn finish(mut self, planes: &mut Operands<&mut [u8]>) -> Result<()> {
        self.retire_downloads(0, planes).await?;
        self.retire_uploads(0).await
    }

    async fn retire_uploads(&mut self, keep: usize) -> Result<()> {
        for (staging, fence) in self.uploads.drain(..self.uploads.len().saturating_sub(keep)) {
            fence.wait(self.waiting).await?;
            self.executor.staging(Direction::Upload).give(staging);
        }
        Ok(())
    }

    async fn retire_downloads(
        &mut self,
        keep: usize,
        planes: &mut Operands<&mut [u8]>,
    ) -> Result<()> {
        for download in self.downloads.drain(..self.downloads.len().saturating_sub(keep)) {
            let Download { mut staging, fence, slot, range } = download;
            fence.wait(self.waiting).await?;
            let plane = planes[slot].as_mut().expect("every call is given the same planes");
            self.executor.backend().collect(&mut staging.memory, &mut plane[range])?;
            self.executor.staging(Direction::Download).give(staging);
        }
        Ok(())
    }
}

impl<B: Backend> Executor<B> {
    /// Copies a slice to byte `offset` of a buffer, a multiple of 4. The rest of its last word may be overwritten.
    pub async fn upload(
        &self,
        from: &[u8],
        to: &B::Buffer,
        offset: u64,
        waiting: Waiting,
    ) -> Result<()> {
        let mut transfer = Transfer::new(self, waiting);
        transfer.upload(from, to, offset).await?;
        transfer.finish(&mut Operands::default()).await
    }

    /// Fills a slice from byte `offset` of a buffer, a multiple of 4.
    pub async fn download(
        &self,
        from: &B::Buffer,
        offset: u64,
        to: &mut [u8],
        waiting: Waiting,
    ) -> Result<()> {
        let (mut transfer, all) = (Transfer::new(self, waiting), 0..to.len());
        let planes = &mut Operands::from_iter([(Slot::OUTPUT, to)]);
        transfer.download((from, offset), planes, Slot::OUTPUT, all).await?;
        transfer.finish(planes).await
    }
}
