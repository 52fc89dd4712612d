"""The backend for ``scipy.fft``."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from . import fft
from ._call import NUMPY, runner_of
from ._library import UnsupportedArray
from ._traced import Traced

TRANSFORMS = {
    name: own for name in fft.__all__ if (own := getattr(fft, name)).__module__ == fft.__name__
}


class ScipyBackend:
    """What it does not take, such as long double, goes on to SciPy's next backend."""

    __ua_domain__ = "numpy.scipy.fft"

    def __ua_function__(
        self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        ours, x = TRANSFORMS.get(method.__name__), args[0] if args else kwargs.get("x")
        if not ours or kwargs.get("plan") is not None:
            return NotImplemented
        try:
            if type(x) is not np.ndarray and _must_keep_a_foreign_type(x):
                return _scipys_own(method, args, kwargs)
            return ours(*args, **kwargs)
        except UnsupportedArray:
            return NotImplemented


def _must_keep_a_foreign_type(x: Any) -> bool:
    """With this variable set, SciPy answers in the caller's array type, and we in NumPy's."""
    is_ours = isinstance(x, (np.ndarray, list, tuple, Traced)) or runner_of(x) is not NUMPY
    return not is_ours and bool(os.environ.get("SCIPY_ARRAY_API"))


def _scipys_own(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """``NotImplemented`` would not reach SciPy's backend once ours has replaced it globally."""
    import scipy.fft  # type: ignore[import-untyped]

    with scipy.fft.set_backend("scipy", only=True):
        return method(*args, **kwargs)


scipy_backend = ScipyBackend()
