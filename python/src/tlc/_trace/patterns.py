"""tlc's own functions on stand-ins, and einops on those of no known library."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from .._steps import pattern_step
from . import movement
from .dialect import Sharing
from .graph import Node, Unsupported, current
from .sizes import dim
from .standin import StandIn, call_shared


def _apply_steps(x: Node, steps: str) -> Node:
    text = "{0} |> " + steps.strip().removeprefix("|>").replace("{", "{{").replace("}", "}}")
    type, shape = current().infer(text, [x])
    if str(x.type).startswith(">") and re.search(r"\b(map|cast|bitcast)\b", steps):
        raise Unsupported("steps that compute are followed only on little-endian arrays")
    is_kept = type is None or type == str(x.type).removeprefix(">")
    return current().add(text, [x], x.type if is_kept else type, shape)


def copy(x: object) -> Any:
    """Follow tlc.contiguous."""
    return call_shared("contiguous", lambda node: node, Sharing.COPY, x)


def run_steps(x: object, steps: str, params: dict[str, Any], out: object) -> Any:
    """Follow tlc.run."""
    # In the steps, x would name their own input, which a traced program cannot offer.
    if params or out is not None or re.search(r"\bx\b", re.sub(r'".*?"', "", steps)):
        current().fail("cannot trace tlc.run with params, with out=, or with steps that name x")
    return call_shared("tlc.run", _apply_steps, Sharing.COPY, x, steps)


def apply_pattern(verb: str, tensor: Any, pattern: str, lengths: dict[str, Any]) -> Any:
    """Follow tlc.rearrange or tlc.repeat."""

    def apply(x: Any) -> Node:
        text = pattern_step(verb, pattern, {name: dim(length) for name, length in lengths.items()})
        return _apply_steps(x if isinstance(x, Node) else _join("stack", x, 0), text)

    return call_shared(verb, apply, Sharing.COPY, tensor)


def _join(verb: str, parts: Sequence[Any], axis: int) -> Node:
    if not all(isinstance(part, Node) for part in parts):
        raise Unsupported("the list mixes traced arrays with others")
    return movement.join(verb, parts, axis)


@functools.cache
def teach_einops() -> type:
    """Give einops a backend, which it finds among the subclasses of its own.

    The stand-ins for NumPy's and PyTorch's arrays need none: einops takes them for real ones.
    """
    from einops._backends import AbstractBackend

    class Backend(AbstractBackend):  # type: ignore[misc]
        framework_name = "tlc"

        def is_appropriate_type(self, tensor: object) -> bool:
            return type(tensor) is StandIn

        def reshape(self, x: object, shape: object) -> Any:
            return call_shared("einops", movement.reshape, Sharing.VIEW, x, shape)

        def transpose(self, x: object, axes: object) -> Any:
            return call_shared("einops", movement.permute, Sharing.VIEW, x, axes)

        def add_axis(self, x: object, new_position: int) -> Any:
            return call_shared("einops", movement.insert_axes, Sharing.VIEW, x, new_position)

        def tile(self, x: object, repeats: object) -> Any:
            return call_shared("einops", movement.tile, Sharing.OVERLAPPING_VIEW, x, repeats)

        def stack_on_zeroth_dimension(self, tensors: object) -> Any:
            return call_shared("einops", lambda parts: _join("stack", parts, 0), Sharing.COPY, tensors)

        def concat(self, tensors: object, axis: int) -> Any:
            return call_shared("einops", lambda parts: _join("concat", parts, axis), Sharing.COPY, tensors)

        def reduce(self, x: object, operation: str, axes: object) -> NoReturn:
            current().fail(f"cannot trace {operation}: programs have no reductions")

        def is_float_type(self, x: object) -> bool:
            return True  # asked only before a mean, which is then refused

    return Backend
