"""NumPy's functions of single elements, on traced values."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _types
from ._operand import OPERATIONS, implements
from ._traced import NUMBERS, Traced, cast, exact, pointwise, type_of
from ._types import TYPES, arithmetic, common, complex_of, is_complex, real_of


def _apply(name: str, result: Callable[..., str], *operands: Any) -> Traced:
    return pointwise(name, operands, result(*map(type_of, operands)))


def _apply_to_reals(name: str, result: Callable[..., str], *operands: Any) -> Traced:
    if any(is_complex(type_of(operand)) for operand in operands):
        raise TypeError("complex numbers have no order: take the real part or the magnitude")
    return _apply(name, result, *operands)


def _compare(name: str, result: Callable[..., str], *operands: Any) -> Traced:
    """As in NumPy, a weak number is first rounded as the array is."""
    types = [type_of(operand) for operand in operands]
    if any(_types.is_inexact(type) and not _types.is_weak(type) for type in types):
        lift = next(each for each in operands if isinstance(each, Traced))._lifted
        operands = tuple(
            cast(lift(operand), arithmetic(type, real_of(*types)))
            if _types.is_weak(type)
            else operand
            for operand, type in zip(operands, types, strict=True)
        )
    return (_apply if name in ("equal", "not_equal") else _apply_to_reals)(name, result, *operands)


def _bool(*types: str) -> str:
    return "bool"


def _are_bool(*operands: Any) -> bool:
    return all(type_of(operand) == "bool" for operand in operands)


OPERATIONS |= {
    ufunc: functools.partial(apply, name, result)
    for ufunc, apply, name, result in [
        (np.negative, _apply, "negate", arithmetic),
        (np.subtract, _apply, "subtract", arithmetic),
        (np.divide, _apply, "divide", arithmetic),
        (np.sqrt, _apply, "sqrt", arithmetic),
        (np.exp, _apply, "exp", arithmetic),
        (np.log, _apply, "log", arithmetic),
        (np.sin, _apply, "sin", arithmetic),
        (np.cos, _apply, "cos", arithmetic),
        (np.equal, _compare, "equal", _bool),
        (np.not_equal, _compare, "not_equal", _bool),
        (np.minimum, _apply_to_reals, "min", common),
        (np.maximum, _apply_to_reals, "max", common),
        (np.less, _compare, "less", _bool),
        (np.less_equal, _compare, "less_equal", _bool),
    ]
}

OPERATIONS |= {
    np.positive: lambda x: x,
    np.greater: lambda x, y: np.less(y, x),
    np.greater_equal: lambda x, y: np.less_equal(y, x),
    np.reciprocal: lambda x: 1.0 / x,
    np.log2: lambda x: np.log(x) * (1 / math.log(2)),
    np.log10: lambda x: np.log(x) * (1 / math.log(10)),
    np.exp2: lambda x: 2.0**x,
    np.hypot: lambda x, y: abs(join(x, y)),
    np.arctan2: lambda y, x: _apply("arg", real_of, join(x, y)),
    np.logical_not: lambda x: x == 0,
    np.logical_and: lambda x, y: np.minimum(x != 0, y != 0),
    np.logical_or: lambda x, y: np.maximum(x != 0, y != 0),
    np.logical_xor: lambda x, y: (x != 0) != (y != 0),
}


def _on_bools(logical: np.ufunc, *operands: Any) -> Any:
    if not _are_bool(*operands):
        raise TypeError("the operators & | ^ ~ take only arrays of bool here")
    return logical(*operands)


OPERATIONS |= {
    bitwise: functools.partial(_on_bools, logical)
    for bitwise, logical in [
        (np.invert, np.logical_not),
        (np.bitwise_and, np.logical_and),
        (np.bitwise_or, np.logical_or),
        (np.bitwise_xor, np.logical_xor),
    ]
}


@implements(np.add)
def add(x: Any, y: Any) -> Any:
    return np.logical_or(x, y) if _are_bool(x, y) else _apply("add", arithmetic, x, y)


@implements(np.multiply)
def multiply(x: Any, y: Any) -> Any:
    return np.logical_and(x, y) if _are_bool(x, y) else _apply("multiply", arithmetic, x, y)


@implements(np.conjugate)
def conjugate(x: Traced) -> Traced:
    return _apply("conj", arithmetic, x) if is_complex(x._type) else x


@implements(np.real)
def real(x: Traced) -> Traced:
    return _apply("re", real_of, x) if is_complex(x._type) else x


@implements(np.imag)
def imag(x: Traced) -> Traced:
    return _apply("im", real_of if is_complex(x._type) else common, x)


def join(re: Any, im: Any) -> Traced:
    """The complex numbers with these parts."""
    return _apply_to_reals("complex", complex_of, re, im)


@implements(np.absolute, np.fabs)
def absolute(x: Traced) -> Traced:
    magnitude = _apply("abs", real_of, x)
    magnitude._magnitude_of = x
    return magnitude


@implements(np.angle)
def angle(z: Traced, deg: bool = False) -> Traced:
    radians = _apply("arg", real_of, z)
    return radians * math.degrees(1) if deg else radians


@implements(np.square)
def square(x: Traced) -> Traced:
    if x._magnitude_of is None:
        return _apply("multiply", arithmetic, x, x)
    return _apply("squared_abs", real_of, x._magnitude_of)


@implements(np.power)
def power(x: Any, y: Any) -> Traced:
    is_square = isinstance(y, NUMBERS) and y == 2 and not np.iscomplexobj(y)
    return square(x) if is_square else _apply("pow", arithmetic, x, y)


@implements(np.where)
def where(condition: Any, x: Any = None, y: Any = None, /) -> Traced:
    if x is None or y is None:
        raise TypeError("numpy.where needs both alternatives here: a pipeline lists no indices")
    return pointwise("select", [condition, x, y], common(type_of(x), type_of(y)))


@implements(np.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for bound, limit in [
        (a_min, np.maximum),
        (min, np.maximum),
        (a_max, np.minimum),
        (max, np.minimum),
    ]:
        a = a if bound is None else limit(a, bound)
    return a


@implements(np.rint, np.round, np.around)
def rint(x: Traced, decimals: int = 0) -> Any:
    if decimals or is_complex(x._type):
        raise TypeError("only real numbers are rounded here, and only to whole ones")
    if not _types.is_inexact(x._type):
        return x

    def nearest(part: Traced) -> Traced:
        return part._with(cast(part, "int32")._node)

    # A pipeline rounds only by a cast to int32. So x is rounded in two parts that each fit one: its
    # multiples of 2**24, and the rest. From 2**52 on, every float is whole already.
    high = nearest(x * 2.0**-24) * 2.0**24
    return where(abs(x) < 2.0**52, high + nearest(x - high), x)


@implements(np.floor)
def floor(x: Traced) -> Traced:
    return where(rint(x) > x, rint(x) - 1, rint(x))


@implements(np.ceil)
def ceil(x: Traced) -> Any:
    return -floor(-x)


@implements(np.trunc)
def trunc(x: Traced) -> Traced:
    return where(x < 0, ceil(x), floor(x))


@implements("astype")
def astype(x: Traced, type: str) -> Any:
    if type not in TYPES:
        raise TypeError(f"a pipeline has no {type}, only {', '.join(TYPES)}")
    if type == "bool":
        return x != 0
    if is_complex(x._type) and not is_complex(type):
        raise TypeError(f"{type} would drop the imaginary part: take .real or abs() first")
    if type == x._type:
        return x
    # NumPy truncates on the way to an integer, and a pipeline's cast rounds to nearest.
    truncates = _types.is_inexact(x._type) and not _types.is_inexact(type)
    return cast(trunc(x) if truncates else x, type)


def decibels(x: Traced, least: float) -> Traced:
    """``10 log10(max(x, least))``."""
    x = exact(x)
    return x._with(x._tape.pipeline.decibels(x._node, 10 * math.log10(least)), real_of(x._type))
