//! A new file that gets its name only once it is complete.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use super::attributes;
use super::links::folder;
use super::signals::Deferred;
use super::temporary_name::TemporaryName;

/// Dropping it leaves nothing behind.
pub struct Draft {
    file: File,
    /// Where the file system allows, the file has no name, so that even SIGKILL leaves nothing behind.
    name: Option<(TemporaryName, Deferred)>,
}

impl Draft {
    /// An empty file in the folder of `path`, with the permissions of any new file there.
    pub fn new(path: &Path) -> io::Result<Self> {
        Self::open(path, File::options())
    }

    /// An empty file that differs from `old`, which is at `path`, in nothing but its contents.
    pub fn like(old: &File, path: &Path) -> io::Result<Self> {
        let options = &mut File::options();
        // Nobody may open it before it has the old file's permissions.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
        let draft = Self::open(path, options.clone())?;
        attributes::copy(old, &draft.file).map(|()| draft)
    }

    fn open(path: &Path, mut options: OpenOptions) -> io::Result<Self> {
        options.write(true);
        if let Ok(file) = unnamed::open(folder(path), options.clone()) {
            return Ok(Self { file, name: None });
        }
        let signals = Deferred::new();
        let (file, name) =
            TemporaryName::create(folder(path), |name| options.create_new(true).open(name))?;
        Ok(Self { file, name: Some((name, signals)) })
    }

    /// Writes the contents, and waits until they are on the disk.
    pub fn filled(mut self, parts: &[&[u8]]) -> io::Result<Self> {
        parts.iter().try_for_each(|part| self.file.write_all(part))?;
        self.file.sync_all().map(|()| self)
    }

    /// Names the file, unless the name is taken.
    pub fn create(self, path: &Path) -> io::Result<()> {
        match self.name {
            Some((name, _signals)) => name.rename_if_free(path),
            None => unnamed::link(&self.file, path),
        }
    }

    /// Puts the file in the place of another, in one step.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        let _signals = Deferred::new();
        let name = match self.name {
            Some((name, _)) => name,
            // Only a file with a name can be renamed.
            None => TemporaryName::create(folder(path), |name| unnamed::link(&self.file, name))?.1,
        };
        name.rename(path)
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    use rustix::fs::{AtFlags, CWD, linkat};

    use super::*;

    /// Without privileges, a file can be given its first name only through this folder.
    const DESCRIPTORS: &str = "/proc/self/fd";

    pub fn open(folder: &Path, mut options: OpenOptions) -> io::Result<File> {
        std::fs::metadata(DESCRIPTORS)?;
        options.custom_flags(libc::O_TMPFILE).open(folder)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        let file = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(linkat(CWD, file, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn open(_: &Path, _: OpenOptions) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
