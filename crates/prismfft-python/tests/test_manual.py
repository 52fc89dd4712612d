"""The samples of the manual, and the example."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from conftest import manual_sample
from PIL import Image

EXAMPLE = Path(__file__).parents[3] / "examples/deconvolve.py"


def test_the_job_on_a_device(run_python):
    printed = run_python(manual_sample(0) + "print(sharp.mean())", PRISMFFT_DEVICE="wgpu")
    assert printed.count("pass ") == 5
    assert float(printed.split()[-1]) == pytest.approx(1, abs=1e-3)


def test_the_readme(run_python):
    afterwards = """
spectrum = prismfft.asarray(np.ones((512, 257), np.complex64))
print(blur.plan(image, spectrum).passes, np.asarray(blurred).mean().round(4))
"""
    printed = run_python(manual_sample(0, "README.md") + afterwards, PRISMFFT_DEVICE="wgpu")
    assert printed == "3 1.0\n"


def test_scipy_librosa_and_dask(run_python):
    afterwards = """
print(scipy.fft.fft(np.ones(2, np.clongdouble)).real, round(blurred[9, 9]), spectra[99, 0].real)
with prismfft.monitor() as events:
    librosa.stft(frames[0], n_fft=64)
print(events[0].device)

doubled = prismfft.fuse(lambda x: 2 * x)
if __name__ == "__main__":
    blocks = dask.array.ones(4, chunks=2).map_blocks(doubled)
    print(blocks.compute(scheduler="processes", num_workers=1))
"""
    printed = run_python(manual_sample(2) + afterwards, PRISMFFT_DEVICE="cpu")
    assert printed == "[2. 0.] 25 400.0\ncpu\n[2. 2. 2. 2.]\n"


def deconvolve(*arguments):
    options = {
        "env": os.environ | {"PRISMFFT_DEVICE": "wgpu"},
        "capture_output": True,
        "text": True,
    }
    return subprocess.run([sys.executable, EXAMPLE, *arguments], **options)


def test_the_example_sharpens_a_photograph(tmp_path):
    assert deconvolve(tmp_path / "both.png").stdout.endswith("uploads: 2\nruns: 51\ndownloads: 1\n")
    blurred, sharp = np.hsplit(np.asarray(Image.open(tmp_path / "both.png"), float), 2)
    before, after = (np.linalg.norm(each - skimage.data.camera()) for each in (blurred, sharp))
    assert after < 0.6 * before


def test_the_example_keeps_its_input(tmp_path):
    photo = tmp_path / "photo.png"
    Image.fromarray(skimage.data.camera()).save(photo)
    assert "would replace" in deconvolve(photo, "--photo", photo).stderr
    assert "cannot identify" in deconvolve(tmp_path / "out.png", "--photo", EXAMPLE).stderr
    assert np.array_equal(Image.open(photo), skimage.data.camera())
