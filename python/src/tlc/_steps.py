"""Steps on one array: rearrange, repeat, contiguous and run."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index
from typing import Any, SupportsIndex, TypeVar, overload

from ._arrays import Layout, Traceable, kind_of
from ._errors import Error
from ._plans import Task, call, call_unary

Array = TypeVar("Array")

# A longer list is stacked by its library first, which is quicker than proving a map with as many inputs.
_LONGEST_FUSED_LIST = 256


@overload
def rearrange(tensor: list[Array], pattern: str, **axes_lengths: SupportsIndex) -> Array: ...
@overload
def rearrange(tensor: Array, pattern: str, **axes_lengths: SupportsIndex) -> Array: ...
def rearrange(tensor: Any, pattern: str, **axes_lengths: SupportsIndex) -> Any:
    """Reorder, split and merge axes, as `einops.rearrange` does, into a new C-ordered array.

    A list of arrays is stacked along a new first axis, in the same pass.
    """
    if isinstance(tensor, _NOT_ARRAYS):
        return _pattern_on_other("rearrange", tensor, pattern, axes_lengths)
    if not axes_lengths:
        return call_unary((_pattern_task, "rearrange", pattern, ()), tensor)
    return call_unary((_pattern_task, "rearrange", pattern, _frozen(axes_lengths)), tensor)


@overload
def repeat(tensor: list[Array], pattern: str, **axes_lengths: SupportsIndex) -> Array: ...
@overload
def repeat(tensor: Array, pattern: str, **axes_lengths: SupportsIndex) -> Array: ...
def repeat(tensor: Any, pattern: str, **axes_lengths: SupportsIndex) -> Any:
    """Do what `rearrange` does, and repeat along the axes that only the right side has, as `einops.repeat` does."""
    if isinstance(tensor, _NOT_ARRAYS):
        return _pattern_on_other("repeat", tensor, pattern, axes_lengths)
    return call_unary((_pattern_task, "repeat", pattern, _frozen(axes_lengths)), tensor)


def contiguous(array: Array) -> Array:
    """Return a C-ordered copy of an array with any strides, of the same rank."""
    if isinstance(array, Traceable):
        from ._trace.patterns import copy

        return copy(array)  # type: ignore[no-any-return]
    return call_unary((_copy_task,), array)  # type: ignore[no-any-return]


def run(steps: str, array: Array, /, *, out: Any = None, **params: SupportsIndex) -> Array:
    """Apply a chain of steps, such as "roll(0, shift) |> flip(1)", whose params are the keywords.

    The result is new, or is written into `out`.
    """
    if isinstance(array, Traceable):
        from ._trace.patterns import run_steps

        return run_steps(array, steps, params, out)  # type: ignore[no-any-return]
    key = (_steps_task, steps, _frozen(params))
    return call_unary(key, array) if out is None else call(key, [array], out)  # type: ignore[no-any-return]


_NOT_ARRAYS = (list, tuple, Traceable)

# Keywords in a form that can be hashed: their names, then their values.
_Frozen = tuple[Any, ...]


def _frozen(keywords: dict[str, SupportsIndex]) -> _Frozen:
    return (*keywords, *map(index, keywords.values()))


def _thawed(frozen: _Frozen) -> dict[str, int]:
    count = len(frozen) // 2
    return dict(zip(frozen[:count], frozen[count:], strict=True))


def pattern_step(verb: str, pattern: str, sizes: dict[str, Any]) -> str:
    """Write a call of rearrange or repeat. Neither the pattern nor a name can add anything to it."""
    if not isinstance(pattern, str):
        raise TypeError(f"the pattern must be a string, not {type(pattern).__name__}")
    if any(quote in pattern for quote in "\"'“”‘’"):
        raise Error(f"the pattern {pattern!r} has a quote in it")
    for name in sizes:
        if not name.isidentifier():
            raise Error(f"{name!r} cannot be the name of an axis")
    arguments = "".join(f", {name}={size}" for name, size in sizes.items())
    return f'{verb}("{" ".join(pattern.split())}"{arguments})'


def _pattern_on_other(verb: str, tensor: Any, pattern: str, sizes: dict[str, SupportsIndex]) -> Any:
    """Apply a pattern to a list or to a stand-in."""
    if isinstance(tensor, Traceable) or any(isinstance(item, Traceable) for item in tensor):
        from ._trace.patterns import apply_pattern

        return apply_pattern(verb, tensor, pattern, sizes)
    if not tensor:
        raise TypeError(f"{verb} cannot be applied to an empty list")
    key = (_pattern_task, verb, pattern, _frozen(sizes))
    kind = kind_of(tensor[0])
    types = {kind_of(item).open(item)[0][:2] for item in tensor}
    if len(types) > 1 or len(tensor) > _LONGEST_FUSED_LIST:
        # Mixed types are promoted, by rules that are the library's.
        return call_unary(key, kind.stack(list(tensor)))
    return call((_stacked_task, *key[1:]), tensor)


def _pattern_task(verb: str, pattern: str, sizes: _Frozen, layouts: Sequence[Layout]) -> Task:
    return _steps_task(pattern_step(verb, pattern, _thawed(sizes)), (), layouts)


def _stacked_task(verb: str, pattern: str, sizes: _Frozen, layouts: Sequence[Layout]) -> Task:
    names = [f"x{k}" for k in range(len(layouts))]
    inputs = " ".join(f"input {name}" for name in names)
    text = f"{inputs}\noutput y = stack(0, {', '.join(names)})\n|> {pattern_step(verb, pattern, _thawed(sizes))}"
    return Task({"name": f"<{verb}>", "text": text.encode()})


def _copy_task(_: Sequence[Layout]) -> Task:
    return Task({"name": "<contiguous>", "text": b"input x output y = x"})


def _steps_task(steps: str, params: _Frozen, _: Sequence[Layout]) -> Task:
    if not isinstance(steps, str):
        raise TypeError(f"the steps must be a string, not {type(steps).__name__}")
    return Task({"steps": True, "text": steps.encode(errors="replace"), "params": _thawed(params)})
