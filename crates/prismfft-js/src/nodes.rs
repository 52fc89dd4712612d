//! A pipeline under construction. The host knows its nodes by their numbers.

use num_complex::Complex64;
use prismfft_plan::pipeline::{Expr, Length};
use prismfft_plan::signal::{self, MAX_TABLE, Mel, MelScale, Stft, Window};
use prismfft_plan::{Error, Factors, Pipeline};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::failure::{Failure, parsed};
use crate::words::{self, LayoutOptions, lookup};

/// A pipeline. Each of its methods fails at once if it is given a mistake.
#[wasm_bindgen]
#[derive(Default)]
pub struct Graph(Pipeline);

#[wasm_bindgen]
impl Graph {
    /// An empty one.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an input.
    pub fn input(&self, name: &str, shape: &str, options: &str) -> Result<usize, Failure> {
        let InputOptions { r#type, complex, layout } = parsed(options)?;
        let length = |extent| match extent {
            Extent::Fixed(len) => Length::from(len),
            Extent::Variable { name, most } => self.0.length(&name, most),
        };
        let shape = Vec::from_iter(parsed::<Vec<Extent>>(shape)?.into_iter().map(length));
        let element = words::element(r#type.as_deref().unwrap_or("f32"), complex)?;
        self.checked(self.0.input_of(element, name, &shape, layout.layout()?))
    }

    /// Adds an output.
    pub fn output(&self, name: &str, node: usize, layout: &str) -> Result<(), Failure> {
        self.0.output_with(name, self.0.expr(node), parsed::<LayoutOptions>(layout)?.layout()?);
        Ok(self.0.take_mistake()?)
    }

    /// Adds a parameter.
    pub fn parameter(&self, name: &str) -> Result<usize, Failure> {
        self.checked(self.0.parameter(name))
    }

    /// Adds a number.
    pub fn scalar(&self, value: f64) -> Result<usize, Failure> {
        self.checked(self.0.scalar(value))
    }

    /// Adds an array of real numbers, or of their pairs.
    pub fn constant(&self, shape: &str, numbers: &[f64], complex: bool) -> Result<usize, Failure> {
        let (shape, (pairs, rest)) = (parsed::<Vec<usize>>(shape)?, numbers.as_chunks());
        self.checked(self.0.constant(match (complex, rest) {
            (false, _) => Factors::real(shape, numbers.iter().copied()),
            (true, []) => {
                Factors::complex(shape, pairs.iter().map(|&[re, im]| Complex64::new(re, im)))
            }
            (true, _) => {
                return Err(Failure::mistake("a complex constant has pairs of numbers".into()));
            }
        }))
    }

    /// Adds a pointwise function of some nodes, by the name of its method.
    pub fn apply(&self, name: &str, nodes: &[usize]) -> Result<usize, Failure> {
        let args = Vec::from_iter(nodes.iter().map(|&node| self.0.expr(node)));
        let built = Expr::pointwise_named(name, &args);
        self.checked(built.ok_or_else(|| Failure::mistake(format!("no function is {name:?}")))?)
    }

    /// Adds any other operation on a node.
    pub fn operate(&self, node: usize, operation: &str) -> Result<usize, Failure> {
        self.checked(parsed::<Operation>(operation)?.on(self.0.expr(node))?)
    }

    /// A node's shape, with the most of each variable length.
    pub fn shape(&self, node: usize) -> Vec<usize> {
        self.0.expr(node).shape()
    }
}

impl Graph {
    pub fn pipeline(&self) -> &Pipeline {
        &self.0
    }

    fn checked(&self, built: Expr) -> Result<usize, Failure> {
        Ok(self.0.take_mistake().map(|()| built.id())?)
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a length in a shape is a whole number, or { name, most }")]
enum Extent {
    Fixed(usize),
    Variable { name: String, most: usize },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct InputOptions {
    r#type: Option<String>,
    complex: bool,
    layout: LayoutOptions,
}

/// Each has the arguments of the method of its name.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Operation {
    Transform(String, Vec<isize>, Option<String>),
    Irfft(Vec<isize>, usize, Option<String>),
    Frequency(isize),
    Coordinate(isize),
    Broadcast(Vec<usize>),
    Permute(Vec<isize>),
    ExpandDims(isize),
    Squeeze(Vec<isize>),
    Slice(isize, usize, Option<usize>, isize),
    Flip(isize),
    Roll(isize, isize),
    Fftshift(Vec<isize>),
    Ifftshift(Vec<isize>),
    Pad(isize, usize, usize, String),
    Fit(isize, usize),
    Frames(isize, usize, usize),
    OverlapAdd(isize, usize),
    Sum(Vec<isize>),
    Mean(Vec<isize>),
    Amax(Vec<isize>),
    Amin(Vec<isize>),
    Detrend(isize),
    Cast(String),
    Decibels(f64),
    Stft(Frames),
    Istft(Frames, Option<usize>),
    MelSpectrogram(Frames, Bank),
}

impl Operation {
    fn on(self, x: Expr<'_>) -> Result<Expr<'_>, Failure> {
        Ok(match self {
            Self::Transform(kind, axes, norm) => {
                x.transform(words::kind(&kind)?, axes, words::norm(norm.as_deref())?)
            }
            Self::Irfft(axes, len, norm) => x.irfft_with(axes, len, words::norm(norm.as_deref())?),
            Self::Frequency(axis) => x.frequency(axis),
            Self::Coordinate(axis) => x.coordinate(axis),
            Self::Broadcast(shape) => x.broadcast(shape),
            Self::Permute(axes) => x.permute(axes),
            Self::ExpandDims(axis) => x.expand_dims(axis),
            Self::Squeeze(axes) => x.squeeze(axes),
            Self::Slice(axis, start, Some(end), step) => x.slice_by(axis, start..end, step),
            Self::Slice(axis, start, None, step) => x.slice_by(axis, start.., step),
            Self::Flip(axis) => x.flip(axis),
            Self::Roll(axis, shift) => x.roll(axis, shift),
            Self::Fftshift(axes) => x.fftshift(axes),
            Self::Ifftshift(axes) => x.ifftshift(axes),
            Self::Pad(axis, before, after, padding) => {
                x.pad(axis, before, after, words::padding(&padding)?)
            }
            Self::Fit(axis, len) => x.fit(axis, len),
            Self::Frames(axis, len, hop) => x.frames(axis, len, hop),
            Self::OverlapAdd(axis, hop) => x.overlap_add(axis, hop),
            Self::Sum(axes) => x.sum(axes),
            Self::Mean(axes) => x.mean(axes),
            Self::Amax(axes) => x.amax(axes),
            Self::Amin(axes) => x.amin(axes),
            Self::Detrend(axis) => x.detrend(axis),
            Self::Cast(number) => x.cast_to(words::element(&number, x.is_complex())?),
            Self::Decibels(floor) => x.decibels(floor),
            Self::Stft(frames) => signal::stft(x, &frames.stft()?),
            Self::Istft(frames, None) => signal::istft(x, &frames.stft()?),
            Self::Istft(frames, Some(len)) => signal::istft_to(x, &frames.stft()?, len),
            Self::MelSpectrogram(frames, bank) => {
                let bank = bank.mel().bank(frames.frame_length)?;
                signal::melspectrogram(x, &frames.stft()?, &bank)
            }
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Frames {
    frame_length: usize,
    hop: Option<usize>,
    window: Option<WindowOption>,
    center: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a window is a name, or a list of finite numbers")]
enum WindowOption {
    Named(String),
    Listed(Vec<f64>),
}

impl Frames {
    fn stft(self) -> Result<Stft, Failure> {
        use Window::{Bartlett, Blackman, BlackmanHarris, Boxcar, Hamming, Hann};
        Error::check_limit("points in a frame", self.frame_length as u128, MAX_TABLE as u128)?;
        let shapes = [
            ("hann", Hann),
            ("hamming", Hamming),
            ("blackman", Blackman),
            ("blackmanharris", BlackmanHarris),
            ("bartlett", Bartlett),
            ("boxcar", Boxcar),
        ];
        let window = match self.window.unwrap_or(WindowOption::Named("hann".into())) {
            WindowOption::Named(name) => {
                lookup("window", &name, shapes)?.periodic(self.frame_length)
            }
            WindowOption::Listed(numbers) => numbers,
        };
        let center = match self.center.as_deref().unwrap_or("zero") {
            "none" => None,
            padding => Some(words::padding(padding)?),
        };
        let frames = Stft::new(self.frame_length).window(window).center(center);
        Ok(self.hop.into_iter().fold(frames, Stft::hop))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Bank {
    sample_rate: f64,
    bands: usize,
    range: Option<[f64; 2]>,
    #[serde(default)]
    htk: bool,
}

impl Bank {
    fn mel(&self) -> Mel {
        let [lowest, highest] = self.range.unwrap_or([0.0, self.sample_rate / 2.0]);
        let scale = if self.htk { MelScale::Htk } else { MelScale::Slaney };
        Mel::new(self.sample_rate, self.bands).range(lowest, highest).scale(scale)
    }
}
