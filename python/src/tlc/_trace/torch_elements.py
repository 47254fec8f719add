"""PyTorch's elementwise operations, as its kernels for processors compute them.

PyTorch need not be imported: a function that uses only methods can be traced without it.
"""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import elements, movement
from .dialect import BINARY_OPERATORS, OTHER_OPERATORS, TORCH, Sharing
from .elements import kind, number_type
from .graph import Node, Unsupported
from .sizes import product
from .torch_types import as_node, category, convert, default_float, node, operand, result_type, type_of, value_of

define = TORCH.define

_HALVES = ("float16", "bfloat16")
_LARGEST_POWER = 16


def apply(name: str, *values: Any) -> Node:
    """Apply an operation, which has NumPy's name."""
    values = tuple(map(value_of, values))
    if name == "power":
        return _power(*values)
    if name in elements.LOGICAL:
        return elements.apply(elements.LOGICAL[name], [operand(value, "bool") for value in values], "bool")
    if elements.is_type_blind(name, values):
        return elements.apply(name, [operand(value, None) for value in values], None)

    type = result_type(values)
    if name in ("divide", "reciprocal", "sqrt") and category(type) < category("float32"):
        type = default_float()
    if name == "square" and type == "bool":
        type = "int64"
    if name == "sqrt":
        _check_sqrt(type)
    if name in ("multiply", "divide") and type in _HALVES and _is_kept_wide(values[1], type):
        wide = [convert(as_node(values[0], type), "float32"), operand(values[1], "float32")]
        return convert(elements.apply(name, wide, "float32"), type)

    operands = [operand(value, type) for value in values]
    if name in ("floor_divide", "remainder") and operands[1] == "0":
        raise ZeroDivisionError("the divisor is 0")
    if name == "sign" and kind(type) == "float":
        return elements.compute("({0} > 0) - ({0} < 0)", operands, type)  # NaN gives 0
    if name in ("maximum", "minimum"):
        return elements.extreme(name, operands[1], operands[0], type)
    return elements.apply(name, operands, type)


def _is_kept_wide(factor: Any, type: str) -> bool:
    """Tell whether a half is multiplied or divided in float32, by a single number that is not rounded first."""
    if not isinstance(factor, Node):
        return True
    return factor.type != type and bool(product(factor.shape) == 1)


def _check_sqrt(type: str) -> None:
    torch = sys.modules.get("torch")
    if type not in _HALVES and torch and torch.backends.mkl.is_available():
        raise Unsupported(f"this PyTorch takes roots of {type} with MKL, whose last bit is not always the nearest")


def _power(x: Any, exponent: Any) -> Node:
    """Follow the powers that PyTorch computes with exactly rounded operations."""
    if not isinstance(x, Node) or not isinstance(exponent, (int, float)):
        raise Unsupported("the exponent must be a Python number")
    type = result_type([x, exponent])
    x = convert(x, type)
    is_product = exponent in (0, 1, 2) or exponent == 3 and type != "float16"
    if is_product or elements.is_integer(type) and 0 <= exponent <= _LARGEST_POWER:
        return elements.power(x, int(exponent), type)
    if exponent in (0.5, -1) and kind(type) == "float" and type != "float16":
        return apply("sqrt" if exponent == 0.5 else "reciprocal", x)
    raise Unsupported(f"PyTorch's power {exponent} of {type} is not exactly rounded; multiply instead")


def _reflected(name: str, x: Node, other: Any) -> Node:
    """Compute `other OPERATOR x`. With a number on the left, PyTorch turns some operations round."""
    other = value_of(other)
    if name == "multiply" and not isinstance(other, Node):
        return apply(name, x, other)
    if name == "divide" and not isinstance(other, Node):
        return apply("multiply", apply("reciprocal", x), other)
    return apply(name, other, x)


def in_place(function: Callable[..., Node]) -> Callable[..., Node]:
    """Return the form of an operation whose result has the type and shape of its first argument."""

    def apply_in_place(x: Node, *args: Any, **kwargs: Any) -> Node:
        result = function(x, *args, **kwargs)
        if result.type != x.type:
            if category(number_type(result)) > category(number_type(x)):
                raise TypeError(f"a result of {result.type} cannot be written to {x.type}")
            result = convert(result, number_type(x))
        return movement.broadcast(result, x.shape)

    return apply_in_place


def define_elementwise(names: str) -> Callable[[Callable[..., Node]], Callable[..., Node]]:
    """Return a decorator that makes a function, a method, and their in-place forms, of each name."""

    def register(function: Callable[..., Node]) -> Callable[..., Node]:
        for name in names.split():
            define(f"{name} .{name}()")(function)
            define(f"{name}_ .{name}_()", Sharing.IN_PLACE)(in_place(function))
        return function

    return register


for _sign, _name in BINARY_OPERATORS.items():
    define(f".__{_sign}__()")(functools.partial(apply, _name))
    define(f".__r{_sign}__()")(functools.partial(_reflected, _name))
    define(f".__i{_sign}__()", Sharing.IN_PLACE)(in_place(functools.partial(apply, _name)))
for _sign, _name in OTHER_OPERATORS.items():
    define(f".__{_sign}__()")(functools.partial(apply, _name))
define("positive .positive() .__pos__()", Sharing.VIEW)(lambda x: x)

_SAME_NAMES = """
    floor_divide remainder bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor logical_not
    square sqrt reciprocal floor ceil sign isnan isinf isfinite maximum minimum
"""
_OTHER_NAMES = {
    "multiply": "mul multiply",
    "power": "pow",
    "negative": "neg negative",
    "absolute": "abs absolute",
    "rint": "round",
    "trunc": "trunc fix",
    "invert": "bitwise_not",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
    "less": "lt less",
    "less_equal": "le less_equal",
    "greater": "gt greater",
    "greater_equal": "ge greater_equal",
    "equal": "eq",
    "not_equal": "ne not_equal",
}
for _name, _names in ({name: name for name in _SAME_NAMES.split()} | _OTHER_NAMES).items():
    define_elementwise(_names)(functools.partial(apply, _name))


def _sum(name: str, x: Any, other: Any, *, alpha: Any = 1) -> Node:
    if alpha != 1:
        raise Unsupported("with alpha, PyTorch fuses a multiplication into some of the sums; multiply first")
    return apply(name, x, other)


define_elementwise("add")(functools.partial(_sum, "add"))
define_elementwise("sub subtract")(functools.partial(_sum, "subtract"))


@define_elementwise("div divide true_divide")
def div(x: Any, other: Any, *, rounding_mode: str | None = None) -> Node:
    if rounding_mode != "trunc":
        return apply({None: "divide", "floor": "floor_divide"}[rounding_mode], x, other)
    values = [value_of(x), value_of(other)]
    type = result_type(values)
    if not elements.is_integer(type):
        raise Unsupported(f"programs have no truncating division of {type}")
    rounded_up = "({0} % {1} != 0) & (({0} < 0) != ({1} < 0))"
    return elements.compute(f"{{0}} // {{1}} + ({rounded_up})", [operand(value, type) for value in values], type)


def _extreme_of_two(name: str, x: Node, other: Any = None, **_: Any) -> Node:
    if not isinstance(other, Node) and not elements.is_real_array(other):
        raise Unsupported("programs have no reductions")
    return apply(name, x, other)


define("max .max()")(functools.partial(_extreme_of_two, "maximum"))
define("min .min()")(functools.partial(_extreme_of_two, "minimum"))


@define_elementwise("clamp clip")
def clamp(x: Any, min: Any = None, max: Any = None) -> Node:
    bounds = {name: value_of(bound) for name, bound in (("maximum", min), ("minimum", max)) if bound is not None}
    if not bounds:
        raise TypeError("it needs min or max")
    type = result_type([node(x), *bounds.values()])
    result = convert(node(x), type)
    for name, bound in bounds.items():
        limit = operand(bound, type)
        if isinstance(bound, Node):
            result = elements.extreme(name, limit, result, type)
        else:
            result = elements.extreme(name, result, limit, type)
    return result


define_elementwise("clamp_min")(lambda x, min: clamp(x, min=min))
define_elementwise("clamp_max")(lambda x, max: clamp(x, max=max))


@define_elementwise("relu")
def relu(x: Node) -> Node:
    return clamp(x, min=0)


@define_elementwise("relu6")
def relu6(x: Node) -> Node:
    return clamp(x, 0, 6)


@define_elementwise("hardtanh")
def hardtanh(x: Node, min_val: float = -1.0, max_val: float = 1.0) -> Node:
    if kind(number_type(x)) != "float":
        raise Unsupported("it is followed only for floats")
    return clamp(x, min_val, max_val)


@define_elementwise("leaky_relu")
def leaky_relu(x: Node, negative_slope: float = 0.01) -> Node:
    return where(apply("greater", x, 0), x, apply("multiply", x, negative_slope))


@define_elementwise("nan_to_num")
def nan_to_num(x: Node, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None) -> Node:
    type = number_type(x)
    if category(type) < category("float32"):
        return x
    largest = math.ldexp(255, 120) if type == "bfloat16" else float(np.finfo(type).max)
    fills = [0.0 if nan is None else nan, largest if posinf is None else posinf, -largest if neginf is None else neginf]
    return elements.replace_non_finite(x, [operand(fill, type) for fill in fills])


def mask_of(condition: Any) -> Node:
    mask = node(condition)
    if mask.type not in (None, "bool"):
        raise TypeError(f"a mask must be of bool, not {mask.type}")
    return elements.cast(mask, "bool")


@define("where")
def where(condition: Any, x: Any, other: Any) -> Node:
    values = [value_of(x), value_of(other)]
    type = None
    if not elements.is_type_blind("add", values) or not any(isinstance(value, Node) for value in values):
        type = result_type(values)
    return elements.where(mask_of(condition), operand(values[0], type), operand(values[1], type), type)


define(".where()")(lambda x, condition, other: where(condition, x, other))


@define_elementwise("masked_fill")
def masked_fill(x: Any, mask: Any, value: Any) -> Node:
    x = node(x)
    return elements.where(mask_of(mask), operand(value_of(value), x.type), x, x.type)


# Casts.

_CASTS = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "bfloat16": "bfloat16",
    "cfloat": "complex64",
    "cdouble": "complex128",
    "long": "int64",
    "int": "int32",
    "short": "int16",
    "char": "int8",
    "byte": "uint8",
    "bool": "bool",
}
for _name, _type in _CASTS.items():
    define(f".{_name}()", Sharing.VIEW_IF_UNCHANGED)(functools.partial(convert, type=_type))


def check_device(device: Any) -> None:
    if device is not None and str(device).partition(":")[0] != "cpu":
        raise Unsupported(f"tlc works in host memory, not on {device}")


@define(".to() .type() .type_as()", Sharing.VIEW_IF_UNCHANGED)
def to(x: Node, *targets: Any, dtype: Any = None, device: Any = None, **how: Any) -> Node:
    if not how.keys() <= {"non_blocking", "copy", "memory_format"} or not (targets or dtype or device or how):
        raise Unsupported("it is followed only with a type, a device or a tensor")
    check_device(device)
    for target in targets:
        if isinstance(target, Node):
            x = x if target.type is x.type is None else convert(x, number_type(target))
        elif elements.is_real_array(target):
            check_device(target.device)
            dtype = target.dtype
        elif isinstance(target, type):
            x = convert(x, np.dtype(target).name)
        elif str(target).startswith("torch."):
            dtype = target
        elif not isinstance(target, bool):
            check_device(target)
    return x if dtype is None else convert(x, type_of(dtype))


define("real .real", Sharing.VIEW)(elements.real)
define("imag .imag", Sharing.VIEW)(elements.imaginary)
define("conj .conj() conj_physical .conj_physical()", Sharing.VIEW)(elements.conjugate)
define("view_as_real", Sharing.VIEW)(elements.as_pairs)
define("view_as_complex", Sharing.VIEW)(elements.from_pairs)


@define("complex")
def complex_(real: Any, imag: Any) -> Node:
    return elements.from_pairs(movement.join("stack", movement.broadcast_together([node(real), node(imag)]), -1))
