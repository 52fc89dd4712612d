//! Choosing plans by measuring them, and keeping the choices.
//!
//! A tuning belongs to its device: every later plan of the same transform follows it.
//!
//! ```
//! use prismfft::tuning::{Effort, Tuner, Tuning};
//! use prismfft::{Device, Transform};
//!
//! let (device, transform) = (Device::auto()?, Transform::fft([64, 1000]).axes([1]));
//! println!("{}", device.tune(&transform, Tuner::new(Effort::Quick))?);
//! let plan = device.plan(&transform)?;
//!
//! // Another process can skip the measuring.
//! let text = device.export_tuning().to_string();
//! Device::auto()?.import_tuning(&Tuning::from_bytes(text.as_bytes())?);
//! # Ok::<(), prismfft::Error>(())
//! ```

pub use prismfft_exec::tuning::{Effort, Entry, Overrides, Report, Tuner, Tuning};
