//! Transforms of `ndarray`'s arrays and views, along any axes.
//!
//! ```
//! use ndarray::{Array2, s};
//!
//! let image = Array2::<f32>::ones((6, 8));
//! let spectrum = prismfft::ndarray::rfft(image.slice(s![..;2, ..]), [0, 1])?;
//! assert_eq!((spectrum.dim(), spectrum[[0, 0]].re.round()), ((3, 5), 24.0));
//! # Ok::<(), prismfft::Error>(())
//! ```
//!
//! The four functions run on the default device and keep their plans, as [`crate::fft`] does. A view
//! with gaps or reversed axes is packed on the host first, and a transposed one is not.

use ::ndarray::{Array, ArrayView, ArrayViewMut, AsArray, Dimension};
use num_complex::Complex;
use prismfft_plan::{Error, Problem, Result, Slot};

use crate::one_call::DEFAULT_DEVICE;
use crate::{Element, Kind, Layout, Plan, Real, Transform};

/// The forward transform along some axes. Negative ones count from the end.
pub fn fft<'a, T: Real, D: Dimension>(
    signal: impl AsArray<'a, Complex<T>, D>,
    axes: impl IntoIterator<Item = isize>,
) -> Result<Array<Complex<T>, D>> {
    let signal = signal.into();
    run(described::<T>(Kind::Fft, signal.shape(), axes), signal)
}

/// The inverse of [`fft`], divided by the lengths.
pub fn ifft<'a, T: Real, D: Dimension>(
    spectrum: impl AsArray<'a, Complex<T>, D>,
    axes: impl IntoIterator<Item = isize>,
) -> Result<Array<Complex<T>, D>> {
    let spectrum = spectrum.into();
    run(described::<T>(Kind::Ifft, spectrum.shape(), axes), spectrum)
}

/// The transform of real data. Of `n` points along the last of the axes, it has `n / 2 + 1` bins.
pub fn rfft<'a, T: Real, D: Dimension>(
    signal: impl AsArray<'a, T, D>,
    axes: impl IntoIterator<Item = isize>,
) -> Result<Array<Complex<T>, D>> {
    let signal = signal.into();
    run(described::<T>(Kind::Rfft, signal.shape(), axes), signal)
}

/// The inverse of [`rfft`], with `len` real points along the last of the axes.
pub fn irfft<'a, T: Real, D: Dimension>(
    spectrum: impl AsArray<'a, Complex<T>, D>,
    axes: impl IntoIterator<Item = isize>,
    len: usize,
) -> Result<Array<T, D>> {
    let (spectrum, axes) = (spectrum.into(), Vec::from_iter(axes));
    let mut shape = spectrum.shape().to_vec();
    // An axis that does not exist is left for the description to refuse.
    let halved = axes.last().and_then(|&axis| {
        if axis < 0 { shape.len().checked_add_signed(axis) } else { Some(axis as usize) }
    });
    halved.and_then(|axis| shape.get_mut(axis)).into_iter().for_each(|points| *points = len);
    run(described::<T>(Kind::Irfft, &shape, axes), spectrum)
}

fn described<T: Real>(
    kind: Kind,
    shape: &[usize],
    axes: impl IntoIterator<Item = isize>,
) -> Transform {
    Transform::new(kind, shape).axes(axes).precision(T::PRECISION)
}

fn run<I: Element, O: Element, D: Dimension>(
    transform: Transform,
    input: ArrayView<'_, I, D>,
) -> Result<Array<O, D>> {
    let Problem { input: planned, output, .. } = Problem::new(&transform)?;
    check_shape("input", &planned.shape, input.shape())?;
    let strides: Option<Vec<usize>> =
        input.strides().iter().map(|&by| by.try_into().ok()).collect();
    let elements = match strides.zip(input.as_slice_memory_order()) {
        Some((strides, elements)) if !input.is_standard_layout() => {
            DEFAULT_DEVICE.run(transform.input_layout(Layout::strided(strides)), elements)
        }
        _ => DEFAULT_DEVICE
            .run(transform, input.as_standard_layout().as_slice().expect("it is packed")),
    }?;
    let mut shape = input.raw_dim();
    shape.slice_mut().copy_from_slice(&output.shape);
    Ok(Array::from_shape_vec(shape, elements).expect("the output is packed"))
}

fn check_shape(operand: &'static str, expected: &[usize], found: &[usize]) -> Result<()> {
    match expected == found {
        true => Ok(()),
        false => {
            Err(Error::ViewShape { operand, expected: expected.to_vec(), found: found.to_vec() })
        }
    }
}

impl Plan {
    /// [`run`](Self::run) from one view into another, which have the shapes of the plan's arrays and
    /// any strides. The plan has the default layouts.
    pub fn run_views<'a, I: Element, O: Element, D: Dimension, E: Dimension>(
        &self,
        input: impl AsArray<'a, I, D>,
        mut output: ArrayViewMut<'_, O, E>,
    ) -> Result<()> {
        let input = input.into();
        for (slot, operand, shape) in
            [(Slot::INPUT, "input", input.shape()), (Slot::OUTPUT, "output", output.shape())]
        {
            let array = self.job().operand(slot).expect("a transform has both").array;
            check_shape(operand, &array.shape, shape)?;
            if !array.is_packed() || array.offset > 0 {
                return Err(Error::UnexpectedOperand {
                    operand: "view",
                    reason: "it has a layout of its own",
                });
            }
        }
        let input = input.as_standard_layout();
        let input = input.as_slice().expect("it is packed");
        if let Some(output) = output.as_slice_mut() {
            return self.run(input, output);
        }
        let mut packed = prismfft_exec::zeroed(output.len())?;
        self.run(input, &mut packed)?;
        output.iter_mut().zip(packed).for_each(|(element, value)| *element = value);
        Ok(())
    }
}
