//! The host fallback as an engine. Every call has finished its work when it returns.

use std::fmt;
use std::num::NonZero;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use prismfft_cpu::Run;
use prismfft_exec::tuning::{Overrides, Report, Tuner, Tuning};
use prismfft_exec::{
    Fence, HostArrays, Job, PerProcess, Pool, Pooled, Threads, Waiting, check_host_memory,
    in_parallel, lock, registered, zeroed,
};
use prismfft_plan::{Error, Operands, Result, Role, Target};

use super::{Buffers, Engine, Memory, Runner, Span, Task, downcast};

/// The most working memory that is kept between runs.
const IDLE_BYTES: u64 = 256 << 20;

/// Working memory is rounded up to one of this many sizes between two powers of two. That wastes
/// at most an eighth.
const SIZES_PER_OCTAVE: usize = 8;

static IDLE: PerProcess<Idle> = PerProcess::new();

struct Idle(Arc<Pool<Vec<f64>>>);

impl Default for Idle {
    fn default() -> Self {
        Self(registered(Pool::new(IDLE_BYTES)))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Cpu {
    /// The most threads for one run, unless that is one for each core.
    threads: Option<NonZero<usize>>,
    /// The CPU follows no tuning, but exports again what was imported.
    tuning: Arc<Mutex<Tuning>>,
}

struct CpuRunner {
    job: Job,
    plan: Arc<prismfft_cpu::CpuPlan>,
}

type Bytes = RwLock<Vec<u8>>;

fn read(memory: &Memory) -> Result<RwLockReadGuard<'_, Vec<u8>>> {
    Ok(downcast::<Bytes>(memory)?.read().unwrap_or_else(PoisonError::into_inner))
}

fn write(memory: &Memory) -> Result<RwLockWriteGuard<'_, Vec<u8>>> {
    Ok(downcast::<Bytes>(memory)?.write().unwrap_or_else(PoisonError::into_inner))
}

/// The bytes of a memory that is the CPU's. Its owner needs no lock for them.
pub(crate) fn host_bytes(memory: &mut Memory) -> Option<&mut [u8]> {
    Some(memory.downcast_mut::<Bytes>()?.get_mut().unwrap_or_else(PoisonError::into_inner))
}

impl Engine for Cpu {
    fn target(&self) -> Option<&Target> {
        None
    }

    fn with_target(&self, _: Target) -> Arc<dyn Engine> {
        Arc::new(self.clone())
    }

    fn with_overrides(&self, _: Overrides) -> Result<Arc<dyn Engine>> {
        Ok(Arc::new(self.clone()))
    }

    fn with_threads(&self, threads: NonZero<usize>) -> Option<Arc<dyn Engine>> {
        Some(Arc::new(Self { threads: Some(threads), ..self.clone() }))
    }

    fn schedule(&self, job: Job) -> Result<Arc<dyn Runner>> {
        if let Some(callback) = job.graph().callbacks().next() {
            return Err(callback.source.unsupported());
        }
        let threads = self.threads.map_or(usize::MAX, NonZero::get).min(Threads::cores());
        Ok(Arc::new(CpuRunner {
            plan: Arc::new(prismfft_cpu::CpuPlan::new(job.graph(), threads)?),
            job,
        }))
    }

    fn tune(&self, _: &Job, _: Tuner<'_>) -> Result<Report> {
        Ok(Report::default())
    }

    fn export_tuning(&self) -> Tuning {
        lock(&self.tuning).clone()
    }

    fn import_tuning(&self, tuning: &Tuning) {
        lock(&self.tuning).merge(tuning);
    }

    fn allocate(&self, bytes: u64) -> Result<Box<Memory>> {
        Error::check_limit("bytes in one buffer", bytes.into(), isize::MAX as u128)?;
        Ok(Box::new(Bytes::new(zeroed(bytes as usize)?)))
    }

    fn upload<'a>(&'a self, from: &'a [u8], to: &'a Memory, offset: u64, _: Waiting) -> Task<'a> {
        Box::pin(async move {
            write(to).map(|mut to| to[offset as usize..][..from.len()].copy_from_slice(from))
        })
    }

    fn download<'a>(
        &self,
        from: &'a Memory,
        offset: u64,
        to: &'a mut [u8],
        _: Waiting,
    ) -> Task<'a> {
        let range = offset as usize..offset as usize + to.len();
        Box::pin(async { read(from).map(|from| to.copy_from_slice(&from[range])) })
    }

    fn copy(&self, from: Span<'_>, to: &Memory, offset: u64) -> Result<()> {
        let range = |start: u64| start as usize..(start + from.bytes) as usize;
        write(to)?[range(offset)].copy_from_slice(&read(from.memory)?[range(from.offset)]);
        Ok(())
    }

    fn fence(&self) -> Result<Fence> {
        Ok(Fence::passed())
    }

    #[cfg(feature = "internals")]
    fn plan_from(&self, _: Job, _: prismfft_kernel::Program) -> Result<Arc<dyn Runner>> {
        Err(Error::Backend { message: "the cpu device runs no kernels".into() })
    }
}

impl CpuRunner {
    /// Runs on some slices and some buffers.
    fn run(&self, arrays: HostArrays<'_>, buffers: &Buffers<'_>) -> Result<()> {
        let (parameters, batch) = (self.job.parameters()?, self.job.shortened_batch());
        if batch == Some(0) {
            return Ok(());
        }
        check_host_memory(self.plan.missing_table_bytes())?;
        let (idle, len) = (&IDLE.get().0, self.plan.working_len());
        // Plans of nearly one size then reuse one allocation.
        let len = len.next_multiple_of((len.next_power_of_two() / SIZES_PER_OCTAVE / 2).max(1));
        let bytes = (len * size_of::<f64>()) as u64;
        let mut workspace =
            idle.take(bytes).map_or_else(|| Ok(Pooled { memory: zeroed(len)?, bytes }), Ok)?;
        let spans = |role| buffers.iter().filter(move |(slot, _)| slot.role == role);
        let read = spans(Role::Input).map(|(slot, &Span { memory, offset, .. })| {
            Ok((slot, (read(memory)?, offset as usize)))
        });
        let written = spans(Role::Output).map(|(slot, &Span { memory, offset, .. })| {
            Ok((slot, (write(memory)?, offset as usize)))
        });
        let (read, mut written): (Operands<_>, Operands<_>) =
            (read.collect::<Result<_>>()?, written.collect::<Result<_>>()?);
        let HostArrays { mut inputs, mut outputs } = arrays;
        inputs.extend(read.iter().map(|(slot, (bytes, start))| (slot, &bytes[*start..])));
        outputs
            .extend(written.iter_mut().map(|(slot, (bytes, start))| (slot, &mut bytes[*start..])));
        let (lengths, threads) = (self.job.lengths(), self.plan.threads());
        let mut compute = |threads| {
            let run =
                Run { inputs: &inputs, outputs: &mut outputs, parameters, lengths, batch, threads };
            self.plan.run(run, &mut workspace.memory);
        };
        // Where no other thread starts, this one does it all.
        if threads == 1 || in_parallel(|| compute(threads)).is_err() {
            compute(1);
        }
        idle.give(workspace);
        Ok(())
    }
}

impl Runner for CpuRunner {
    fn job(&self) -> &Job {
        &self.job
    }

    fn with_job(&self, job: Job) -> Result<Arc<dyn Runner>> {
        Ok(Arc::new(Self { job, plan: self.plan.clone() }))
    }

    fn compile(&self) -> Result<()> {
        Ok(())
    }

    fn is_tuned(&self) -> bool {
        false
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn passes(&self) -> usize {
        self.plan.passes().len()
    }

    fn scratch_bytes(&self) -> u64 {
        0
    }

    fn held_bytes(&self) -> u64 {
        self.plan.held_bytes()
    }

    fn run_host<'a>(&'a self, arrays: HostArrays<'a>, resident: &'a Buffers<'a>) -> Task<'a> {
        Box::pin(async { self.run(arrays, resident) })
    }

    fn run_host_now(&self, arrays: HostArrays<'_>, resident: &Buffers<'_>) -> Result<()> {
        self.run(arrays, resident)
    }

    fn enqueue(&self, buffers: &Buffers<'_>) -> Result<()> {
        self.run(HostArrays::default(), buffers)
    }

    #[cfg(feature = "internals")]
    fn program(&self) -> Option<&prismfft_kernel::Program> {
        None
    }

    #[cfg(feature = "internals")]
    fn time(&self, buffers: &Buffers<'_>, repetitions: u32) -> Result<std::time::Duration> {
        let start = std::time::Instant::now();
        (0..repetitions).try_for_each(|_| self.enqueue(buffers))?;
        Ok(start.elapsed() / repetitions.max(1))
    }
}

impl fmt::Display for CpuRunner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.job)?;
        for (index, pass) in self.plan.passes().iter().enumerate() {
            writeln!(f, "  pass {}: {pass}", index + 1)?;
        }
        f.write_str("  on the CPU")
    }
}
