"""Reading arguments, and calling the Rust library's builders."""

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from .. import _native
from .._call import is_compiling
from .._functions import moveaxis
from .._traced import Traced, exact

# A window as a setting: a name and its parameters, or its numbers, which are quickest as bytes.
Window = tuple[Any, ...] | bytes

WINDOW_ALIASES = {"hanning": "hann", "rectangular": "boxcar", "rect": "boxcar", "ones": "boxcar"}


def count(name: str, value: SupportsIndex, least: int = 1) -> int:
    number = operator.index(value)
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def optional_count(name: str, value: SupportsIndex | None, least: int = 1) -> int | None:
    return None if value is None else count(name, value, least)


def window_setting(window: Any) -> Window:
    """As for ``scipy.signal.get_window``, a number is the β of Kaiser's."""
    if isinstance(window, str):
        return (window,)
    if isinstance(window, (int, float)):
        return "kaiser", float(window)
    if isinstance(window, tuple) and window and isinstance(window[0], str):
        return window[0], *map(float, window[1:])
    if not isinstance(window, (np.ndarray, list, tuple)) and not getattr(window, "is_cpu", False):
        raise TypeError(f"a window is a name or numbers on the host, not a {type(window).__name__}")
    if is_compiling():
        # Its graphs cannot hold bytes.
        return tuple(map(float, window if isinstance(window, (list, tuple)) else window.tolist()))
    weights = np.asarray(window)
    if weights.ndim != 1 or weights.dtype.kind not in "biuf":
        raise ValueError("a window must be one line of real numbers")
    return weights.astype(float).tobytes()


def given_weights(window: Window) -> list[float] | None:
    if isinstance(window, bytes):
        return list(np.frombuffer(window))
    return None if window and isinstance(window[0], str) else list(window)


def weights_of(window: Window, points: int) -> list[float]:
    if (weights := given_weights(window)) is not None:
        if len(weights) != points:
            raise ValueError(f"the window has {len(weights)} points, but must have {points}")
        return weights
    assert isinstance(window, tuple)
    name = window[0].removesuffix("_periodic").removesuffix("_symmetric")
    is_periodic = not window[0].endswith("_symmetric")
    return _native.window(WINDOW_ALIASES.get(name, name), window[1:], points, is_periodic)


def in_order(x: Traced) -> int:
    """Its node, with the axes where the builders expect them."""
    if not x.ndim:
        raise ValueError("a signal needs at least one axis")
    return exact(x)._node_in(range(x.ndim))


def built(builder: Callable[..., int], x: Traced, type: str, *arguments: Any) -> Traced:
    """What a builder makes of the last axes."""
    node = builder(x._tape.pipeline, in_order(x), *arguments)
    return Traced(x._tape, node, type, is_transformed=True)


def along(axis: int, builder: Callable[..., int], x: Traced, type: str, *arguments: Any) -> Traced:
    """What a builder makes of any one axis."""
    return moveaxis(built(builder, moveaxis(x, axis, -1), type, *arguments), -1, axis)
