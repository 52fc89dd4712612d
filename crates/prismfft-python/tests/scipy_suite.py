"""Runs SciPy's own tests with prismfft as the only backend, on the device PRISMFFT_DEVICE.

    python scipy_suite.py [--sample N] [--no-extensive] [pytest's options, such as -n 16]

This file is also the pytest plugin that does it.
"""

import os
import random
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.fft

import prismfft

FILES = ["test_basic.py", "test_real_transforms.py"]


class CountingBackend:
    __ua_domain__ = prismfft.scipy_backend.__ua_domain__
    calls = 0

    def __ua_function__(self, *call):
        self.calls += 1
        return prismfft.scipy_backend.__ua_function__(*call)


def pytest_addoption(parser):
    parser.addoption("--sample", type=int, help="run only this many, the same ones each time")
    parser.addoption("--no-extensive", action="store_true", help="omit test_identity_extensive")


def pytest_collection_modifyitems(config, items):
    # test_multiprocess wants exact zeros, and its children would not have the backend.
    omitted = ["longdouble", "test_multiprocess"]
    omitted += ["test_identity_extensive"] * config.getoption("no_extensive")
    kept = [item for item in items if not any(word in item.name for word in omitted)]
    if count := config.getoption("sample"):
        kept = random.Random(1).sample(kept, count)
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


@pytest.fixture(autouse=True)
def seeded_and_on_prismfft():
    backend = CountingBackend()
    np.random.seed(1)
    scipy.fft.set_global_backend(backend, only=True)
    yield
    assert backend.calls > 0, "this test did not reach prismfft"


if __name__ == "__main__":
    # The tests are installed with SciPy, and nothing should be written beside them.
    tests = Path(scipy.fft.__file__).parent / "tests"
    options = ["-q", "-p", "scipy_suite", "-p", "no:cacheprovider", "-c", os.devnull]
    print("SciPy", scipy.__version__, "on", prismfft.get_device(), flush=True)
    sys.exit(pytest.main([*options, *sys.argv[1:], *(str(tests / name) for name in FILES)]))
