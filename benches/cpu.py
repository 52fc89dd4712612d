"""Times the cpu device against scipy.fft, in turns, and checks every result.

It needs the Python package, built for release: ``pip install crates/prismfft-python scipy``.
"""

import functools
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft

import prismfft

CASES = [
    ("rfft", (3000, 400)),
    ("rfft2", (1024, 1024)),
    ("dctn", (512, 512)),
    ("fft2", (1024, 1024)),
]
ROUNDS = 25


def milliseconds(calls: list[Callable[[], Any]]) -> list[float]:
    """The median of each. They take turns, so that a busy spell slows them all."""
    rounds = [[timeit.timeit(call, number=1) for call in calls] for _ in range(ROUNDS)]
    return [1e3 * float(seconds) for seconds in np.median(rounds, axis=0)]


def main() -> None:
    prismfft.set_device("cpu")
    random = np.random.default_rng(0)
    print(f"{'milliseconds':<26}{'SciPy':>8}{'ours':>8}{'ratio':>8}{'all cores':>11}")
    for name, shape in CASES:
        for real in (np.float32, np.float64):
            x = random.standard_normal(shape).astype(real)
            if name == "fft2":
                x = x + 1j * x[::-1]
            theirs, ours = (
                functools.partial(getattr(own, name), x) for own in (scipy.fft, prismfft.fft)
            )
            error = np.linalg.norm(ours() - theirs()) / np.linalg.norm(theirs())
            if error > 10 * np.finfo(real).eps:
                raise SystemExit(f"{name} of {x.dtype} is wrong by {error:.1e}")
            peer, one, every = milliseconds([theirs, functools.partial(ours, workers=1), ours])
            case = f"{name} {shape[0]}x{shape[1]} {real.__name__}"
            print(f"{case:<26}{peer:>8.2f}{one:>8.2f}{one / peer:>8.2f}{every:>11.2f}")


if __name__ == "__main__":
    main()
