//! How every file is saved. `docs/command-line.md` has the rules.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use prismfft_plan::Result;

use super::draft::Draft;
use super::overwrite::overwrite;
use super::{at, links, stream};

/// Where a program's result goes.
pub struct Output {
    path: PathBuf,
    is_stream: bool,
    /// It stays open between saves, or a pipe's reader would stop after the first.
    stream: Option<File>,
}

impl Output {
    /// Makes sure, before the work starts, that `path` can be written and is none of `inputs`.
    ///
    /// Call it before a device is opened, when `/dev/fd/N` cannot yet name a file of the driver's.
    pub fn new(path: &Path, inputs: &[&Path]) -> io::Result<Self> {
        // Every device reads this file.
        let tuning = env::var_os("PRISMFFT_TUNING").map(PathBuf::from);
        let mut inputs = inputs.iter().copied().chain(tuning.as_deref());
        let output = match inputs.find(|input| links::are_one_file(input, path)) {
            Some(input) => Err(io::Error::other(format!("it is the input {}", input.display()))),
            None => Self::checked(path),
        };
        output.map_err(cannot_write(path))
    }

    fn checked(path: &Path) -> io::Result<Self> {
        let stream = stream::descriptor(path)?;
        let is_stream = Self::is_stream(path);
        if path.is_dir() {
            return Err(ErrorKind::IsADirectory.into());
        } else if !is_stream && open_to_save(path)?.is_none() {
            Draft::new(&links::follow(path))?;
        }
        Ok(Self { path: path.to_owned(), is_stream, stream })
    }

    /// Whether `path` is an open descriptor, a pipe or a device. Each save appends to those.
    pub fn is_stream(path: &Path) -> bool {
        links::descriptor(path).is_some() || fs::metadata(path).is_ok_and(|file| !file.is_file())
    }

    /// Saves these bytes, one part after another. A failure leaves a file as it was.
    pub fn save(&mut self, parts: &[&[u8]]) -> io::Result<()> {
        self.write(parts).map_err(cannot_write(&self.path))
    }

    /// Saves a text that has grown from the `saved` bytes that it had at the last save.
    pub fn save_more(&mut self, text: &[u8], saved: usize) -> io::Result<()> {
        self.save(&[if self.is_stream { &text[saved..] } else { text }])
    }

    fn write(&mut self, parts: &[&[u8]]) -> io::Result<()> {
        if !self.is_stream {
            return save(&self.path, parts);
        }
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => File::options().write(true).open(&self.path)?,
        };
        stream::write(self.stream.insert(stream), parts)
    }
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("cannot write {}: {cause}", path.display()))
}

/// Saves a regular file.
pub fn save(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    while !try_save(path, open_to_save(path)?.as_ref(), parts)? {}
    Ok(())
}

/// Saves what `change` makes of the present file, if there is one. Processes take turns by locking
/// the file itself.
pub(crate) fn update(path: &Path, change: impl Fn(Option<&File>) -> Result<Vec<u8>>) -> Result<()> {
    if Output::is_stream(path) {
        let bytes = change(None)?;
        return Output::checked(path).and_then(|mut to| to.write(&[&bytes])).map_err(at(path));
    }
    loop {
        let old = if_present(File::options().read(true).write(true).open(path));
        let old = old.map_err(at(path))?;
        if let Some(old) = &old {
            old.lock().map_err(at(path))?;
            // Whoever had the lock before may have put another file in this one's place.
            if !links::leads_to(path, old) {
                continue;
            }
        }
        if try_save(path, old.as_ref(), &[&change(old.as_ref())?]).map_err(at(path))? {
            return Ok(());
        }
    }
}

/// Opens an existing file for writing, so that the system checks permissions and links even though
/// the file may then be replaced and not written.
fn open_to_save(path: &Path) -> io::Result<Option<File>> {
    let open = |read| File::options().read(read).write(true).open(path);
    if_present(open(true).or_else(|_| open(false)))
}

fn if_present(opened: io::Result<File>) -> io::Result<Option<File>> {
    match opened {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

/// Saves nothing and returns false if there was no `old` file, but one has been created since.
fn try_save(path: &Path, old: Option<&File>, parts: &[&[u8]]) -> io::Result<bool> {
    let path = &links::follow(path);
    let Some(old) = old else {
        return match Draft::new(path)?.filled(parts)?.create(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_file() => Ok(false),
            created => created.map(|()| true),
        };
    };
    // A file is overwritten in place if its attributes cannot be copied, or if it is a mount point.
    if let Ok(draft) = Draft::like(old, path)
        && draft.filled(parts)?.replace(path).is_ok()
    {
        return Ok(true);
    }
    overwrite(old, parts).map(|()| true)
}
