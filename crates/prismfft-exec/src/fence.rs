//! Waiting for the device, with or without blocking.

use std::pin::Pin;

use prismfft_plan::Result;

use crate::Threads;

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
        let Self { wait, outcome: earlier } = self;
        let both = async {
            if let Some(earlier) = earlier {
                earlier.await?;
            }
            outcome.await
        };
        Self { wait, outcome: Some(Box::pin(both)) }
    }

    /// Waits until the fence has passed.
    pub async fn wait(self, waiting: Waiting) -> Result<()> {
        if let Some(wait) = self.wait {
            match waiting {
                Waiting::Block => wait()?,
                Waiting::Yield => Threads::Waiting.start(wait).await?,
            }
        }
        match self.outcome {
            Some(outcome) => outcome.await,
            None => Ok(()),
        }
    }
}
