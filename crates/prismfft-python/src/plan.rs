//! Planning a transform of packed arrays, and running it.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicPtr;

use bytemuck::{cast_slice, cast_slice_mut};
use prismfft::{Complex, Kernels, Kind, Norm, Precision, Real, Transform, TrigType};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::{PyBufferError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::device::Device;
use crate::dlpack;
use crate::error::exception;
use crate::exit::in_driver;
use crate::fork::ProcessLocal;

/// The package's `Description`.
#[derive(FromPyObject)]
struct Description {
    kind: String,
    trig_type: u8,
    shape: Vec<usize>,
    axes: Vec<isize>,
    double: bool,
    norm: String,
    orthogonalize: bool,
}

impl Description {
    fn transform(self) -> Option<Transform> {
        let trig_types = [TrigType::I, TrigType::II, TrigType::III, TrigType::IV];
        let trig_type = trig_types.into_iter().find(|&known| known as u8 == self.trig_type);
        let kind = match self.kind.as_str() {
            "fft" => Kind::Fft,
            "ifft" => Kind::Ifft,
            "rfft" => Kind::Rfft,
            "irfft" => Kind::Irfft,
            "dct" => Kind::Dct(trig_type?),
            "idct" => Kind::Idct(trig_type?),
            "dst" => Kind::Dst(trig_type?),
            "idst" => Kind::Idst(trig_type?),
            _ => return None,
        };
        let norm = match self.norm.as_str() {
            "backward" => Norm::Backward,
            "ortho" => Norm::Ortho,
            "forward" => Norm::Forward,
            _ => return None,
        };
        let precision = if self.double { Precision::F64 } else { Precision::F32 };
        let transform = Transform::new(kind, self.shape).axes(self.axes).precision(precision);
        Some(transform.norm(norm).orthogonalize(self.orthogonalize).kernels(Kernels::Auto))
    }
}

/// Free the plans, kernels and idle buffers that prismfft keeps, on every device.
///
/// It does this by itself before it raises ``MemoryError``. Enqueued work and captured graphs stay
/// valid.
#[pyfunction]
pub fn clear_cache(py: Python<'_>) {
    in_driver(py, prismfft::clear_cache);
}

#[pyclass(frozen, module = "prismfft._native")]
pub struct Plan(ProcessLocal<prismfft::Plan>);

#[pymethods]
impl Plan {
    /// Takes it from the cache if it is there.
    #[new]
    fn new(py: Python<'_>, device: &Device, description: Description) -> PyResult<Self> {
        let unknown = || PyValueError::new_err("an unknown kind, type or norm");
        let (device, transform) = (device.0.get()?, description.transform().ok_or_else(unknown)?);
        let plan = match device.cached_plan(&transform) {
            Some(plan) => plan,
            None => in_driver(py, || device.plan_and_cache(&transform)).map_err(exception)?,
        };
        Ok(Self(ProcessLocal::new(plan)))
    }

    #[getter]
    fn scratch_bytes(&self) -> PyResult<usize> {
        Ok(self.0.get()?.scratch_bytes())
    }

    /// Transforms one host array into another. Both are seen as real numbers.
    fn run(&self, input: &Bound<'_, PyAny>, output: &Bound<'_, PyAny>) -> PyResult<()> {
        let plan = self.0.get()?;
        match plan.transform().get_precision() {
            Precision::F64 => run::<f64>(plan, input, output),
            _ => run::<f32>(plan, input, output),
        }
    }

    /// Enqueues the transform of DLPack tensors of the plan's device on a stream.
    fn enqueue(
        &self,
        input: &Bound<'_, PyCapsule>,
        output: &Bound<'_, PyCapsule>,
        scratch: Option<&Bound<'_, PyCapsule>>,
        stream: usize,
    ) -> PyResult<()> {
        let (py, plan) = (input.py(), self.0.get()?);
        let (kind, precision) = (plan.transform().get_kind(), plan.transform().get_precision());
        let bytes = |len, complex| len * precision.bytes() * if complex { 2 } else { 1 };
        let scratch = scratch.map(|scratch| dlpack::address(scratch, plan.scratch_bytes()));
        // Atomic only so that they can pass into the code that runs without the GIL.
        let pointers = [
            dlpack::address(input, bytes(plan.input_len(), kind.has_complex_input()))?,
            dlpack::address(output, bytes(plan.output_len(), kind.has_complex_output()))?,
            scratch.unwrap_or(Ok(ptr::null_mut()))?,
            ptr::with_exposed_provenance_mut::<c_void>(stream),
        ]
        .map(AtomicPtr::new);
        in_driver(py, || {
            let [input, output, scratch, stream] = pointers.map(AtomicPtr::into_inner);
            let call = plan.hip_call().input(input).output(output).stream(stream);
            // SAFETY: the sizes were checked. The package takes the plan's device from the tensors,
            // and the stream from their library, which reuses memory only in that stream's order.
            unsafe { call.scratch(scratch, plan.scratch_bytes()).run() }
        })
        .map_err(exception)
    }
}

fn run<T: Real + Element>(
    plan: &prismfft::Plan,
    input: &Bound<'_, PyAny>,
    output: &Bound<'_, PyAny>,
) -> PyResult<()> {
    let py = input.py();
    let (input, output) = (PyBuffer::<T>::get(input)?, PyBuffer::<T>::get(output)?);
    let writable = output.as_slice_ptr().filter(|_| !output.readonly());
    let (Some(from), Some(mut to)) = (input.as_slice_ptr(), writable) else {
        return Err(PyBufferError::new_err(
            "the arrays must be contiguous, and the output writable",
        ));
    };
    // SAFETY: the buffers hold their memory in place, and the package has just made the output, so
    // nothing else can see it. As with NumPy's own functions, no thread may change the input.
    let (from, to) = unsafe { (from.as_ref(), to.as_mut()) };
    let work = || {
        let kind = plan.transform().get_kind();
        let call = match kind.has_complex_input() {
            true => plan.host_call().input::<Complex<T>>(cast_slice(from)),
            false => plan.host_call().input(from),
        };
        match kind.has_complex_output() {
            true => call.output::<Complex<T>>(cast_slice_mut(to)).run(),
            false => call.output(to).run(),
        }
    };
    // These two have no driver, so an exit need not wait for them.
    let is_on_host = matches!(plan.device().info().name(), "cpu" | "interpreter");
    if is_on_host { py.detach(work) } else { in_driver(py, work) }.map_err(exception)
}
