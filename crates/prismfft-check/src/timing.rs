//! One figure from several timings.

use std::time::Duration;

/// Odd, so that the median is one of them, and enough that three disturbed ones do not move it.
const TIMINGS: usize = 7;

/// The median of several timings after a first one, which warms up the driver and the caches.
pub fn median_time<E>(mut time: impl FnMut() -> Result<Duration, E>) -> Result<Duration, E> {
    time()?;
    let mut timings = (0..TIMINGS).map(|_| time()).collect::<Result<Vec<_>, E>>()?;
    timings.sort();
    Ok(timings[TIMINGS / 2])
}
