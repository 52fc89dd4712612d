"""The values that a function sees while it is traced. Each is a node of a pipeline."""

import typing
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from . import _layout, _types
from ._layout import Layout, Output, Shape, Stored
from ._native import Pipeline
from ._operand import AnyOperation, Operand, Operation
from ._types import TYPES

Number = bool | int | float | complex | np.number[Any] | np.bool_
NUMBERS = (bool, int, float, complex, np.number, np.bool_)

ESCAPED = "a traced value has escaped from another call of a fused function"


class Tape:
    """A pipeline under construction.

    Under PyTorch's ``vmap`` every node has leading axes for the ``batch``, which the function does
    not see. Along those, what is the same for the whole batch has one point.
    """

    def __init__(self, batch: Shape = ()) -> None:
        self.pipeline = Pipeline()
        self.batch = batch
        self.depth = len(batch)
        self.input_types: set[str] = set()
        # It is told of each operation of a user's function, with its arguments and its result.
        self.recorder: Callable[[Operation, Any, Any], None] | None = None
        self.recordings: list[object] = []

    def step(self, operation: Operation, *args: Any, **kwargs: Any) -> Any:
        """Applies an operation. The steps that it takes itself are not recorded."""
        recorder, self.recorder = self.recorder, None
        try:
            result = operation(*args, **kwargs)
        finally:
            self.recorder = recorder
        if recorder:
            recorder(operation, (args, kwargs), result)
        return result

    def input(self, name: str, layout: Layout, variable_axis: int | None) -> "Traced":
        """Declares an array with its axes in the order of its memory."""
        type, depth, (stored, _) = layout[0], self.depth, _layout.stored(layout)
        shape, strides = stored.shape[depth:], stored.strides[depth:]
        axes = _layout.memory_order(shape, strides)
        own = [*range(depth), *(depth + axis for axis in axes)]
        shape, strides = (tuple(each[n] for n in own) for each in (stored.shape, stored.strides))
        is_plain = _layout.is_packed(shape, strides) and not stored.offset
        variable = (
            axes.index(variable_axis % len(axes)) if variable_axis is not None and axes else None
        )
        node = self.pipeline.input(
            name,
            Stored(stored.element, shape, strides, stored.offset),
            variable if is_plain else None,
        )
        for axis, source in enumerate(own):
            if _layout.strides_of(layout)[source] < 0:
                node = self.pipeline.arrange("slice", node, [axis, 0, shape[axis], -1])
        if type == "bool":
            # Any byte but 0 is true.
            node = self.pipeline.apply("not_equal", [node, self.pipeline.scalar(0.0, None)])
        self.input_types.add(type)
        return Traced(self, node, type, [axes.index(axis) for axis in range(len(axes))])

    def parameter(self, name: str) -> "Traced":
        return self._unbatched(self.pipeline.parameter(name), "float")

    def scalar(self, value: Number) -> int:
        number = complex(value)
        return self.pipeline.scalar(number.real, number.imag if np.iscomplexobj(value) else None)

    def lift(self, value: Any) -> "Traced":
        """A traced value as it is, and a number or a NumPy array as a constant."""
        if isinstance(value, Traced):
            if value._tape is not self:
                raise TypeError(ESCAPED)
            return value
        own, values = _constant_type(value), np.asarray(value)
        if not values.ndim:
            return self._unbatched(self.scalar(values.item()), own)
        numbers = np.ascontiguousarray(values, complex if own == "complex" else float).view(float)
        node = self.pipeline.constant(values.shape, own == "complex", numbers.reshape(-1))
        return self._unbatched(node, own)

    def _unbatched(self, node: int, type: str) -> "Traced":
        for _ in self.batch:
            node = self.pipeline.arrange("expand_dims", node, [0])
        return Traced(self, node, type)

    def whole(self, value: "Traced") -> int:
        """Its node, repeated for each item of the batch."""
        shape = self.pipeline.shape(value._node)[self.depth :]
        batch = self.batch
        return (
            self.pipeline.arrange("broadcast", value._node, [*batch, *shape])
            if batch
            else value._node
        )

    def output(self, value: "Traced") -> tuple[int, Output]:
        """A node to store, and the array that takes it. Its axes lie as the node's do."""
        type, node = value._type, self.whole(self.lift(value))
        if _types.is_weak(type):
            precision = "float64" if _types.real_of(*self.input_types) == "float64" else "float32"
            type = _types.arithmetic(type, precision)
        if type == "int32" and type in self.input_types:
            # Arithmetic in f32 would round it on the way.
            node = self.pipeline.cast(node, "f64")
        node = self.pipeline.cast(node, TYPES[type].element)
        strides = _layout.packed_strides(self.pipeline.shape(node))
        own = [*range(self.depth), *value._node_axes()]
        return node, _layout.output(type, self.batch + value.shape, tuple(strides[n] for n in own))


def type_of(value: Any) -> str:
    if isinstance(value, Operand):
        return value._type
    return _constant_type(value)


def _constant_type(value: Any) -> str:
    if not isinstance(value, (*NUMBERS, np.ndarray, list, tuple)):
        raise TypeError(
            f"a fused function cannot take a {type(value).__name__} from its surroundings: "
            "pass it as an argument"
        )
    kind = np.asarray(value).dtype.kind
    if kind not in "biufc":
        raise TypeError(f"{value!r} holds no numbers")
    return {"b": "bool", "c": "complex"}.get(kind, "float")


def _step(method: AnyOperation) -> AnyOperation:
    def stepped(self: "Traced", *args: Any) -> Any:
        return self._tape.step(method, self, *args)

    return typing.cast(AnyOperation, stepped)


class Traced(Operand):
    """A node of a pipeline, which stands for an array.

    A transposition adds no node. It changes only ``order``, which has the node's axis for each
    of its own, so that the arithmetic between two transforms stays in their pass."""

    _noun = "a traced value"
    _advice = "a fused function has only what a pipeline can compute"

    def __init__(
        self,
        tape: Tape,
        node: int,
        type: str,
        order: Sequence[int] | None = None,
        *,
        is_transformed: bool = False,
    ) -> None:
        shape = tape.pipeline.shape(node)[tape.depth :]
        self._tape, self._node, self._type = tape, node, type
        self._order = list(range(len(shape)) if order is None else order)
        self.shape = tuple(shape[axis] for axis in self._order)
        self._is_transformed = is_transformed
        # If this value is abs(z), then z. Its square can then skip the square root.
        self._magnitude_of: Traced | None = None

    def _with(self, node: int, type: str | None = None, order: Sequence[int] | None = None) -> Self:
        """Another node that follows from this one."""
        order = self._order if order is None else order
        return self.__class__(
            self._tape, node, type or self._type, order, is_transformed=self._is_transformed
        )

    def _node_axes(self, axes: Sequence[int] | None = None) -> list[int]:
        listed = range(self.ndim) if axes is None else axes
        return [self._tape.depth + self._order[axis] for axis in listed]

    def _arranged(self, name: str, axis: int, *numbers: int) -> int:
        return self._tape.pipeline.arrange(name, self._node, [*self._node_axes([axis]), *numbers])

    def _node_in(self, order: Sequence[int]) -> int:
        """Its node with this order, and with axes of one point in front if that has more."""
        value = self
        while value.ndim < len(order):
            value = value._expanded(0)
        axes = value._node_axes(sorted(range(len(order)), key=order.__getitem__))
        return self._tape.pipeline.arrange(
            "permute", value._node, [*range(self._tape.depth), *axes]
        )

    def _compute(self, operation: Operation, *args: Any, **kwargs: Any) -> Any:
        return self._tape.step(operation, *args, **kwargs)

    @_step
    def _lifted(self, value: Any) -> "Traced":
        return self._tape.lift(value)

    @_step
    def _sliced(self, axis: int, points: range) -> Self:
        if points == range(self.shape[axis]):
            return self
        start, last = sorted([points[0], points[-1]]) if points else (0, -1)
        step = points.step if len(points) > 1 else 1
        return self._with(self._arranged("slice", axis, start, last + 1, step))

    @_step
    def _expanded(self, axis: int) -> Self:
        place = self._order[axis] if 0 < axis < self.ndim else axis
        order = [own + (own >= place) for own in self._order]
        order.insert(axis, place)
        node = self._tape.pipeline.arrange("expand_dims", self._node, [self._tape.depth + place])
        return self._with(node, order=order)

    @_step
    def _squeezed(self, axis: int) -> Self:
        return self._with(self._arranged("squeeze", axis), order=self._order_without([axis]))

    def _order_without(self, axes: Sequence[int]) -> list[int]:
        kept = [own for axis, own in enumerate(self._order) if axis not in axes]
        return [sorted(kept).index(own) for own in kept]

    @_step
    def _permuted(self, axes: Sequence[int]) -> Self:
        return self._with(self._node, order=[self._order[axis] for axis in axes])

    def _has_no_value(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            "a traced value has no numbers yet, so a fused function cannot branch on it or convert "
            "it: use numpy.where for a choice, and an int or a constant for a length or a setting"
        )

    __bool__ = __float__ = __complex__ = __int__ = __index__ = __array__ = _has_no_value

    def __repr__(self) -> str:
        return f"<traced {self._type} of the shape {self.shape}>"


def pointwise(name: str, operands: Sequence[Any], type: str) -> Traced:
    """One of the pipeline's functions on traced values and constants, which broadcast."""
    tape = next(operand._tape for operand in operands if isinstance(operand, Traced))
    values = [each if isinstance(each, NUMBERS) else exact(tape.lift(each)) for each in operands]
    arrays = [value for value in values if isinstance(value, Traced)]
    np.broadcast_shapes(*(array.shape for array in arrays))
    # The others are read in the order of this one, which is free unless they were transformed too.
    lead = max(arrays, key=lambda array: (array.ndim, array._is_transformed, array.size))

    def node(value: Traced | Number) -> int:
        if not isinstance(value, Traced):
            return tape.scalar(value)
        return value._node_in(lead._order) if value.ndim or tape.batch else value._node

    return lead._with(tape.pipeline.apply(name, [node(value) for value in values]), type)


def cast(x: Traced, type: str) -> Traced:
    """The nearest values of a type. A cast to f64 makes all of the pipeline's arithmetic f64."""
    return x._with(x._tape.pipeline.cast(x._node, TYPES[type].element), type)


def exact(x: Traced) -> Traced:
    """The same value. An int32 makes the pipeline's arithmetic f64, since f32 would round it."""
    return x._with(cast(x, "float64")._node) if x._type == "int32" else x
