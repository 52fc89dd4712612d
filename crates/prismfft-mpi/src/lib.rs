//! prismfft across machines: the [`Transport`] of `prismfft::distributed`, on MPI.
//!
//! ```no_run
//! use prismfft::distributed::{Decomposition, Field, Place, Transport};
//! use prismfft::{Complex32, Device, Transform};
//! use prismfft_mpi::{Mpi, mpi};
//!
//! let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
//! let transport = Mpi::new(&universe.world())?;
//! let (rank, device) = (transport.rank(), Device::auto()?);
//!
//! let shape = [256, 256, 256];
//! let slabs = Field::slabs(&shape, 0, &Place::ranks(transport.ranks()))?;
//! let signal = vec![Complex32::ONE; slabs.bricks()[rank].count()];
//! let transform = Transform::fft(shape).in_place(true);
//! let decomposition = Decomposition::new(&transform, slabs.clone(), slabs);
//! let mut plan = decomposition.plan_across(transport, &[device.clone()])?;
//! plan.run_in_place(&mut [device.upload(&signal)?])?;
//! # Ok::<(), prismfft::Error>(())
//! ```
//!
//! Messages pass through host memory, so MPI need not know about GPUs. Plans use threads of their
//! own but call MPI only from the caller's, which is what `MPI_THREAD_FUNNELED` allows.

use std::ffi::c_int;
use std::mem::ManuallyDrop;

pub use mpi;
use mpi::datatype::PartitionMut;
use mpi::raw::FromRaw;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use mpi::{Count, ffi};
use prismfft::distributed::Transport;
use prismfft::{Error, Result};

/// MPI counts in 32-bit integers, so a message goes in parts of at most this size. MPI keeps them in order.
const LARGEST_MESSAGE_BYTES: usize = 1 << 30;

/// The ranks of an MPI communicator.
pub struct Mpi {
    communicator: ManuallyDrop<SimpleCommunicator>,
}

impl Mpi {
    /// Duplicates a communicator, so that a plan's messages never meet the application's.
    ///
    /// All of its ranks call this together. If a message fails, MPI ends the job.
    pub fn new(communicator: &impl Communicator) -> Result<Self> {
        // SAFETY: a `Communicator` holds a live handle for as long as MPI runs.
        unsafe { Self::from_raw(communicator.as_raw()) }
    }

    /// [`new`](Self::new), for a handle that comes from C or Fortran. It stays the caller's.
    ///
    /// # Safety
    ///
    /// While MPI runs, the handle must be `MPI_COMM_NULL` or a communicator that has not been freed.
    pub unsafe fn from_raw(communicator: ffi::MPI_Comm) -> Result<Self> {
        let refuse = |problem: &str| Err(Error::Transport { message: problem.into() });
        if !is_running() {
            return refuse("MPI is not running");
        }
        // SAFETY: MPI runs, the handle is live once it is not null, and the duplicate is ours.
        unsafe {
            let (mut duplicate, mut is_inter) = (ffi::RSMPI_COMM_NULL, 0);
            if communicator == ffi::RSMPI_COMM_NULL {
                return refuse("the communicator is MPI_COMM_NULL");
            }
            ffi::MPI_Comm_test_inter(communicator, &mut is_inter);
            if is_inter != 0 {
                return refuse("an intercommunicator is not one group of ranks");
            }
            if ffi::MPI_Comm_dup(communicator, &mut duplicate) != ffi::MPI_SUCCESS as c_int {
                return refuse("MPI could not duplicate the communicator");
            }
            // The `mpi` crate ignores returned errors, which would leave wrong numbers.
            ffi::MPI_Comm_set_errhandler(duplicate, ffi::RSMPI_ERRORS_ARE_FATAL);
            Ok(Self { communicator: ManuallyDrop::new(SimpleCommunicator::from_raw(duplicate)) })
        }
    }
}

fn is_running() -> bool {
    mpi::environment::is_initialized() && !mpi::environment::is_finalized()
}

impl Transport for Mpi {
    fn rank(&self) -> usize {
        self.communicator.rank() as usize
    }

    fn ranks(&self) -> usize {
        self.communicator.size() as usize
    }

    fn all_gather(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut lengths = vec![0; self.ranks()];
        self.communicator.all_gather_into(&bytes.len(), &mut lengths[..]);
        let total: usize = lengths.iter().sum();
        Error::check_limit("bytes gathered from all ranks", total as u128, Count::MAX as u128)?;

        let counts: Vec<Count> = lengths.iter().map(|&len| len as Count).collect();
        let start = |next: &mut Count, count: &Count| Some(std::mem::replace(next, *next + count));
        let starts: Vec<Count> = counts.iter().scan(0, start).collect();
        let mut all = vec![0u8; total];
        if total > 0 {
            let mut parts = PartitionMut::new(&mut all[..], counts, &starts[..]);
            self.communicator.all_gather_varcount_into(bytes, &mut parts);
        }
        let part = |(&start, len): (&Count, usize)| all[start as usize..][..len].to_vec();
        Ok(starts.iter().zip(lengths).map(part).collect())
    }

    fn exchange(
        &mut self,
        sends: &[(usize, &[u8])],
        receives: &mut [(usize, &mut [u8])],
    ) -> Result<()> {
        let peer = |rank: usize| self.communicator.process_at_rank(rank as mpi::Rank);
        mpi::request::scope(|scope| {
            let mut requests = Vec::new();
            for (rank, message) in receives {
                let parts = message.chunks_mut(LARGEST_MESSAGE_BYTES);
                requests.extend(parts.map(|part| peer(*rank).immediate_receive_into(scope, part)));
            }
            for &(rank, message) in sends {
                let parts = message.chunks(LARGEST_MESSAGE_BYTES);
                requests.extend(parts.map(|part| peer(rank).immediate_send(scope, part)));
            }
            requests.into_iter().for_each(|request| request.wait_without_status());
        });
        Ok(())
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        // A plan may outlive MPI, which has then freed the communicator itself.
        if is_running() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.communicator) }
        }
    }
}

impl std::fmt::Debug for Mpi {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mpi").finish_non_exhaustive()
    }
}
