//! The seed that moves the tests' samples, data and random descriptions.

use std::env;
use std::sync::LazyLock;

/// The environment variable that sets it.
const VARIABLE: &str = "PRISMFFT_TEST_SEED";

/// Fixed, so that a commit passes or fails alike everywhere.
const DEFAULT: u32 = 1;

static SEED: LazyLock<u32> = LazyLock::new(|| {
    env::var(VARIABLE).map_or(DEFAULT, |text| text.parse().expect("a test seed is a u32"))
});

/// The seed of this run.
pub fn get() -> u64 {
    (*SEED).into()
}

/// The seed of the random case with this number. No two runs with different seeds share one.
pub fn of_case(number: u64) -> u64 {
    number + (u64::from(SEED.wrapping_sub(DEFAULT)) << 32)
}

/// Prints the seed. The test harness shows that with each test that fails.
pub fn show() {
    println!("{VARIABLE}={}", get());
}
