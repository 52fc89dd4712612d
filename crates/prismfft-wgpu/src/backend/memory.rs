//! Creating, mapping and checking buffers.

use futures_channel::oneshot;
use prismfft_exec::{Fence, PARALLEL_COPY_BYTES, copy_bytes, for_each_in_parallel};
use prismfft_plan::{Error, Result};
use wgpu::BufferUsages;

use super::{Wgpu, errors, kernels, wgpu};

/// wgpu copies and maps whole words.
pub(super) fn copy_size(bytes: u64) -> u64 {
    bytes.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT)
}

/// An application's buffer may lack a usage that ours have.
pub(super) fn check_usage(
    buffer: &wgpu::Buffer,
    operand: &'static str,
    usage: BufferUsages,
) -> Result<()> {
    let missing = usage.difference(buffer.usage()).iter_names().next();
    missing.map_or(Ok(()), |(usage, _)| Err(Error::MissingUsage { operand, usage }))
}

impl Wgpu {
    pub(super) fn create_buffer(
        &self,
        label: &str,
        size: u64,
        usage: BufferUsages,
        mapped_at_creation: bool,
    ) -> Result<wgpu::Buffer> {
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation };
        self.scoped(|| Ok(self.device.create_buffer(&descriptor))).map_err(|error| match error {
            Error::OutOfMemory { .. } => {
                Error::OutOfMemory { message: format!("it refused {size} bytes for {label}") }
            }
            error => error,
        })
    }

    pub(super) fn create_filled(
        &self,
        label: &str,
        contents: &[u8],
        usage: BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let buffer = self.create_buffer(label, copy_size(contents.len() as u64), usage, true)?;
        self.fill(&buffer, contents).map(|()| buffer)
    }

    /// Writes to the start of a mapped buffer, and unmaps it.
    pub(super) fn fill(&self, buffer: &wgpu::Buffer, contents: &[u8]) -> Result<()> {
        self.scoped(|| {
            let mut view = buffer.get_mapped_range_mut(..).map_err(errors::reported)?;
            write_in_parallel(contents, view.slice(..contents.len()));
            drop(view);
            buffer.unmap();
            Ok(())
        })
    }

    /// Uploads through the queue, which takes its copy at once and so needs no waiting.
    pub(super) fn write(&self, from: &[u8], to: &wgpu::Buffer, offset: u64) -> Result<()> {
        let (words, rest) = from.as_chunks::<{ wgpu::COPY_BUFFER_ALIGNMENT as usize }>();
        let (words, mut last) = (words.as_flattened(), rest.to_vec());
        last.resize(copy_size(rest.len() as u64) as usize, 0);
        self.scoped(|| {
            self.queue.write_buffer(to, offset, words);
            self.queue.write_buffer(to, offset + words.len() as u64, &last);
            Ok(())
        })
    }

    /// Reads from the start of a mapped buffer, and unmaps it.
    pub(super) fn drain(&self, buffer: &wgpu::Buffer, to: &mut [u8]) -> Result<()> {
        self.scoped(|| {
            copy_bytes(&buffer.get_mapped_range(..).map_err(errors::reported)?[..to.len()], to);
            buffer.unmap();
            Ok(())
        })
    }

    /// A fence that passes once `buffer`, last used before `used`, is mapped.
    pub(super) fn map_after(
        &self,
        used: Fence,
        buffer: &wgpu::Buffer,
        mode: wgpu::MapMode,
    ) -> Result<Fence> {
        let (sender, receiver) = oneshot::channel();
        self.scoped(|| {
            buffer.map_async(mode, .., move |outcome| _ = sender.send(outcome));
            Ok(())
        })?;
        // Another thread's poll may have taken the callback, so waiting for the queue is not enough.
        Ok(used.and(async { receiver.await.ok().and_then(Result::ok).ok_or_else(errors::lost) }))
    }

    /// Fails unless an application's buffer can be bound on this device.
    pub fn check_buffer(&self, buffer: &wgpu::Buffer, operand: &'static str) -> Result<()> {
        check_usage(buffer, operand, BufferUsages::STORAGE)?;
        let size = wgpu::BufferSize::new(wgpu::COPY_BUFFER_ALIGNMENT);
        if buffer.size() < wgpu::COPY_BUFFER_ALIGNMENT {
            return Ok(());
        }
        // wgpu tells whether a buffer is another device's only when it is bound.
        let bound = self.scoped(|| {
            let storage =
                kernels::buffer_type(wgpu::BufferBindingType::Storage { read_only: true });
            let layout = kernels::create_layout(&self.device, "prismfft probe", [storage]);
            let word =
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size });
            Ok(kernels::create_group(&self.device, "prismfft probe", &layout, [word]))
        });
        match bound {
            Err(error) if errors::is_foreign(&error) => Err(Error::ForeignBuffer { operand }),
            bound => bound.map(drop),
        }
    }
}

/// Mapped memory can only be written, so it is no slice that `copy_bytes` could take.
fn write_in_parallel(from: &[u8], to: wgpu::WriteOnly<'_, [u8]>) {
    // In wgpu 30, `WriteOnly` can go to another thread only as an array.
    let (parts, mut rest) = to.into_chunks::<PARALLEL_COPY_BYTES>();
    let (from, from_rest) = from.as_chunks::<PARALLEL_COPY_BYTES>();
    let parts: Vec<_> = parts.into_iter().zip(from).collect();
    for_each_in_parallel(parts, |(to, from)| {
        wgpu::WriteOnly::<[u8]>::from(to).copy_from_slice(from)
    });
    rest.copy_from_slice(from_rest);
}
