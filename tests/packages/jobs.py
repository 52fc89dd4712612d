"""The main jobs of an installed wheel, and of the command on the path."""

import subprocess

import numpy as np

import prismfft
from prismfft import fft


@prismfft.fuse
def blur(image, lens):
    return fft.irfft2(fft.rfft2(image) * lens, s=image.shape)


image, kernel = np.random.default_rng(0).random((2, 48, 60), np.float32)
lens = np.fft.rfft2(kernel / kernel.sum())
blurred = blur(prismfft.asarray(image), prismfft.asarray(lens))
np.testing.assert_allclose(np.asarray(blurred), np.fft.irfft2(np.fft.rfft2(image) * lens), 1e-5)

np.save("image.npy", image)
subprocess.run(["prismfft", "run", "rfft", "image.npy", "-o", "spectrum.npy"], check=True)
np.testing.assert_allclose(np.load("spectrum.npy"), np.fft.rfft2(image), atol=1e-3)
