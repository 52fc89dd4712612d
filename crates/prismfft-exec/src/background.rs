//! Blocking work as a future that needs no runtime, and the reverse.

use std::pin::pin;
use std::sync::OnceLock;
use std::task::{Context, Poll, Waker};

use prismfft_plan::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Threads that only sleep while a device works, beyond one for each core.
const SLEEPERS: usize = 8;

/// Threads that last as long as the process, since a wgpu device keeps a record of every thread
/// that has ever used it.
#[derive(Clone, Copy, Debug)]
pub enum Threads {
    /// For planning, which takes long and so must not hold up a wait.
    Planning,
    /// For feeding devices and waiting for them.
    Waiting,
}

impl Threads {
    /// They start on the first call.
    pub fn pool(self) -> Result<&'static ThreadPool> {
        static POOLS: [OnceLock<ThreadPool>; 2] = [const { OnceLock::new() }; 2];
        let cell = &POOLS[self as usize];
        if let Some(pool) = cell.get() {
            return Ok(pool);
        }
        let sleepers = if matches!(self, Self::Waiting) { SLEEPERS } else { 0 };
        let builder = ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads() + sleepers)
            .thread_name(|_| "prismfft".into())
            // Whoever waits for the work learns of a panic, so it need not end the process.
            .panic_handler(drop);
        builder.build().map(|pool| cell.get_or_init(|| pool)).map_err(failed)
    }

    /// Starts `work` on one of them. If the future is dropped first, the work is left out, and if
    /// later, it finishes unheard.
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
            receiver.await.map_err(failed)?
        }
    }

    /// Does `work` at once. A page has no threads, but nothing that it calls blocks: the browser
    /// compiles and waits in a process of its own.
    #[cfg(target_family = "wasm")]
    pub fn start<T>(self, work: impl FnOnce() -> Result<T>) -> std::future::Ready<Result<T>> {
        std::future::ready(work())
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Backend { message: format!("a background thread failed: {cause}") }
}

/// Waits for a future on this thread. A page cannot wait, so there it must be ready at once.
pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    if !cfg!(target_family = "wasm") {
        return pollster::block_on(future);
    }
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => Err(Error::WouldBlock),
    }
}
