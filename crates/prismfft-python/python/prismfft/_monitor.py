"""Seeing where work runs, and what crosses the bus."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from ._devices import Device


class Event(NamedTuple):
    """One thing that a device was asked to do."""

    what: Literal["upload", "run", "download"]
    device: str
    """The device's name."""
    nbytes: int
    """The bytes that crossed the bus, or 0 for a run."""


# The lists that are being filled, by their identity.
logs: dict[int, list[Event]] = {}


@contextmanager
def monitor() -> Iterator[list[Event]]:
    """Collect the runs, uploads and downloads of all threads, in a list of :class:`Event`."""
    events: list[Event] = []
    logs[id(events)] = events
    try:
        yield events
    finally:
        del logs[id(events)]


def note(what: Literal["upload", "run", "download"], device: Device, nbytes: int = 0) -> None:
    """Logs an event. The CPU device has runs only, since nothing is copied for it."""
    if what == "run" or (nbytes and not device.is_cpu):
        for events in list(logs.values()):
            events.append(Event(what, device.info.name, nbytes))
