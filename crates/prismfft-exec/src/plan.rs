//! A job on a device, and the ways to run it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use prismfft_kernel::Program;
use prismfft_plan::{Error, Result, Slot};

use crate::compiled::Compiled;
use crate::host::{HostArrays, Pieces, Repacked};
use crate::{Backend, Capacity, Executor, Job, Prepare, Region, Regions, Waiting};

/// A compiled job. It is immutable: scratch belongs to a call.
pub struct GpuPlan<B: Backend> {
    job: Job,
    route: Arc<Route<B>>,
}

#[allow(clippy::large_enum_variant, reason = "it lives in an `Arc`, and is nearly always direct")]
enum Route<B: Backend> {
    /// Kernels for the layouts as they are described.
    Direct(Compiled<B>),
    /// Those layouts exceed this limit of the device, but host arrays can be repacked.
    HostOnly(Error, Box<Repacked<B>>),
}

impl<B: Backend> GpuPlan<B> {
    /// Plans for host arrays and, if the device can hold them, for device buffers.
    pub fn new(executor: &Executor<B>, job: Job) -> Result<Self> {
        Self::scheduled(executor, job)?.compiled_now()
    }

    /// The same, but its kernels may be left to [`compile`](Self::compile) or the first run.
    pub fn scheduled(executor: &Executor<B>, job: Job) -> Result<Self> {
        let route = match Compiled::for_job(executor, &job) {
            Err(limit @ Error::Limit { .. }) => {
                let repacked = Repacked::as_fallback(&limit, executor, &job)?;
                Route::HostOnly(limit, Box::new(repacked))
            }
            compiled => Route::Direct(compiled?),
        };
        let plan = Self::checked(job, Arc::new(route))?;
        if executor.backend().loads_at_any_time() { Ok(plan) } else { plan.compiled_now() }
    }

    /// Plans for device buffers, and fails if the device cannot hold them.
    pub fn for_buffers(executor: &Executor<B>, job: Job) -> Result<Self> {
        let compiled = Compiled::for_job(executor, &job)?;
        Self::checked(job, Arc::new(Route::Direct(compiled)))?.compiled_now()
    }

    /// Runs a given program on the job's arrays.
    pub fn from_program(executor: &Executor<B>, job: Job, program: Program) -> Result<Self> {
        program.dispatches.iter().try_for_each(|dispatch| dispatch.kernel.validate())?;
        Self::checked(job, Arc::new(Route::Direct(Compiled::new(executor, program)?)))?
            .compiled_now()
    }

    /// Compiles its kernels, or waits for the thread that is doing so.
    pub fn compile(&self) -> Result<()> {
        self.compiled().compile()
    }

    fn compiled_now(self) -> Result<Self> {
        self.compile().map(|()| self)
    }

    /// The same kernels for a job that differs only in its batch, parameters or scratch limit.
    /// If that limit leaves no room for the counters of a wavefront, it is planned again.
    pub fn with_job(&self, job: Job) -> Result<Self> {
        let has_counters = self.program().dispatches.iter().any(|each| each.kernel.waits());
        match has_counters && self.compiled().check_scratch_limit(&job).is_err() {
            true => Self::new(self.executor(), job),
            false => Self::checked(job, self.route.clone()),
        }
    }

    fn checked(job: Job, route: Arc<Route<B>>) -> Result<Self> {
        let plan = Self { job, route };
        plan.compiled().check_scratch_limit(&plan.job)?;
        Ok(plan)
    }

    fn compiled(&self) -> &Compiled<B> {
        match &*self.route {
            Route::Direct(compiled) => compiled,
            Route::HostOnly(_, repacked) => &repacked.compiled,
        }
    }

    fn direct(&self) -> Result<&Compiled<B>> {
        match &*self.route {
            Route::Direct(compiled) => Ok(compiled),
            Route::HostOnly(limit, _) => Err(limit.clone()),
        }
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
        self.compiled().program()
    }

    /// Whether it follows a tuning result, and not the cost model.
    pub fn is_tuned(&self) -> bool {
        self.compiled().is_tuned
    }

    /// Whether its kernels serve other transforms or convolutions too.
    pub fn is_shared(&self) -> bool {
        self.compiled().is_shared() || !self.job.lengths().is_empty()
    }

    /// The scratch that a run on device buffers needs.
    pub fn scratch_bytes(&self) -> u64 {
        let scratch =
            |compiled: &Compiled<B>| compiled.scratch_bytes(&self.job, compiled.items(&self.job));
        self.direct().map_or(0, scratch)
    }

    /// About the memory that its kernels and tables take, on the host and the device together.
    pub fn held_bytes(&self) -> u64 {
        self.compiled().held_bytes()
    }

    /// Runs on host arrays, and on inputs that are on the device already. All have passed
    /// [`Job::check`].
    pub async fn run_host(
        &self,
        arrays: HostArrays<'_>,
        resident: &Regions<'_, B>,
        waiting: Waiting,
    ) -> Result<()> {
        let job = &self.job;
        let compiled = match &*self.route {
            Route::Direct(compiled) => compiled,
            Route::HostOnly(_, repacked) => return repacked.run(job, arrays, waiting).await,
        };
        match Pieces::allocate(compiled, job, resident) {
            // A piece of a layout can span far more memory than the transforms in it need.
            Err(shortage @ (Error::Limit { .. } | Error::OutOfMemory { .. })) => {
                Repacked::as_fallback(&shortage, self.executor(), job)?
                    .run(job, arrays, waiting)
                    .await
            }
            pieces => pieces?.run(arrays, waiting).await,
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
        if bytes == 0 || operands[Slot::SCRATCH].is_some() {
            return enqueue(&self.launches(operands)?);
        }
        let scratch = self.executor().borrow_buffer(bytes)?;
        let mut operands = operands.clone();
        operands[Slot::SCRATCH] = Some(Region { buffer: &scratch.memory, offset: 0, bytes });
        let outcome = enqueue(&self.launches(&operands)?)?;
        self.executor().shared.buffers.give(scratch);
        Ok(outcome)
    }

    /// Checks the operands, scratch included, and prepares every launch of the transform.
    ///
    /// This neither enqueues nor waits, and allocates only what [`Backend::prepare`] does.
    pub fn launches(&self, operands: &Regions<'_, B>) -> Result<Vec<B::Launch>> {
        self.launches_with(operands, None)
    }

    /// [`launches`](Self::launches) for a caller who has checked the job's textures, and binds them.
    pub fn launches_with(
        &self,
        operands: &Regions<'_, B>,
        prepare: Option<&Prepare<'_, B>>,
    ) -> Result<Vec<B::Launch>> {
        let (compiled, job) = (self.direct()?, &self.job);
        job.check(&operands.map(|region| Capacity { bytes: region.bytes, element: None }))?;
        self.check_scratch(operands[Slot::SCRATCH])?;
        let (program, items) = (compiled.program(), compiled.items(job));
        let touched = operands.filter_map(|slot, &region| {
            let Range { start, end } = match slot {
                Slot::SCRATCH => 0..self.scratch_bytes(),
                _ => compiled.footprint(job, slot)?.touched(items, region.bytes),
            };
            (start < end).then(|| Region {
                offset: region.offset + start,
                bytes: end - start,
                ..region
            })
        });
        // A browser refuses bindings that overlap, and a binding starts at a multiple of its alignment.
        let is_in_browser = B::TRACKS_BUFFERS && cfg!(target_family = "wasm");
        let unit = if is_in_browser { program.limits.binding_alignment } else { 1 };
        let ranges = touched.map(|at| (at.buffer, at.offset..at.offset + at.bytes));
        program.check_ranges(job, &ranges, unit)?;
        compiled.prepare(&compiled.list(job, &touched, 0..items)?, &touched, prepare)
    }

    fn check_scratch(&self, scratch: Option<Region<'_, B::Buffer>>) -> Result<()> {
        let (operand, needed) = ("scratch", self.scratch_bytes());
        match scratch.map(|scratch| scratch.bytes) {
            None if needed > 0 => Err(Error::MissingOperand { operand }),
            Some(available) if available < needed => {
                Err(Error::BufferTooShort { operand, needed, available, unit: "bytes" })
            }
            _ => Ok(()),
        }
    }
}

impl<B: Backend> Clone for GpuPlan<B> {
    fn clone(&self) -> Self {
        Self { job: self.job.clone(), route: self.route.clone() }
    }
}

impl<B: Backend> fmt::Display for GpuPlan<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tuned = if self.is_tuned() { ", tuned" } else { "" };
        writeln!(
            f,
            "{}{tuned}{}",
            self.job,
            if self.is_shared() { ", on shared kernels" } else { "" }
        )?;
        for (number, pass) in (1..).zip(self.program().passes()) {
            writeln!(f, "  pass {number}: {pass}")?;
        }
        match self.direct() {
            Ok(_) => write!(f, "  scratch: {} bytes", self.scratch_bytes()),
            Err(limit) => write!(f, "  for host arrays only ({limit})"),
        }
    }
}
