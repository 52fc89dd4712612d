"""Arguments and results in nested tuples, lists and dictionaries."""

from collections.abc import Callable
from typing import Any

# A container's kind, its keys and its children; or else "leaf" and what stands for one.
Skeleton = tuple[Any, ...]


def class_name(value: Any) -> str:
    """It tells apart what compares equal, such as 1, ``True`` and the members of an ``IntEnum``."""
    return f"{type(value).__module__}.{type(value).__name__}"


def flatten(tree: Any, leaf: Callable[[Any], Any]) -> Skeleton:
    """The skeleton of a tree, with what ``leaf`` returns for each leaf. It can be a key."""
    if isinstance(tree, dict):
        keys = tuple([(key, class_name(key)) for key in tree])
        return "dict", keys, tuple([flatten(child, leaf) for child in tree.values()])
    if not isinstance(tree, (tuple, list)):
        return "leaf", leaf(tree)
    children = tuple([flatten(child, leaf) for child in tree])
    if hasattr(tree, "_fields"):
        return "named tuple", type(tree), children
    return "list" if isinstance(tree, list) else "tuple", None, children


def rebuild(skeleton: Skeleton, leaf: Callable[[Any], Any]) -> Any:
    if skeleton[0] == "leaf":
        return leaf(skeleton[1])
    kind, keys, children = skeleton
    values = [rebuild(child, leaf) for child in children]
    if kind == "dict":
        return {key: value for (key, _), value in zip(keys, values, strict=True)}
    if kind == "named tuple":
        return keys(*values)
    return values if kind == "list" else tuple(values)


def mapped(tree: Any, change: Callable[[Any], Any]) -> Any:
    return rebuild(flatten(tree, change), lambda leaf: leaf)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    flatten(tree, found.append)
    return found
