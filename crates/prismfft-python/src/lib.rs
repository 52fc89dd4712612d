//! `prismfft._native`: devices and plans, for the Python package in `python/`.

mod device;
mod dlpack;
mod error;
mod fork;
mod plan;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::device::{Device, DeviceInfo, devices};
    #[pymodule_export]
    use crate::error::DeviceError;
    #[pymodule_export]
    use crate::plan::Plan;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
