//! One transform between two arrays.

use super::steps::StepName;
use super::{
    Callbacks, Conversions, Kernels, Kind, Layout, Load, Norm, Precision, Problem, Store, TrigType,
};
use crate::{Result, Shape};

/// A description of a transform, with the conventions of `scipy.fft`.
///
/// Shapes are row-major. Every axis is transformed unless [`axes`](Self::axes) says otherwise; the
/// others form the batch. A description is plain data: it is checked when it is planned.
///
/// ```
/// use prismfft::{Complex32, Device, Norm, Transform};
///
/// // Two rows of four samples, each to three bins.
/// let rows = Transform::rfft([2, 4]).axes([-1]).norm(Norm::Forward);
/// assert_eq!(rows.output_shape()?, [2, 3]);
///
/// let mut bins = [Complex32::ZERO; 6];
/// Device::auto()?.plan(&rows)?.run(&[5.0f32, 5.0, 5.0, 5.0, 1.0, -1.0, 1.0, -1.0], &mut bins)?;
/// assert_eq!(bins.map(|bin| bin.re.round()), [5.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Transform {
    kind: Kind,
    shape: Vec<usize>,
    axes: Option<Vec<isize>>,
    precision: Precision,
    norm: Norm,
    /// Kept as bits so that a description can be the key of a cache.
    scale_bits: u64,
    orthogonalize: Option<bool>,
    in_place: bool,
    kernels: Kernels,
    input_layout: Layout,
    output_layout: Layout,
    pub(crate) load: Load,
    pub(crate) store: Store,
    pub(crate) callbacks: Option<Callbacks>,
    pub(crate) conversions: Conversions,
}

impl Transform {
    /// An out-of-place f32 transform over all axes of a packed array.
    ///
    /// For both real kinds, `shape` is that of the real array.
    pub fn new<S>(kind: Kind, shape: impl Shape<S>) -> Self {
        Self {
            kind,
            shape: shape.into_vec(),
            axes: None,
            precision: Precision::F32,
            norm: Norm::Backward,
            scale_bits: 1f64.to_bits(),
            orthogonalize: None,
            in_place: false,
            kernels: Kernels::Specialized,
            input_layout: Layout::packed(),
            output_layout: Layout::packed(),
            load: Load::new(),
            store: Store::new(),
            callbacks: None,
            conversions: Conversions::default(),
        }
    }

    /// A forward complex transform.
    pub fn fft<S>(shape: impl Shape<S>) -> Self {
        Self::new(Kind::Fft, shape)
    }

    /// An inverse complex transform.
    pub fn ifft<S>(shape: impl Shape<S>) -> Self {
        Self::new(Kind::Ifft, shape)
    }

    /// A real-to-complex transform. The last listed axis shrinks from `n` to `n / 2 + 1`.
    pub fn rfft<S>(real_shape: impl Shape<S>) -> Self {
        Self::new(Kind::Rfft, real_shape)
    }

    /// A complex-to-real transform, described by the shape of its real output.
    pub fn irfft<S>(real_shape: impl Shape<S>) -> Self {
        Self::new(Kind::Irfft, real_shape)
    }

    /// A discrete cosine transform.
    pub fn dct<S>(trig_type: TrigType, shape: impl Shape<S>) -> Self {
        Self::new(Kind::Dct(trig_type), shape)
    }

    /// The inverse of [`dct`](Self::dct) of the same type.
    pub fn idct<S>(trig_type: TrigType, shape: impl Shape<S>) -> Self {
        Self::new(Kind::Idct(trig_type), shape)
    }

    /// A discrete sine transform.
    pub fn dst<S>(trig_type: TrigType, shape: impl Shape<S>) -> Self {
        Self::new(Kind::Dst(trig_type), shape)
    }

    /// The inverse of [`dst`](Self::dst) of the same type.
    pub fn idst<S>(trig_type: TrigType, shape: impl Shape<S>) -> Self {
        Self::new(Kind::Idst(trig_type), shape)
    }

    /// Replaces the kind.
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Replaces the shape.
    pub fn shape<S>(self, shape: impl Shape<S>) -> Self {
        Self { shape: shape.into_vec(), ..self }
    }

    /// Transforms only these axes. Negative numbers count from the end.
    ///
    /// The last one listed is the real axis of a real transform.
    pub fn axes(self, axes: impl IntoIterator<Item = isize>) -> Self {
        Self { axes: Some(axes.into_iter().collect()), ..self }
    }

    /// Sets the precision of the input and output. The default is [`Precision::F32`].
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Sets the normalisation. The default is [`Norm::Backward`].
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// Multiplies the result by a factor, on top of the normalisation and at no cost.
    ///
    /// The product of the two must be zero, or in the normal range of the precision's arithmetic.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale_bits: scale.to_bits(), ..self }
    }

    /// Weights the end points of a DCT or DST so that its matrix is orthogonal, as SciPy does.
    ///
    /// By default this is on for [`Norm::Ortho`] only. Other kinds ignore it.
    pub fn orthogonalize(self, orthogonalize: bool) -> Self {
        Self { orthogonalize: Some(orthogonalize), ..self }
    }

    /// Writes the result over the input.
    ///
    /// The two layouts must agree. The real rows of a real transform are padded to
    /// `2 * (n / 2 + 1)` elements, as in FFTW.
    pub fn in_place(self, in_place: bool) -> Self {
        Self { in_place, ..self }
    }

    /// Sets whether its kernels may be shared with other shapes. The default is
    /// [`Kernels::Specialized`].
    pub fn kernels(self, kernels: Kernels) -> Self {
        Self { kernels, ..self }
    }

    /// Sets where the input's elements lie. They may overlap.
    pub fn input_layout(self, input_layout: Layout) -> Self {
        Self { input_layout, ..self }
    }

    /// Sets where the output's elements lie. They must not overlap.
    pub fn output_layout(self, output_layout: Layout) -> Self {
        Self { output_layout, ..self }
    }

    /// Sets the steps that are taken as the input is read.
    pub fn load(self, load: Load) -> Self {
        Self { load, ..self }
    }

    /// Sets the steps that are taken as the result is written.
    pub fn store(self, store: Store) -> Self {
        Self { store, ..self }
    }

    /// Calls the caller's own code as the input is read or the result written.
    pub fn callbacks(self, callbacks: Callbacks) -> Self {
        Self { callbacks: Some(callbacks), ..self }
    }

    /// The opposite transform, which reads what this one writes: the inverse kind, with the layouts
    /// exchanged and any shift undone. It has a scale of 1, and no other steps or callbacks.
    pub fn inverse(&self) -> Self {
        let load = if self.store.shifts() { Load::new().ifftshift() } else { Load::new() };
        let store = if self.load.shifts() { Store::new().fftshift() } else { Store::new() };
        Self { load, store, callbacks: None, ..self.clone() }
            .kind(self.kind.inverse())
            .input_layout(self.output_layout.clone())
            .output_layout(self.input_layout.clone())
            .scale(1.0)
    }

    /// The shape of the result, or why there is none. It has a real transform's half spectrum and
    /// any [crop](Store::crop), but none of the layout's gaps.
    pub fn output_shape(&self) -> Result<Vec<usize>> {
        Ok(Problem::new(self)?.output.shape)
    }

    /// The kind.
    pub fn get_kind(&self) -> Kind {
        self.kind
    }

    /// The shape; for the real kinds, that of the real array.
    pub fn get_shape(&self) -> &[usize] {
        &self.shape
    }

    /// The transformed axes as they were given, or `None` for all of them.
    pub fn get_axes(&self) -> Option<&[isize]> {
        self.axes.as_deref()
    }

    /// The precision.
    pub fn get_precision(&self) -> Precision {
        self.precision
    }

    /// The normalisation.
    pub fn get_norm(&self) -> Norm {
        self.norm
    }

    /// The factor applied on top of the normalisation.
    pub fn get_scale(&self) -> f64 {
        f64::from_bits(self.scale_bits)
    }

    /// Whether a DCT or DST is orthogonalised.
    pub fn get_orthogonalize(&self) -> bool {
        self.orthogonalize.unwrap_or(self.norm == Norm::Ortho)
    }

    /// Whether the result is written over the input.
    pub fn get_in_place(&self) -> bool {
        self.in_place
    }

    /// Whether its kernels may be shared with other shapes.
    pub fn get_kernels(&self) -> Kernels {
        self.kernels
    }

    /// Whether it has any load step, store step or callback.
    #[doc(hidden)]
    pub fn has_steps(&self) -> bool {
        self.load != Load::new() || self.store != Store::new() || self.callbacks.is_some()
    }

    /// Whether its only steps add or drop points at the ends of axes.
    #[doc(hidden)]
    pub fn only_pads_and_crops(&self) -> bool {
        self.callbacks.is_none()
            && self.load.listed.iter().all(|&step| step == StepName::PadFrom)
            && self.store.listed.iter().all(|&step| step == StepName::Crop)
            && self.store.kept.iter().flatten().all(|range| range.start == 0)
    }

    /// Sets what is done before and after it. It then has no inverse.
    #[doc(hidden)]
    pub fn conversions(self, conversions: Conversions) -> Self {
        Self { conversions, ..self }
    }

    /// The input's layout.
    pub fn get_input_layout(&self) -> &Layout {
        &self.input_layout
    }

    /// The output's layout.
    pub fn get_output_layout(&self) -> &Layout {
        &self.output_layout
    }
}
