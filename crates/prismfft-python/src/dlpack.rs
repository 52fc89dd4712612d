//! Reading and writing DLPack's capsules.

use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};
use std::slice;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// A capsule has this name until a consumer takes its tensor.
const UNUSED: &CStr = c"dltensor";

/// A tensor, as the package sees it.
#[derive(FromPyObject, IntoPyObject)]
pub struct Tensor(
    /// The address of its first element.
    usize,
    /// A `DLDeviceType` and an ordinal.
    (i32, i32),
    /// A `DLDataTypeCode`, bits and lanes.
    (u8, u8, u16),
    /// Its shape.
    Vec<i64>,
    /// Its strides in elements. There are none if it is packed.
    Vec<i64>,
);

/// DLPack's `DLManagedTensor`.
#[repr(C)]
struct Managed {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Managed)>,
}

/// One of ours, with what it points to.
#[repr(C)]
struct Exported {
    managed: Managed,
    _lists: [Vec<i64>; 2],
    _owner: Box<dyn Send>,
}

/// The capsule is not marked as consumed, so it keeps the tensor alive and frees it in the end.
#[pyfunction]
pub fn read_capsule(capsule: &Bound<'_, PyCapsule>) -> PyResult<Tensor> {
    // SAFETY: a capsule of that name holds a tensor.
    let tensor = unsafe { capsule.pointer_checked(Some(UNUSED))?.cast::<Managed>().as_ref() };
    let per_axis = |list: *const i64| match list.is_null() {
        true => vec![],
        // SAFETY: each list has one number for each axis.
        false => unsafe { slice::from_raw_parts(list, tensor.rank as usize) }.to_vec(),
    };
    Ok(Tensor(
        tensor.data.expose_provenance() + tensor.byte_offset as usize,
        tensor.device.into(),
        (tensor.type_code, tensor.bits, tensor.lanes),
        per_axis(tensor.shape),
        per_axis(tensor.strides),
    ))
}

/// A capsule of a tensor whose memory lives as long as `owner`.
pub fn capsule(
    py: Python<'_>,
    Tensor(address, device, (type_code, bits, lanes), shape, strides): Tensor,
    owner: Box<dyn Send>,
) -> PyResult<Bound<'_, PyCapsule>> {
    let managed = Managed {
        data: ptr::with_exposed_provenance_mut(address),
        device: device.into(),
        rank: shape.len() as i32,
        type_code,
        bits,
        lanes,
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
        context: ptr::null_mut(),
        deleter: Some(delete),
    };
    let exported = Box::new(Exported { managed, _lists: [shape, strides], _owner: owner });
    let pointer = NonNull::from(Box::leak(exported)).cast();
    // SAFETY: the pointer stays valid until the consumer or the destructor deletes it.
    unsafe { PyCapsule::new_with_pointer_and_destructor(py, pointer, UNUSED, Some(delete_unused)) }
}

/// A consumer calls this once, on any thread, with or without the GIL.
unsafe extern "C" fn delete(managed: *mut Managed) {
    // SAFETY: it is the first field of a box that `capsule` leaked.
    drop(unsafe { Box::from_raw(managed.cast::<Exported>()) });
}

unsafe extern "C" fn delete_unused(capsule: *mut ffi::PyObject) {
    // SAFETY: Python calls this with the GIL, and under that name the tensor is still ours.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, UNUSED.as_ptr()) != 0 {
            delete(ffi::PyCapsule_GetPointer(capsule, UNUSED.as_ptr()).cast());
        }
    }
}
