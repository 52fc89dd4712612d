//! Runs with any combination of operands.

use std::fmt;

use prismfft_exec::{Extent, INPUT_SLOTS, OUTPUT_SLOTS, Operands, Waiting, operand_name};
use prismfft_plan::{Result, Slot};

use crate::element::extent;
use crate::engine::Buffers;
use crate::{Buffer, Device, Element, Plan};

/// One run on slices, started by [`Plan::host_call`]. An in-place plan takes only an output.
///
/// ```
/// use prismfft::{Complex32, Device, Layout, Transform};
///
/// let transform = Transform::fft([4]).input_layout(Layout::packed().planar(true));
/// let plan = Device::auto()?.plan(&transform)?;
/// let (re, im) = ([1.0f32; 4], [2.0f32; 4]);
/// let mut spectrum = [Complex32::ZERO; 4];
/// plan.host_call().planar_input(&re, &im).output(&mut spectrum).run()?;
/// assert_eq!(spectrum[0], Complex32::new(4.0, 8.0));
/// # Ok::<(), prismfft::Error>(())
/// ```
#[must_use = "nothing happens until it is run"]
pub struct HostCall<'a> {
    plan: &'a Plan,
    inputs: Operands<&'a [u8]>,
    outputs: Operands<&'a mut [u8]>,
    extents: Operands<Extent>,
}

impl<'a> HostCall<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        let (inputs, outputs, extents) = Default::default();
        Self { plan, inputs, outputs, extents }
    }

    /// Sets the input.
    pub fn input<T: Element>(self, input: &'a [T]) -> Self {
        self.read(Slot::Input, input)
    }

    /// Sets the two planes of a [planar](crate::Layout::planar) input.
    pub fn planar_input<T: Element>(self, real: &'a [T], imaginary: &'a [T]) -> Self {
        self.input(real).read(Slot::InputImaginary, imaginary)
    }

    /// Sets the output.
    pub fn output<T: Element>(self, output: &'a mut [T]) -> Self {
        self.write(Slot::Output, output)
    }

    /// Sets the two planes of a [planar](crate::Layout::planar) output.
    pub fn planar_output<T: Element>(self, real: &'a mut [T], imaginary: &'a mut [T]) -> Self {
        self.output(real).write(Slot::OutputImaginary, imaginary)
    }

    pub(crate) fn read<T: Element>(mut self, slot: Slot, data: &'a [T]) -> Self {
        self.extents[slot] = extent::<T>(data.len());
        self.inputs[slot] = Some(bytemuck::cast_slice(data));
        self
    }

    pub(crate) fn write<T: Element>(mut self, slot: Slot, data: &'a mut [T]) -> Self {
        self.extents[slot] = extent::<T>(data.len());
        self.outputs[slot] = Some(bytemuck::cast_slice_mut(data));
        self
    }

    /// Checks the slices, transforms them, and returns when the output is complete.
    pub fn run(self) -> Result<()> {
        prismfft_exec::block_on(self.start(Waiting::Block))
    }

    /// [`run`](Self::run), without blocking while the GPU works. It needs no particular runtime.
    ///
    /// Dropping the future abandons the run and leaves the output partly written. The CPU device
    /// and the interpreter compute while they are polled.
    pub async fn run_async(self) -> Result<()> {
        self.start(Waiting::Yield).await
    }

    async fn start(mut self, waiting: Waiting) -> Result<()> {
        self.plan.job().check(&self.extents)?;
        let inputs: Vec<_> = INPUT_SLOTS.iter().filter_map(|&slot| self.inputs[slot]).collect();
        let mut outputs: Vec<_> =
            OUTPUT_SLOTS.iter().filter_map(|&slot| self.outputs[slot].take()).collect();
        self.plan.runner.run_host(&inputs, &mut outputs, waiting).await
    }
}

/// One run on buffers, started by [`Plan::device_call`]. An in-place plan takes only an output.
///
/// ```
/// use prismfft::{Complex32, Device, Transform};
///
/// let device = Device::auto()?;
/// let plan = device.plan(&Transform::fft([64, 64]).in_place(true))?;
/// let mut data = device.upload(&[Complex32::ONE; 64 * 64])?;
/// let mut scratch = device.buffer(plan.scratch_bytes())?;
/// plan.device_call().output(&mut data).scratch(&mut scratch).run()?;
/// assert_eq!(data.download()?[0].re, 4096.0);
/// # Ok::<(), prismfft::Error>(())
/// ```
#[must_use = "nothing happens until it is run"]
pub struct DeviceCall<'a> {
    pub(crate) plan: &'a Plan,
    buffers: Buffers<'a>,
    owners: Operands<&'a Device>,
    extents: Operands<Extent>,
}

impl<'a> DeviceCall<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        let (buffers, owners, extents) = Default::default();
        Self { plan, buffers, owners, extents }
    }

    /// Sets the input.
    pub fn input<T: Element>(self, input: &'a Buffer<T>) -> Self {
        self.typed(Slot::Input, input)
    }

    /// Sets the two planes of a [planar](crate::Layout::planar) input.
    pub fn planar_input<T: Element>(self, real: &'a Buffer<T>, imaginary: &'a Buffer<T>) -> Self {
        self.input(real).typed(Slot::InputImaginary, imaginary)
    }

    /// Sets the output.
    pub fn output<T: Element>(self, output: &'a mut Buffer<T>) -> Self {
        self.typed(Slot::Output, output)
    }

    /// Sets the two planes of a [planar](crate::Layout::planar) output.
    pub fn planar_output<T: Element>(
        self,
        real: &'a mut Buffer<T>,
        imaginary: &'a mut Buffer<T>,
    ) -> Self {
        self.output(real).typed(Slot::OutputImaginary, imaginary)
    }

    /// Uses this scratch, of at least [`Plan::scratch_bytes`], rather than the device's own.
    ///
    /// Nothing is kept in it between runs, so one buffer serves any number of plans.
    pub fn scratch(self, scratch: &'a mut Buffer<u8>) -> Self {
        self.untyped(Slot::Scratch, scratch)
    }

    fn typed<T: Element>(mut self, slot: Slot, buffer: &'a Buffer<T>) -> Self {
        self.extents[slot] = extent::<T>(buffer.len());
        self.untyped(slot, buffer)
    }

    pub(crate) fn untyped<T: bytemuck::Pod>(mut self, slot: Slot, buffer: &'a Buffer<T>) -> Self {
        self.extents[slot].get_or_insert(Extent { bytes: buffer.bytes(), element: None });
        self.buffers[slot] = Some(buffer.span());
        self.owners[slot] = Some(&buffer.device);
        self
    }

    /// Checks the buffers and enqueues the transform. It does not wait: a download does, and so does
    /// [`Device::wait`].
    pub fn run(self) -> Result<()> {
        self.plan.runner.enqueue(self.checked()?)
    }

    pub(crate) fn checked(&self) -> Result<&Buffers<'a>> {
        for (slot, owner) in self.owners.iter() {
            self.plan.device.check_owns(owner, operand_name(slot))?;
        }
        self.plan.job().check(&self.extents)?;
        Ok(&self.buffers)
    }
}

impl fmt::Debug for HostCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostCall").field("plan", self.plan).finish_non_exhaustive()
    }
}

impl fmt::Debug for DeviceCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceCall").field("plan", self.plan).finish_non_exhaustive()
    }
}
