//! Internals of prismfft: what the tests and `prismfft check` share. Depend on `prismfft` instead.

#![forbid(unsafe_code)]

mod cases;
mod checker;
mod coverage;
mod random;
mod textures;
mod timing;

pub use cases::{batched, kinds};
pub use checker::{Failure, check_with};
pub use coverage::{boundaries, every_algorithm};
pub use random::random_transform;
pub use textures::textured;
pub use timing::median_time;
