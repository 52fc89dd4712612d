//! Devices and plans with their backend's type erased.

mod cpu;
mod gpu;

use std::any::Any;
use std::fmt::Display;
use std::num::NonZero;
use std::pin::Pin;
use std::sync::Arc;

pub(crate) use cpu::{Cpu, host_bytes};
use prismfft_exec::tuning::{Overrides, Report, Tuner, Tuning};
use prismfft_exec::{Fence, HostArrays, Job, Waiting};
use prismfft_plan::{Error, Operands, Result, Target};

/// An allocation of some [`Engine`].
pub(crate) type Memory = dyn Any + Send + Sync;

/// A range of an allocation's bytes.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub memory: &'a Memory,
    pub offset: u64,
    pub bytes: u64,
}

pub(crate) type Buffers<'a> = Operands<Span<'a>>;

pub(crate) type Task<'a> = Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;

/// A device. Its callers have checked sizes, and that each memory is its own.
pub(crate) trait Engine: Any + Send + Sync {
    /// `None` for the CPU, which plans for no target.
    fn target(&self) -> Option<&Target>;
    fn with_target(&self, target: Target) -> Arc<dyn Engine>;
    fn with_overrides(&self, overrides: Overrides) -> Result<Arc<dyn Engine>>;
    /// `None` unless it is the CPU.
    fn with_threads(&self, _: NonZero<usize>) -> Option<Arc<dyn Engine>> {
        None
    }
    /// A plan whose kernels may still have to be [compiled](Runner::compile).
    fn schedule(&self, job: Job) -> Result<Arc<dyn Runner>>;
    fn tune(&self, job: &Job, tuner: Tuner<'_>) -> Result<Report>;
    fn export_tuning(&self) -> Tuning;
    fn import_tuning(&self, tuning: &Tuning);
    fn allocate(&self, bytes: u64) -> Result<Box<Memory>>;
    /// Fills `to` from byte `offset` on. Here and below, offsets are multiples of 4.
    fn upload<'a>(
        &'a self,
        from: &'a [u8],
        to: &'a Memory,
        offset: u64,
        waiting: Waiting,
    ) -> Task<'a>;
    fn download<'a>(
        &'a self,
        from: &'a Memory,
        offset: u64,
        to: &'a mut [u8],
        waiting: Waiting,
    ) -> Task<'a>;
    fn copy(&self, from: Span<'_>, to: &Memory, offset: u64) -> Result<()>;
    fn fence(&self) -> Result<Fence>;
    #[cfg(feature = "internals")]
    fn plan_from(&self, job: Job, program: prismfft_kernel::Program) -> Result<Arc<dyn Runner>>;
}

/// A plan. Its operands have passed [`Job::check`].
pub(crate) trait Runner: Any + Display + Send + Sync {
    fn job(&self) -> &Job;
    /// For a job that differs only in its batch, parameters or scratch limit.
    fn with_job(&self, job: Job) -> Result<Arc<dyn Runner>>;
    fn compile(&self) -> Result<()>;
    fn is_tuned(&self) -> bool;
    fn is_shared(&self) -> bool;
    fn passes(&self) -> usize;
    fn scratch_bytes(&self) -> u64;
    /// About the memory that it holds between runs, on the host and the device together.
    fn held_bytes(&self) -> u64;
    /// `resident` has the inputs that are on the device already.
    fn run_host<'a>(&'a self, arrays: HostArrays<'a>, resident: &'a Buffers<'a>) -> Task<'a>;
    /// The same, blocking.
    fn run_host_now(&self, arrays: HostArrays<'_>, resident: &Buffers<'_>) -> Result<()>;
    fn enqueue(&self, buffers: &Buffers<'_>) -> Result<()>;
    #[cfg(feature = "internals")]
    fn program(&self) -> Option<&prismfft_kernel::Program>;
    #[cfg(feature = "internals")]
    fn time(&self, buffers: &Buffers<'_>, repetitions: u32) -> Result<std::time::Duration>;
}

fn downcast<T: Any>(memory: &Memory) -> Result<&T> {
    memory.downcast_ref().ok_or(Error::ForeignBuffer { operand: "buffer" })
}
