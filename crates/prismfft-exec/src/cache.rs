//! The kernels and tables that a device's plans share.
//!
//! Neither cache is locked while an entry is made, so that threads compile side by side.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::{Arc, Mutex, Weak};

use lru::LruCache;
use prismfft_kernel::ir::{Kernel, Scalar};
use prismfft_kernel::table_bytes;
use prismfft_plan::{Result, Table};

use crate::{Backend, Executor, lock};

/// Kernels outlive their plans, since a compile takes up to a second. Each holds some 100 KiB.
const CACHED_KERNELS: NonZero<usize> = NonZero::new(128).unwrap();

/// The most recently planned kernels.
pub(crate) struct Modules<B: Backend>(Mutex<LruCache<Kernel, Arc<B::Module>>>);

impl<B: Backend> Modules<B> {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::new(CACHED_KERNELS)))
    }

    pub fn get(&self, executor: &Executor<B>, kernel: &Kernel) -> Result<Arc<B::Module>> {
        if let Some(module) = lock(&self.0).get(kernel) {
            return Ok(module.clone());
        }
        let module = Arc::new(executor.with_room(|backend| backend.compile(kernel))?);
        Ok(lock(&self.0).get_or_insert(kernel.clone(), || module).clone())
    }
}

type TablesKey = (Vec<Table>, Scalar);

/// The tables of living plans. They can be as large as the data, so they go with their last plan.
pub(crate) struct Tables<B: Backend>(Mutex<HashMap<TablesKey, Weak<B::Buffer>>>);

impl<B: Backend> Tables<B> {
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
