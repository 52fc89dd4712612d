//! Describing a transform.

use prismfft::{Kernels, Kind, Layout, Norm, Precision, Transform, TrigType};

use crate::pointers::{self, create, destroy, list};
use crate::status::{Result, invalid, prismfft_status, unknown};

/// A description of a transform. It is checked as a whole when it is planned.
#[derive(Clone)]
pub struct prismfft_transform(pub(crate) Transform);

/// Which transform to compute.
pub type prismfft_kind = i32;
/// Complex to complex, with the kernel exp(-2 pi i jk/N).
pub const PRISMFFT_FFT: prismfft_kind = 0;
/// Complex to complex, with the kernel exp(+2 pi i jk/N).
pub const PRISMFFT_IFFT: prismfft_kind = 1;
/// Real to the non-redundant half of the spectrum.
pub const PRISMFFT_RFFT: prismfft_kind = 2;
/// The non-redundant half of the spectrum to real.
pub const PRISMFFT_IRFFT: prismfft_kind = 3;
/// A discrete cosine transform, by default of type 2.
pub const PRISMFFT_DCT: prismfft_kind = 4;
/// The inverse of PRISMFFT_DCT of the same type.
pub const PRISMFFT_IDCT: prismfft_kind = 5;
/// A discrete sine transform, by default of type 2.
pub const PRISMFFT_DST: prismfft_kind = 6;
/// The inverse of PRISMFFT_DST of the same type.
pub const PRISMFFT_IDST: prismfft_kind = 7;

/// The floating-point format of the input and output.
pub type prismfft_precision = i32;
/// IEEE half-precision storage, with single-precision arithmetic.
pub const PRISMFFT_F16: prismfft_precision = 0;
/// Single precision, the default.
pub const PRISMFFT_F32: prismfft_precision = 1;
/// Double precision.
pub const PRISMFFT_F64: prismfft_precision = 2;

/// Which direction is divided by N, the product of the transformed lengths.
pub type prismfft_norm = i32;
/// The inverse is divided by N. This is the default.
pub const PRISMFFT_NORM_BACKWARD: prismfft_norm = 0;
/// Both directions are divided by the square root of N.
pub const PRISMFFT_NORM_ORTHO: prismfft_norm = 1;
/// The forward transform is divided by N.
pub const PRISMFFT_NORM_FORWARD: prismfft_norm = 2;
/// Neither is, as in FFTW, cuFFT and rocFFT.
pub const PRISMFFT_NORM_NONE: prismfft_norm = 3;

/// Whether a plan has kernels of its own.
pub type prismfft_kernels = i32;
/// The fastest to run, and a transform's default. Every new shape waits for a compiler.
pub const PRISMFFT_KERNELS_SPECIALIZED: prismfft_kernels = 0;
/// Shared with other shapes, as far as the description and the device's limits allow.
pub const PRISMFFT_KERNELS_SHARED: prismfft_kernels = 1;
/// Shared, unless the work is large enough to repay a compile. This is a convolution's default.
pub const PRISMFFT_KERNELS_AUTO: prismfft_kernels = 2;

/// Describes an out-of-place f32 transform over all axes of a packed, row-major array.
///
/// For both real kinds, the `rank` lengths in `shape` are those of the real array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_create(
    kind: prismfft_kind,
    rank: usize,
    shape: *const usize,
    transform: *mut *mut prismfft_transform,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(transform, || {
            let shape = list(shape, rank, "shape")?.iter().copied();
            Ok(prismfft_transform(Transform::new(to_kind(kind)?, shape)))
        })
    }
}

/// Transforms only these axes; the others form the batch. Negative numbers count from the end.
///
/// The last one listed is the real axis, whose n points have n / 2 + 1 bins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_axes(
    transform: *mut prismfft_transform,
    count: usize,
    axes: *const isize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(transform, |transform| {
            Ok(transform.axes(list(axes, count, "list of axes")?.iter().copied()))
        })
    }
}

/// Sets the precision of the input and output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_precision(
    transform: *mut prismfft_transform,
    precision: prismfft_precision,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(transform, |transform| Ok(transform.precision(to_precision(precision)?))) }
}

/// Sets whether its kernels may serve other shapes too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_kernels(
    transform: *mut prismfft_transform,
    kernels: prismfft_kernels,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(transform, |transform| Ok(transform.kernels(to_kernels(kernels)?))) }
}

/// Sets the normalisation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_norm(
    transform: *mut prismfft_transform,
    norm: prismfft_norm,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(transform, |transform| Ok(transform.norm(to_norm(norm)?))) }
}

/// Multiplies the result by a finite factor, on top of the normalisation and at no cost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_scale(
    transform: *mut prismfft_transform,
    scale: f64,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(transform, |transform| Ok(transform.scale(scale))) }
}

/// Sets the type of a DCT or DST, from 1 to 4.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_trig_type(
    transform: *mut prismfft_transform,
    trig_type: i32,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(transform, |transform| {
            let kind = with_trig_type(transform.get_kind(), trig_type)?;
            Ok(transform.kind(kind))
        })
    }
}

/// Unless 0, weights the end points of a DCT or DST so that its matrix is orthogonal.
///
/// By default this is on for PRISMFFT_NORM_ORTHO only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_orthogonalize(
    transform: *mut prismfft_transform,
    orthogonalize: i32,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(transform, |transform| Ok(transform.orthogonalize(orthogonalize != 0))) }
}

/// Unless 0, writes the result over the input.
///
/// Packed real rows are then padded to 2 * (n / 2 + 1) numbers, as in FFTW.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_in_place(
    transform: *mut prismfft_transform,
    in_place: i32,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(transform, |transform| Ok(transform.in_place(in_place != 0))) }
}

/// Sets where the input's elements lie, counted in elements (a complex number is one).
///
/// `strides` has one number for each axis, or is null for a packed array. Unless `planar` is 0,
/// real and imaginary parts lie in two buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_input_layout(
    transform: *mut prismfft_transform,
    strides: *const usize,
    offset: usize,
    planar: i32,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(transform, |transform| {
            let layout = to_layout(transform.get_shape().len(), strides, offset, planar)?;
            Ok(transform.input_layout(layout))
        })
    }
}

/// The same for the output, whose elements must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_set_output_layout(
    transform: *mut prismfft_transform,
    strides: *const usize,
    offset: usize,
    planar: i32,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(transform, |transform| {
            let layout = to_layout(transform.get_shape().len(), strides, offset, planar)?;
            Ok(transform.output_layout(layout))
        })
    }
}

/// Frees a description, or does nothing with null. Plans that were made from it go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_transform_destroy(
    transform: *mut prismfft_transform,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { destroy(transform) }
}

unsafe fn change(
    transform: *mut prismfft_transform,
    body: impl FnOnce(Transform) -> Result<Transform>,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { pointers::change(transform, "transform", |own| body(own.0).map(prismfft_transform)) }
}

fn to_kind(kind: prismfft_kind) -> Result<Kind> {
    match kind {
        PRISMFFT_FFT => Ok(Kind::Fft),
        PRISMFFT_IFFT => Ok(Kind::Ifft),
        PRISMFFT_RFFT => Ok(Kind::Rfft),
        PRISMFFT_IRFFT => Ok(Kind::Irfft),
        PRISMFFT_DCT => Ok(Kind::Dct(TrigType::II)),
        PRISMFFT_IDCT => Ok(Kind::Idct(TrigType::II)),
        PRISMFFT_DST => Ok(Kind::Dst(TrigType::II)),
        PRISMFFT_IDST => Ok(Kind::Idst(TrigType::II)),
        _ => Err(unknown("prismfft_kind", kind)),
    }
}

fn with_trig_type(kind: Kind, number: i32) -> Result<Kind> {
    let mut types = [TrigType::I, TrigType::II, TrigType::III, TrigType::IV].into_iter();
    let found = types.find(|&known| known as i32 == number);
    let trig_type = found.ok_or_else(|| unknown("type of DCT or DST", number))?;
    match kind {
        Kind::Dct(_) => Ok(Kind::Dct(trig_type)),
        Kind::Idct(_) => Ok(Kind::Idct(trig_type)),
        Kind::Dst(_) => Ok(Kind::Dst(trig_type)),
        Kind::Idst(_) => Ok(Kind::Idst(trig_type)),
        _ => Err(invalid(format!("only a DCT or DST has a type, and this is an {kind}"))),
    }
}

pub(crate) fn to_precision(precision: prismfft_precision) -> Result<Precision> {
    match precision {
        PRISMFFT_F16 => Ok(Precision::F16),
        PRISMFFT_F32 => Ok(Precision::F32),
        PRISMFFT_F64 => Ok(Precision::F64),
        _ => Err(unknown("prismfft_precision", precision)),
    }
}

fn to_norm(norm: prismfft_norm) -> Result<Norm> {
    match norm {
        PRISMFFT_NORM_BACKWARD => Ok(Norm::Backward),
        PRISMFFT_NORM_ORTHO => Ok(Norm::Ortho),
        PRISMFFT_NORM_FORWARD => Ok(Norm::Forward),
        PRISMFFT_NORM_NONE => Ok(Norm::None),
        _ => Err(unknown("prismfft_norm", norm)),
    }
}

pub(crate) fn to_kernels(kernels: prismfft_kernels) -> Result<Kernels> {
    match kernels {
        PRISMFFT_KERNELS_SPECIALIZED => Ok(Kernels::Specialized),
        PRISMFFT_KERNELS_SHARED => Ok(Kernels::Shared),
        PRISMFFT_KERNELS_AUTO => Ok(Kernels::Auto),
        _ => Err(unknown("prismfft_kernels", kernels)),
    }
}

pub(crate) unsafe fn to_layout(
    rank: usize,
    strides: *const usize,
    offset: usize,
    planar: i32,
) -> Result<Layout> {
    let layout = match strides.is_null() {
        true => Layout::packed(),
        // SAFETY: the caller's promise.
        false => Layout::strided(unsafe { list(strides, rank, "list of strides") }?.to_vec()),
    };
    Ok(layout.offset(offset).planar(planar != 0))
}
