"""NumPy's elementwise operations. NumPy itself is asked for each result's type."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._arrays import numpy_type, type_name
from . import elements, movement
from .dialect import BINARY_OPERATORS, NUMPY, OTHER_OPERATORS, Sharing
from .elements import Operand, number_type
from .graph import Node, Unsupported
from .sizes import Size, same

define = NUMPY.define

_LARGEST_POWER = 16


def is_weak(value: object) -> bool:
    """Tell whether a value is one of Python's numbers, which take the type of the arrays beside them."""
    return type(value) in (int, float, complex, Size)


def node(value: Any) -> Node:
    """Return anything that np.asarray takes as a node."""
    if isinstance(value, Node):
        return value
    if isinstance(value, Size):
        return elements.full("int64", [], str(value))
    if isinstance(value, (list, tuple)) and _is_traced(value):
        return movement.join("stack", promoted([node(item) for item in value]), 0)
    if elements.is_real_array(value) and not isinstance(value, (np.ndarray, np.generic)):
        raise Unsupported(f"it mixes NumPy's arrays with a {type(value).__name__}")
    return elements.constant(np.asanyarray(value))


def _is_traced(value: Any) -> bool:
    return any(map(_is_traced, value)) if isinstance(value, (list, tuple)) else isinstance(value, (Node, Size))


def _strong(value: Any) -> Any:
    """Return a Python number or a NumPy scalar as it is, and anything else as a node."""
    if isinstance(value, bool):
        return np.bool_(value)
    return value if is_weak(value) or isinstance(value, np.generic) else node(value)


def _sample(value: Any) -> Any:
    """Return what NumPy gives the same type as the value."""
    if isinstance(value, Node):
        return np.zeros(0, numpy_type(number_type(value)))
    return 1 if isinstance(value, Size) else value


def result_type(function: Callable[..., Any], *values: Any) -> str:
    """Return the type that a function gives for such values."""
    with np.errstate(all="ignore"):
        return type_name(np.asarray(function(*map(_sample, values))).dtype)


def convert(x: Node, type: str) -> Node:
    return elements.convert(x, type, rounds_half_once=True)


def operand(value: Any, type: str | None) -> Operand:
    """Convert a node or a number to a type."""
    if isinstance(value, Node):
        return value if type is None else convert(value, type)
    if type is not None and not isinstance(value, Size):
        with np.errstate(all="ignore"):
            dtype = numpy_type(type)
            value = np.array(value, dtype) if is_weak(value) else np.asarray(value).astype(dtype)
    return elements.literal(value.item() if isinstance(value, (np.ndarray, np.generic)) else value, type)


def promoted(parts: Sequence[Node], dtype: Any = None) -> list[Node]:
    """Give the parts of a concatenation their common type."""
    types = {part.type for part in parts}
    if dtype is not None:
        type = type_name(np.dtype(dtype))
    elif len(types) == 1 and not str(parts[0].type).startswith(">"):
        return list(parts)
    else:
        type = result_type(lambda *samples: np.concatenate(samples), *parts)
    return [convert(part, type) for part in parts]


def ufunc(name: str, *values: Any, dtype: Any = None) -> Node:
    """Apply the ufunc of a name."""
    values = tuple(map(_strong, values))
    if dtype is not None:
        if name not in ("add", "subtract", "multiply", "divide"):
            raise Unsupported("dtype= is followed only for the four basic operations")
        asked = result_type(functools.partial(getattr(np, name), dtype=dtype), *values)
        return elements.apply(name, [operand(value, asked) for value in values], asked)
    if name == "power":
        return _power(np.power, *values)
    if name in elements.LOGICAL:
        return elements.apply(elements.LOGICAL[name], [convert(node(value), "bool") for value in values], "bool")
    if elements.is_type_blind(name, values):
        return elements.apply(name, [operand(value, None) for value in values], None)

    samples = [_sample(value) for value in values]
    loop = getattr(np, name).resolve_dtypes((*(getattr(sample, "dtype", type(sample)) for sample in samples), None))
    common, *others = (type_name(dtype) for dtype in loop[:-1])
    if any(other != common for other in others):
        raise Unsupported(f"NumPy takes {common} and {others[0]} with no common type; cast one")
    if name in elements.COMPARISONS and any(_is_beyond(value, common) for value in values):
        # Every element then compares as 0 does.
        holds = getattr(np, name)(*(0 if isinstance(value, Node) else value for value in values))
        x = next(value for value in values if isinstance(value, Node))
        return elements.full("bool", x.shape, str(int(holds)))
    if common == "bfloat16" and name == "sign":
        return elements.compute("where({0} > 0, 1, where({0} < 0, -1, {0}))", [operand(values[0], common)], common)
    return elements.apply(name, [operand(value, common) for value in values], common)


def _is_beyond(value: Any, type: str) -> bool:
    if not isinstance(value, int) or not elements.is_integer(type):
        return False
    return not np.iinfo(type).min <= value <= np.iinfo(type).max


def _power(function: Callable[..., Any], x: Any, exponent: Any) -> Node:
    """Follow the powers that NumPy computes with exactly rounded operations."""
    if not isinstance(x, Node) or type(exponent) not in (int, float):
        raise Unsupported("the exponent must be a Python number")
    result = result_type(function, x, exponent)
    x = convert(x, result)
    if elements.is_integer(result) and 0 <= exponent <= _LARGEST_POWER or exponent in (0, 1, 2):
        return elements.power(x, int(exponent), result)
    if function is operator.pow and result in ("float32", "float64") and exponent in (0.5, -1):
        return elements.apply("sqrt" if exponent == 0.5 else "reciprocal", [x], result)
    raise Unsupported(f"NumPy's power {exponent} of {result} is not exactly rounded; multiply instead")


def _operator(name: str, *values: Any) -> Node:
    return _power(operator.pow, *map(_strong, values)) if name == "power" else ufunc(name, *values)


def _reflected(name: str, x: Node, other: Any) -> Node:
    return _operator(name, other, x)


def _in_place(name: str, x: Node, other: Any) -> Node:
    result = _operator(name, x, other)
    if x.rank == 0 and (result.rank > 0 or result.type != x.type):
        raise Unsupported("at rank 0, its result depends on whether NumPy has an array or a scalar; write it out")
    if x.type is not None and not np.can_cast(numpy_type(number_type(result)), numpy_type(x.type), "same_kind"):
        raise TypeError(f"a result of {result.type} cannot be written to {x.type}")
    return movement.broadcast(result if x.type is None else convert(result, x.type), x.shape)


for _name in (*elements.OPERATIONS, "power"):
    define(_name)(functools.partial(ufunc, _name))
for _sign, _name in BINARY_OPERATORS.items():
    define(f".__{_sign}__()")(functools.partial(_operator, _name))
    define(f".__r{_sign}__()")(functools.partial(_reflected, _name))
    define(f".__i{_sign}__()", Sharing.IN_PLACE)(functools.partial(_in_place, _name))
for _sign, _name in OTHER_OPERATORS.items():
    define(f".__{_sign}__()")(functools.partial(_operator, _name))


@define("astype .astype()")
def astype(x: Node, dtype: Any, order: str = "K", casting: str = "unsafe", *, copy: bool = True) -> Node:
    type = type_name(np.dtype(dtype))
    if casting != "unsafe" and not np.can_cast(numpy_type(number_type(x)), dtype, casting):  # type: ignore[arg-type]
        raise TypeError(f"{x.type} cannot be cast to {type} by the rule {casting!r}")
    return x if x.type == type else convert(x, type)


@define(".view()", Sharing.VIEW)
def view(x: Node, dtype: Any = None) -> Node:
    return x if dtype is None else elements.bitcast(x, type_name(np.dtype(dtype)))


@define("where")
def where(condition: Any, x: Any, y: Any) -> Node:
    values = [_strong(x), _strong(y)]
    mask = convert(node(condition), "bool")
    type = None
    if not elements.is_type_blind("add", values) or not any(isinstance(value, Node) for value in values):
        type = result_type(lambda *samples: np.where(True, *samples), *values)
    return elements.where(mask, operand(values[0], type), operand(values[1], type), type)


@define("clip .clip()")
def clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Node:
    x = node(x)
    bounds = {"maximum": a_min if min is None else min, "minimum": a_max if max is None else max}
    bounds = {name: _strong(bound) for name, bound in bounds.items() if bound is not None}
    type = result_type(np.clip, x, bounds.get("maximum"), bounds.get("minimum"))
    bounds = {name: bound for name, bound in bounds.items() if not _is_beyond(bound, type)}

    # Between two single numbers, NumPy leaves the sign of a zero alone. Otherwise it calls the ufuncs.
    are_single = len(bounds) == 2 and all(
        same(size, 1) for bound in bounds.values() if isinstance(bound, Node) for size in bound.shape
    )
    x = convert(x, type)
    for name, bound in bounds.items():
        limit = operand(bound, type)
        x = elements.extreme(name, x, limit, type) if are_single else elements.apply(name, [x, limit], type)
    return x  # type: ignore[no-any-return]


@define("round around .round()", Sharing.VIEW_IF_UNCHANGED)
def round_(x: Node, decimals: int = 0) -> Node:
    if decimals != 0:
        raise Unsupported("only rounding to whole numbers is followed")
    return x if elements.is_integer(number_type(x)) else ufunc("rint", x)


@define("nan_to_num")
def nan_to_num(x: Node, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Node:
    type = number_type(x)
    if type not in ("float16", "float32", "float64"):
        raise Unsupported(f"it is followed only for NumPy's floats, not {type}")
    largest = float(np.finfo(type).max)
    fills = [nan, largest if posinf is None else posinf, -largest if neginf is None else neginf]
    return elements.replace_non_finite(convert(x, type), [operand(fill, type) for fill in fills])


define("real .real", Sharing.VIEW)(elements.real)
define("conjugate")(elements.conjugate)
define(".conj() .conjugate()", Sharing.VIEW_IF_UNCHANGED)(elements.conjugate)


@define("imag .imag", Sharing.VIEW)
def imag(x: Node) -> Node:
    return elements.imaginary(x) if elements.kind(number_type(x)) == "complex" else movement.zeros_like(x, x.shape)


@define("unpackbits")
def unpackbits(x: Node, axis: Any = None, *, bitorder: str = "big") -> Node:
    if x.type != "uint8":
        raise TypeError(f"it takes uint8, not {x.type}")
    x, axis = movement.along(x, axis)
    shifts = np.arange(8, dtype=np.uint8)[:: -1 if bitorder.startswith("b") else 1]
    shifts = shifts.reshape(8, *[1] * (x.rank - 1 - axis))
    bits = elements.compute("{0} >> {1} & 1", [movement.insert_axes(x, axis + 1), node(shifts)], "uint8")
    return movement.reshape(bits, movement.replaced(x, axis, 8 * x.shape[axis]))


@define(".byteswap()")
def byteswap(x: Node) -> Node:
    if elements.kind(number_type(x)) == "complex":
        return elements.from_pairs(byteswap(elements.as_pairs(x)))
    swapped = movement.flip(elements.bitcast(movement.insert_axes(x, -1), "uint8"), -1)
    return movement.reshape(elements.bitcast(swapped, number_type(x)), x.shape)
