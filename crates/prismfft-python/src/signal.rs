//! The builders of `prismfft::signal`. Each adds to a pipeline, along the last axis of a node.

use prismfft::Complex64;
use prismfft::signal::{self, Detrend, MAX_TABLE, Mel, MelScale, Scaling, Stft, Welch, Window};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;
use crate::names::{self, lookup};
use crate::pipeline::Pipeline;

/// A window by SciPy's name.
#[pyfunction]
pub fn window(name: &str, parameters: Vec<f64>, len: usize, periodic: bool) -> PyResult<Vec<f64>> {
    use Window::*;
    let parameter = parameters.first().copied();
    let windows = [
        ("boxcar", (Boxcar, 0..=0)),
        ("hann", (Hann, 0..=0)),
        ("hamming", (Hamming, 0..=0)),
        ("blackman", (Blackman, 0..=0)),
        ("blackmanharris", (BlackmanHarris, 0..=0)),
        ("nuttall", (Nuttall, 0..=0)),
        ("flattop", (FlatTop, 0..=0)),
        ("bartlett", (Bartlett, 0..=0)),
        ("cosine", (Cosine, 0..=0)),
        ("tukey", (Tukey(parameter.unwrap_or(0.5)), 0..=1)),
        ("kaiser", (Kaiser(parameter.unwrap_or(0.0)), 1..=1)),
        ("gaussian", (Gaussian(parameter.unwrap_or(0.0)), 1..=1)),
    ];
    let (shape, counts) = lookup("window", name, &windows)?;
    let refuse =
        |reason: String| Err(PyValueError::new_err(format!("the window {name:?} {reason}")));
    if !counts.contains(&parameters.len()) {
        refuse(format!("takes {} parameters, not {}", counts.end(), parameters.len()))
    } else if len > MAX_TABLE {
        refuse(format!("can have {MAX_TABLE} points, not {len}"))
    } else {
        Ok(if periodic { shape.periodic(len) } else { shape.symmetric(len) })
    }
}

/// The package's `Frames`.
#[derive(FromPyObject)]
pub struct Frames {
    n_fft: usize,
    hop: usize,
    window: Vec<f64>,
    padding: Option<String>,
}

impl Frames {
    fn stft(self) -> PyResult<Stft> {
        let center = self.padding.as_deref().map(names::padding).transpose()?;
        Ok(Stft::new(self.n_fft).hop(self.hop).window(self.window).center(center))
    }
}

#[pyfunction]
pub fn stft(pipeline: &Pipeline, node: usize, frames: Frames) -> PyResult<usize> {
    pipeline.add(node, |x| Ok(signal::stft(x, &frames.stft()?)))
}

/// The result's length is variable if the number of frames is.
#[pyfunction]
pub fn istft(
    pipeline: &Pipeline,
    node: usize,
    frames: Frames,
    length: Option<usize>,
) -> PyResult<usize> {
    let (bins, frames) = (pipeline.expr(node), frames.stft()?);
    pipeline.checked(match length {
        None => signal::istft(bins, &frames),
        Some(len) if bins.length(-2).is_variable() => {
            signal::istft_to(bins, &frames, pipeline.variable(len))
        }
        Some(len) => signal::istft_to(bins, &frames, len),
    })
}

/// The package's `Bank`.
#[derive(FromPyObject)]
pub struct Bank {
    sr: f64,
    n_fft: usize,
    n_mels: usize,
    fmin: f64,
    fmax: f64,
    htk: bool,
    equal_areas: bool,
}

#[pyfunction]
pub fn mel(pipeline: &Pipeline, node: usize, bank: Bank) -> PyResult<usize> {
    let scale = if bank.htk { MelScale::Htk } else { MelScale::Slaney };
    let mel = Mel::new(bank.sr, bank.n_mels).range(bank.fmin, bank.fmax).scale(scale);
    let band = mel.equal_areas(bank.equal_areas).bank(bank.n_fft).map_err(exception)?;
    pipeline.add(node, |power| Ok(power.banded(-1, &band)))
}

/// The package's `Segments`.
#[derive(FromPyObject)]
pub struct Segments {
    fs: f64,
    window: Vec<f64>,
    noverlap: usize,
    nfft: usize,
    detrend: String,
    scaling: String,
    two_sided: bool,
}

/// With a second signal, it is their cross spectral density.
#[pyfunction]
pub fn welch(
    pipeline: &Pipeline,
    node: usize,
    segments: Segments,
    second: Option<usize>,
) -> PyResult<usize> {
    let trends =
        [("none", Detrend::None), ("constant", Detrend::Constant), ("linear", Detrend::Linear)];
    let scalings = [("density", Scaling::Density), ("spectrum", Scaling::Spectrum)];
    let method = Welch::new(segments.window.len())
        .window(segments.window)
        .overlap(segments.noverlap)
        .pad_to(segments.nfft)
        .detrend(lookup("trend", &segments.detrend, &trends)?)
        .scaling(lookup("scaling", &segments.scaling, &scalings)?)
        .sample_rate(segments.fs)
        .two_sided(segments.two_sided);
    pipeline.checked(match second {
        None => signal::welch(pipeline.expr(node), &method),
        Some(second) => signal::csd(pipeline.expr(node), pipeline.expr(second), &method),
    })
}

#[pyfunction]
pub fn czt(
    pipeline: &Pipeline,
    node: usize,
    points: usize,
    w: Option<(f64, f64)>,
    a: (f64, f64),
) -> PyResult<usize> {
    let complex = |(re, im)| Complex64::new(re, im);
    pipeline.add(node, |x| Ok(signal::czt(x, points, w.map(complex), complex(a))))
}

#[pyfunction]
pub fn zoom_fft(
    pipeline: &Pipeline,
    node: usize,
    range: [f64; 2],
    points: usize,
    endpoint: bool,
) -> PyResult<usize> {
    pipeline.add(node, |x| Ok(signal::zoom_fft(x, range, points, endpoint)))
}

#[pyfunction]
pub fn hilbert(pipeline: &Pipeline, node: usize) -> PyResult<usize> {
    pipeline.add(node, |x| Ok(signal::hilbert(x)))
}

#[pyfunction]
pub fn resample(
    pipeline: &Pipeline,
    node: usize,
    len: usize,
    weights: Option<Vec<f64>>,
) -> PyResult<usize> {
    pipeline.add(node, |x| match weights {
        None => Ok(signal::resample(x, len)),
        Some(weights) => Ok(signal::resample_with(x, len, &weights)),
    })
}
