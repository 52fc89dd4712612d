"""Spectral densities by Welch's method."""

import operator
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _native, _types
from .._call import as_array, call
from .._functions import moveaxis
from .._library import AnyArray
from .._operand import one_axis
from .._trace import Function
from .._traced import Traced
from ._common import built, given_weights, in_order, optional_count, weights_of, window_setting

# SciPy's length of a segment.
DEFAULT_NPERSEG = 256


class Segments(NamedTuple):
    """In the terms of the Rust library."""

    fs: float
    window: list[float]
    noverlap: int
    nfft: int
    detrend: str
    scaling: str
    two_sided: bool


def _traced(*operands: Any) -> tuple[Any, Traced]:
    *signals, (fs, window, nperseg, noverlap, nfft, detrend, one_sided, scaling, axis) = operands
    signals = [moveaxis(x, axis, -1) for x in signals]
    types = [x._type for x in signals]
    nperseg = nperseg or len(given_weights(window) or ())
    nfft, two_sided = nfft or nperseg, not one_sided or any(map(_types.is_complex, types))
    noverlap = nperseg // 2 if noverlap is None else noverlap
    segments = Segments(
        fs, weights_of(window, nperseg), noverlap, nfft, detrend, scaling, two_sided
    )

    # The pipeline's batch axes come first, so the two need the same rank.
    rank = max(x.ndim for x in signals)
    first, *others = (x[(None,) * (rank - x.ndim)] for x in signals)
    type = _types.complex_of(*types)
    second = in_order(others[0]) if others else None
    density = built(
        _native.welch, first, type if others else _types.real_of(type), segments, second
    )
    frequencies = (np.fft.fftfreq if two_sided else np.fft.rfftfreq)(nfft, 1 / fs)
    return frequencies, moveaxis(density, -1, axis)


_WELCH = Function(_traced, variable_axis=lambda settings: settings[-1])


def _estimate(
    signals: tuple[Any, ...],
    fs: float,
    window: Any,
    counts: tuple[int | None, int | None, int | None],
    detrend: Any,
    return_onesided: bool,
    scaling: str,
    axis: int,
    average: str,
) -> tuple[Any, AnyArray]:
    if average != "mean":
        raise ValueError(f'average must be "mean" here, not {average!r}')
    if detrend not in ("constant", "linear", False):
        raise ValueError(f'detrend must be "constant", "linear" or False here, not {detrend!r}')
    signals = tuple(map(as_array, signals))
    setting, nperseg = window_setting(window), optional_count("nperseg", counts[0])
    if isinstance(setting, tuple) and given_weights(setting) is None:
        samples = max([x.shape[one_axis(axis, x.ndim)] for x in signals])
        if (nperseg := nperseg or DEFAULT_NPERSEG) > samples > 0:
            message = f"nperseg is {nperseg}, so the whole signal of {samples} is used"
            warnings.warn(message, stacklevel=3)
            nperseg = samples
    settings = (
        float(fs),
        setting,
        nperseg,
        optional_count("noverlap", counts[1], 0),
        optional_count("nfft", counts[2]),
        detrend or "none",
        bool(return_onesided),
        scaling,
        operator.index(axis),
    )
    result: tuple[Any, AnyArray] = call(_WELCH, (settings,), signals)
    return result


def welch(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Any, AnyArray]:
    """As ``scipy.signal.welch``, with no median. The frequencies are a NumPy array."""
    counts = nperseg, noverlap, nfft
    return _estimate((x,), fs, window, counts, detrend, return_onesided, scaling, axis, average)


def csd(
    x: ArrayLike,
    y: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Any, AnyArray]:
    """As ``scipy.signal.csd``, with no median. The frequencies are a NumPy array."""
    signals, counts = (x,) if y is x else (x, y), (nperseg, noverlap, nfft)
    return _estimate(signals, fs, window, counts, detrend, return_onesided, scaling, axis, average)
