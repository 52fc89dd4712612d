"""Running a job on the arrays of some library."""

import enum
import operator
import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

from . import _layout, _monitor
from ._devices import Device
from ._layout import Layout, Output
from ._native import Plan
from ._trace import Job, Trace, cache, clear_cache, trace_of
from ._types import TYPES

# A NumPy or CuPy array, a PyTorch tensor, a prismfft.Array or a traced value.
AnyArray = Any


class UnsupportedArray(TypeError):
    """An array that SciPy may take, but prismfft does not."""


class Priority(enum.IntEnum):
    """Which array decides where a call runs. Data moves to a GPU, and never back by itself."""

    NUMPY = enum.auto()
    HOST_TENSOR = enum.auto()
    RESIDENT = enum.auto()
    CUPY = enum.auto()
    GPU_TENSOR = enum.auto()


class Runner(ABC):
    """What takes the calls on one kind of array. Of the arrays in a call, the first with the
    highest priority is the ``leader``: the call runs there, and the others become its kind."""

    @abstractmethod
    def priority_of(self, x: AnyArray) -> Priority: ...

    @abstractmethod
    def library(self, leader: AnyArray) -> "Library": ...

    @abstractmethod
    def call(
        self,
        job: Job,
        given: Sequence[Any],
        leader: Any,
        numbers: Sequence[float],
        out: Any,
        threads: int | None,
    ) -> Any:
        """What the job's function returns."""


class Library(Runner):
    """Arrays that are plain memory."""

    priority = Priority.NUMPY
    noun: str

    def priority_of(self, x: AnyArray) -> Priority:
        return self.priority

    def library(self, leader: AnyArray) -> "Library":
        return self

    @abstractmethod
    def adopt(self, x: Any, leader: AnyArray) -> AnyArray:
        """Converts ``x`` to this kind, on the leader's device, and to a type of pipelines."""

    @abstractmethod
    def signature(self, x: Any) -> Hashable:
        """A cache key with all that decides how ``x`` is run, or ``None`` for another kind of
        array. It must be quick to make, since Python takes most of the time of a small call."""

    @abstractmethod
    def layout(self, x: AnyArray) -> Layout: ...

    @abstractmethod
    def address(self, x: AnyArray) -> int:
        """The address of its first element."""

    @abstractmethod
    def prepare(
        self, job: Job, arrays: list[AnyArray], numbers: int, threads: int | None
    ) -> tuple[Trace, Device]:
        """Traces a job and finds its device. It may replace arrays by copies."""

    @abstractmethod
    def empty(self, output: Output, leader: AnyArray) -> AnyArray: ...

    @abstractmethod
    def run(
        self,
        planned: tuple[Plan, int],
        device: Device,
        arrays: Sequence[AnyArray],
        results: Sequence[AnyArray],
        numbers: Sequence[float],
    ) -> None: ...

    @abstractmethod
    def check_out(self, out: Any, leader: AnyArray) -> None:
        """Fails unless it is an array of this kind on the leader's device, and writable."""

    def assign(self, out: AnyArray, value: AnyArray) -> None:
        out[...] = value

    def overlap(self, a: AnyArray, b: AnyArray) -> bool:
        def span(x: AnyArray) -> range:
            layout, first = self.layout(x), self.address(x)
            elements, size = _layout.extent(layout), TYPES[layout[0]].itemsize
            return range(first + size * elements.start, first + size * elements.stop)

        first, second = span(a), span(b)
        return first.start < second.stop and second.start < first.stop

    def call(
        self,
        job: Job,
        given: Sequence[Any],
        leader: Any,
        numbers: Sequence[float],
        out: Any,
        threads: int | None,
    ) -> Any:
        try:
            return self.attempt(job, given, leader, numbers, out, threads)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
        # Only here has the exception let go of the first attempt's arrays.
        clear_cache()
        return self.attempt(job, given, leader, numbers, out, threads)

    def attempt(
        self,
        job: Job,
        given: Sequence[Any],
        leader: Any,
        numbers: Sequence[float],
        out: Any,
        threads: int | None,
    ) -> Any:
        signatures = tuple(map(self.signature, given))
        key = job, len(numbers), threads, *signatures
        if found := cache.shortcuts.get(key):
            arrays, (trace, device) = given, found
        else:
            arrays = [self.adopt(x, leader) for x in given]
            trace, device = self.prepare(job, arrays, len(numbers), threads)
            if None not in signatures and all(map(operator.is_, arrays, given)):
                cache.shortcuts[key] = trace, device
        if out is not None and self.can_write(out, trace.outputs[0], arrays, leader):
            results = [out]
        elif trace.is_one_array:
            results = [self.empty(trace.outputs[0], leader)]
        else:
            results = [self.empty(output, leader) for output in trace.outputs]
        if trace.has_work:
            self.run(
                trace.plans.get(device) or trace.plan(device), device, arrays, results, numbers
            )
        if out is None:
            return results[0] if trace.is_one_array else trace.result(results)
        if results[0] is not out:
            self.assign(out, results[0])
        return out

    def can_write(self, out: Any, output: Output, arrays: Sequence[AnyArray], leader: Any) -> bool:
        """Whether the kernels can write ``out`` themselves. It fails if ``out`` is unfit."""
        self.check_out(out, leader)
        check_result(output, str(out.dtype).removeprefix("torch."), out.shape)
        layout = self.layout(out)
        misalignment = layout[3]
        strides = zip(output.shape, _layout.strides_of(layout), output.strides, strict=True)
        is_alike = not misalignment and all(n == 1 or a == b for n, a, b in strides)
        return is_alike and not any(self.overlap(out, x) for x in arrays)


class GpuLibrary(Library):
    """Results and scratch come from the library's allocator, which orders their reuse by stream."""

    @abstractmethod
    def device(self, x: AnyArray) -> Device: ...

    @abstractmethod
    def current_stream(self, x: AnyArray) -> int: ...

    def prepare(
        self, job: Job, arrays: list[AnyArray], numbers: int, threads: int | None
    ) -> tuple[Trace, Device]:
        return trace_of(job, tuple(map(self.layout, arrays)), numbers), self.device(arrays[0])

    def run(
        self,
        planned: tuple[Plan, int],
        device: Device,
        arrays: Sequence[AnyArray],
        results: Sequence[AnyArray],
        numbers: Sequence[float],
    ) -> None:
        (plan, size), address, leader = planned, self.address, arrays[0]
        scratch = self.empty(Output("uint8", (size,), (1,), True), leader) if size else None
        room = (0, 0) if scratch is None else (address(scratch), size)
        inputs, outputs = list(map(address, arrays)), list(map(address, results))
        plan.enqueue(inputs, outputs, numbers, room, self.current_stream(leader))
        if _monitor.logs:
            _monitor.note("run", device)


def check_result(output: Output, type: str, shape: Sequence[int]) -> None:
    if type != output.type:
        raise TypeError(f"out holds {type}, but the result is {output.type}")
    if tuple(shape) != output.shape:
        raise ValueError(f"out has the shape {tuple(shape)}, but the result has {output.shape}")


def is_out_of_memory(error: Exception) -> bool:
    """PyTorch's error is no ``MemoryError``, unlike NumPy's, CuPy's and ours."""
    torch = sys.modules.get("torch")
    return isinstance(error, (MemoryError, torch.cuda.OutOfMemoryError if torch else ()))
