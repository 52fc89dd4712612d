"""``numpy.fft`` on our arrays and on traced values is ``prismfft.fft``."""

from typing import Any

import numpy as np

from . import fft
from ._operand import DIRECT


def _with_numpys_names(name: str) -> Any:
    """NumPy calls the data ``a``, and takes ``out`` where SciPy takes ``overwrite_x``."""

    def function(a: Any, *args: Any, **kwargs: Any) -> Any:
        # Both go on with the lengths, the axes and the norm.
        shared, rest = args[:3], args[3:]
        out = {"out": rest[0]} if rest else {}
        return getattr(fft, name)(a, *shared, **out, **kwargs)

    return function


DIRECT |= {
    getattr(np.fft, name): _with_numpys_names(name) if "shift" not in name else getattr(fft, name)
    for name in fft.__all__
    if hasattr(np.fft, name) and "freq" not in name
}
