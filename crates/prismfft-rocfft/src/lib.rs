//! `librocfft.so`: the functions of AMD's `rocfft.h`, on prismfft's HIP backend.
//!
//! That header is the documentation of each function, and `docs/migrating.md` lists what differs.
//! Every pointer must be null, or valid for the use that the header describes. That is "the
//! caller's promise" in the comments on `unsafe` blocks.

#![allow(clippy::missing_safety_doc, reason = "the rule for all pointers is stated above")]

mod array;
mod cache;
mod callbacks;
mod communicator;
mod compiling;
mod description;
mod distributed;
mod enums;
mod execute;
mod field;
mod info;
mod library;
mod plan;
mod pointers;
mod spirv;
mod status;
