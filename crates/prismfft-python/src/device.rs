//! Listing and opening devices.

use std::hash::{Hash, Hasher};
use std::num::NonZero;

use prismfft::bindings::Allocator;
use prismfft::hip::Runtime;
use pyo3::prelude::*;

use crate::error::exception;
use crate::exit::{finish_at_exit, in_driver};
use crate::fork::{ProcessLocal, claim_drivers};

/// A device's name and nature.
#[pyclass(frozen, eq, hash, module = "prismfft")]
#[derive(PartialEq)]
pub struct DeviceInfo(prismfft::DeviceInfo);

impl Hash for DeviceInfo {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name().hash(state);
    }
}

#[pymethods]
impl DeviceInfo {
    /// The name that `set_device` takes.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// What it is, for people. If `auto` settled for the CPU, this says why.
    #[getter]
    fn description(&self) -> &str {
        self.0.description()
    }

    /// Whether it is graphics hardware, and so neither the CPU nor a driver that runs on the CPU.
    #[getter]
    fn is_gpu(&self) -> bool {
        self.0.is_gpu()
    }

    /// Whether it computes in double precision.
    #[getter]
    fn has_f64(&self) -> bool {
        self.0.has_f64()
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}

/// Every device of this machine.
#[pyfunction]
pub fn devices(py: Python<'_>) -> PyResult<Vec<DeviceInfo>> {
    claim_drivers()?;
    Ok(in_driver(py, prismfft::devices).into_iter().map(DeviceInfo).collect())
}

/// Whether an exit must wait for its work.
pub fn has_driver(device: &prismfft::Device) -> bool {
    !matches!(device.info().name(), "cpu" | "interpreter")
}

#[pyclass(frozen, module = "prismfft._native")]
pub struct Device(ProcessLocal<(prismfft::Device, Allocator)>);

impl Device {
    fn of(device: prismfft::Device) -> Self {
        let allocator = Allocator::new(&device);
        Self(ProcessLocal::new((device, allocator)))
    }

    pub fn get(&self) -> PyResult<&prismfft::Device> {
        Ok(&self.0.get()?.0)
    }

    pub fn allocator(&self) -> PyResult<&Allocator> {
        Ok(&self.0.get()?.1)
    }
}

#[pymethods]
impl Device {
    /// Opens a device by name. Only the CPU works without drivers and threads, so that is what
    /// `auto` finds after a fork.
    #[new]
    fn open(py: Python<'_>, name: &str) -> PyResult<Self> {
        let name = match name {
            "cpu" => name,
            "auto" => claim_drivers().map_or("cpu", |()| name),
            _ => claim_drivers().map(|()| name)?,
        };
        in_driver(py, || prismfft::Device::open(name)).map(Self::of).map_err(exception)
    }

    /// The name of the device that ROCm, or else CUDA, knows by this number.
    #[staticmethod]
    fn hip_name(py: Python<'_>, rocm: bool, ordinal: usize) -> PyResult<String> {
        claim_drivers()?;
        let runtime = if rocm { Runtime::Rocm } else { Runtime::Cuda };
        in_driver(py, || runtime.device_name(ordinal)).map_err(exception)
    }

    /// The same device, with at most so many threads for each run on the CPU.
    fn with_threads(&self, threads: NonZero<usize>) -> PyResult<Self> {
        Ok(Self::of(self.get()?.with_threads(threads)))
    }

    /// Keeps it open until Python exits, and then waits for our own work.
    fn finish_at_exit(&self) -> PyResult<()> {
        let device = self.get()?;
        if has_driver(device) {
            finish_at_exit(device.clone());
        }
        Ok(())
    }

    /// Waits for our own work.
    fn wait(&self, py: Python<'_>) -> PyResult<()> {
        let device = self.get()?;
        in_driver(py, || device.wait()).map_err(exception)
    }

    /// Waits for the work of all libraries on a `hip` device.
    fn wait_for_all_streams(&self, py: Python<'_>) -> PyResult<()> {
        let device = self.get()?;
        in_driver(py, || device.hip_synchronize()).map_err(exception)
    }

    #[getter]
    fn info(&self) -> PyResult<DeviceInfo> {
        Ok(DeviceInfo(self.get()?.info().clone()))
    }
}
