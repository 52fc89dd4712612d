//! A plan's description, and every `rocfft_plan_description_` function.

use std::ffi::{c_char, c_uint, c_void};

use prismfft::{Kind, Norm, Transform};

use crate::array::Array;
use crate::communicator::Communicator;
use crate::enums::Contents;
use crate::field::Field;
use crate::pointers::{borrow, change, create, destroy};
use crate::spirv::{self, SpirvCallbacks};
use crate::status::{Result, Status};

/// What `rocfft_plan_description` points to.
#[derive(Clone, Default)]
pub struct Description {
    pub input: Array,
    pub output: Array,
    scale: Option<f64>,
    pub communicator: Communicator,
    pub spirv_callbacks: SpirvCallbacks,
}

impl Description {
    pub fn is_distributed(&self) -> bool {
        self.input.field.is_some() || self.output.field.is_some() || !self.communicator.is_none()
    }

    /// The transform of `lengths`, which come fastest first. Its axis 0 is the batch.
    pub fn transform(
        &self,
        kind: Kind,
        in_place: bool,
        lengths: &[usize],
        batch: usize,
    ) -> Result<Transform> {
        let [input, output] = Contents::of(kind);
        let input_layout = self.input.layout(input, in_place, lengths)?;
        let output_layout = self.output.layout(output, in_place, lengths)?;
        if in_place && self.input.planar != self.output.planar {
            return Err(Status::InvalidArrayType.because("in place, only one side is planar"));
        }
        if in_place && self.input.starts(input) != self.output.starts(output) {
            return Err(Status::InvalidOffset.because("in place, the two sides start apart"));
        }
        let shape = [batch].into_iter().chain(lengths.iter().rev().copied());
        Ok(Transform::new(kind, shape)
            .axes(1..=lengths.len() as isize)
            .norm(Norm::None)
            .scale(self.scale.unwrap_or(1.0))
            .in_place(in_place)
            .input_layout(input_layout)
            .output_layout(output_layout))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_description_create(handle: *mut *mut Description) -> Status {
    // SAFETY: the caller's promise.
    unsafe { create(handle, || Ok(Description::default())) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_description_destroy(description: *mut Description) -> Status {
    // SAFETY: the caller's promise.
    unsafe { destroy(description) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_description_set_scale_factor(
    description: *mut Description,
    scale: f64,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(description, |description| {
            if !scale.is_finite() {
                return Err(Status::InvalidArgValue.because(format!("the scale is {scale}")));
            }
            description.scale = Some(scale);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_description_set_data_layout(
    description: *mut Description,
    in_array_type: c_uint,
    out_array_type: c_uint,
    in_offsets: *const usize,
    out_offsets: *const usize,
    in_strides_size: usize,
    in_strides: *const usize,
    in_distance: usize,
    out_strides_size: usize,
    out_strides: *const usize,
    out_distance: usize,
) -> Status {
    let (in_strides, out_strides) =
        ((in_strides, in_strides_size), (out_strides, out_strides_size));
    // SAFETY: the caller's promise.
    unsafe {
        change(description, |Description { input, output, .. }| {
            (*input, *output) = (
                input.updated(in_array_type, in_offsets, in_strides, in_distance)?,
                output.updated(out_array_type, out_offsets, out_strides, out_distance)?,
            );
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_description_add_infield(
    description: *mut Description,
    field: *const Field,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe { change(description, |to| to.input.set_field(borrow(field, "field")?)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_description_add_outfield(
    description: *mut Description,
    field: *const Field,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe { change(description, |to| to.output.set_field(borrow(field, "field")?)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_description_set_comm(
    description: *mut Description,
    library: c_uint,
    handle: *const c_void,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(description, |to| {
            Communicator::new(library, handle).map(|new| to.communicator = new)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_description_set_load_callback(
    description: *mut Description,
    name: *const c_char,
    code: *const c_void,
    code_bytes: usize,
    _shared_bytes: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(description, |to| spirv::set(&mut to.spirv_callbacks.load, name, code, code_bytes))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocfft_plan_description_set_store_callback(
    description: *mut Description,
    name: *const c_char,
    code: *const c_void,
    code_bytes: usize,
    _shared_bytes: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        change(description, |to| spirv::set(&mut to.spirv_callbacks.store, name, code, code_bytes))
    }
}
