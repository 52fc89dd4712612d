"""The short-time Fourier transform and its inverse."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _native, _types
from .._call import as_array, call
from .._functions import swapaxes
from .._library import AnyArray
from .._trace import Function
from .._traced import Traced
from ._common import Window, built, count, optional_count, weights_of, window_setting

# The length of a frame, the hop, the window's length, the window, and any padding that centres it.
Framing = tuple[int, int, int, Window, str | None]


class Frames(NamedTuple):
    """The same, in the terms of the Rust library."""

    n_fft: int
    hop: int
    window: list[float]
    padding: str | None


def framing(
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: Any,
    center: bool,
    pad_mode: str,
) -> Framing:
    n_fft = count("n_fft", n_fft)
    points = optional_count("win_length", win_length) or n_fft
    hop = count("hop_length", points // 4 if hop_length is None else hop_length)
    if not isinstance(pad_mode, str):
        raise TypeError(f"pad_mode must be a name, not {pad_mode!r}")
    setting = window_setting(window(points) if callable(window) else window)
    return n_fft, hop, points, setting, pad_mode if center else None


def _frames(own: Framing) -> Frames:
    n_fft, hop, points, window, padding = own
    return Frames(n_fft, hop, weights_of(window, points), padding)


def _type_name(dtype: DTypeLike | None, kind: str) -> str | None:
    if dtype is not None and np.dtype(dtype).kind != kind:
        raise TypeError(f"the result cannot be {np.dtype(dtype)}")
    return None if dtype is None else np.dtype(dtype).name


def _widened(x: Traced, type: str | None) -> Traced:
    """A result in f64 is computed in f64."""
    is_double = type in ("float64", "complex128")
    return x.astype(_types.arithmetic(x._type, "float64")) if is_double else x


def traced_stft(y: Traced, own: Framing, type: str | None = None) -> Traced:
    y = _widened(y, type)
    bins = built(_native.stft, y, _types.complex_of(y._type), _frames(own))
    return swapaxes(bins.astype(type) if type else bins, -1, -2)


def _traced_istft(bins: Traced, own: Framing, length: int | None, type: str | None) -> Traced:
    bins = swapaxes(_widened(bins, type), -1, -2)
    is_one_sided = bins.shape[-1] == own[0] // 2 + 1
    own_type = (_types.real_of if is_one_sided else _types.complex_of)(
        _types.complex_of(bins._type)
    )
    y = built(_native.istft, bins, own_type, _frames(own), length)
    return y.astype(type) if type else y


def last_axis(*settings: Any) -> int:
    return -1


_STFT = Function(traced_stft, is_linear=True, variable_axis=last_axis)
_ISTFT = Function(_traced_istft, is_linear=True, variable_axis=last_axis)


def stft(
    y: ArrayLike,
    *,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    dtype: DTypeLike | None = None,
    pad_mode: str = "constant",
    out: AnyArray = None,
) -> AnyArray:
    """As ``librosa.stft``: from ``(..., samples)`` to ``(..., bins, frames)``.

    A complex signal gets all ``n_fft`` bins. ``pad_mode`` is ``constant``, ``reflect``, ``edge`` or
    ``wrap``.
    """
    own = framing(n_fft, hop_length, win_length, window, center, pad_mode)
    return call(_STFT, (own, _type_name(dtype, "c")), (y,), (), out)


def istft(
    stft_matrix: ArrayLike,
    *,
    hop_length: int | None = None,
    win_length: int | None = None,
    n_fft: int | None = None,
    window: Any = "hann",
    center: bool = True,
    dtype: DTypeLike | None = None,
    length: int | None = None,
    out: AnyArray = None,
) -> AnyArray:
    """As ``librosa.istft``: from ``(..., bins, frames)`` to ``(..., samples)``.

    With ``n_fft`` bins the signal is complex. A window and hop that leave a gap are refused.
    """
    bins = as_array(stft_matrix)
    if bins.ndim < 2:
        raise ValueError(f"an STFT has bins and frames, not the shape {tuple(bins.shape)}")
    n_fft = 2 * (bins.shape[-2] - 1) if n_fft is None else n_fft
    own = framing(n_fft, hop_length, win_length, window, center, "constant")
    settings = own, optional_count("length", length), _type_name(dtype, "f")
    return call(_ISTFT, settings, (bins,), (), out)
