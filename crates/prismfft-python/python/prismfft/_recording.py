"""A user's function runs once for each shape, and what it did is replayed after that.

Its gradient, another layout and ``vmap`` each need a trace of their own. Were the function run
again for them, a random mask or a changed global would make them those of another function.
"""

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from . import _tree
from ._traced import ESCAPED, Traced


class Slot(int):
    """The number of a traced value, in the order in which they came."""


class Recording:
    def __init__(self) -> None:
        self._steps: list[tuple[Callable[..., Any], _tree.Skeleton]] = []

    def record(self, body: Callable[..., Any], values: Sequence[Traced], rest: Any) -> Any:
        """Runs the body on its traced values and the rest of its arguments."""
        self._slots = {id(value): Slot(number) for number, value in enumerate(values)}
        # They must live, or another value could get one's id.
        self._values = list(values)
        tape = values[0]._tape
        tape.recorder = self._add
        try:
            result = body(*values, *rest)
        finally:
            tape.recorder = None
        self._result = _tree.flatten(result, self._to_slot)
        del self._slots, self._values
        return result

    def _to_slot(self, leaf: Any) -> Any:
        if not isinstance(leaf, Traced):
            return leaf.copy() if isinstance(leaf, np.ndarray) else leaf
        if id(leaf) not in self._slots:
            raise TypeError(ESCAPED)
        return self._slots[id(leaf)]

    def _add(self, operation: Callable[..., Any], arguments: Any, result: Any) -> None:
        self._steps.append((operation, _tree.flatten(arguments, self._to_slot)))
        for value in _traced_in(result):
            self._slots[id(value)] = Slot(len(self._values))
            self._values.append(value)

    def replay(self, given: Sequence[Traced]) -> Any:
        values = list(given)

        def from_slot(leaf: Any) -> Any:
            return values[leaf] if isinstance(leaf, Slot) else leaf

        for operation, arguments in self._steps:
            args, kwargs = _tree.rebuild(arguments, from_slot)
            values += _traced_in(operation(*args, **kwargs))
        return _tree.rebuild(self._result, from_slot)


def _traced_in(result: Any) -> list[Traced]:
    return [leaf for leaf in _tree.leaves(result) if isinstance(leaf, Traced)]


def recorded(body: Callable[..., Any]) -> Callable[..., Any]:
    """The same body. A recording lasts as long as any trace that came from it."""
    recordings: weakref.WeakValueDictionary[Hashable, Recording] = weakref.WeakValueDictionary()

    def run(*operands: Any) -> Any:
        values = [each for each in operands if isinstance(each, Traced)]
        rest = operands[len(values) :]
        if not values:
            return body(*rest)
        key = tuple([(value._type, value.shape) for value in values]), rest
        if recording := recordings.get(key):
            result = recording.replay(values)
        else:
            recording = Recording()
            result = recording.record(body, values, rest)
            recordings[key] = recording
        values[0]._tape.recordings.append(recording)
        return result

    return run
