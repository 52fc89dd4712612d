"""Arrays in the host's memory."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from . import _devices, _layout, _monitor
from ._devices import CUDA_PINNED, HOST, ROCM_PINNED, Device
from ._layout import Layout, Output
from ._library import AnyArray, Library, UnsupportedArray
from ._native import Plan
from ._operand import Operand
from ._trace import Job, Trace, trace_of
from ._types import TYPES

# A view this small is packed for a GPU. That is far quicker than to compile for its strides.
MOST_PACKED_POINTS = 1 << 16

NAMES = {np.dtype(name): name for name in TYPES if name != "bfloat16"}


class HostLibrary(Library):
    @abstractmethod
    def packed(self, x: AnyArray) -> AnyArray: ...

    @abstractmethod
    def operands(self, arrays: Sequence[AnyArray]) -> Sequence[Any]:
        """The arrays or their addresses, for ``Plan.run``."""

    def prepare(
        self, job: Job, arrays: list[AnyArray], numbers: int, threads: int | None
    ) -> tuple[Trace, Device]:
        layouts = list(map(self.layout, arrays))
        points = max([math.prod(shape) for _, shape, _, _ in layouts], default=0)
        device = _devices.for_host_arrays(points, threads)
        if not device.is_cpu:
            for index, layout in enumerate(layouts):
                _, shape, strides, _ = layout
                # The gaps of a sparse view would be uploaded too.
                if strides and (
                    math.prod(shape) <= MOST_PACKED_POINTS or _layout.is_sparse(layout)
                ):
                    arrays[index] = self.packed(arrays[index])
                    layouts[index] = self.layout(arrays[index])
        trace = trace_of(job, tuple(layouts), numbers)
        if trace.is_double and not device.is_cpu:
            device = _devices.for_host_arrays(points, threads, is_double=True)
        return trace, device

    def run(
        self,
        planned: tuple[Plan, int],
        device: Device,
        arrays: Sequence[AnyArray],
        results: Sequence[AnyArray],
        numbers: Sequence[float],
    ) -> None:
        planned[0].run(self.operands(arrays), self.operands(results), numbers)
        if _monitor.logs:
            uploads, downloads = planned[0].traffic()
            for nbytes in uploads:
                _monitor.note("upload", device, nbytes)
            _monitor.note("run", device)
            for nbytes in downloads:
                _monitor.note("download", device, nbytes)


def supported_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type itself in the host's byte order, or else float64, as in SciPy."""
    if dtype.kind in "fc" and dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise UnsupportedArray(f"prismfft has no {dtype}: use scipy.fft, or convert to float64")
    native = dtype.newbyteorder("=")
    return native if native in NAMES else np.dtype(np.float64)


def element_strides(x: AnyArray) -> tuple[int, ...] | None:
    return None if x.flags.c_contiguous else tuple([step // x.itemsize for step in x.strides])


def has_whole_strides(x: AnyArray) -> bool:
    """Whether its strides are whole elements. Those of a field of a record array may not be."""
    return x.flags.c_contiguous or not any(step % x.itemsize for step in x.strides)


def allocate(module: Any, output: Output) -> AnyArray:
    """An empty NumPy or CuPy array whose axes lie in the output's order."""
    axes = _layout.memory_order(output.shape, output.strides)
    in_order = module.empty(tuple(output.shape[axis] for axis in axes), output.type)
    return in_order.transpose([axes.index(axis) for axis in range(len(axes))])


def as_numpy(x: Any) -> np.ndarray[Any, Any]:
    """``numpy.asarray``, but it refuses a list of our arrays, which that would download."""
    if isinstance(x, (list, tuple)) and _holds_operands(x):
        raise TypeError("a list of prismfft's arrays is no array: pass them one by one")
    return np.asarray(x)


def _holds_operands(items: Sequence[Any]) -> bool:
    types = set(map(type, items))
    return any(issubclass(each, Operand) for each in types) or (
        any(issubclass(each, (list, tuple)) for each in types)
        and any(_holds_operands(item) for item in items if isinstance(item, (list, tuple)))
    )


def from_host(x: Any) -> np.ndarray[Any, Any]:
    """An aligned NumPy array of a type that pipelines have. It is a copy only if it must be."""
    if type(x) is not np.ndarray:
        where = x.__dlpack_device__()[0] if hasattr(x, "__dlpack_device__") else HOST
        if where not in (HOST, CUDA_PINNED, ROCM_PINNED):
            raise UnsupportedArray(
                f"this {type(x).__name__} is on a GPU, where prismfft takes only its own arrays, "
                "CuPy's, and PyTorch's CUDA and ROCm tensors"
            )
    array = as_numpy(x)
    if array.dtype in NAMES and array.flags.aligned and has_whole_strides(array):
        return array
    return np.array(array, supported_type(array.dtype), order="C")


class NumPy(HostLibrary):
    noun = "a NumPy array"

    def adopt(self, x: Any, leader: AnyArray) -> AnyArray:
        return from_host(x)

    def signature(self, x: Any) -> Hashable:
        if type(x) is np.ndarray:
            return _devices.chosen, x.dtype, x.shape, x.strides, x.flags.aligned
        return None

    def layout(self, x: AnyArray) -> Layout:
        return NAMES[x.dtype], x.shape, element_strides(x), 0

    def address(self, x: AnyArray) -> int:
        return int(x.ctypes.data)

    def packed(self, x: AnyArray) -> AnyArray:
        return x.copy()

    def operands(self, arrays: Sequence[AnyArray]) -> Sequence[Any]:
        return arrays

    def empty(self, output: Output, leader: AnyArray) -> AnyArray:
        return np.empty(output.shape, output.type) if output.is_packed else allocate(np, output)

    def check_out(self, out: Any, leader: AnyArray) -> None:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out must be {self.noun}, not a {type(out).__name__}")
        if not out.flags.writeable:
            raise ValueError("out is read-only")

    def can_write(self, out: Any, output: Output, arrays: Sequence[AnyArray], leader: Any) -> bool:
        suits = super().can_write(out, output, arrays, leader)
        return suits and out.flags.aligned and has_whole_strides(out)
