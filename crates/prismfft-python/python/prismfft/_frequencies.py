"""The helpers of ``prismfft.fft``."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import as_array
from ._library import AnyArray
from ._operand import Axes, axis_list
from ._traced import Traced


def fftshift(x: ArrayLike, axes: Axes = None) -> AnyArray:
    """Move the frequency 0 to the middle of these axes, or of all."""
    return _rolled(as_array(x), axes, 1)


def ifftshift(x: ArrayLike, axes: Axes = None) -> AnyArray:
    """Undo :func:`fftshift`."""
    return _rolled(as_array(x), axes, -1)


def _rolled(x: AnyArray, axes: Axes, sign: int) -> AnyArray:
    """Each library moves its own elements, whatever their type."""
    listed = axis_list(axes, x.ndim)
    shifts = [sign * (x.shape[axis] // 2) for axis in listed]
    if not listed:
        return x
    return x.roll(shifts, listed) if hasattr(x, "roll") else np.roll(x, shifts, listed)


def fftfreq(n: int, d: Any = 1.0) -> AnyArray:
    """The frequencies of an ``fft`` of ``n`` samples that are ``d`` apart, as a NumPy array.

    In a fused function, ``d`` may be a parameter.
    """
    return np.fft.fftfreq(n) / d if isinstance(d, Traced) else np.fft.fftfreq(n, d)


def rfftfreq(n: int, d: Any = 1.0) -> AnyArray:
    """The same for an ``rfft``."""
    return np.fft.rfftfreq(n) / d if isinstance(d, Traced) else np.fft.rfftfreq(n, d)


def next_fast_len(target: int, real: bool = False) -> int:
    """The smallest product of 2, 3, 5 and 7 from ``target`` up. For real data it is even, or 1."""
    target = operator.index(target)
    if target < 0:
        raise ValueError(f"the target {target} is negative")
    if target < 2:
        return target
    return 2 * _native.next_fast_len((target + 1) // 2) if real else _native.next_fast_len(target)
