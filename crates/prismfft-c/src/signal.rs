//! Describing a chain of signal functions.

use std::sync::Arc;

use prismfft::signal::{
    csd, czt, hilbert, istft, istft_to, limit_decibels, melspectrogram, mfcc, resample, stft,
    welch, zoom_fft,
};
use prismfft::{Complex64, Expr, Layout, Length, Pipeline};
use prismfft_plan::{ElementType, Number};

use crate::pointers::{borrow, change, create, destroy, list};
use crate::signal_options::{prismfft_frames, prismfft_mel, prismfft_segments};
use crate::status::{Result, invalid, prismfft_status, unknown};
use crate::transform::{PRISMFFT_F16, PRISMFFT_F32, PRISMFFT_F64};

/// The names within the pipeline. Errors show them.
pub(crate) const OUTPUT: &str = "output";
pub(crate) const SAMPLES: &str = "samples";

type Function = Arc<dyn Fn(Expr<'_>) -> Expr<'_> + Send + Sync>;

/// A packed array, and the functions that are applied to it in turn. They are fused into few passes.
///
/// Signals lie along the last axis, and the axes before it count clips or channels. The arithmetic
/// and the output are f64 if the input is, and otherwise f32.
#[derive(Clone)]
pub struct prismfft_signal {
    element: ElementType,
    shape: Vec<usize>,
    is_variable: bool,
    functions: Vec<Function>,
}

/// The type of a signal's numbers: a prismfft_precision, or one of these. Integers count as they are.
pub type prismfft_number = i32;
/// int8_t.
pub const PRISMFFT_I8: prismfft_number = 3;
/// uint8_t.
pub const PRISMFFT_U8: prismfft_number = 4;
/// int16_t.
pub const PRISMFFT_I16: prismfft_number = 5;
/// uint16_t.
pub const PRISMFFT_U16: prismfft_number = 6;
/// int32_t.
pub const PRISMFFT_I32: prismfft_number = 7;
/// The upper half of a float.
pub const PRISMFFT_BF16: prismfft_number = 8;

/// Starts with an array of `rank` lengths. Unless `is_complex` is 0, an element is a real part and
/// an imaginary one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_create(
    number: prismfft_number,
    is_complex: i32,
    rank: usize,
    shape: *const usize,
    signal: *mut *mut prismfft_signal,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(signal, || {
            let element = ElementType { number: to_number(number)?, complex: is_complex != 0 };
            let shape = list(shape, rank, "shape")?.to_vec();
            Ok(prismfft_signal { element, shape, is_variable: false, functions: Vec::new() })
        })
    }
}

/// Unless 0, the last length is only the most, and prismfft_plan_with_samples() takes any clip up to
/// that. The chirp z-transforms, the Hilbert transform and resampling need a fixed length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_set_variable(
    signal: *mut prismfft_signal,
    is_variable: i32,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(signal, "signal", |own| Ok(prismfft_signal { is_variable: is_variable != 0, ..own }))
    }
}

/// The spectrum of each frame: from [.., samples] to [.., frames, bins].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_stft(
    signal: *mut prismfft_signal,
    frames: *const prismfft_frames,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        append(signal, |_| {
            let frames = borrow(frames, "description of the frames")?.to_stft()?;
            Ok(Arc::new(move |x| stft(x, &frames)))
        })
    }
}

/// The signal whose STFT is nearest: from [.., frames, bins] to [.., samples]. With 0 samples, it
/// ends where centring would start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_istft(
    signal: *mut prismfft_signal,
    frames: *const prismfft_frames,
    samples: usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        append(signal, |_| {
            let frames = borrow(frames, "description of the frames")?.to_stft()?;
            Ok(Arc::new(move |x| match samples {
                0 => istft(x, &frames),
                _ => istft_to(x, &frames, samples),
            }))
        })
    }
}

/// The squared magnitude of each element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_power(signal: *mut prismfft_signal) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { append(signal, |_| Ok(Arc::new(move |x| x.squared_abs()))) }
}

/// Ten times the decimal logarithm of each power, but at least `floor`. Unless `range` is 0, what lies
/// more than that below the loudest point of the last two axes is raised, as by librosa's top_db.
/// That needs two axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_decibels(
    signal: *mut prismfft_signal,
    floor: f64,
    range: f64,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        append(signal, |_| {
            Ok(Arc::new(move |x| {
                if range == 0.0 {
                    x.decibels(floor)
                } else {
                    limit_decibels(x.decibels(floor), range)
                }
            }))
        })
    }
}

/// The power in each band of each frame: from [.., samples] to [.., frames, bands].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_melspectrogram(
    signal: *mut prismfft_signal,
    frames: *const prismfft_frames,
    mel: *const prismfft_mel,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        append(signal, |_| {
            let frames = borrow(frames, "description of the frames")?;
            let (frames, bank) = (frames.to_stft()?, borrow(mel, "mel bank")?.to_bank(frames)?);
            Ok(Arc::new(move |x| melspectrogram(x, &frames, &bank)))
        })
    }
}

/// Mel-frequency cepstral coefficients: from [.., samples] to [.., frames, count].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_mfcc(
    signal: *mut prismfft_signal,
    frames: *const prismfft_frames,
    mel: *const prismfft_mel,
    count: usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        append(signal, |_| {
            let frames = borrow(frames, "description of the frames")?;
            let (frames, bank) = (frames.to_stft()?, borrow(mel, "mel bank")?.to_bank(frames)?);
            Ok(Arc::new(move |x| mfcc(x, &frames, &bank, count)))
        })
    }
}

/// The power spectral density: from [.., samples] to [.., bins].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_welch(
    signal: *mut prismfft_signal,
    segments: *const prismfft_segments,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        append(signal, |_| {
            let segments = borrow(segments, "description of the segments")?.to_welch()?;
            Ok(Arc::new(move |x| welch(x, &segments)))
        })
    }
}

/// The cross spectral density of two signals, of which the first is conjugated: from
/// [2, .., samples] to [.., bins].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_csd(
    signal: *mut prismfft_signal,
    segments: *const prismfft_segments,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        append(signal, |own| {
            let segments = borrow(segments, "description of the segments")?.to_welch()?;
            if own.shape.first() != Some(&2) {
                return Err(invalid(
                    "a cross spectral density needs two signals along axis 0".into(),
                ));
            }
            Ok(Arc::new(move |x| {
                csd(x.slice(0, ..1).squeeze([0]), x.slice(0, 1..).squeeze([0]), &segments)
            }))
        })
    }
}

/// The z-transform at the points a / w^k. Each of the two is a real part and an imaginary one, or
/// null: `a` is then 1, and `w` goes once round the circle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_czt(
    signal: *mut prismfft_signal,
    points: usize,
    w: *const f64,
    a: *const f64,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        append(signal, |_| {
            let [w, a] = [w, a].map(|parts| parts.cast::<Complex64>().as_ref().copied());
            Ok(Arc::new(move |x| czt(x, points, w, a.unwrap_or(Complex64::ONE))))
        })
    }
}

/// The DFT at evenly spaced frequencies, in cycles a sample. The last one is a step before
/// `highest`, or unless `endpoint` is 0 is that itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_zoom_fft(
    signal: *mut prismfft_signal,
    lowest: f64,
    highest: f64,
    points: usize,
    endpoint: i32,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        append(signal, |_| {
            Ok(Arc::new(move |x| zoom_fft(x, [lowest, highest], points, endpoint != 0)))
        })
    }
}

/// The analytic signal, whose imaginary part is the Hilbert transform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_hilbert(signal: *mut prismfft_signal) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { append(signal, |_| Ok(Arc::new(hilbert))) }
}

/// The same periodic signal at this many evenly spaced points.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_resample(
    signal: *mut prismfft_signal,
    samples: usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { append(signal, |_| Ok(Arc::new(move |x| resample(x, samples)))) }
}

/// Frees a description, or does nothing with null. Plans that were made from it go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_signal_destroy(signal: *mut prismfft_signal) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { destroy(signal) }
}

impl prismfft_signal {
    pub(crate) fn to_pipeline(&self) -> Result<Pipeline> {
        if self.functions.is_empty() {
            return Err(invalid("the signal has no function to compute".into()));
        }
        let job = Pipeline::new();
        let mut shape = Vec::from_iter(self.shape.iter().map(|&len| Length::from(len)));
        if let Some(samples) = shape.last_mut().filter(|_| self.is_variable) {
            *samples = job.length(SAMPLES, samples.most());
        }
        let input = job.input_of(self.element, "input", &shape, Layout::packed());
        job.output(OUTPUT, self.functions.iter().fold(input, |x, function| function(x)));
        Ok(job)
    }
}

unsafe fn append(
    signal: *mut prismfft_signal,
    function: impl FnOnce(&prismfft_signal) -> Result<Function>,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(signal, "signal", |mut own| {
            own.functions.push(function(&own)?);
            Ok(own)
        })
    }
}

fn to_number(number: prismfft_number) -> Result<Number> {
    match number {
        PRISMFFT_F16 => Ok(Number::F16),
        PRISMFFT_F32 => Ok(Number::F32),
        PRISMFFT_F64 => Ok(Number::F64),
        PRISMFFT_I8 => Ok(Number::I8),
        PRISMFFT_U8 => Ok(Number::U8),
        PRISMFFT_I16 => Ok(Number::I16),
        PRISMFFT_U16 => Ok(Number::U16),
        PRISMFFT_I32 => Ok(Number::I32),
        PRISMFFT_BF16 => Ok(Number::Bf16),
        _ => Err(unknown("prismfft_number", number)),
    }
}
