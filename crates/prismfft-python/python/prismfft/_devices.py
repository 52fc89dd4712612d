"""The chosen device, and the devices that are open."""

import functools
import os
import threading
from typing import NamedTuple

from ._native import Device, DeviceInfo


class Description(NamedTuple):
    """A transform of packed arrays, in the terms of the Rust library."""

    kind: str
    trig_type: int
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    double: bool
    norm: str
    orthogonalize: bool


_chosen: str | None = None
_opening = threading.Lock()
_open = functools.cache(Device)
# Plans are cached by the handle that made them.
_with_threads = functools.cache(Device.with_threads)


def open_device(name: str | None) -> Device:
    with _opening:
        return _open(name or os.environ.get("PRISMFFT_DEVICE") or "auto")


def chosen_device(threads: int | None = None) -> Device:
    device = open_device(_chosen)
    return device if threads is None else _with_threads(device, threads)


def set_device(name: str | DeviceInfo | None) -> DeviceInfo:
    """Open the device on which all threads transform host arrays from now on.

    ``name`` is ``auto``, ``cpu``, ``wgpu[:N]``, ``hip[:N]``, ``interpreter`` or an entry of
    :func:`devices`. ``None`` returns to the default: the environment variable ``PRISMFFT_DEVICE``,
    or else ``auto``. If the device does not open, the choice stays as it was.
    """
    global _chosen
    if isinstance(name, DeviceInfo):
        name = name.name
    if not isinstance(name, str | None):
        raise TypeError(f"a device is a name or an entry of prismfft.devices(), not {name!r}")
    device = open_device(name)
    _chosen = name
    return device.info


def get_device() -> DeviceInfo:
    """Return the device on which host arrays are transformed, opening it if need be."""
    return chosen_device().info


def _forget_the_parents() -> None:
    global _opening
    _opening = threading.Lock()
    _open.cache_clear()
    _with_threads.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents)
