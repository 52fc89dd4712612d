//! What a path leads to.

use std::fs::{self, File};
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Linux follows no more than this, so opening a longer chain fails.
const MAX_LINKS: usize = 40;

/// The folder in which `path` is an entry.
pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The end of a chain of symbolic links, which need not exist.
pub fn follow(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            // A link in /proc leads to an open file, and its text only describes that.
            Ok(target) if !real_folder(&path).starts_with("/proc") => {
                path = folder(&path).join(target);
            }
            _ => break,
        }
    }
    path
}

/// The descriptor of this process that a path such as `/dev/stdout` or `/dev/fd/3` names.
pub fn descriptor(path: &Path) -> Option<i32> {
    let path = follow(path);
    let folder = real_folder(&path);
    let is_ours = folder == Path::new("/dev/fd")
        || (folder.ends_with("fd")
            && fs::canonicalize("/proc/self").is_ok_and(|own| folder.starts_with(own)));
    path.file_name().filter(|_| is_ours)?.to_str()?.parse().ok()
}

fn real_folder(path: &Path) -> PathBuf {
    fs::canonicalize(folder(path)).unwrap_or_default()
}

/// Whether both paths lead to the same regular file.
pub fn are_one_file(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    let identity = |path| fs::metadata(path).map(|file| (file.dev(), file.ino()));
    #[cfg(not(unix))]
    let identity = fs::canonicalize;
    a.is_file() && matches!((identity(a), identity(b)), (Ok(a), Ok(b)) if a == b)
}

/// Whether a path still leads to the file that was opened through it.
#[cfg(unix)]
pub fn leads_to(path: &Path, file: &File) -> bool {
    let identity = |file: fs::Metadata| (file.dev(), file.ino());
    fs::metadata(path).map(identity).ok() == file.metadata().map(identity).ok()
}

/// These systems overwrite files in place, so a path keeps leading to the same one.
#[cfg(not(unix))]
pub fn leads_to(_: &Path, _: &File) -> bool {
    true
}
