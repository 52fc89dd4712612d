"""The chosen device, and the devices that are open."""

import itertools
import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from . import _native
from ._native import DeviceError, DeviceInfo

# Under `auto`, host arrays with fewer elements go to the CPU. See docs/performance.md.
LEAST_GPU_POINTS = 1 << 19

# Values of DLPack's DLDeviceType.
HOST, CUDA, CUDA_PINNED, ROCM, ROCM_PINNED = 1, 2, 3, 10, 11

T = TypeVar("T")


class Device:
    """An open device. There is one for each name, so that its arrays can be used together."""

    def __init__(self, native: _native.Device) -> None:
        self.native, self.info = native, native.info
        self.is_cpu = self.info.name == "cpu"
        native.finish_at_exit()


# The name of the chosen device, once that has been needed.
chosen: str | None = None
_opening = threading.RLock()
_memo: dict[Hashable, Any] = {}


def _once(key: Hashable, make: Callable[[], T]) -> T:
    """Makes the value for a key once, even if several threads ask at the same time."""
    if key not in _memo:
        with _opening:
            if key not in _memo:
                _memo[key] = make()
    made: T = _memo[key]
    return made


def _open(name: str) -> Device:
    native = _native.Device(name)
    # If `auto` settled for the CPU, its own description says why.
    _memo["info", name] = native.info
    return _once(("opened", native.info.name), lambda: Device(native))


def open_device(name: str) -> Device:
    return _memo.get(name) or _once(name, lambda: _open(name))


def name_of(device: str | DeviceInfo | None) -> str:
    if isinstance(device, DeviceInfo):
        return device.name
    if not isinstance(device, str | None):
        raise TypeError(f"a device is a name or an entry of prismfft.devices(), not {device!r}")
    return device or os.environ.get("PRISMFFT_DEVICE") or "auto"


def chosen_name() -> str:
    global chosen
    chosen = chosen or name_of(None)
    return chosen


def for_host_arrays(points: int, threads: int | None, *, is_double: bool = False) -> Device:
    """Where host arrays go, if the largest has so many elements."""
    name = chosen or chosen_name()
    if name == "auto" and (
        points < LEAST_GPU_POINTS or (is_double and not open_device(name).info.has_f64)
    ):
        name = "cpu"
    return with_threads(open_device(name), threads)


def with_threads(device: Device, threads: int | None) -> Device:
    if threads is None or not device.is_cpu:
        return device
    return _once(("threads", threads), lambda: Device(device.native.with_threads(threads)))


def hip_device(place: tuple[int, int]) -> Device:
    """The device that DLPack knows by this type and ordinal."""
    return _memo.get(place) or _once(
        place, lambda: open_device(_native.Device.hip_name(place[0] == ROCM, place[1]))
    )


def dlpack_place(device: Device) -> tuple[int, int] | None:
    """DLPack's type and ordinal for a ``hip`` device."""

    def find() -> tuple[int, int] | None:
        for kind in ROCM, CUDA:
            for ordinal in itertools.count():
                try:
                    if _native.Device.hip_name(kind == ROCM, ordinal) == device.info.name:
                        return kind, ordinal
                except DeviceError:
                    break
        return None

    return _once(("place", device), find) if device.info.name.startswith("hip") else None


def set_device(name: str | DeviceInfo | None) -> DeviceInfo:
    """Open the device on which all threads transform host arrays from now on.

    ``name`` is ``auto``, ``cpu``, ``wgpu[:N]``, ``hip[:N]``, ``interpreter`` or an entry of
    :func:`devices`. ``None`` returns to the default: the environment variable ``PRISMFFT_DEVICE``,
    or else ``auto``. If the device does not open, the choice stays as it was.
    """
    global chosen
    info = _info_of(name_of(name))
    chosen = name_of(name)
    return info


def get_device() -> DeviceInfo:
    """Return the chosen device, opening it if need be."""
    return _info_of(chosen_name())


def _info_of(name: str) -> DeviceInfo:
    open_device(name)
    info: DeviceInfo = _memo["info", name]
    return info


def _forget_after_fork() -> None:
    global _opening
    _opening = threading.RLock()
    _memo.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)
