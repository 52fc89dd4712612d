//! The name that a file has until it is complete.
//!
//! Every build of prismfft can save a tuning file, so this spares them all a dependency.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

/// Dropping it removes the file, unless that has been renamed.
pub struct TemporaryName(Option<PathBuf>);

impl TemporaryName {
    /// Calls `create` with random names in `folder`, until it no longer finds the name taken.
    pub fn create<T>(
        folder: &Path,
        mut create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        // The working directory may change before the file is removed.
        let folder = path::absolute(folder)?;
        loop {
            let path = folder.join(format!(".tmp{:016x}", fastrand::u64(..)));
            match create(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return created.map(|file| (file, Self(Some(path)))),
            }
        }
    }

    /// Renames the file, and replaces any that is at `to`.
    pub fn rename(mut self, to: &Path) -> io::Result<()> {
        fs::rename(self.path(), to).map(|()| self.0 = None)
    }

    /// Renames the file, but fails with `AlreadyExists` if there is one at `to`.
    #[allow(unused_mut, reason = "only some systems have the first way")]
    pub fn rename_if_free(mut self, to: &Path) -> io::Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if renameat_with(CWD, self.path(), CWD, to, RenameFlags::NOREPLACE).is_ok() {
                self.0 = None;
                return Ok(());
            }
        }
        // A link never replaces a file either. The drop then removes the temporary name.
        match fs::hard_link(self.path(), to) {
            // Some file systems can only rename over whatever is there.
            Err(error) if error.kind() != ErrorKind::AlreadyExists => self.rename(to),
            linked => linked,
        }
    }

    fn path(&self) -> &Path {
        self.0.as_deref().expect("renaming consumes it")
    }
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_rename_replaces_a_file_and_no_temporary_name_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("file");
        let draft =
            |text| TemporaryName::create(folder.path(), |name| fs::write(name, text)).unwrap().1;
        let contents = || fs::read_to_string(path).unwrap();
        draft("first").rename_if_free(path).unwrap();
        let refused = draft("second").rename_if_free(path).unwrap_err();
        assert_eq!((refused.kind(), &*contents()), (ErrorKind::AlreadyExists, "first"));
        draft("third").rename(path).unwrap();
        assert_eq!(contents(), "third");
        draft("fourth").rename(&folder.path().join("missing/file")).unwrap_err();
        drop(draft("fifth"));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
