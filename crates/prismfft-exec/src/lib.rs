//! Internals of prismfft: the executor and the backend trait. Depend on `prismfft` instead.
//!
//! An [`Executor`] wraps a [`Backend`] with caches and pools. A [`Job`] says what to compute, and a
//! [`GpuPlan`] is a job compiled on an executor: it checks operands, carries out its program's
//! launches, and moves host arrays through the device in pieces.
//!
//! | word | meaning |
//! |---|---|
//! | item | The smallest part of a batch that can be computed by itself. |
//! | piece | Consecutive items that go through the device together. |
//! | footprint | The bytes that an item takes in an array, and the distance to the next item. |
//! | class | Transforms that differ only in sizes, and share kernels that take those as arguments. |
//! | staging | Host memory that the device can copy to and from directly. |

// Only the calls into the C library are exempt.
#![deny(unsafe_code)]

mod backend;
mod background;
mod cache;
mod code;
mod compiled;
mod copy;
mod executor;
mod fence;
pub mod files;
mod host;
mod interpreter;
mod per_process;
mod plan;
mod pool;
mod recent;
mod reclaim;
pub mod tuning;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use backend::{Backend, Binding, Direction, Prepare, Region, Regions};
pub use background::{Threads, block_on, for_each_in_parallel, in_parallel};
pub use copy::copy_program;
pub use executor::{Adapter, Executor, GRANULE};
pub use fence::{Fence, Waiting};
pub use files::Output;
pub use host::{HostArrays, PARALLEL_COPY_BYTES, check_host_memory, copy_bytes, zeroed};
pub use interpreter::Interpreter;
pub use per_process::PerProcess;
pub use plan::GpuPlan;
pub use pool::{Pool, Pooled};
pub use prismfft_plan::{Capacity, Job};
pub use recent::Recent;
pub use reclaim::{Cache, LastResort, clear_caches, register_last_resort, registered};

/// Locks a cache or a pool. A panic elsewhere cannot leave one in a state that matters.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
