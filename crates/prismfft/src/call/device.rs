//! A run on a device's buffers.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use prismfft_exec::Capacity;
use prismfft_plan::{Result, Role, Slot};

use super::{Arguments, setters};
use crate::engine::{Buffers, Runner, Span};
use crate::{Buffer, Device, Element, PipelinePlan, Plan};

/// One run on buffers, started by [`Plan::device_call`] or [`PipelinePlan::device_call`]. An
/// in-place plan takes only an output.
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
pub struct DeviceCall<'a, P = Plan> {
    plan: &'a Plan,
    pub(crate) arguments: Arguments<'a, OnDevice<'a>>,
    of: PhantomData<P>,
}

/// A buffer without its type.
#[derive(Clone, Copy)]
pub(crate) struct OnDevice<'a> {
    span: Span<'a>,
    owner: &'a Device,
    pub capacity: Capacity,
}

impl<'a> OnDevice<'a> {
    pub fn typed<T: Element>(buffer: &'a Buffer<T>) -> Self {
        Self { capacity: Capacity::of::<T>(buffer.len()), ..Self::untyped(buffer) }
    }

    /// It suits any type of element.
    pub fn untyped<T: Pod>(buffer: &'a Buffer<T>) -> Self {
        Self {
            span: buffer.span(),
            owner: &buffer.device,
            capacity: Capacity { bytes: buffer.bytes(), element: None },
        }
    }

    /// Without its first bytes.
    pub fn skipping(self, skipped: u64) -> Self {
        let (offset, bytes) = (self.span.offset + skipped, self.span.bytes.saturating_sub(skipped));
        let capacity = Capacity { bytes, ..self.capacity };
        Self { span: Span { offset, bytes, ..self.span }, capacity, ..self }
    }

    /// Its bytes, if the plan's device can use them.
    pub fn span_for(&self, plan: &Plan, slot: Slot) -> Result<Span<'a>> {
        plan.job()
            .about(slot, |operand| plan.device.check_owns(self.owner, operand))
            .map(|()| self.span)
    }
}

setters!(DeviceCall, [T: Element], &'a Buffer<T>, &'a mut Buffer<T>, OnDevice::typed);

impl<'a, P> DeviceCall<'a, P> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            arguments: Arguments::new(
                plan.job(),
                plan.held.map(|buffer| OnDevice::untyped(buffer)),
            ),
            of: PhantomData,
        }
    }

    /// Uses this scratch, of at least [`Plan::scratch_bytes`], rather than the device's own.
    ///
    /// Nothing is kept in it between runs, so one buffer serves any number of plans.
    pub fn scratch(self, scratch: &'a mut Buffer<u8>) -> Self {
        self.untyped(Slot::SCRATCH, scratch)
    }

    pub(crate) fn untyped<T: Pod>(mut self, slot: Slot, buffer: &'a Buffer<T>) -> Self {
        self.arguments.set(slot, OnDevice::untyped(buffer));
        self
    }

    /// Checks the buffers and enqueues the work. It does not wait: a download does, and so does
    /// [`Device::wait`].
    pub fn run(self) -> Result<()> {
        self.checked(|runner, buffers| runner.enqueue(buffers))
    }

    pub(crate) fn checked<T>(
        self,
        run: impl FnOnce(&dyn Runner, &Buffers<'_>) -> Result<T>,
    ) -> Result<T> {
        let (job, operands) = self.arguments.finish()?;
        let spans =
            operands.iter().map(|(slot, buffer)| Ok((slot, buffer.span_for(self.plan, slot)?)));
        let buffers = spans.collect::<Result<_>>()?;
        self.plan.job().check(&operands.map(|buffer| buffer.capacity))?;
        run(&*self.plan.runner_for(job)?, &buffers)
    }
}

impl<P> fmt::Debug for DeviceCall<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceCall").field("plan", self.plan).finish_non_exhaustive()
    }
}
