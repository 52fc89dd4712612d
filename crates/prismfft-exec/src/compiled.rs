//! The code that a job runs: its own, or that of its class.

use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

use prismfft_kernel::{Launch, Program, Run};
use prismfft_plan::{Array, Error, Footprint, Member, Operands, Result, Role, Slot, Tables};
use rayon::prelude::*;

use crate::code::Code;
use crate::tuning::tuned_schedule;
use crate::{Backend, Executor, Job, Prepare, Region, Regions, in_parallel, lock};

pub(crate) struct Compiled<B: Backend> {
    pub executor: Executor<B>,
    pub code: Arc<Code<B>>,
    /// Whether it follows a tuning result.
    pub is_tuned: bool,
    /// Set if the code is that of a class.
    member: Option<MemberArguments>,
    /// The inputs that were made on the device for this member of the class, with their sizes.
    tables: Operands<(B::Buffer, u64)>,
}

/// What the kernels of a class are given, to compute one of its members.
struct MemberArguments {
    items: u64,
    /// The items in each index of the job's own batch axis.
    items_per_batch_index: u64,
    lengths: Vec<usize>,
    /// The class's parameters, which follow the job's own.
    parameters: Vec<f64>,
}

impl<B: Backend> Compiled<B> {
    /// The kernels may still have to be [compiled](Self::compile).
    pub fn for_job(executor: &Executor<B>, job: &Job) -> Result<Self> {
        let (target, choices) = executor.planning(job);
        let result = lock(&executor.shared.tuning).result(executor, job);
        if let Some(schedule) = result.as_ref().and_then(|each| tuned_schedule(executor, job, each))
        {
            let program = prismfft_kernel::lower(&schedule, &target);
            let compiled = program.and_then(|program| Self::new(executor, program));
            match compiled.and_then(|compiled| compiled.compile().map(|()| compiled)) {
                Ok(compiled) => return Ok(Self { is_tuned: true, ..compiled }),
                Err(error) => {
                    log::warn!("the tuned plan of {job} gives way to the default: {error}")
                }
            }
        }
        // A tuned job joins no class even if the default won, since its own kernels were the ones timed.
        let untuned = job.transform().zip(job.problem()).filter(|_| result.is_none());
        let member = untuned.and_then(|(transform, problem)| match choices.either_direction {
            true => Member::of_either_direction(transform),
            false => Member::of(transform, problem),
        });
        match member.map(|member| Self::for_member(executor, job, member)) {
            // The class may be past a limit that its member is not.
            None | Some(Err(Error::Limit { .. })) => {
                Ok(Self::of(executor, Code::of_graph(executor, job.graph(), &target, &choices)?))
            }
            Some(outcome) => outcome,
        }
    }

    pub fn new(executor: &Executor<B>, program: Program) -> Result<Self> {
        Ok(Self::of(executor, Arc::new(Code::new(executor, program)?)))
    }

    fn of(executor: &Executor<B>, code: Arc<Code<B>>) -> Self {
        let (executor, tables) = (executor.clone(), Operands::default());
        Self { executor, code, is_tuned: false, member: None, tables }
    }

    fn for_member(executor: &Executor<B>, job: &Job, member: Member) -> Result<Self> {
        let Member { graph, batch, lengths, parameters, tables } = member;
        let graphs = Vec::from_iter(tables.iter().map(|each| &each.graph).chain([&graph]));
        let codes = executor.shared.classes.get(executor, job, &graphs)?;
        let mut compiled = Self::of(executor, codes[tables.len()].clone());
        if !tables.is_empty() && !codes.iter().all(|code| code.is_compiled()) {
            // The tables' kernels are needed at once, and the others may as well be compiled beside them.
            in_parallel(|| codes.par_iter().try_for_each(|code| code.compile(executor)))??;
        }
        let made =
            zip(&tables, &codes).map(|(tables, code)| compute_tables(executor, tables, code));
        let made = made.collect::<Result<Vec<_>>>()?;
        // Input 0 is the transform's own.
        compiled.tables =
            zip((1..).map(|n| Role::Input.slot(n)), made.into_iter().flatten()).collect();

        let Program { items, items_per_batch_index, .. } = *compiled.program();
        let items = batch.map_or(items, |batch| batch as u64 * items_per_batch_index);
        let indices = job.problem().and_then(|problem| problem.batch()).unwrap_or(1);
        let items_per_batch_index = items / indices.max(1) as u64;
        compiled.member =
            Some(MemberArguments { items, items_per_batch_index, lengths, parameters });
        Ok(compiled)
    }

    /// Compiles the kernels, or waits for the thread that is doing so.
    pub fn compile(&self) -> Result<()> {
        self.code.compile(&self.executor)
    }

    pub fn program(&self) -> &Program {
        &self.code.program
    }

    /// Whether the code is that of a class of transforms.
    pub fn is_shared(&self) -> bool {
        self.member.is_some()
    }

    /// Kernels and tables that other plans share count in full.
    pub fn held_bytes(&self) -> u64 {
        self.code.held_bytes() + self.tables.iter().map(|(_, (_, bytes))| bytes).sum::<u64>()
    }

    /// The items that a job computes.
    pub fn items(&self, job: &Job) -> u64 {
        let (all, per_index) = match &self.member {
            Some(member) => (member.items, member.items_per_batch_index),
            None => (self.program().items, self.program().items_per_batch_index),
        };
        job.items(all, per_index)
    }

    fn lengths<'a>(&'a self, job: &'a Job) -> &'a [usize] {
        self.member.as_ref().map_or(job.lengths(), |member| &member.lengths)
    }

    /// The footprint of a slot that each run is given.
    pub fn footprint(&self, job: &Job, slot: Slot) -> Option<Footprint> {
        self.program().footprint(slot, self.lengths(job)).filter(|_| self.tables[slot].is_none())
    }

    /// Fails if one item needs more scratch than the job allows.
    pub fn check_scratch_limit(&self, job: &Job) -> Result<()> {
        let needed = self.scratch_bytes(job, self.items(job).min(1));
        Error::check_limit(
            "bytes of scratch for one item",
            needed.into(),
            job.scratch_limit().into(),
        )
    }

    /// The scratch that the launches for this many items use.
    pub fn scratch_bytes(&self, job: &Job, items: u64) -> u64 {
        self.program().scratch_bytes(items, self.scratch_limit(job), self.lengths(job))
    }

    fn scratch_limit(&self, job: &Job) -> u64 {
        job.scratch_limit().min(self.executor.max_buffer_bytes())
    }

    fn with_tables<'a>(&'a self, regions: &Regions<'a, B>) -> Regions<'a, B> {
        let mut all = regions.clone();
        all.extend(self.tables.iter().map(|(slot, table)| (slot, whole(table))));
        all
    }

    /// The launches for some items of the batch. Each slot's region starts with the first of those.
    pub fn list(
        &self,
        job: &Job,
        regions: &Regions<'_, B>,
        items: Range<u64>,
    ) -> Result<Vec<Launch>> {
        let of_class = self.member.iter().flat_map(|member| &member.parameters);
        let mut list = self.program().launches(&Run {
            items,
            starts: &self.with_tables(regions).map(|region| region.offset),
            scratch_limit: self.scratch_limit(job),
            parameters: &Vec::from_iter(job.parameters()?.iter().chain(of_class).copied()),
            lengths: self.lengths(job),
        })?;
        // Equal lists let the pieces of a host array reuse the launches that were prepared for the last.
        self.code.canonicalise(&self.executor, &mut list).map(|()| list)
    }

    /// Has the backend prepare each launch of a list, or `prepare` in its place.
    pub fn prepare(
        &self,
        list: &[Launch],
        regions: &Regions<'_, B>,
        prepare: Option<&Prepare<'_, B>>,
    ) -> Result<Vec<B::Launch>> {
        self.code.prepare(&self.executor, list, &self.with_tables(regions), prepare)
    }
}

fn whole<Buffer>((buffer, bytes): &(Buffer, u64)) -> Region<'_, Buffer> {
    Region { buffer, offset: 0, bytes: *bytes }
}

/// Runs a graph that makes tables, and returns those with their sizes.
fn compute_tables<B: Backend>(
    executor: &Executor<B>,
    Tables { graph, lengths, parameters }: &Tables,
    code: &Code<B>,
) -> Result<Vec<(B::Buffer, u64)>> {
    let allocate = |array: &Array| {
        let bytes = (array.count() * array.element_bytes()) as u64;
        Ok((executor.allocate(bytes, "prismfft tables")?, bytes))
    };
    let tables =
        graph.outputs.iter().map(|each| allocate(&each.array)).collect::<Result<Vec<_>>>()?;
    let (items, scratch_limit) = (code.program.items, executor.max_buffer_bytes());
    let bytes = code.program.scratch_bytes(items, scratch_limit, lengths);
    let scratch = executor.borrow_buffer(bytes)?;
    let mut regions =
        Operands::from_iter(zip((0..).map(|n| Role::Output.slot(n)), tables.iter().map(whole)));
    regions[Slot::SCRATCH] = Some(Region { buffer: &scratch.memory, offset: 0, bytes });

    let starts = &regions.map(|region| region.offset);
    let list = code.program.launches(&Run {
        items: 0..items,
        starts,
        scratch_limit,
        parameters,
        lengths,
    })?;
    executor.backend().dispatch(&code.prepare(executor, &list, &regions, None)?)?;
    drop(regions);
    executor.shared.buffers.give(scratch);
    executor.backend().publish().map(|()| tables)
}
