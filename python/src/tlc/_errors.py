"""The package's exceptions. All of them pickle."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Counterexample:
    """A place where a claim fails, which the reference evaluator has confirmed."""

    kind: str
    """One of "element", "shape", "range", "bijection", "domain" and "overflow"."""
    sizes: dict[str, int]
    """The value of each open size."""
    index: tuple[int, ...] | None
    """A coordinate of the compared tensors, or of the faulty step's output. None for a shape or a domain."""
    line: int
    detail: str
    data: dict[str, list[int]] = field(default_factory=dict)
    """The contents of the inputs that are used as indices, where they matter."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Counterexample:
        """Read the form that the command prints."""
        index = fields.get("index")
        return cls(
            kind=fields["kind"],
            sizes=fields.get("sizes") or {},
            index=None if index is None else tuple(index),
            line=fields["line"],
            detail=fields["detail"],
            data=fields.get("data") or {},
        )


class Error(ValueError):
    """A fault in a program or its data, with the message that the command would print."""

    __module__ = "tlc"


class Refuted(Error):
    """A claim of the program is false."""

    __module__ = "tlc"

    def __init__(self, message: str, counterexample: Counterexample) -> None:
        super().__init__(message)
        self.counterexample = counterexample

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.args[0], self.counterexample), self.__dict__


class TraceError(Error):
    """A traced function did something that a program cannot state. The message names the line."""

    __module__ = "tlc"
