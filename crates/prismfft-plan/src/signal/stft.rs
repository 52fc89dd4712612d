//! The short-time Fourier transform and its inverse.

use super::{check_table, fixed_len, line, spectrum, window};
use crate::pipeline::{Expr, Length, Padding, require};

/// Frames whose squared windows add up to less than this share of the peak cannot be inverted.
/// SciPy's `check_NOLA` has the same number.
const LEAST_OVERLAP: f64 = 1e-10;
/// At the ends of a signal, a sum below this share of the peak is a zero that was rounded.
const ROUNDED_ZERO: f64 = 1e-24;

/// The frames of a short-time Fourier transform. The defaults are librosa's.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Stft {
    len: usize,
    hop: Option<usize>,
    window: Option<Vec<f64>>,
    center: Option<Padding>,
    two_sided: bool,
}

impl Stft {
    /// Centred frames of `len` samples under a periodic Hann window, with zeros beyond the signal.
    pub fn new(len: usize) -> Self {
        Self { len, hop: None, window: None, center: Some(Padding::Zero), two_sided: false }
    }

    /// The samples from one frame to the next. By default that is a quarter of the window.
    pub fn hop(self, hop: usize) -> Self {
        Self { hop: Some(hop), ..self }
    }

    /// The window, such as a [`Window`](super::Window)'s. One shorter than the frame lies in its middle.
    pub fn window<T: Into<f64>>(self, window: impl IntoIterator<Item = T>) -> Self {
        Self { window: Some(window.into_iter().map(Into::into).collect()), ..self }
    }

    /// What is added at both ends, so that frame `f` has its middle at sample `f * hop`. PyTorch's
    /// default is [`Padding::Reflect`]. With `None` the frame starts there.
    pub fn center(self, padding: impl Into<Option<Padding>>) -> Self {
        Self { center: padding.into(), ..self }
    }

    /// Whether a real signal gets all of its bins, as a complex one does.
    pub fn two_sided(self, two_sided: bool) -> Self {
        Self { two_sided, ..self }
    }

    /// The window over a whole frame, and the hop.
    fn checked(&self) -> Result<(Vec<f64>, usize), String> {
        check_table("a frame", self.len)?;
        let mut window = window::or_hann(self.window.as_deref(), self.len)?;
        let (own, len) = (window.len(), self.len);
        require(own <= len, || format!("a window of {own} points does not fit a frame of {len}"))?;
        let hop = self.hop.unwrap_or((own / 4).max(1));
        require(hop > 0, || "a hop needs at least one point".into())?;
        window.resize(len, 0.0);
        window.rotate_right((len - own) / 2);
        Ok((window, hop))
    }

    /// The points that centring adds at each end.
    fn margin(&self) -> usize {
        self.center.map_or(0, |_| self.len / 2)
    }
}

/// The spectrum of each frame, as `librosa.stft` and `torch.stft`: from `[.., samples]` to
/// `[.., frames, bins]`, which is the order in which those two keep theirs in memory.
///
/// ```
/// use prismfft::signal::{Stft, istft_to, stft};
/// use prismfft::{Device, Pipeline};
///
/// // Silences every bin that is quieter than 0.1.
/// let frames = Stft::new(400).hop(160);
/// let gate = Pipeline::of::<f32>([16_000], |x| {
///     let bins = stft(x, &frames);
///     istft_to(bins * bins.abs().greater(0.1), &frames, x.length(-1))
/// });
/// let mut cleaned = vec![0.0f32; 16_000];
/// Device::auto()?.plan_pipeline(&gate)?.run(&[0.5f32; 16_000], &mut cleaned)?;
/// assert!((cleaned[8000] - 0.5).abs() < 1e-5);
/// # Ok::<(), prismfft::Error>(())
/// ```
pub fn stft<'p>(x: Expr<'p>, frames: &Stft) -> Expr<'p> {
    x.checked("stft", || {
        let ((window, hop), margin, len) = (frames.checked()?, frames.margin(), frames.len);
        let samples = x.shape()[x.axis(-1)?];
        require(samples > 0 && samples + 2 * margin >= len, || {
            format!("{samples} samples do not fill a frame of {len}")
        })?;
        let padded = x.pad(-1, margin, margin, frames.center.unwrap_or(Padding::Zero));
        Ok(spectrum(padded.frames(-1, len, hop) * line(x, &window), frames.two_sided))
    })
}

/// The signal whose [`stft`] is nearest to these bins, as `librosa.istft`. It is complex if they
/// are two-sided, and it ends where centring would start. Frames of one or two points have as many
/// bins either way, so those count as two-sided only under [`Stft::two_sided`].
///
/// The squares of the windows must not add up to zero anywhere, but for the ends of a signal that
/// is not centred. Such samples are zero.
pub fn istft<'p>(bins: Expr<'p>, frames: &Stft) -> Expr<'p> {
    inverse(bins, frames, None)
}

/// [`istft`] with exactly this many samples. Those that no frame reaches are zero.
pub fn istft_to<'p>(bins: Expr<'p>, frames: &Stft, length: impl Into<Length<'p>>) -> Expr<'p> {
    inverse(bins, frames, Some(length.into()))
}

fn inverse<'p>(bins: Expr<'p>, frames: &Stft, length: Option<Length<'p>>) -> Expr<'p> {
    bins.checked("istft", || {
        let ((window, hop), margin, len) = (frames.checked()?, frames.margin(), frames.len);
        let (given, count) = (fixed_len(bins)?, bins.length_of(bins.axis(-2)?));
        let is_real = !frames.two_sided && given == len / 2 + 1;
        require(is_real || given == len, || {
            format!("frames of {len} points have {len} bins, or {} if they are one-sided, not {given}", len / 2 + 1)
        })?;
        // With a peak of 1, the squares of any window are in range.
        let peak = window.iter().map(|weight| weight.abs()).fold(0.0, f64::max);
        let window = Vec::from_iter(window.iter().map(|weight| weight / peak));
        let overlap = |first: usize| window.iter().skip(first).step_by(hop).map(|weight| weight * weight).sum::<f64>();
        require(hop <= len && (0..hop).all(|first| overlap(first) > LEAST_OVERLAP), || {
            format!("this window cannot be inverted at a hop of {hop}, which leaves some samples with no weight")
        })?;

        let (window, signals) = (line(bins, &window), if is_real { bins.irfft([-1], len) } else { bins.ifft([-1]) });
        let sum = (signals * window).overlap_add(-2, hop);
        let weight = window.square().broadcast([count.most(), len]).fit(0, count).overlap_add(0, hop);
        let samples = sum / weight.less(ROUNDED_ZERO).select(1.0, weight) * peak.recip();
        Ok(samples.slice(-1, margin..).fit(-1, length.unwrap_or(sum.length(-1) - 2 * margin)))
    })
}
