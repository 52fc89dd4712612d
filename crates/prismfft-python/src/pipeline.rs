//! A pipeline under construction. The package knows its nodes by their numbers.

use std::sync::Mutex;

use prismfft::{Complex64, Expr, Factors, Layout, Length, bindings};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;
use crate::fourier::Fourier;
use crate::names::{self, Stored};
use crate::plan::Description;

/// The least that a variable length is planned for, so that all clips of up to a minute at 16 kHz
/// share their kernels.
const LEAST_PLANNED: usize = 1 << 20;

#[pyclass(frozen, module = "prismfft._native")]
#[derive(Default)]
pub struct Pipeline {
    nodes: prismfft::Pipeline,
    /// The value of each variable length.
    lengths: Mutex<Vec<usize>>,
}

impl Pipeline {
    /// Adds what `build` makes of a node, or raises its mistake.
    pub fn add(
        &self,
        node: usize,
        build: impl for<'p> FnOnce(Expr<'p>) -> PyResult<Expr<'p>>,
    ) -> PyResult<usize> {
        self.checked(build(self.nodes.expr(node))?)
    }

    pub fn checked(&self, built: Expr) -> PyResult<usize> {
        self.nodes.take_mistake().map(|()| built.id()).map_err(exception)
    }

    pub fn expr(&self, node: usize) -> Expr<'_> {
        self.nodes.expr(node)
    }

    /// A length whose kernels serve all others up to the next power of two, or [`LEAST_PLANNED`].
    pub fn variable(&self, value: usize) -> Length<'_> {
        let mut lengths = self.lengths.lock().expect("no holder panics");
        let number = lengths.iter().position(|&own| own == value).unwrap_or_else(|| {
            lengths.push(value);
            lengths.len() - 1
        });
        self.nodes.length(&number.to_string(), value.next_power_of_two().max(LEAST_PLANNED))
    }

    fn lengths(&self) -> Vec<usize> {
        self.lengths.lock().expect("no holder panics").clone()
    }
}

#[pymethods]
impl Pipeline {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Adds an input. One with a variable axis must be packed.
    fn input(&self, name: &str, input: Stored, variable_axis: Option<usize>) -> PyResult<usize> {
        let mut shape = Vec::from_iter(input.shape.iter().map(|&len| Length::from(len)));
        let layout = variable_axis.map_or(input.layout(), |axis| {
            shape[axis] = self.variable(input.shape[axis]);
            Layout::packed()
        });
        self.checked(self.nodes.input_of(names::element(&input.element)?, name, &shape, layout))
    }

    fn parameter(&self, name: &str) -> PyResult<usize> {
        self.checked(self.nodes.parameter(name))
    }

    fn scalar(&self, re: f64, im: Option<f64>) -> PyResult<usize> {
        let complex = |im| self.nodes.scalar(Complex64::new(re, im));
        self.checked(im.map_or_else(|| self.nodes.scalar(re), complex))
    }

    fn constant(
        &self,
        py: Python<'_>,
        shape: Vec<usize>,
        is_complex: bool,
        numbers: PyBuffer<f64>,
    ) -> PyResult<usize> {
        let numbers = numbers.to_vec(py)?;
        let pairs = numbers.as_chunks().0.iter().map(|&[re, im]| Complex64::new(re, im));
        self.checked(self.nodes.constant(match is_complex {
            true => Factors::complex(shape, pairs),
            false => Factors::real(shape, numbers.iter().copied()),
        }))
    }

    fn shape(&self, node: usize) -> Vec<usize> {
        self.expr(node).shape_for(&self.lengths())
    }

    /// A pointwise function, by the name of its method.
    fn apply(&self, name: &str, args: Vec<usize>) -> PyResult<usize> {
        let args = Vec::from_iter(args.into_iter().map(|node| self.expr(node)));
        self.checked(Expr::pointwise_named(name, &args).ok_or_else(|| unknown(name))?)
    }

    /// A view or a reduction that takes only integers, by the name of its method.
    fn arrange(&self, name: &str, node: usize, numbers: Vec<isize>) -> PyResult<usize> {
        let (x, all) = (self.expr(node), numbers.iter().copied());
        self.checked(match (name, &numbers[..]) {
            ("broadcast", _) => x.broadcast(Vec::from_iter(all.map(isize::cast_unsigned))),
            ("permute", _) => x.permute(all),
            ("squeeze", _) => x.squeeze(all),
            ("sum", _) => x.sum(all),
            ("mean", _) => x.mean(all),
            ("amax", _) => x.amax(all),
            ("amin", _) => x.amin(all),
            ("expand_dims", &[axis]) => x.expand_dims(axis),
            ("roll", &[axis, shift]) => x.roll(axis, shift),
            ("slice", &[axis, start, end, step]) => {
                x.slice_by(axis, start.cast_unsigned()..end.cast_unsigned(), step)
            }
            _ => return Err(unknown(name)),
        })
    }

    fn pad(&self, node: usize, axis: isize, widths: [usize; 2], mode: &str) -> PyResult<usize> {
        self.add(node, |x| Ok(x.pad(axis, widths[0], widths[1], names::padding(mode)?)))
    }

    fn cast(&self, node: usize, element: &str) -> PyResult<usize> {
        self.add(node, |x| Ok(x.cast_to(names::element(element)?)))
    }

    fn decibels(&self, node: usize, floor: f64) -> PyResult<usize> {
        self.add(node, |x| Ok(x.decibels(floor)))
    }

    fn transform(&self, node: usize, fourier: Fourier) -> PyResult<usize> {
        self.add(node, |x| fourier.apply(x))
    }

    /// The vector-Jacobian product: the gradient at each source, from pairs of a node and its gradient.
    fn pull_back(&self, seeds: Vec<(usize, usize)>, sources: Vec<usize>) -> PyResult<Vec<usize>> {
        let seeds = Vec::from_iter(seeds.into_iter().map(|(y, g)| (self.expr(y), self.expr(g))));
        let sources = Vec::from_iter(sources.into_iter().map(|node| self.expr(node)));
        self.nodes.pull_back(&seeds, &sources).into_iter().map(|node| self.checked(node)).collect()
    }

    /// Declares the outputs, which are packed unless they lie `like` an array, and returns the whole.
    fn finish(&self, outputs: Vec<usize>, like: Option<Stored>) -> PyResult<Description> {
        let layout = like.map_or(Layout::packed(), |like| like.layout());
        for (number, &node) in outputs.iter().enumerate() {
            self.nodes.output_with(&format!("result {number}"), self.expr(node), layout.clone());
        }
        let graph = self.nodes.graph().map_err(exception)?;
        let what = bindings::Description::Pipeline(graph.into());
        Ok(Description { what, lengths: self.lengths() })
    }
}

fn unknown(name: &str) -> PyErr {
    PyValueError::new_err(format!("no operation {name:?} takes these arguments"))
}
