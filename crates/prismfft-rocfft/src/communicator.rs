//! The ranks of a plan: this process alone or, with the feature `mpi`, those of a communicator.

use std::ffi::{c_uint, c_void};

use prismfft::distributed::{OneProcess, Transport};
#[cfg(feature = "mpi")]
use prismfft_mpi::{Mpi, mpi::ffi::MPI_Comm};

use crate::pointers::null;
use crate::status::{Result, Status};

/// `rocfft_comm_type`.
const NONE: c_uint = 0;
const MPI: c_uint = 1;

pub type Ranks = Box<dyn Transport>;

#[derive(Clone, Copy, Default)]
pub enum Communicator {
    #[default]
    None,
    #[cfg(feature = "mpi")]
    Mpi(MPI_Comm),
}

impl Communicator {
    /// `handle` is null, or points to a communicator of the type that `library` names.
    pub unsafe fn new(library: c_uint, handle: *const c_void) -> Result<Self> {
        match library {
            NONE => Ok(Self::None),
            MPI if handle.is_null() => Err(null("pointer to the communicator")),
            #[cfg(feature = "mpi")]
            // SAFETY: the caller's promise.
            MPI => Ok(Self::Mpi(unsafe { handle.cast::<MPI_Comm>().read() })),
            #[cfg(not(feature = "mpi"))]
            MPI => Err(Status::Failure.because("this build lacks the feature `mpi`")),
            _ => Err(Status::InvalidArgValue.because("the communicator's type is unknown")),
        }
    }

    pub fn is_none(self) -> bool {
        matches!(self, Self::None)
    }

    /// All ranks call this together, while the caller's communicator lives.
    pub unsafe fn connect(self) -> Result<Ranks> {
        Ok(match self {
            Self::None => Box::new(OneProcess),
            #[cfg(feature = "mpi")]
            // SAFETY: the caller's promise.
            Self::Mpi(communicator) => Box::new(unsafe { Mpi::from_raw(communicator) }?),
        })
    }
}

/// Succeeds on every rank or on none. A rank that succeeded while another failed gets `Failure`.
pub fn agree<T>(ranks: &mut Ranks, outcome: Result<T>) -> Result<T> {
    let failed = ranks.all_gather(if outcome.is_ok() { &[] } else { &[1] })?;
    let value = outcome?;
    match failed.iter().position(|mark| !mark.is_empty()) {
        Some(rank) => Err(Status::Failure.because(format!("rank {rank} failed"))),
        None => Ok(value),
    }
}
