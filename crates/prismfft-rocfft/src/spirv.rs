//! The callbacks that rocFFT links into its kernels from SPIR-V. They are refused.

use std::ffi::{c_char, c_void};

use crate::status::{Result, Status};

/// Which of them a description has been given. With any it makes no plan, so that a program that overlooks the
/// refusal does not get a transform without its callback.
#[derive(Clone, Copy, Default)]
pub struct SpirvCallbacks {
    pub load: bool,
    pub store: bool,
}

impl SpirvCallbacks {
    pub fn check(self) -> Result<()> {
        refuse_if(self.load || self.store)
    }
}

fn refuse_if(is_given: bool) -> Result<()> {
    let cause = "callbacks in SPIR-V are not supported: give a device function to \
                 rocfft_execution_info_set_load_callback or _set_store_callback";
    if is_given { Err(Status::Failure.because(cause)) } else { Ok(()) }
}

/// With no name and no code, the call removes the callback.
pub fn set(
    is_given: &mut bool,
    name: *const c_char,
    code: *const c_void,
    bytes: usize,
) -> Result<()> {
    *is_given = !name.is_null() || !code.is_null() || bytes > 0;
    refuse_if(*is_given)
}
