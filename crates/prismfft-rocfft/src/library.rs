//! What the whole library shares: setup, cleanup, the version, open devices and compiled kernels.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::mem;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use prismfft::{Device, KernelCache};

use crate::compiling;
use crate::status::{Result, Status, guard};

/// The release of rocFFT whose header the tests use, and then our own in place of its commit.
const VERSION: &str = concat!("1.0.27.prismfft-", env!("CARGO_PKG_VERSION"), "\0");

#[derive(Default)]
struct Library {
    /// Calls of `rocfft_setup` that no `rocfft_cleanup` has matched yet.
    users: usize,
    /// By name. They keep recently compiled kernels.
    devices: BTreeMap<String, Device>,
    /// The cache of all devices, made when it is first needed.
    kernels: Option<KernelCache>,
}

impl Library {
    fn kernels(&mut self) -> &KernelCache {
        self.kernels.get_or_insert_with(|| KernelCache::from_environment(true).unwrap_or_default())
    }
}

fn library() -> MutexGuard<'static, Library> {
    static LIBRARY: LazyLock<Mutex<Library>> = LazyLock::new(Mutex::default);
    LIBRARY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Opens a device, unless it is open.
pub fn device(name: String) -> Result<Device> {
    let mut library = library();
    if let Some(device) = library.devices.get(&name) {
        return Ok(device.clone());
    }
    let device = Device::open(&name)?;
    device.set_kernel_cache(library.kernels());
    library.devices.insert(name, device.clone());
    Ok(device)
}

/// The cache, once it has the kernels of every plan so far.
pub fn kernel_cache() -> KernelCache {
    compiling::finish();
    library().kernels().clone()
}

#[unsafe(no_mangle)]
pub extern "C" fn rocfft_setup() -> Status {
    library().users += 1;
    Status::Success
}

/// Plans hold their own devices, and so go on working.
#[unsafe(no_mangle)]
pub extern "C" fn rocfft_cleanup() -> Status {
    guard(|| {
        compiling::finish();
        let mut library = library();
        library.users = library.users.saturating_sub(1);
        if library.users == 0 {
            drop(mem::take(&mut *library));
            prismfft::clear_cache();
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_get_version_string(buffer: *mut c_char, len: usize) -> Status {
    guard(|| {
        if buffer.is_null() {
            return Err(Status::Failure.because("the buffer for the version is null"));
        }
        if len < VERSION.len() {
            let cause = format!("the version needs {} bytes, not {len}", VERSION.len());
            return Err(Status::InvalidArgValue.because(cause));
        }
        // SAFETY: the buffer holds `len` bytes.
        unsafe { buffer.copy_from_nonoverlapping(VERSION.as_ptr().cast(), VERSION.len()) };
        Ok(())
    })
}
