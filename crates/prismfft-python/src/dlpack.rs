//! Reading a DLPack capsule.

use std::ffi::c_void;
use std::slice;

use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// DLPack's `DLTensor`, with which a `DLManagedTensor` starts.
#[repr(C)]
struct Tensor {
    data: *mut u8,
    device: [i32; 2],
    rank: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null means packed.
    strides: *const i64,
    byte_offset: u64,
}

/// The address of a packed tensor of at least `bytes`.
///
/// The capsule is not marked as consumed, so it keeps the tensor alive and frees it in the end.
pub fn address(capsule: &Bound<'_, PyCapsule>, bytes: usize) -> PyResult<*mut c_void> {
    let tensor = capsule.pointer_checked(Some(c"dltensor"))?.cast::<Tensor>();
    // SAFETY: a capsule of that name holds a tensor.
    let tensor = unsafe { tensor.as_ref() };
    let per_axis = |list: *const i64| match list.is_null() {
        true => &[][..],
        // SAFETY: each list has one number for each axis.
        false => unsafe { slice::from_raw_parts(list, tensor.rank as usize) },
    };
    let (shape, strides) = (per_axis(tensor.shape), per_axis(tensor.strides));
    let mut elements = 1;
    for (axis, &len) in shape.iter().enumerate().rev() {
        if len > 1 && strides.get(axis).is_some_and(|&stride| stride != elements) {
            return Err(PyBufferError::new_err("the tensor is not contiguous"));
        }
        elements *= len;
    }
    if elements as usize * usize::from(tensor.bits / 8) < bytes {
        return Err(PyBufferError::new_err("the tensor is too short"));
    }
    Ok(tensor.data.wrapping_add(tensor.byte_offset as usize).cast())
}
