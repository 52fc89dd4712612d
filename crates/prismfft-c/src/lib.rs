//! `libprismfft`. The documentation of everything public here becomes `include/prismfft.h`.

#![allow(non_camel_case_types, reason = "these are C's names")]
#![allow(clippy::missing_safety_doc, reason = "the header states the rule for all pointers once")]

mod pointers;
mod status;

mod convolution;
mod convolver;
mod device;
mod plan;
mod run;
mod signal;
mod signal_options;
mod transform;

use std::ffi::c_char;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn prismfft_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
