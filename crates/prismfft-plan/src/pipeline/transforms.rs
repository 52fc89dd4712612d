//! Transforms as nodes, and the frequencies of their bins.

use super::expr::require;
use super::{BinAxis, Expr, Node, Notes, Op, Padding, Pipeline};
use crate::{Kind, Norm, TrigType};

impl Expr<'_> {
    /// The forward complex transform over these axes, as `scipy.fft.fftn`.
    pub fn fft(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.transform(Kind::Fft, axes, Norm::Backward)
    }

    /// The inverse complex transform, as `scipy.fft.ifftn`.
    pub fn ifft(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.transform(Kind::Ifft, axes, Norm::Backward)
    }

    /// The transform of real data, as `scipy.fft.rfftn`. The last listed axis is halved.
    pub fn rfft(self, axes: impl IntoIterator<Item = isize>) -> Self {
        self.transform(Kind::Rfft, axes, Norm::Backward)
    }

    /// The inverse of [`rfft`](Self::rfft), with `len` points along the last listed axis.
    pub fn irfft(self, axes: impl IntoIterator<Item = isize>, len: usize) -> Self {
        self.irfft_with(axes, len, Norm::Backward)
    }

    /// [`irfft`](Self::irfft) with any norm. Bins that `len` has no use for are dropped, and those
    /// that it lacks are zeros.
    pub fn irfft_with(self, axes: impl IntoIterator<Item = isize>, len: usize, norm: Norm) -> Self {
        self.checked("irfft", || {
            let axes = self.axes(axes, 1)?;
            self.require_fixed(&axes)?;
            let &last = axes.last().ok_or("it needs at least one axis")?;
            require(len > 0, || "its result needs at least one point".into())?;
            let (given, bins) = (self.shape()[last], len / 2 + 1);
            let kept = self.slice(last as isize, ..given.min(bins));
            let spectrum = kept.pad(last as isize, 0, bins.saturating_sub(given), Padding::Zero);
            let factor = normalisation(Kind::Irfft, norm, &self.resized(last, len), &axes);
            Ok(spectrum.scaled_transform(Kind::Irfft, axes, len, false, factor))
        })
    }

    /// Any transform with any norm, as SciPy's function for several axes.
    ///
    /// [`Kind::Irfft`] gives the even length. A DCT or DST is orthogonal under [`Norm::Ortho`].
    pub fn transform(self, kind: Kind, axes: impl IntoIterator<Item = isize>, norm: Norm) -> Self {
        self.transform_with(kind, axes, norm, norm == Norm::Ortho)
    }

    /// The same, with SciPy's `orthogonalize`.
    #[doc(hidden)]
    pub fn transform_with(
        self,
        kind: Kind,
        axes: impl IntoIterator<Item = isize>,
        norm: Norm,
        orthogonalize: bool,
    ) -> Self {
        self.checked(&kind.to_string(), || {
            let axes = self.axes(axes, kind.shortest())?;
            self.require_fixed(&axes)?;
            let (listed, shape) =
                (Vec::from_iter(axes.iter().map(|&axis| axis as isize)), self.shape());
            let len = axes.last().map_or(0, |&last| shape[last]);
            match kind {
                Kind::Irfft => return Ok(self.irfft_with(listed, 2 * len.saturating_sub(1), norm)),
                Kind::Rfft => {
                    require(!self.is_complex(), || "it is complex: take re(), or use fft".into())?;
                    require(!axes.is_empty(), || "it needs at least one axis".into())?;
                }
                _ if kind.is_trig() && self.is_complex() => {
                    let [re, im] = [self.re(), self.im()]
                        .map(|x| x.transform_with(kind, listed.clone(), norm, orthogonalize));
                    return Ok(re.complex(im));
                }
                _ => {}
            }
            let factor = normalisation(kind, norm, &shape, &axes);
            Ok(self.scaled_transform(kind, axes, len, orthogonalize, factor))
        })
    }

    /// The unnormalised transform times a factor. The last listed axis has `len` real points.
    pub(crate) fn scaled_transform(
        self,
        kind: Kind,
        axes: Vec<usize>,
        len: usize,
        orthogonalize: bool,
        factor: f64,
    ) -> Self {
        let complex = kind.has_complex_output();
        // After a mistake this is node 0, which has no axes.
        let Some(&last) = axes.last().filter(|_| !self.shape().is_empty()) else {
            return if complex { self.promoted() } else { self };
        };
        let shape = self.resized(last, if kind == Kind::Rfft { len / 2 + 1 } else { len });
        let mut bins = self.notes().bins;
        bins.retain(|own| !axes.contains(&own.axis));
        if matches!(kind, Kind::Fft | Kind::Rfft) {
            let own = self.shape();
            let is_halved = |axis| kind == Kind::Rfft && axis == last;
            bins.extend(axes.iter().map(|&axis| BinAxis {
                axis,
                len: own[axis],
                is_halved: is_halved(axis),
            }));
        }
        let (orthogonalize, factor) = (orthogonalize && kind.is_trig(), factor.to_bits());
        let op = Op::Transform { kind, axes, orthogonalize, factor };
        self.pipeline
            .add(Node::new(op, vec![self.id], shape, complex), Notes { number: None, bins })
    }

    /// The frequency of each bin along an axis, in cycles a sample, in a shape that broadcasts
    /// against this one. It must come from an `fft` or `rfft` along that axis, with no view since.
    pub fn frequency(self, axis: isize) -> Self {
        self.checked("frequency", || {
            let axis = self.axis(axis)?;
            let bins = self.notes().bins.into_iter().find(|own| own.axis == axis);
            let BinAxis { len, is_halved, .. } = bins.ok_or_else(|| {
                format!(
                    "axis {axis} does not count an fft's bins: use Pipeline::fftfreq or rfftfreq"
                )
            })?;
            let line = if is_halved { Pipeline::rfftfreq } else { Pipeline::fftfreq };
            Ok(self.along(axis, line(self.pipeline, len)))
        })
    }
}

impl Pipeline {
    /// The frequencies of an `fft` of `len` points in cycles a sample, as `numpy.fft.fftfreq`.
    pub fn fftfreq(&self, len: usize) -> Expr<'_> {
        let bin = self.arange(len);
        // Counting down from the end keeps low frequencies exact where f32 cannot hold `len`.
        bin.less(len.div_ceil(2) as f64).select(bin, -1.0 - bin.flip(0))
            * (len.max(1) as f64).recip()
    }

    /// The frequencies of an `rfft` of `len` points in cycles a sample, as `numpy.fft.rfftfreq`.
    pub fn rfftfreq(&self, len: usize) -> Expr<'_> {
        self.arange(len / 2 + 1) * (len.max(1) as f64).recip()
    }
}

/// The factor that a norm puts on a transform. For the real kinds, `shape` is the real array's.
pub(crate) fn normalisation(kind: Kind, norm: Norm, shape: &[usize], axes: &[usize]) -> f64 {
    // A DCT or DST is normalised as the DFT of its symmetric extension.
    let period = |len: f64| match kind {
        Kind::Fft | Kind::Ifft | Kind::Rfft | Kind::Irfft => len,
        Kind::Dct(TrigType::I) | Kind::Idct(TrigType::I) => 2.0 * (len - 1.0),
        Kind::Dst(TrigType::I) | Kind::Idst(TrigType::I) => 2.0 * (len + 1.0),
        Kind::Dct(_) | Kind::Idct(_) | Kind::Dst(_) | Kind::Idst(_) => 2.0 * len,
    };
    let points: f64 = axes.iter().map(|&axis| period(shape[axis] as f64)).product();
    match (norm, kind.is_inverse()) {
        (Norm::Ortho, _) => points.sqrt().recip(),
        (Norm::Backward, true) | (Norm::Forward, false) => points.recip(),
        _ => 1.0,
    }
}
