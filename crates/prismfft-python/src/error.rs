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

/// The package checks SciPy's arguments itself, so nearly all that is left is the device's doing.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::UnknownDevice { .. } => PyValueError::new_err(message),
        _ => DeviceError::new_err(message),
    }
}
