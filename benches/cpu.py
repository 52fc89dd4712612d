"""Times the cpu device against scipy.fft and against each GPU, and checks every result.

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
HOST_LENGTHS = [2**power for power in range(18, 24)]
ROUNDS = 25


def milliseconds(calls: list[Callable[[], Any]]) -> list[float]:
    """The median of each. They take turns, so that a busy spell slows them all."""
    rounds = [[timeit.timeit(call, number=1) for call in calls] for _ in range(ROUNDS)]
    return [1e3 * float(seconds) for seconds in np.median(rounds, axis=0)]


def check(name: str, ours: Any, theirs: Any) -> None:
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    if error > 10 * np.finfo(theirs.dtype).eps:
        raise SystemExit(f"{name} is wrong by {error:.1e}")


def against_scipy() -> None:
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
            case = f"{name} {shape[0]}x{shape[1]} {real.__name__}"
            check(case, ours(), theirs())
            peer, one, every = milliseconds([theirs, functools.partial(ours, workers=1), ours])
            print(f"{case:<26}{peer:>8.2f}{one:>8.2f}{one / peer:>8.2f}{every:>11.2f}")


def against_gpus() -> None:
    """Shows the size of a host array from which a GPU repays the bus."""
    random = np.random.default_rng(0)
    arrays = [random.standard_normal((n // 1024, 1024), np.float32) for n in HOST_LENGTHS]
    gpus = [(device.name, device.name, None) for device in prismfft.devices() if device.is_gpu]
    print(f"{'rfft of rows of 1024, ms':<26}" + "".join(f"{n:>9}" for n in HOST_LENGTHS))
    for label, device, workers in [("one thread", "cpu", 1), ("all cores", "cpu", None), *gpus]:
        prismfft.set_device(device)
        times = []
        for x in arrays:
            call = functools.partial(prismfft.fft.rfft, x, workers=workers)
            check(f"{label} on {x.size} numbers", call(), scipy.fft.rfft(x))
            times += milliseconds([call])
        print(f"{label:<26}" + "".join(f"{time:>9.2f}" for time in times))


if __name__ == "__main__":
    against_scipy()
    against_gpus()
