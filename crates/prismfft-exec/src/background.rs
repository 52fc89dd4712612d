//! Blocking work as a future that needs no runtime, and the reverse.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use prismfft_plan::{Error, Result};

/// Starts `work` at once, on a thread of its own. Dropping the future leaves it to finish unheard.
#[cfg(not(target_family = "wasm"))]
pub fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> impl Future<Output = Result<T>> + Send + 'static {
    let failed =
        |cause: String| Error::Backend { message: format!("a background thread failed: {cause}") };
    let (sender, receiver) = futures_channel::oneshot::channel();
    let thread = std::thread::Builder::new().name("prismfft".into());
    let started = thread.spawn(move || drop(sender.send(work())));
    async move {
        started.map_err(|cause| failed(cause.to_string()))?;
        receiver.await.map_err(|cause| failed(cause.to_string()))?
    }
}

/// Does `work` at once. A page has no threads, but nothing that it calls blocks: the browser
/// compiles and waits in a process of its own.
#[cfg(target_family = "wasm")]
pub fn in_background<T>(work: impl FnOnce() -> Result<T>) -> std::future::Ready<Result<T>> {
    std::future::ready(work())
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
