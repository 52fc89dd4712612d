//! The operating system, with nothing that names its user or its machine.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::process::Command;

/// Such as `linux x86_64, Debian GNU/Linux 12 (bookworm)`.
pub fn describe() -> String {
    format!("{OS} {ARCH}, {}", release().as_deref().map_or("of an unknown release", str::trim))
}

/// On macOS this also stands for the driver's version, which Metal does not tell.
fn release() -> Option<String> {
    let output_of = |program, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).output().ok()?;
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    };
    match OS {
        "macos" => output_of("sw_vers", &["-productVersion"]),
        "windows" => output_of("cmd", &["/c", "ver"]),
        _ => {
            let fields = fs::read_to_string("/etc/os-release").ok()?;
            let name = fields.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="))?;
            Some(name.trim_matches('"').to_owned())
        }
    }
}
