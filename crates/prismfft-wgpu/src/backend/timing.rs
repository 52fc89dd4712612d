//! Timing a compute pass on the GPU's own clock, or the host's if the device has no timestamps.

use std::time::{Duration, Instant};

use prismfft_exec::{Backend, Direction, Waiting};
use prismfft_plan::Result;
use wgpu::BufferUsages;

use super::submission::Work;
use super::{Launch, Wgpu, wgpu};

const LABEL: &str = "prismfft timing";

/// One at each end of the pass.
const TIMESTAMPS: u32 = 2;

const BYTES: u64 = (TIMESTAMPS * wgpu::QUERY_SIZE) as u64;

impl Wgpu {
    pub(super) fn time_pass(&self, launches: &[Launch]) -> Result<Duration> {
        if !self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return self.time_on_host(launches);
        }
        let (label, ty) = (Some(LABEL), wgpu::QueryType::Timestamp);
        let descriptor = wgpu::QuerySetDescriptor { label, ty, count: TIMESTAMPS };
        let queries = self.scoped(|| Ok(self.device.create_query_set(&descriptor)))?;
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        let resolved = self.create_buffer(LABEL, BYTES, usage, false)?;
        let staging = self.allocate_staging(BYTES, Direction::Download)?;

        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set: &queries,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        drop(self.submit(LABEL, Work { launches, timestamp_writes, ..Work::default() })?);
        let resolve = |encoder: &mut wgpu::CommandEncoder| {
            encoder.resolve_query_set(&queries, 0..TIMESTAMPS, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 0, &staging, 0, BYTES);
        };
        let work = Work { copies: Some(&resolve), readback: Some(&staging), ..Work::default() };
        pollster::block_on(
            self.verified_fence(self.submit(LABEL, work)?, &staging)?.wait(Waiting::Block),
        )?;

        let mut ticks = [[0; 8]; TIMESTAMPS as usize];
        self.drain(&staging, ticks.as_flattened_mut())?;
        let [start, end] = ticks.map(u64::from_ne_bytes);
        let nanoseconds_per_tick = f64::from(self.queue.get_timestamp_period());
        Ok(Duration::from_nanos((end.saturating_sub(start) as f64 * nanoseconds_per_tick) as u64))
    }

    /// From the submission to the end of the wait, which adds some tens of microseconds.
    fn time_on_host(&self, launches: &[Launch]) -> Result<Duration> {
        pollster::block_on(self.fence()?.wait(Waiting::Block))?;
        let commands = self.encode_launches(launches)?;
        let start = Instant::now();
        self.scoped(|| Ok(self.queue.submit([commands])))?;
        pollster::block_on(self.fence()?.wait(Waiting::Block))?;
        Ok(start.elapsed())
    }
}
