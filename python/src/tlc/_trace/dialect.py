"""A dialect is the table of the operations that the tracer follows in one library."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class Sharing(enum.Enum):
    """Whether an operation's result shares memory with its first argument, when it runs eagerly.

    In doubt it is a VIEW: that can only make the tracer refuse a later write.
    """

    COPY = enum.auto()
    VIEW = enum.auto()
    OVERLAPPING_VIEW = enum.auto()
    """Its elements may share memory with each other, too."""
    VIEW_IF_UNCHANGED = enum.auto()
    """As for a cast to the type that the argument has."""
    IN_PLACE = enum.auto()
    """The result is written to the argument."""


@dataclass(frozen=True)
class Operation:
    """A function of nodes, with the arguments of the library's own."""

    apply: Callable[..., Any]
    sharing: Sharing


@dataclass(eq=False)
class Dialect:
    """The operations of one library, by name."""

    name: str
    functions: dict[str, Operation] = field(default_factory=dict)
    methods: dict[str, Operation] = field(default_factory=dict)
    properties: dict[str, Operation] = field(default_factory=dict)

    def define(self, names: str, sharing: Sharing = Sharing.COPY) -> Callable[[Function], Function]:
        """Return a decorator that gives a function names: "f" is a function, ".f()" a method, ".f" a property."""

        def register(apply: Function) -> Function:
            for name in names.split():
                if name.endswith("()"):
                    table = self.methods
                else:
                    table = self.properties if name.startswith(".") else self.functions
                table[name.strip(".()")] = Operation(apply, sharing)
            return apply

        return register


def both(names: str) -> str:
    """Give each name to a function and to a method."""
    return " ".join(f"{name} .{name}()" for name in names.split())


BINARY_OPERATORS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "power",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "left_shift",
    "rshift": "right_shift",
}
"""The operation behind each of Python's operators that has reflected and in-place forms."""

OTHER_OPERATORS = {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
    "neg": "negative",
    "pos": "positive",
    "abs": "absolute",
    "invert": "invert",
}

NUMPY = Dialect("NumPy")
TORCH = Dialect("PyTorch")
JAX = Dialect("JAX")
