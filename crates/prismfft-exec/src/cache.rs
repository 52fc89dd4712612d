//! The kernels and tables that a device's plans share.
//!
//! No cache is locked while an entry is made, so that threads compile side by side.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use prismfft_kernel::ir::{Kernel, Scalar};
use prismfft_kernel::table_bytes;
use prismfft_plan::{Choices, Graph, Result, Table, Target};
use rayon::prelude::*;

use crate::code::Code;
use crate::{Backend, Executor, Job, Recent, check_host_memory, in_parallel, lock};

/// Kernels outlive their plans, since a compile takes up to a second.
const CACHED_KERNEL_BYTES: u64 = 64 << 20;

/// The code of a class is kept after its last plan only up to this size. Beyond it, most is tables,
/// which would push several other classes out of the cache.
const MAX_KEPT_CLASS_BYTES: u64 = CACHED_KERNEL_BYTES / 4;

/// A driver does not tell what a kernel takes, so each counts for at least this: 128 may be kept.
const MIN_KERNEL_BYTES: u64 = 512 << 10;

/// An estimate of what one operation takes, in our copies of a kernel and in the driver's code.
const BYTES_PER_OPERATION: u64 = 256;

/// A compiler ends the process if an allocation fails, so this much must be free before it starts.
/// Lavapipe's takes about half of it for a large kernel. A browser's is in another process.
const COMPILER_BYTES: u64 = if cfg!(target_family = "wasm") { 0 } else { 24 << 20 };

/// About the memory that a compiled kernel holds.
pub(crate) fn module_bytes<B: Backend>(kernel: &Kernel) -> u64 {
    let code = (kernel.all_ops().count() as u64 * BYTES_PER_OPERATION).max(MIN_KERNEL_BYTES);
    code + if B::MODULES_HOLD_TABLES { table_bytes_of(kernel) } else { 0 }
}

/// The size of a kernel's tables.
pub(crate) fn table_bytes_of(kernel: &Kernel) -> u64 {
    kernel.memories.iter().filter_map(|memory| memory.table_bytes()).sum()
}

/// The most recently planned kernels.
pub(crate) struct ModuleCache<B: Backend>(Mutex<Recent<Kernel, Arc<B::Module>>>);

impl<B: Backend> ModuleCache<B> {
    pub fn new() -> Self {
        Self(Mutex::new(Recent::new(CACHED_KERNEL_BYTES)))
    }

    pub fn get(&self, executor: &Executor<B>, kernel: &Kernel) -> Result<Arc<B::Module>> {
        if let Some(module) = lock(&self.0).get(kernel) {
            return Ok(module.clone());
        }
        check_host_memory(COMPILER_BYTES)?;
        let module = Arc::new(executor.retry_without_caches(|backend| backend.compile(kernel))?);
        let bytes = module_bytes::<B>(kernel);
        let _evicted = lock(&self.0).insert(kernel.clone(), module.clone(), bytes);
        Ok(module)
    }

    pub fn clear(&self) {
        let _evicted = lock(&self.0).take();
    }
}

/// The code of the most recently planned classes of shapes, so that a new member of one is not even
/// scheduled.
pub(crate) struct ClassCache<B: Backend>(Mutex<Recent<(Graph, Choices), Class<B>>>);

struct Class<B: Backend> {
    /// Handles to one device may plan for different targets.
    target: Target,
    code: Weak<Code<B>>,
    /// Without this, the code goes with its last plan.
    _kept: Option<Arc<Code<B>>>,
}

impl<B: Backend> ClassCache<B> {
    pub fn new() -> Self {
        Self(Mutex::new(Recent::new(CACHED_KERNEL_BYTES)))
    }

    /// The code of some graphs, as a job would be planned. It may not be compiled yet.
    pub fn get(
        &self,
        executor: &Executor<B>,
        job: &Job,
        graphs: &[&Graph],
    ) -> Result<Vec<Arc<Code<B>>>> {
        let (target, choices) = executor.planning(job);
        // A class is planned for a huge batch, but most members are too small to gain from wavefronts.
        let choices = Choices { wavefronts: choices.wavefronts.or(Some(false)), ..choices };
        let known = |&graph: &&Graph| {
            let mut classes = lock(&self.0);
            classes
                .get(&(graph.clone(), choices))
                .filter(|class| class.target == target)?
                .code
                .upgrade()
        };
        let make = |&graph: &&Graph| {
            let code = Code::of_graph(executor, graph, &target, &choices)?;
            let bytes = code.held_bytes();
            // A class of only one transform and its inverse is not worth keeping beyond their plans.
            let is_kept = !choices.either_direction && bytes <= MAX_KEPT_CLASS_BYTES;
            let (weak, _kept) = (Arc::downgrade(&code), is_kept.then(|| code.clone()));
            let class = Class { target: target.clone(), code: weak, _kept };
            let _evicted = lock(&self.0).insert((graph.clone(), choices), class, bytes);
            Ok(code)
        };
        let each = |graph| known(graph).map_or_else(|| make(graph), Ok);
        let all_known = graphs.iter().map(known).collect::<Option<_>>();
        all_known.map_or_else(|| in_parallel(|| graphs.par_iter().map(each).collect())?, Ok)
    }

    pub fn clear(&self) {
        let _evicted = lock(&self.0).take();
    }
}

type TablesKey = (Vec<Table>, Scalar);

/// The tables of living plans. They can be as large as the data, so they go with their last plan.
pub(crate) struct TableCache<B: Backend>(Mutex<HashMap<TablesKey, Weak<B::Buffer>>>);

impl<B: Backend> TableCache<B> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get(
        &self,
        executor: &Executor<B>,
        tables: &[Table],
        scalar: Scalar,
    ) -> Result<Arc<B::Buffer>> {
        let key = (tables.to_vec(), scalar);
        if let Some(buffer) = lock(&self.0).get(&key).and_then(Weak::upgrade) {
            return Ok(buffer);
        }
        let made = executor.allocate_constant(&table_bytes(tables, scalar), "prismfft tables")?;
        let mut cache = lock(&self.0);
        cache.retain(|_, buffer| buffer.strong_count() > 0);
        let entry = cache.entry(key).or_default();
        let buffer = entry.upgrade().unwrap_or_else(|| Arc::new(made));
        *entry = Arc::downgrade(&buffer);
        Ok(buffer)
    }
}
