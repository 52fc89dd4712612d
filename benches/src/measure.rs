//! What is the same in timing us and the peer.

use std::time::Duration;

use anyhow::Result;
use prismfft::Plan;
use prismfft_plan::Problem;

use crate::data::Input;
use crate::samples::Samples;
use crate::suite::Case;

/// The timings of which the median is taken.
const TIMINGS: usize = 7;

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

/// The median of several timings after a first one, which warms up the driver and the caches.
pub fn median_microseconds(mut time: impl FnMut() -> Result<Duration>) -> Result<f64> {
    time()?;
    let mut timings = (0..TIMINGS).map(|_| time()).collect::<Result<Vec<_>>>()?;
    timings.sort();
    Ok(timings[TIMINGS / 2].as_secs_f64() * 1e6)
}
