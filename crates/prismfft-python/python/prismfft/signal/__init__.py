"""Sound and radio, with the arguments and the result shapes of librosa and ``scipy.signal``.

Each function takes any array that :mod:`prismfft.fft` takes, gives one of the same library, and
works inside :func:`prismfft.fuse`. An argument that it cannot honour is refused.
"""

from ._convolve import correlate, fftconvolve
from ._mel import melspectrogram, mfcc, power_to_db
from ._spectra import czt, hilbert, resample, zoom_fft
from ._stft import istft, stft
from ._welch import csd, welch

__all__ = [
    "correlate",
    "csd",
    "czt",
    "fftconvolve",
    "hilbert",
    "istft",
    "melspectrogram",
    "mfcc",
    "power_to_db",
    "resample",
    "stft",
    "welch",
    "zoom_fft",
]
