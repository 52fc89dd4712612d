"""Where the elements of an array lie. Strides count elements, and may be negative."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ._types import TYPES, is_complex

Shape = tuple[int, ...]

# An array's type, shape, strides unless it is packed, and the elements by which its lowest one lies
# past an aligned address. Every call makes one for each input, so it is a plain tuple.
Layout = tuple[str, Shape, Shape | None, int]

# Kernels load real numbers in pairs, and at least whole words.
ALIGNMENTS = {
    name: max(4, own.itemsize * (1 if is_complex(name) else 2)) for name, own in TYPES.items()
}
LARGEST_ALIGNMENT = max(ALIGNMENTS.values())


class Stored(NamedTuple):
    """An input as the Rust library takes it, with no negative stride."""

    element: str
    shape: Shape
    strides: Shape
    offset: int


class Output(NamedTuple):
    """An array that a run writes. It has no gaps, but its axes may lie in any order."""

    type: str
    shape: Shape
    strides: Shape
    is_packed: bool


def packed_strides(shape: Sequence[int]) -> Shape:
    return tuple(math.prod(max(n, 1) for n in shape[axis + 1 :]) for axis in range(len(shape)))


def is_packed(shape: Shape, strides: Shape) -> bool:
    expected = packed_strides(shape)
    return all(n == 1 or a == b for n, a, b in zip(shape, strides, expected, strict=True))


def output(type: str, shape: Shape, strides: Shape | None = None) -> Output:
    strides = strides or packed_strides(shape)
    return Output(type, shape, strides, is_packed(shape, strides))


def strides_of(layout: Layout) -> Shape:
    _, shape, strides, _ = layout
    return strides or packed_strides(shape)


def extent(layout: Layout) -> range:
    """The elements from the lowest to the highest, counted from the first."""
    shape = layout[1]
    reaches = [(n - 1) * stride for n, stride in zip(shape, strides_of(layout), strict=True)]
    lowest, highest = sum(min(each, 0) for each in reaches), sum(max(each, 0) for each in reaches)
    return range(0) if 0 in shape else range(lowest, highest + 1)


def on_device(type: str, shape: Shape, strides: Shape | None, address: int) -> Layout:
    """The layout of an array whose first element lies at this address."""
    itemsize = TYPES[type].itemsize
    if strides and min(strides) < 0:
        address += extent((type, shape, strides, 0)).start * itemsize
    return type, shape, strides, address % ALIGNMENTS[type] // itemsize


def stored(layout: Layout) -> tuple[Stored, int]:
    """The same memory with positive strides, and the bytes from the aligned address at which that
    layout starts to the array's own first element."""
    type, shape, _, offset = layout
    element, itemsize, _ = TYPES[type]
    lowest, strides = extent(layout).start, tuple(map(abs, strides_of(layout)))
    return Stored(element, tuple(shape), strides, offset), (offset - lowest) * itemsize


def memory_order(shape: Shape, strides: Shape) -> list[int]:
    """The axes from the outermost in. Those along which nothing moves stay where they are."""
    moving = [axis for axis, n in enumerate(shape) if n > 1 and strides[axis]]
    by_stride = iter(sorted(moving, key=lambda axis: -abs(strides[axis])))
    return [next(by_stride) if axis in moving else axis for axis in range(len(shape))]


def is_sparse(layout: Layout) -> bool:
    """Whether more than half of the memory that it spans is gaps."""
    return len(extent(layout)) > 2 * math.prod(layout[1])
