//! `prismfft._native`: devices, pipelines, plans and memory, for the Python package in `python/`.

mod device;
mod dlpack;
mod error;
mod exit;
mod fork;
mod fourier;
mod memory;
mod names;
mod pipeline;
mod plan;
mod signal;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::device::{Device, DeviceInfo, devices};
    #[pymodule_export]
    use crate::dlpack::read_capsule;
    #[pymodule_export]
    use crate::error::DeviceError;
    #[pymodule_export]
    use crate::fourier::{describe, next_fast_len};
    #[pymodule_export]
    use crate::memory::Memory;
    #[pymodule_export]
    use crate::pipeline::Pipeline;
    #[pymodule_export]
    use crate::plan::{Description, Plan, clear_cache};
    #[pymodule_export]
    use crate::signal::{czt, hilbert, istft, mel, resample, stft, welch, window, zoom_fft};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        crate::exit::register()
    }
}
