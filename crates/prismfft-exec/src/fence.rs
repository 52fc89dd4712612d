//! Waiting for the device, with or without blocking.

use std::pin::Pin;
use std::thread;

use futures_channel::oneshot;
use prismfft_plan::{Error, Result};

/// A point in a device's queue. Dropping it without waiting is harmless.
#[must_use]
pub struct Fence {
    wait: Option<Box<dyn FnOnce() -> Result<()> + Send>>,
    outcome: Option<Pin<Box<dyn Future<Output = Result<()>> + Send>>>,
}

/// How to wait for a [`Fence`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiting {
    /// On the calling thread, which is quickest for a caller that blocks anyway.
    Block,
    /// Without ever blocking the calling thread.
    Yield,
}

impl Fence {
    /// A fence that has already passed.
    pub fn passed() -> Self {
        Self { wait: None, outcome: None }
    }

    /// A fence that has passed when `wait` returns. It may be called on any thread, or never.
    pub fn blocking(wait: impl FnOnce() -> Result<()> + Send + 'static) -> Self {
        Self { wait: Some(Box::new(wait)), outcome: None }
    }

    /// Also waits for `outcome`, such as the call of a callback.
    pub fn and(self, outcome: impl Future<Output = Result<()>> + Send + 'static) -> Self {
        Self { outcome: Some(Box::pin(outcome)), ..self }
    }

    /// Waits until the fence has passed.
    pub async fn wait(self, waiting: Waiting) -> Result<()> {
        if let Some(wait) = self.wait {
            waiting.run(wait).await??;
        }
        match self.outcome {
            Some(outcome) => outcome.await,
            None => Ok(()),
        }
    }
}

impl Waiting {
    /// Calls a function that blocks: here, or on a thread of its own.
    async fn run<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        if self == Self::Block {
            return Ok(work());
        }
        let failed = |cause: &dyn std::error::Error| Error::Backend {
            message: format!("the thread that waits for the device failed: {cause}"),
        };
        let (sender, receiver) = oneshot::channel();
        let waiter = thread::Builder::new().name("prismfft wait".into());
        waiter.spawn(move || drop(sender.send(work()))).map_err(|cause| failed(&cause))?;
        receiver.await.map_err(|cause| failed(&cause))
    }
}
