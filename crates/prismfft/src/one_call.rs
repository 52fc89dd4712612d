//! One-dimensional transforms in one call, on the default device.

use std::sync::Mutex;

use num_complex::Complex;
use prismfft_exec::{lock, zeroed};
use prismfft_plan::{Error, Kernels, Result, Transform};

use crate::plan_cache::{Description, forget_plans};
use crate::{Device, Element, Real};

pub(crate) static DEFAULT_DEVICE: DefaultDevice = DefaultDevice(Mutex::new(None));

/// The default device, once it is open and until it is lost.
pub(crate) struct DefaultDevice(Mutex<Option<Device>>);

/// The forward transform of a complex signal.
///
/// This and its three siblings run on [`Device::auto`], and keep their latest plans, within 256 MiB
/// (see [`clear_cache`](crate::clear_cache)). If that device is lost, the next call opens another.
/// They take [`Kernels::Auto`], so that a new length seldom waits for a compiler.
/// Batches, more axes and other norms take a [`Plan`](crate::Plan).
///
/// ```
/// use prismfft::Complex32;
///
/// let spectrum = prismfft::fft(&[Complex32::ONE; 4])?;
/// assert_eq!(spectrum, [4.0, 0.0, 0.0, 0.0].map(Complex32::from));
/// # Ok::<(), prismfft::Error>(())
/// ```
pub fn fft<T: Real>(signal: &[Complex<T>]) -> Result<Vec<Complex<T>>> {
    DEFAULT_DEVICE.run(Transform::fft([signal.len()]).precision(T::PRECISION), signal)
}

/// The inverse of [`fft`], divided by the length.
pub fn ifft<T: Real>(spectrum: &[Complex<T>]) -> Result<Vec<Complex<T>>> {
    DEFAULT_DEVICE.run(Transform::ifft([spectrum.len()]).precision(T::PRECISION), spectrum)
}

/// The first `n / 2 + 1` bins of the transform of `n` real samples.
pub fn rfft<T: Real>(signal: &[T]) -> Result<Vec<Complex<T>>> {
    DEFAULT_DEVICE.run(Transform::rfft([signal.len()]).precision(T::PRECISION), signal)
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
    DEFAULT_DEVICE.run(Transform::irfft([len]).precision(T::PRECISION), spectrum)
}

impl DefaultDevice {
    pub fn run<I: Element, O: Element>(&self, transform: Transform, input: &[I]) -> Result<Vec<O>> {
        let description = Description::Transform(transform.kernels(Kernels::Auto).into());
        self.with_device(|device| {
            let cached = device.cached_plan(&description);
            let plan = cached.map_or_else(|| device.plan_and_cache(&description), Ok)?;
            let mut output = zeroed(plan.output_len())?;
            plan.run(input, &mut output)?;
            Ok(output)
        })
    }

    fn with_device<T>(&self, work: impl FnOnce(&Device) -> Result<T>) -> Result<T> {
        let device = match &mut *lock(&self.0) {
            Some(device) => device.clone(),
            closed => closed.insert(Device::auto()?).clone(),
        };
        let outcome = work(&device);
        if matches!(outcome, Err(Error::DeviceLost { .. })) {
            lock(&self.0).take_if(|current| current.is(&device));
            forget_plans();
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lost_device_is_replaced() {
        let shared = DefaultDevice(Mutex::new(None));
        let device = || shared.with_device(|device| Ok(device.clone())).unwrap();
        let survives = |error: Error| {
            let before = device();
            assert_eq!(shared.with_device::<()>(|_| Err(error.clone())), Err(error));
            device().is(&before)
        };
        assert!(survives(Error::OutOfMemory { message: String::new() }));
        assert!(!survives(Error::DeviceLost { message: String::new() }));
    }
}
