//! Thread pools: parallel loops, blocking work as a future, and blocking on a future.
//!
//! Nothing uses rayon's global pool, which panics at every use once it has failed to start.

use std::num::NonZero;
use std::pin::pin;
use std::sync::{LazyLock, OnceLock, mpsc};
use std::task::{Context, Poll, Waker};
use std::{env, io, thread};

use prismfft_plan::{Error, Result};
use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use crate::{PerProcess, check_host_memory};

/// Waiting threads mostly sleep while a device works, so there are this many more than cores.
const EXTRA_WAITING_THREADS: usize = 8;

/// What must be free for a thread's stack and its small allocations, whose failure ends the process.
/// Each of those takes a whole page if glibc has found no room for the thread's own heap.
const THREAD_BYTES: u64 = 16 << 20;

/// Threads that last as long as the process, since a wgpu device keeps a record of every thread
/// that has ever used it.
#[derive(Clone, Copy, Debug)]
pub enum Threads {
    /// For work that its caller waits for. There is one for each core, or `RAYON_NUM_THREADS`.
    Computing,
    /// For planning, which takes long and so must not hold up a wait.
    Planning,
    /// For feeding devices and waiting for them.
    Waiting,
}

impl Threads {
    /// The number of computing threads, whether they have started or not.
    pub fn cores() -> usize {
        static CORES: LazyLock<usize> = LazyLock::new(|| {
            let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
            asked.or(thread::available_parallelism().ok()).map_or(1, NonZero::get)
        });
        *CORES
    }

    /// They start on the first call.
    pub fn pool(self) -> Result<&'static ThreadPool> {
        static POOLS: PerProcess<[OnceLock<ThreadPool>; 3]> = PerProcess::new();
        let cell = &POOLS.get()[self as usize];
        if let Some(pool) = cell.get() {
            return Ok(pool);
        }
        let count =
            Self::cores() + if matches!(self, Self::Waiting) { EXTRA_WAITING_THREADS } else { 0 };
        let builder = ThreadPoolBuilder::new()
            .num_threads(count)
            // Whoever waits for the work learns of a panic, so it need not end the process.
            .panic_handler(drop)
            .spawn_handler(spawn);
        let refused = |cause| Error::OutOfMemory {
            message: format!("the host refused to start a thread: {cause}"),
        };
        builder.build().map(|pool| cell.get_or_init(|| pool)).map_err(refused)
    }

    /// Starts `work` on one of them. If the future is dropped first, the work is skipped, and if
    /// later, it finishes and its result is dropped.
    #[cfg(not(target_family = "wasm"))]
    pub fn start<T: Send + 'static>(
        self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T>> + Send + 'static {
        let (sender, receiver) = futures_channel::oneshot::channel();
        let work = move || drop((!sender.is_canceled()).then(|| sender.send(work())));
        let started = self.pool().map(|pool| pool.spawn_fifo(work));
        async move {
            started?;
            let failed = |_| Error::Backend { message: "a background thread panicked".into() };
            receiver.await.map_err(failed)?
        }
    }

    /// Does `work` at once. A web page has no threads, but nothing that it calls blocks: the browser
    /// compiles and waits in a process of its own.
    #[cfg(target_family = "wasm")]
    pub fn start<T>(self, work: impl FnOnce() -> Result<T>) -> std::future::Ready<Result<T>> {
        std::future::ready(work())
    }
}

/// Starts a worker, and returns once it has checked the free memory itself. glibc may reserve 64 MiB
/// for each thread's heap, so the next thread's check must come after that.
fn spawn(worker: ThreadBuilder) -> io::Result<()> {
    let has_room = || check_host_memory(THREAD_BYTES).map_err(|_| io::ErrorKind::OutOfMemory);
    has_room()?;
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().name("prismfft".into()).spawn(move || {
        let room = has_room();
        if sender.send(room).is_ok() && room.is_ok() {
            worker.run();
        }
    })?;
    Ok(receiver.recv().map_err(io::Error::other)??)
}

/// Does work that calls rayon: in the pool that this thread belongs to, or else in ours.
pub fn in_parallel<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    // On a web page, rayon makes do with the calling thread.
    if cfg!(target_family = "wasm") || rayon::current_thread_index().is_some() {
        return Ok(work());
    }
    Ok(Threads::Computing.pool()?.install(work))
}

/// Works on parts in parallel, or on this thread if there is only one or no other thread starts.
pub fn for_each_in_parallel<T: Send>(mut parts: Vec<T>, work: impl Fn(T) + Sync) {
    if parts.len() < 2 || in_parallel(|| parts.par_drain(..).for_each(&work)).is_err() {
        parts.into_iter().for_each(work);
    }
}

/// Waits for a future on this thread. A web page cannot wait, so there it must be ready at once.
pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    if !cfg!(target_family = "wasm") {
        return pollster::block_on(future);
    }
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => Err(Error::WouldBlock),
    }
}
