//! Machine code that outlives a device or a process.

mod folder;
mod format;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{env, fmt};

use folder::Folder;
use format::{Digest, MAGIC, RECORD_BYTES, decode, encode};
use prismfft_exec::{Cache, LastResort, Recent, check_host_memory, lock, register_last_resort};
use prismfft_plan::{Error, Result};

/// A cache in memory forgets its oldest kernels beyond this: a few thousand of them.
const MEMORY_BYTES: u64 = 256 << 20;

/// A kernel takes tens of KiB, so this is room for tens of thousands.
const MAX_CACHE_BYTES: u64 = 2 << 30;
/// What an error calls that limit.
const CACHE_BYTES: &str = "bytes in a serialised kernel cache";

/// Compiled HIP kernels, in memory or in a folder. Clones are cheap, and are the same cache.
///
/// Any number of devices, threads and processes may share one. A kernel is found only by the same
/// source, compiler and architecture, and only if its checksum holds; otherwise it is compiled
/// again. A checksum is no signature: take caches only from those whose programs you would run.
#[derive(Clone)]
pub struct KernelCache(Arc<Store>);

enum Store {
    /// The folder, if any, has what earlier processes compiled. It is searched after the memory,
    /// and is not serialised.
    Memory(Arc<InMemory>, Option<Folder>),
    Folder(Folder),
}

struct InMemory(Mutex<Recent<Digest, Vec<u8>>>);

// Neither method waits for the lock: its holder may be the one that is short of memory, in `to_bytes`.
impl Cache for InMemory {
    fn clear(&self) {
        let _evicted = self.0.try_lock().map(|mut recent| recent.take());
    }
}

impl LastResort for InMemory {
    fn freeable_bytes(&self) -> u64 {
        self.0.try_lock().map_or(0, |recent| recent.bytes())
    }
}

impl KernelCache {
    /// An empty cache in memory. It forgets its oldest kernels beyond 256 MiB, and all of them if the
    /// host would otherwise refuse memory.
    pub fn new() -> Self {
        Self::in_memory(None)
    }

    fn in_memory(behind: Option<Folder>) -> Self {
        let empty = register_last_resort(InMemory(Mutex::new(Recent::new(MEMORY_BYTES))));
        Self(Arc::new(Store::Memory(empty, behind)))
    }

    /// A cache with one file for each kernel in a folder, which is created if it is missing.
    pub fn in_folder(folder: impl AsRef<Path>) -> Result<Self> {
        Ok(Self(Arc::new(Store::Folder(Folder::named(folder.as_ref())?))))
    }

    /// The cache that `PRISMFFT_KERNEL_CACHE` asks for, if any. One that is `to_be_serialised` has
    /// only the kernels that this process uses, unless the setting names a folder.
    #[doc(hidden)]
    pub fn from_environment(to_be_serialised: bool) -> Option<Self> {
        match env::var_os("PRISMFFT_KERNEL_CACHE").filter(|setting| !setting.is_empty()) {
            None if to_be_serialised => Some(Self::in_memory(Folder::by_default())),
            None => Some(Self(Arc::new(Store::Folder(Folder::by_default()?)))),
            Some(setting) if setting == "off" => None,
            Some(folder) => Self::in_folder(folder)
                .inspect_err(|error| log::warn!("PRISMFFT_KERNEL_CACHE is not used: {error}"))
                .ok(),
        }
    }

    /// Every kernel, for [`merge_bytes`](Self::merge_bytes) to take back.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = MAGIC.to_vec();
        match &*self.0 {
            Store::Memory(recent, _) => {
                let recent = lock(&recent.0);
                reserve(&mut bytes, recent.bytes())?;
                recent.oldest_first().for_each(|(key, code)| encode(key, code, &mut bytes));
            }
            Store::Folder(folder) => {
                let files = folder.files()?;
                reserve(&mut bytes, files.iter().map(|(_, file)| file.len()).sum())?;
                for (key, code) in files.iter().filter_map(|(path, _)| folder::read(path)) {
                    encode(&key, &code, &mut bytes);
                }
            }
        }
        Ok(bytes)
    }

    /// Adds the kernels from another cache's [`to_bytes`](Self::to_bytes), or none if any is damaged.
    pub fn merge_bytes(&self, bytes: &[u8]) -> Result<()> {
        Error::check_limit(CACHE_BYTES, bytes.len() as u128, MAX_CACHE_BYTES.into())?;
        decode(bytes)?.into_iter().try_for_each(|(key, code)| self.insert(key, code))
    }

    /// Loads the cached code for `origin`, the texts that determine it. It is compiled only if that fails.
    #[doc(hidden)]
    pub fn load<T>(
        &self,
        origin: &[&str],
        compile: impl FnOnce() -> Result<Vec<u8>>,
        load: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let key = format::key(origin);
        match self.get(&key).map(|code| load(&code)) {
            Some(Ok(loaded)) => return Ok(loaded),
            Some(Err(error)) => log::warn!("a cached kernel is compiled again: {error}"),
            None => {}
        }
        let code = compile()?;
        let loaded = load(&code)?;
        let behind = if let Store::Memory(_, behind) = &*self.0 { behind.as_ref() } else { None };
        let kept =
            self.insert(key, &code).and(behind.map_or(Ok(()), |folder| folder.insert(key, &code)));
        if let Err(error) = kept {
            log::warn!("a kernel could not be cached: {error}");
        }
        Ok(loaded)
    }

    fn get(&self, key: &Digest) -> Option<Vec<u8>> {
        match &*self.0 {
            Store::Memory(recent, behind) => {
                let known = lock(&recent.0).get(key).cloned();
                known.or_else(|| {
                    behind.as_ref()?.get(key).inspect(|code| remember(recent, *key, code))
                })
            }
            Store::Folder(folder) => folder.get(key),
        }
    }

    fn insert(&self, key: Digest, code: &[u8]) -> Result<()> {
        match &*self.0 {
            Store::Memory(recent, _) => remember(recent, key, code),
            Store::Folder(folder) => folder.insert(key, code)?,
        }
        Ok(())
    }
}

fn remember(recent: &InMemory, key: Digest, code: &[u8]) {
    lock(&recent.0).insert(key, code.to_vec(), (RECORD_BYTES + code.len()) as u64);
}

fn reserve(bytes: &mut Vec<u8>, more: u64) -> Result<()> {
    Error::check_limit(
        CACHE_BYTES,
        bytes.len() as u128 + u128::from(more),
        MAX_CACHE_BYTES.into(),
    )?;
    check_host_memory(more).map(|()| bytes.reserve_exact(more as usize))
}

impl Default for KernelCache {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for KernelCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Store::Memory(..) => f.write_str("KernelCache(memory)"),
            Store::Folder(folder) => f.debug_tuple("KernelCache").field(folder).finish(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The code that the cache has for `origin`, or else `compiled`, which it then keeps.
    fn fetch(cache: &KernelCache, origin: &[&str], compiled: &str) -> String {
        let load = |code: &[u8]| Ok(String::from_utf8(code.to_vec()).unwrap());
        cache.load(origin, || Ok(compiled.into()), load).unwrap()
    }

    #[test]
    fn version_1_is_read_and_written_unchanged() {
        let stored = include_bytes!("../../tests/fixtures/kernels-v1.bin");
        let cache = KernelCache::new();
        cache.merge_bytes(stored).unwrap();
        assert_eq!(cache.to_bytes().unwrap(), stored);
        assert_eq!(fetch(&cache, &["compiler", "source"], "new"), "stored code");
        assert_eq!(fetch(&cache, &["compilers", "ource"], "new"), "new");
    }

    #[test]
    fn no_changed_bit_or_missing_end_gets_through() {
        let (whole, cache) =
            (include_bytes!("../../tests/fixtures/kernels-v1.bin"), KernelCache::new());
        for bit in 0..8 * whole.len() {
            let mut bytes = *whole;
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(matches!(cache.merge_bytes(&bytes), Err(Error::InvalidCache { .. })));
        }
        for len in (0..whole.len()).filter(|&len| len != MAGIC.len()) {
            assert!(matches!(cache.merge_bytes(&whole[..len]), Err(Error::InvalidCache { .. })));
        }
        assert_eq!(cache.to_bytes().unwrap(), MAGIC);
    }

    #[test]
    fn a_file_under_another_kernels_name_is_not_loaded() {
        let folder = tempfile::tempdir().unwrap();
        let cache = KernelCache::in_folder(&folder).unwrap();
        let names = ["a", "b"];
        assert_eq!(names.map(|name| fetch(&cache, &[name], name)), names);
        let files: Vec<_> = fs::read_dir(&folder).unwrap().map(|f| f.unwrap().path()).collect();
        let contents = [&files[0], &files[1]].map(|file| fs::read(file).unwrap());
        files.iter().rev().zip(contents).for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
        assert_eq!(names.map(|name| fetch(&cache, &[name], "new")), ["new"; 2]);
    }

    #[test]
    fn code_that_the_driver_refuses_is_replaced() {
        let cache = KernelCache::new();
        fetch(&cache, &["a"], "old");
        let picky = |code: &[u8]| if code == b"old" { Err(Error::NoF64) } else { Ok(()) };
        cache.load(&["a"], || Ok("new".into()), picky).unwrap();
        assert_eq!(fetch(&cache, &["a"], "newer"), "new");
    }

    #[test]
    fn a_folder_that_cannot_be_written_costs_only_the_compile() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("cache");
        let cache = KernelCache::in_folder(&folder).unwrap();
        fs::remove_dir(&folder).unwrap();
        fs::write(&folder, "in the way").unwrap();
        assert_eq!(["1", "2"].map(|code| fetch(&cache, &["a"], code)), ["1", "2"]);
        assert!(matches!(KernelCache::in_folder(&folder), Err(Error::File { .. })));
    }
}
