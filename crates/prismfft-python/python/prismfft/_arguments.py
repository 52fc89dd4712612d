"""SciPy's reading of its arguments, with its exceptions."""

import operator
import os
from collections.abc import Iterable
from numbers import Number
from typing import Any, SupportsIndex

from ._layout import Shape

CORES = os.cpu_count() or 1

Integers = SupportsIndex | Iterable[SupportsIndex]

# The length of each transformed axis, in the order given. For a real kind, of the real array.
Lengths = dict[int, int]


# "one" with the ``n`` and ``axis`` of a 1-D transform, or "many" with ``s`` and ``axes``.
Extent = tuple[str, Any, Any]


def one(n: SupportsIndex | None, axis: SupportsIndex) -> Extent:
    return "one", None if n is None else operator.index(n), operator.index(axis)


def many(s: Integers | None, axes: Integers | None) -> Extent:
    return "many", _integers(s, "s"), _integers(axes, "axes")


def lengths_of(extent: Extent, shape: Shape, from_half_spectrum: bool) -> Lengths:
    read = _along_one if extent[0] == "one" else _along_many
    lengths = read(extent[1], extent[2], shape, from_half_spectrum)
    for axis, n in lengths.items():
        if n < 1:
            raise ValueError(f"invalid number of data points ({n}) along axis {axis}")
    return lengths


def _along_one(n: int | None, axis: int, shape: Shape, from_half_spectrum: bool) -> Lengths:
    if not -len(shape) <= axis < len(shape):
        raise IndexError(f"axis {axis} is out of range for an array of rank {len(shape)}")
    whole = 2 * (shape[axis] - 1) if from_half_spectrum else shape[axis]
    return {axis % len(shape): whole if n is None else n}


def _along_many(
    s: Shape | None, axes: Shape | None, shape: Shape, from_half_spectrum: bool
) -> Lengths:
    rank = len(shape)
    if axes is None:
        if s is not None and len(s) > rank:
            raise ValueError(f"s has {len(s)} lengths, but the array has rank {rank}")
        axes = tuple(range(0 if s is None else rank - len(s), rank))
    if not all(-rank <= axis < rank for axis in axes):
        raise ValueError(f"the axes {axes} exceed the rank {rank} of the array")
    lengths = {axis % rank: shape[axis] for axis in axes}
    if len(lengths) < len(axes):
        raise ValueError(f"the axes {axes} must be unique")
    if s is not None and axes:
        if len(s) != len(axes):
            raise ValueError(f"s and axes must be equally long, not {len(s)} and {len(axes)}")
        lengths |= {axis: n for axis, n in zip(lengths, s, strict=True) if n != -1}
    elif from_half_spectrum and axes and shape[axes[-1]] > 1:
        lengths[axes[-1] % rank] = 2 * (shape[axes[-1]] - 1)
    return lengths


def _integers(value: Any, name: str) -> Shape | None:
    if value is None:
        return None
    items: Any = [value] if isinstance(value, Number) else value
    try:
        return tuple([operator.index(item) for item in items])
    except TypeError as error:
        raise ValueError(f"{name} must be an integer or an iterable of integers") from error


def norm_name(norm: str) -> str:
    if norm not in ("backward", "ortho", "forward"):
        raise ValueError(f'norm must be "backward", "ortho" or "forward", not {norm!r}')
    return norm


def thread_count(workers: int) -> int:
    """As in SciPy, -1 stands for every core, -2 for one less, and so on."""
    workers = operator.index(workers)
    if workers == 0 or workers < -CORES:
        raise ValueError(f"workers cannot be {workers}")
    return min(workers, CORES) if workers > 0 else CORES + 1 + workers
