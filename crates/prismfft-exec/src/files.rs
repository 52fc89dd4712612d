//! Files that other processes may be reading.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::path::{self, Path};

use prismfft_plan::{Error, Result};

/// Lets `write` fill a new file, which then takes the place of any at `path`.
pub fn replace<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&File) -> Result<(), E>,
) -> Result<(), E> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A pipe or a device is written to, not replaced.
        return write(&OpenOptions::new().write(true).open(path)?);
    }
    // A link keeps pointing to the file that it did.
    let path = if existing.is_some() { fs::canonicalize(path) } else { path::absolute(path) }?;
    let folder = path.parent().ok_or_else(|| io::Error::other("it has no folder"))?;
    let partial = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        partial.as_file().set_permissions(existing.permissions())?;
    }
    write(partial.as_file())?;
    partial.as_file().sync_all()?;
    partial.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// The contents of a file, which is refused unread if it has more than `most` bytes.
pub(crate) fn read_at_most(path: &Path, what: &'static str, most: u64) -> Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path).map_err(at(path))?, Vec::new());
    Error::check_limit(what, file.metadata().map_err(at(path))?.len().into(), most.into())?;
    // A pipe has no length.
    file.take(most + 1).read_to_end(&mut bytes).map_err(at(path))?;
    Error::check_limit(what, bytes.len() as u128, most.into()).map(|()| bytes)
}

/// Names the file in an error.
pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::File {
        path: path.to_owned(),
        kind: cause.kind(),
        message: cause.to_string(),
    }
}
