//! Bricks and fields.

use std::ffi::c_int;
use std::iter::zip;
use std::ops::Range;

use crate::enums::MAX_DIMENSIONS;
use crate::pointers::{borrow, change, create, destroy, list, null};
use crate::status::Status;

/// What `rocfft_brick` points to. Its axes are in prismfft's order: the batch is first.
#[derive(Clone)]
pub struct Brick {
    pub ranges: Vec<Range<usize>>,
    pub strides: Vec<usize>,
    /// ROCm's number for it.
    pub device: usize,
}

/// What `rocfft_field` points to: the bricks of this rank.
pub type Field = Vec<Brick>;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_brick_create(
    handle: *mut *mut Brick,
    lower: *const usize,
    upper: *const usize,
    strides: *const usize,
    axes: usize,
    device: c_int,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        create(handle, || {
            if !(2..=MAX_DIMENSIONS + 1).contains(&axes) {
                let cause = format!("a brick has 2, 3 or 4 axes with its batch, not {axes}");
                return Err(Status::InvalidDimensions.because(cause));
            }
            let read = |numbers, name| list(numbers, axes).ok_or_else(|| null(name));
            let corners = zip(read(lower, "lower corner")?, read(upper, "upper corner")?);
            let negative = |_| Status::InvalidArgValue.because(format!("the device is {device}"));
            Ok(Brick {
                ranges: corners.rev().map(|(&start, &end)| start..end).collect(),
                strides: read(strides, "list of strides")?.iter().rev().copied().collect(),
                device: device.try_into().map_err(negative)?,
            })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_brick_destroy(brick: *mut Brick) -> Status {
    // SAFETY: the caller's promise.
    unsafe { destroy(brick) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_field_create(handle: *mut *mut Field) -> Status {
    // SAFETY: the caller's promise.
    unsafe { create(handle, || Ok(Field::new())) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_field_destroy(field: *mut Field) -> Status {
    // SAFETY: the caller's promise.
    unsafe { destroy(field) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_field_add_brick(field: *mut Field, brick: *const Brick) -> Status {
    // SAFETY: the caller's promise.
    unsafe { change(field, |field| borrow(brick, "brick").map(|brick| field.push(brick.clone()))) }
}
