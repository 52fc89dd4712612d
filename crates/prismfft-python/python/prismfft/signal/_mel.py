"""Mel spectrograms, decibels and cepstral coefficients."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _native, _types, fft
from .._call import as_array, call
from .._library import AnyArray
from .._trace import Function
from .._traced import Traced
from .._ufuncs import decibels
from ._common import along, count
from ._stft import Framing, framing, last_axis, traced_stft

# librosa's.
DEFAULT_SAMPLE_RATE = 22050


class Bank(NamedTuple):
    """Triangular filters, in the terms of the Rust library."""

    sr: float
    n_fft: int
    n_mels: int
    fmin: float
    fmax: float
    htk: bool
    equal_areas: bool


# How a signal becomes a spectrogram unless it is one, the power of its magnitudes, and the bank.
Settings = tuple[Framing | None, float, tuple[Any, ...]]


def _settings(
    spectrogram: AnyArray,
    sr: float,
    norm: str | None,
    *,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    power: float = 2.0,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    **others: Any,
) -> Settings:
    if others:
        raise TypeError(f"a mel spectrogram takes no {', '.join(others)}")
    if norm not in ("slaney", None):
        raise ValueError(f'the norm of a mel bank must be "slaney" or None, not {norm!r}')
    own = framing(n_fft, hop_length, win_length, window, center, pad_mode)
    n_fft = own[0]
    if spectrogram is not None and n_fft // 2 + 1 != spectrogram.shape[-2]:
        n_fft = 2 * (spectrogram.shape[-2] - 1)
    highest = float(sr) / 2 if fmax is None else float(fmax)
    bank = float(sr), n_fft, count("n_mels", n_mels), float(fmin), highest, bool(htk), bool(norm)
    return own if spectrogram is None else None, float(power), bank


def _signal_or_spectrogram(y: ArrayLike | None, S: ArrayLike | None) -> AnyArray:
    if (y is None) == (S is None):
        raise TypeError("give either the signal y or the spectrogram S")
    data = as_array(S if y is None else y)
    if y is None and data.ndim < 2:
        raise ValueError(f"S has bins and frames, not the shape {tuple(data.shape)}")
    return data


def _traced_mel(x: Traced, own: Framing | None, power: float, bank: tuple[Any, ...]) -> Traced:
    if _types.is_complex(x._type):
        raise TypeError("a mel spectrogram takes a real signal, or real powers")
    powers = abs(traced_stft(x, own)) ** power if own else x
    return along(-2, _native.mel, powers, _types.real_of(_types.complex_of(x._type)), Bank(*bank))


def _traced_decibels(
    power: Traced, value: Traced, reduction: str | None, amin: float, top_db: float | None
) -> Traced:
    power = abs(power) if _types.is_complex(power._type) else power
    reference = getattr(power, reduction)() if reduction else abs(value)
    levels = decibels(power, amin) - decibels(reference, amin)
    result: Traced = levels if top_db is None else np.maximum(levels, levels.max() - top_db)
    return result


def _traced_mfcc(
    x: Traced, mel: Settings | None, n_mfcc: int, dct_type: int, norm: Any, lifter: float
) -> Traced:
    levels = power_to_db(_traced_mel(x, *mel)) if mel else x
    coefficients: Traced = fft.dct(levels, dct_type, axis=-2, norm=norm)[..., :n_mfcc, :]
    if lifter:
        numbers = 1 + np.arange(coefficients.shape[-2])[:, None]
        coefficients = coefficients * (1 + lifter / 2 * np.sin(np.pi * numbers / lifter))
    return coefficients


_MEL = Function(_traced_mel, variable_axis=last_axis)
_DECIBELS = Function(_traced_decibels, variable_axis=last_axis)
_DECIBELS_OVER_ARRAY = Function(_traced_decibels)
_MFCC = Function(_traced_mfcc, variable_axis=last_axis)


def melspectrogram(
    y: ArrayLike | None = None,
    *,
    sr: float = DEFAULT_SAMPLE_RATE,
    S: ArrayLike | None = None,
    norm: str | None = "slaney",
    **kwargs: Any,
) -> AnyArray:
    """As ``librosa.feature.melspectrogram``: from ``(..., samples)`` to ``(..., n_mels, frames)``.

    It takes ``n_fft``, ``hop_length``, ``win_length``, ``window``, ``center``, ``pad_mode``,
    ``power``, ``n_mels``, ``fmin``, ``fmax`` and ``htk``, with librosa's defaults.
    """
    data = _signal_or_spectrogram(y, S)
    if y is None and (unused := set(kwargs) - {"n_fft", "n_mels", "fmin", "fmax", "htk"}):
        raise TypeError(f"{', '.join(sorted(unused))} would have no effect on the spectrogram S")
    return call(_MEL, _settings(data if y is None else None, sr, norm, **kwargs), (data,))


def power_to_db(
    S: ArrayLike,
    *,
    ref: ArrayLike | Callable[[Any], Any] = 1.0,
    amin: float = 1e-10,
    top_db: float | None = 80.0,
) -> AnyArray:
    """As ``librosa.power_to_db``. ``ref`` is a number, an array or a function of the powers."""
    amin, top_db = float(amin), None if top_db is None else float(top_db)
    if not amin > 0 or not (top_db is None or top_db >= 0):
        raise ValueError(f"amin must be positive and top_db not negative, not {amin} and {top_db}")
    reduction = None
    if ref is np.max or ref is np.amax:
        # It joins the pipeline, and so works on tensors too.
        reduction, ref = "max", 1.0
    elif callable(ref):
        S = as_array(S)
        ref = ref(abs(S) if "complex" in str(S.dtype) else S)
    settings = reduction, amin, top_db
    if isinstance(ref, (int, float, np.integer, np.floating)):
        return call(_DECIBELS, settings, (S,), (float(ref),))
    return call(_DECIBELS_OVER_ARRAY, settings, (S, ref))


def mfcc(
    y: ArrayLike | None = None,
    *,
    sr: float = DEFAULT_SAMPLE_RATE,
    S: ArrayLike | None = None,
    n_mfcc: int = 20,
    dct_type: int = 2,
    norm: str | None = "ortho",
    lifter: float = 0,
    mel_norm: str | None = "slaney",
    **kwargs: Any,
) -> AnyArray:
    """As ``librosa.feature.mfcc``: from ``(..., samples)`` to ``(..., n_mfcc, frames)``.

    It also takes the arguments of :func:`melspectrogram`. ``S`` is a mel spectrogram in decibels.
    """
    data = _signal_or_spectrogram(y, S)
    changed = {"sr": sr != DEFAULT_SAMPLE_RATE, "mel_norm": mel_norm != "slaney"}
    given = [*kwargs, *(name for name, is_changed in changed.items() if is_changed)]
    if y is None and given:
        raise TypeError(f"{', '.join(sorted(given))} would have no effect on the spectrogram S")
    if not float(lifter) >= 0:
        raise ValueError(f"lifter cannot be {lifter}")
    mel = None if y is None else _settings(None, sr, mel_norm, **kwargs)
    settings = mel, count("n_mfcc", n_mfcc), count("dct_type", dct_type), norm, float(lifter)
    return call(_MFCC, settings, (data,))
