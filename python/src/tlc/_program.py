"""Whole programs, and their pictures."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, SupportsIndex, TypeAlias

from . import _native
from ._arrays import Layout
from ._errors import Error
from ._plans import Task, call

Shape: TypeAlias = Sequence[SupportsIndex | str] | str
"""Numbers and expressions in open sizes, as in ("b", 3, "16*h"), or the text that --shape takes."""


def shape_text(shape: Shape) -> str:
    """Write a shape as the command's --shape takes it."""
    if isinstance(shape, str):
        return shape
    return "[" + ", ".join(size if isinstance(size, str) else str(operator.index(size)) for size in shape) + "]"


def compile(source: str | os.PathLike[str], /, **params: SupportsIndex) -> Program:
    """Read a program from its text or from a path. Text without statements is a chain of steps.

    The keywords set its params. Its claims are decided when it is first called with each shape.
    """
    if isinstance(source, str):
        return Program("<program>", source.encode(errors="replace"), params)
    return Program(os.fspath(source), Path(source).read_bytes(), params)


class Program:
    """A program, from `compile` or `trace`. It never changes, so threads may share it, and it pickles."""

    __module__ = "tlc"

    inputs: tuple[str, ...]
    """The names of the inputs, in order."""
    outputs: tuple[str, ...]
    """The names of the outputs, in order."""

    def __init__(self, name: str, text: bytes, params: dict[str, SupportsIndex]) -> None:
        settings = {param: operator.index(value) for param, value in params.items()}
        self._source: dict[str, Any] = {"name": name, "text": text, "params": settings}
        parsed = _native.query("parse", {"source": self._source})
        self.inputs = tuple(parsed["inputs"] or ())
        self.outputs = tuple(parsed["outputs"] or ())
        self._text: str = parsed["text"]
        # Equal programs share their plans.
        self._key = (_task, name, text, json.dumps(settings))

    def __call__(self, /, *arrays: Any, out: Any = None, **named: Any) -> Any:
        """Run the program on inputs, given in order or by name.

        One output is returned bare, and several as a tuple. They are new, or are the arrays of `out`.
        """
        if named or len(arrays) != len(self.inputs):
            rest = self.inputs[len(arrays) :]
            if len(arrays) > len(self.inputs) or named.keys() != set(rest):
                given = f"{len(arrays)} in order" + "".join(f", and {name}" for name in named)
                raise Error(f"the program has the inputs {list(self.inputs)}, but got {given}")
            arrays += tuple(named[name] for name in rest)
        return call(self._key, arrays, out)

    def __str__(self) -> str:
        """Return the program as .tl text, with the values of its params."""
        return self._text

    def __repr__(self) -> str:
        return f"<tlc.Program ({', '.join(self.inputs)}) -> ({', '.join(self.outputs)})>"

    def set(self, /, **params: SupportsIndex) -> Program:
        """Return the program with values for more of its params or sizes."""
        return Program(self._source["name"], self._source["text"], self._source["params"] | params)

    def invert(self, *shapes: Shape) -> Program:
        """Return the program that takes the outputs back to the inputs, with the round trip proved.

        Shapes are needed for the inputs whose rank the program does not give. A program that is no
        bijection raises `Refuted`.
        """
        inverse = _native.query("invert", {"source": self._source, "shapes": [*map(shape_text, shapes)]})
        return Program("<inverse>", inverse.encode(), {})

    def draw(self, *shapes: Shape) -> Picture:
        """Show where each element goes. Sizes that stay open get small values."""
        picture = _native.query("draw", {"source": self._source, "shapes": [*map(shape_text, shapes)]})
        return Picture(picture["text"], picture["svg"])


def _task(name: str, text: bytes, params: str, _: Sequence[Layout]) -> Task:
    return Task({"name": name, "text": text, "params": json.loads(params)})


class Picture:
    """A grid for each step of a program. It shows itself as SVG in a notebook, and as text elsewhere."""

    __module__ = "tlc"

    def __init__(self, text: str, svg: str) -> None:
        self.text = text
        self.svg = svg

    def __repr__(self) -> str:
        return self.text

    def _repr_svg_(self) -> str:
        return self.svg
