//! State that a forked child does not inherit.

use std::sync::OnceLock;

/// A value that each process makes for itself. A forked child never touches its parent's, whose
/// locks may be held by threads that the child lacks, and whose drivers would hang there.
pub struct PerProcess<T>(OnceLock<Box<Generation<T>>>);

struct Generation<T> {
    process: u32,
    value: T,
    child: PerProcess<T>,
}

impl<T: Default> PerProcess<T> {
    /// Makes nothing yet.
    #[allow(clippy::new_without_default, reason = "it is only for statics")]
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// This process's value.
    pub fn get(&self) -> &T {
        // A web page has no process number, and cannot fork.
        let process = if cfg!(unix) { std::process::id() } else { 0 };
        let first = || Box::new(Generation { process, value: T::default(), child: Self::new() });
        let generation = self.0.get_or_init(first);
        if generation.process == process { &generation.value } else { generation.child.get() }
    }
}
