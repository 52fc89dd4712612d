//! Turning wgpu's errors and panics into ours.

use std::error::Error as _;
use std::panic::{AssertUnwindSafe, catch_unwind};

use prismfft_plan::{Error, Result};
use wgpu::ErrorFilter;

use super::{Wgpu, wgpu};

impl Wgpu {
    /// Makes calls to wgpu such that none of their errors reaches the device's own handler.
    pub(super) fn scoped<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        self.capture(calls).map_err(|error| match error {
            Error::Backend { .. } if self.is_lost() => lost(),
            error => error,
        })
    }

    /// wgpu announces a loss only to the device's one callback, which is the application's. But
    /// every buffer of a lost device is invalid, so mapping a new one tells.
    pub(crate) fn is_lost(&self) -> bool {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("prismfft probe"),
            size: wgpu::MAP_ALIGNMENT,
            usage: wgpu::BufferUsages::MAP_WRITE,
            mapped_at_creation: true,
        };
        let probe = || Ok(self.device.create_buffer(&descriptor).get_mapped_range_mut(..).is_err());
        self.capture(probe).unwrap_or(false)
    }

    fn capture<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        let [validation, internal, memory] =
            [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory]
                .map(|filter| self.device.push_error_scope(filter));
        // `Device::poll` panics if the device is lost while it waits.
        let outcome = catch_unwind(AssertUnwindSafe(calls));
        let captured = first_error([memory, internal, validation].map(wgpu::ErrorScopeGuard::pop));
        // Native wgpu answers at once. A browser answers later, and its errors then fail a fence.
        #[cfg(not(target_family = "wasm"))]
        pollster::block_on(captured)?;
        #[cfg(target_family = "wasm")]
        drop(self.outcomes.add(captured));
        outcome.unwrap_or_else(|panic| {
            Err(reported(panic.downcast_ref::<String>().map_or("wgpu panicked", String::as_str)))
        })
    }
}

async fn first_error(scopes: [impl Future<Output = Option<wgpu::Error>>; 3]) -> Result<()> {
    for scope in scopes {
        match scope.await {
            Some(error @ wgpu::Error::OutOfMemory { .. }) => {
                let place = error.source().map(ToString::to_string);
                return Err(Error::OutOfMemory { message: place.unwrap_or_default() });
            }
            Some(error) => return Err(reported(error)),
            None => {}
        }
    }
    Ok(())
}

pub(super) fn reported(error: impl ToString) -> Error {
    Error::Backend { message: error.to_string().trim().to_owned() }
}

/// wgpu's message on one line, without the lines that only say where it was.
pub(super) fn cause(message: &str) -> String {
    let causes = message.rsplit("Caused by:").next().unwrap_or(message).lines().map(str::trim);
    let informative = causes.filter(|line| !line.is_empty() && !line.starts_with("In "));
    informative.collect::<Vec<_>>().join(": ")
}

pub(super) fn lost() -> Error {
    Error::DeviceLost { message: "it was destroyed, or its driver failed".into() }
}

/// Whether wgpu refused an object for being another device's. It says so only in words.
pub(super) fn is_foreign(error: &Error) -> bool {
    matches!(error, Error::Backend { message } | Error::Compile { log: message, .. }
        if message.contains("doesn't match Device"))
}
