//! Submissions that prove that they finished.
//!
//! On Metal, wgpu signals a fence whether its command buffers ran or were killed. It also splits one
//! submission into several command buffers: for the queue's writes, for copies, and for each pass.
//! So each submission has a number, which goes through all three:
//!
//! 1. The queue writes it to a buffer.
//! 2. A copy moves it to a second buffer.
//! 3. The last kernel of the pass (`receipt.wgsl`) raises the count of finished submissions, but
//!    only if the number is the next one.
//!
//! If any of those is skipped, the count never rises again. Every download and fence reads the count
//! back, and fails if it is behind.
//!
//! Elsewhere a killed submission loses the device. There launches go uncounted, since the two copies
//! keep a GPU idle for tens of microseconds.

use std::sync::Mutex;

use prismfft_exec::{Backend, Direction, Fence, Waiting, block_on, lock};
use prismfft_plan::{Error, Result};
use wgpu::BufferUsages;

use super::kernels::create_group;
use super::{Launch, Wgpu, errors, record, wgpu};

const LABEL: &str = "prismfft receipts";

/// The size of a submission's number. Staging for a download has this much room at its end.
pub(super) const RECEIPT_BYTES: u64 = 4;

/// What one submission does, in this order.
#[derive(Default)]
pub(super) struct Work<'a> {
    pub copies: Option<&'a dyn Fn(&mut wgpu::CommandEncoder)>,
    pub launches: &'a [Launch],
    /// Times the launches.
    pub timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'a>>,
    /// Staging to whose last bytes the count of finished submissions is copied.
    pub readback: Option<&'a wgpu::Buffer>,
}

/// A submission that is under way.
pub(super) struct Submitted {
    pub fence: Fence,
    pub number: u32,
}

/// The count of a backend's submissions, which starts with the first of them.
#[derive(Debug, Default)]
pub(super) struct Ledger(Mutex<Option<Receipts>>);

#[derive(Debug)]
struct Receipts {
    submitted: u32,
    /// Where the queue writes a submission's number.
    written: wgpu::Buffer,
    /// What `receipt.wgsl` works on.
    counts: wgpu::Buffer,
    /// The launch of `receipt.wgsl`.
    sign: Launch,
    /// The submission whose commands a test keeps from the device.
    #[cfg(test)]
    dropped: Option<u32>,
}

impl Wgpu {
    pub(super) fn submit(&self, label: &str, work: Work<'_>) -> Result<Submitted> {
        // Numbers must reach the queue in their order.
        let mut ledger = lock(&self.ledger.0);
        let receipts = match &mut *ledger {
            Some(receipts) => receipts,
            unopened => unopened.insert(self.create_receipts()?),
        };
        let number = receipts.submitted.wrapping_add(1);
        let commands = self.scoped(|| Ok(receipts.encode(&self.device, label, work)))?;
        #[cfg(test)]
        let commands = (receipts.dropped != Some(number)).then_some(commands);
        #[cfg(not(test))]
        let commands = [commands];
        let index = self.scoped(|| {
            self.queue.write_buffer(&receipts.written, 0, &number.to_le_bytes());
            Ok(self.queue.submit(commands))
        })?;
        receipts.submitted = number;
        #[allow(clippy::useless_conversion, reason = "only wgpu 31 has an `Option` here")]
        Ok(Submitted { fence: self.fence_after(index.into())?, number })
    }

    /// Submits launches that nothing waits for yet.
    pub(super) fn submit_launches(&self, launches: &[Launch]) -> Result<()> {
        if self.counts_launches {
            return self.submit("prismfft", Work { launches, ..Work::default() }).map(drop);
        }
        let commands = self.encode_launches(launches)?;
        let index = self.scoped(|| Ok(self.queue.submit([commands])))?;
        #[allow(clippy::useless_conversion, reason = "only wgpu 31 has an `Option` here")]
        self.fence_after(index.into()).map(drop)
    }

    pub(super) fn encode_launches(&self, launches: &[Launch]) -> Result<wgpu::CommandBuffer> {
        let label = Some("prismfft");
        self.scoped(|| {
            let mut encoder =
                self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label });
            let descriptor = wgpu::ComputePassDescriptor { label, timestamp_writes: None };
            record(launches, &mut encoder.begin_compute_pass(&descriptor));
            Ok(encoder.finish())
        })
    }

    /// A fence that passes once this submission and all before it are known to have finished.
    /// `readback` is then mapped.
    pub(super) fn verified_fence(
        &self,
        submitted: Submitted,
        readback: &wgpu::Buffer,
    ) -> Result<Fence> {
        let (Submitted { fence, number }, readback) = (submitted, readback.clone());
        Ok(self.map_after(fence, &readback, wgpu::MapMode::Read)?.and(async move {
            let mapped = readback.get_mapped_range(..).map_err(|_| errors::lost())?;
            if mapped.ends_with(&number.to_le_bytes()) {
                return Ok(());
            }
            let message = "it left work undone, as when a watchdog ends a long job".into();
            Err(Error::DeviceLost { message })
        }))
    }

    /// A fence that passes once all submissions so far are known to have finished.
    pub(super) fn verified_fence_for_all(&self) -> Result<Fence> {
        let create = || self.allocate_staging(0, Direction::Download);
        let readback = match create() {
            // Waiting frees the buffers that were dropped.
            Err(Error::OutOfMemory { .. }) => {
                block_on(self.submit(LABEL, Work::default())?.fence.wait(Waiting::Block))?;
                create()?
            }
            created => created?,
        };
        self.verified_fence(
            self.submit(LABEL, Work { readback: Some(&readback), ..Work::default() })?,
            &readback,
        )
    }

    fn create_receipts(&self) -> Result<Receipts> {
        let usage = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let written = self.create_buffer(LABEL, RECEIPT_BYTES, usage, false)?;
        let counts =
            self.create_buffer(LABEL, 2 * RECEIPT_BYTES, usage | BufferUsages::STORAGE, false)?;
        let sign = self.scoped(|| {
            let source = wgpu::ShaderSource::Wgsl(include_str!("receipt.wgsl").into());
            let label = Some(LABEL);
            let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: None,
                module: &self
                    .device
                    .create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            });
            let layout = pipeline.get_bind_group_layout(0);
            let group = create_group(&self.device, LABEL, &layout, [counts.as_entire_binding()]);
            Ok(Launch { pipeline, group, grid: [1, 1], operations: 0 })
        })?;
        Ok(Receipts {
            submitted: 0,
            written,
            counts,
            sign,
            #[cfg(test)]
            dropped: None,
        })
    }
}

impl Receipts {
    fn encode(&self, device: &wgpu::Device, label: &str, work: Work<'_>) -> wgpu::CommandBuffer {
        let Work { copies, launches, timestamp_writes, readback } = work;
        let label = Some(label);
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label });
        copies.inspect(|record| record(&mut encoder));
        encoder.copy_buffer_to_buffer(&self.written, 0, &self.counts, RECEIPT_BYTES, RECEIPT_BYTES);
        let mut pass =
            encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes });
        record(launches, &mut pass);
        record(std::slice::from_ref(&self.sign), &mut pass);
        drop(pass);
        if let Some(readback) = readback {
            let end = readback.size() - RECEIPT_BYTES;
            encoder.copy_buffer_to_buffer(&self.counts, 0, readback, end, RECEIPT_BYTES);
        }
        encoder.finish()
    }
}

/// The launches in groups of at most `most` operations, or of one launch that has more.
pub(super) fn bounded(mut launches: &[Launch], most: u64) -> impl Iterator<Item = &[Launch]> {
    std::iter::from_fn(move || {
        let mut total = 0u64;
        let fits = |launch: &&Launch| {
            total = total.saturating_add(launch.operations);
            total <= most
        };
        let count = launches.iter().take_while(fits).count();
        launches.split_off(..count.max(1))
    })
}

#[cfg(test)]
mod tests {
    use prismfft_exec::{Executor, GpuPlan, HostArrays, Job};
    use prismfft_plan::{Choices, Transform};

    use super::*;

    fn backend() -> Wgpu {
        static OPENED: std::sync::LazyLock<(wgpu::Device, wgpu::Queue)> =
            std::sync::LazyLock::new(|| {
                let instance = wgpu::Instance::default();
                let adapter = pollster::block_on(instance.request_adapter(&Default::default()));
                pollster::block_on(adapter.unwrap().request_device(&Default::default())).unwrap()
            });
        Wgpu { counts_launches: true, ..Wgpu::new(&OPENED.0, &OPENED.1) }
    }

    fn wait(backend: &Wgpu) -> Result<()> {
        block_on(backend.fence()?.wait(Waiting::Block))
    }

    /// The sum of `[first, 1]`, as bin 0 of their transform.
    fn sum(plan: &GpuPlan<Wgpu>, first: f32) -> Result<f32> {
        let (input, mut output) = ([first, 1.0].map(f32::to_ne_bytes), [[0; 4]; 4]);
        let arrays = HostArrays::between(input.as_flattened(), output.as_flattened_mut());
        block_on(plan.run_host(arrays, &Default::default(), Waiting::Block))?;
        Ok(f32::from_ne_bytes(output[0]))
    }

    #[test]
    fn a_dropped_upload_dispatch_or_download_is_an_error_and_never_the_last_result() {
        for ahead in 1..=3 {
            let backend = backend();
            let executor = Executor::new(backend.clone(), backend.target());
            let job = Job::new(&Transform::rfft([2]), &Choices::default()).unwrap();
            let plan = GpuPlan::new(&executor, job).unwrap();
            assert_eq!((sum(&plan, 2.0), wait(&backend)), (Ok(3.0), Ok(())));

            if let Some(receipts) = &mut *lock(&backend.ledger.0) {
                receipts.dropped = Some(receipts.submitted + ahead);
            }
            for outcome in [sum(&plan, 5.0).map(drop), sum(&plan, 7.0).map(drop), wait(&backend)] {
                assert!(matches!(outcome, Err(Error::DeviceLost { .. })), "{ahead}: {outcome:?}");
            }
        }
    }

    #[test]
    fn launches_are_grouped_within_the_bound() {
        let sign = backend().create_receipts().unwrap().sign;
        let launches = [4, 5, 2, 30, 10].map(|operations| Launch { operations, ..sign.clone() });
        assert_eq!(bounded(&launches, 10).map(<[_]>::len).collect::<Vec<_>>(), [2, 1, 1, 1]);
        assert_eq!(bounded(&[], 10).count(), 0);
    }
}
