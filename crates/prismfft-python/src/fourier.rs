//! One call of `prismfft.fft`, as nodes of a pipeline or as a transform by itself.

use std::iter::zip;

use prismfft::{Expr, Kernels, Kind, Load, Norm, Precision, Transform, TrigType, bindings};
use prismfft_plan::Conversions;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::names::{self, Stored, lookup};
use crate::plan::Description;

/// The package's `Fourier`.
#[derive(FromPyObject)]
pub struct Fourier {
    kind: String,
    trig_type: usize,
    axes: Vec<usize>,
    /// For the real kinds, those of the real array.
    lengths: Vec<usize>,
    norm: String,
    orthogonalize: bool,
    conjugates_input: bool,
    conjugates_output: bool,
    mirrors: bool,
}

impl Fourier {
    fn kind(&self) -> PyResult<Kind> {
        use Kind::*;
        let types = [TrigType::I, TrigType::II, TrigType::III, TrigType::IV];
        let own = types[self.trig_type.clamp(1, 4) - 1];
        let kinds = [
            ("fft", Fft),
            ("ifft", Ifft),
            ("rfft", Rfft),
            ("irfft", Irfft),
            ("dct", Dct(own)),
            ("idct", Idct(own)),
            ("dst", Dst(own)),
            ("idst", Idst(own)),
        ];
        lookup("kind", &self.kind, &kinds)
    }

    fn norm(&self) -> PyResult<Norm> {
        use Norm::*;
        lookup(
            "norm",
            &self.norm,
            &[("backward", Backward), ("ortho", Ortho), ("forward", Forward)],
        )
    }

    fn conversions(&self) -> Conversions {
        let Self { conjugates_input, conjugates_output, mirrors, .. } = *self;
        Conversions { input: None, conjugates_input, conjugates_output, mirrors }
    }

    fn signed_axes(&self) -> impl Iterator<Item = isize> {
        self.axes.iter().map(|&axis| axis as isize)
    }

    /// The points that the transform takes along each of its axes.
    fn taken(&self, kind: Kind) -> Vec<usize> {
        let mut taken = self.lengths.clone();
        if let (Kind::Irfft, Some(last)) = (kind, taken.last_mut()) {
            *last = *last / 2 + 1;
        }
        taken
    }

    pub fn apply<'p>(&self, x: Expr<'p>) -> PyResult<Expr<'p>> {
        let (kind, norm, conversions) = (self.kind()?, self.norm()?, self.conversions());
        let fitted = zip(self.signed_axes(), self.taken(kind));
        let x = fitted.fold(conversions.before(x), |x, (axis, len)| x.fit(axis, len));
        let len = self.lengths.last().copied().unwrap_or(0);
        let y = match kind {
            Kind::Irfft => x.irfft_with(self.signed_axes(), len, norm),
            _ => x.transform_with(kind, self.signed_axes(), norm, self.orthogonalize),
        };
        Ok(conversions.after(y, &self.axes, len.into()))
    }
}

/// The transform of an input that is not empty, and is complex exactly if the kind's input is.
#[pyfunction]
pub fn describe(fourier: Fourier, input: Stored, double: bool) -> PyResult<Description> {
    let (kind, number) = (fourier.kind()?, names::element(&input.element)?.number);
    let precision = if double { Precision::F64 } else { Precision::F32 };
    let (mut shape, taken) = (input.shape.clone(), fourier.taken(kind));
    zip(&fourier.axes, &fourier.lengths).for_each(|(&axis, &len)| shape[axis] = len);
    // A longer input is cropped just by its strides. A shorter one is padded as it is loaded.
    let read = zip(&fourier.axes, &taken).map(|(&axis, &len)| len.min(input.shape[axis]));
    let load =
        if read.clone().eq(taken.clone()) { Load::new() } else { Load::new().pad_from(read) };
    let converted = Some(number).filter(|&own| own != precision.into());
    let transform = Transform::new(kind, shape)
        .axes(fourier.signed_axes())
        .precision(precision)
        .norm(fourier.norm()?)
        .orthogonalize(fourier.orthogonalize)
        .input_layout(input.layout())
        .load(load)
        .conversions(Conversions { input: converted, ..fourier.conversions() })
        .kernels(Kernels::Auto);
    Ok(Description { what: bindings::Description::Transform(transform.into()), lengths: vec![] })
}

#[pyfunction]
pub fn next_fast_len(target: usize) -> PyResult<usize> {
    prismfft::next_fast_len(target).ok_or_else(|| PyValueError::new_err("the target is too large"))
}
