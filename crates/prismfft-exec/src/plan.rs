//! A job on a device, and the ways to run it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use prismfft_kernel::Program;
use prismfft_plan::{Error, Result, Slot};

use crate::compiled::Compiled;
use crate::host::{Repacked, fits_in_pieces, run_in_pieces};
use crate::operands::{Extent, INPUT_SLOTS, Operands, operand_name};
use crate::{Backend, Executor, Job, Region, Waiting};

type Regions<'a, B> = Operands<Region<'a, <B as Backend>::Buffer>>;

/// A compiled job. It is immutable: scratch belongs to a call.
pub struct Plan<B: Backend> {
    job: Job,
    /// The kernels for the layouts as described, or the limit that those exceed.
    direct: Result<Arc<Compiled<B>>>,
    /// The way for host arrays, if the device cannot hold a piece of them as they lie.
    repacked: Option<Arc<Repacked<B>>>,
}

impl<B: Backend> Plan<B> {
    /// Plans for host arrays and, if the device can hold them, for device buffers.
    pub fn new(executor: &Executor<B>, job: Job) -> Result<Self> {
        let direct = Compiled::for_job(executor, &job).map(Arc::new);
        let repacked = match &direct {
            Ok(compiled) if fits_in_pieces(compiled) => None,
            Ok(_) => Repacked::new(executor, &job).ok(),
            Err(limit @ Error::Limit { .. }) => {
                Some(Repacked::new(executor, &job).map_err(|_| limit.clone())?)
            }
            Err(error) => return Err(error.clone()),
        };
        Self { job, direct, repacked: repacked.map(Arc::new) }.checked()
    }

    /// Plans for device buffers only.
    pub fn for_buffers(executor: &Executor<B>, job: Job) -> Result<Self> {
        let direct = Ok(Arc::new(Compiled::for_job(executor, &job)?));
        Self { job, direct, repacked: None }.checked()
    }

    /// Runs a given program on the job's arrays.
    pub fn from_program(executor: &Executor<B>, job: Job, program: Program) -> Result<Self> {
        let direct = Ok(Arc::new(Compiled::new(executor, program)?));
        Self { job, direct, repacked: None }.checked()
    }

    /// The same kernels for a job that differs only in its batch, scale or scratch limit.
    pub fn with_job(&self, job: Job) -> Result<Self> {
        Self { job, direct: self.direct.clone(), repacked: self.repacked.clone() }.checked()
    }

    fn checked(self) -> Result<Self> {
        self.compiled().check_scratch_limit(&self.job)?;
        Ok(self)
    }

    fn compiled(&self) -> &Compiled<B> {
        match (&self.direct, &self.repacked) {
            (Ok(compiled), _) => compiled,
            (Err(_), Some(repacked)) => &repacked.compiled,
            (Err(_), None) => unreachable!("a plan that can run nothing is never made"),
        }
    }

    fn direct(&self) -> Result<&Compiled<B>> {
        self.direct.as_deref().map_err(Error::clone)
    }

    /// What it does.
    pub fn job(&self) -> &Job {
        &self.job
    }

    /// Where it runs.
    pub fn executor(&self) -> &Executor<B> {
        &self.compiled().executor
    }

    /// What it runs.
    pub fn program(&self) -> &Program {
        &self.compiled().program
    }

    /// The scratch that a run on device buffers needs.
    pub fn scratch_bytes(&self) -> u64 {
        let scratch =
            |compiled: &Compiled<B>| compiled.scratch_bytes(&self.job, compiled.items(&self.job));
        self.direct.as_deref().map_or(0, scratch)
    }

    /// Transforms host arrays that have passed [`Job::check`], one slice a plane.
    pub async fn run_host(
        &self,
        inputs: &[&[u8]],
        outputs: &mut [&mut [u8]],
        waiting: Waiting,
    ) -> Result<()> {
        match &self.repacked {
            Some(repacked) => repacked.run(&self.job, inputs, outputs, waiting).await,
            None => run_in_pieces(self.direct()?, &self.job, inputs, outputs, waiting).await,
        }
    }

    /// Enqueues the transform of device buffers, with borrowed scratch if none is given.
    pub fn enqueue(&self, operands: &Regions<'_, B>) -> Result<()> {
        self.with_launches(operands, |launches| match launches {
            [] => Ok(()),
            _ => self.executor().backend().dispatch(launches),
        })
    }

    /// The device's time for one of `repetitions` runs back to back.
    pub fn time(&self, operands: &Regions<'_, B>, repetitions: u32) -> Result<Duration> {
        let repetitions = repetitions.max(1);
        self.with_launches(operands, |launches| match launches {
            [] => Ok(Duration::ZERO),
            _ => Ok(self.executor().backend().time(launches, repetitions)? / repetitions),
        })
    }

    fn with_launches<T>(
        &self,
        operands: &Regions<'_, B>,
        enqueue: impl FnOnce(&[B::Launch]) -> Result<T>,
    ) -> Result<T> {
        let bytes = self.scratch_bytes();
        if bytes == 0 || operands[Slot::Scratch].is_some() {
            return enqueue(&self.launches(operands)?);
        }
        let scratch = self.executor().borrow_buffer(bytes)?;
        let mut operands = operands.clone();
        operands[Slot::Scratch] = Some(Region { buffer: &scratch.memory, offset: 0, bytes });
        let outcome = enqueue(&self.launches(&operands)?)?;
        self.executor().shared.buffers.give(scratch);
        Ok(outcome)
    }

    /// Checks the operands, scratch included, and prepares every launch of the transform.
    ///
    /// This neither enqueues nor waits, and allocates only what [`Backend::prepare`] does.
    pub fn launches(&self, operands: &Regions<'_, B>) -> Result<Vec<B::Launch>> {
        let compiled = self.direct()?;
        self.job.check(&operands.map(|region| Extent { bytes: region.bytes, element: None }))?;
        self.check_scratch(operands[Slot::Scratch])?;
        let (program, items) = (&compiled.program, compiled.items(&self.job));
        let touched = Operands::from_fn(|slot| {
            let (region, footprint) = (operands[slot]?, program.footprint(slot)?);
            let (offset, bytes) = match slot {
                Slot::Scratch => (0, self.scratch_bytes()),
                _ => (footprint.offset, footprint.span(items)),
            };
            (bytes > 0).then(|| Region { offset: region.offset + offset, bytes, ..region })
        });
        check_alignment(program, &touched)?;
        check_aliasing::<B>(&touched)?;
        compiled.launches(&self.job, &touched, items)
    }

    fn check_scratch(&self, scratch: Option<Region<'_, B::Buffer>>) -> Result<()> {
        let (operand, needed) = (operand_name(Slot::Scratch), self.scratch_bytes());
        match scratch.map(|scratch| scratch.bytes) {
            None if needed > 0 => Err(Error::MissingOperand { operand }),
            Some(available) if available < needed => {
                Err(Error::BufferTooShort { operand, needed, available, unit: "bytes" })
            }
            _ => Ok(()),
        }
    }
}

fn check_alignment<Buffer>(program: &Program, touched: &Operands<Region<Buffer>>) -> Result<()> {
    for (slot, region) in touched.iter() {
        let (start, alignment) = (region.offset, program.alignment(slot));
        if !start.is_multiple_of(alignment) {
            return Err(Error::Misaligned { operand: operand_name(slot), start, alignment });
        }
    }
    Ok(())
}

fn check_aliasing<B: Backend>(touched: &Regions<'_, B>) -> Result<()> {
    for (second, written) in touched.iter().filter(|(slot, _)| !INPUT_SLOTS.contains(slot)) {
        for (first, other) in touched.iter().take_while(|&(first, _)| first != second) {
            let overlap = other.offset < written.offset + written.bytes
                && written.offset < other.offset + other.bytes;
            if other.buffer == written.buffer && (overlap || !B::SHARES_BUFFERS) {
                let (first, second) = (operand_name(first), operand_name(second));
                return Err(Error::Aliased { first, second });
            }
        }
    }
    Ok(())
}

impl<B: Backend> Clone for Plan<B> {
    fn clone(&self) -> Self {
        Self { job: self.job.clone(), direct: self.direct.clone(), repacked: self.repacked.clone() }
    }
}

impl<B: Backend> fmt::Display for Plan<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.job)?;
        for (index, dispatch) in self.program().dispatches.iter().enumerate() {
            writeln!(f, "  pass {}: {}", index + 1, dispatch.summary)?;
        }
        match &self.direct {
            Ok(_) => write!(f, "  scratch: {} bytes", self.scratch_bytes()),
            Err(limit) => write!(f, "  for host arrays only ({limit})"),
        }
    }
}
