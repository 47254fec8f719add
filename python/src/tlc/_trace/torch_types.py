"""PyTorch's rules for the type of a result, and for converting operands to it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import elements
from .elements import Operand, kind, number_type
from .graph import Node, Unsupported
from .sizes import Size

_CATEGORIES = {"bool": 0, "unsigned": 1, "signed": 1, "float": 2, "complex": 3}


def type_of(dtype: Any) -> str:
    """Return the name of a torch.dtype."""
    name = str(dtype)
    if not name.startswith("torch.") or isinstance(dtype, str):
        raise TypeError(f"{dtype!r} is not a torch.dtype")
    return name.removeprefix("torch.")


def default_float() -> str:
    torch = sys.modules.get("torch")
    return type_of(torch.get_default_dtype()) if torch else "float32"


def category(type: str) -> int:
    return _CATEGORIES[kind(type)]


def promote(a: str, b: str) -> str:
    """Do what torch.promote_types does."""
    if a == b:
        return a
    if "complex" in (kind(a), kind(b)) or min(elements.bits(a), elements.bits(b)) < 8 or "float8" in a + b:
        raise Unsupported(f"it mixes {a} and {b}; cast one")
    if category(a) != category(b):
        return max(a, b, key=category)
    if kind(a) == "float":
        return "float64" if "float64" in (a, b) else "float32"
    if {a, b} & {"uint16", "uint32", "uint64"}:
        raise TypeError(f"PyTorch does not promote {a} and {b}")
    return np.promote_types(a, b).name


def scalar_type(value: Any) -> str:
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, (int, Size)):
        return "int64"
    if isinstance(value, float):
        return default_float()
    raise Unsupported(f"it cannot take the {type(value).__name__} {value}")


def result_type(values: Sequence[Any]) -> str:
    """Do what torch.result_type does.

    Tensors with axes outrank those without, which outrank numbers. A lower rank counts only if its
    type is of a higher category: bool, integer, float.
    """
    nodes = [value for value in values if isinstance(value, Node)]
    ranks = [
        [number_type(x) for x in nodes if x.rank > 0],
        [number_type(x) for x in nodes if x.rank == 0],
        [scalar_type(value) for value in values if not isinstance(value, Node)],
    ]
    return max((functools.reduce(promote, types) for types in ranks if types), key=category)


def value_of(value: Any) -> Any:
    """Return an argument as a node or a Python number."""
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, (int, float, complex, Size)) else node(value)


def node(value: Any) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, np.ndarray) or not elements.is_real_array(value):
        raise TypeError(f"expected a tensor, but got {type(value).__name__}")
    return elements.constant(value)


def convert(x: Node, type: str) -> Node:
    return x if x.type == type else elements.convert(x, type, rounds_half_once=False)


def operand(value: Any, type: str | None) -> Operand:
    """Convert a node or a number to a type. An integer wraps round, and a half is rounded through float32."""
    if isinstance(value, Node):
        return value if type is None else convert(value, type)
    if type is None or isinstance(value, Size) or kind(type) == "complex":
        return elements.literal(value, type)
    steps = ["float32"] if kind(type) == "float" and type != "float64" else []
    steps += [type] if hasattr(np, type) else []
    with np.errstate(all="ignore"):
        return elements.literal(functools.reduce(np.ndarray.astype, steps, np.asarray(value)).item(), type)


def as_node(value: Any, type: str) -> Node:
    """Convert a node or a number to a node of a type."""
    converted = operand(value, type)
    return converted if isinstance(converted, Node) else elements.full(type, [], converted)
