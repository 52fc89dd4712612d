//! The enumerations of `rocfft.h`. They arrive as integers, since C lets them hold any value.

use std::ffi::c_uint;

use prismfft::{Kind, Precision};

use crate::status::{Result, Status};

/// rocFFT transforms at most this many axes.
pub const MAX_DIMENSIONS: usize = 3;

/// Looks a value up among its enumeration's meanings, which are listed in the header's order.
fn meaning<T: Copy>(name: &str, value: c_uint, meanings: &[T]) -> Result<T> {
    let unknown = || Status::InvalidArgValue.because(format!("{value} is no {name}"));
    meanings.get(value as usize).copied().ok_or_else(unknown)
}

pub fn kind(value: c_uint) -> Result<Kind> {
    meaning("rocfft_transform_type", value, &[Kind::Fft, Kind::Ifft, Kind::Rfft, Kind::Irfft])
}

pub fn precision(value: c_uint) -> Result<Precision> {
    meaning("rocfft_precision", value, &[Precision::F32, Precision::F64, Precision::F16])
}

pub fn is_in_place(value: c_uint) -> Result<bool> {
    meaning("rocfft_result_placement", value, &[true, false])
}

/// What an array holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Complex,
    Real,
    /// The non-redundant half of a real array's spectrum.
    Hermitian,
}

impl Contents {
    /// What the input and the output of a transform hold.
    pub fn of(kind: Kind) -> [Self; 2] {
        match kind {
            Kind::Rfft => [Self::Real, Self::Hermitian],
            Kind::Irfft => [Self::Hermitian, Self::Real],
            _ => [Self::Complex; 2],
        }
    }
}

/// What a `rocfft_array_type` holds, unless it is unset, and whether it is planar.
pub fn array_type(value: c_uint) -> Result<(Option<Contents>, bool)> {
    let [complex, real, hermitian] =
        [Contents::Complex, Contents::Real, Contents::Hermitian].map(Some);
    let meanings = [
        (complex, false),
        (complex, true),
        (real, false),
        (hermitian, false),
        (hermitian, true),
        (None, false),
    ];
    meaning("rocfft_array_type", value, &meanings)
}
