//! `prismfft report`

mod file;
mod suite;
mod system;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use prismfft::{Device, DeviceInfo, Error, KernelCache, internals};
use prismfft_check::every_algorithm;

use self::file::ReportFile;
use crate::check::{catching_panics, check_group, start_threads, target_of};

#[derive(clap::Args)]
pub struct Options {
    /// One device, by a name that `devices` lists. By default every GPU, or else the default device
    #[arg(long)]
    device: Option<String>,
    /// Where to save the report
    #[arg(short, long, value_name = "FILE", default_value = "prismfft-report.txt")]
    output: PathBuf,
    /// The size of each timed array. By default 256 on a GPU with room for it, and 16 without a GPU
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    mib: Option<u16>,
    /// Chooses the data
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Checks and times devices. Whatever fails is written down, and the rest goes on.
pub fn write(options: &Options) -> Result<()> {
    let file = ReportFile::new(&options.output)?;
    start_threads()?;
    // A mistyped name should not replace an earlier report.
    if let Some(Err(unknown @ Error::UnknownDevice { .. })) =
        options.device.as_deref().map(Device::open)
    {
        return Err(unknown.into());
    }
    file.line(format_args!("prismfft {} on {}", env!("CARGO_PKG_VERSION"), system::describe()))?;
    let devices = prismfft::devices();
    list(&devices, &file)?;

    let gpus = Vec::from_iter(devices.iter().filter(|info| info.is_gpu()).map(DeviceInfo::name));
    let names = match &options.device {
        Some(name) => vec![Some(name.as_str())],
        None if gpus.is_empty() => vec![None],
        None => gpus.into_iter().map(Some).collect(),
    };
    let mut failures = 0;
    for name in names {
        file.line(format_args!("\n== {}", name.unwrap_or("the default device")))?;
        failures += match catching_panics(|| Ok(name.map_or_else(Device::auto, Device::open)?)) {
            Ok(device) => check_and_time(&device, options, &file)?,
            Err(error) => file.message(format_args!("FAILED to open: {error}")).map(|()| 1)?,
        };
    }
    file.line(format_args!("\nend of the report; failures: {failures}"))?;
    let path = options.output.display();
    ensure!(failures == 0, "there were failures, so please do send {path}");
    eprintln!("The report is in {path}. Nothing has been sent.");
    Ok(())
}

/// Lists the devices, and says why a backend has none.
fn list(devices: &[DeviceInfo], file: &ReportFile) -> Result<()> {
    for info in devices {
        file.line(format_args!("found {info}"))?;
    }
    let is_missing = |backend: &&str| !devices.iter().any(|info| info.name().starts_with(backend));
    for backend in ["wgpu", "hip"].into_iter().filter(is_missing) {
        if let Err(reason) = Device::open(backend) {
            file.message(reason)?;
        }
    }
    Ok(())
}

/// Writes one device's part, and returns the number of its failures.
fn check_and_time(device: &Device, options: &Options, file: &ReportFile) -> Result<usize> {
    // Kernels from an earlier run would hide the compiler's time.
    device.set_kernel_cache(&KernelCache::new());
    let (name, seed) = (device.info().name(), options.seed);
    file.line(device.info())?;
    if let Some(details) = details(name) {
        file.line(details)?;
    }
    if let Some(target) = internals::target(device) {
        file.line(format_args!("{:?}\n{:?}", target.limits, target.machine))?;
    }

    file.line(format_args!("\n$ prismfft check --device {name} --seed {seed}"))?;
    let cases = every_algorithm(&target_of(device));
    // A save that fails here is tried again with the next line, which reports the error.
    let tally =
        check_group("algorithms", cases, device, seed, |failure| _ = file.message(failure))?;
    file.line(&tally)?;

    let mib = options.mib.map_or_else(|| suite::default_mib(device), usize::from);
    file.line(format_args!("\n$ prismfft report --device {name} --seed {seed} --mib {mib}"))?;
    file.line(suite::HEADING)?;
    let mut failures = tally.failures();
    for case in suite::CASES {
        // The name is saved first, so that a file that ends here tells which case hung.
        file.append(&case.label(mib))?;
        match case.reason_to_omit(device, mib) {
            Some(reason) => file.line(format_args!("left out: {reason}"))?,
            None => match catching_panics(|| case.measure(device, mib, seed)) {
                Ok(measurement) => file.line(measurement)?,
                Err(error) => {
                    failures += 1;
                    file.message(format_args!("FAILED: {error}"))?;
                }
            },
        }
    }
    Ok(failures)
}

/// What a device's backend knows of its chip, its driver and its family.
fn details(name: &str) -> Option<String> {
    let (backend, index) = name.split_once(':')?;
    let index = index.parse().ok()?;
    match backend {
        "wgpu" => pollster::block_on(prismfft_wgpu::details(index)),
        "hip" => prismfft_hip::details(index),
        _ => None,
    }
}
