//! JavaScript's words for prismfft's values.

use std::fmt::Display;

use prismfft_plan::pipeline::Padding;
use prismfft_plan::{ElementType, Kind, Layout, Norm, Precision, TexelFormat, TrigType};
use serde::Deserialize;

use crate::failure::Failure;

/// Finds a word in a table.
pub fn lookup<T, W: AsRef<str>>(
    what: &str,
    word: &str,
    table: impl IntoIterator<Item = (W, T)>,
) -> Result<T, Failure> {
    let mut known = Vec::new();
    for (own, value) in table {
        if own.as_ref() == word {
            return Ok(value);
        }
        known.push(own.as_ref().to_owned());
    }
    Err(Failure::mistake(format!("the {what} {word:?} is not one of {}", known.join(", "))))
}

/// The same among values that print as their words.
fn printed<T: Display>(
    what: &str,
    word: &str,
    values: impl IntoIterator<Item = T>,
) -> Result<T, Failure> {
    lookup(what, word, values.into_iter().map(|value| (value.to_string(), value)))
}

/// Such as `rfft` or `dct2`.
pub fn kind(word: &str) -> Result<Kind, Failure> {
    let types = [TrigType::I, TrigType::II, TrigType::III, TrigType::IV];
    let trigonometric =
        [Kind::Dct, Kind::Idct, Kind::Dst, Kind::Idst].into_iter().flat_map(|kind| types.map(kind));
    printed(
        "kind",
        word,
        [Kind::Fft, Kind::Ifft, Kind::Rfft, Kind::Irfft].into_iter().chain(trigonometric),
    )
}

pub fn norm(word: Option<&str>) -> Result<Norm, Failure> {
    let norms = [("backward", Norm::Backward), ("ortho", Norm::Ortho), ("forward", Norm::Forward)];
    lookup("norm", word.unwrap_or("backward"), norms)
}

pub fn precision(word: Option<&str>) -> Result<Precision, Failure> {
    printed("precision", word.unwrap_or("f32"), [Precision::F16, Precision::F32, Precision::F64])
}

pub fn padding(word: &str) -> Result<Padding, Failure> {
    use Padding::{Edge, Reflect, Wrap, Zero};
    lookup("padding", word, [("zero", Zero), ("reflect", Reflect), ("edge", Edge), ("wrap", Wrap)])
}

/// Such as `f32`.
pub fn element(word: &str, complex: bool) -> Result<ElementType, Failure> {
    let real =
        ElementType::named(word).ok_or_else(|| Failure::mistake(format!("no type is {word:?}")))?;
    Ok(ElementType { complex, ..real })
}

/// A buffer's strides and offset, or a texture's format.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LayoutOptions {
    strides: Option<Vec<usize>>,
    offset: usize,
    texture: Option<String>,
    layered: bool,
}

impl LayoutOptions {
    pub fn layout(self) -> Result<Layout, Failure> {
        let format =
            self.texture.map(|word| printed("format", &word, TexelFormat::ALL)).transpose()?;
        let layout = match (self.strides, format, self.layered) {
            (None, None, false) => Layout::packed(),
            (Some(strides), None, false) => Layout::strided(strides),
            (None, Some(format), false) => Layout::texture(format),
            (None, Some(format), true) => Layout::texture_array(format),
            _ => {
                return Err(Failure::mistake(
                    "only a buffer has strides, and only a texture layers".into(),
                ));
            }
        };
        Ok(layout.offset(self.offset))
    }
}
