//! Allocations that are kept between calls.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use crate::{Cache, lock};

/// Enough for a few threads' pieces and staging, and few enough to search one by one.
const MAX_IDLE: usize = 32;

/// A small call does not take an allocation this many times its size from a large one.
const MAX_WASTE: u64 = 4;

/// An allocation and its size.
pub struct Pooled<T> {
    /// The allocation.
    pub memory: T,
    /// Its size.
    pub bytes: u64,
}

/// Idle allocations, within a bound. One that is not given back is simply freed.
pub struct Pool<T> {
    oldest_first: Mutex<VecDeque<Pooled<T>>>,
    max_bytes: u64,
}

impl<T> Pool<T> {
    /// An empty pool.
    pub fn new(max_bytes: u64) -> Self {
        Self { oldest_first: Mutex::default(), max_bytes }
    }

    /// The smallest idle allocation that suits `bytes`.
    pub fn take(&self, bytes: u64) -> Option<Pooled<T>> {
        self.take_within(bytes..=bytes.saturating_mul(MAX_WASTE))
    }

    /// The smallest idle allocation of one of these sizes.
    pub fn take_within(&self, suitable: RangeInclusive<u64>) -> Option<Pooled<T>> {
        let mut idle = lock(&self.oldest_first);
        let candidates = (0..idle.len()).filter(|&index| suitable.contains(&idle[index].bytes));
        let best = candidates.min_by_key(|&index| idle[index].bytes)?;
        idle.remove(best)
    }

    /// Keeps an allocation, in the place of the oldest if need be.
    pub fn give(&self, pooled: Pooled<T>) {
        let mut idle = lock(&self.oldest_first);
        idle.extend((pooled.bytes <= self.max_bytes).then_some(pooled));
        while idle.len() > MAX_IDLE || idle.iter().map(|p| p.bytes).sum::<u64>() > self.max_bytes {
            idle.pop_front();
        }
    }
}

impl<T: Send> Cache for Pool<T> {
    fn clear(&self) {
        let _freed_outside_the_lock = std::mem::take(&mut *lock(&self.oldest_first));
    }
}
