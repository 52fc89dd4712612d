//! A text that is saved each time it grows, so that a hang or a crash loses nothing.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use prismfft_exec::{Output, lock};

/// Any thread may add to it. Standard error gets a copy, which shows the progress.
pub struct ReportFile(Mutex<Contents>);

struct Contents {
    output: Output,
    text: String,
    saved_bytes: usize,
}

impl ReportFile {
    /// Fails unless `path` can be written. An old file there stays until there is text.
    pub fn new(path: &Path) -> Result<Self> {
        let output = Output::new(path, &[])?;
        Ok(Self(Mutex::new(Contents { output, text: String::new(), saved_bytes: 0 })))
    }

    pub fn append(&self, more: &str) -> Result<()> {
        let Contents { output, text, saved_bytes } = &mut *lock(&self.0);
        text.push_str(more);
        output.save_more(text.as_bytes(), *saved_bytes)?;
        *saved_bytes = text.len();
        _ = io::stderr().write_all(more.as_bytes());
        Ok(())
    }

    pub fn line(&self, line: impl Display) -> Result<()> {
        self.append(&format!("{line}\n"))
    }

    /// Adds an error message. A path in it could name the user, so every path is taken out.
    pub fn message(&self, message: impl Display) -> Result<()> {
        self.line(without_paths(&message.to_string(), std::env::home_dir().as_deref()))
    }
}

fn without_paths(message: &str, home: Option<&Path>) -> String {
    // The home folder goes first, since it may have spaces.
    let home = home.filter(|home| home.parent().is_some()).map(Path::to_string_lossy);
    let message = home.map_or(message.to_owned(), |home| message.replace(&*home, "~/"));
    let cleaned = message.split_inclusive(char::is_whitespace).map(|spaced| {
        let word = spaced.trim_end_matches(|end: char| end.is_whitespace() || ":;,.".contains(end));
        match word.len() > 1 && word.contains(['/', '\\']) {
            true => format!("<path>{}", &spaced[word.len()..]),
            false => spaced.to_owned(),
        }
    });
    cleaned.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_taken_out_of_messages() {
        let home = Some(Path::new("/home/Ann B Lee"));
        for (message, cleaned) in [
            ("cannot load /home/Ann B Lee/rocm/a.so: no file", "cannot load <path>: no file"),
            ("in /home/Ann B Lee", "in <path>"),
            ("tried /scratch/ann,\nthen C:\\Users\\ann\\a.dll.", "tried <path>,\nthen <path>."),
            ("x = a / b; 3 µs", "x = a / b; 3 µs"),
        ] {
            assert_eq!(without_paths(message, home), cleaned);
        }
    }
}
