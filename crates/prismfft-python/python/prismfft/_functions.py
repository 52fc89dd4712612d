"""NumPy's views and reductions, on traced values and on a device's arrays."""

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeVar

import numpy as np

from . import _types
from ._operand import DIRECT, OPERATIONS, Axes, Operand, axis_list, implements, one_axis
from ._traced import Traced, exact

AnyOperand = TypeVar("AnyOperand", bound=Operand)

DIRECT |= {
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.iscomplexobj: lambda x: _types.is_complex(x._type),
    np.isrealobj: lambda x: not _types.is_complex(x._type),
}

# Every integer up to this is an f32.
EXACT_IN_F32 = 2**24


@implements(np.size, table=DIRECT)
def size(a: Operand, axis: Axes = None) -> int:
    return math.prod(a.shape[each] for each in axis_list(axis, a.ndim))


@implements(np.transpose, table=DIRECT)
def transpose(a: AnyOperand, axes: Axes = None) -> AnyOperand:
    return a.transpose(axes)


@implements(np.moveaxis, table=DIRECT)
def moveaxis(a: AnyOperand, source: Axes, destination: Axes) -> AnyOperand:
    moved, places = axis_list(source, a.ndim), axis_list(destination, a.ndim)
    order = [axis for axis in range(a.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return a._permuted(order)


@implements(np.swapaxes, table=DIRECT)
def swapaxes(a: AnyOperand, axis1: int, axis2: int) -> AnyOperand:
    first, second = one_axis(axis1, a.ndim), one_axis(axis2, a.ndim)
    return a._permuted([{first: second, second: first}.get(axis, axis) for axis in range(a.ndim)])


@implements(np.flip, table=DIRECT)
def flip(m: AnyOperand, axis: Axes = None) -> AnyOperand:
    for each in axis_list(axis, m.ndim):
        m = m._sliced(each, range(m.shape[each])[::-1])
    return m


@implements(np.expand_dims, table=DIRECT)
def expand_dims(a: AnyOperand, axis: int | tuple[int, ...]) -> AnyOperand:
    for each in sorted(axis_list(axis, a.ndim + int(np.size(axis)))):
        a = a._expanded(each)
    return a


@implements(np.squeeze, table=DIRECT)
def squeeze(a: AnyOperand, axis: Axes = None) -> AnyOperand:
    for each in sorted(axis_list(axis, a.ndim), reverse=True):
        if a.shape[each] == 1:
            a = a._squeezed(each)
        elif axis is not None:
            raise ValueError(f"axis {each} has {a.shape[each]} points, and cannot be squeezed out")
    return a


@implements(np.broadcast_to)
def broadcast_to(array: Traced, shape: SupportsIndex | Iterable[SupportsIndex]) -> Traced:
    wanted = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    if np.broadcast_shapes(array.shape, wanted) != wanted:
        raise ValueError(f"the shape {array.shape} cannot be broadcast to {wanted}")
    order, tape = range(len(wanted)), array._tape
    node = tape.pipeline.arrange("broadcast", array._node_in(order), [*tape.batch, *wanted])
    return array._with(node, order=order)


@implements(np.full_like)
def full_like(a: Traced, fill_value: Any, dtype: Any = None) -> Traced:
    value = a._tape.lift(fill_value)
    if np.dtype(dtype or a.dtype) == np.int32 and not isinstance(fill_value, Traced):
        # Arithmetic in f32 would round a large one.
        value = value.astype(np.float64) if np.abs(fill_value).max() > EXACT_IN_F32 else value
    if dtype is not None or not _types.is_weak(a._type):
        value = value.astype(a.dtype if dtype is None else dtype)
    return broadcast_to(value, a.shape)


OPERATIONS[np.zeros_like] = lambda a, dtype=None: full_like(a, 0, dtype)
OPERATIONS[np.ones_like] = lambda a, dtype=None: full_like(a, 1, dtype)


@implements(np.roll)
def roll(a: Traced, shift: Any, axis: Any = None) -> Traced:
    if axis is None and a.ndim != 1:
        raise TypeError("numpy.roll needs an axis here: a pipeline cannot flatten an array")
    for by, each in np.broadcast(shift, 0 if axis is None else axis):
        a = a._with(a._arranged("roll", one_axis(each, a.ndim), operator.index(by)))
    return a


@implements(np.pad)
def pad(array: Traced, pad_width: Any, mode: str = "constant") -> Traced:
    widths = np.broadcast_to(pad_width, (array.ndim, 2)).tolist()
    if np.min(widths, initial=0) < 0:
        raise ValueError(f"the widths {pad_width} cannot be negative")
    for axis, pair in zip(array._node_axes(), widths, strict=True):
        array = array._with(array._tape.pipeline.pad(array._node, axis, pair, mode))
    return array


def fit(x: Traced, axis: int, points: int) -> Traced:
    """Drops points from the end of an axis, or adds zeros there."""
    widths = [(0, max(points - n, 0) * (each == axis)) for each, n in enumerate(x.shape)]
    return pad(x._sliced(axis, range(min(points, x.shape[axis]))), widths)


def _reduce(name: str, a: Traced, axis: Axes = None, *, keepdims: bool = False) -> Traced:
    axes, is_sum = axis_list(axis, a.ndim), name in ("sum", "mean")
    if not is_sum and _types.is_complex(a._type):
        raise TypeError("complex numbers have no order: take the real part or the magnitude")
    node = a._tape.pipeline.arrange(name, exact(a)._node, a._node_axes(axes))
    result = a._with(node, _types.arithmetic(a._type) if is_sum else None, a._order_without(axes))
    return expand_dims(result, tuple(axes)) if keepdims else result


OPERATIONS |= {
    function: functools.partial(_reduce, name)
    for function, name in [
        (np.sum, "sum"),
        (np.mean, "mean"),
        (np.max, "amax"),
        (np.amax, "amax"),
        (np.min, "amin"),
        (np.amin, "amin"),
    ]
}
