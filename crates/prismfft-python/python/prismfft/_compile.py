"""``torch.compile``. It is imported by the first call that the compiler traces."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch

from . import _tree
from ._call import leading
from ._trace import FUNCTIONS


def call_in_graph(
    function: int,
    settings: tuple[Hashable, ...],
    arrays: Sequence[Any],
    numbers: Sequence[float],
    out: Any,
) -> Any:
    """The compiler reads this, and keeps a float variable only if it goes into a tensor."""
    tensors = [torch.as_tensor(x) for x in arrays]
    values = [torch.ones((), dtype=torch.float64, device="cpu") * number for number in numbers]
    return _call(function, settings, tensors, values, out)


@torch.compiler.allow_in_graph
def _call(function: int, settings: Any, tensors: Any, numbers: Any, out: Any) -> Any:
    """The compiler does not read this. It records the operators that a run of it calls."""
    job = FUNCTIONS[int(function)], _tree.mapped(settings, _fixed), 0
    runner, leader = leading(tensors)
    result = runner.call(job, tensors, leader, numbers, out, None)
    return _tree.mapped(
        result, lambda leaf: torch.tensor(leaf) if isinstance(leaf, np.ndarray) else leaf
    )


def _fixed(setting: Any) -> Any:
    """Kernels are made for fixed lengths, so a symbolic length is specialised to its value."""
    if isinstance(setting, torch.SymInt):
        return int(setting)
    return float(setting) if isinstance(setting, torch.SymFloat) else setting
