"""What the tests share. `scripts/test-python` builds the extension and runs them."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import prismfft


@pytest.fixture(autouse=True)
def on_the_interpreter():
    prismfft.set_device("interpreter")


@pytest.fixture
def run_python():
    """Runs a program in a process of its own, and returns what it printed."""

    def run(program, status=0, **variables):
        command = [sys.executable, "-c", textwrap.dedent(program)]
        options = {"cwd": Path(__file__).parent, "env": os.environ | variables, "timeout": 300}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def standin():
    """The environment in which prismfft finds the stand-in for ROCm and CUDA."""
    return dict.fromkeys(["ROCM_PATH", "CUDA_PATH"], os.environ["PRISMFFT_HIP_STANDIN"])


def manual_sample(number, page="docs/python.md"):
    manual = (Path(__file__).parents[3] / page).read_text()
    return manual.split("```python")[1 + number].split("```")[0]
