//! Builds the stand-in for ROCm and CUDA and prints its root, for the tests that are not in Rust.

fn main() {
    println!("{}", prismfft_tests::hip::StandIn::build(6).root().display());
}
