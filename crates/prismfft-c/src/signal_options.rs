//! The options of the signal functions. In each, zero stands for the default.

use prismfft::signal::{Detrend, MAX_TABLE, Mel, MelScale, Scaling, Stft, Welch, Window};
use prismfft::{Band, Error, Padding};

use crate::pointers::{array, array_mut};
use crate::status::{Result, guard, invalid, prismfft_status, unknown};

/// The shape of a window, as in scipy.signal.windows.
pub type prismfft_window = i32;
/// All ones.
pub const PRISMFFT_BOXCAR: prismfft_window = 0;
/// A raised cosine.
pub const PRISMFFT_HANN: prismfft_window = 1;
/// A raised cosine on a pedestal.
pub const PRISMFFT_HAMMING: prismfft_window = 2;
/// Three cosine terms.
pub const PRISMFFT_BLACKMAN: prismfft_window = 3;
/// Four cosine terms, with side lobes 92 dB down.
pub const PRISMFFT_BLACKMAN_HARRIS: prismfft_window = 4;
/// Four cosine terms, with side lobes 98 dB down.
pub const PRISMFFT_NUTTALL: prismfft_window = 5;
/// Five cosine terms, for reading amplitudes between bins.
pub const PRISMFFT_FLAT_TOP: prismfft_window = 6;
/// A triangle that ends on zero.
pub const PRISMFFT_BARTLETT: prismfft_window = 7;
/// Half a period of a cosine.
pub const PRISMFFT_COSINE: prismfft_window = 8;
/// Flat between two cosine tapers. The parameter is their share.
pub const PRISMFFT_TUKEY: prismfft_window = 9;
/// Kaiser's. The parameter is its beta.
pub const PRISMFFT_KAISER: prismfft_window = 10;
/// A Gaussian. The parameter is its standard deviation, in samples.
pub const PRISMFFT_GAUSSIAN: prismfft_window = 11;

/// What is added at both ends of a signal, so that frame f has its middle at sample f * hop.
pub type prismfft_center = i32;
/// Zeros, as in librosa.
pub const PRISMFFT_CENTER_ZERO: prismfft_center = 0;
/// The signal's mirror image, as in PyTorch.
pub const PRISMFFT_CENTER_REFLECT: prismfft_center = 1;
/// The first and the last sample.
pub const PRISMFFT_CENTER_EDGE: prismfft_center = 2;
/// The signal's other end.
pub const PRISMFFT_CENTER_WRAP: prismfft_center = 3;
/// Nothing: frame f starts at that sample.
pub const PRISMFFT_CENTER_NONE: prismfft_center = 4;

/// What is subtracted from each segment of Welch's method.
pub type prismfft_detrend = i32;
/// Its mean.
pub const PRISMFFT_DETREND_CONSTANT: prismfft_detrend = 0;
/// The line that fits it best.
pub const PRISMFFT_DETREND_LINEAR: prismfft_detrend = 1;
/// Nothing.
pub const PRISMFFT_DETREND_NONE: prismfft_detrend = 2;

/// The frames of a short-time Fourier transform. A member that is 0 has librosa's default.
#[repr(C)]
pub struct prismfft_frames {
    /// The samples in a frame. It has no default.
    pub length: usize,
    /// The samples from one frame to the next: by default, a quarter of the window.
    pub hop: usize,
    /// By default, a periodic Hann window. It is copied.
    pub window: *const f64,
    /// By default, the frame's length. A shorter window lies in the middle of the frame.
    pub window_length: usize,
    /// What is added at both ends.
    pub center: prismfft_center,
    /// Unless 0, a real signal gets all of its bins, as a complex one does.
    pub two_sided: i32,
}

/// A bank of triangular filters. A member that is 0 has librosa's default.
#[repr(C)]
pub struct prismfft_mel {
    /// The samples in a second. It has no default.
    pub sample_rate: f64,
    /// The number of filters. It has no default.
    pub bands: usize,
    /// Where the first band starts, in hertz.
    pub lowest: f64,
    /// Where the last one ends: by default, at half the sample rate.
    pub highest: f64,
    /// Unless 0, the bands are spaced on HTK's scale and not on Slaney's.
    pub htk: i32,
    /// Unless 0, each triangle has a height of 1, and not an area of 1 Hz.
    pub equal_heights: i32,
}

/// The segments of Welch's method. A member that is 0 has SciPy's default.
#[repr(C)]
pub struct prismfft_segments {
    /// The samples in a segment. It has no default.
    pub length: usize,
    /// The samples from one segment to the next: by default, they overlap by half.
    pub hop: usize,
    /// `length` numbers: by default, a periodic Hann window. It is copied.
    pub window: *const f64,
    /// Zeros are added to each segment, up to this length.
    pub padded_length: usize,
    /// The samples in a second: by default, 1.
    pub sample_rate: f64,
    /// What is subtracted from each segment.
    pub detrend: prismfft_detrend,
    /// Unless 0, the result is a power and not a power for each hertz.
    pub spectrum: i32,
    /// Unless 0, a real signal gets all of its bins, as a complex one does.
    pub two_sided: i32,
}

/// Fills `length` numbers with a window: the periodic one for spectra, or unless `symmetric` is 0
/// the one for filter design. Only three shapes use the parameter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_window_fill(
    shape: prismfft_window,
    parameter: f64,
    symmetric: i32,
    window: *mut f64,
    length: usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard(|| {
            check_length(length)?;
            let (shape, window) =
                (to_window(shape, parameter)?, array_mut(window, length, "window")?);
            let values =
                if symmetric == 0 { shape.periodic(length) } else { shape.symmetric(length) };
            if parameter.is_nan() || !values.iter().all(|weight| weight.is_finite()) {
                return Err(invalid(format!(
                    "that window cannot be computed with the parameter {parameter}"
                )));
            }
            window.copy_from_slice(&values);
            Ok(())
        })
    }
}

fn to_window(shape: prismfft_window, parameter: f64) -> Result<Window> {
    match shape {
        PRISMFFT_BOXCAR => Ok(Window::Boxcar),
        PRISMFFT_HANN => Ok(Window::Hann),
        PRISMFFT_HAMMING => Ok(Window::Hamming),
        PRISMFFT_BLACKMAN => Ok(Window::Blackman),
        PRISMFFT_BLACKMAN_HARRIS => Ok(Window::BlackmanHarris),
        PRISMFFT_NUTTALL => Ok(Window::Nuttall),
        PRISMFFT_FLAT_TOP => Ok(Window::FlatTop),
        PRISMFFT_BARTLETT => Ok(Window::Bartlett),
        PRISMFFT_COSINE => Ok(Window::Cosine),
        PRISMFFT_TUKEY => Ok(Window::Tukey(parameter)),
        PRISMFFT_KAISER => Ok(Window::Kaiser(parameter)),
        PRISMFFT_GAUSSIAN => Ok(Window::Gaussian(parameter)),
        _ => Err(unknown("prismfft_window", shape)),
    }
}

fn check_length(window_length: usize) -> Result<()> {
    Ok(Error::check_limit("points in a window", window_length as u128, MAX_TABLE as u128)?)
}

unsafe fn window_or_hann(window: *const f64, length: usize) -> Result<Vec<f64>> {
    check_length(length)?;
    match window.is_null() {
        true => Ok(Window::Hann.periodic(length)),
        // SAFETY: the caller's promise.
        false => Ok(unsafe { array(window, length, "window") }?.to_vec()),
    }
}

impl prismfft_frames {
    pub(crate) unsafe fn to_stft(&self) -> Result<Stft> {
        let center = match self.center {
            PRISMFFT_CENTER_ZERO => Some(Padding::Zero),
            PRISMFFT_CENTER_REFLECT => Some(Padding::Reflect),
            PRISMFFT_CENTER_EDGE => Some(Padding::Edge),
            PRISMFFT_CENTER_WRAP => Some(Padding::Wrap),
            PRISMFFT_CENTER_NONE => None,
            other => return Err(unknown("prismfft_center", other)),
        };
        let window_length = if self.window_length == 0 { self.length } else { self.window_length };
        // SAFETY: the caller's promise.
        let window = unsafe { window_or_hann(self.window, window_length) }?;
        let frames =
            Stft::new(self.length).window(window).center(center).two_sided(self.two_sided != 0);
        Ok(if self.hop == 0 { frames } else { frames.hop(self.hop) })
    }
}

impl prismfft_mel {
    pub(crate) fn to_bank(&self, frames: &prismfft_frames) -> Result<Band> {
        let highest = if self.highest == 0.0 { self.sample_rate / 2.0 } else { self.highest };
        let mel = Mel::new(self.sample_rate, self.bands)
            .range(self.lowest, highest)
            .scale(if self.htk == 0 { MelScale::Slaney } else { MelScale::Htk })
            .equal_areas(self.equal_heights == 0);
        Ok(mel.bank(frames.length)?)
    }
}

impl prismfft_segments {
    pub(crate) unsafe fn to_welch(&self) -> Result<Welch> {
        let detrend = match self.detrend {
            PRISMFFT_DETREND_CONSTANT => Detrend::Constant,
            PRISMFFT_DETREND_LINEAR => Detrend::Linear,
            PRISMFFT_DETREND_NONE => Detrend::None,
            other => return Err(unknown("prismfft_detrend", other)),
        };
        Error::check_limit("samples in a hop", self.hop as u128, self.length as u128)?;
        let segments = Welch::new(self.length)
            // SAFETY: the caller's promise.
            .window(unsafe { window_or_hann(self.window, self.length) }?)
            .overlap(if self.hop == 0 { self.length / 2 } else { self.length - self.hop })
            .pad_to(if self.padded_length == 0 { self.length } else { self.padded_length })
            .sample_rate(if self.sample_rate == 0.0 { 1.0 } else { self.sample_rate })
            .detrend(detrend)
            .scaling(if self.spectrum == 0 { Scaling::Density } else { Scaling::Spectrum })
            .two_sided(self.two_sided != 0);
        Ok(segments)
    }
}
