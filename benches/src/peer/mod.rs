//! Times the GPU vendor's FFT library.

mod fft;
pub(crate) mod foreign;
mod gpu;
mod kernels;
pub mod unfused;

use anyhow::Result;
use prismfft::Kind;

pub use self::foreign::Vendor;
pub use self::gpu::Gpu;
use self::gpu::Memory;
pub use self::kernels::Kernels;
use crate::data::{Uploads, buffer_bytes};
use crate::measure::{Job, Measurement, median_microseconds};

/// A vendor's library with the buffers that all cases share.
pub struct Peer {
    library: fft::Library,
    gpu: &'static Gpu,
    inputs: Uploads<Memory>,
    /// A copy of the input, for transforms that overwrite theirs.
    overwritten: Memory,
    output: Memory,
}

impl Peer {
    /// Loads a vendor's library and makes room for arrays of up to `bytes`.
    pub fn open(vendor: Vendor, ordinal: u16, bytes: usize) -> Result<Self> {
        let (library, gpu) = (fft::Library::open(vendor)?, Gpu::open(vendor, ordinal)?);
        let (overwritten, output) = (gpu.allocate(bytes)?, gpu.allocate(bytes)?);
        Ok(Self { library, gpu, inputs: Uploads::new(), overwritten, output })
    }

    /// Which library this is, and on which GPU.
    pub fn describe(&self) -> Result<String> {
        Ok(format!("{} on {}", self.library.name()?, self.gpu.name()?))
    }

    /// Times a case, unless the library has no such transform.
    pub fn measure(&mut self, job: &Job) -> Result<Option<Measurement>> {
        if !self.library.offers(job.case) {
            return Ok(None);
        }
        let Self { gpu, overwritten, output, .. } = self;
        let original = self.inputs.get(&job.input, |bytes| gpu.upload(bytes))?;
        let plan = self.library.plan(gpu, job.case, job.problem)?;
        let overwrites = job.problem.in_place || job.case.kind == Kind::Irfft;
        let input = if overwrites { &*overwritten } else { &*original };
        let output = if job.problem.in_place { input } else { &*output };
        let restore = || input.copy_from(&original, buffer_bytes(&job.problem.input));

        // The libraries finish setting up in the first run, which a capture would not allow.
        plan.execute(input, output)?;
        let repetitions = job.case.repetitions();
        let graph =
            gpu.capture(|| (0..repetitions).try_for_each(|_| plan.execute(input, output)))?;
        // SAFETY: the plan and the buffers were made before the graph, so they outlive it.
        let launch = || unsafe { graph.launch() };
        let microseconds = median_microseconds(|| {
            // Work that is already under way hides the time that the host takes to launch.
            if overwrites { restore() } else { launch() }?;
            Ok(gpu.time(launch)? / repetitions)
        })?;
        if overwrites {
            restore()?;
            plan.execute(input, output)?;
        }
        let error = job.samples.error(|bytes| output.download(bytes))?;
        Ok(Some(Measurement { microseconds, error }))
    }
}
