//! prismfft's errors as Python's.

use prismfft::Error;
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};

pyo3::create_exception!(
    prismfft,
    DeviceError,
    PyRuntimeError,
    "A device is absent, cannot do what was asked of it, or has failed."
);

/// A mistake in a pipeline or a value is the caller's. Nearly all else is the device's doing.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::UnknownDevice { .. }
        | Error::InvalidNode { .. }
        | Error::InvalidParameter { .. }
        | Error::InOperand { .. } => PyValueError::new_err(message),
        _ => DeviceError::new_err(message),
    }
}
