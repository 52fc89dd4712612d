//! A [`Device`], as `prismfft-distributed` uses it.

use prismfft_distributed::{ByteRange, LocalDevice};
use prismfft_exec::{Capacity, Job, Waiting, block_on};
use prismfft_plan::{Choices, Error, Operands, Precision, Result, Slot, Transform};

use crate::engine::{Memory, Span};
use crate::{Device, Element, Plan};

/// Keeps the trait out of [`Device`]'s public API.
#[derive(Clone)]
pub(super) struct Local(pub Device);

impl LocalDevice for Local {
    type Compiled = Plan;
    type Memory = Memory;

    fn name(&self) -> &str {
        self.0.info().name()
    }

    fn buffer_limit(&self) -> u64 {
        self.0.engine.target().map_or(u64::MAX, |target| target.limits.buffer_bytes)
    }

    fn plan(&self, transform: &Transform, scratch_limit: usize) -> Result<(Plan, usize)> {
        // `auto` would send it to the CPU, which cannot reach the device's buffers.
        if transform.get_precision() == Precision::F64 && !self.0.info().has_f64() {
            return Err(Error::NoF64);
        }
        let plan = self.0.plan(transform)?.with_scratch_limit(scratch_limit)?;
        let scratch_bytes = plan.scratch_bytes();
        Ok((plan, scratch_bytes))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<Memory>> {
        self.0.engine.allocate(bytes as u64)
    }

    fn enqueue<'a>(
        &self,
        plan: &Plan,
        input: Option<ByteRange<'a, Self>>,
        output: ByteRange<'a, Self>,
        scratch: Option<ByteRange<'a, Self>>,
    ) -> Result<()> {
        let span = |ByteRange::<Self> { memory, offset, bytes }| Span { memory, offset, bytes };
        let mut buffers = Operands::default();
        buffers[Slot::INPUT] = input.map(span);
        buffers[Slot::OUTPUT] = Some(span(output));
        buffers[Slot::SCRATCH] = scratch.map(span);
        plan.runner.enqueue(&buffers)
    }

    fn upload(&self, from: &[u8], to: &Memory) -> Result<()> {
        block_on(self.0.engine.upload(from, to, 0, Waiting::Block))
    }

    fn download(&self, from: &Memory, offset: u64, to: &mut [u8]) -> Result<()> {
        block_on(self.0.engine.download(from, offset, to, Waiting::Block))
    }

    fn wait(&self) -> Result<()> {
        self.0.wait()
    }
}

/// A whole streamed transform, which picks its devices and checks its slices as a [`Plan`] would.
pub(super) struct HostJob(Job);

impl HostJob {
    pub fn new(transform: &Transform) -> Result<Self> {
        Job::new(transform, &Choices::default()).map(Self)
    }

    pub fn transform(&self) -> &Transform {
        self.0.transform().expect("it was made from one")
    }

    pub fn runs_on(&self, device: &Device) -> Local {
        Local(device.device_for(&self.0).clone())
    }

    pub fn check<I: Element, O: Element>(&self, input: Option<&[I]>, output: &[O]) -> Result<()> {
        let mut capacities = Operands::default();
        capacities[Slot::INPUT] = input.map(|input| Capacity::of::<I>(input.len()));
        capacities[Slot::OUTPUT] = Some(Capacity::of::<O>(output.len()));
        self.0.check(&capacities)
    }
}
