"""What all the functions of ``prismfft.fft`` do: fit the input to a plan, and run that."""

import operator
from typing import Any

from . import _symmetry
from ._arguments import Axes, Lengths, OneAxis, check_no_plan, norm_name, thread_count
from ._arrays import Array, Library, is_out_of_memory, library_of
from ._devices import Description
from ._native import clear_cache

# hfft is irfft of the conjugate, and ihfft the conjugate of rfft, with the directions exchanged.
HERMITIAN = {"hfft": "irfft", "ihfft": "rfft"}
OPPOSITE_NORM = {"backward": "forward", "ortho": "ortho", "forward": "backward"}

# What gives the first half of each complex transform, if the data is real.
REAL_HALF = {"fft": "rfft", "ifft": "ihfft"}

TRIG_KINDS = ("dct", "idct", "dst", "idst")


def transform(
    name: str,
    x: Any,
    extent: OneAxis | Axes,
    norm: str | None,
    workers: int | None,
    plan: object = None,
    trig_type: int = 0,
    orthogonalize: bool | None = None,
) -> Array:
    check_no_plan(plan)
    arguments = name, x, extent, norm_name(norm), trig_type, orthogonalize, thread_count(workers)
    try:
        return _attempt(*arguments)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
    # Only here has the exception let go of the first attempt's arrays.
    clear_cache()
    return _attempt(*arguments)


def _attempt(
    name: str,
    x: Any,
    extent: OneAxis | Axes,
    norm: str,
    trig_type: int,
    orthogonalize: bool | None,
    threads: int | None,
) -> Array:
    kind = HERMITIAN.get(name, name)
    library = library_of(x, threads)
    is_complex, _ = library.number_type()
    if is_complex and kind == "rfft":
        raise TypeError(f"{name} needs real data, but x is complex")
    lengths = extent.lengths(tuple(library.x.shape), from_half_spectrum=kind == "irfft")
    if not lengths:
        if kind in ("rfft", "irfft"):
            raise ValueError("at least 1 axis must be transformed")
        return x
    if kind in TRIG_KINDS:
        trig_type = _checked_type(kind, trig_type, min(lengths.values()))
    if name in REAL_HALF and not is_complex:
        return library.on_its_device(lambda: _of_real(library, name, lengths, norm))
    return library.on_its_device(
        lambda: _compute(library, name, lengths, norm, trig_type, orthogonalize)
    )


def _of_real(library: Library, name: str, lengths: Lengths, norm: str) -> Array:
    # The innermost axis is the quickest to halve.
    lengths = dict(sorted(lengths.items()))
    half = _compute(library, REAL_HALF[name], lengths, norm)
    shape = tuple(lengths.get(axis, n) for axis, n in enumerate(half.shape))
    _, double = library.number_type()
    whole = library.empty(shape, "complex128" if double else "complex64")
    if 0 not in shape:
        _symmetry.complete(library, half, whole, list(lengths))
    return whole


def _compute(
    library: Library,
    name: str,
    lengths: Lengths,
    norm: str,
    trig_type: int = 0,
    orthogonalize: bool | None = None,
) -> Array:
    kind = HERMITIAN.get(name, name)
    is_complex, double = library.number_type()
    shape = tuple(lengths.get(axis, n) for axis, n in enumerate(library.x.shape))
    real_axis = list(lengths)[-1]
    half = tuple(n // 2 + 1 if axis == real_axis else n for axis, n in enumerate(shape))
    real, complex_ = ("float64", "complex128") if double else ("float32", "complex64")
    if kind == "rfft":
        before, after = (shape, real), (half, complex_)
    elif kind == "irfft":
        before, after = (half, complex_), (shape, real)
    else:
        before = after = (shape, real if kind in TRIG_KINDS and not is_complex else complex_)

    description = Description(
        kind,
        trig_type,
        # A DCT or DST treats real and imaginary parts as two items of the batch.
        (*shape, 2) if kind in TRIG_KINDS and is_complex else shape,
        tuple(lengths),
        double,
        OPPOSITE_NORM[norm] if name in HERMITIAN else norm,
        norm == "ortho" if orthogonalize is None else bool(orthogonalize),
    )
    result = library.empty(*after)
    if 0 in shape:
        return result
    source = _fitted(library, *before)
    library.run(description, library.conjugate(source) if name == "hfft" else source, result)
    return library.conjugate(result, out=result) if name == "ihfft" else result


def _checked_type(kind: str, trig_type: int, shortest: int) -> int:
    trig_type = operator.index(trig_type)
    if not 1 <= trig_type <= 4:
        raise ValueError(f"the type of a {kind} must be 1, 2, 3 or 4, not {trig_type}")
    if kind.endswith("dct") and trig_type == 1 and shortest == 1:
        raise RuntimeError("a DCT of type 1 needs at least 2 points")
    return trig_type


def _fitted(library: Library, shape: tuple[int, ...], dtype: str) -> Array:
    """The input, cropped or padded with zeros.

    It is always packed, so that every layout takes the same plan and gives the same bits.
    """
    kept = tuple(slice(min(pair)) for pair in zip(library.x.shape, shape, strict=True))
    cropped = library.x[kept]
    if tuple(cropped.shape) == shape:
        return library.packed(cropped, dtype)
    padded = library.empty(shape, dtype)
    padded[...] = 0
    padded[kept] = cropped
    return padded
