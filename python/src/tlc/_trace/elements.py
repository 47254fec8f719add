"""Elementwise operations on nodes, and constants. Each library chooses the types, and then calls these."""

from __future__ import annotations

import math
import platform
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _native
from .._arrays import KINDS, kind_of
from . import movement
from .graph import Node, Unsupported, current, is_number_type
from .sizes import Dim, Size, larger, listed, same, surely, term

Operand: TypeAlias = Node | str
"""A node, or the text of a number."""

# jit writes a constant of up to this many elements into its program, and passes a larger one as an input.
_LONGEST_WRITTEN_CONSTANT = 4096

_PROGRESSION = "{1} + {2} * {0}"

_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


# Types.


def number_type(x: Node) -> str:
    """Return the type of x, without its byte order. It must be a number's."""
    if x.type is None:
        raise Unsupported("its meaning depends on the element type; give dtypes=")
    if not is_number_type(x.type):
        raise Unsupported(f"elements of the type {x.type} can only be moved")
    return x.type.removeprefix(">")


def kind(type: str) -> str:
    """Return "bool", "signed", "unsigned", "float" or "complex"."""
    if not is_number_type(type):
        raise Unsupported(f"programs have no type {type}")
    return _native.scalar_types()[type].kind


def bits(type: str) -> int:
    return _native.scalar_types()[type].bits


def is_integer(type: str) -> bool:
    return kind(type) in ("signed", "unsigned")


def _is_rounded_through_float32(type: str) -> bool:
    return kind(type) == "float" and bits(type) < 32


# Casts.


def cast(x: Node, type: str) -> Node:
    """Apply the language's own cast."""
    return x if x.type == type else current().add(f"{{0}} |> cast({type})", [x], type, x.shape)


def convert(x: Node, type: str, *, rounds_half_once: bool) -> Node:
    """Cast as the libraries do.

    They reach a float that is narrower than float32 through float32, and so round twice. Only
    NumPy's float16 is rounded once.
    """
    if type.startswith(">"):
        raise Unsupported("a program computes only little-endian values")
    if x.type is None and type in ("float32", "float64", "complex64", "complex128", "bool"):
        return cast(x, type)
    source = number_type(x)
    if source == type:
        return cast(x, type)
    if kind(source) in ("float", "complex") and is_integer(type):
        return _truncate(x, type)
    is_once = type == "float16" and rounds_half_once
    if _is_rounded_through_float32(type) and not is_once and bits(source) >= 32:
        x = cast(x, "float32")
    return cast(x, type)


def _truncate(x: Node, type: str) -> Node:
    """Turn floats into integers as compiled C does, where the language's cast would saturate.

    The processor converts to 32 or 64 bits, and a narrower type keeps the low bits, so that 256.0 is
    0 in uint8. What does not fit even those, x86 turns into the least integer, and Arm saturates.
    """
    if bits(type) < 8:
        raise Unsupported(f"the libraries' casts from floats to {type} differ from tlc's; cast to int8 first")
    real = "float64" if number_type(x) in ("float64", "complex128") else "float32"
    x = cast(x, real)
    if not _IS_X86:
        return cast(cast(x, type if bits(type) >= 32 else "int32"), type)

    if type == "uint64":
        # From 2**63 on, that much is taken off before, and its bit is flipped after.
        top = 2.0**63
        low = _truncate(compute(f"where({{0}} >= {top}, {{0}} - {top}, {{0}})", [x], real), "int64")
        high = cast(compute(f"{{0}} >= {top}", [x], real), type)
        return compute("{0} ^ {1} << 63", [cast(low, type), high], type)
    wide = "int64" if type in ("int64", "uint32") else "int32"
    limit = 2.0 ** (bits(wide) - 1)
    return cast(cast(compute(f"where({{0}} < {limit}, {{0}}, -{limit})", [x], real), wide), type)


def bitcast(x: Node, type: str) -> Node:
    """View the bytes of the last axis as another type."""
    if x.type != number_type(x) or type.startswith(">") or min(bits(number_type(x)), bits(type)) < 8:
        raise Unsupported(f"it cannot view {x.type} as {type}")
    return x if x.type == type else current().add(f"{{0}} |> bitcast({type})", [x], type)


def as_pairs(x: Node) -> Node:
    """View complex numbers as a last axis of two floats."""
    part = {"complex64": "float32", "complex128": "float64"}.get(number_type(x))
    if part is None:
        raise TypeError(f"{x.type} is not complex")
    return bitcast(movement.insert_axes(cast(x, number_type(x)), -1), part)


def from_pairs(x: Node) -> Node:
    """Undo `as_pairs`."""
    whole = {"float32": "complex64", "float64": "complex128"}.get(number_type(x))
    if whole is None:
        raise Unsupported(f"programs have no complex type of {x.type}")
    return movement.remove_axes(bitcast(x, whole), [x.rank - 1])


def real(x: Node) -> Node:
    return movement.select(as_pairs(x), x.rank, 0) if kind(number_type(x)) == "complex" else x


def imaginary(x: Node) -> Node:
    return movement.select(as_pairs(x), x.rank, 1)


def conjugate(x: Node) -> Node:
    if kind(number_type(x)) != "complex":
        return x
    part = imaginary(x)
    return from_pairs(movement.join("stack", [real(x), apply("negative", [part], part.type)], -1))


# Numbers and constants.


def literal(value: Any, type: str | None) -> str:
    """Write a number that the type holds exactly, or that the language may round to it."""
    if isinstance(value, Size):
        return term(value)
    if isinstance(value, complex):
        if value.imag or math.copysign(1, value.imag) < 0:
            raise Unsupported("a program cannot write a complex number")
        value = value.real
    if isinstance(value, int):
        return term(int(value))
    text = repr(value)
    if type == "float32" and np.float32(float(short := str(np.float32(value)))) == value:
        text = short
    return f"({text})" if text.startswith("-") else text


def full(type: str, shape: Sequence[Dim], value: str) -> Node:
    return current().add(f"full({type}[{listed(shape)}], {value})", [], type)


def arange(start: Dim, stop: Dim, stride: Dim) -> Node:
    """Return the int64 numbers of a Python range."""
    span = stop - start if stride > 0 else start - stop
    pace = abs(stride)
    count = larger(span if same(pace, 1) else (span + pace - 1) // pace, 0)
    numbers = current().add(f"arange(int64[{count}])", [], "int64")
    if same(start, 0) and same(stride, 1):
        return numbers
    return compute(_PROGRESSION, [numbers, term(start), term(stride)], "int64")


def constant(array: Any) -> Node:
    """Return a node with the values that a real array has now."""
    layout, memory = kind_of(array).open(array)
    owner, dtype, shape, _ = layout
    stored_type = owner.type_name(dtype)
    type = stored_type.removeprefix(">")
    source: Any = memory
    trace = current()
    count = math.prod(shape)

    # Text cannot hold every value: it has one NaN, and no complex numbers.
    is_short = count <= _LONGEST_WRITTEN_CONSTANT or not trace.runs_now
    if is_short and is_number_type(type) and kind(type) != "complex":
        values = source.reshape(-1).tolist()
        if not trace.runs_now or not any(map(math.isnan, values)):
            return _written(type, list(shape), [literal(value, type) for value in values])
    if not trace.runs_now:
        raise Unsupported(f"a program cannot write a constant of the type {type}; make it an argument")
    trace.constants.append(source.clone() if hasattr(source, "clone") else source.copy())
    trace.dtypes.setdefault(stored_type, dtype)
    return trace.input("constant", stored_type, shape)


def _written(type: str, shape: list[int], values: list[str]) -> Node:
    if len(set(values)) <= 1 and not (values and is_integer(type) and shape):
        return full(type, shape, values[0] if values else "0")
    vector = current().add(f"{type}[{listed(values)}]", [], type, [len(values)], "const")
    return movement.reshape(vector, shape)


def is_real_array(value: object) -> bool:
    """Tell whether a value is an array or a scalar of a library, and no stand-in."""
    return KINDS[type(value)] is not None


# Operations.


def compute(expression: str, operands: Sequence[Operand], type: str | None) -> Node:
    """Evaluate an expression, in which {0}, {1}, … are operands of one type."""
    trace = current()
    nodes = list(dict.fromkeys(operand for operand in operands if isinstance(operand, Node)))
    names = {node: trace.local("uvw"[k] if len(nodes) > 1 else "v") for k, node in enumerate(nodes)}
    value = expression.format(*(names[operand] if isinstance(operand, Node) else operand for operand in operands))
    if len(nodes) == 1:
        result = trace.add(f"{{0}} |> map({names[nodes[0]]} -> {value})", nodes, type)
    else:
        bindings = listed(f"{names[node]}: {{{k}}}" for k, node in enumerate(nodes))
        result = trace.add(f"zip({bindings} -> {value})", nodes, type)
    if type == "int64" and not trace.runs_now and _suits_an_index(expression, operands):
        trace.formulas[result] = (expression, operands)
    return result


def _suits_an_index(expression: str, operands: Sequence[Operand]) -> bool:
    """Tell whether an expression means the same on mathematical integers, for as long as nothing overflows."""
    if expression in ("{0} // {1}", "{0} % {1}"):
        return isinstance(operands[1], str) and surely(Size.of(operands[1]) > 0)
    return expression in (*_FOR_ALL.values(), _PROGRESSION)


# Operations go by the names of NumPy's ufuncs. Each table has those that hold for some kinds of type.
_FOR_ALL = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "negative": "-{0}",
    "positive": "{0}",
    "absolute": "abs({0})",
    "square": "{0} * {0}",
    "maximum": "max({0}, {1})",
    "minimum": "min({0}, {1})",
}
_FOR_FLOATS = _FOR_ALL | {
    "divide": "{0} / {1}",
    "reciprocal": "1 / {0}",
    "sqrt": "sqrt({0})",
    "fabs": "abs({0})",
    "floor": "floor({0})",
    "ceil": "ceil({0})",
    "rint": "round({0})",
    "trunc": "where({0} < 0, ceil({0}), floor({0}))",
    "sign": "where({0} != {0}, {0}, ({0} > 0) - ({0} < 0))",
}
_ROUNDED_ALREADY = dict.fromkeys(["floor", "ceil", "rint", "trunc"], "{0}")
_BITWISE = {"bitwise_and": "{0} & {1}", "bitwise_or": "{0} | {1}", "bitwise_xor": "{0} ^ {1}"}
_FOR_INTEGERS = {
    **_FOR_ALL,
    **_ROUNDED_ALREADY,
    **_BITWISE,
    "floor_divide": "{0} // {1}",
    "remainder": "{0} % {1}",
    "left_shift": "{0} << {1}",
    "right_shift": "{0} >> {1}",
    "invert": "-{0} - 1",
    "sign": "({0} > 0) - ({0} < 0)",
}
_FOR_BOOLS = {
    **_ROUNDED_ALREADY,
    **_BITWISE,
    **dict.fromkeys(["add", "maximum"], "{0} | {1}"),
    **dict.fromkeys(["multiply", "minimum"], "{0} & {1}"),
    **dict.fromkeys(["absolute", "sign"], "{0}"),
    "invert": "{0} ^ 1",
}
COMPARISONS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "==", "not_equal": "!="}
_PREDICATES = {name: f"{{0}} {sign} {{1}}" for name, sign in COMPARISONS.items()}
_FLOAT_PREDICATES = _PREDICATES | {"isnan": "{0} != {0}", "isinf": "abs({0}) == inf", "isfinite": "abs({0}) < inf"}
_WHOLE_PREDICATES = _PREDICATES | {"isnan": "{0} != {0}", "isinf": "{0} != {0}", "isfinite": "{0} == {0}"}

LOGICAL = {
    "logical_and": "bitwise_and",
    "logical_or": "bitwise_or",
    "logical_xor": "bitwise_xor",
    "logical_not": "invert",
}
"""The operations that take each operand as a truth value, and what they then are."""

OPERATIONS = {*_FOR_FLOATS, *_FOR_INTEGERS, *_FLOAT_PREDICATES, *LOGICAL}


def is_type_blind(name: str, values: Sequence[Any]) -> bool:
    """Tell whether an operation on nodes of unknown type means one thing, whatever number type they share."""
    return name in ("add", "subtract", "multiply", "negative", "absolute", "square") and all(
        value.type is None if isinstance(value, Node) else type(value) is int and 0 <= value < 128 for value in values
    )


def apply(name: str, operands: Sequence[Operand], type: str | None) -> Node:
    """Apply an operation to operands that all have the type already."""
    if name in ("add", "multiply") and isinstance(operands[0], str):
        operands = operands[::-1]  # so that 2 * x and x * 2 are one node
    if type is None:
        return compute(_FOR_ALL[name], operands, None)

    if kind(type) == "bool":
        table, predicates = _FOR_BOOLS, _WHOLE_PREDICATES
    elif is_integer(type):
        table, predicates = _FOR_INTEGERS, _WHOLE_PREDICATES
    else:
        table, predicates = _FOR_FLOATS, _FLOAT_PREDICATES
    if name not in table and name not in predicates or kind(type) == "complex":
        raise Unsupported(f"programs have no {name} of {type}")

    # The language has no arithmetic on bool, and its comparisons give 0 or 1 in the operands' type.
    working = "uint8" if type == "bool" else type
    operands = [cast(operand, working) if isinstance(operand, Node) else operand for operand in operands]
    if name in predicates:
        return cast(compute(predicates[name], operands, working), "bool")
    return cast(compute(table[name], operands, working), type)


def extreme(name: str, kept: Operand, other: Operand, type: str) -> Node:
    """Apply "maximum" or "minimum" so that, of 0 and -0, it gives the one that `kept` has."""
    # The language gives the first in float16, and the second in every other type.
    return apply(name, [kept, other] if type == "float16" else [other, kept], type)


def power(x: Node, exponent: int, type: str) -> Node:
    """Raise x to a small whole power by multiplying, from the left."""
    if exponent == 0:
        return full(type, x.shape, "1")
    return compute(" * ".join(["{0}"] * exponent), [x], type)


def where(mask: Node, chosen: Operand, other: Operand, type: str | None) -> Node:
    """Choose between operands of the type by a mask of bool."""
    if type is not None and isinstance(chosen, str) and isinstance(other, str):
        chosen = full(type, [], chosen)  # or the result would have the mask's type
    return compute("where({0}, {1}, {2})", [mask, chosen, other], type)


def replace_non_finite(x: Node, fills: Sequence[Operand]) -> Node:
    """Put three numbers in the place of NaN, infinity and its negative."""
    return compute("where({0} != {0}, {1}, where({0} == inf, {2}, where({0} == -inf, {3}, {0})))", [x, *fills], x.type)
