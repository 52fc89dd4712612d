"""As much of CuPy as prismfft uses, on device 1 of the stand-in for ROCm.

The stand-in's device memory is the host's, so NumPy can see it. It starts as NaNs, and a stream's
work runs only once somebody waits for it.
"""

import ctypes
import os
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

ORDINAL = 1

hip = ctypes.CDLL(os.environ["ROCM_PATH"] + "/lib/libamdhip64.so.6")
stream = ctypes.c_void_p()
assert hip.hipSetDevice(ORDINAL) == hip.hipStreamCreateWithFlags(ctypes.byref(stream), 1) == 0

# The size of every allocation so far.
allocations = []


class ndarray(np.ndarray):
    device = SimpleNamespace(id=ORDINAL)

    @property
    def data(self):
        return SimpleNamespace(ptr=self.ctypes.data)

    def __dlpack_device__(self):
        return 10, ORDINAL

    def __dlpack__(self, *, stream):
        return super().__dlpack__()


def empty(shape, dtype):
    size, address = int(np.prod(shape)) * np.dtype(dtype).itemsize, ctypes.c_void_p()
    assert hip.hipMalloc(ctypes.byref(address), ctypes.c_size_t(size)) == 0
    allocations.append(size)
    return ndarray(shape, dtype, (ctypes.c_char * size).from_address(address.value))


def array(x, dtype):
    copy = empty(x.shape, dtype)
    copy[...] = x
    return copy


def ascontiguousarray(x, dtype):
    return x if x.flags.c_contiguous and x.dtype == dtype else array(x, dtype)


def synchronize():
    assert hip.hipStreamSynchronize(stream) == 0


cuda = SimpleNamespace(
    Device=lambda ordinal: nullcontext(),
    get_current_stream=lambda: SimpleNamespace(ptr=stream.value),
)

sys.modules["cupy"] = sys.modules[__name__]
