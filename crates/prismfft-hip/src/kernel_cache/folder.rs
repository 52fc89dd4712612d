//! A folder with one file for each kernel.

use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use prismfft_exec::files::{at, read_at_most, save};
use prismfft_plan::Result;

use super::format::{Digest, MAGIC, decode, encode};

const EXTENSION: &str = "kernel";
/// A kernel takes tens of KiB. A file far beyond that is not read into memory.
const MAX_KERNEL_BYTES: u64 = 64 << 20;
/// The bound on the default folder: a few thousand kernels.
const DEFAULT_FOLDER_BYTES: u64 = 256 << 20;

#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    /// The default folder has a bound, and is private. One that a user names is theirs to manage.
    most_bytes: Option<u64>,
}

impl Folder {
    /// Creates it if it is missing.
    pub fn named(path: &Path) -> Result<Self> {
        let created = fs::create_dir_all(path).and_then(|()| path::absolute(path));
        Ok(Self { path: created.map_err(at(path))?, most_bytes: None })
    }

    /// `prismfft/kernels` in the platform's cache folder. It is created with its first kernel.
    pub fn by_default() -> Option<Self> {
        let path = choose_native_strategy().ok()?.cache_dir().join("prismfft").join("kernels");
        path.is_absolute().then_some(Self { path, most_bytes: Some(DEFAULT_FOLDER_BYTES) })
    }

    pub fn get(&self, key: &Digest) -> Option<Vec<u8>> {
        let path = self.file_of(key);
        if self.most_bytes.is_some() {
            private::check(&self.path).ok()?;
            // The least recently used kernels are the first to go.
            _ = File::options()
                .write(true)
                .open(&path)
                .and_then(|file| file.set_modified(SystemTime::now()));
        }
        read(&path).filter(|(found, _)| found == key).map(|(_, code)| code)
    }

    pub fn insert(&self, key: Digest, code: &[u8]) -> Result<()> {
        let (path, mut bytes) = (self.file_of(&key), MAGIC.to_vec());
        encode(&key, code, &mut bytes);
        // The folder may be deleted at any time.
        match self.most_bytes {
            Some(most) => {
                private::create(&self.path).map_err(at(&self.path))?;
                self.trim_to(most.saturating_sub(bytes.len() as u64))?;
            }
            None => fs::create_dir_all(&self.path).map_err(at(&self.path))?,
        }
        if read(&path).is_some_and(|found| found.0 == key && found.1 == code) {
            return Ok(());
        }
        // In a shared folder, the file to be replaced may be another user's.
        _ = fs::remove_file(&path);
        save(&path, &[&bytes]).map_err(at(&path))
    }

    /// The files that may hold kernels.
    pub fn files(&self) -> Result<Vec<(PathBuf, Metadata)>> {
        let entries = fs::read_dir(&self.path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let paths = entries.map_err(at(&self.path))?.into_iter().map(|entry| entry.path());
        Ok(paths.filter_map(|path| metadata_if_ours(&path).map(|file| (path, file))).collect())
    }

    fn trim_to(&self, mut room: u64) -> Result<()> {
        let mut files = self.files()?;
        files.sort_by_key(|(_, file)| Reverse(file.modified().ok()));
        for (path, file) in files {
            if file.len() > room {
                // Another process may be removing it too.
                _ = fs::remove_file(path);
            }
            room = room.saturating_sub(file.len());
        }
        Ok(())
    }

    fn file_of(&self, key: &Digest) -> PathBuf {
        let name: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
        self.path.join(name).with_extension(EXTENSION)
    }
}

fn metadata_if_ours(path: &Path) -> Option<Metadata> {
    let file = fs::metadata(path).ok().filter(Metadata::is_file)?;
    (path.extension()? == EXTENSION && file.len() <= MAX_KERNEL_BYTES).then_some(file)
}

/// The kernel in a file, if it is one of ours and whole.
pub fn read(path: &Path) -> Option<(Digest, Vec<u8>)> {
    metadata_if_ours(path)?;
    let file = File::open(path).ok()?;
    let bytes = read_at_most(&file, path, "bytes in a kernel's file", MAX_KERNEL_BYTES).ok()?;
    let kernels = decode(&bytes).inspect_err(|error| log::warn!("{}: {error}", path.display()));
    kernels.ok()?.first().map(|&(key, code)| (key, code.to_vec()))
}

/// Whoever can write to the folder chooses the code that runs, and whoever can read it sees callbacks.
#[cfg(unix)]
mod private {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};

    use rustix::process::geteuid;

    use super::*;

    const ONLY_THE_OWNER: u32 = 0o700;
    const OTHERS_WRITE: u32 = 0o022;

    pub fn check(folder: &Path) -> io::Result<()> {
        let found = fs::metadata(folder)?;
        match found.uid() == geteuid().as_raw() && found.mode() & OTHERS_WRITE == 0 {
            true => Ok(()),
            false => Err(io::Error::other("another user could write to it")),
        }
    }

    pub fn create(folder: &Path) -> io::Result<()> {
        // Under sudo, root would leave its own folders in the user's home.
        let nearest = folder.ancestors().find_map(|path| fs::metadata(path).ok());
        if nearest.is_some_and(|found| ![0, geteuid().as_raw()].contains(&found.uid())) {
            return Err(io::Error::other("it is in another user's folder"));
        }
        fs::DirBuilder::new().recursive(true).mode(ONLY_THE_OWNER).create(folder)?;
        check(folder)?;
        let mode = fs::metadata(folder)?.mode() & ONLY_THE_OWNER;
        fs::set_permissions(folder, fs::Permissions::from_mode(mode))
    }
}

/// On Windows, the user's local application data is private already.
#[cfg(not(unix))]
mod private {
    use super::*;

    pub fn check(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn create(folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn bounded(parent: &Path, most_bytes: u64) -> Folder {
        Folder { path: parent.join("prismfft").join("kernels"), most_bytes: Some(most_bytes) }
    }

    #[test]
    fn the_least_recently_used_kernels_make_room_and_other_files_stay() {
        let parent = tempfile::tempdir().unwrap();
        let (folder, code) = (bounded(parent.path(), 3500), [7; 1000]);
        for number in 0..3 {
            folder.insert([number; 32], &code).unwrap();
            let file = File::options().write(true).open(folder.file_of(&[number; 32])).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(number.into())).unwrap();
        }
        let notes = folder.path.join("notes");
        fs::write(&notes, [0; 5000]).unwrap();
        assert_eq!(folder.get(&[0; 32]).unwrap(), code);
        folder.insert([3; 32], &code).unwrap();
        assert_eq!([0, 1, 2, 3].map(|n| folder.get(&[n; 32]).is_some()), [true, false, true, true]);
        assert!(notes.exists());
    }

    #[cfg(unix)]
    #[test]
    fn it_is_private_and_is_not_trusted_once_others_can_write_to_it() {
        use std::os::unix::fs::PermissionsExt;
        let parent = tempfile::tempdir().unwrap();
        let folder = bounded(parent.path(), 1 << 20);
        let mode = || fs::metadata(&folder.path).unwrap().permissions().mode() & 0o777;
        let set_mode = |mode| fs::set_permissions(&folder.path, fs::Permissions::from_mode(mode));
        folder.insert([0; 32], b"code").unwrap();
        assert_eq!(mode(), 0o700);
        set_mode(0o755)
            .and_then(|()| folder.insert([1; 32], b"code").map_err(io::Error::other))
            .unwrap();
        assert_eq!(mode(), 0o700);
        set_mode(0o777).unwrap();
        assert!(folder.get(&[0; 32]).is_none() && folder.insert([2; 32], b"code").is_err());
    }
}
