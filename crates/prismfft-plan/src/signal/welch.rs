//! Spectral densities by Welch's method: the mean of the spectra of overlapping segments.

use super::{check_table, line, spectrum, window};
use crate::pipeline::{Expr, require};

/// What is subtracted from each segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detrend {
    /// Nothing.
    None,
    /// Its mean.
    Constant,
    /// The line that fits it best.
    Linear,
}

/// The unit of an estimate, for a signal in volts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scaling {
    /// V²/Hz.
    Density,
    /// V², so that a tone shows its power.
    Spectrum,
}

/// The segments of Welch's method. The defaults are SciPy's.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Welch {
    len: usize,
    overlap: Option<usize>,
    window: Option<Vec<f64>>,
    padded_len: Option<usize>,
    detrend: Detrend,
    scaling: Scaling,
    sample_rate: f64,
    two_sided: bool,
}

impl Welch {
    /// A density at a sample rate of 1, from segments of `len` samples that overlap by half. Each
    /// loses its mean, and gets a periodic Hann window.
    pub fn new(len: usize) -> Self {
        let (overlap, window, padded_len, two_sided) = Default::default();
        Self {
            len,
            overlap,
            window,
            padded_len,
            detrend: Detrend::Constant,
            scaling: Scaling::Density,
            sample_rate: 1.0,
            two_sided,
        }
    }

    /// The samples that a segment shares with the next.
    pub fn overlap(self, overlap: usize) -> Self {
        Self { overlap: Some(overlap), ..self }
    }

    /// The window, which is as long as a segment.
    pub fn window<T: Into<f64>>(self, window: impl IntoIterator<Item = T>) -> Self {
        Self { window: Some(window.into_iter().map(Into::into).collect()), ..self }
    }

    /// Adds zeros to each segment, up to this length.
    pub fn pad_to(self, len: usize) -> Self {
        Self { padded_len: Some(len), ..self }
    }

    /// What is subtracted from each segment.
    pub fn detrend(self, detrend: Detrend) -> Self {
        Self { detrend, ..self }
    }

    /// The unit of the result.
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling, ..self }
    }

    /// The samples in a second.
    pub fn sample_rate(self, sample_rate: f64) -> Self {
        Self { sample_rate, ..self }
    }

    /// Whether a real signal gets all of its bins, as a complex one does.
    pub fn two_sided(self, two_sided: bool) -> Self {
        Self { two_sided, ..self }
    }

    /// The mean of what `product` makes of the spectra of each segment of these signals.
    fn estimate<'p, const N: usize>(
        &self,
        signals: [Expr<'p>; N],
        product: impl FnOnce([Expr<'p>; N]) -> Expr<'p>,
    ) -> Result<Expr<'p>, String> {
        let (len, rate, first) = (self.len, self.sample_rate, signals[0]);
        let (overlap, padded_len) =
            (self.overlap.unwrap_or(len / 2), self.padded_len.unwrap_or(len));
        let (window, samples) =
            (window::or_hann(self.window.as_deref(), len)?, first.shape()[first.axis(-1)?]);
        require(window.len() == len, || {
            format!("a window of {} points does not suit segments of {len}", window.len())
        })?;
        require(samples >= len, || format!("{samples} samples do not fill a segment of {len}"))?;
        require(overlap < len, || {
            format!("segments of {len} samples cannot overlap by {overlap}")
        })?;
        require(padded_len >= len, || {
            format!("segments of {len} samples cannot be padded to {padded_len}")
        })?;
        require(rate > 0.0 && rate.is_finite(), || format!("the sample rate is {rate}"))?;
        check_table("a padded segment", padded_len)?;
        let gain = match self.scaling {
            Scaling::Density => rate * window.iter().map(|weight| weight * weight).sum::<f64>(),
            Scaling::Spectrum => window.iter().sum::<f64>().powi(2),
        };
        require(gain > 0.0, || "the window adds up to zero".into())?;

        // With the scale in the window, powers stay in range whenever the result does.
        let window = line(first, &Vec::from_iter(window.iter().map(|weight| weight / gain.sqrt())));
        let two_sided = self.two_sided || signals.iter().any(|x| x.is_complex());
        let spectra = signals.map(|x| {
            let segments = self.detrended(x.frames(-1, len, len - overlap));
            spectrum((segments * window).fit(-1, padded_len), two_sided)
        });
        let mean = product(spectra).mean([-2]);
        let with_mirror = |bin: usize| if bin == 0 || 2 * bin == padded_len { 1.0 } else { 2.0 };
        Ok(if two_sided {
            mean
        } else {
            mean * line(first, &Vec::from_iter((0..=padded_len / 2).map(with_mirror)))
        })
    }

    fn detrended<'p>(&self, segments: Expr<'p>) -> Expr<'p> {
        match self.detrend {
            Detrend::None => segments,
            Detrend::Linear if self.len > 1 => {
                let (len, level) = (self.len as f64, segments.detrend(-1));
                // A line through the middle whose squares add up to 1.
                let ramp = (segments.coordinate(-1) - (len - 1.0) / 2.0)
                    * (12.0 / (len * (len * len - 1.0))).sqrt();
                level - ramp * (level * ramp).sum([-1]).expand_dims(-1)
            }
            _ => segments.detrend(-1),
        }
    }
}

/// The power spectral density, as `scipy.signal.welch`: from `[.., samples]` to `[.., bins]`.
/// Integers count as they are, and the bins of I/Q samples come in the order of `fftfreq`.
///
/// ```
/// use prismfft::signal::{Scaling, Welch, welch};
/// use prismfft::{Complex, Device, Pipeline};
///
/// // A tone of amplitude 100, at a quarter of the sample rate.
/// let tone = [(100, 0), (0, 100), (-100, 0), (0, -100)].map(|(i, q)| Complex::<i16>::new(i, q)).repeat(256);
/// let job = Pipeline::of::<Complex<i16>>([1024], |x| welch(x, &Welch::new(64).scaling(Scaling::Spectrum)));
/// let mut power = [0.0f32; 64];
/// Device::auto()?.plan_pipeline(&job)?.run(&tone, &mut power)?;
/// assert!((power[16] - 10_000.0).abs() < 0.1);
/// # Ok::<(), prismfft::Error>(())
/// ```
pub fn welch<'p>(x: Expr<'p>, segments: &Welch) -> Expr<'p> {
    x.checked("welch", || segments.estimate([x], |[bins]| bins.squared_abs()))
}

/// The cross spectral density, as `scipy.signal.csd`. The first signal is the conjugated one, and
/// the shorter is filled up with zeros. If either has a variable length, both need the same one.
pub fn csd<'p>(x: Expr<'p>, y: Expr<'p>, segments: &Welch) -> Expr<'p> {
    x.checked("csd", || {
        let [own, other] = [x, y].map(|signal| signal.length(-1));
        require(own.position_in(x.pipeline()) == other.position_in(x.pipeline()), || {
            "the signals do not share their variable length: fit one to the other first".into()
        })?;
        let longest = own.most().max(other.most());
        let signals =
            [x, y].map(|signal| if own.is_variable() { signal } else { signal.fit(-1, longest) });
        segments.estimate(signals, |[x, y]| x.conj() * y)
    })
}
