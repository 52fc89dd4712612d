"""``numpy.fft`` on our arrays and on traced values is ``prismfft.fft``."""

from typing import Any

import numpy as np

from . import fft
from ._operand import DIRECT


def _with_numpys_names(name: str) -> Any:
    """NumPy calls the data ``a``, and takes ``out`` where SciPy takes ``overwrite_x``."""

    def function(a: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(fft, name)(
            a, *args[:3], **dict(zip(["out"], args[3:], strict=False)), **kwargs
        )

    return function


DIRECT |= {
    getattr(np.fft, name): _with_numpys_names(name) if "shift" not in name else getattr(fft, name)
    for name in fft.__all__
    if hasattr(np.fft, name) and "freq" not in name
}
