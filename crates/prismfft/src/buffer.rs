//! Data that stays on a device.

use std::cmp::Ordering;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use prismfft_exec::{Waiting, zeroed};
use prismfft_plan::{Error, Result};

use crate::Device;
use crate::engine::{Memory, Span};

/// An array in a device's memory, made by [`Device::buffer`] or [`Device::upload`].
///
/// Whatever is done to a device's buffers happens in the order in which it was asked for, and a
/// buffer may be dropped while work on it is still under way.
///
/// ```
/// use prismfft::{Complex32, Device, Transform};
///
/// let device = Device::auto()?;
/// let plan = device.plan(&Transform::rfft([4]))?;
/// let mut samples = device.upload(&[1.0f32; 4])?;
/// let mut bins = device.buffer::<Complex32>(plan.output_len())?;
///
/// plan.run_on(&samples, &mut bins)?; // only enqueues
/// samples.upload(&[2.0; 4])?; // does not overtake the run
/// assert_eq!(bins.download()?[0].re.round(), 4.0);
/// # Ok::<(), prismfft::Error>(())
/// ```
pub struct Buffer<T> {
    pub(crate) device: Device,
    pub(crate) memory: Box<Memory>,
    /// Its first byte in `memory`. That is 0 unless it is a range of an application's buffer.
    pub(crate) offset: u64,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(device: &Device, len: usize) -> Result<Self> {
        let bytes = len as u128 * size_of::<T>() as u128;
        Error::check_limit("bytes in one buffer", bytes, u64::MAX.into())?;
        let memory = device.engine.allocate(bytes as u64)?;
        Ok(Self::within(device, memory, 0, len))
    }

    pub(crate) fn within(device: &Device, memory: Box<Memory>, offset: u64, len: usize) -> Self {
        Self { device: device.clone(), memory, offset, len, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.len as u64 * size_of::<T>() as u64
    }

    pub(crate) fn span(&self) -> Span<'_> {
        Span { memory: &*self.memory, offset: self.offset, bytes: self.bytes() }
    }

    /// Replaces the contents with a slice of the same length.
    pub fn upload(&mut self, data: &[T]) -> Result<()> {
        prismfft_exec::block_on(self.write(data, Waiting::Block))
    }

    /// [`upload`](Self::upload), without blocking.
    pub async fn upload_async(&mut self, data: &[T]) -> Result<()> {
        self.write(data, Waiting::Yield).await
    }

    async fn write(&mut self, data: &[T], waiting: Waiting) -> Result<()> {
        check_copy(data.len(), self.len)?;
        self.device
            .engine
            .upload(bytemuck::cast_slice(data), &*self.memory, self.offset, waiting)
            .await
    }

    /// Waits for the work that was enqueued so far, and returns the contents.
    pub fn download(&self) -> Result<Vec<T>> {
        prismfft_exec::block_on(self.read(Waiting::Block))
    }

    /// [`download`](Self::download), without blocking.
    pub async fn download_async(&self) -> Result<Vec<T>> {
        self.read(Waiting::Yield).await
    }

    async fn read(&self, waiting: Waiting) -> Result<Vec<T>> {
        let mut data = zeroed(self.len)?;
        self.read_into(&mut data, waiting).await.map(|()| data)
    }

    /// [`download`](Self::download) into a slice of the same length, which is faster than touching
    /// a new vector's pages for the first time.
    pub fn download_into(&self, data: &mut [T]) -> Result<()> {
        prismfft_exec::block_on(self.read_into(data, Waiting::Block))
    }

    /// [`download_into`](Self::download_into), without blocking.
    pub async fn download_into_async(&self, data: &mut [T]) -> Result<()> {
        self.read_into(data, Waiting::Yield).await
    }

    async fn read_into(&self, data: &mut [T], waiting: Waiting) -> Result<()> {
        check_copy(self.len, data.len())?;
        self.device
            .engine
            .download(&*self.memory, self.offset, bytemuck::cast_slice_mut(data), waiting)
            .await
    }

    /// Enqueues a copy from a buffer of the same device and length.
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        if !self.device.is(&source.device) {
            return Err(Error::ForeignBuffer { operand: "source" });
        }
        check_copy(source.len, self.len)?;
        self.device.engine.copy(source.span(), &*self.memory, self.offset)
    }
}

fn check_copy(source_len: usize, destination_len: usize) -> Result<()> {
    let (operand, needed, available) = match source_len.cmp(&destination_len) {
        Ordering::Equal => return Ok(()),
        Ordering::Less => ("source", destination_len as u64, source_len as u64),
        Ordering::Greater => ("destination", source_len as u64, destination_len as u64),
    };
    Err(Error::BufferTooShort { operand, needed, available, unit: "elements" })
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("device", &self.device).field("len", &self.len).finish()
    }
}
