//! `prismfft devices`

use std::io::Write;

use anyhow::Result;
use prismfft::Device;

/// Prints a line for each device, starting with the name that `--device` takes.
pub fn list(out: &mut impl Write) -> Result<()> {
    for device in prismfft::devices() {
        let precisions = if device.has_f64() { "f16 f32 f64" } else { "f16 f32" };
        writeln!(out, "{:<12} {precisions:<12} {}", device.name(), device.description())?;
    }
    Ok(writeln!(out, "\nauto is {}", Device::open("auto")?.info())?)
}
