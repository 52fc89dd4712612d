//! Loads the vendors' libraries at run time. CUDA's and HIP's differ only in their names.

use std::ffi::c_void;

use anyhow::{Result, anyhow};
use libloading::Library;

/// An opaque handle, or an address on the GPU.
pub type Handle = *mut c_void;

/// Whose libraries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    Nvidia,
    Amd,
}

impl Vendor {
    pub fn pick<T>(self, nvidia: T, amd: T) -> T {
        if self == Self::Nvidia { nvidia } else { amd }
    }
}

/// Opens the first of these that the system's loader finds. It stays open for good, since GPU
/// libraries run threads and exit handlers of their own.
pub fn open(names: &[&str]) -> Result<&'static Library> {
    // SAFETY: these are the vendors' libraries, whose initialisers ask nothing of the process.
    let library = names.iter().find_map(|name| unsafe { Library::new(*name) }.ok());
    Ok(Box::leak(Box::new(library.ok_or_else(|| anyhow!("cannot load {}", names.join(" or ")))?)))
}

/// Declares a table of C functions that return 0 on success, and a method for each that turns any
/// other status into an error. Each has NVIDIA's name and, where there is one, AMD's.
macro_rules! functions {
    ($table:ident { $($name:ident = $nvidia:literal $(| $amd:literal)? ($($argument:ident: $type:ty),*);)* }) => {
        pub struct $table {
            $($name: (&'static str, unsafe extern "C" fn($($type),*) -> std::ffi::c_int),)*
        }

        #[allow(clippy::too_many_arguments, reason = "the signatures are the vendors'")]
        impl $table {
            pub fn load(names: &[&str], vendor: $crate::peer::Vendor) -> anyhow::Result<Self> {
                let library = $crate::peer::foreign::open(names)?;
                Ok(Self {$($name: {
                    let symbols = [$nvidia $(, $amd)?];
                    let symbol = symbols[vendor.pick(0, symbols.len() - 1)];
                    // SAFETY: the declared signature is the one in the vendor's header.
                    (symbol, *unsafe { library.get(symbol) }?)
                },)*})
            }

            $(pub unsafe fn $name(&self, $($argument: $type),*) -> anyhow::Result<()> {
                let (symbol, function) = self.$name;
                // SAFETY: the caller keeps to what the vendor documents for this function.
                let status = unsafe { function($($argument),*) };
                anyhow::ensure!(status == 0, "{symbol} failed with status {status}");
                Ok(())
            })*
        }
    };
}

pub(crate) use functions;
