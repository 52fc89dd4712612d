"""From a call with any arrays to what runs it."""

import enum
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from . import _tree
from ._host import NumPy, as_numpy
from ._library import AnyArray, Runner
from ._operand import Operand
from ._trace import Function
from ._traced import Traced
from ._ufuncs import join

NUMPY = NumPy()

# By the types that have been seen. prismfft.Array adds its own.
RUNNERS: dict[type, Runner] = {np.ndarray: NUMPY}


def runner_of(x: Any) -> Runner:
    """The runner for an array. A library that is not imported yet cannot have made it."""
    if runner := RUNNERS.get(type(x)):
        return runner
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy and isinstance(x, cupy.ndarray):
        from ._cupy import CuPy

        return RUNNERS.setdefault(type(x), CuPy())
    if torch and isinstance(x, torch.Tensor):
        from ._torch import PyTorch

        return RUNNERS.setdefault(type(x), PyTorch())
    return NUMPY


def is_compiling() -> bool:
    """Whether ``torch.compile`` is reading the code."""
    torch = sys.modules.get("torch")
    return torch is not None and torch.compiler.is_dynamo_compiling()


def call(
    function: Function,
    settings: tuple[Hashable, ...],
    arrays: Sequence[Any],
    numbers: Sequence[Any] = (),
    out: Any = None,
    threads: int | None = None,
) -> Any:
    """Runs a function, or adds it to the one that is being traced."""
    if is_compiling():
        from ._compile import call_in_graph

        return call_in_graph(function.number, settings, arrays, numbers, out)
    if len(arrays) == 1 and not numbers and (runner := RUNNERS.get(type(x := arrays[0]))):
        return runner.call((function, settings, 0), arrays, x, numbers, out, threads)
    for operand in (*arrays, *numbers):
        if type(operand) is Traced:
            if out is not None:
                raise TypeError("a fused function cannot use out=: return the result")
            return function.inline(
                operand._tape, *map(operand._lifted, (*arrays, *numbers)), *settings
            )
    runner, leader = leading(arrays)
    return runner.call((function, settings, 0), arrays, leader, numbers, out, threads)


def leading(arrays: Sequence[Any]) -> tuple[Runner, AnyArray]:
    """The runner of a call on these arrays, and its leader."""
    runner: Runner = NUMPY
    leader = None
    for x in arrays:
        own = runner_of(x)
        if leader is None or own.priority_of(x) > runner.priority_of(leader):
            runner, leader = own, x
    return runner, leader


def is_array(x: Any) -> bool:
    return isinstance(x, Operand) or (
        hasattr(x, "shape") and not isinstance(x, (np.generic, type, np.dtype))
    )


def as_array(x: Any) -> AnyArray:
    """Something with a shape."""
    return x if is_array(x) else as_numpy(x)


def sort_arguments(tree: Any) -> tuple[list[Any], list[float], tuple[Hashable, ...]]:
    """The arrays, numbers and settings for a function that :func:`taking_trees` made."""
    arrays: list[Any] = []
    numbers: list[float] = []

    def leaf(x: Any) -> tuple[str, Any]:
        if isinstance(x, (float, np.floating)):
            numbers.append(float(x))
            return "number", len(numbers) - 1
        if isinstance(x, (complex, np.complexfloating)):
            numbers.extend([float(x.real), float(x.imag)])
            return "complex", len(numbers) - 2
        if isinstance(x, (np.integer, np.bool_)):
            x = x.item()
        # Only immutable values can be settings: a trace is cached under them.
        if x is None or isinstance(x, (int, str, type, np.dtype, enum.Enum)):
            return _tree.class_name(x), x
        if not is_array(x):
            raise TypeError(
                f"a {type(x).__name__} cannot be an argument here: only arrays, numbers, strings, "
                "types and None can, and tuples, lists and dictionaries of those"
            )
        arrays.append(x)
        return "array", len(arrays) - 1

    skeleton = _tree.flatten(tree, leaf)
    return arrays, numbers, (len(arrays), skeleton)


def places(leaf: tuple[str, Any], count: int) -> range:
    """Where an argument is among the ``count`` arrays and the numbers that follow them."""
    match leaf:
        case "array", index:
            return range(index, index + 1)
        case "number" | "complex" as kind, index:
            return range(count + index, count + index + 1 + (kind == "complex"))
    return range(0)


def taking_trees(function: Callable[..., Any]) -> Callable[..., Any]:
    """The body that calls a function with the positional and named arguments that were sorted."""

    def body(*operands: Any) -> Any:
        *values, count, skeleton = operands

        def leaf(own: tuple[str, Any]) -> Any:
            parts = [values[place] for place in places(own, count)]
            if len(parts) == 2:
                return parts[0]._compute(join, *parts)
            return parts[0] if parts else own[1]

        args, kwargs = _tree.rebuild(skeleton, leaf)
        return function(*args, **kwargs)

    return body
