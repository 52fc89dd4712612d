//! A program with its kernels compiled, and its tables and constants on the device.

use std::ops::Range;
use std::sync::Arc;

use prismfft_kernel::ir::{Kernel, Memory, Op, Space};
use prismfft_kernel::{BoundRange, Launch, Program, Run, factor_bytes};
use prismfft_plan::{Error, Operands, Result, Role, Slot, Table};
use rayon::prelude::*;

use crate::cache::{module_bytes, table_bytes_of};
use crate::tuning::tuned_schedule;
use crate::{
    Backend, Binding, Executor, Job, Prepare, Region, Regions, check_host_memory, in_parallel,
};

pub(crate) struct Compiled<B: Backend> {
    pub executor: Executor<B>,
    pub program: Program,
    /// Whether it follows a tuning result.
    pub is_tuned: bool,
    /// One for each of the program's dispatches.
    passes: Vec<Pass<B>>,
    constants: Operands<B::Buffer>,
}

struct Pass<B: Backend> {
    module: Arc<B::Module>,
    /// For each of the kernel's memories, the tables that it holds.
    tables: Vec<Option<Arc<B::Buffer>>>,
    /// Whether it matters to the kernel where in the batch its items lie.
    counts_items: bool,
}

impl<B: Backend> Compiled<B> {
    pub fn for_job(executor: &Executor<B>, job: &Job) -> Result<Self> {
        let (target, choices) = executor.planning(job);
        if let Some(schedule) = tuned_schedule(executor, job) {
            let program = prismfft_kernel::lower(&schedule, &target);
            match program.and_then(|program| Self::new(executor, program)) {
                Ok(compiled) => return Ok(Self { is_tuned: true, ..compiled }),
                Err(error) => {
                    log::warn!("the tuned plan of {job} gives way to the default: {error}")
                }
            }
        }
        Self::new(executor, prismfft_kernel::program(job.graph(), &target, &choices)?)
    }

    /// Compiles all kernels side by side, once it is clear that the device can hold one item.
    pub fn new(executor: &Executor<B>, program: Program) -> Result<Self> {
        let one = program.items.min(1);
        program
            .footprints
            .iter()
            .try_for_each(|(_, each)| executor.check_buffer_size(each.span(one)))?;
        executor.check_buffer_size(program.scratch_bytes(one, u64::MAX))?;
        let mut host_bytes = 0;
        for memory in program.dispatches.iter().flat_map(|dispatch| &dispatch.kernel.memories) {
            memory.table_bytes().map_or(Ok(()), |bytes| executor.check_buffer_size(bytes))?;
            if let Space::Tables(tables) = &memory.space {
                host_bytes += tables.iter().map(Table::host_bytes).sum::<u64>();
            }
        }
        check_host_memory(host_bytes)?;
        let passes = program.dispatches.par_iter().map(|each| Pass::new(executor, &each.kernel));
        let passes = in_parallel(|| passes.collect::<Result<_>>())??;
        let constants = constant_slots(&program).map(|slot| {
            let bytes = factor_bytes(&program.constants[slot.number], program.precision);
            Ok((slot, executor.allocate_constant(&bytes, "prismfft factors")?))
        });
        let constants = constants.collect::<Result<_>>()?;
        Ok(Self { executor: executor.clone(), program, is_tuned: false, passes, constants })
    }

    /// Kernels and tables that other plans share count in full.
    pub fn held_bytes(&self) -> u64 {
        let Program { dispatches, footprints, items, .. } = &self.program;
        let constants = constant_slots(&self.program)
            .flat_map(|slot| footprints[slot])
            .map(|each| each.span(*items));
        let kernels = dispatches.iter().map(|dispatch| &dispatch.kernel);
        kernels
            .map(|kernel| module_bytes::<B>(kernel) + table_bytes_of(kernel))
            .chain(constants)
            .sum()
    }

    /// The items that a job computes.
    pub fn items(&self, job: &Job) -> u64 {
        let Program { items, items_per_batch_index, .. } = self.program;
        job.shortened_batch().map_or(items, |batch| items.min(batch as u64 * items_per_batch_index))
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
        self.program.scratch_bytes(items, self.scratch_room(job))
    }

    fn scratch_room(&self, job: &Job) -> u64 {
        job.scratch_limit().min(self.executor.max_buffer_bytes())
    }

    /// The launches for some items of the batch, of which the first starts each slot's region.
    pub fn list(
        &self,
        job: &Job,
        regions: &Regions<'_, B>,
        items: Range<u64>,
    ) -> Result<Vec<Launch>> {
        let (starts, parameters) = (&regions.map(|region| region.offset), &job.parameters()?);
        let mut list = self.program.launches(&Run {
            items,
            starts,
            scratch_limit: self.scratch_room(job),
            parameters,
            lengths: job.lengths(),
        })?;
        // The pieces of a host array then have equal lists, and share what is prepared from them.
        for launch in list.iter_mut().filter(|launch| !self.passes[launch.dispatch].counts_items) {
            launch.parameters.first_item = 0;
        }
        Ok(list)
    }

    /// Has the backend prepare each launch of a list, or `prepare` in its place.
    pub fn prepare(
        &self,
        list: &[Launch],
        regions: &Regions<'_, B>,
        prepare: Option<&Prepare<'_, B>>,
    ) -> Result<Vec<B::Launch>> {
        let prepared = |Launch { dispatch, grid, parameters, ranges }: &Launch| {
            let (pass, memories) =
                (&self.passes[*dispatch], &self.program.dispatches[*dispatch].kernel.memories);
            let binding = |&BoundRange { memory, slot, ref bytes }: &BoundRange| {
                let given = slot.and_then(|slot| regions[slot]);
                let own = slot
                    .map_or(pass.tables[memory].as_deref(), |slot| self.constants[slot].as_ref());
                let buffer =
                    own.or(given.map(|region| region.buffer)).expect("the list has a start for it");
                // An array that all items share may be shorter for a shorter batch.
                let end = given.map_or(bytes.end, |region| {
                    bytes.end.min((region.offset + region.bytes).next_multiple_of(4))
                });
                Binding {
                    memory: &memories[memory],
                    region: Region { buffer, offset: bytes.start, bytes: end - bytes.start },
                }
            };
            let bindings = Vec::from_iter(ranges.iter().map(binding));
            match prepare {
                Some(prepare) => prepare(&pass.module, &bindings, parameters, *grid),
                None => self.executor.backend().prepare(&pass.module, &bindings, parameters, *grid),
            }
        };
        list.iter().map(prepared).collect()
    }
}

fn constant_slots(program: &Program) -> impl Iterator<Item = Slot> {
    program.footprints.iter().map(|(slot, _)| slot).filter(|slot| slot.role == Role::Constant)
}

impl<B: Backend> Pass<B> {
    fn new(executor: &Executor<B>, kernel: &Kernel) -> Result<Self> {
        let shared = &executor.shared;
        let upload = |memory: &Memory| match &memory.space {
            Space::Tables(tables) => shared.tables.get(executor, tables, memory.scalar).map(Some),
            _ => Ok(None),
        };
        let (module, tables) = rayon::join(
            || shared.modules.get(executor, kernel),
            || kernel.memories.iter().map(upload).collect::<Result<_>>(),
        );
        Ok(Self {
            tables: tables?,
            module: module?,
            counts_items: kernel.ops.contains(&Op::FirstItem),
        })
    }
}
