//! The mistakes that the interpreter catches.

use std::fmt;

/// A memory access whose outcome would be undefined on a GPU.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{cause}: kernel {kernel}, operation {op}, workgroup {workgroup}, thread {thread}, \
     element {element} of {memory}"
)]
pub struct Fault {
    /// What is wrong.
    pub cause: Cause,
    /// The kernel's name.
    pub kernel: String,
    /// The position of the load or store among the kernel's operations.
    pub op: usize,
    /// The workgroup that made the access.
    pub workgroup: u64,
    /// The thread within that workgroup.
    pub thread: u32,
    /// The memory, by the name that it has in printed source.
    pub memory: String,
    /// The element that was accessed.
    pub element: u64,
}

/// What is wrong with an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// It lies past the end of the memory.
    #[error("access outside {len} elements")]
    OutOfRange {
        /// The elements that the memory has.
        len: u64,
    },
    /// The binding does not start at a multiple of the element's size.
    #[error("misaligned access")]
    Misaligned,
    /// It stores to a memory that is not writable.
    #[error("store to read-only memory")]
    ReadOnly,
    /// It loads what neither a kernel nor the host has written.
    #[error("load of unwritten memory")]
    Unwritten,
    /// Another thread of the workgroup accessed the same place, with no barrier in between.
    #[error("{0} race between threads")]
    ThreadRace(Conflict),
    /// Another workgroup of the dispatch accessed the same place.
    #[error("{0} race between workgroups")]
    WorkgroupRace(Conflict),
}

/// The two accesses of a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// A load and a store, in either order.
    ReadWrite,
    /// Two stores.
    WriteWrite,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ReadWrite => "read/write",
            Self::WriteWrite => "write/write",
        })
    }
}
