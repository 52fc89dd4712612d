//! What the timings of prismfft and of the peer, which is the vendor's library, have in common.

use std::time::Duration;

use anyhow::Result;
use prismfft::Plan;
use prismfft_plan::Problem;

use crate::data::Input;
use crate::samples::Samples;
use crate::suite::Case;

/// A case with all that timing it needs.
pub struct Job<'a> {
    pub case: &'a Case,
    pub problem: &'a Problem,
    pub input: Input<'a>,
    pub samples: Samples,
    pub plan: &'a Plan,
}

/// How one library did on one case.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    /// The median time of one run.
    pub microseconds: f64,
    /// The relative L2 error of its result.
    pub error: f64,
}

/// [`prismfft_check::median_time`] in microseconds.
pub fn median_microseconds(time: impl FnMut() -> Result<Duration>) -> Result<f64> {
    Ok(prismfft_check::median_time(time)?.as_secs_f64() * 1e6)
}
