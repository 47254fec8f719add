"""Functions as programs, and proofs that two are equal."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._arrays import type_name
from ._errors import Counterexample, Error
from ._program import Program, Shape, compile, shape_text

Subject: TypeAlias = Callable[..., Any] | Program | str | os.PathLike[str]


@dataclass(frozen=True)
class Report:
    """The verdict of `equiv`. It is true only if that is "proved"."""

    __module__ = "tlc"

    status: str
    """One of "proved", "refuted" and "undecided"."""
    conditions: tuple[str, ...]
    """What the verdict assumes of the open sizes and the types."""
    counterexample: Counterexample | None
    text: str = field(repr=False)
    """The report as the command prints it."""

    def __bool__(self) -> bool:
        return self.status == "proved"

    def __str__(self) -> str:
        return self.text


def trace(
    function: Callable[..., Any],
    shapes: Sequence[Shape],
    *,
    assume: str | Sequence[str] = (),
    like: ModuleType | None = None,
    dtypes: Any = None,
) -> Program:
    """Return a function of arrays as a program. There is a shape for each array, whose sizes may be open.

    `like` is the library, numpy or torch, and `dtypes` one type for all arrays or a list. They are
    needed only for operations whose meaning depends on them.
    """
    from ._trace.dialect import NUMPY, TORCH
    from ._trace.sizes import Size
    from ._trace.tracer import Input, trace_function

    library = "any" if like is None else getattr(like, "__name__", "")
    dialects = {"any": [NUMPY, TORCH], "numpy": [NUMPY], "torch": [TORCH]}.get(library)
    if dialects is None:
        raise TypeError(f"like must be the module numpy or torch, not {like!r}")
    assumptions = _listed(assume)
    described = _native.query("declare", {"shapes": _typed_shapes(shapes, dtypes), "assume": assumptions})
    names = _parameter_names(function, len(shapes))
    inputs = [
        Input(name, each["type"] or None, [Size.of(size) for size in each["shape"]])
        for name, each in zip(names, described["inputs"], strict=True)
    ]
    traced = trace_function(lambda xs: function(*xs), inputs, dialects, described["assume"], runs_now=False)
    return Program(getattr(function, "__name__", "<trace>"), traced.text.encode(errors="replace"), {})


def equiv(
    f: Subject,
    g: Subject,
    shapes: Sequence[Shape] = (),
    *,
    assume: str | Sequence[str] = (),
    like: ModuleType | tuple[ModuleType, ModuleType] | None = None,
    dtypes: Any = None,
) -> Report:
    """Prove that two functions, programs or texts give the same bits at all sizes, or find where they differ.

    The other arguments are those of `trace`. `like` may be a pair, with a library for each function.
    """
    sources: list[dict[str, Any]] = []
    for subject, library in zip((f, g), like if isinstance(like, tuple) else (like, like), strict=True):
        if isinstance(subject, str):
            # It is not compiled by itself, since steps may use the open sizes of the shapes.
            sources.append({"name": "<program>", "text": subject.encode(errors="replace")})
            continue
        if isinstance(subject, os.PathLike):
            subject = compile(subject)
        elif not isinstance(subject, Program):
            if not shapes:
                raise Error("to trace a function, equiv needs shapes=, with a shape for each array")
            subject = trace(subject, shapes, assume=assume, like=library, dtypes=dtypes)
        sources.append(subject._source)
    if dtypes is not None and not shapes:
        raise Error("dtypes= goes with shapes=")

    arguments = {"sources": sources, "shapes": _typed_shapes(shapes, dtypes), "assume": _listed(assume)}
    reply = _native.query("equiv", dict(arguments))
    report = reply["report"]
    found = report.get("counterexample")
    conditions = tuple(report.get("conditions") or ())
    return Report(report["status"], conditions, found and Counterexample.from_json(found), reply["text"])


def _listed(assume: str | Sequence[str] | None) -> list[str]:
    return [assume] if isinstance(assume, str) else list(assume or ())


def _typed_shapes(shapes: Sequence[Shape], dtypes: Any) -> list[str]:
    """Write each shape after its type, as in "float32[h, w]"."""
    if isinstance(shapes, str) or not all(isinstance(shape, Sequence) for shape in shapes):
        raise TypeError('shapes needs a shape for each array, as in [("h", "w")]')
    texts = [shape_text(shape) for shape in shapes]
    if not isinstance(dtypes, (list, tuple)):
        dtypes = [dtypes] * len(shapes)
    if len(dtypes) != len(shapes):
        raise Error(f"there are {len(shapes)} shapes, but {len(dtypes)} dtypes")
    return [
        _type_text(dtype) + (text if "[" in text else f"[{text}]") for dtype, text in zip(dtypes, texts, strict=True)
    ]


def _type_text(dtype: Any) -> str:
    if dtype is None or isinstance(dtype, str):
        return dtype or ""
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return type_name(np.dtype(dtype))


def _parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    """Name the inputs as the function does, where it has names that a program can use."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a built-in function
        parameters = {}.values()
    names = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    return [names[k] if k < len(names) and names[k].isascii() else f"x{k}" for k in range(count)]
