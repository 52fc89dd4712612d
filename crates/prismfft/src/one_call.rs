//! One-dimensional transforms in one call, on the default device.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex};

use lru::LruCache;
use num_complex::Complex;
use prismfft_exec::{lock, zeroed};
use prismfft_plan::{Error, Result, Transform};

use crate::{Device, Element, Plan, Real};

/// Each plan keeps its tables on the device, and those can be as large as its data.
const CACHED_PLANS: NonZero<usize> = NonZero::new(32).unwrap();

static DEVICE: LazyLock<Result<Device>> = LazyLock::new(Device::auto);

static PLANS: LazyLock<Mutex<LruCache<Transform, Plan>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(CACHED_PLANS)));

/// The forward transform of a complex signal.
///
/// This and its three siblings run on [`Device::auto`], and keep the 32 plans that were used last.
/// Batches, more axes and other norms take a [`Plan`].
///
/// ```
/// use prismfft::Complex32;
///
/// let spectrum = prismfft::fft(&[Complex32::ONE; 4])?;
/// assert_eq!(spectrum, [4.0, 0.0, 0.0, 0.0].map(Complex32::from));
/// # Ok::<(), prismfft::Error>(())
/// ```
pub fn fft<T: Real>(signal: &[Complex<T>]) -> Result<Vec<Complex<T>>> {
    run(Transform::fft([signal.len()]).precision(T::PRECISION), signal)
}

/// The inverse of [`fft`], divided by the length.
pub fn ifft<T: Real>(spectrum: &[Complex<T>]) -> Result<Vec<Complex<T>>> {
    run(Transform::ifft([spectrum.len()]).precision(T::PRECISION), spectrum)
}

/// The first `n / 2 + 1` bins of the transform of `n` real samples.
pub fn rfft<T: Real>(signal: &[T]) -> Result<Vec<Complex<T>>> {
    run(Transform::rfft([signal.len()]).precision(T::PRECISION), signal)
}

/// The inverse of [`rfft`]: `len` real samples from the first `len / 2 + 1` bins.
///
/// ```
/// let signal = [1.0f32, 2.0, 3.0, 4.0, 5.0];
/// let again = prismfft::irfft(&prismfft::rfft(&signal)?, signal.len())?;
/// assert!(signal.iter().zip(again).all(|(a, b)| (a - b).abs() < 1e-5));
/// # Ok::<(), prismfft::Error>(())
/// ```
pub fn irfft<T: Real>(spectrum: &[Complex<T>], len: usize) -> Result<Vec<T>> {
    // `len` alone must not decide how much is planned and allocated.
    let (needed, available) = (len as u64 / 2 + 1, spectrum.len() as u64);
    if needed > available {
        return Err(Error::BufferTooShort {
            operand: "input",
            needed,
            available,
            unit: "elements",
        });
    }
    run(Transform::irfft([len]).precision(T::PRECISION), spectrum)
}

fn run<I: Element, O: Element>(transform: Transform, input: &[I]) -> Result<Vec<O>> {
    let cached = lock(&PLANS).get(&transform).cloned();
    let plan = match cached {
        Some(plan) => plan,
        None => {
            let plan = DEVICE.clone()?.plan(&transform)?;
            lock(&PLANS).put(transform, plan.clone());
            plan
        }
    };
    let mut output = zeroed(plan.output_len())?;
    plan.run(input, &mut output)?;
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_keeps_only_the_latest_plans() {
        for len in 1..=2 * CACHED_PLANS.get() {
            assert!((rfft(&vec![1.0f32; len]).unwrap()[0].re - len as f32).abs() < 1e-4);
        }
        let plans = lock(&PLANS);
        assert_eq!(plans.len(), CACHED_PLANS.get());
        assert!(plans.contains(&Transform::rfft([2 * CACHED_PLANS.get()])));
    }
}
