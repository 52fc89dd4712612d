//! The accuracy of the elementary functions.

use prismfft::Precision::{F32, F64};
use prismfft_tests::pipelines::check_functions;

use crate::{hip, interpreter, open};

#[test]
fn in_the_interpreter() {
    check_functions(&interpreter(), F32, true);
    check_functions(&interpreter(), F64, true);
}

#[cfg(feature = "full-tests")]
#[test]
fn on_vulkan() {
    check_functions(&open("wgpu"), F32, true);
    check_functions(&open("wgpu"), F64, true);
}

#[cfg(feature = "full-tests")]
#[test]
fn on_hip() {
    check_functions(&hip(), F32, true);
}
