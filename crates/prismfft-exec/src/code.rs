//! A program with its kernels compiled, and its tables and constants on the device.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use prismfft_kernel::ir::{Kernel, Memory, Op, Space};
use prismfft_kernel::{BoundRange, Launch, Program, factor_bytes, lower_launch};
use prismfft_plan::{Choices, Graph, Operands, Result, Role, Slot, Table, Target};
use rayon::prelude::*;

use crate::cache::{module_bytes, table_bytes_of};
use crate::{
    Backend, Binding, Executor, Prepare, Region, Regions, check_host_memory, in_parallel, lock,
};

pub(crate) struct Code<B: Backend> {
    pub program: Program,
    loaded: OnceLock<Loaded<B>>,
    loading: Mutex<()>,
}

struct Loaded<B: Backend> {
    /// One for each of the program's dispatches.
    kernels: Vec<LoadedKernel<B>>,
    constants: Operands<B::Buffer>,
}

struct LoadedKernel<B: Backend> {
    module: Arc<B::Module>,
    /// The same kernel with more memories declared as writable: see [`Backend::TRACKS_BUFFERS`].
    variants: Mutex<HashMap<Vec<usize>, Arc<B::Module>>>,
    /// For each of the kernel's memories, the tables that it holds.
    tables: Vec<Option<Arc<B::Buffer>>>,
    /// Whether the kernel reads the number that its first item has in the whole batch.
    reads_first_item: bool,
}

impl<B: Backend> Code<B> {
    /// Schedules a graph, and lowers its passes side by side.
    pub fn of_graph(
        executor: &Executor<B>,
        graph: &Graph,
        target: &Target,
        choices: &Choices,
    ) -> Result<Arc<Self>> {
        let schedule = prismfft_plan::schedule(graph, target, choices)?;
        let lower = |passes: &Range<usize>| lower_launch(&schedule, passes.start, target);
        let dispatches = match &schedule.launches()[..] {
            [only] => lower(only)?,
            all => in_parallel(|| all.par_iter().map(lower).collect::<Result<Vec<_>>>())??.concat(),
        };
        Self::new(executor, Program::new(&schedule, dispatches, target)).map(Arc::new)
    }

    /// Fails unless the device can hold one item. Nothing is compiled yet.
    pub fn new(executor: &Executor<B>, program: Program) -> Result<Self> {
        let one = program.items.min(1);
        let mut arrays = program.footprints.iter();
        arrays.try_for_each(|(_, each)| executor.check_buffer_size(each.span(one)))?;
        drop(arrays);
        executor.check_buffer_size(program.scratch_bytes(one, u64::MAX, &[]))?;
        let mut tables = memories(&program).filter_map(Memory::table_bytes);
        tables.try_for_each(|bytes| executor.check_buffer_size(bytes))?;
        drop(tables);
        Ok(Self { program, loaded: OnceLock::new(), loading: Mutex::default() })
    }

    /// Compiles it, or waits for the thread that is doing so.
    pub fn compile(&self, executor: &Executor<B>) -> Result<()> {
        self.loaded(executor).map(drop)
    }

    pub fn is_compiled(&self) -> bool {
        self.loaded.get().is_some()
    }

    /// After a failure, the next call tries again.
    fn loaded(&self, executor: &Executor<B>) -> Result<&Loaded<B>> {
        // A thread of a pool must not wait, since it may be among those that do the compiling.
        let may_wait = !self.is_compiled() && rayon::current_thread_index().is_none();
        let _turn = may_wait.then(|| lock(&self.loading));
        match self.loaded.get() {
            Some(loaded) => Ok(loaded),
            None => Loaded::new(executor, &self.program).map(|new| self.loaded.get_or_init(|| new)),
        }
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

    /// Zeroes `first_item` where a kernel does not read it, so that equal pieces have equal launches.
    pub fn canonicalise(&self, executor: &Executor<B>, list: &mut [Launch]) -> Result<()> {
        let kernels = &self.loaded(executor)?.kernels;
        for launch in list.iter_mut().filter(|launch| !kernels[launch.dispatch].reads_first_item) {
            launch.parameters.first_item = 0;
        }
        Ok(())
    }

    /// Has the backend prepare each launch of a list, or `prepare` in its place.
    pub fn prepare(
        &self,
        executor: &Executor<B>,
        list: &[Launch],
        regions: &Regions<'_, B>,
        prepare: Option<&Prepare<'_, B>>,
    ) -> Result<Vec<B::Launch>> {
        let Loaded { kernels, constants } = self.loaded(executor)?;
        let prepared = |launch @ Launch { dispatch, grid, parameters, ranges }: &Launch| {
            let (loaded, kernel) =
                (&kernels[*dispatch], &self.program.dispatches[*dispatch].kernel);
            let share_buffer = |a: Slot, b: Slot| {
                B::TRACKS_BUFFERS
                    && regions[a].zip(regions[b]).is_some_and(|(a, b)| a.buffer == b.buffer)
            };
            let module =
                loaded.module(executor, kernel, launch.read_in_written(kernel, share_buffer))?;
            let binding = |&BoundRange { memory, slot, ref bytes }: &BoundRange| {
                let given = slot.and_then(|slot| regions[slot]);
                let held =
                    slot.map_or(loaded.tables[memory].as_deref(), |slot| constants[slot].as_ref());
                let buffer = held
                    .or(given.map(|region| region.buffer))
                    .expect("the list has a start for it");
                // An array that all items share may be shorter for a shorter batch. Bindings are whole words.
                let end = given.map_or(bytes.end, |region| {
                    bytes.end.min(
                        (region.offset + region.bytes).next_multiple_of(size_of::<u32>() as u64),
                    )
                });
                Binding {
                    memory: &kernel.memories[memory],
                    region: Region { buffer, offset: bytes.start, bytes: end - bytes.start },
                }
            };
            let bindings = Vec::from_iter(ranges.iter().map(binding));
            match prepare {
                Some(prepare) => prepare(&module, &bindings, parameters, *grid),
                None => executor.backend().prepare(&module, &bindings, parameters, *grid),
            }
        };
        list.iter().map(prepared).collect()
    }
}

fn constant_slots(program: &Program) -> impl Iterator<Item = Slot> {
    program.footprints.iter().map(|(slot, _)| slot).filter(|slot| slot.role == Role::Constant)
}

fn memories(program: &Program) -> impl Iterator<Item = &Memory> {
    program.dispatches.iter().flat_map(|dispatch| &dispatch.kernel.memories)
}

impl<B: Backend> Loaded<B> {
    /// Compiles all kernels side by side.
    fn new(executor: &Executor<B>, program: &Program) -> Result<Self> {
        let host_bytes = |memory: &Memory| match &memory.space {
            Space::Tables(tables) => tables.iter().map(Table::host_bytes).sum(),
            _ => 0,
        };
        check_host_memory(memories(program).map(host_bytes).sum())?;
        let kernels =
            program.dispatches.par_iter().map(|each| LoadedKernel::new(executor, &each.kernel));
        let kernels = in_parallel(|| kernels.collect::<Result<_>>())??;
        let constants = constant_slots(program).map(|slot| {
            let bytes = factor_bytes(&program.constants[slot.number], program.precision);
            Ok((slot, executor.allocate_constant(&bytes, "prismfft factors")?))
        });
        Ok(Self { kernels, constants: constants.collect::<Result<_>>()? })
    }
}

impl<B: Backend> LoadedKernel<B> {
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
            variants: Mutex::default(),
            reads_first_item: kernel.all_ops().any(|op| *op == Op::FirstItem),
        })
    }

    /// The compiled kernel, with these memories writable too.
    fn module(
        &self,
        executor: &Executor<B>,
        kernel: &Kernel,
        writable: Vec<usize>,
    ) -> Result<Arc<B::Module>> {
        if writable.is_empty() {
            return Ok(self.module.clone());
        } else if let Some(variant) = lock(&self.variants).get(&writable) {
            return Ok(variant.clone());
        }
        let variant = executor.shared.modules.get(executor, &kernel.with_writable(&writable))?;
        Ok(lock(&self.variants).entry(writable).or_insert(variant).clone())
    }
}
