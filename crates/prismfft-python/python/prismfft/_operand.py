"""What a ``prismfft.Array`` and a traced value have in common: the part of NumPy's interface that
a pipeline can compute."""

import functools
import inspect
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, Self, SupportsIndex, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ._layout import Shape

Operation = Callable[..., Any]
AnyOperation = TypeVar("AnyOperation", bound=Operation)
Axes = SupportsIndex | Iterable[SupportsIndex] | None

# Our version of each of NumPy's functions and ufuncs. It takes traced values.
OPERATIONS: dict[Any, Operation] = {}
# Those that need no tracing, such as views, and so take a prismfft.Array too.
DIRECT: dict[Any, Operation] = {}

REDUCTIONS: dict[Any, Any] = {np.add: np.sum, np.maximum: np.max, np.minimum: np.min}


def implements(
    *functions: Any, table: dict[Any, Operation] = OPERATIONS
) -> Callable[[AnyOperation], AnyOperation]:
    def register(operation: AnyOperation) -> AnyOperation:
        table.update(dict.fromkeys(functions, operation))
        return operation

    return register


def one_axis(axis: SupportsIndex, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise np.exceptions.AxisError(operator.index(axis), rank)
    return operator.index(axis) % rank


def axis_list(axes: Axes, rank: int) -> list[int]:
    """Distinct axes, counted from the start. ``None`` stands for all."""
    if axes is None:
        return list(range(rank))
    listed = [one_axis(axis, rank) for axis in (axes if isinstance(axes, Iterable) else [axes])]
    if len(set(listed)) < len(listed):
        raise ValueError(f"the axes {axes} must be unique")
    return listed


@functools.cache
def _parameters(operation: Operation) -> set[str]:
    return set(inspect.signature(operation).parameters)


class NoSuchAttribute(TypeError, AttributeError):
    """It is also an ``AttributeError``, so that ``hasattr`` works."""


class Operand(NDArrayOperatorsMixin, ABC):
    _type: str
    shape: Shape

    # What errors call it, and what they advise for anything that it lacks.
    _noun: str
    _advice: str

    @abstractmethod
    def _compute(self, operation: Operation, *args: Any, **kwargs: Any) -> Any: ...

    @abstractmethod
    def _sliced(self, axis: int, points: range) -> Self: ...

    @abstractmethod
    def _expanded(self, axis: int) -> Self: ...

    @abstractmethod
    def _squeezed(self, axis: int) -> Self: ...

    @abstractmethod
    def _permuted(self, axes: Sequence[int]) -> Self: ...

    def _refuse(self, what: str, error: type[Exception] = TypeError) -> NoReturn:
        raise error(f"{self._noun} does not support {what}: {self._advice}")

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its elements."""
        lacking = {"float": "float32", "complex": "complex64", "bfloat16": "float32"}
        return np.dtype(lacking.get(self._type, self._type))

    @property
    def ndim(self) -> int:
        """The number of its axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of its elements."""
        return math.prod(self.shape)

    @property
    def real(self) -> Self:
        """The real part."""
        return self._call(np.real)

    @property
    def imag(self) -> Self:
        """The imaginary part."""
        return self._call(np.imag)

    @property
    def T(self) -> Self:
        """The array with its axes reversed."""
        return self.transpose()

    def transpose(self, *axes: Any) -> Self:
        """The array with its axes in this order."""
        order = axis_list(axes[0] if len(axes) == 1 else axes or None, self.ndim)
        if len(order) != self.ndim:
            raise ValueError(f"{order} does not list each of the {self.ndim} axes")
        return self._permuted(order[::-1] if axes in [(), (None,)] else order)

    def conj(self) -> Self:
        """The complex conjugate."""
        return self._call(np.conjugate)

    conjugate = conj

    def astype(self, dtype: Any) -> Self:
        """The array as another type. Integers are rounded toward zero, and saturate."""
        return self._call("astype", np.dtype(dtype).name)

    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The sum over these axes, or all."""
        return self._call(np.sum, axis, keepdims=keepdims)

    def mean(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The mean over these axes, or all."""
        return self._call(np.mean, axis, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The greatest element over these axes, or all."""
        return self._call(np.max, axis, keepdims=keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The least element over these axes, or all."""
        return self._call(np.min, axis, keepdims=keepdims)

    def clip(self, min: Any = None, max: Any = None) -> Self:
        """The array clipped to two bounds."""
        return self._call(np.clip, min, max)

    def _call(self, function: Any, *args: Any, **kwargs: Any) -> Self:
        result: Self = self._compute(OPERATIONS[function], self, *args, **kwargs)
        return result

    def __getitem__(self, index: Any) -> Self:
        parts = list(index) if isinstance(index, tuple) else [index]
        for part in parts:
            is_integer = isinstance(part, (int, np.integer)) and not isinstance(part, bool)
            if not (is_integer or part is None or part is ... or isinstance(part, slice)):
                self._refuse(f"an index of the type {type(part).__name__}")
        skipped = self.ndim - sum(part is not None and part is not ... for part in parts)
        if skipped < 0 or parts.count(...) > 1:
            raise IndexError(f"too many indices for the shape {self.shape}")
        view, axis = self, 0
        for part in parts:
            if part is ...:
                axis += skipped
            elif part is None:
                view, axis = view._expanded(axis), axis + 1
            elif isinstance(part, slice):
                view, axis = view._sliced(axis, range(view.shape[axis])[part]), axis + 1
            elif -(n := view.shape[axis]) <= (point := int(part)) < n:
                view = view._sliced(axis, range(point % n, point % n + 1))._squeezed(axis)
            else:
                raise IndexError(f"the index {part} is out of range for {n} points")
        return view

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Any:
        return (self[index] for index in range(len(self)))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        name = f"numpy.{ufunc.__name__}"
        if method == "reduce" and ufunc in REDUCTIONS:
            return REDUCTIONS[ufunc](*inputs, **{"axis": 0} | kwargs)
        if method != "__call__" or ufunc not in OPERATIONS:
            self._refuse(name if method == "__call__" else f"{name}.{method}")
        if kwargs:
            self._refuse(f"{name} with {', '.join(kwargs)}=")
        return self._ufunc(ufunc, inputs)

    def _ufunc(self, ufunc: Any, inputs: Sequence[Any]) -> Any:
        return self._compute(OPERATIONS[ufunc], *inputs)

    def __array_function__(
        self, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if function in DIRECT:
            return DIRECT[function](*args, **kwargs)
        name = f"{function.__module__}.{function.__name__}"
        if function not in OPERATIONS:
            self._refuse(name)
        if unknown := kwargs.keys() - _parameters(OPERATIONS[function]):
            self._refuse(f"{name} with {', '.join(unknown)}=")
        return self._compute(OPERATIONS[function], *args, **kwargs)

    def __getattr__(self, name: str) -> NoReturn:
        self._refuse(f"the attribute {name!r}", NoSuchAttribute)

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        self._refuse("assignment to its elements")

    def _rebind(self, other: Any) -> Any:
        """``a += b`` then makes a new array, as it does a new number."""
        return NotImplemented

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _rebind
    __iand__ = __ior__ = __ixor__ = _rebind
