//! Binding a plan to an application's buffers and textures, and recording it.

use std::fmt;
use std::marker::PhantomData;

use backend::{BoundTexture, Launch, Wgpu, wgpu};
use prismfft_exec::{Backend, Region};
use prismfft_plan::{Operands, Result, Role, Slot};

use super::operand::texture_views;
use super::{Operand, PipelinePlan, Plan, backend};
use crate::call::{Arguments, setters};

/// The operands of one binding, started by [`Plan::binder`] or [`PipelinePlan::binder`]. An in-place
/// plan takes only an output.
///
/// A range that is written cannot overlap another operand, and a texture that is written cannot be
/// another operand too.
#[derive(Clone, Debug)]
#[must_use = "nothing happens until it is bound"]
pub struct Binder<'a, P = Plan> {
    plan: &'a Plan,
    arguments: Arguments<'a, Operand<'a>>,
    callback_group: Option<&'a wgpu::BindGroup>,
    callback_offsets: &'a [wgpu::DynamicOffset],
    of: PhantomData<P>,
}

setters!(Binder, [], impl Into<Operand<'a>>, impl Into<Operand<'a>>, Into::<Operand>::into);

impl<'a, P> Binder<'a, P> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let arguments = Arguments::new(plan.0.job(), Operands::default());
        Self { plan, arguments, callback_group: None, callback_offsets: &[], of: PhantomData }
    }

    /// Uses this scratch, of at least [`Plan::scratch_bytes`], rather than allocating some.
    ///
    /// Nothing is kept in it between recordings, so one buffer serves any number of bindings.
    pub fn scratch(self, scratch: wgpu::BufferSlice<'a>) -> Self {
        self.set(Slot::SCRATCH, scratch)
    }

    /// Sets the bind group of a plan that was made [with a layout](super::Context::plan_with_callback_layout)
    /// for its callbacks.
    pub fn callback_group(self, group: &'a wgpu::BindGroup) -> Self {
        Self { callback_group: Some(group), ..self }
    }

    /// Sets the dynamic offsets of that group, one for each binding that has one.
    pub fn callback_offsets(self, offsets: &'a [wgpu::DynamicOffset]) -> Self {
        Self { callback_offsets: offsets, ..self }
    }

    pub(super) fn set(mut self, slot: Slot, operand: wgpu::BufferSlice<'a>) -> Self {
        self.arguments.set(slot, operand);
        self
    }

    /// Checks the operands, and prepares all that recording needs.
    pub fn bind(self) -> Result<BoundPlan> {
        let (job, operands) = self.arguments.finish()?;
        let plan = job.map_or_else(|| Ok(self.plan.0.clone()), |job| self.plan.0.with_job(job))?;
        let (executor, job) = (plan.executor(), plan.job());
        let views = texture_views(executor.backend(), job, &operands)?;
        let slices = operands.filter_map(|_, operand| operand.buffer());
        for (slot, slice) in slices.iter() {
            job.about(slot, |operand| executor.backend().check_buffer(slice.buffer(), operand))?;
        }
        let mut ranges = slices.map(|slice| {
            // Only whole words of a buffer can be bound.
            let (buffer, offset, word) =
                (slice.buffer(), slice.offset(), wgpu::COPY_BUFFER_ALIGNMENT);
            (
                buffer.clone(),
                offset,
                slice.size().min((buffer.size() / word * word).saturating_sub(offset)),
            )
        });
        let bytes = plan.scratch_bytes();
        if bytes > 0 && ranges[Slot::SCRATCH].is_none() {
            ranges[Slot::SCRATCH] = Some((executor.allocate(bytes, "prismfft scratch")?, 0, bytes));
        }
        let (label, group) = (
            format!("prismfft {job}"),
            self.callback_group.map(|group| (group, self.callback_offsets)),
        );
        let callback_group = group.map(|(group, offsets)| (group.clone(), offsets.to_vec()));
        let bound = BoundPlan { plan, ranges, views, launches: vec![], callback_group, label }
            .prepared()?;
        let has_callbacks = bound.plan.job().graph().callbacks().next().is_some();
        bound.backend().check_callback_group(&bound.launches, has_callbacks, group)?;
        Ok(bound)
    }
}

/// A plan with its operands, which it keeps alive. Recording creates nothing and waits for nothing.
#[derive(Clone)]
pub struct BoundPlan {
    plan: prismfft_exec::GpuPlan<Wgpu>,
    /// Each buffer, with the offset and size of its range.
    ranges: Operands<(wgpu::Buffer, u64, u64)>,
    views: Operands<BoundTexture>,
    launches: Vec<Launch>,
    callback_group: Option<(wgpu::BindGroup, Vec<wgpu::DynamicOffset>)>,
    /// What a graphics debugger shows around its dispatches.
    label: String,
}

impl BoundPlan {
    fn backend(&self) -> &Wgpu {
        self.plan.executor().backend()
    }

    fn prepared(self) -> Result<Self> {
        let regions =
            self.ranges.map(|&(ref buffer, offset, bytes)| Region { buffer, offset, bytes });
        let launches = self.plan.launches_with(
            &regions,
            Some(&|module, bindings, parameters, grid| {
                self.backend().create_launch(module, bindings, &self.views, parameters, grid)
            }),
        )?;
        Ok(Self { launches, ..self })
    }

    /// The same operands and scratch, with another value for one of a pipeline's parameters.
    ///
    /// Nothing is compiled. Each of the two keeps its own value, even when both are recorded for one
    /// submission.
    pub fn with_parameter(&self, name: &str, value: f64) -> Result<Self> {
        let plan = self.plan.with_job(self.plan.job().with_parameter(name, value)?)?;
        Self { plan, ..self.clone() }.prepared()
    }

    /// Submits it to the queue by itself.
    pub(super) fn submit(&self) -> Result<()> {
        if self.launches.is_empty() { Ok(()) } else { self.backend().dispatch(&self.launches) }
    }

    /// Records the work into an open pass, whose pipeline and bind group 0 it replaces; and
    /// bind group 1, if its callbacks have one.
    pub fn record(&self, pass: &mut wgpu::ComputePass<'_>) {
        pass.push_debug_group(&self.label);
        if let Some((group, offsets)) = &self.callback_group {
            pass.set_bind_group(backend::CALLBACK_GROUP, group, offsets);
        }
        backend::record(&self.launches, pass);
        pass.pop_debug_group();
    }

    /// Records the work as a compute pass of its own.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        let descriptor =
            wgpu::ComputePassDescriptor { label: Some("prismfft"), ..Default::default() };
        self.record(&mut encoder.begin_compute_pass(&descriptor));
    }
}

impl fmt::Debug for BoundPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BoundPlan").field(&self.label).finish()
    }
}
