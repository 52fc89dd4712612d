//! Parsers of single values.

use std::num::ParseIntError;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use prismfft::Profile;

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
