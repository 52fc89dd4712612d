//! Finding shared libraries at run time.

use std::env;
use std::error::Error as _;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use prismfft_plan::{Error, Result};

/// A shared library. It is never unloaded, so its functions stay valid.
pub struct Library {
    handle: ManuallyDrop<libloading::Library>,
    path: PathBuf,
}

/// Where a vendor's libraries are installed.
pub struct Installation {
    /// Environment variables that name the root of an installation.
    pub variables: &'static [&'static str],
    /// The root to try when neither they nor the system's loader lead anywhere.
    pub usual_root: &'static str,
}

const LIBRARY_FOLDERS: &[&str] =
    if cfg!(windows) { &["bin", "bin/x64"] } else { &["lib", "lib64"] };

impl Installation {
    /// Opens one of `names`, taking the first in each place.
    ///
    /// A library that the process has already loaded comes before all others, since the
    /// application's streams and pointers mean nothing to a second copy.
    pub fn open(&self, names: &[impl AsRef<str>]) -> Result<Library> {
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        if let Some(library) = names.iter().find_map(|name| Library::already_loaded(name)) {
            return Ok(library);
        }
        let mut broken = String::new();
        for path in
            self.folders().flat_map(|folder| names.iter().map(move |name| folder.join(name)))
        {
            match Library::open(&path) {
                Ok(library) => return Ok(library),
                Err(cause) if path.is_absolute() && path.exists() => {
                    broken += &format!("; {cause}")
                }
                Err(cause) => log::debug!("{cause}"),
            }
        }
        let (names, variables) = (names.join(", "), self.variables.join(", "));
        Err(unavailable(format!(
            "looked for {names} under {variables}, on the library search path and under {}{broken}",
            self.usual_root
        )))
    }

    /// The folders to search, in order. The empty one leaves the search to the system's loader.
    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let within = |root: PathBuf| LIBRARY_FOLDERS.iter().map(move |folder| root.join(folder));
        let chosen = self.variables.iter().filter_map(env::var_os).filter(|root| !root.is_empty());
        let chosen = chosen.map(PathBuf::from).flat_map(within);
        chosen.chain([PathBuf::new()]).chain(within(self.usual_root.into()))
    }
}

impl Library {
    fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: only the vendors' libraries are opened, whose initialisers ask nothing of us.
        match unsafe { libloading::Library::new(path) } {
            Ok(handle) => Ok(Self { handle: ManuallyDrop::new(handle), path: path.into() }),
            Err(error) => Err(error.source().unwrap_or(&error).to_string()),
        }
    }

    fn already_loaded(name: &str) -> Option<Self> {
        #[cfg(unix)]
        // SAFETY: with `RTLD_NOLOAD` no initialiser runs.
        let handle = unsafe {
            libloading::os::unix::Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_NOLOAD)
        };
        #[cfg(windows)]
        let handle = libloading::os::windows::Library::open_already_loaded(name);
        Some(Self { handle: ManuallyDrop::new(handle.ok()?.into()), path: name.into() })
    }

    /// Looks up a function.
    ///
    /// # Safety
    ///
    /// `F` must be the type of a pointer to that function.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library stays loaded.
        let symbol = unsafe { self.handle.get::<F>(name) };
        let missing = |_| unavailable(format!("{} has no function {name}", self.path.display()));
        symbol.map(|function| *function).map_err(missing)
    }
}

/// The error for a library, compiler or device that is not there.
pub fn unavailable(reason: String) -> Error {
    Error::NoDevice { name: "hip".into(), reason }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_search_says_what_it_looked_for_and_where() {
        let installation = Installation { variables: &["ABSENT_PATH"], usual_root: "/opt/absent" };
        let error = installation.open(&["libabsent.so.2", "libabsent.so.1"]).err().unwrap();
        assert_eq!(
            error.to_string(),
            "the device hip is not available: looked for libabsent.so.2, libabsent.so.1 under \
             ABSENT_PATH, on the library search path and under /opt/absent"
        );
    }
}
