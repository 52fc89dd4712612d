//! Planning a transform or a pipeline, and running it on any kind of memory.

use std::ffi::c_void;
use std::iter::zip;
use std::sync::{Arc, Mutex, Weak};
use std::{ptr, slice};

use prismfft::bindings::{self, operand_bytes};
use prismfft::{Precision, Result};
use prismfft_plan::Role;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::PyInt;

use crate::device::{Device, has_driver};
use crate::error::exception;
use crate::exit::in_driver;
use crate::fork::ProcessLocal;
use crate::memory::Memory;

/// What can be planned on any device.
#[pyclass(frozen, module = "prismfft._native")]
#[derive(Clone)]
pub struct Description {
    pub what: bindings::Description,
    /// The value of each variable length.
    pub lengths: Vec<usize>,
}

#[pymethods]
impl Description {
    #[getter]
    fn is_double(&self) -> bool {
        Precision::F64
            == match &self.what {
                bindings::Description::Transform(transform) => transform.get_precision(),
                bindings::Description::Pipeline(graph) => graph.precision,
            }
    }

    /// The size of its constants.
    #[getter]
    fn nbytes(&self) -> usize {
        let bindings::Description::Pipeline(graph) = &self.what else { return 0 };
        graph.constants.iter().map(|constant| constant.numbers().count() * size_of::<f64>()).sum()
    }
}

/// Frees the plans, kernels and idle buffers that the Rust library keeps.
#[pyfunction]
pub fn clear_cache(py: Python<'_>) {
    in_driver(py, prismfft::clear_cache);
}

/// A description on a device.
///
/// Its runs take the first element of each operand. The package vouches that each is laid out as
/// was described, and that nothing else uses an output meanwhile.
#[pyclass(frozen, module = "prismfft._native")]
pub struct Plan(ProcessLocal<Planned>);

struct Planned {
    device: prismfft::Device,
    description: Description,
    /// For each input, the bytes from where its layout starts to its first element. They differ if
    /// it has an offset or a reversed axis.
    offsets: Vec<usize>,
    /// The library's cache owns it, and so bounds the memory of all plans.
    cached: Mutex<Weak<prismfft::Plan>>,
}

impl Planned {
    /// Plans again if the cache has dropped it.
    fn plan(&self) -> Result<Arc<prismfft::Plan>> {
        let cached = || self.cached.lock().expect("no holder panics");
        if let Some(plan) = cached().upgrade() {
            return Ok(plan);
        }
        let (device, what) = (&self.device, &self.description.what);
        let plan = device.cached_plan(what).map_or_else(|| device.plan_and_cache(what), Ok)?;
        *cached() = Arc::downgrade(&plan);
        Ok(plan)
    }

    fn starts(&self, first_elements: &[usize]) -> impl Iterator<Item = usize> {
        zip(first_elements, &self.offsets).map(|(first, offset)| first.wrapping_sub(*offset))
    }
}

impl Plan {
    /// Does some work without the GIL.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        parameters: &[f64],
        work: impl FnOnce(&Planned, &prismfft::Plan) -> Result<T> + Send,
    ) -> PyResult<T> {
        let planned = self.0.get()?;
        let work = || {
            let (plan, lengths) = (planned.plan()?, &planned.description.lengths);
            work(planned, &*bindings::with_values(&plan, parameters, lengths)?)
        };
        let outcome =
            if has_driver(&planned.device) { in_driver(py, work) } else { py.detach(work) };
        outcome.map_err(exception)
    }
}

#[pymethods]
impl Plan {
    #[new]
    fn new(device: &Device, description: &Description, offsets: Vec<usize>) -> PyResult<Self> {
        let (device, description) = (device.get()?.clone(), description.clone());
        Ok(Self(ProcessLocal::new(Planned {
            device,
            description,
            offsets,
            cached: Mutex::default(),
        })))
    }

    fn scratch_bytes(&self, py: Python<'_>) -> PyResult<usize> {
        self.with(py, &[], |_, plan| Ok(plan.scratch_bytes()))
    }

    fn passes(&self, py: Python<'_>) -> PyResult<usize> {
        self.with(py, &[], |_, plan| Ok(bindings::passes(plan)))
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, &[], |_, plan| Ok(plan.to_string()))
    }

    /// The bytes of the inputs and of the outputs that a run touches.
    fn traffic(&self, py: Python<'_>) -> PyResult<[Vec<usize>; 2]> {
        let roles = [Role::Input, Role::Output];
        self.with(py, &[], |_, plan| Ok(roles.map(|role| operand_bytes(plan, role).collect())))
    }

    /// Runs on the host's memory. An operand is an address, or a NumPy array.
    fn run(
        &self,
        py: Python<'_>,
        inputs: Vec<Bound<'_, PyAny>>,
        outputs: Vec<Bound<'_, PyAny>>,
        parameters: Vec<f64>,
    ) -> PyResult<()> {
        let mut buffers = Vec::new();
        let mut address = |operand: &Bound<'_, PyAny>| match operand.is_instance_of::<PyInt>() {
            true => operand.extract(),
            false => {
                // pyo3 has no view of a buffer of rank 0.
                let with_an_axis = |_| PyUntypedBuffer::get(&operand.get_item(py.None())?);
                buffers.push(PyUntypedBuffer::get(operand).or_else(with_an_axis)?);
                Ok(buffers[buffers.len() - 1].buf_ptr().expose_provenance())
            }
        };
        let inputs = inputs.iter().map(&mut address).collect::<PyResult<Vec<usize>>>()?;
        let outputs = outputs.iter().map(&mut address).collect::<PyResult<Vec<usize>>>()?;
        let outcome = self.with(py, &parameters, |planned, plan| {
            // An empty array may have no address.
            let start = |address, len| match len {
                0 => ptr::dangling_mut::<u8>(),
                _ => ptr::with_exposed_provenance_mut(address),
            };
            let inputs = zip(planned.starts(&inputs), operand_bytes(plan, Role::Input))
                // SAFETY: the package's promise. As with NumPy, no thread may change an input.
                .map(|(address, len)| unsafe { slice::from_raw_parts(start(address, len), len) });
            let outputs = zip(outputs, operand_bytes(plan, Role::Output))
                // SAFETY: the package's promise.
                .map(|(address, len)| unsafe {
                    slice::from_raw_parts_mut(start(address, len), len)
                });
            bindings::run(plan, inputs, outputs)
        });
        buffers.into_iter().for_each(|buffer| buffer.release(py));
        outcome
    }

    /// Enqueues a run on our own memory. Each operand comes with the byte of its first element.
    fn run_on(
        &self,
        py: Python<'_>,
        inputs: Vec<(Py<Memory>, u64)>,
        outputs: Vec<(Py<Memory>, u64)>,
        parameters: Vec<f64>,
    ) -> PyResult<()> {
        let [inputs, outputs] = [&inputs, &outputs].map(|operands| {
            let opened = operands.iter().map(|(memory, first)| Ok((memory.get().get()?, *first)));
            opened.collect::<PyResult<Vec<_>>>()
        });
        let (mut inputs, outputs) = (inputs?, outputs?);
        self.with(py, &parameters, |planned, plan| {
            zip(&mut inputs, &planned.offsets)
                .for_each(|((_, first), &offset)| *first -= offset as u64);
            bindings::run_on(plan, &inputs, &outputs)
        })
    }

    /// Enqueues a run on another library's device memory and stream.
    fn enqueue(
        &self,
        py: Python<'_>,
        inputs: Vec<usize>,
        outputs: Vec<usize>,
        parameters: Vec<f64>,
        scratch: (usize, usize),
        stream: usize,
    ) -> PyResult<()> {
        self.with(py, &parameters, |planned, plan| {
            let pointer = ptr::with_exposed_provenance_mut::<c_void>;
            let call = bindings::hip_call(plan, planned.starts(&inputs), outputs.into_iter());
            // SAFETY: the package takes the plan's device from the arrays, and the stream from their
            // library, which reuses memory only in that stream's order.
            unsafe { call.scratch(pointer(scratch.0), scratch.1).stream(pointer(stream)).run() }
        })
    }
}
