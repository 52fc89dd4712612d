//! Blocking work as a future that needs no runtime.

use prismfft_plan::Result;

/// Starts `work` at once, on a thread of its own. Dropping the future leaves it to finish unheard.
#[cfg(not(target_family = "wasm"))]
pub fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> impl Future<Output = Result<T>> + Send + 'static {
    let failed = |cause: String| prismfft_plan::Error::Backend {
        message: format!("a background thread failed: {cause}"),
    };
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
