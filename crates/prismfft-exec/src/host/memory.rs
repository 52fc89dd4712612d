//! Host memory whose absence is an error, where Rust would end the process.

use std::hint::black_box;

use bytemuck::Zeroable;
use prismfft_plan::{Error, Result};

/// A vector of zeros, or an error where `vec!` would abort.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = len as u128 * size_of::<T>() as u128;
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| refusal(bytes))
}

/// Fails unless the host would grant this much now. It goes before work whose own allocations
/// cannot fail, such as rustfft's. Memory that is never touched costs nothing to ask for.
pub fn check_host_memory(bytes: u64) -> Result<()> {
    let mut room = Vec::<u8>::new();
    let granted = room.try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX));
    // The compiler may otherwise leave out an allocation that nothing uses.
    black_box(&room);
    granted.map_err(|_| refusal(bytes.into()))
}

fn refusal(bytes: u128) -> Error {
    Error::OutOfMemory { message: format!("the host refused {bytes} bytes") }
}
