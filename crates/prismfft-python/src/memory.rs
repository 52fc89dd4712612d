//! The device memory of a `prismfft.Array`.

use std::sync::Arc;

use prismfft::bindings;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::device::Device;
use crate::dlpack::{self, Tensor};
use crate::error::exception;
use crate::exit::in_driver;
use crate::fork::ProcessLocal;

#[pyclass(frozen, module = "prismfft._native")]
pub struct Memory(Arc<ProcessLocal<bindings::Memory>>);

impl Memory {
    fn of(outcome: prismfft::Result<bindings::Memory>) -> PyResult<Self> {
        Ok(Self(Arc::new(ProcessLocal::new(outcome.map_err(exception)?))))
    }

    pub fn get(&self) -> PyResult<&bindings::Memory> {
        self.0.get()
    }
}

fn not_contiguous() -> PyErr {
    PyBufferError::new_err("the bytes must be contiguous, and writable for a download")
}

#[pymethods]
impl Memory {
    #[classattr]
    const ALIGNMENT: u64 = bindings::Memory::ALIGNMENT;

    #[new]
    fn allocate(py: Python<'_>, device: &Device, bytes: usize) -> PyResult<Self> {
        let allocator = device.allocator()?;
        Self::of(in_driver(py, || allocator.allocate(bytes)))
    }

    #[staticmethod]
    fn upload(py: Python<'_>, device: &Device, from: PyBuffer<u8>) -> PyResult<Self> {
        let (allocator, bytes) = (device.allocator()?, from.as_slice_ptr());
        // SAFETY: the buffer holds its memory in place. As with NumPy, no thread may change it.
        let bytes = unsafe { bytes.ok_or_else(not_contiguous)?.as_ref() };
        Self::of(in_driver(py, || allocator.upload(bytes)))
    }

    fn download(&self, py: Python<'_>, start: u64, to: PyBuffer<u8>) -> PyResult<()> {
        let (memory, bytes) = (self.get()?, to.as_slice_ptr().filter(|_| !to.readonly()));
        // SAFETY: the package has just made the array, so nothing else can see it.
        let bytes = unsafe { bytes.ok_or_else(not_contiguous)?.as_mut() };
        in_driver(py, || memory.download(start, bytes)).map_err(exception)
    }

    /// Its address on a `hip` device.
    fn export(&self) -> PyResult<usize> {
        Ok(self.get()?.export().map_err(exception)?.expose_provenance())
    }

    /// A DLPack capsule of a tensor in it, which keeps it alive.
    fn capsule<'py>(&self, py: Python<'py>, tensor: Tensor) -> PyResult<Bound<'py, PyCapsule>> {
        dlpack::capsule(py, tensor, Box::new(self.0.clone()))
    }
}
