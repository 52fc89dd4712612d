"""``scipy.fft``, with its signatures, dtypes and exceptions.

A host array is transformed on the chosen device (see :func:`prismfft.set_device`), and any other
where it lies. The result is an array of the input's library. ``out`` takes it instead: that must be
of the same library, shape and dtype, and may be ``x``. Otherwise ``x`` is never overwritten.
``workers`` is the most threads that the CPU device uses; by default, large work takes every core.
"""

from typing import Literal

from numpy.typing import ArrayLike

from ._arguments import Integers, many, one
from ._frequencies import fftfreq, fftshift, ifftshift, next_fast_len, rfftfreq
from ._library import AnyArray
from ._transform import transform

__all__ = [
    "fft", "fft2", "fftn", "ifft", "ifft2", "ifftn",
    "rfft", "rfft2", "rfftn", "irfft", "irfft2", "irfftn",
    "hfft", "hfft2", "hfftn", "ihfft", "ihfft2", "ihfftn",
    "dct", "dctn", "idct", "idctn",
    "dst", "dstn", "idst", "idstn",
    "fftshift", "ifftshift", "fftfreq", "rfftfreq", "next_fast_len",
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
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 1-D discrete Fourier transform."""
    return transform("fft", x, one(n, axis), norm, workers, out, plan)


def fft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 2-D discrete Fourier transform."""
    return transform("fft", x, many(s, axes), norm, workers, out, plan)


def fftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the N-D discrete Fourier transform."""
    return transform("fft", x, many(s, axes), norm, workers, out, plan)


def ifft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 1-D inverse discrete Fourier transform."""
    return transform("ifft", x, one(n, axis), norm, workers, out, plan)


def ifft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 2-D inverse discrete Fourier transform."""
    return transform("ifft", x, many(s, axes), norm, workers, out, plan)


def ifftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the N-D inverse discrete Fourier transform."""
    return transform("ifft", x, many(s, axes), norm, workers, out, plan)


def rfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 1-D discrete Fourier transform of real data."""
    return transform("rfft", x, one(n, axis), norm, workers, out, plan)


def rfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 2-D discrete Fourier transform of real data."""
    return transform("rfft", x, many(s, axes), norm, workers, out, plan)


def rfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the N-D discrete Fourier transform of real data."""
    return transform("rfft", x, many(s, axes), norm, workers, out, plan)


def irfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the inverse of :func:`rfft`."""
    return transform("irfft", x, one(n, axis), norm, workers, out, plan)


def irfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the inverse of :func:`rfft2`."""
    return transform("irfft", x, many(s, axes), norm, workers, out, plan)


def irfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the inverse of :func:`rfftn`."""
    return transform("irfft", x, many(s, axes), norm, workers, out, plan)


def hfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 1-D discrete Fourier transform of Hermitian data, which is real."""
    return transform("hfft", x, one(n, axis), norm, workers, out, plan)


def hfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 2-D discrete Fourier transform of Hermitian data, which is real."""
    return transform("hfft", x, many(s, axes), norm, workers, out, plan)


def hfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the N-D discrete Fourier transform of Hermitian data, which is real."""
    return transform("hfft", x, many(s, axes), norm, workers, out, plan)


def ihfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the inverse of :func:`hfft`."""
    return transform("ihfft", x, one(n, axis), norm, workers, out, plan)


def ihfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the inverse of :func:`hfft2`."""
    return transform("ihfft", x, many(s, axes), norm, workers, out, plan)


def ihfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the inverse of :func:`hfftn`."""
    return transform("ihfft", x, many(s, axes), norm, workers, out, plan)


def dct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 1-D discrete cosine transform."""
    return transform("dct", x, one(n, axis), norm, workers, out, None, type, orthogonalize)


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
    out: AnyArray = None,
) -> AnyArray:
    """Compute the N-D discrete cosine transform."""
    return transform("dct", x, many(s, axes), norm, workers, out, None, type, orthogonalize)


def idct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 1-D inverse discrete cosine transform."""
    return transform("idct", x, one(n, axis), norm, workers, out, None, type, orthogonalize)


def idctn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the N-D inverse discrete cosine transform."""
    return transform("idct", x, many(s, axes), norm, workers, out, None, type, orthogonalize)


def dst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 1-D discrete sine transform."""
    return transform("dst", x, one(n, axis), norm, workers, out, None, type, orthogonalize)


def dstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the N-D discrete sine transform."""
    return transform("dst", x, many(s, axes), norm, workers, out, None, type, orthogonalize)


def idst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the 1-D inverse discrete sine transform."""
    return transform("idst", x, one(n, axis), norm, workers, out, None, type, orthogonalize)


def idstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: AnyArray = None,
) -> AnyArray:
    """Compute the N-D inverse discrete sine transform."""
    return transform("idst", x, many(s, axes), norm, workers, out, None, type, orthogonalize)
