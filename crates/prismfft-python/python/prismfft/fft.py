"""The transforms of ``scipy.fft``, with its signatures, dtypes and exceptions.

A host array is transformed on the chosen device (see :func:`prismfft.set_device`) and gives a NumPy
array. A CuPy array, or a PyTorch tensor on a GPU, is transformed where it lies, on its library's
current stream, and gives an array of that library. ``x`` is never overwritten. ``workers`` is the
most threads that the CPU device uses; by default, large work takes every core.
"""

from typing import Literal

from numpy.typing import ArrayLike

from ._arguments import Axes, Integers, OneAxis
from ._arrays import Array
from ._transform import transform

__all__ = [
    "fft", "fft2", "fftn", "ifft", "ifft2", "ifftn",
    "rfft", "rfft2", "rfftn", "irfft", "irfft2", "irfftn",
    "hfft", "hfft2", "hfftn", "ihfft", "ihfft2", "ihfftn",
    "dct", "dctn", "idct", "idctn",
    "dst", "dstn", "idst", "idstn",
]  # fmt: skip

Norm = Literal["backward", "ortho", "forward"]


def fft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the 1-D discrete Fourier transform."""
    return transform("fft", x, OneAxis(n, axis), norm, workers, plan)


def fft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the 2-D discrete Fourier transform."""
    return transform("fft", x, Axes(s, axes), norm, workers, plan)


def fftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the N-D discrete Fourier transform."""
    return transform("fft", x, Axes(s, axes), norm, workers, plan)


def ifft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the 1-D inverse discrete Fourier transform."""
    return transform("ifft", x, OneAxis(n, axis), norm, workers, plan)


def ifft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the 2-D inverse discrete Fourier transform."""
    return transform("ifft", x, Axes(s, axes), norm, workers, plan)


def ifftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the N-D inverse discrete Fourier transform."""
    return transform("ifft", x, Axes(s, axes), norm, workers, plan)


def rfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the 1-D discrete Fourier transform of real data."""
    return transform("rfft", x, OneAxis(n, axis), norm, workers, plan)


def rfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the 2-D discrete Fourier transform of real data."""
    return transform("rfft", x, Axes(s, axes), norm, workers, plan)


def rfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the N-D discrete Fourier transform of real data."""
    return transform("rfft", x, Axes(s, axes), norm, workers, plan)


def irfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the inverse of :func:`rfft`."""
    return transform("irfft", x, OneAxis(n, axis), norm, workers, plan)


def irfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the inverse of :func:`rfft2`."""
    return transform("irfft", x, Axes(s, axes), norm, workers, plan)


def irfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the inverse of :func:`rfftn`."""
    return transform("irfft", x, Axes(s, axes), norm, workers, plan)


def hfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the 1-D discrete Fourier transform of Hermitian data, which is real."""
    return transform("hfft", x, OneAxis(n, axis), norm, workers, plan)


def hfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the 2-D discrete Fourier transform of Hermitian data, which is real."""
    return transform("hfft", x, Axes(s, axes), norm, workers, plan)


def hfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the N-D discrete Fourier transform of Hermitian data, which is real."""
    return transform("hfft", x, Axes(s, axes), norm, workers, plan)


def ihfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the inverse of :func:`hfft`."""
    return transform("ihfft", x, OneAxis(n, axis), norm, workers, plan)


def ihfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the inverse of :func:`hfft2`."""
    return transform("ihfft", x, Axes(s, axes), norm, workers, plan)


def ihfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """Compute the inverse of :func:`hfftn`."""
    return transform("ihfft", x, Axes(s, axes), norm, workers, plan)


def dct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """Compute the 1-D discrete cosine transform."""
    return transform("dct", x, OneAxis(n, axis), norm, workers, None, type, orthogonalize)


def dctn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    orthogonalize: bool | None = None,
) -> Array:
    """Compute the N-D discrete cosine transform."""
    return transform("dct", x, Axes(s, axes), norm, workers, None, type, orthogonalize)


def idct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """Compute the 1-D inverse discrete cosine transform."""
    return transform("idct", x, OneAxis(n, axis), norm, workers, None, type, orthogonalize)


def idctn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """Compute the N-D inverse discrete cosine transform."""
    return transform("idct", x, Axes(s, axes), norm, workers, None, type, orthogonalize)


def dst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """Compute the 1-D discrete sine transform."""
    return transform("dst", x, OneAxis(n, axis), norm, workers, None, type, orthogonalize)


def dstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """Compute the N-D discrete sine transform."""
    return transform("dst", x, Axes(s, axes), norm, workers, None, type, orthogonalize)


def idst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """Compute the 1-D inverse discrete sine transform."""
    return transform("idst", x, OneAxis(n, axis), norm, workers, None, type, orthogonalize)


def idstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """Compute the N-D inverse discrete sine transform."""
    return transform("idst", x, Axes(s, axes), norm, workers, None, type, orthogonalize)
