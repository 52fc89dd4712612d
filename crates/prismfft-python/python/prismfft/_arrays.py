"""The few things that a transform asks of NumPy, CuPy and PyTorch."""

import functools
import sys
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _devices
from ._devices import Description
from ._native import Device, Plan

# A NumPy or CuPy array, or a PyTorch tensor.
Array = Any

# Values of DLPack's DLDeviceType.
HOST, CUDA_PINNED, ROCM, ROCM_PINNED = 1, 3, 10, 11


class UnsupportedArray(TypeError):
    """An array that SciPy may take, but prismfft does not."""


class Library(ABC):
    """An input, and the library that it belongs to. Types are known by their NumPy names."""

    def __init__(self, module: Any, x: Array) -> None:
        self.module = module
        self.x = x

    def number_type(self) -> tuple[bool, bool]:
        """Whether the input is complex, and whether SciPy transforms it in double precision."""
        dtype = self.x.dtype
        if dtype.kind not in "fc":
            return False, True
        part_bytes = dtype.itemsize // (2 if dtype.kind == "c" else 1)
        if part_bytes > 8:
            raise UnsupportedArray(f"prismfft has no {dtype}: use scipy.fft, or convert to float64")
        return dtype.kind == "c", part_bytes == 8

    def on_its_device(self, compute: Callable[[], Array]) -> Array:
        """Calls ``compute``, which allocates and fills the result."""
        return compute()

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.module.empty(shape, dtype)

    def conjugate(self, x: Array, out: Array = None) -> Array:
        return self.module.conjugate(x, out=out)

    @abstractmethod
    def packed(self, x: Array, dtype: str) -> Array:
        """``x`` itself if it is row-major, aligned and of this type, and else such a copy."""

    @abstractmethod
    def run(self, description: Description, source: Array, result: Array) -> None: ...


class NumPy(Library):
    def __init__(self, x: Array, threads: int | None) -> None:
        super().__init__(np, x)
        self.threads = threads

    def packed(self, x: Array, dtype: str) -> Array:
        return np.require(x, dtype, ["C_CONTIGUOUS", "ALIGNED"])

    def run(self, description: Description, source: Array, result: Array) -> None:
        real = np.float64 if description.double else np.float32
        plan = Plan(_devices.chosen_device(self.threads), description)
        plan.run(source.reshape(-1).view(real), result.reshape(-1).view(real))


class GpuLibrary(Library):
    """Output and scratch come from the library's allocator, which orders their reuse by stream."""

    @abstractmethod
    def current_stream(self) -> int: ...

    def aligned(self, x: Array, address: int, dtype: str) -> Array:
        """Kernels load real numbers in pairs, and a view may start in the middle of one."""
        if address % np.promote_types(dtype, np.complex64).itemsize == 0:
            return x
        copy = self.empty(x.shape, dtype)
        copy[...] = x
        return copy

    def run(self, description: Description, source: Array, result: Array) -> None:
        device_type, ordinal = result.__dlpack_device__()
        device = _devices.open_device(_hip_name(device_type == ROCM, ordinal))
        plan = Plan(device, description)
        scratch = self.empty((plan.scratch_bytes,), "uint8") if plan.scratch_bytes else None
        # -1 asks for no synchronisation: the work goes on the library's own current stream.
        capsules = [x if x is None else x.__dlpack__(stream=-1) for x in (source, result, scratch)]
        plan.enqueue(capsules[0], capsules[1], capsules[2], self.current_stream())


_hip_name = functools.cache(Device.hip_name)


class CuPy(GpuLibrary):
    def on_its_device(self, compute: Callable[[], Array]) -> Array:
        with self.module.cuda.Device(self.x.device.id):
            return self.keeping_temporaries(compute) if self.is_capturing() else compute()

    def is_capturing(self) -> bool:
        stream = self.module.cuda.get_current_stream()
        try:
            # The null stream cannot capture, and must not be asked while another does.
            return bool(stream.ptr and stream.is_capturing())
        except RuntimeError:
            # Where CuPy cannot capture, as on ROCm, it refuses the question.
            return False

    def keeping_temporaries(self, compute: Callable[[], Array]) -> Array:
        """CuPy's pool knows nothing of graphs, and would hand out memory that a replay writes.

        So all that the call allocates lives as long as the result, which a replay writes too.
        """
        allocate, allocations = self.module.cuda.get_allocator(), []

        def allocate_and_keep(size: int) -> object:
            allocations.append(allocate(size))
            return allocations[-1]

        with self.module.cuda.using_allocator(allocate_and_keep):
            result = compute()
        weakref.finalize(result, allocations.clear)
        return result

    def current_stream(self) -> int:
        return int(self.module.cuda.get_current_stream().ptr)

    def packed(self, x: Array, dtype: str) -> Array:
        x = self.module.ascontiguousarray(x, dtype)
        return self.aligned(x, x.data.ptr, dtype)


class PyTorch(GpuLibrary):
    def __init__(self, module: Any, x: Array) -> None:
        if x.requires_grad and module.is_grad_enabled():
            raise UnsupportedArray("prismfft records no gradient: detach the tensor first")
        # DLPack cannot say that a tensor is lazily conjugated or negated.
        super().__init__(module, x.detach().resolve_conj().resolve_neg())

    def number_type(self) -> tuple[bool, bool]:
        is_complex = self.x.is_complex()
        is_float = is_complex or self.x.is_floating_point()
        return is_complex, not is_float or self.x.element_size() == (16 if is_complex else 8)

    def on_its_device(self, compute: Callable[[], Array]) -> Array:
        # What is allocated during a capture comes from a pool that the graph owns.
        with self.module.cuda.device(self.x.device):
            return compute()

    def current_stream(self) -> int:
        return int(self.module.cuda.current_stream().cuda_stream)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.module.empty(shape, dtype=getattr(self.module, dtype), device=self.x.device)

    def conjugate(self, x: Array, out: Array = None) -> Array:
        return self.module.conj_physical(x, out=out)

    def packed(self, x: Array, dtype: str) -> Array:
        x = x.to(getattr(self.module, dtype)).contiguous()
        return self.aligned(x, x.data_ptr(), dtype)


def is_out_of_memory(error: Exception) -> bool:
    """PyTorch's error is no ``MemoryError``, unlike NumPy's, CuPy's and ours."""
    torch = sys.modules.get("torch")
    return isinstance(error, (MemoryError, torch.cuda.OutOfMemoryError if torch else ()))


def gpu_library_of(x: Any) -> GpuLibrary | None:
    """Neither GPU library is imported here: whoever holds one of its arrays has done that."""
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy and isinstance(x, cupy.ndarray):
        return CuPy(cupy, x)
    if torch and isinstance(x, torch.Tensor) and x.is_cuda:
        return PyTorch(torch, x)
    return None


def library_of(x: Any, threads: int | None) -> Library:
    if library := gpu_library_of(x):
        return library
    where = x.__dlpack_device__()[0] if hasattr(x, "__dlpack_device__") else HOST
    if where not in (HOST, CUDA_PINNED, ROCM_PINNED):
        raise UnsupportedArray(
            f"this {type(x).__name__} is on a GPU, where prismfft takes only CuPy's arrays and "
            "PyTorch's CUDA and ROCm tensors"
        )
    return NumPy(np.asarray(x), threads)
