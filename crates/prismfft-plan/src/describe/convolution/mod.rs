//! Convolution and correlation: a forward transform, a product with the filter's spectrum, and an
//! inverse transform.

mod blocks;
mod build;
mod choose;
mod class;
mod extents;

pub use build::ConvolutionGraphs;

use crate::{Callbacks, Kernels, Layout, Load, Precision, Result, Shape, Store};

/// Which part of a convolution is computed. Below, the signal has `n` points and the filter `m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// All `n + m - 1` points.
    #[default]
    Full,
    /// The `n` points in the middle of those, from `(m - 1) / 2` on.
    Same,
    /// The points that depend on no padding. One array must be at least as long as the other along
    /// every axis, but it may be either.
    Valid,
    /// The `n` points of the signal's period, for a filter that is no longer and starts at lag 0.
    Circular,
}

/// A description of a convolution, with the conventions of `scipy.signal.fftconvolve`.
///
/// The two shapes have the same rank. Every axis is convolved unless [`axes`](Self::axes) says
/// otherwise; along the others the lengths are equal, or one of them is 1 and is broadcast.
///
/// ```
/// use prismfft::{Convolution, Device, Mode};
///
/// // The differences along each of two rows.
/// let rows = Convolution::real([2, 3], [1, 2]).axes([1]).mode(Mode::Valid);
/// assert_eq!(rows.output_shape()?, [2, 2]);
/// let plan = Device::auto()?.plan_convolution(&rows)?.with_filter(&[1.0f32, -1.0])?;
///
/// let mut differences = [0.0f32; 4];
/// plan.run(&[1.0f32, 2.0, 4.0, 10.0, 20.0, 40.0], &mut differences)?;
/// assert_eq!(differences.map(f32::round), [1.0, 2.0, 10.0, 20.0]);
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Convolution {
    signal_shape: Vec<usize>,
    filter_shape: Vec<usize>,
    complex: bool,
    axes: Option<Vec<isize>>,
    mode: Mode,
    correlate: bool,
    precision: Precision,
    kernels: Kernels,
    input_layout: Layout,
    filter_layout: Layout,
    output_layout: Layout,
    load: Load,
    store: Store,
    callbacks: Option<Callbacks>,
    /// The lengths of the transform whose result the filter is given as.
    spectrum_lengths: Option<Vec<usize>>,
}

impl Convolution {
    /// The full convolution of two packed arrays of real f32.
    pub fn real<S, F>(signal_shape: impl Shape<S>, filter_shape: impl Shape<F>) -> Self {
        Self {
            signal_shape: signal_shape.into_vec(),
            filter_shape: filter_shape.into_vec(),
            complex: false,
            axes: None,
            mode: Mode::Full,
            correlate: false,
            precision: Precision::F32,
            kernels: Kernels::Auto,
            input_layout: Layout::packed(),
            filter_layout: Layout::packed(),
            output_layout: Layout::packed(),
            load: Load::new(),
            store: Store::new(),
            callbacks: None,
            spectrum_lengths: None,
        }
    }

    /// The full convolution of two packed arrays of complex f32.
    pub fn complex<S, F>(signal_shape: impl Shape<S>, filter_shape: impl Shape<F>) -> Self {
        Self { complex: true, ..Self::real(signal_shape, filter_shape) }
    }

    /// Convolves only these axes. Negative numbers count from the end.
    pub fn axes(self, axes: impl IntoIterator<Item = isize>) -> Self {
        Self { axes: Some(axes.into_iter().collect()), ..self }
    }

    /// Sets which part is computed. The default is [`Mode::Full`].
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Correlates, as `scipy.signal.correlate` does: the filter is reversed and conjugated.
    pub fn correlate(self, correlate: bool) -> Self {
        Self { correlate, ..self }
    }

    /// Sets the precision of all three arrays. The default is [`Precision::F32`].
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Sets whether its kernels may serve signals of nearly its size too, so that a window can be
    /// resized without a compile. The default is [`Kernels::Auto`].
    pub fn kernels(self, kernels: Kernels) -> Self {
        Self { kernels, ..self }
    }

    /// Sets where the signal's elements lie.
    pub fn input_layout(self, input_layout: Layout) -> Self {
        Self { input_layout, ..self }
    }

    /// Sets where the filter's elements lie. It cannot be planar.
    pub fn filter_layout(self, filter_layout: Layout) -> Self {
        Self { filter_layout, ..self }
    }

    /// Sets where the result's elements lie. They must not overlap.
    pub fn output_layout(self, output_layout: Layout) -> Self {
        Self { output_layout, ..self }
    }

    /// Sets the steps that are taken as the signal is read. Its shape is the one after them.
    pub fn load(self, load: Load) -> Self {
        Self { load, ..self }
    }

    /// Sets the steps that are taken as the result is written.
    pub fn store(self, store: Store) -> Self {
        Self { store, ..self }
    }

    /// Calls the caller's own code as the signal is read or the result written.
    ///
    /// Blocks overlap, so an element may be loaded twice unless
    /// [`exactly_once`](Callbacks::exactly_once) is set.
    pub fn callbacks(self, callbacks: Callbacks) -> Self {
        Self { callbacks: Some(callbacks), ..self }
    }

    /// Takes the filter as its spectrum: what `rfftn`, or for complex data `fftn`, makes of it when
    /// it is padded to these lengths, one for each convolved axis in the order listed.
    ///
    /// [`Mode::Circular`] needs the signal's lengths, and the other modes enough that nothing wraps
    /// into the result; `n + m - 1` always is.
    pub fn filter_spectrum<S>(self, lengths: impl Shape<S>) -> Self {
        Self { spectrum_lengths: Some(lengths.into_vec()), ..self }
    }

    /// The precision.
    pub fn get_precision(&self) -> Precision {
        self.precision
    }

    /// The shape of the result, or why there is none.
    pub fn output_shape(&self) -> Result<Vec<usize>> {
        let graphs = ConvolutionGraphs::new(self, None, &Default::default())?;
        Ok(graphs.signal.outputs[0].array.shape.clone())
    }
}
