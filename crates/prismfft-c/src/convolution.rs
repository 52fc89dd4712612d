//! Describing a convolution.

use prismfft::{Convolution, Mode};

use crate::pointers::{self, create, destroy, list};
use crate::status::{Result, prismfft_status, unknown};
use crate::transform::{prismfft_kernels, prismfft_precision, to_kernels, to_layout, to_precision};

/// A description of a convolution, with the conventions of scipy.signal.fftconvolve.
#[derive(Clone)]
pub struct prismfft_convolution {
    pub(crate) convolution: Convolution,
    rank: usize,
}

/// Which part of a convolution is computed, for a signal of n points and a filter of m.
pub type prismfft_mode = i32;
/// All n + m - 1 points. This is the default.
pub const PRISMFFT_FULL: prismfft_mode = 0;
/// The n points in the middle of those, from (m - 1) / 2 on.
pub const PRISMFFT_SAME: prismfft_mode = 1;
/// The points that depend on no padding.
pub const PRISMFFT_VALID: prismfft_mode = 2;
/// The n points of the signal's period, for a filter that is no longer and starts at lag 0.
pub const PRISMFFT_CIRCULAR: prismfft_mode = 3;

/// Describes the full convolution of two packed f32 arrays over all of their `rank` axes. Both are
/// real if `is_complex` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_create(
    is_complex: i32,
    rank: usize,
    signal_shape: *const usize,
    filter_shape: *const usize,
    convolution: *mut *mut prismfft_convolution,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(convolution, || {
            let signal = list(signal_shape, rank, "signal's shape")?;
            let filter = list(filter_shape, rank, "filter's shape")?;
            let convolution = match is_complex {
                0 => Convolution::real(signal, filter),
                _ => Convolution::complex(signal, filter),
            };
            Ok(prismfft_convolution { convolution, rank })
        })
    }
}

/// Convolves only these axes. Along the others the lengths are equal, or one is 1 and is broadcast.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_set_axes(
    convolution: *mut prismfft_convolution,
    count: usize,
    axes: *const isize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(convolution, |own, _| {
            Ok(own.axes(list(axes, count, "list of axes")?.iter().copied()))
        })
    }
}

/// Sets which part is computed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_set_mode(
    convolution: *mut prismfft_convolution,
    mode: prismfft_mode,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(convolution, |own, _| Ok(own.mode(to_mode(mode)?))) }
}

/// Unless 0, correlates: the filter is reversed and conjugated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_set_correlate(
    convolution: *mut prismfft_convolution,
    correlate: i32,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(convolution, |own, _| Ok(own.correlate(correlate != 0))) }
}

/// Sets the precision of the signal, the filter and the output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_set_precision(
    convolution: *mut prismfft_convolution,
    precision: prismfft_precision,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(convolution, |own, _| Ok(own.precision(to_precision(precision)?))) }
}

/// Sets whether its kernels may serve signals of nearly its size too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_set_kernels(
    convolution: *mut prismfft_convolution,
    kernels: prismfft_kernels,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { change(convolution, |own, _| Ok(own.kernels(to_kernels(kernels)?))) }
}

/// Sets where the signal's elements lie, as prismfft_transform_set_input_layout() does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_set_input_layout(
    convolution: *mut prismfft_convolution,
    strides: *const usize,
    offset: usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(convolution, |own, rank| Ok(own.input_layout(to_layout(rank, strides, offset, 0)?)))
    }
}

/// The same for the filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_set_filter_layout(
    convolution: *mut prismfft_convolution,
    strides: *const usize,
    offset: usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(convolution, |own, rank| Ok(own.filter_layout(to_layout(rank, strides, offset, 0)?)))
    }
}

/// The same for the output, whose elements must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_set_output_layout(
    convolution: *mut prismfft_convolution,
    strides: *const usize,
    offset: usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        change(convolution, |own, rank| Ok(own.output_layout(to_layout(rank, strides, offset, 0)?)))
    }
}

/// Frees a description, or does nothing with null. Plans that were made from it go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolution_destroy(
    convolution: *mut prismfft_convolution,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { destroy(convolution) }
}

/// The body gets the description and its rank.
unsafe fn change(
    convolution: *mut prismfft_convolution,
    body: impl FnOnce(Convolution, usize) -> Result<Convolution>,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        pointers::change(
            convolution,
            "convolution",
            |prismfft_convolution { convolution, rank }| {
                Ok(prismfft_convolution { convolution: body(convolution, rank)?, rank })
            },
        )
    }
}

fn to_mode(mode: prismfft_mode) -> Result<Mode> {
    match mode {
        PRISMFFT_FULL => Ok(Mode::Full),
        PRISMFFT_SAME => Ok(Mode::Same),
        PRISMFFT_VALID => Ok(Mode::Valid),
        PRISMFFT_CIRCULAR => Ok(Mode::Circular),
        _ => Err(unknown("prismfft_mode", mode)),
    }
}
