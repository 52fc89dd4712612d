//! What a transform does to its data on the way in and on the way out.

use std::ops::Range;

use super::Factors;
use crate::Shape;

/// The type of an integer sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sample {
    /// `i8`.
    I8,
    /// `u8`.
    U8,
    /// `i16`.
    I16,
}

impl Sample {
    /// The size of one sample.
    pub fn bytes(self) -> usize {
        crate::Number::from(self).bytes()
    }
}

/// Steps that are taken as the input is read. They add no trip through memory.
///
/// They happen in the order of the methods here. Listing them in another order that would give
/// another result, or listing one twice, is refused when they are planned.
///
/// ```
/// use prismfft::{Complex32, Device, Load, Sample, Transform};
///
/// // Two windowed frames of four integer samples, which overlap by half.
/// let load = Load::new().frames(2).samples(Sample::I16, 0.01).window(&[0.0, 1.0, 1.0, 0.0]);
/// let plan = Device::auto()?.plan(&Transform::rfft([2, 4]).axes([1]).load(load))?;
///
/// let mut bins = [Complex32::ZERO; 6];
/// plan.run(&[100i16, 200, 300, 400, 500, 600], &mut bins)?;
/// assert_eq!([bins[0].re.round(), bins[3].re.round()], [2.0 + 3.0, 4.0 + 5.0]);
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Load {
    pub(crate) hop: Option<usize>,
    /// With the bits of the zero level and of the scale.
    pub(crate) samples: Option<(Sample, [u64; 2])>,
    pub(crate) factors: Option<Factors>,
    pub(crate) stored: Option<Vec<usize>>,
    pub(crate) listed: Vec<StepName>,
}

/// A method of [`Load`] or [`Store`], without its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StepName {
    Frames,
    Samples,
    Multiply,
    PadFrom,
    Ifftshift,
    Fftshift,
    Crop,
    Magnitude,
    Power,
    Decibels,
}

impl StepName {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Frames => "frames",
            Self::Samples => "samples",
            Self::Multiply => "multiply",
            Self::PadFrom => "pad_from",
            Self::Ifftshift => "ifftshift",
            Self::Fftshift => "fftshift",
            Self::Crop => "crop",
            Self::Magnitude => "magnitude",
            Self::Power => "power",
            Self::Decibels => "decibels",
        }
    }
}

impl Load {
    /// No steps yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the last two axes as frames of one signal, each `hop` elements after the one before.
    ///
    /// Any axes before them count signals, which follow one another with no gaps. This takes the
    /// place of strides in the input's layout.
    pub fn frames(self, hop: usize) -> Self {
        Self { hop: Some(hop), ..self }.then(StepName::Frames)
    }

    /// Reads integers, each of which stands for `sample * scale`. A complex input is I/Q pairs.
    pub fn samples(self, sample: Sample, scale: f64) -> Self {
        self.biased_samples(sample, 0.0, scale)
    }

    /// Reads integers, each of which stands for `(sample - zero) * scale`.
    pub fn biased_samples(self, sample: Sample, zero: f64, scale: f64) -> Self {
        let samples = Some((sample, [zero, scale].map(f64::to_bits)));
        Self { samples, ..self }.then(StepName::Samples)
    }

    /// Multiplies the last axis by a window. This is [`multiply`](Self::multiply) with one axis.
    pub fn window<T: Copy + Into<f64>>(self, window: &[T]) -> Self {
        self.multiply(Factors::real([window.len()], window.iter().copied()))
    }

    /// Multiplies by an array, which is matched to the input as it is stored.
    ///
    /// A second array, or a window besides, is refused when it is planned: give their product.
    pub fn multiply(self, factors: Factors) -> Self {
        Self { factors: Some(factors), ..self }.then(StepName::Multiply)
    }

    /// Stores only these lengths, one for each transformed axis in the order listed. The rest of
    /// each axis is zeros, which are never read.
    pub fn pad_from<S>(self, lengths: impl Shape<S>) -> Self {
        Self { stored: Some(lengths.into_vec()), ..self }.then(StepName::PadFrom)
    }

    /// Moves the middle of each transformed axis to its start, except along a half spectrum.
    pub fn ifftshift(self) -> Self {
        self.then(StepName::Ifftshift)
    }

    pub(crate) fn shifts(&self) -> bool {
        self.listed.contains(&StepName::Ifftshift)
    }

    fn then(mut self, step: StepName) -> Self {
        self.listed.push(step);
        self
    }
}

/// Steps that are taken as the scaled result is written. They add no trip through memory.
///
/// They happen in the order of the methods here. Listing them in another order that would give
/// another result, or listing one twice, is refused when they are planned. Each of
/// [`magnitude`](Self::magnitude), [`power`](Self::power) and [`decibels`](Self::decibels) makes the
/// output real, and is the last to change a value.
///
/// ```
/// use prismfft::{Complex32, Device, Store, Transform};
///
/// // The power of the middle three bins, with frequency 0 in the centre.
/// let transform = Transform::fft([8]).store(Store::new().fftshift().crop([3..6]).power());
/// assert_eq!(transform.output_shape()?, [3]);
///
/// let mut power = [0.0f32; 3];
/// Device::auto()?.plan(&transform)?.run(&[Complex32::ONE; 8], &mut power)?;
/// assert_eq!(power.map(f32::round), [0.0, 64.0, 0.0]);
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Store {
    pub(crate) kept: Option<Vec<Range<usize>>>,
    pub(crate) factors: Option<Factors>,
    pub(crate) real_result: Option<RealResult>,
    pub(crate) listed: Vec<StepName>,
}

/// What is stored in place of a complex result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RealResult {
    Magnitude,
    Power,
    /// With the bits of the floor.
    Decibels(u64),
}

impl Store {
    /// No steps yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the start of each transformed axis to its middle, except along a half spectrum.
    pub fn fftshift(self) -> Self {
        self.then(StepName::Fftshift)
    }

    /// Keeps only these ranges, one for each transformed axis in the order listed.
    pub fn crop(self, ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        Self { kept: Some(ranges.into_iter().collect()), ..self }.then(StepName::Crop)
    }

    /// Multiplies by an array, which is matched to the output as it is stored.
    ///
    /// A second array is refused when it is planned: give their product.
    pub fn multiply(self, factors: Factors) -> Self {
        Self { factors: Some(factors), ..self }.then(StepName::Multiply)
    }

    /// Stores `|x|`.
    pub fn magnitude(self) -> Self {
        Self { real_result: Some(RealResult::Magnitude), ..self }.then(StepName::Magnitude)
    }

    /// Stores `|x|²`.
    pub fn power(self) -> Self {
        Self { real_result: Some(RealResult::Power), ..self }.then(StepName::Power)
    }

    /// Stores `10 log₁₀ |x|²`, or `floor` if that is less.
    pub fn decibels(self, floor: f64) -> Self {
        let real_result = Some(RealResult::Decibels(floor.to_bits()));
        Self { real_result, ..self }.then(StepName::Decibels)
    }

    pub(crate) fn shifts(&self) -> bool {
        self.listed.contains(&StepName::Fftshift)
    }

    fn then(mut self, step: StepName) -> Self {
        self.listed.push(step);
        self
    }
}
