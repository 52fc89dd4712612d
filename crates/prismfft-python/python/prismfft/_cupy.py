"""CuPy's arrays. Whoever holds one has imported CuPy."""

import weakref
from collections.abc import Hashable, Sequence
from typing import Any

import cupy

from . import _devices, _host, _layout, _monitor, _tree
from ._array import Array
from ._devices import Device
from ._layout import LARGEST_ALIGNMENT, Layout, Output
from ._library import AnyArray, GpuLibrary, Priority
from ._trace import Job


class CuPy(GpuLibrary):
    priority, noun = Priority.CUPY, "a CuPy array"

    def adopt(self, x: Any, leader: AnyArray) -> AnyArray:
        if isinstance(x, Array):
            x = cupy.from_dlpack(x)
        elif not isinstance(x, cupy.ndarray):
            x = cupy.asarray(_host.from_host(x))
            _monitor.note("upload", self.device(leader), x.nbytes)
        if x.device.id != leader.device.id:
            raise ValueError(f"the arrays are on the GPUs {leader.device.id} and {x.device.id}")
        is_aligned = x.data.ptr % x.itemsize == 0 and _host.has_whole_strides(x)
        if x.dtype in _host.NAMES and is_aligned:
            return x
        return x.astype(_host.supported_type(x.dtype), order="C")

    def signature(self, x: Any) -> Hashable:
        if isinstance(x, cupy.ndarray):
            return x.device.id, x.dtype, x.shape, x.strides, x.data.ptr % LARGEST_ALIGNMENT
        return None

    def layout(self, x: AnyArray) -> Layout:
        return _layout.on_device(
            _host.NAMES[x.dtype], x.shape, _host.element_strides(x), x.data.ptr
        )

    def address(self, x: AnyArray) -> int:
        return int(x.data.ptr)

    def device(self, x: AnyArray) -> Device:
        return _devices.hip_device(x.__dlpack_device__())

    def current_stream(self, x: AnyArray) -> int:
        return int(cupy.cuda.get_current_stream().ptr)

    def empty(self, output: Output, leader: AnyArray) -> AnyArray:
        if output.is_packed:
            return cupy.empty(output.shape, output.type)
        return _host.allocate(cupy, output)

    def check_out(self, out: Any, leader: AnyArray) -> None:
        if not isinstance(out, cupy.ndarray) or out.device.id != leader.device.id:
            raise TypeError(f"out must be {self.noun} on the input's GPU")

    def attempt(
        self,
        job: Job,
        given: Sequence[Any],
        leader: Any,
        numbers: Sequence[float],
        out: Any,
        threads: int | None,
    ) -> Any:
        with cupy.cuda.Device(leader.device.id):
            if not _is_capturing():
                return super().attempt(job, given, leader, numbers, out, threads)
            # CuPy's pool knows nothing of graphs, and would hand out memory that a replay writes.
            # So all that the call allocates lives as long as a result, which a replay writes too.
            allocate, allocations = cupy.cuda.get_allocator(), []

            def allocate_and_keep(size: int) -> object:
                allocations.append(allocate(size))
                return allocations[-1]

            with cupy.cuda.using_allocator(allocate_and_keep):
                result = super().attempt(job, given, leader, numbers, out, threads)
        for leaf in _tree.leaves(result):
            if isinstance(leaf, cupy.ndarray):
                weakref.finalize(leaf, list.clear, allocations.copy())
        return result


def _is_capturing() -> bool:
    stream = cupy.cuda.get_current_stream()
    try:
        # The null stream cannot capture, and must not be asked while another does.
        return bool(stream.ptr and stream.is_capturing())
    except RuntimeError:
        # Where CuPy cannot capture, as on ROCm, it refuses the question.
        return False
