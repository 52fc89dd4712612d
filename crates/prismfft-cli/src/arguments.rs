//! The arguments that several subcommands take.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use prismfft::tuning::{Overrides, Tuning};
use prismfft::{Device, Error, KernelCache, Kind, Precision, Profile, Transform, TrigType};
use prismfft_exec::Output;

use crate::kinds::KindParser;
use crate::parsers::{List, one_of, profile};

/// Which transform, along which axes.
#[derive(clap::Args)]
pub struct TransformOptions {
    /// The transform
    #[arg(value_parser = KindParser)]
    kind: Kind,
    /// The axes to transform, such as 0,-1. The last is the real one. By default, all
    #[arg(long, allow_hyphen_values = true)]
    pub axes: Option<List<isize>>,
    /// The type of a DCT or DST. By default, 2
    #[arg(long = "type", value_name = "TYPE", value_parser = one_of([
        ("1", TrigType::I),
        ("2", TrigType::II),
        ("3", TrigType::III),
        ("4", TrigType::IV),
    ]))]
    trig_type: Option<TrigType>,
}

impl TransformOptions {
    /// The kind, with its type.
    pub fn kind(&self) -> Result<Kind> {
        Ok(match (self.kind, self.trig_type) {
            (Kind::Dct(_), Some(trig_type)) => Kind::Dct(trig_type),
            (Kind::Idct(_), Some(trig_type)) => Kind::Idct(trig_type),
            (Kind::Dst(_), Some(trig_type)) => Kind::Dst(trig_type),
            (Kind::Idst(_), Some(trig_type)) => Kind::Idst(trig_type),
            (kind, trig_type) => {
                ensure!(trig_type.is_none(), "--type is for dct, idct, dst and idst, not {kind}");
                kind
            }
        })
    }
}

/// The precision and placement of the arrays, for a command that reads none.
#[derive(clap::Args)]
pub struct ArrayOptions {
    /// The precision of the input and output
    #[arg(long, default_value = "f32", value_parser = one_of([
        ("f16", Precision::F16),
        ("f32", Precision::F32),
        ("f64", Precision::F64),
    ]))]
    precision: Precision,
    /// Plans for a result that replaces the input
    #[arg(long)]
    in_place: bool,
}

impl ArrayOptions {
    pub fn transform(&self, options: &TransformOptions, shape: &[usize]) -> Result<Transform> {
        let transform = Transform::new(options.kind()?, shape.to_vec());
        let transform = transform.precision(self.precision).in_place(self.in_place);
        Ok(match &options.axes {
            Some(List(axes)) => transform.axes(axes.clone()),
            None => transform,
        })
    }
}

/// Where the result goes, and in which precision it is computed.
#[derive(clap::Args)]
pub struct OutputOptions {
    /// Where to save the result
    #[arg(short, long, value_name = "OUT.npy")]
    output: PathBuf,
    /// The precision of the arithmetic and the result. By default SciPy's, which is f64 for integers
    #[arg(long, value_parser = one_of([("f32", Precision::F32), ("f64", Precision::F64)]))]
    pub precision: Option<Precision>,
}

impl OutputOptions {
    /// The output. It may replace an array that was read, but not a tuning file.
    pub fn output(&self, device: &DeviceOptions) -> Result<Output> {
        let tuning: Option<&Path> = device.tuning.as_deref();
        Ok(Output::new(&self.output, tuning.as_slice())?)
    }

    /// Adds to an error of planning the options that avoid it.
    pub fn explain(error: Error) -> anyhow::Error {
        match error {
            Error::NoF64 => anyhow!("{error}: use --precision f32, or --device cpu"),
            error => error.into(),
        }
    }
}

/// Corrections to what is assumed of the device.
#[derive(clap::Args)]
pub struct OverrideOptions {
    /// Threads in a workgroup, or the nearest number that suits its butterflies
    #[arg(long, value_name = "N", help_heading = "Overrides")]
    threads: Option<usize>,
    /// The shortest run of memory that moves at full speed
    #[arg(long, value_name = "BYTES", help_heading = "Overrides")]
    coalescing_bytes: Option<usize>,
    /// The four-byte banks of workgroup memory
    #[arg(long, value_name = "N", help_heading = "Overrides")]
    banks: Option<usize>,
}

impl OverrideOptions {
    pub fn overrides(&self) -> Overrides {
        let overrides = self.threads.into_iter().fold(Overrides::new(), Overrides::threads);
        let overrides =
            self.coalescing_bytes.into_iter().fold(overrides, Overrides::coalescing_bytes);
        self.banks.into_iter().fold(overrides, Overrides::banks)
    }
}

/// The device, and how to plan for it.
#[derive(clap::Args)]
pub struct DeviceOptions {
    /// auto, cpu, wgpu, wgpu:N, hip, hip:N or interpreter. By default, PRISMFFT_DEVICE or else auto
    #[arg(long)]
    device: Option<String>,
    /// Keeps within the limits of this profile as well as the device's
    #[arg(long, value_parser = profile())]
    target: Option<Profile>,
    /// Follows the results in this tuning file, besides those in PRISMFFT_TUNING
    #[arg(long, value_name = "FILE")]
    tuning: Option<PathBuf>,
    /// Keeps compiled HIP kernels in this folder. By default, PRISMFFT_KERNEL_CACHE or the user's cache
    #[arg(long, value_name = "FOLDER")]
    kernel_cache: Option<PathBuf>,
    #[command(flatten)]
    overrides: OverrideOptions,
}

impl DeviceOptions {
    pub fn open(&self) -> Result<Device> {
        let device = self.device.as_deref().map_or_else(Device::auto, Device::open)?;
        if let Some(file) = &self.tuning {
            device.import_tuning(&Tuning::load(file)?);
        }
        if let Some(folder) = &self.kernel_cache {
            device.set_kernel_cache(&KernelCache::in_folder(folder)?);
        }
        let device = self.target.map_or(device.clone(), |profile| device.limited_to(profile));
        Ok(device.with_overrides(self.overrides.overrides())?)
    }
}
