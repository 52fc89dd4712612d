//! A [`Device`] and its [`Buffer`]s on an application's own device.

use backend::wgpu;
use bytemuck::Pod;
use prismfft_plan::{Error, Result};

use super::{Context, backend};
use crate::{Buffer, Device};

impl Context {
    /// The application's device as a [`Device`], so that code which was written for one runs there.
    ///
    /// It shares this context's kernels and tuning, and submits to the application's queue.
    pub fn device(&self) -> Device {
        Device::of_application(&self.0, self.0.backend().adapter())
    }

    /// A range of an application's buffer as a [`Buffer`] of that [`device`](Self::device). Nothing is copied.
    ///
    /// It needs the usage `STORAGE`, and `COPY_DST` or `COPY_SRC` if it is to be uploaded or downloaded.
    /// It starts and ends at multiples of 4 bytes, and holds whole elements.
    pub fn buffer<T: Pod>(&self, range: wgpu::BufferSlice<'_>) -> Result<Buffer<T>> {
        let (operand, word, element) =
            ("range", wgpu::COPY_BUFFER_ALIGNMENT, size_of::<T>().max(1) as u64);
        self.0.backend().check_buffer(range.buffer(), operand)?;
        let (start, bytes) = (range.offset(), range.size());
        if !start.is_multiple_of(word) {
            return Err(Error::Misaligned { operand, start, alignment: word });
        }
        let needed = bytes.next_multiple_of(element).next_multiple_of(word);
        if needed != bytes {
            return Err(Error::BufferTooShort { operand, needed, available: bytes, unit: "bytes" });
        }
        let memory = Box::new(range.buffer().clone());
        Ok(Buffer::within(&self.device(), memory, start, (bytes / element) as usize))
    }

    /// The range of a wgpu buffer in which a [`Buffer`] of that [`device`](Self::device) lies.
    ///
    /// The device's own have the usages `STORAGE`, `COPY_SRC` and `COPY_DST`.
    pub fn slice<'a, T: Pod>(&self, buffer: &'a Buffer<T>) -> Result<wgpu::BufferSlice<'a>> {
        let is_own = self.device().is(&buffer.device);
        let whole = buffer.memory.downcast_ref::<wgpu::Buffer>().filter(|_| is_own);
        let whole = whole.ok_or(Error::ForeignBuffer { operand: "buffer" })?;
        Ok(whole.slice(buffer.offset..buffer.offset + buffer.bytes()))
    }
}
