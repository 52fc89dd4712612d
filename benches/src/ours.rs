//! Times prismfft and a plain copy.

use anyhow::Result;
use prismfft::internals::{Byte, download_bytes, time, time_copy};
use prismfft::{Buffer, Device};

use crate::data::{Uploads, buffer_bytes};
use crate::measure::{Job, Measurement, median_microseconds};

/// A copy is rounded up to this, the size of the largest element.
const COPY_UNIT: usize = 16;

/// A device with the buffers that all cases share.
pub struct Ours {
    device: Device,
    inputs: Uploads<Buffer<Byte>>,
    output: Buffer<Byte>,
}

impl Ours {
    /// Makes room for outputs of up to `bytes`.
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        Ok(Self { device: device.clone(), inputs: Uploads::new(), output: device.buffer(bytes)? })
    }

    /// Times the transform, and gives the microseconds of a copy that moves as many bytes.
    pub fn measure(&mut self, job: &Job) -> Result<(Measurement, f64)> {
        let Self { device, inputs, output } = self;
        let input =
            inputs.get(&job.input, |bytes| Ok(device.upload(bytemuck::cast_slice(bytes))?))?;
        let [read, written] = [&job.problem.input, &job.problem.output].map(buffer_bytes);
        let repetitions = job.case.repetitions();
        let copy = |output: &mut Buffer<Byte>, bytes: usize, repetitions| {
            time_copy(&input, output, bytes.next_multiple_of(COPY_UNIT), repetitions)
        };
        // Coming first, the copy also wipes out the result of the case before.
        let copy_microseconds =
            median_microseconds(|| Ok(copy(output, (read + written) / 2, repetitions)?))?;

        let mut run = |repetitions| {
            if job.problem.in_place {
                copy(output, read, 1)?;
                Ok(time(job.plan.device_call().output(output), repetitions)?)
            } else {
                Ok(time(job.plan.device_call().input(&input).output(output), repetitions)?)
            }
        };
        let microseconds = median_microseconds(|| run(repetitions))?;
        if job.problem.in_place {
            run(1)?;
        }
        let error = job.samples.error(|bytes| Ok(download_bytes(output, bytes)?))?;
        Ok((Measurement { microseconds, error }, copy_microseconds))
    }
}
