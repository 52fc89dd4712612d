"""The backend for ``scipy.fft``."""

from collections.abc import Callable
from typing import Any

from . import fft
from ._arrays import UnsupportedArray


class ScipyBackend:
    """What it does not take, such as long double, goes on to SciPy's next backend."""

    __ua_domain__ = "numpy.scipy.fft"

    def __ua_function__(
        self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if method.__name__ not in fft.__all__ or kwargs.get("plan") is not None:
            return NotImplemented
        try:
            return getattr(fft, method.__name__)(*args, **kwargs)
        except UnsupportedArray:
            return NotImplemented


scipy_backend = ScipyBackend()
