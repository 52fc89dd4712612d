//! The most recently used values, within a number of bytes.

use std::hash::Hash;

use lru::LruCache;

/// Values with their sizes. The latest stays even if it alone exceeds the bound, so that a loop
/// over one large transform does not make it anew each time.
///
/// Evicted values are returned, so that the caller can drop them outside its lock: a drop may wait
/// for a device.
pub struct Recent<K, V> {
    entries: LruCache<K, (V, u64)>,
    bytes: u64,
    max_bytes: u64,
}

impl<K: Hash + Eq, V> Recent<K, V> {
    /// An empty cache.
    pub fn new(max_bytes: u64) -> Self {
        Self { entries: LruCache::unbounded(), bytes: 0, max_bytes }
    }

    /// The size of all values.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Finds a value, which becomes the latest.
    pub fn get(&mut self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|(value, _)| value)
    }

    /// Adds a value, and returns those that made room for it.
    pub fn insert(&mut self, key: K, value: V, bytes: u64) -> Vec<(K, V)> {
        self.bytes += bytes;
        let mut replaced = self.entries.push(key, (value, bytes));
        let mut evicted = Vec::new();
        while let Some((key, (value, bytes))) = replaced.take().or_else(|| self.pop_excess()) {
            self.bytes -= bytes;
            evicted.push((key, value));
        }
        evicted
    }

    fn pop_excess(&mut self) -> Option<(K, (V, u64))> {
        (self.bytes > self.max_bytes && self.entries.len() > 1).then(|| self.entries.pop_lru())?
    }

    /// Empties the cache, and returns what it held.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.max_bytes))
    }

    /// Every entry, from the least recently used on.
    pub fn oldest_first(&self) -> impl Iterator<Item = (&K, &V)> {
        self.entries.iter().rev().map(|(key, (value, _))| (key, value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_leave_until_the_rest_fit_or_only_the_latest_is_left() {
        let mut cache = Recent::new(10);
        assert_eq!([cache.insert('a', 1, 4), cache.insert('b', 2, 4)], [[], []]);
        assert_eq!(cache.get(&'a'), Some(&1));
        assert_eq!(cache.insert('c', 3, 4), [('b', 2)]);
        assert_eq!((cache.insert('c', 4, 6), cache.bytes()), (vec![('c', 3)], 10));
        assert_eq!(cache.insert('d', 5, 99), [('a', 1), ('c', 4)]);
        assert_eq!(cache.insert('e', 6, 1), [('d', 5)]);
        assert_eq!((cache.take().bytes(), cache.bytes()), (1, 0));
    }
}
