//! Mel spectrograms, and the cepstral coefficients that follow from them.

use super::{Stft, check_table, stft};
use crate::pipeline::{Band, Expr, require};
use crate::{Error, Kind, Norm, Result, TrigType};

/// Slaney's scale is linear up to this frequency, and logarithmic from there.
const KNEE_HERTZ: f64 = 1000.0;
const KNEE_MELS: f64 = 15.0;
/// Above the knee, this many mels multiply a frequency by this much.
const SLANEY_STEP: (f64, f64) = (27.0, 6.4);
/// HTK's scale is `2595 log₁₀(1 + f / 700)`.
const HTK_MELS: f64 = 2595.0;
const HTK_HERTZ: f64 = 700.0;

/// librosa's floor and range for the decibels of an MFCC.
const FLOOR_DECIBELS: f64 = -100.0;
const RANGE_DECIBELS: f64 = 80.0;

/// How frequencies are spaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MelScale {
    /// That of Slaney's Auditory Toolbox, librosa and Whisper.
    Slaney,
    /// That of the Hidden Markov Model Toolkit and torchaudio.
    Htk,
}

impl MelScale {
    fn mels(self, hertz: f64) -> f64 {
        match self {
            Self::Htk => HTK_MELS * (1.0 + hertz / HTK_HERTZ).log10(),
            Self::Slaney if hertz < KNEE_HERTZ => KNEE_MELS * hertz / KNEE_HERTZ,
            Self::Slaney => KNEE_MELS + SLANEY_STEP.0 * (hertz / KNEE_HERTZ).log(SLANEY_STEP.1),
        }
    }

    fn hertz(self, mels: f64) -> f64 {
        match self {
            Self::Htk => HTK_HERTZ * (10f64.powf(mels / HTK_MELS) - 1.0),
            Self::Slaney if mels < KNEE_MELS => KNEE_HERTZ * mels / KNEE_MELS,
            Self::Slaney => KNEE_HERTZ * SLANEY_STEP.1.powf((mels - KNEE_MELS) / SLANEY_STEP.0),
        }
    }
}

/// A bank of triangular filters, as `librosa.filters.mel`, and with its defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Mel {
    sample_rate: f64,
    bands: usize,
    range: [f64; 2],
    scale: MelScale,
    equal_areas: bool,
}

impl Mel {
    /// This many bands of equal area on Slaney's scale, from 0 to half the sample rate.
    pub fn new(sample_rate: f64, bands: usize) -> Self {
        Self {
            sample_rate,
            bands,
            range: [0.0, sample_rate / 2.0],
            scale: MelScale::Slaney,
            equal_areas: true,
        }
    }

    /// The frequencies at which the first band starts and the last one ends.
    pub fn range(self, lowest: f64, highest: f64) -> Self {
        Self { range: [lowest, highest], ..self }
    }

    /// The scale on which the bands are evenly spaced.
    pub fn scale(self, scale: MelScale) -> Self {
        Self { scale, ..self }
    }

    /// Whether each triangle has an area of 1 Hz, which is Slaney's norm, or else a height of 1.
    pub fn equal_areas(self, equal_areas: bool) -> Self {
        Self { equal_areas, ..self }
    }

    /// The filters over the one-sided bins of frames of `len` samples. A band that lies between two
    /// bins is all zeros.
    pub fn bank(&self, len: usize) -> Result<Band> {
        self.check(len)
            .map_err(|reason| Error::InvalidNode { node: "a mel bank".into(), reason })?;
        let [first, last] = self.range.map(|hertz| self.scale.mels(hertz));
        let corner = |n: usize| {
            self.scale.hertz(first + (last - first) * n as f64 / (self.bands + 1) as f64)
        };
        Ok(Band::new((0..self.bands).map(|band| {
            let [start, peak, end] = [band, band + 1, band + 2].map(corner);
            let height = if self.equal_areas { 2.0 / (end - start) } else { 1.0 };
            (0..=len / 2).map(move |bin| {
                let hertz = bin as f64 * self.sample_rate / len as f64;
                height
                    * f64::min((hertz - start) / (peak - start), (end - hertz) / (end - peak))
                        .max(0.0)
            })
        })))
    }

    fn check(&self, len: usize) -> Result<(), String> {
        let (rate, [lowest, highest]) = (self.sample_rate, self.range);
        require(rate > 0.0 && rate.is_finite(), || format!("the sample rate is {rate}"))?;
        require(0.0 <= lowest && lowest < highest && highest.is_finite(), || {
            format!("{lowest} to {highest} Hz is no range of frequencies")
        })?;
        check_table("a frame", len)?;
        check_table("its matrix", self.bands.saturating_mul(len / 2 + 1))
    }
}

/// The power in each band of each frame, as `librosa.feature.melspectrogram`: from `[.., samples]`
/// to `[.., frames, bands]`. The bank is a [`Mel`]'s, or any other.
///
/// ```
/// use prismfft::signal::{Mel, Stft, melspectrogram};
/// use prismfft::{Device, Pipeline};
///
/// let (frames, bank) = (Stft::new(400).hop(160), Mel::new(16_000.0, 80).bank(400)?);
/// let log_mel = Pipeline::of::<f32>([2, 16_000], |x| melspectrogram(x, &frames, &bank).decibels(-100.0));
/// assert_eq!(Device::auto()?.plan_pipeline(&log_mel)?.output_shape("y")?, [2, 101, 80]);
/// # Ok::<(), prismfft::Error>(())
/// ```
pub fn melspectrogram<'p>(x: Expr<'p>, frames: &Stft, bank: &Band) -> Expr<'p> {
    stft(x, frames).squared_abs().banded(-1, bank)
}

/// Raises what lies more than `range` below the loudest point of its clip, as librosa's `top_db`.
/// A clip is the last two axes.
pub fn limit_decibels(decibels: Expr<'_>, range: f64) -> Expr<'_> {
    decibels.checked("limit_decibels", || {
        require(range >= 0.0, || format!("a range of {range} decibels is none"))?;
        Ok(decibels.max((decibels.amax([-2, -1]) - range).expand_dims(-1).expand_dims(-1)))
    })
}

/// The first `count` mel-frequency cepstral coefficients of each frame, as `librosa.feature.mfcc`
/// gives for one clip: from `[.., samples]` to `[.., frames, count]`.
pub fn mfcc<'p>(x: Expr<'p>, frames: &Stft, bank: &Band, count: usize) -> Expr<'p> {
    x.checked("mfcc", || {
        let [bands, _] = bank.shape();
        require(count > 0, || "it needs at least one coefficient".into())?;
        require(count <= bands, || format!("{bands} bands do not have {count} coefficients"))?;
        let decibels = limit_decibels(
            melspectrogram(x, frames, bank).decibels(FLOOR_DECIBELS),
            RANGE_DECIBELS,
        );
        Ok(decibels.transform(Kind::Dct(TrigType::II), [-1], Norm::Ortho).slice(-1, ..count))
    })
}
