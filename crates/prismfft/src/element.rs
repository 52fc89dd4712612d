//! The numbers that transforms read and write.

use bytemuck::Pod;
use half::f16;
use num_complex::Complex;
use prismfft_exec::{ElementType, Extent};
use prismfft_kernel::ir::Scalar;
use prismfft_plan::{Precision, Sample};

/// A real or complex number of a supported precision: [`f16`](struct@f16), `f32`, `f64`, or a
/// [`Complex`] of those. An input of [samples](crate::Load::samples) is `i8`, `u8`, `i16`, or a
/// `Complex` of those.
pub trait Element: Pod + Send + Sync + sealed::Typed {}

/// A real number of a supported precision: [`f16`](struct@f16), `f32` or `f64`.
pub trait Real: Element {
    /// Its precision.
    const PRECISION: Precision;
}

pub(crate) mod sealed {
    pub trait Typed {
        /// `None` suits every plan.
        const TYPE: Option<prismfft_exec::ElementType>;
    }
}

macro_rules! real {
    ($number:ty, $precision:ident) => {
        impl Element for $number {}

        impl Real for $number {
            const PRECISION: Precision = Precision::$precision;
        }

        impl sealed::Typed for $number {
            const TYPE: Option<ElementType> =
                Some(ElementType { scalar: Scalar::Float(Self::PRECISION), complex: false });
        }
    };
}

real!(f16, F16);
real!(f32, F32);
real!(f64, F64);

impl<T: Real> Element for Complex<T> {}

impl<T: Real> sealed::Typed for Complex<T> {
    const TYPE: Option<ElementType> =
        Some(ElementType { scalar: Scalar::Float(T::PRECISION), complex: true });
}

macro_rules! sample {
    ($number:ty, $sample:ident) => {
        sample!($number, $sample, false);
        sample!(Complex<$number>, $sample, true);
    };
    ($element:ty, $sample:ident, $complex:literal) => {
        impl Element for $element {}

        impl sealed::Typed for $element {
            const TYPE: Option<ElementType> =
                Some(ElementType { scalar: Scalar::Sample(Sample::$sample), complex: $complex });
        }
    };
}

sample!(i8, I8);
sample!(u8, U8);
sample!(i16, I16);

/// What checks need to know about `len` elements.
pub(crate) fn extent<T: Element>(len: usize) -> Option<Extent> {
    Some(Extent { bytes: len as u64 * size_of::<T>() as u64, element: T::TYPE })
}
