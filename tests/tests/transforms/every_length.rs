//! Every length to 4096 in the interpreter, which also catches races and stray accesses.

use prismfft::{Kind, Profile};
use prismfft_check::batched;

fn check_every_length(kind: Kind, profile: Profile) {
    crate::interpreting(profile).check_all((1..=4096).map(|len| batched(kind, len)));
}

#[test]
fn complex() {
    check_every_length(Kind::Fft, Profile::VulkanNvidia);
}

#[test]
fn real_to_complex() {
    check_every_length(Kind::Rfft, Profile::VulkanNvidia);
}

#[test]
fn complex_to_real() {
    check_every_length(Kind::Irfft, Profile::WebGpu);
}
