"""What is done to a whole signal by way of its spectrum."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native, _types
from .._call import as_array, call
from .._functions import fit
from .._library import AnyArray
from .._operand import one_axis
from .._trace import Function
from .._traced import Traced
from .._transform import inexact
from ._common import Window, along, count, optional_count, weights_of, window_setting

Pair = tuple[float, float]


def _traced_czt(x: Traced, m: int | None, w: Pair | None, a: Pair, axis: int) -> Traced:
    x, points = inexact(x), m or x.shape[one_axis(axis, x.ndim)]
    return along(axis, _native.czt, x, _types.complex_of(x._type), points, w, a)


def _traced_zoom(x: Traced, band: Pair, m: int | None, endpoint: bool, axis: int) -> Traced:
    x, points = inexact(x), m or x.shape[one_axis(axis, x.ndim)]
    return along(axis, _native.zoom_fft, x, _types.complex_of(x._type), band, points, endpoint)


def _traced_hilbert(x: Traced, points: int | None, axis: int) -> Traced:
    x = inexact(fit(x, one_axis(axis, x.ndim), points) if points else x)
    return along(axis, _native.hilbert, x, _types.complex_of(x._type))


def _traced_resample(x: Traced, num: int, window: Window | None, axis: int) -> Traced:
    x, weights = inexact(x), None
    if window is not None:
        weights = weights_of(window, x.shape[one_axis(axis, x.ndim)])
        weights = weights if isinstance(window, bytes) else np.fft.fftshift(weights).tolist()
    type = _types.arithmetic(x._type, _types.transformed(x._type))
    return along(axis, _native.resample, x, type, num, weights)


_CZT = Function(_traced_czt, is_linear=True)
_ZOOM = Function(_traced_zoom, is_linear=True)
_HILBERT = Function(_traced_hilbert, is_linear=True)
_RESAMPLE = Function(_traced_resample, is_linear=True)


def _parts(z: complex) -> Pair:
    return complex(z).real, complex(z).imag


def czt(
    x: ArrayLike,
    m: int | None = None,
    w: complex | None = None,
    a: complex = 1 + 0j,
    *,
    axis: int = -1,
) -> AnyArray:
    """As ``scipy.signal.czt``, in the precision of ``x``.

    A ``w`` so far off the unit circle that less than four digits would be left is refused.
    """
    spiral = None if w is None else _parts(w), _parts(a)
    return call(_CZT, (optional_count("m", m), *spiral, operator.index(axis)), (x,))


def zoom_fft(
    x: ArrayLike,
    fn: Any,
    m: int | None = None,
    *,
    fs: float = 2,
    endpoint: bool = False,
    axis: int = -1,
) -> AnyArray:
    """As ``scipy.signal.zoom_fft``, in the precision of ``x``."""
    ends = (
        fn
        if isinstance(fn, (tuple, list))
        else np.ravel(fn).tolist()
        if isinstance(fn, np.ndarray)
        else [fn]
    )
    if len(ends) not in (1, 2) or not float(fs) > 0:
        raise ValueError(f"fn must be one or two frequencies and fs positive, not {fn} and {fs}")
    # A single frequency is the upper end of a band from 0.
    lower = float(ends[0]) if len(ends) == 2 else 0.0
    band = lower / float(fs), float(ends[-1]) / float(fs)
    return call(_ZOOM, (band, optional_count("m", m), bool(endpoint), operator.index(axis)), (x,))


def hilbert(x: ArrayLike, N: int | None = None, axis: int = -1) -> AnyArray:
    """The analytic signal, as ``scipy.signal.hilbert``."""
    return call(_HILBERT, (optional_count("N", N), operator.index(axis)), (x,))


def resample(
    x: ArrayLike, num: int, t: Any = None, axis: int = 0, window: Any = None, domain: str = "time"
) -> AnyArray:
    """As ``scipy.signal.resample``, of a signal in time. The new times are a NumPy array."""
    if domain != "time":
        raise ValueError(f'domain must be "time" here, not {domain!r}')
    signal, num = as_array(x), count("num", num)
    samples = signal.shape[one_axis(axis, signal.ndim)]
    weights = window(np.fft.fftfreq(samples)) if callable(window) else window
    setting = None if weights is None else window_setting(weights)
    resampled = call(_RESAMPLE, (num, setting, operator.index(axis)), (signal,))
    if t is None:
        return resampled
    return resampled, float(t[0]) + (float(t[1]) - float(t[0])) * samples / num * np.arange(num)
