//! The arguments that several subcommands take.

use std::num::ParseIntError;
use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use prismfft::{Device, Kind, Profile, TrigType};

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

/// Whole numbers with commas, or an `x`, between them.
#[derive(Clone, Debug)]
pub struct List<T>(pub Vec<T>);

impl<T: FromStr<Err = ParseIntError>> FromStr for List<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |part: &str| part.trim().parse().map_err(|error| format!("{part:?}: {error}"));
        let parts = text.split([',', 'x']).filter(|_| !text.is_empty());
        parts.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

/// Which transform, along which axes.
#[derive(clap::Args)]
pub struct What {
    /// The transform
    #[arg(value_parser = one_of([
        ("fft", Kind::Fft),
        ("ifft", Kind::Ifft),
        ("rfft", Kind::Rfft),
        ("irfft", Kind::Irfft),
        ("dct", Kind::Dct(TrigType::II)),
        ("idct", Kind::Idct(TrigType::II)),
        ("dst", Kind::Dst(TrigType::II)),
        ("idst", Kind::Idst(TrigType::II)),
    ]))]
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

/// On which device.
#[derive(clap::Args)]
pub struct Where {
    /// auto, cpu, wgpu, wgpu:N, hip, hip:N or interpreter. By default, PRISMFFT_DEVICE or else auto
    #[arg(long)]
    device: Option<String>,
    /// Keeps within the limits of this profile as well as the device's
    #[arg(long, value_parser = profile())]
    target: Option<Profile>,
}

impl Where {
    pub fn open(&self) -> Result<Device> {
        let device = self.device.as_deref().map_or_else(Device::auto, Device::open)?;
        Ok(match self.target {
            Some(profile) => device.limited_to(profile),
            None => device,
        })
    }
}
