"""As much of CuPy as prismfft uses, on device 1 of the stand-in for ROCm.

The stand-in's device memory is the host's, so NumPy can see it. It starts as NaNs, and a stream's
work runs only once somebody waits for it. NumPy cannot enqueue, so what it writes waits first.
"""

import ctypes
import os
import sys
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import numpy as np

ORDINAL = 1

hip = ctypes.CDLL(os.environ["ROCM_PATH"] + "/lib/libamdhip64.so.6")
stream = ctypes.c_void_p()
assert hip.hipSetDevice(ORDINAL) == hip.hipStreamCreateWithFlags(ctypes.byref(stream), 1) == 0

# The size of every allocation so far.
allocations = []

# The allocator in use comes last.
allocators = []

# Only what CuPy answers when it is asked. The stream itself does not capture.
capturing = False


class ndarray(np.ndarray):
    device = SimpleNamespace(id=ORDINAL)

    @property
    def data(self):
        return SimpleNamespace(ptr=self.ctypes.data)

    def __setitem__(self, index, values):
        synchronize()
        super().__setitem__(index, values)

    def __dlpack_device__(self):
        return 10, ORDINAL

    def __dlpack__(self):
        return moved(super().__dlpack__(), self.__dlpack_device__())[0]

    def astype(self, dtype, order):
        return array(self, dtype)


def allocate(size):
    address = ctypes.c_void_p()
    assert hip.hipMalloc(ctypes.byref(address), ctypes.c_size_t(size)) == 0
    allocations.append(size)
    return (ctypes.c_char * size).from_address(address.value)


allocators.append(allocate)


@contextmanager
def using_allocator(allocator):
    allocators.append(allocator)
    yield
    allocators.pop()


def empty(shape, dtype):
    return ndarray(shape, dtype, allocators[-1](int(np.prod(shape)) * np.dtype(dtype).itemsize))


def array(x, dtype):
    copy = empty(x.shape, dtype)
    copy[...] = x
    return copy


def asarray(x):
    return array(x, x.dtype)


class Tensor(ctypes.Structure):
    """DLPack's DLManagedTensor."""

    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("type", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]


def moved(capsule, device):
    """The capsule, with its tensor said to be on another device. Returns the one before too."""
    pointer = ctypes.pythonapi.PyCapsule_GetPointer
    pointer.restype, pointer.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    tensor = Tensor.from_address(pointer(capsule, b"dltensor"))
    before, tensor.device[:] = tuple(tensor.device), device
    return capsule, before


def from_dlpack(x):
    """NumPy consumes the capsule, as one of the host's."""
    capsule, device = moved(x.__dlpack__(stream=stream.value), (1, 0))
    assert device == x.__dlpack_device__() == (10, ORDINAL)
    return np.from_dlpack(SimpleNamespace(__dlpack__=lambda **options: capsule)).view(ndarray)


def synchronize():
    assert hip.hipStreamSynchronize(stream) == 0


cuda = SimpleNamespace(
    Device=lambda ordinal: nullcontext(),
    get_current_stream=lambda: SimpleNamespace(ptr=stream.value, is_capturing=lambda: capturing),
    get_allocator=lambda: allocators[-1],
    using_allocator=using_allocator,
)

sys.modules["cupy"] = sys.modules[__name__]
