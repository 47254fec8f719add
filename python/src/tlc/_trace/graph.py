"""The program that a trace writes: a node for each tensor, and its text."""

from __future__ import annotations

import collections
import contextvars
import linecache
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn, Self

from .. import _native
from .._errors import Error, TraceError
from .sizes import Dim, Size, listed

if TYPE_CHECKING:
    from .dialect import Dialect

_LIBRARIES = {"tlc", "numpy", "torch", "einops", "jax"}
_RESERVED = {"param", "const", "input", "let", "output", "assert", "and", "or", "not", "inf", "nan"}
_PIPE = "{0} |> "


class Unsupported(Exception):
    """An operation is valid in its library, but a program cannot state its meaning."""


@dataclass(eq=False, frozen=True)
class Node:
    """A tensor of the program. A trace has one node for each text, so `is` compares how they are made."""

    text: str
    """A source or a step, with {0}, {1}, … for the operands. For an input it is its name."""
    operands: tuple[Node, ...]
    type: str | None
    """As `Kind.type_name` gives it, or None if it is not known."""
    shape: tuple[Dim, ...]
    place: str = ""
    statement: str = "let"
    """The statement that names it: "let", "const" or "input"."""

    @property
    def rank(self) -> int:
        return len(self.shape)


_current: contextvars.ContextVar[Trace | None] = contextvars.ContextVar("trace", default=None)


def active() -> Trace | None:
    """Return the trace that this thread is making, if any."""
    return _current.get()


def current() -> Trace:
    """Return the trace that this thread is making."""
    trace = _current.get()
    if trace is None:
        raise TraceError(located("a traced array or size is used outside the call that is being traced"))
    return trace


def is_library(frame: FrameType) -> bool:
    """Tell whether a frame runs tlc or one of the libraries that it follows."""
    return frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES


def _user_line() -> tuple[str, int]:
    frame = sys._getframe()
    while frame.f_back and is_library(frame):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def located(message: str) -> str:
    """Put the user's line around a message."""
    file, number = _user_line()
    return f"{file}:{number}: {message}\n  {linecache.getline(file, number).strip()}".rstrip()


def is_number_type(name: str | None) -> bool:
    """Tell whether the language has a name for a type."""
    return name is not None and name.removeprefix(">") in _native.scalar_types()


class Trace:
    """The state of one call of a function. It is current inside a `with` block."""

    def __init__(self, dialects: Sequence[Dialect], assumptions: Sequence[str] = (), *, runs_now: bool) -> None:
        self.dialects = list(dialects)
        """The libraries that the function may be written for."""
        self.assumptions = assumptions
        self.runs_now = runs_now
        """Whether the program is for one call of jit, and so may have arrays as further inputs."""
        self.constants: list[Any] = []
        """Those arrays."""
        self.dtypes: dict[str, Any] = {}
        """The library's object for each of the inputs' types."""
        self.failure: TraceError | None = None
        """The first error, which stands even if the function catches it."""
        self.met_real_array = False
        """Whether the failure came of making a real array from a stand-in, or of writing to one."""
        self.formulas: dict[Node, tuple[str, Sequence[Node | str]]] = {}
        """The expression and the operands of each node whose arithmetic an index could do too."""
        self._inputs: list[Node] = []
        self._nodes: dict[tuple[object, ...], Node] = {}
        self._names = set(_RESERVED)
        self._size_names: set[str] = set()
        self._verdicts: dict[str, bool] = {}

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)

    def fail(self, message: str) -> NoReturn:
        """Raise an error that names the user's line."""
        error = TraceError(located(message))
        self.failure = self.failure or error
        raise error from None

    # Names.

    def reserve(self, expressions: Iterable[object]) -> None:
        """Keep the names of the open sizes in some expressions from being used for anything else."""
        for expression in expressions:
            self._size_names.update(re.findall(r"[^\W\d]\w*", str(expression)))
        self._names |= self._size_names

    def local(self, name: str) -> str:
        """Return a name for a step to bind, which hides no size and no tensor."""
        while name in self._size_names or any(name == node.text for node in self._inputs):
            name += "_"
        return name

    def _fresh(self, name: str) -> str:
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name

    # Nodes.

    def input(self, name: str, type: str | None, shape: Sequence[Dim]) -> Node:
        """Add an input."""
        node = Node(self._fresh(name), (), type, tuple(shape), statement="input")
        self._inputs.append(node)
        return node

    def add(
        self,
        text: str,
        operands: Sequence[Node],
        type: str | None,
        shape: Sequence[Dim] | None = None,
        statement: str = "let",
    ) -> Node:
        """Return the node for a text. Unless the shape is given, Go works it out and checks the step."""
        key = (text, *operands)
        if key not in self._nodes:
            if shape is None:
                shape = self.infer(text, operands)[1]
            file, number = _user_line()
            place = " ".join(f"{os.path.basename(file)}:{number}".split())
            self._nodes[key] = Node(text, tuple(operands), type, tuple(shape), place, statement)
        return self._nodes[key]

    def infer(self, text: str, operands: Sequence[Node]) -> tuple[str | None, list[Dim]]:
        """Return the type, if Go knows it, and the shape of a text."""
        names = [self.local(f"operand{k}") for k in range(len(operands))]
        lines = self._domain()
        lines += [_declaration(name, operand) for name, operand in zip(names, operands, strict=True)]
        lines.append(f"output {self.local('result')} = {text.format(*names)}")
        try:
            reply = _native.query("infer", {"text": "\n".join(lines)})
        except Error as error:
            # The place and the excerpt are in a text that the user has never seen.
            raise Error(re.sub(r"^.*?:\d+:\d+: ", "", str(error).splitlines()[0])) from None
        return reply["type"] or None, [Size.of(size) for size in reply["shape"]]

    def proves(self, condition: str) -> bool:
        """Tell whether a condition on sizes is proved from the assumptions."""
        if condition not in self._verdicts:
            lines = [*self._domain(), f"assert all({self.local('once')}: 1 -> {condition})"]
            self._verdicts[condition] = _native.query("proves", {"text": "\n".join(lines)})
        return self._verdicts[condition]

    def _domain(self) -> list[str]:
        """Return the statements that name the open sizes and say what is assumed of them."""
        inputs = [_declaration(node.text, node) for node in self._inputs] if self._size_names else []
        return inputs + [f"assume {assumption}" for assumption in self.assumptions]

    # The program.

    def program(self, outputs: Sequence[Node]) -> str:
        """Write the program. Each step has a line, with the place that made it as a comment."""
        order = self._needed(outputs)

        # A node that only starts the chain of one other is written there. The rest get names.
        uses = collections.Counter(outputs)
        chained = set(outputs)
        for node in order:
            uses.update(node.operands)
            if node.text.startswith(_PIPE):
                chained.add(node.operands[0])

        lines = [_declaration(node.text, node) for node in self._inputs]
        lines += [f"assume {assumption}" for assumption in self.assumptions]
        texts = {node: node.text for node in self._inputs}
        for number, node in enumerate(order):
            operands = [texts[operand] for operand in node.operands]
            text = node.text.replace(_PIPE, "{0}\n  |> ", 1).format(*operands) + "  # " + node.place
            if node.statement == "let" and node in chained and uses[node] == 1:
                texts[node] = text
            else:
                texts[node] = self._fresh(f"t{number}")
                lines.append(f"{node.statement} {texts[node]} = {text}")
        for k, node in enumerate(outputs):
            name = self._fresh("y" if len(outputs) == 1 else f"y{k}")
            lines.append(f"output {name} = {texts[node]}")
        return "\n".join(lines) + "\n"

    def _needed(self, outputs: Sequence[Node]) -> list[Node]:
        """List the nodes, other than inputs, that the outputs are made from. Each follows its operands."""
        needed = set(outputs)
        for node in reversed(self._nodes.values()):
            if node in needed:
                needed.update(node.operands)
        return [node for node in self._nodes.values() if node in needed]


def _declaration(name: str, node: Node) -> str:
    scalar = node.type.removeprefix(">") if node.type and is_number_type(node.type) else ""
    return f"input {name}: {scalar}[{listed(node.shape)}]"


def step(x: Node, text: str, *tables: Node) -> Node:
    """Apply a step that keeps the type. In its text, {1}, {2}, … are the tables."""
    return current().add(_PIPE + text, (x, *tables), x.type)
