//! A browser reports an error some time after the call that caused it, and goes on regardless.

use std::sync::{Arc, Mutex};

use futures_channel::oneshot;
use prismfft_exec::lock;
use prismfft_plan::Result;

use super::errors::lost;

/// The outcomes of all calls so far. The first failure fails every later fence, since what it left
/// undone would otherwise be read back as a result.
#[derive(Clone, Debug, Default)]
pub struct Outcomes {
    /// Gets the outcome of everything up to the latest call.
    latest: Arc<Mutex<Option<oneshot::Receiver<Result<()>>>>>,
}

impl Outcomes {
    /// Adds a call's outcome. The future gives that of all calls up to it, and need not be polled.
    pub fn add<F: Future<Output = Result<()>> + 'static>(
        &self,
        outcome: F,
    ) -> impl Future<Output = Result<()>> + Send + use<F> {
        let ((to_next, next), (to_caller, caller)) = (oneshot::channel(), oneshot::channel());
        let earlier = lock(&self.latest).replace(next);
        wasm_bindgen_futures::spawn_local(async move {
            let own = outcome.await.inspect_err(|error| log::error!("{error}"));
            let all = match earlier {
                Some(earlier) => earlier.await.unwrap_or(Err(lost())).and(own),
                None => own,
            };
            _ = (to_next.send(all.clone()), to_caller.send(all));
        });
        async { caller.await.unwrap_or(Err(lost())) }
    }
}
