//! The package's words for types, layouts and options, as prismfft's values.

use prismfft::{Layout, Padding};
use prismfft_plan::ElementType;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Finds a word in a table.
pub fn lookup<T: Clone>(what: &str, name: &str, table: &[(&str, T)]) -> PyResult<T> {
    table.iter().find(|(own, _)| *own == name).map(|(_, value)| value.clone()).ok_or_else(|| {
        let known = Vec::from_iter(table.iter().map(|(own, _)| *own)).join(", ");
        PyValueError::new_err(format!("the {what} {name:?} is not one of {known}"))
    })
}

pub fn element(name: &str) -> PyResult<ElementType> {
    ElementType::named(name).ok_or_else(|| PyValueError::new_err(format!("no type is {name:?}")))
}

/// By the names of `numpy.pad`.
pub fn padding(mode: &str) -> PyResult<Padding> {
    use Padding::*;
    let modes = [("constant", Zero), ("reflect", Reflect), ("edge", Edge), ("wrap", Wrap)];
    lookup("padding", mode, &modes)
}

/// An input as it lies in memory: the package's `Stored`.
#[derive(FromPyObject)]
pub struct Stored {
    pub element: String,
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
    pub offset: usize,
}

impl Stored {
    pub fn layout(&self) -> Layout {
        Layout::strided(self.strides.iter().copied()).offset(self.offset)
    }
}
