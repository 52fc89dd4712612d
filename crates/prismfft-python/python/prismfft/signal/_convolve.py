"""Convolution and correlation through the FFT."""

import operator
from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from .. import _types, fft
from .._call import call
from .._functions import broadcast_to, flip
from .._library import AnyArray
from .._operand import Axes, axis_list
from .._trace import Function
from .._traced import Traced
from .._transform import inexact

MODES = ("full", "same", "valid")


def _kept(mode: str, first: int, second: int, is_convolved: bool) -> range:
    """The points of the full result that a mode keeps along one axis."""
    full = first + second - 1 if is_convolved else max(first, second)
    points = {"same": first, "valid": abs(first - second) + 1 if is_convolved else full}.get(
        mode, full
    )
    return range((full - points) // 2, (full - points) // 2 + points)


def _traced(x: Traced, y: Traced, mode: str, listed: Any, correlates: bool) -> Any:
    if x.ndim != y.ndim:
        raise ValueError(f"the shapes {x.shape} and {y.shape} must have the same rank")
    x, y = inexact(x), inexact(flip(y).conj() if correlates else y)
    type = _types.arithmetic(x._type, y._type, _types.transformed(x._type))
    if not (x.size and y.size):
        return broadcast_to(x._tape.lift(0).astype(x.dtype), 0)
    # Along an axis where one of the two has a single point, a convolution is a product.
    axes = [axis for axis in axis_list(listed, x.ndim) if 1 not in (x.shape[axis], y.shape[axis])]
    pairs = list(zip(x.shape, y.shape, strict=True))
    if any(a != b and 1 not in (a, b) for axis, (a, b) in enumerate(pairs) if axis not in axes):
        raise ValueError(
            f"the shapes {x.shape} and {y.shape} differ along an axis that is not listed"
        )
    differences = [
        x.shape[axis] - y.shape[axis] for axis in (range(x.ndim) if correlates else axes)
    ] or [0]
    if mode == "valid" and min(differences) < 0 < max(differences):
        raise ValueError(
            'for "valid", one array must be at least as large as the other along each axis'
        )

    kept = [_kept(mode, *pair, axis in axes) for axis, pair in enumerate(pairs)]
    for axis in range(x.ndim):
        if axis not in axes and y.shape[axis] > 1:
            y = y._sliced(axis, kept[axis])
    if not axes:
        result: Traced = x * y
        return result._with(result._node, type)
    # The circular convolution may be shorter than the full one, as long as the aliased points lie
    # before the kept ones.
    least = [max(sum(pairs[axis]) - 1 - kept[axis].start, kept[axis].stop) for axis in axes]
    is_real = not _types.is_complex(type)
    lengths = [
        fft.next_fast_len(n, is_real and axis == axes[-1])
        for axis, n in zip(axes, least, strict=True)
    ]
    forward, inverse = (fft.rfftn, fft.irfftn) if is_real else (_complex_fftn, fft.ifftn)
    result = inverse(forward(x, lengths, axes) * forward(y, lengths, axes), lengths, axes)
    for axis in axes:
        result = result._sliced(axis, kept[axis])
    return result


def _complex_fftn(x: Any, lengths: Any, axes: Any) -> Any:
    """Of real data too, so that no half is mirrored."""
    return fft.fftn(x + 0j if not _types.is_complex(x._type) else x, lengths, axes)


_CONVOLVE = Function(_traced)


def _checked(mode: str) -> str:
    if mode not in MODES:
        raise ValueError(f"mode must be one of {MODES}, not {mode!r}")
    return mode


def fftconvolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Axes = None) -> AnyArray:
    """As ``scipy.signal.fftconvolve``."""
    listed = (
        None
        if axes is None
        else tuple(map(operator.index, axes if isinstance(axes, Iterable) else [axes]))
    )
    if listed == ():
        raise ValueError("axes cannot be empty")
    return call(_CONVOLVE, (_checked(mode), listed, False), (in1, in2))


def correlate(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> AnyArray:
    """As ``scipy.signal.correlate``, always through the FFT. Integers give ``float64``."""
    if method not in ("auto", "fft"):
        raise ValueError(f'method must be "auto" or "fft" here, not {method!r}')
    return call(_CONVOLVE, (_checked(mode), None, True), (in1, in2))
