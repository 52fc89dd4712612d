//! The choices that a transform offers.

use std::fmt;

use crate::{Error, Result};

/// Which transform to compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Complex to complex, with the kernel exp(-2πi jk/N).
    Fft,
    /// Complex to complex, with the kernel exp(+2πi jk/N).
    Ifft,
    /// Real to the non-redundant half of the spectrum.
    Rfft,
    /// The non-redundant half of the spectrum to real.
    Irfft,
    /// A discrete cosine transform.
    Dct(TrigType),
    /// The inverse of the discrete cosine transform of this type.
    Idct(TrigType),
    /// A discrete sine transform.
    Dst(TrigType),
    /// The inverse of the discrete sine transform of this type.
    Idst(TrigType),
}

impl Kind {
    /// The kind that undoes this one.
    #[must_use]
    pub fn inverse(self) -> Self {
        match self {
            Self::Fft => Self::Ifft,
            Self::Ifft => Self::Fft,
            Self::Rfft => Self::Irfft,
            Self::Irfft => Self::Rfft,
            Self::Dct(trig_type) => Self::Idct(trig_type),
            Self::Idct(trig_type) => Self::Dct(trig_type),
            Self::Dst(trig_type) => Self::Idst(trig_type),
            Self::Idst(trig_type) => Self::Dst(trig_type),
        }
    }

    /// Whether the input is complex rather than real.
    pub fn has_complex_input(self) -> bool {
        matches!(self, Self::Fft | Self::Ifft | Self::Irfft)
    }

    /// Whether the output is complex rather than real.
    pub fn has_complex_output(self) -> bool {
        self.inverse().has_complex_input()
    }

    /// Whether it is a DCT or DST.
    #[doc(hidden)]
    pub fn is_trig(self) -> bool {
        !self.has_complex_input() && !self.has_complex_output()
    }

    /// An inverse DCT or DST as a forward one, and any other kind as it is. Up to a factor, types
    /// II and III invert each other, and types I and IV invert themselves.
    #[doc(hidden)]
    #[must_use]
    pub fn forward_trig(self) -> Self {
        let opposite = |trig_type| match trig_type {
            TrigType::II => TrigType::III,
            TrigType::III => TrigType::II,
            same => same,
        };
        match self {
            Self::Idct(trig_type) => Self::Dct(opposite(trig_type)),
            Self::Idst(trig_type) => Self::Dst(opposite(trig_type)),
            forward => forward,
        }
    }

    /// The fewest points along a transformed axis.
    pub(crate) fn shortest(self) -> usize {
        if self.forward_trig() == Self::Dct(TrigType::I) { 2 } else { 1 }
    }

    /// The length whose factors decide how `len` points are transformed.
    pub(crate) fn period(self, len: usize) -> usize {
        match self.forward_trig() {
            Self::Dct(TrigType::I) => len - 1,
            Self::Dst(TrigType::I) => len + 1,
            _ => len,
        }
    }

    /// What a transform over `axes` does along one of them. Only the last listed is the real axis.
    pub(crate) fn along(self, axis: usize, axes: &[usize]) -> Self {
        match self {
            Self::Rfft if Some(&axis) != axes.last() => Self::Fft,
            Self::Irfft if Some(&axis) != axes.last() => Self::Ifft,
            _ => self,
        }
    }

    pub(crate) fn is_inverse(self) -> bool {
        matches!(self, Self::Ifft | Self::Irfft | Self::Idct(_) | Self::Idst(_))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fft => f.write_str("fft"),
            Self::Ifft => f.write_str("ifft"),
            Self::Rfft => f.write_str("rfft"),
            Self::Irfft => f.write_str("irfft"),
            Self::Dct(trig_type) => write!(f, "dct{}", *trig_type as u8),
            Self::Idct(trig_type) => write!(f, "idct{}", *trig_type as u8),
            Self::Dst(trig_type) => write!(f, "dst{}", *trig_type as u8),
            Self::Idst(trig_type) => write!(f, "idst{}", *trig_type as u8),
        }
    }
}

/// The type of a DCT or DST, numbered as in SciPy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(clippy::upper_case_acronyms, reason = "these are Roman numerals")]
pub enum TrigType {
    /// Type I.
    I = 1,
    /// Type II, "the" DCT.
    II = 2,
    /// Type III, the inverse of type II.
    III = 3,
    /// Type IV.
    IV = 4,
}

/// The floating-point format of a transform's input and output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Precision {
    /// Half-precision storage, with single-precision arithmetic from load to store.
    F16,
    /// Single precision.
    F32,
    /// Double precision.
    F64,
}

impl Precision {
    /// Whether its arithmetic holds this number with all its digits: GPUs take a subnormal for
    /// zero.
    pub(crate) fn is_normal(self, number: f64) -> bool {
        if self == Self::F64 { number.is_normal() } else { (number as f32).is_normal() }
    }

    /// Whether its arithmetic takes this number neither for zero nor for infinite, unless it is.
    #[doc(hidden)]
    pub fn holds(self, number: f64) -> bool {
        number == 0.0 || !number.is_finite() || self.is_normal(number)
    }

    /// A caller's scale times a norm, if its arithmetic holds that with all its digits.
    #[doc(hidden)]
    pub fn checked_scale(self, scale: f64, norm: f64) -> Result<f64> {
        match scale == 0.0 || self.is_normal(scale * norm) {
            true => Ok(scale * norm),
            false => Err(Error::NonFiniteScale { scale, precision: self.arithmetic() }),
        }
    }

    /// The size of one real number.
    pub fn bytes(self) -> usize {
        match self {
            Self::F16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The precision in which numbers stored at this one are computed.
    #[doc(hidden)]
    #[must_use]
    pub fn arithmetic(self) -> Self {
        self.max(Self::F32)
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "f{}", 8 * self.bytes())
    }
}

/// Which direction is divided by N, the product of the transformed lengths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse is divided by N.
    #[default]
    Backward,
    /// Both directions are divided by √N.
    Ortho,
    /// The forward transform is divided by N.
    Forward,
    /// Neither is, as in rocFFT, cuFFT and FFTW.
    None,
}

/// Whether a plan's kernels are compiled for its own shape, or serve a whole class of shapes.
///
/// The choice follows from the description alone, so the same description always gives the same
/// bits. The two kinds of kernel round differently. The CPU compiles nothing, and ignores this.
///
/// ```
/// use prismfft::{Device, Kernels, Transform};
///
/// let device = Device::open("interpreter")?;
/// let clip = |samples| device.plan(&Transform::rfft([samples]).kernels(Kernels::Shared));
/// // The second compiles nothing.
/// assert!(clip(16_001)?.is_shared() && clip(17_389)?.is_shared());
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kernels {
    /// The fastest to run. Every new shape waits for a compiler.
    Specialized,
    /// Shared with other shapes, as far as the description and the device's limits allow.
    Shared,
    /// Shared, unless the work is large enough to repay a compile.
    Auto,
}
