"""Bringing data to a device."""

from typing import Any

import numpy as np

from . import _devices, _host, _layout, _monitor, _native, _types
from ._array import COPY, Array, empty, upload
from ._devices import CUDA, HOST, ROCM
from ._library import UnsupportedArray
from ._native import DeviceInfo
from ._trace import trace_of
from ._traced import Traced


def asarray(x: Any, dtype: Any = None, device: str | DeviceInfo | None = None) -> Array:
    """Copy data to a device, which by default is the chosen one.

    Integers of 64 bits and ``uint32`` become ``float64``. An :class:`Array` is returned as it is,
    and another library's array on a CUDA or ROCm device is copied within that device.
    """
    wanted = None if device is None else _devices.open_device(_devices.name_of(device))
    if not isinstance(x, (Array, Traced)):
        place = x.__dlpack_device__() if hasattr(x, "__dlpack_device__") else (HOST, 0)
        if place[0] not in (CUDA, ROCM):
            return upload(
                _numbers(x, dtype), wanted or _devices.open_device(_devices.chosen_name())
            )
        x = _from_dlpack(x)
    if wanted and isinstance(x, Array) and wanted is not x._device:
        raise ValueError(f"the array is on {x.device.name}: numpy.asarray brings it to the host")
    array: Array = x if dtype is None or np.dtype(dtype) == x.dtype else x.astype(dtype)
    return array


def _numbers(x: Any, dtype: Any) -> np.ndarray[Any, Any]:
    if isinstance(x, (list, tuple)) or not hasattr(x, "shape"):
        x = _host.as_numpy(x)
    if isinstance(x, np.ndarray) and x.dtype.kind not in "biufc":
        raise TypeError(f"an array of {x.dtype} holds no numbers")
    if dtype is not None and np.dtype(dtype).name not in _types.TYPES:
        raise TypeError(f"a pipeline has no {np.dtype(dtype)}, only {', '.join(_types.TYPES)}")
    return _host.from_host(x if dtype is None else np.asarray(x, dtype))


def _from_dlpack(x: Any) -> Array:
    capsule = x.__dlpack__()
    address, place, data_type, lengths, steps = _native.read_capsule(capsule)
    type = next((name for name in _host.NAMES.values() if _types.DLPACK[name] == data_type), None)
    if not type or address % _types.TYPES[type].itemsize:
        raise UnsupportedArray("this array is misaligned, or of a type that prismfft.Array lacks")
    device, shape = _devices.hip_device(place), tuple(lengths)
    result = empty(_layout.output(type, shape), device)
    if result.size:
        layout = _layout.on_device(type, shape, tuple(steps) or None, address)
        plan, _ = trace_of((COPY, (), 0), (layout,), 0).plan(device)
        # The null stream is ordered with neither the producer's streams nor our own.
        device.native.wait_for_all_streams()
        plan.enqueue([address], [result._memory.export()], [], (0, 0), 0)
        device.native.wait_for_all_streams()
        _monitor.note("run", device)
    return result
