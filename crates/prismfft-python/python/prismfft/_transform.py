"""What all the transforms of ``prismfft.fft`` do."""

import operator
from typing import Any, NamedTuple

from . import _layout, _native, _types
from ._arguments import Extent, lengths_of, norm_name, thread_count
from ._call import call
from ._layout import Layout, Output, Shape, Stored
from ._library import AnyArray
from ._native import Description
from ._trace import Function
from ._traced import Traced, cast
from ._types import TYPES, is_complex

# hfft(x) is irfft(conj(x)), and ihfft(x) is conj(rfft(x)), each with the opposite norm.
OPPOSITE_KIND = {"hfft": "irfft", "ihfft": "rfft"}
OPPOSITE_NORM = {"backward": "forward", "ortho": "ortho", "forward": "backward"}

# A complex transform of real data is computed as this half spectrum, and then mirrored.
REAL_HALF = {"fft": "rfft", "ifft": "ihfft"}

TRIG_KINDS = ("dct", "idct", "dst", "idst")


class Fourier(NamedTuple):
    """A transform in the terms of the Rust library."""

    kind: str
    trig_type: int
    axes: Shape
    lengths: Shape
    norm: str
    orthogonalize: bool
    conjugates_input: bool
    conjugates_output: bool
    mirrors: bool


def transform(
    name: str,
    x: Any,
    extent: Extent,
    norm: str | None,
    workers: int | None,
    out: AnyArray,
    plan: object = None,
    trig_type: int = 0,
    orthogonalize: bool | None = None,
) -> AnyArray:
    if plan is not None:
        raise NotImplementedError("prismfft caches its own plans, and takes none")
    norm = "backward" if norm is None else norm_name(norm)
    is_orthogonal = norm == "ortho" if orthogonalize is None else bool(orthogonalize)
    settings = name, extent, norm, operator.index(trig_type), is_orthogonal
    return call(
        TRANSFORM, settings, (x,), (), out, None if workers is None else thread_count(workers)
    )


def _fourier(
    type: str,
    shape: Shape,
    name: str,
    extent: Extent,
    norm: str,
    trig_type: int,
    orthogonalize: bool,
) -> Fourier:
    kind = OPPOSITE_KIND.get(name, name)
    if is_complex(type) and kind == "rfft":
        raise TypeError(f"{name} needs real data, but x is complex")
    lengths = lengths_of(extent, shape, from_half_spectrum=kind == "irfft")
    if not lengths and kind in ("rfft", "irfft"):
        raise ValueError("at least 1 axis must be transformed")
    if lengths and kind in TRIG_KINDS and not 1 <= trig_type <= 4:
        raise ValueError(f"the type of a {kind} must be 1, 2, 3 or 4, not {trig_type}")
    if kind.endswith("dct") and trig_type == 1 and 1 in lengths.values():
        raise RuntimeError("a DCT of type 1 needs at least 2 points")
    mirrors = name in REAL_HALF and not is_complex(type)
    if mirrors:
        # The innermost axis is the quickest to halve.
        name, lengths = REAL_HALF[name], dict(sorted(lengths.items()))
    return Fourier(
        OPPOSITE_KIND.get(name, name),
        trig_type,
        tuple(lengths),
        tuple(lengths.values()),
        OPPOSITE_NORM[norm] if name in OPPOSITE_KIND else norm,
        orthogonalize,
        conjugates_input=name == "hfft",
        conjugates_output=name == "ihfft",
        mirrors=mirrors,
    )


def _result_type(fourier: Fourier, type: str) -> str:
    is_real = fourier.kind == "irfft" or (fourier.kind in TRIG_KINDS and not is_complex(type))
    return (_types.real_of if is_real else _types.complex_of)(_types.transformed(type))


def inexact(x: Traced) -> Traced:
    """As in SciPy, integers become f64."""
    return x if _types.is_inexact(x._type) else cast(x, "float64")


def _traced(x: Traced, *settings: Any) -> Traced:
    fourier = _fourier(x._type, x.shape, *settings)
    if not fourier.axes:
        return x
    node = x._tape.pipeline.transform(
        inexact(x)._node, fourier._replace(axes=tuple(x._node_axes(fourier.axes)))
    )
    return Traced(x._tape, node, _result_type(fourier, x._type), x._order, is_transformed=True)


def _described(layout: Layout, depth: int, *settings: Any) -> tuple[Description, Output] | None:
    """By itself, a transform can follow a tuning result and share the kernels of its class."""
    type, shape, _, _ = layout
    fourier = _fourier(type, tuple(shape[depth:]), *settings)
    fourier = fourier._replace(axes=tuple(depth + axis for axis in fourier.axes))
    is_readable = type != "bool" and (is_complex(type) or fourier.kind != "irfft")
    if not (fourier.axes and is_readable) or 0 in shape or min(_layout.strides_of(layout)) < 0:
        return None
    result = dict(enumerate(shape)) | dict(zip(fourier.axes, fourier.lengths, strict=True))
    if fourier.kind == "rfft" and not fourier.mirrors:
        result[fourier.axes[-1]] = fourier.lengths[-1] // 2 + 1
    stored, _ = _layout.stored(layout)
    if fourier.kind in TRIG_KINDS and is_complex(type):
        # The real and the imaginary part are two items of the batch.
        element, strides = (
            TYPES[_types.real_of(type)].element,
            [2 * step for step in stored.strides],
        )
        stored = Stored(element, (*shape, 2), (*strides, 1), 0)
    description = _native.describe(fourier, stored, _types.transformed(type) == "float64")
    return description, _layout.output(_result_type(fourier, type), tuple(result.values()))


TRANSFORM = Function(_traced, is_linear=True, describe=_described)
