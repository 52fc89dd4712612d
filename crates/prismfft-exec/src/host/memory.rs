//! Allocations on the host that fail with an error, where Rust would abort.

use std::hint::black_box;

use bytemuck::Zeroable;
use prismfft_plan::{Error, Result};

use crate::clear_caches;
use crate::reclaim::clear_last_resorts_if;

/// A vector of zeros, or an error where `vec!` would abort.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = len as u128 * size_of::<T>() as u128;
    retry_without_caches(bytes, || bytemuck::allocation::try_zeroed_vec(len).ok())
}

/// Fails unless the host would grant this much now. It goes before work whose own allocations
/// cannot fail, such as rustfft's. Memory that is never touched costs nothing to ask for.
pub fn check_host_memory(bytes: u64) -> Result<()> {
    retry_without_caches(bytes.into(), || is_granted(bytes.into()).then_some(()))
}

fn is_granted(bytes: u128) -> bool {
    let mut room = Vec::<u8>::new();
    let granted = room.try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX));
    // The compiler may otherwise leave out an allocation that nothing uses.
    black_box(&room);
    granted.is_ok()
}

/// Asks the host for `bytes`, and if it refuses, again without the caches.
fn retry_without_caches<T>(bytes: u128, ask: impl Fn() -> Option<T>) -> Result<T> {
    let without_caches = || {
        clear_caches();
        ask()
    };
    let without_last_resorts = || {
        clear_last_resorts_if(|held| is_granted(bytes.saturating_sub(held.into())));
        ask()
    };
    let refusal = || Error::OutOfMemory { message: format!("the host refused {bytes} bytes") };
    ask().or_else(without_caches).or_else(without_last_resorts).ok_or_else(refusal)
}
