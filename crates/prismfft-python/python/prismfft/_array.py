"""Arrays that stay on a device."""

import functools
import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from . import _devices, _host, _layout, _monitor, _types
from ._call import RUNNERS, call, sort_arguments, taking_trees
from ._devices import Device
from ._functions import flip
from ._layout import Layout, Output, Shape
from ._library import AnyArray, Library, Priority
from ._native import DeviceError, DeviceInfo, Memory, Plan
from ._operand import Operand, Operation
from ._trace import Function, Job, Trace, trace_of
from ._traced import Tape, Traced
from ._types import TYPES
from ._ufuncs import clip, where

# A pipeline multiplies out a constant whole power up to this, as `pipeline/pointwise.rs` says.
LARGEST_MULTIPLIED_POWER = 64


@functools.cache
def _function(operation: Operation) -> Function:
    return Function(taking_trees(operation))


class Array(Operand):
    """An array in a device's memory, made by :func:`asarray`. ``numpy.asarray`` brings it back.

    Each operation is enqueued at once, and goes through memory by itself; :func:`fuse` joins them.
    Slices and transpositions are views.
    """

    _noun = "prismfft.Array"
    _advice = "numpy.asarray brings it to the host"

    def __init__(
        self, device: Device, memory: Memory, type: str, shape: Shape, strides: Shape, start: int
    ) -> None:
        """Users call :func:`asarray` instead. ``start`` is the byte of its first element."""
        self._device, self._memory, self._start = device, memory, start
        self._type, self.shape, self._strides = type, shape, strides

    @functools.cached_property
    def _layout(self) -> Layout:
        strides = None if _layout.is_packed(self.shape, self._strides) else self._strides
        return _layout.on_device(self._type, self.shape, strides, self._start)

    @property
    def device(self) -> DeviceInfo:
        """Where it lies, and so where work on it runs."""
        return self._device.info

    @property
    def nbytes(self) -> int:
        """The size of its elements together."""
        return self.size * self._itemsize

    @property
    def _itemsize(self) -> int:
        return TYPES[self._type].itemsize

    @property
    def real(self) -> Self:
        """The real part."""
        return self._part(0) if _types.is_complex(self._type) else self

    @property
    def imag(self) -> Self:
        """The imaginary part."""
        return self._part(1) if _types.is_complex(self._type) else self._call(np.imag)

    def _part(self, index: int) -> Self:
        strides = tuple(2 * stride for stride in self._strides)
        start, type = self._start + index * self._itemsize // 2, _types.real_of(self._type)
        return self.__class__(self._device, self._memory, type, self.shape, strides, start)

    def _view(self, axes: Sequence[tuple[int, int]], skipped: int = 0) -> Self:
        """The array with these lengths and strides, from some elements further on."""
        shape, strides = tuple(n for n, _ in axes), tuple(stride for _, stride in axes)
        start = self._start + skipped * self._itemsize * (0 not in shape)
        return self.__class__(self._device, self._memory, self._type, shape, strides, start)

    def _axes(self) -> list[tuple[int, int]]:
        return list(zip(self.shape, self._strides, strict=True))

    def _sliced(self, axis: int, points: range) -> Self:
        axes, stride = self._axes(), self._strides[axis]
        axes[axis] = len(points), stride * points.step if len(points) > 1 else stride
        return self._view(axes, stride * points.start)

    def _expanded(self, axis: int) -> Self:
        return self._view([*self._axes()[:axis], (1, 0), *self._axes()[axis:]])

    def _squeezed(self, axis: int) -> Self:
        return self._view([*self._axes()[:axis], *self._axes()[axis + 1 :]])

    def _permuted(self, axes: Sequence[int]) -> Self:
        return self._view([self._axes()[axis] for axis in axes])

    def _compute(self, operation: Operation, *args: Any, **kwargs: Any) -> Any:
        if operation in (clip, where):
            args, kwargs = (
                _operands(args),
                dict(zip(kwargs, _operands(kwargs.values()), strict=True)),
            )
        arrays, numbers, settings = sort_arguments((args, kwargs))
        return call(_function(operation), settings, arrays, numbers)

    def _ufunc(self, ufunc: Any, inputs: Sequence[Any]) -> Any:
        is_product = (
            ufunc is np.power
            and _is_integer(inputs[1])
            and abs(inputs[1]) <= LARGEST_MULTIPLIED_POWER
        )
        return super()._ufunc(ufunc, inputs if is_product else _operands(inputs))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("a prismfft.Array comes to the host only as a copy")
        if not self.size:
            return np.empty(self.shape, dtype or self.dtype)
        source = call(COPY, (), [self]) if _layout.is_sparse(self._layout) else self
        elements, size = _layout.extent(source._layout), self._itemsize
        lowest = source._start + elements.start * size
        start = lowest - lowest % Memory.ALIGNMENT
        raw = np.empty(source._start + elements.stop * size - start, np.uint8)
        source._memory.download(start, raw)
        _monitor.note("download", self._device, raw.size)
        strides = [stride * size for stride in source._strides]
        return np.asarray(
            np.ndarray(self.shape, self.dtype, raw, source._start - start, strides), dtype
        )

    def wait(self) -> Self:
        """Wait until the device has done all that was enqueued, as a timing must."""
        self._device.native.wait()
        return self

    def item(self) -> Any:
        """Download its one element, as a Python number."""
        if self.size != 1:
            self._refuse(f"conversion to a number, with the shape {self.shape}")
        return np.asarray(self).item()

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a prismfft.Array has no truth value: float() or numpy.asarray downloads it"
        )

    def __copy__(self) -> Self:
        copy: Self = call(COPY, (), [self])
        return copy

    def __deepcopy__(self, memo: Any) -> Self:
        return self.__copy__()

    def __reduce__(self) -> NoReturn:
        self._refuse("pickling")

    def __dlpack_device__(self) -> tuple[int, int]:
        place = _devices.dlpack_place(self._device)
        if not place:
            raise BufferError(
                f"only arrays on a hip device speak DLPack, not on {self.device.name}"
            )
        return place

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        place = self.__dlpack_device__()
        if dl_device is not None and tuple(dl_device) != place:
            raise BufferError(f"the array is on {self.device.name}: numpy.asarray brings it back")
        # PyTorch ends the process on a negative stride.
        is_reversed = min(self._strides, default=0) < 0
        if is_reversed and copy is False:
            raise BufferError("a reversed view is exported only as a copy")
        source = self.__copy__() if copy or is_reversed else self
        # -1 asks for no synchronisation.
        if stream != -1:
            self._device.native.wait()
        address = source._memory.export() + source._start
        tensor = address, place, _types.DLPACK[self._type], self.shape, source._strides
        return source._memory.capsule(tensor)

    def __repr__(self) -> str:
        return f"<prismfft.Array of {self._type}, {self.shape}, on {self.device.name}>"


def _is_integer(x: Any) -> bool:
    return isinstance(x, (int, np.integer)) and not isinstance(x, bool)


def _operands(given: Iterable[Any]) -> tuple[Any, ...]:
    """A float is a parameter, so that a new value compiles nothing."""
    listed = (_host.as_numpy(x) if isinstance(x, (list, tuple)) else x for x in given)
    return tuple(float(x) if _is_integer(x) else x for x in listed)


def _in_order(x: Traced) -> Traced:
    return x._with(x._node_in(range(x.ndim)), order=range(x.ndim))


# The same elements, packed.
COPY = Function(_in_order)


def empty(output: Output, device: Device) -> Array:
    memory = Memory(device.native, math.prod(output.shape) * TYPES[output.type].itemsize)
    return Array(device, memory, output.type, output.shape, output.strides, 0)


def upload(x: np.ndarray[Any, Any], device: Device) -> Array:
    """The axes keep their order in memory."""
    if x.dtype.itemsize == (16 if x.dtype.kind == "c" else 8) and not device.info.has_f64:
        raise DeviceError(f"{device.info} has no f64 arithmetic: convert the data to float32")
    axes = _layout.memory_order(x.shape, x.strides)
    packed = np.asarray(x.transpose(axes), order="C")
    memory = Memory.upload(device.native, packed.reshape(-1).view(np.uint8))
    _monitor.note("upload", device, x.nbytes)
    own = Array(
        device, memory, _host.NAMES[x.dtype], packed.shape, _layout.packed_strides(packed.shape), 0
    )
    return own._permuted([axes.index(axis) for axis in range(x.ndim)])


class Resident(Library):
    """prismfft's own arrays."""

    priority, noun = Priority.RESIDENT, "a prismfft.Array"

    def adopt(self, x: Any, leader: AnyArray) -> AnyArray:
        if not isinstance(x, Array):
            if getattr(x, "requires_grad", False):
                raise TypeError("a tensor that needs a gradient cannot meet a prismfft.Array")
            return upload(_host.from_host(x), leader._device)
        if x._device is not leader._device:
            raise ValueError(f"the arrays are on {leader.device.name} and on {x.device.name}")
        return x

    def signature(self, x: Any) -> Hashable:
        return (x._device, x._layout) if isinstance(x, Array) else None

    def layout(self, x: AnyArray) -> Layout:
        layout: Layout = x._layout
        return layout

    def address(self, x: AnyArray) -> int:
        return int(x._start)

    def overlap(self, a: AnyArray, b: AnyArray) -> bool:
        """wgpu cannot read and write one buffer in a pass, not even in two ranges."""
        return a._memory is b._memory

    def prepare(
        self, job: Job, arrays: list[AnyArray], numbers: int, threads: int | None
    ) -> tuple[Trace, Device]:
        device = _devices.with_threads(arrays[0]._device, threads)
        return trace_of(job, tuple([x._layout for x in arrays]), numbers), device

    def empty(self, output: Output, leader: AnyArray) -> AnyArray:
        return empty(output, leader._device)

    def run(
        self,
        planned: tuple[Plan, int],
        device: Device,
        arrays: Sequence[AnyArray],
        results: Sequence[AnyArray],
        numbers: Sequence[float],
    ) -> None:
        inputs, outputs = ([(x._memory, x._start) for x in each] for each in (arrays, results))
        planned[0].run_on(inputs, outputs, numbers)
        if _monitor.logs:
            _monitor.note("run", device)

    def check_out(self, out: Any, leader: AnyArray) -> None:
        if not isinstance(out, Array) or out._device is not leader._device:
            raise TypeError(f"out must be {self.noun} on {leader.device.name}")

    def assign(self, out: AnyArray, value: AnyArray) -> None:
        tape, (like, offset) = Tape(), _layout.stored(out._layout)
        reversed_axes = [axis for axis, stride in enumerate(out._strides) if stride < 0]
        node, _ = tape.output(_in_order(flip(tape.input("x", value._layout, None), reversed_axes)))
        plan = Plan(out._device.native, tape.pipeline.finish([node], like), [0])
        plan.run_on([(value._memory, 0)], [(out._memory, out._start - offset)], [])
        _monitor.note("run", out._device)


RUNNERS[Array] = Resident()
