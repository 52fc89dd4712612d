//! Tables of foreign functions that are looked up at run time and return a status.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::Arc;

use prismfft_plan::{Error, Result};

/// A stream, event, module, context or address: a pointer that only the vendor's library follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: both vendors let any thread use their handles, and we never read through one.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Default for Handle {
    fn default() -> Self {
        Self(ptr::null_mut())
    }
}

impl Handle {
    /// The handle of a device address.
    pub fn at(address: u64) -> Self {
        Self(ptr::with_exposed_provenance_mut(address as usize))
    }

    /// The device address that this is.
    pub fn address(self) -> u64 {
        self.0.expose_provenance() as u64
    }
}

/// Which of a function's names to look up.
#[derive(Clone, Copy)]
pub enum Spelling {
    /// The first.
    Amd,
    /// The last.
    Nvidia,
}

impl Spelling {
    pub fn choose(self, names: &[&'static str]) -> &'static str {
        match self {
            Self::Amd => names[0],
            Self::Nvidia => names[names.len() - 1],
        }
    }
}

/// Makes an error from the name of a function and the status that it returned.
pub type Explain = Arc<dyn Fn(&str, c_int) -> Error + Send + Sync>;

/// Declares a table. Each function gives AMD's name, NVIDIA's, or both with a `|` between them, and
/// becomes an unsafe method that returns a `Result`.
macro_rules! function_table {
    ($(#[$doc:meta])* $visibility:vis struct $Table:ident {
        $(fn $method:ident($($argument:ident: $Type:ty),* $(,)?) = $($name:ident)|+;)*
    }) => {
        $(#[$doc])*
        $visibility struct $Table {
            explain: $crate::table::Explain,
            $(pub $method: (&'static str, unsafe extern "C" fn($($Type),*) -> std::ffi::c_int),)*
        }

        #[allow(clippy::too_many_arguments, reason = "the vendors chose the signatures")]
        impl $Table {
            pub fn load(
                library: &$crate::library::Library,
                spelling: $crate::table::Spelling,
                explain: $crate::table::Explain,
            ) -> prismfft_plan::Result<Self> {
                Ok(Self {
                    explain,
                    $($method: {
                        let name = spelling.choose(&[$(stringify!($name)),+]);
                        // SAFETY: the table declares the signature that the vendor's header has.
                        (name, unsafe { library.function(name) }?)
                    },)*
                })
            }

            $(pub unsafe fn $method(&self, $($argument: $Type),*) -> prismfft_plan::Result<()> {
                let (name, function) = self.$method;
                // SAFETY: the caller meets what the vendor documents for this function.
                match unsafe { function($($argument),*) } {
                    0 => Ok(()),
                    status => Err((self.explain)(name, status)),
                }
            })*
        }
    };
}
pub(crate) use function_table;

/// Calls a function that returns its result through a pointer.
pub fn output<T: Default>(call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&raw mut value)?;
    Ok(value)
}

/// The text in a buffer that a library has filled, up to its first zero.
pub fn text_in(buffer: &[u8]) -> String {
    let end = buffer.iter().position(|&byte| byte == 0).unwrap_or(buffer.len());
    String::from_utf8_lossy(&buffer[..end]).into_owned()
}

/// The text that a library has returned.
///
/// # Safety
///
/// `text` must be null or a C string.
pub unsafe fn text_at(text: *const c_char) -> String {
    if text.is_null() {
        return "unknown".into();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
