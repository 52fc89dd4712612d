//! The arguments that several subcommands take.

use std::num::ParseIntError;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use prismfft::tuning::{Overrides, Tuning};
use prismfft::{Device, Error, KernelCache, Kind, Precision, Profile, Transform, TrigType};
use prismfft_exec::Output;

use crate::kinds::KindParser;

/// Parses one of a few named values, which `--help` lists.
pub fn one_of<T, const N: usize>(
    options: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(options.map(|(name, _)| name)).map(move |given| {
        options.iter().find(|(name, _)| *name == given).expect("only these names get here").1
    })
}

/// Parses the name of a built-in target.
pub fn profile() -> impl TypedValueParser<Value = Profile> {
    one_of(Profile::ALL.map(|profile| (profile.name(), profile)))
}

/// One or more whole numbers, with commas or an `x` between them.
#[derive(Clone, Debug)]
pub struct List<T>(pub Vec<T>);

impl<T: FromStr<Err = ParseIntError>> FromStr for List<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |part: &str| match part.trim().as_bytes() {
            // An unset variable in a script would otherwise mean no axes, and so no transform.
            [] => Err("a number is missing".to_owned()),
            // 1,024 is not the two lengths 1 and 24.
            [b'0', b'0'..=b'9', ..] => {
                Err(format!("{part:?} starts with 0: a comma separates numbers, not thousands"))
            }
            _ => part.trim().parse().map_err(|error| format!("{part:?}: {error}")),
        };
        text.split([',', 'x']).map(parse).collect::<Result<_, _>>().map(Self)
    }
}

/// Which transform, along which axes.
#[derive(clap::Args)]
pub struct What {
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

impl What {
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

/// How the data lies, where there is no file to tell.
#[derive(clap::Args)]
pub struct Arrays {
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

impl Arrays {
    pub fn transform(&self, what: &What, shape: &[usize]) -> Result<Transform> {
        let transform = Transform::new(what.kind()?, shape.to_vec());
        let transform = transform.precision(self.precision).in_place(self.in_place);
        Ok(match &what.axes {
            Some(List(axes)) => transform.axes(axes.clone()),
            None => transform,
        })
    }
}

/// What becomes of the arrays that are read from files.
#[derive(clap::Args)]
pub struct Outcome {
    /// Where to save the result
    #[arg(short, long, value_name = "OUT.npy")]
    output: PathBuf,
    /// The precision of the arithmetic and the result. By default SciPy's, which is f64 for integers
    #[arg(long, value_parser = one_of([("f32", Precision::F32), ("f64", Precision::F64)]))]
    pub precision: Option<Precision>,
}

impl Outcome {
    /// The output. It may replace an array that was read, but not a tuning file.
    pub fn output(&self, device: &Where) -> Result<Output> {
        let tuning: Option<&Path> = device.tuning.as_deref();
        Ok(Output::new(&self.output, tuning.as_slice())?)
    }

    /// Adds the ways out to an error of planning.
    pub fn explain(error: Error) -> anyhow::Error {
        match error {
            Error::NoF64 => anyhow!("{error}: use --precision f32, or --device cpu"),
            error => error.into(),
        }
    }
}

/// Corrections to what is assumed of the device.
#[derive(clap::Args)]
pub struct Expert {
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

impl Expert {
    pub fn overrides(&self) -> Overrides {
        let overrides = self.threads.into_iter().fold(Overrides::new(), Overrides::threads);
        let overrides =
            self.coalescing_bytes.into_iter().fold(overrides, Overrides::coalescing_bytes);
        self.banks.into_iter().fold(overrides, Overrides::banks)
    }
}

/// On which device.
#[derive(clap::Args)]
pub struct Where {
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
    expert: Expert,
}

impl Where {
    pub fn open(&self) -> Result<Device> {
        let device = self.device.as_deref().map_or_else(Device::auto, Device::open)?;
        if let Some(file) = &self.tuning {
            device.import_tuning(&Tuning::load(file)?);
        }
        if let Some(folder) = &self.kernel_cache {
            device.set_kernel_cache(&KernelCache::in_folder(folder)?);
        }
        let device = self.target.map_or(device.clone(), |profile| device.limited_to(profile));
        Ok(device.with_overrides(self.expert.overrides())?)
    }
}
