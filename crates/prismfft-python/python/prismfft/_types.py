"""The types of elements, by NumPy's names, and the type that arithmetic gives.

Python's numbers and a fused function's constants are *weak*: they take the precision of the arrays
that they meet. Their types are ``float`` and ``complex``.
"""

from typing import NamedTuple


class Type(NamedTuple):
    element: str
    """What the Rust library calls it."""
    itemsize: int
    precision: str | None
    """The real type of arithmetic on it, unless it takes that of the other operands."""


TYPES = {
    "bool": Type("u8", 1, None),
    "int8": Type("i8", 1, "float32"),
    "uint8": Type("u8", 1, "float32"),
    "int16": Type("i16", 2, "float32"),
    "uint16": Type("u16", 2, "float32"),
    "int32": Type("i32", 4, "float64"),
    "float16": Type("f16", 2, "float16"),
    "bfloat16": Type("bf16", 2, "bfloat16"),
    "float32": Type("f32", 4, "float32"),
    "float64": Type("f64", 8, "float64"),
    "complex64": Type("Complex<f32>", 8, "float32"),
    "complex128": Type("Complex<f64>", 16, "float64"),
}

# DLPack's code, bits and lanes for each.
_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
DLPACK = {name: (_CODES[name.rstrip("0123456789")], 8 * TYPES[name].itemsize, 1) for name in TYPES}


def is_weak(name: str) -> bool:
    return name not in TYPES


def is_complex(name: str) -> bool:
    return name.startswith("complex")


def is_inexact(name: str) -> bool:
    return "float" in name or is_complex(name)


def real_of(*names: str) -> str:
    """The type of a real result of arithmetic on these."""
    precisions = {TYPES[name].precision or "" for name in names if name in TYPES} - {""}
    if len(precisions) > 1:
        return "float64" if "float64" in precisions else "float32"
    return precisions.pop() if precisions else "float"


def complex_of(*names: str) -> str:
    return {"float": "complex", "float64": "complex128"}.get(real_of(*names), "complex64")


def arithmetic(*names: str) -> str:
    """The type of a sum or a product. Integers give floats, and so never wrap."""
    return complex_of(*names) if any(map(is_complex, names)) else real_of(*names)


def common(*names: str) -> str:
    """The type of a choice among these."""
    return names[0] if len(set(names)) == 1 else arithmetic(*names)


def transformed(name: str) -> str:
    """The real type in which SciPy transforms it."""
    if not is_inexact(name):
        return "float64"
    return "float" if is_weak(name) else real_of(name, "float32")
