//! Errors and panics as rocFFT's status codes.

use std::env;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use prismfft::Error;

/// `rocfft_status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    Success = 0,
    Failure = 1,
    InvalidArgValue = 2,
    InvalidDimensions = 3,
    InvalidArrayType = 4,
    InvalidStrides = 5,
    InvalidOffset = 7,
    InvalidWorkBuffer = 8,
}

/// A status, and the cause that rocFFT's interface has no way to return.
pub struct Failure {
    status: Status,
    cause: String,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Status {
    pub fn because(self, cause: impl Into<String>) -> Failure {
        Failure { status: self, cause: cause.into() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::AxisTooShort { .. } => Status::InvalidDimensions,
            Error::OverlappingOutput { .. } | Error::InPlaceLayout { .. } => Status::InvalidStrides,
            Error::NonFiniteScale { .. }
            | Error::Misaligned { .. }
            | Error::Aliased { .. }
            | Error::InvalidBrick { .. }
            | Error::BricksOverlap { .. }
            | Error::BricksLeaveGap { .. }
            | Error::RanksDisagree { .. } => Status::InvalidArgValue,
            _ => Status::Failure,
        };
        status.because(error.to_string())
    }
}

/// Runs the body of an exported function, so that no panic leaves it.
pub fn guard(body: impl FnOnce() -> Result<()>) -> Status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => Status::Success,
        Ok(Err(Failure { status, cause })) => {
            // This is the variable that switches on rocFFT's own logs.
            if env::var_os("ROCFFT_LAYER").is_some_and(|layers| layers != "0") {
                _ = writeln!(io::stderr(), "prismfft: {cause}");
            }
            status
        }
        // The panic hook has printed the details.
        Err(_) => Status::Failure,
    }
}
