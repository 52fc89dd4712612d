//! The executor, on any backend, as an engine.

use std::sync::Arc;

use prismfft_exec::tuning::{Overrides, Report, Tuner, Tuning, tune};
use prismfft_exec::{
    Backend, Executor, Fence, GpuPlan, HostArrays, Job, Region, Regions, Waiting, block_on,
};
use prismfft_plan::{Result, Target};

use super::{Buffers, Engine, Memory, Runner, Span, Task, downcast};

impl<B: Backend> Engine for Executor<B> {
    fn target(&self) -> Option<&Target> {
        Some(self.target())
    }

    fn with_target(&self, target: Target) -> Arc<dyn Engine> {
        Arc::new(self.with_target(target))
    }

    fn with_overrides(&self, overrides: Overrides) -> Result<Arc<dyn Engine>> {
        Ok(Arc::new(self.with_overrides(overrides)?))
    }

    fn schedule(&self, job: Job) -> Result<Arc<dyn Runner>> {
        Ok(Arc::new(GpuPlan::scheduled(self, job)?))
    }

    fn tune(&self, job: &Job, tuner: Tuner<'_>) -> Result<Report> {
        tune(self, job, tuner)
    }

    fn export_tuning(&self) -> Tuning {
        self.export_tuning()
    }

    fn import_tuning(&self, tuning: &Tuning) {
        self.import_tuning(tuning);
    }

    fn allocate(&self, bytes: u64) -> Result<Box<Memory>> {
        Ok(Box::new(self.allocate(bytes, "prismfft buffer")?))
    }

    fn upload<'a>(
        &'a self,
        from: &'a [u8],
        to: &'a Memory,
        offset: u64,
        waiting: Waiting,
    ) -> Task<'a> {
        Box::pin(async move { self.upload(from, downcast(to)?, offset, waiting).await })
    }

    fn download<'a>(
        &'a self,
        from: &'a Memory,
        offset: u64,
        to: &'a mut [u8],
        waiting: Waiting,
    ) -> Task<'a> {
        Box::pin(async move { self.download(downcast(from)?, offset, to, waiting).await })
    }

    fn copy(&self, from: Span<'_>, to: &Memory, offset: u64) -> Result<()> {
        let from =
            Region { buffer: downcast(from.memory)?, offset: from.offset, bytes: from.bytes };
        self.copy(from, downcast(to)?, offset)
    }

    fn fence(&self) -> Result<Fence> {
        self.backend().fence()
    }

    #[cfg(feature = "internals")]
    fn plan_from(&self, job: Job, program: prismfft_kernel::Program) -> Result<Arc<dyn Runner>> {
        Ok(Arc::new(GpuPlan::from_program(self, job, program)?))
    }
}

impl<B: Backend> Runner for GpuPlan<B> {
    fn job(&self) -> &Job {
        self.job()
    }

    fn with_job(&self, job: Job) -> Result<Arc<dyn Runner>> {
        Ok(Arc::new(self.with_job(job)?))
    }

    fn compile(&self) -> Result<()> {
        self.compile()
    }

    fn is_tuned(&self) -> bool {
        self.is_tuned()
    }

    fn is_shared(&self) -> bool {
        self.is_shared()
    }

    fn passes(&self) -> usize {
        self.program().passes().count()
    }

    fn scratch_bytes(&self) -> u64 {
        self.scratch_bytes()
    }

    fn held_bytes(&self) -> u64 {
        self.held_bytes()
    }

    fn run_host<'a>(&'a self, arrays: HostArrays<'a>, resident: &'a Buffers<'a>) -> Task<'a> {
        Box::pin(
            async move { self.run_host(arrays, &regions::<B>(resident), Waiting::Yield).await },
        )
    }

    fn run_host_now(&self, arrays: HostArrays<'_>, resident: &Buffers<'_>) -> Result<()> {
        block_on(self.run_host(arrays, &regions::<B>(resident), Waiting::Block))
    }

    fn enqueue(&self, buffers: &Buffers<'_>) -> Result<()> {
        self.enqueue(&regions::<B>(buffers))
    }

    #[cfg(feature = "internals")]
    fn program(&self) -> Option<&prismfft_kernel::Program> {
        Some(self.program())
    }

    #[cfg(feature = "internals")]
    fn time(&self, buffers: &Buffers<'_>, repetitions: u32) -> Result<std::time::Duration> {
        self.time(&regions::<B>(buffers), repetitions)
    }
}

fn regions<'a, B: Backend>(buffers: &Buffers<'a>) -> Regions<'a, B> {
    buffers.filter_map(|_, &Span { memory, offset, bytes }| {
        Some(Region { buffer: memory.downcast_ref()?, offset, bytes })
    })
}
