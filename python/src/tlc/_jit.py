"""jit: a Python function, fused into one pass for each set of shapes that it is called with."""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from ._arrays import FOREIGN, KINDS, Layout, Traceable
from ._plans import Task, call

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# The form of an argument is what the cache key holds of it: _ARRAY for an array, (type, forms) for a
# container, and (type, value, text) for a constant. The text tells apart what compares equal: 0.0 and -0.0.
_ARRAY = None
_Form = Any


def jit(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Fuse a function of NumPy or PyTorch arrays into one pass, whose results are the function's, bit for bit.

    The function is traced once for each set of types, shapes and strides, and of its other arguments,
    which must be hashable. Whatever else it reads is taken as it was then.
    """
    return cast("Callable[Parameters, Result]", _Jitted(function))


class _Jitted:
    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"jit takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        arrays: list[Any] = []
        forms = tuple([_form_of(arg, arrays) for arg in args])
        named = tuple([(name, _form_of(arg, arrays)) for name, arg in kwargs.items()]) if kwargs else ()
        for array in arrays:
            if isinstance(array, Traceable):
                return self._function(*args, **kwargs)  # as part of its caller's trace
        if not arrays:
            raise TypeError("a function under jit needs an array among its arguments")
        # What PyTorch makes of an integer's division depends on a setting.
        torch = sys.modules.get("torch")
        return call((_task, self, forms, named, torch and torch.get_default_dtype()), arrays)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> Any:
        # As a decorator, this object has taken the name under which pickle would look for the function.
        name = getattr(self._function, "__qualname__", "")
        holder: Any = sys.modules.get(self._function.__module__)
        for part in name.split("."):
            holder = getattr(holder, part, None)
        return name if holder is self and self._function.__module__ != "__main__" else (jit, (self._function,))


def _form_of(value: Any, arrays: list[Any]) -> _Form:
    """Return the form of an argument, and append the arrays in it."""
    cls = type(value)
    if KINDS[cls] is not None and not issubclass(cls, np.generic) or issubclass(cls, Traceable):
        if KINDS[cls] is FOREIGN and cls is not np.memmap:
            raise TypeError(f"jit does not know what operations on a {cls.__name__} mean; pass np.asarray() of it")
        arrays.append(value)
        return _ARRAY
    if cls is dict:
        return cls, tuple([_form_of(item, arrays) for item in value.items()])
    if cls is slice:
        return cls, tuple([_form_of(item, arrays) for item in (value.start, value.stop, value.step)])
    if issubclass(cls, (tuple, list)):
        return cls, tuple([_form_of(item, arrays) for item in value])
    try:
        hash(value)
    except TypeError:
        raise TypeError(f"an argument of jit must be an array or hashable, and a {cls.__name__} is neither") from None
    return cls, value, repr(value) if issubclass(cls, (float, complex, np.inexact)) else ""


def _value_of(form: _Form, arrays: Iterator[Any]) -> Any:
    """Undo `_form_of`, with other arrays."""
    if form is _ARRAY:
        return next(arrays)
    if len(form) == 3:
        return form[1]
    cls, forms = form
    items = [_value_of(item, arrays) for item in forms]
    return slice(*items) if cls is slice else getattr(cls, "_make", cls)(items)


def _task(jitted: _Jitted, forms: _Form, named: _Form, _: object, layouts: Sequence[Layout]) -> Task:
    from ._trace.dialect import JAX, NUMPY, TORCH
    from ._trace.tracer import Input, trace_function

    kind = layouts[0][0]
    if any(layout[0].library != kind.library for layout in layouts):
        raise TypeError("the arrays of a call under jit must all be of one library")
    inputs = [
        Input(f"x{k}", kind.type_name(dtype), tuple(shape), dtype) for k, (_, dtype, shape, _) in enumerate(layouts)
    ]

    def call_function(stand_ins: list[Any]) -> Any:
        arrays = iter(stand_ins)
        args = [_value_of(form, arrays) for form in forms]
        return jitted._function(*args, **{name: _value_of(form, arrays) for name, form in named})

    dialect = {"numpy": NUMPY, "torch": TORCH, "jax": JAX}[kind.library]
    traced = trace_function(call_function, inputs, [dialect], runs_now=True)
    source: dict[str, object] = {"name": "<jit>", "text": traced.text.encode(errors="replace")}
    return Task(source, traced.constants, traced.assemble)
