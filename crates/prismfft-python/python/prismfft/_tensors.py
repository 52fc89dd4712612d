"""PyTorch's tensors as plain memory, on the host or on a GPU."""

from collections.abc import Hashable, Sequence
from typing import Any

import torch

from . import _devices, _host, _layout, _monitor
from ._array import Array
from ._devices import CUDA, ROCM, Device
from ._host import HostLibrary
from ._layout import LARGEST_ALIGNMENT, Layout, Output
from ._library import AnyArray, GpuLibrary, Library, UnsupportedArray
from ._trace import Job, cache
from ._types import TYPES

DTYPES = {name: getattr(torch, name) for name in TYPES}
NAMES = {dtype: name for name, dtype in DTYPES.items()}

GPU = ROCM if torch.version.hip else CUDA


def _is_lazy(x: Any) -> bool:
    """A tensor may be conjugated, negated or all zeros only by a flag. The last has no memory."""
    is_lazy: bool = x.is_conj() or x.is_neg() or x._is_zerotensor()
    return is_lazy


def _signature(x: Any) -> Hashable:
    if x.layout is not torch.strided or x.is_nested or _is_lazy(x):
        return None
    alignment = x.data_ptr() % LARGEST_ALIGNMENT
    return x.device, _devices.chosen, alignment, x.dtype, x.shape, x.stride()


class Tensors(Library):
    noun = "a tensor"

    def adopt(self, x: Any, leader: AnyArray) -> AnyArray:
        """Every conversion here is one that autograd can differentiate."""
        if not isinstance(x, torch.Tensor):
            is_on_gpu = isinstance(x, Array) or hasattr(x, "__cuda_array_interface__")
            x = torch.from_dlpack(x) if is_on_gpu else torch.from_numpy(_host.from_host(x).copy())
        library_of(x)
        if x is not leader and x.device != leader.device:
            if not x.is_cpu:
                raise ValueError(f"the tensors are on {leader.device} and on {x.device}")
            x = x.to(leader.device)
            _monitor.note("upload", ON_GPU.device(x), x.nbytes)
        if x.dtype not in NAMES:
            inexact = torch.complex64 if x.is_complex() else torch.float32
            x = x.to(inexact if x.is_complex() or x.is_floating_point() else torch.float64)
        return x.clone() if _is_lazy(x) else x

    def signature(self, x: Any) -> Hashable:
        return _signature(x) if isinstance(x, torch.Tensor) else None

    address = staticmethod(torch.Tensor.data_ptr)

    def empty(self, output: Output, leader: AnyArray) -> AnyArray:
        return leader.new_empty_strided(output.shape, output.strides, dtype=DTYPES[output.type])

    def check_out(self, out: Any, leader: AnyArray) -> None:
        if not isinstance(out, torch.Tensor) or out.device != leader.device:
            raise TypeError(f"out must be {self.noun} on {leader.device}")

    def can_write(self, out: Any, output: Output, arrays: Sequence[AnyArray], leader: Any) -> bool:
        suits = super().can_write(out, output, arrays, leader)
        # Autograd then notices if an earlier operation still needs what it held.
        torch.autograd.graph.increment_version(out)
        return suits and not _is_lazy(out)


def layout(x: AnyArray) -> Layout:
    """A tensor's layout without its alignment, which does not matter on the host."""
    return NAMES[x.dtype], x.shape, None if x.is_contiguous() else x.stride(), 0


class HostTensors(Tensors, HostLibrary):
    def layout(self, x: AnyArray) -> Layout:
        return layout(x)

    def packed(self, x: AnyArray) -> AnyArray:
        return x.contiguous()

    def operands(self, arrays: Sequence[AnyArray]) -> Sequence[Any]:
        return [x.data_ptr() for x in arrays]


class GpuTensors(Tensors, GpuLibrary):
    """What is allocated during a capture comes from a pool that the graph owns."""

    def layout(self, x: AnyArray) -> Layout:
        strides = None if x.is_contiguous() else x.stride()
        return _layout.on_device(NAMES[x.dtype], x.shape, strides, x.data_ptr())

    def device(self, x: AnyArray) -> Device:
        return _devices.hip_device((GPU, x.get_device()))

    def current_stream(self, x: AnyArray) -> int:
        # The public function builds an object, which takes as long as a small transform.
        stream: int = torch._C._cuda_getCurrentRawStream(x.get_device())
        return stream


ON_HOST, ON_GPU = HostTensors(), GpuTensors()


def fast_path(job: Job, x: Any) -> AnyArray:
    """The commonest call, in a fraction of the steps: one that ran before, from one tensor on a GPU
    to another and with no scratch. For any other it does nothing, and returns ``None``."""
    found = x.is_cuda and cache.shortcuts.get((job, 0, None, _signature(x)))
    if not found or _monitor.logs:
        return None
    trace, device = found
    plan, scratch_bytes = trace.plans.get(device, (None, 0))
    if plan is None or scratch_bytes or not trace.is_one_array:
        return None
    type, shape, strides, _ = trace.outputs[0]
    try:
        result = x.new_empty_strided(shape, strides, dtype=DTYPES[type])
        stream = torch._C._cuda_getCurrentRawStream(x.get_device())
        plan.enqueue((x.data_ptr(),), (result.data_ptr(),), (), (0, 0), stream)
    except (MemoryError, torch.cuda.OutOfMemoryError):
        return None
    return result


def library_of(leader: AnyArray) -> Library:
    if leader.layout is not torch.strided or leader.is_nested:
        raise UnsupportedArray("prismfft takes no sparse or nested tensor")
    if leader.is_cuda:
        return ON_GPU
    if not (leader.is_cpu or leader.is_meta):
        raise UnsupportedArray(
            f"this tensor is on {leader.device}: prismfft takes those of the CPU, CUDA and ROCm"
        )
    return ON_HOST
