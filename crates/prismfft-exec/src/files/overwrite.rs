//! Saving into a file that cannot be replaced.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};

use super::signals::Deferred;

/// Writes over a file's contents, and puts them back if that fails.
pub fn overwrite(mut file: &File, parts: &[&[u8]]) -> io::Result<()> {
    let old_len = file.metadata()?.len();
    let new_len: u64 = parts.iter().map(|part| part.len() as u64).sum();
    let mut old = Vec::new();
    old.try_reserve_exact(old_len.min(new_len) as usize).map_err(|_| ErrorKind::OutOfMemory)?;
    file.rewind()?;
    // A file that may be written but not read is still saved, with nothing to put back.
    _ = file.take(new_len).read_to_end(&mut old);

    let _signals = Deferred::new();
    write(file, parts, new_len).inspect_err(|_| {
        _ = file.set_len(old_len);
        _ = file.rewind().and_then(|()| file.write_all(&old));
    })
}

/// SIGKILL can leave a file half new and half old. So the first byte is zero until all else is
/// written, and no reader takes such a file for valid. The old end is cut off last, since it has no copy.
fn write(mut file: &File, parts: &[&[u8]], len: u64) -> io::Result<()> {
    let mut parts = parts.iter().filter(|part| !part.is_empty());
    if let Some((first, rest)) = parts.next().map(|part| part.split_at(1)) {
        file.rewind()?;
        file.write_all(&[0])?;
        file.write_all(rest)?;
        parts.try_for_each(|part| file.write_all(part))?;
        file.sync_all()?;
        file.rewind()?;
        file.write_all(first)?;
    }
    file.set_len(len)
}
