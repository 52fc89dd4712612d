//! The names of the transforms.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, Command, Error};
use prismfft::{Kind, TrigType};

use crate::parsers::one_of;

const KINDS: [(&str, Kind); 8] = [
    ("fft", Kind::Fft),
    ("ifft", Kind::Ifft),
    ("rfft", Kind::Rfft),
    ("irfft", Kind::Irfft),
    ("dct", Kind::Dct(TrigType::II)),
    ("idct", Kind::Idct(TrigType::II)),
    ("dst", Kind::Dst(TrigType::II)),
    ("idst", Kind::Idst(TrigType::II)),
];

/// Parses a kind, and says what to write in place of another library's name for one.
#[derive(Clone)]
pub struct KindParser;

impl TypedValueParser for KindParser {
    type Value = Kind;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, name: &OsStr) -> Result<Kind, Error> {
        one_of(KINDS).parse_ref(command, arg, name).map_err(|error| {
            let name = name.to_string_lossy();
            advice(&name.to_ascii_lowercase()).map_or(error, |advice| {
                let message = format!("there is no kind {name:?}: {advice}\n");
                Error::raw(ErrorKind::InvalidValue, message).with_cmd(command)
            })
        })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(KINDS.iter().map(|(name, _)| PossibleValue::new(name))))
    }
}

fn advice(name: &str) -> Option<String> {
    if name.starts_with("hfft") {
        return Some("use irfft on the conjugate of the data, with --norm forward".into());
    } else if name.starts_with("ihfft") {
        return Some("use rfft with --norm forward, and conjugate the result".into());
    }
    let (base, kind) = KINDS.iter().find(|(base, _)| name.starts_with(base))?;
    let suffix = name[base.len()..].trim_start_matches(['-', '_']);
    let last_axes = |count| match count {
        "1" => Some("--axes=-1 for the last axis"),
        "2" => Some("--axes=-2,-1 for the last two axes"),
        "3" => Some("--axes=-3,-2,-1 for the last three axes"),
        _ => None,
    };
    let has_types = !matches!(kind, Kind::Fft | Kind::Ifft | Kind::Rfft | Kind::Irfft);
    Some(match suffix {
        "" | "n" | "nd" => format!("use {base}, which transforms all axes, or those in --axes"),
        // MATLAB's dct2 has two axes, but a DCT-2 is a type.
        "1" | "2" | "3" | "4" if has_types => {
            format!("use {base}, with --type {suffix} for that type, and --axes to choose the axes")
        }
        _ => format!("use {base}, with {}", last_axes(suffix.trim_end_matches('d'))?),
    })
}
