//! Internals of prismfft: the executor and the backend trait. Depend on `prismfft` instead.
//!
//! An [`Executor`] wraps a [`Backend`] with caches and pools. A [`Job`] says what to compute, and a
//! [`Plan`] is a job compiled on an executor: it checks operands, carries out its program's
//! launches, and moves host arrays through the device in pieces.

mod backend;
mod background;
mod cache;
mod code;
mod compiled;
mod copy;
mod executor;
mod fence;
mod files;
mod host;
mod interpreter;
mod kernel_cache;
mod per_process;
mod plan;
mod pool;
mod recent;
mod reclaim;
pub mod tuning;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use backend::{Backend, Binding, Direction, Prepare, Region, Regions};
pub use background::{Threads, block_on, for_each_share, in_parallel};
pub use copy::copy_program;
pub use executor::{Adapter, Executor, GRANULE};
pub use fence::{Fence, Waiting};
pub use files::Output;
pub use host::{HostArrays, PARALLEL_COPY_BYTES, check_host_memory, copy_bytes, zeroed};
pub use interpreter::Interpreter;
pub use kernel_cache::KernelCache;
pub use per_process::PerProcess;
pub use plan::Plan;
pub use pool::{Pool, Pooled};
pub use prismfft_plan::{Capacity, Job};
pub use recent::Recent;
pub use reclaim::{Cache, clear_caches, registered};

/// Locks a cache or a pool. A panic elsewhere cannot leave one in a state that matters.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
