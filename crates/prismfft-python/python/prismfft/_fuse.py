"""Compiling a Python function as one pipeline."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, cast

from . import _tree
from ._call import call, leading, places, sort_arguments, taking_trees
from ._native import DeviceInfo, Plan
from ._recording import recorded
from ._trace import Function
from ._traced import Tape

Parameters = ParamSpec("Parameters")


class FusedPlan:
    """What a fused function runs for certain arguments. It prints its passes."""

    def __init__(self, plan: Plan, device: DeviceInfo) -> None:
        self._plan, self._device = plan, device

    @property
    def passes(self) -> int:
        """The trips through memory."""
        return self._plan.passes()

    @property
    def scratch_bytes(self) -> int:
        """The device memory that a run needs beside its arguments and results."""
        return self._plan.scratch_bytes()

    @property
    def device(self) -> DeviceInfo:
        """Where it runs."""
        return self._device

    def __repr__(self) -> str:
        return f"on {self._device}: {self._plan}"


class Fused(Protocol[Parameters]):
    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Any: ...

    def plan(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> FusedPlan: ...


class _Traceable(Function):
    """It pickles as its function, so that dask can send it to a worker."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self._body = function, taking_trees(function)
        super().__init__(recorded(self._body), names=functools.partial(_names, function))

    def inline(self, tape: Tape, *operands: Any) -> Any:
        """Inside another fused function it is recorded step by step, since it may close over that
        function's traced values."""
        return self._body(*operands)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Traceable, (self.function,)


def fuse(function: Callable[Parameters, Any]) -> Fused[Parameters]:
    """Compile a function of arrays as one pipeline.

    It runs once for each set of shapes and types, and for each value of its integers
    and strings. Floats and complex numbers are parameters: a new value compiles nothing. Globals
    and closures are read only when it runs.

    ``.plan(...)`` takes the same arguments, and returns the :class:`FusedPlan` without running it.
    """
    traceable = _Traceable(function)

    def fused(*args: Any, **kwargs: Any) -> Any:
        arrays, numbers, settings = sort_arguments((args, kwargs))
        return call(traceable, settings, arrays, numbers)

    def plan(*args: Any, **kwargs: Any) -> FusedPlan:
        given, numbers, settings = sort_arguments((args, kwargs))
        runner, leader = leading(given)
        library = runner.library(leader)
        arrays = [library.adopt(x, leader) for x in given]
        trace, device = library.prepare((traceable, settings, 0), arrays, len(numbers), None)
        return FusedPlan(trace.plan(device)[0], device.info)

    functools.update_wrapper(fused, function)
    # PyTorch's compiler keeps only a few graphs for each code object.
    fused.__code__ = fused.__code__.replace(co_name=fused.__name__)
    fused.__dict__["plan"] = plan
    return cast(Fused[Parameters], fused)


def _names(function: Callable[..., Any], count: int, skeleton: _tree.Skeleton) -> list[str]:
    """Each array and then each number is called after its argument."""
    args, kwargs = _tree.rebuild(skeleton, lambda leaf: places(leaf, count))
    names: dict[int, str] = {}
    for name, tree in inspect.signature(function).bind(*args, **kwargs).arguments.items():
        own = [place for leaf in _tree.leaves(tree) for place in leaf]
        names |= {place: f"{name}[{n}]" if len(own) > 1 else name for n, place in enumerate(own)}
    return [names[place] for place in sorted(names)]
