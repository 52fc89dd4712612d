"""FFTs, and whole jobs around them, on any GPU.

:mod:`prismfft.fft` has the functions of ``scipy.fft``, and :mod:`prismfft.signal` some of librosa
and ``scipy.signal``. They take NumPy and CuPy arrays, PyTorch tensors, and the arrays that
:func:`asarray` keeps on a device. :func:`fuse` compiles a function of those as one pipeline.
"""

from . import _functions, _numpy_fft, _ufuncs, fft, signal  # noqa: F401 (they fill tables)
from ._array import Array
from ._asarray import asarray
from ._devices import get_device, set_device
from ._fuse import FusedPlan, fuse
from ._monitor import Event, monitor
from ._native import VERSION, DeviceError, DeviceInfo, devices
from ._scipy import scipy_backend
from ._trace import clear_cache

__version__ = VERSION
del VERSION

__all__ = [
    "Array",
    "DeviceError",
    "DeviceInfo",
    "Event",
    "FusedPlan",
    "asarray",
    "clear_cache",
    "devices",
    "fft",
    "fuse",
    "get_device",
    "monitor",
    "scipy_backend",
    "set_device",
    "signal",
]
