//! Reading and saving files that other processes may be using.

#[allow(unsafe_code, reason = "macOS copies attributes with `fcopyfile`")]
mod attributes;
mod draft;
mod links;
mod output;
mod overwrite;
#[allow(unsafe_code, reason = "it installs signal handlers")]
mod signals;
#[allow(unsafe_code, reason = "it duplicates a descriptor by its number")]
mod stream;
mod temporary_name;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub(crate) use output::update;
pub use output::{Output, save};
use prismfft_plan::{Error, Result};

/// The contents of the file at `path`, which is refused unread if it has more than `most` bytes.
pub fn read_at_most(file: &File, path: &Path, what: &'static str, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Error::check_limit(what, file.metadata().map_err(at(path))?.len().into(), most.into())?;
    // A pipe has no length.
    file.take(most + 1).read_to_end(&mut bytes).map_err(at(path))?;
    Error::check_limit(what, bytes.len() as u128, most.into()).map(|()| bytes)
}

/// Names the file in an error.
pub fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::File {
        path: path.to_owned(),
        kind: cause.kind(),
        message: cause.to_string(),
    }
}
