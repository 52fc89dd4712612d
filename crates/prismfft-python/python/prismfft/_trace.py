"""Functions that become pipelines, and what is kept of each trace."""

import itertools
import math
import os
import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from . import _layout, _native, _tree
from ._devices import Device
from ._layout import Layout, Output
from ._native import Description, DeviceError, Plan
from ._traced import NUMBERS, Tape, Traced

# Traces are kept up to this size of their constants. Each counts for some, so at most 1024 stay.
CACHED_BYTES = 256 << 20
LEAST_TRACE_BYTES = CACHED_BYTES >> 10

# As for the Rust library's shared kernels: a compile takes as long as thousands of such runs.
MOST_SHARED_POINTS = 1 << 24


FUNCTIONS: "weakref.WeakValueDictionary[int, Function]" = weakref.WeakValueDictionary()
_numbers = itertools.count()


class Function:
    """A function of traced arrays, then of traced numbers, and then of settings."""

    def __init__(
        self,
        body: Callable[..., Any],
        *,
        is_linear: bool = False,
        variable_axis: Callable[..., int] | None = None,
        describe: Callable[..., tuple[Description, Output] | None] | None = None,
        names: Callable[..., Sequence[str]] | None = None,
    ) -> None:
        self.body = body
        # A graph of PyTorch's compiler can hold a number, but no object.
        self.number = next(_numbers)
        FUNCTIONS[self.number] = self
        # The gradient of a linear function needs none of its inputs.
        self.is_linear = is_linear
        # From the settings, the axis along which signals of all lengths share their kernels.
        self.variable_axis = variable_axis
        # From a layout, a depth and the settings, the same job as one transform, if it is one.
        self.describe = describe
        # From the settings, what a plan calls the arrays and the numbers.
        self.names = names

    def inline(self, tape: Tape, *operands: Any) -> Any:
        """Adds it to the function that is being traced."""
        return tape.step(self.body, *operands)


# A function, its settings, and the number of leading axes that it is mapped over.
Job = tuple[Function, tuple[Hashable, ...], int]


def split(result: Any) -> tuple[_tree.Skeleton, list[Traced]]:
    """The traced values in a result. In its skeleton each is a number, and a constant is a list."""
    values: list[Traced] = []

    def leaf(value: Any) -> int | list[Any]:
        if isinstance(value, Traced):
            values.append(value)
            return len(values) - 1
        if value is None or isinstance(value, (*NUMBERS, str, np.ndarray)):
            return [value]
        raise TypeError(
            f"a fused function cannot return a {type(value).__name__} of its surroundings"
        )

    return _tree.flatten(result, leaf), values


class Trace:
    """A job on arrays of certain layouts."""

    def __init__(self, job: Job, layouts: Sequence[Layout], numbers: int) -> None:
        self.job, self.layouts, self.numbers = job, layouts, numbers
        self.plans: dict[Device, tuple[Plan, int]] = {}
        function, settings, depth = job
        described = function.describe and function.describe(layouts[0], depth, *settings)
        if described:
            self.description, self.outputs = described[0], [described[1]]
            self.skeleton: _tree.Skeleton = "leaf", 0
        else:
            self.description, self.outputs, self.skeleton = self._traced(None)
        self.is_double = self.description.is_double
        self.has_work = any(0 not in output.shape for output in self.outputs)
        self.is_one_array = self.skeleton == ("leaf", 0)

    def _traced(
        self, variable_axis: int | None
    ) -> tuple[Description, list[Output], _tree.Skeleton]:
        function, settings, depth = self.job
        tape = Tape(tuple(self.layouts[0][1][:depth]) if depth else ())
        names = (
            iter(function.names(*settings))
            if function.names
            else map("x{}".format, itertools.count())
        )
        arrays = [tape.input(next(names), layout, variable_axis) for layout in self.layouts]
        numbers = [tape.parameter(next(names)) for _ in range(self.numbers)]
        skeleton, values = split(function.body(*arrays, *numbers, *settings))
        self.recordings = tape.recordings
        if not values:
            raise TypeError(
                "a fused function must return something that follows from its arguments"
            )
        nodes, outputs = zip(*map(tape.output, values), strict=True)
        return tape.pipeline.finish(nodes, None), list(outputs), skeleton

    def plan(self, device: Device) -> tuple[Plan, int]:
        """Its plan on a device, and the bytes of scratch that a run needs."""
        if not (planned := self.plans.get(device)):
            planned = self.plans[device] = self._shared(device) or self._plan(
                device, self.description
            )
        return planned

    def _plan(self, device: Device, description: Description) -> tuple[Plan, int]:
        if self.is_double and not device.info.has_f64:
            raise DeviceError(f"{device.info} has no f64 arithmetic: convert the data to float32")
        plan = Plan(device.native, description, [_layout.stored(each)[1] for each in self.layouts])
        return plan, plan.scratch_bytes()

    def _shared(self, device: Device) -> tuple[Plan, int] | None:
        """A plan whose kernels serve signals of every length, if the function has one."""
        function, settings, depth = self.job
        is_large = any(math.prod(shape) > MOST_SHARED_POINTS for _, shape, _, _ in self.layouts)
        if not function.variable_axis or depth or is_large or device.is_cpu:
            return None
        try:
            return self._plan(device, self._traced(function.variable_axis(*settings))[0])
        except (ValueError, DeviceError):
            # The longest signal may be past a limit that this one is not.
            return None

    def result(self, arrays: Sequence[Any]) -> Any:
        """What the function returned, with these arrays as its traced values."""

        def leaf(own: int | list[Any]) -> Any:
            if isinstance(own, int):
                return arrays[own]
            return own[0].copy() if isinstance(own[0], np.ndarray) else own[0]

        return _tree.rebuild(self.skeleton, leaf)


class _Cache:
    def __init__(self) -> None:
        self.traces: dict[Hashable, Trace] = {}
        self.sizes: dict[Hashable, int] = {}
        # The trace and device for the signatures of arrays that needed no conversion.
        self.shortcuts: dict[Hashable, tuple[Trace, Device]] = {}
        self.lock = threading.RLock()

    def add(self, key: Hashable, trace: Trace) -> Trace:
        with self.lock:
            self.sizes[key] = max(trace.description.nbytes, LEAST_TRACE_BYTES)
            trace = self.traces.setdefault(key, trace)
            while len(self.traces) > 1 and sum(self.sizes.values()) > CACHED_BYTES:
                oldest = next(iter(self.traces))
                del self.traces[oldest], self.sizes[oldest]
                self.shortcuts.clear()
        return trace

    def clear(self) -> None:
        """It takes no lock, which a fork may have left locked."""
        self.traces, self.sizes, self.shortcuts, self.lock = {}, {}, {}, threading.RLock()


cache = _Cache()


def trace_of(job: Job, layouts: tuple[Layout, ...], numbers: int) -> Trace:
    key = job, layouts, numbers
    return cache.traces.get(key) or cache.add(key, Trace(job, layouts, numbers))


def clear_cache() -> None:
    """Free the traces, plans, kernels and idle buffers that prismfft keeps, on every device.

    It does this by itself before it raises ``MemoryError``. Enqueued work and captured graphs stay
    valid.
    """
    with cache.lock:
        cache.clear()
    _native.clear_cache()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=cache.clear)


def _pull_back(*operands: Any) -> tuple[Traced, ...]:
    """The vector-Jacobian product. :func:`gradient` lists its operands."""
    *values, function, settings, count, seeded, wanted = operands
    inputs, seeds = values[:count], values[count : count + len(seeded)]
    numbers, tape = values[count + len(seeded) :], values[0]._tape
    _, results = split(function.body(*inputs, *numbers, *settings))
    pairs = [
        (tape.whole(results[index]), seed._node_in(results[index]._order))
        for index, seed in zip(seeded, seeds, strict=True)
    ]
    sources = [inputs[index] for index in wanted]
    nodes = tape.pipeline.pull_back(pairs, [source._node for source in sources])
    return tuple(source._with(node) for source, node in zip(sources, nodes, strict=True))


_GRADIENT = Function(_pull_back)


def gradient(job: Job, count: int, seeded: Sequence[int], wanted: Sequence[int]) -> Job:
    """The job that takes the ``count`` arrays of another and a gradient for each of its ``seeded``
    outputs, and gives the gradients of the ``wanted`` arrays."""
    function, settings, depth = job
    return _GRADIENT, (function, settings, count, tuple(seeded), tuple(wanted)), depth
