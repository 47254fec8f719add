"""One run of a function on stand-ins."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._errors import TraceError
from . import elements, intercept, patterns
from .dialect import Dialect
from .graph import Node, Trace, Unsupported
from .sizes import Dim, Size
from .standin import StandIn, Storage, node_of, stand_in


class Input(NamedTuple):
    """An array that the function takes."""

    name: str
    type: str | None
    shape: Sequence[Dim]
    dtype: Any = None
    """The library's own object for the type, if there is one."""


class Traced(NamedTuple):
    """What a function does."""

    text: str
    constants: list[Any]
    """The arrays that the program takes after the function's own."""
    assemble: Callable[[list[Any]], Any]
    """Puts the outputs in the tuples, lists and dictionaries that the function returned."""


def trace_function(
    call: Callable[[list[StandIn]], Any],
    inputs: Sequence[Input],
    dialects: Sequence[Dialect],
    assumptions: Sequence[str] = (),
    *,
    runs_now: bool,
) -> Traced:
    """Trace what `call` does to stand-ins for the inputs.

    Replacing library functions touches the whole process, so that is a second attempt, made only
    if the first fails for want of it.
    """
    if "einops" in sys.modules:
        patterns.teach_einops()
    trace = Trace(dialects, assumptions, runs_now=runs_now)
    try:
        return _attempt(trace, call, inputs)
    except (TraceError, TypeError):
        # A library that is given an open size fails in many ways, so there any failure may be of that kind.
        if runs_now and not trace.met_real_array:
            raise
    with intercept.intercepting():
        return _attempt(Trace(dialects, assumptions, runs_now=runs_now), call, inputs)


def _attempt(trace: Trace, call: Callable[[list[StandIn]], Any], inputs: Sequence[Input]) -> Traced:
    with trace:
        trace.reserve(size for each in inputs for size in each.shape if isinstance(size, Size))
        trace.dtypes = {each.type: each.dtype for each in inputs if each.type and each.dtype is not None}
        nodes = [trace.input(each.name, each.type, each.shape) for each in inputs]
        try:
            result = call([stand_in(node, Storage(is_callers=True)) for node in nodes])
        except Exception as error:
            # A library may have caught the tracer's error, and raised one that says less.
            if trace.failure is None or trace.failure is error:
                raise
            raise trace.failure from error
        if trace.failure is not None:
            raise trace.failure

        outputs: list[Node] = []
        assemble = _collect(trace, result, outputs)
        if not outputs:
            trace.fail("the traced function returns no array")
        return Traced(trace.program(outputs), trace.constants, assemble)


def _collect(trace: Trace, result: Any, outputs: list[Node]) -> Callable[[list[Any]], Any]:
    """Append the arrays in a result to outputs, and return what rebuilds the result from their values."""
    if isinstance(result, StandIn) or elements.is_real_array(result) and not isinstance(result, np.generic):
        position = len(outputs)
        try:
            outputs.append(node_of(result) if isinstance(result, StandIn) else elements.constant(result))
        except Unsupported as reason:
            trace.fail(f"cannot trace the function's result: {reason}")
        return lambda values: values[position]

    if type(result) is dict:
        entries = {key: _collect(trace, item, outputs) for key, item in result.items()}
        return lambda values: {key: rebuild(values) for key, rebuild in entries.items()}
    if isinstance(result, (tuple, list)):
        items = [_collect(trace, item, outputs) for item in result]
        make = getattr(result, "_make", type(result))  # a named tuple has that method
        return lambda values: make([rebuild(values) for rebuild in items])

    if not trace.runs_now or not isinstance(result, (int, float, complex, str, np.generic, type(None))):
        trace.fail(f"the traced function returns a {type(result).__name__}, where an array is expected")
    return lambda _: result
