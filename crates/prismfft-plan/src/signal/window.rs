//! The usual windows.

use std::f64::consts::PI;

/// The shape of a window, as in `scipy.signal.windows`.
///
/// ```
/// use prismfft::signal::Window;
///
/// assert_eq!(Window::Bartlett.periodic(4), [0.0, 0.5, 1.0, 0.5]);
/// assert_eq!(Window::Bartlett.symmetric(5), [0.0, 0.5, 1.0, 0.5, 0.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// All ones.
    Boxcar,
    /// A raised cosine.
    Hann,
    /// A raised cosine on a pedestal, which cancels the first side lobe.
    Hamming,
    /// Three cosine terms.
    Blackman,
    /// Four cosine terms, with side lobes 92 dB down.
    BlackmanHarris,
    /// Four cosine terms, with side lobes 98 dB down.
    Nuttall,
    /// Five cosine terms, for reading amplitudes between bins.
    FlatTop,
    /// A triangle that ends on zero.
    Bartlett,
    /// Half a period of a cosine, which ends half a sample beyond the window.
    Cosine,
    /// Flat, with this share of it in two cosine tapers.
    Tukey(f64),
    /// Kaiser's, with this β.
    Kaiser(f64),
    /// A Gaussian with this standard deviation, in samples.
    Gaussian(f64),
}

impl Window {
    /// The window for spectra: the symmetric one with a point more, less its last.
    pub fn periodic(self, len: usize) -> Vec<f64> {
        self.sampled(len, len)
    }

    /// The window for filter design, whose two ends are equal.
    pub fn symmetric(self, len: usize) -> Vec<f64> {
        self.sampled(len, len.saturating_sub(1))
    }

    /// The first `len` points of a window that has `steps` from one end to the other.
    fn sampled(self, len: usize, steps: usize) -> Vec<f64> {
        let half = steps as f64 / 2.0;
        (0..len)
            .map(|n| if len == 1 { 1.0 } else { self.at((n as f64 - half).abs() / half, half) })
            .collect()
    }

    /// Its value at `x`, which is 0 in the middle and 1 at the ends, `half` samples away.
    fn at(self, x: f64, half: f64) -> f64 {
        let cosines = |terms: &[f64]| {
            terms.iter().zip(0..).map(|(a, k)| a * (PI * f64::from(k) * x).cos()).sum()
        };
        match self {
            Self::Boxcar => 1.0,
            Self::Hann => cosines(&[0.5, 0.5]),
            Self::Hamming => cosines(&[0.54, 0.46]),
            Self::Blackman => cosines(&[0.42, 0.5, 0.08]),
            Self::BlackmanHarris => cosines(&[0.35875, 0.48829, 0.14128, 0.01168]),
            Self::Nuttall => cosines(&[0.3635819, 0.4891775, 0.1365995, 0.0106411]),
            Self::FlatTop => {
                cosines(&[0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368])
            }
            Self::Bartlett => 1.0 - x,
            Self::Cosine => (PI * x * half / (2.0 * half + 1.0)).cos(),
            Self::Tukey(share) if x <= 1.0 - share => 1.0,
            Self::Tukey(share) => Self::Hann.at(1.0 - (1.0 - x) / share.clamp(0.0, 1.0), half),
            Self::Kaiser(beta) => bessel_i0(beta * (1.0 - x * x).sqrt()) / bessel_i0(beta),
            Self::Gaussian(deviation) => (-0.5 * (x * half / deviation).powi(2)).exp(),
        }
    }
}

/// The modified Bessel function of order 0, by its power series.
fn bessel_i0(x: f64) -> f64 {
    let (mut sum, mut term, mut k) = (1.0, 1.0, 0.0);
    while term > sum * f64::EPSILON {
        k += 1.0;
        term *= (x / (2.0 * k)).powi(2);
        sum += term;
    }
    sum
}

/// The caller's window if it is sound, or else a periodic Hann window of `len` points.
pub(super) fn or_hann(given: Option<&[f64]>, len: usize) -> Result<Vec<f64>, String> {
    super::check_table("a window", given.map_or(len, <[f64]>::len))?;
    match given {
        Some(window) if window.iter().all(|weight| weight.is_finite()) => Ok(window.to_vec()),
        Some(_) => Err("the window has a point that is infinite or NaN".into()),
        None => Ok(Window::Hann.periodic(len)),
    }
}
