//! Emptying the caches of the whole process, on request or before memory is refused.
//!
//! A shortage on one device empties the caches of all: two devices may be the same GPU, and a GPU
//! may use the host's memory.

use std::sync::{Arc, Mutex, Weak};

use crate::{PerProcess, lock};

/// Something that is kept only to save time.
pub trait Cache: Send + Sync {
    /// Lets go of all of it. What is in use lives on with its users.
    fn clear(&self);
}

/// A cache that an application may mean to save. [`clear_caches`] leaves it alone, and it is emptied
/// only if that lets the host grant a request.
pub trait LastResort: Cache {
    /// The host memory that clearing it now would free.
    fn freeable_bytes(&self) -> u64;
}

/// A set that does not keep its members alive.
struct WeakSet<T: ?Sized>(PerProcess<Mutex<Vec<Weak<T>>>>);

impl<T: ?Sized> WeakSet<T> {
    pub const fn new() -> Self {
        Self(PerProcess::new())
    }

    pub fn add(&self, member: &Arc<T>) {
        let mut members = lock(self.0.get());
        members.retain(|member| member.strong_count() > 0);
        members.push(Arc::downgrade(member));
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        lock(self.0.get()).iter().filter_map(Weak::upgrade).collect()
    }
}

static CACHES: WeakSet<dyn Cache> = WeakSet::new();
static LAST_RESORTS: WeakSet<dyn LastResort> = WeakSet::new();

/// Shares a cache, which [`clear_caches`] reaches for as long as it lives.
pub fn registered<C: Cache + 'static>(cache: C) -> Arc<C> {
    let cache = Arc::new(cache);
    CACHES.add(&(cache.clone() as _));
    cache
}

/// Shares a cache, which a shortage of host memory reaches for as long as it lives.
pub fn register_last_resort<C: LastResort + 'static>(cache: C) -> Arc<C> {
    let cache = Arc::new(cache);
    LAST_RESORTS.add(&(cache.clone() as _));
    cache
}

/// Empties every [`LastResort`], if `would_help` says so of the bytes that this frees.
pub(crate) fn clear_last_resorts_if(would_help: impl FnOnce(u64) -> bool) {
    let caches = LAST_RESORTS.all();
    let bytes = caches.iter().map(|cache| cache.freeable_bytes()).sum();
    if bytes > 0 && would_help(bytes) {
        caches.iter().for_each(|cache| cache.clear());
    }
}

/// Empties every cache that was [`registered`].
pub fn clear_caches() {
    CACHES.all().iter().for_each(|cache| cache.clear());
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    malloc_trim(0);
}

// SAFETY: this is glibc's signature, and the call only gives free pages back to the system. By
// itself, `free` keeps those that lie below anything in use.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "it declares a function of glibc")]
unsafe extern "C" {
    safe fn malloc_trim(spare_bytes: usize) -> std::ffi::c_int;
}
