"""Requests to the Go library, which each process loads when it first needs it."""

from __future__ import annotations

import base64
import functools
import json
import operator
import os
from pathlib import Path
from typing import Any, NamedTuple

from . import _bridge
from ._errors import Counterexample, Error, Refuted

_LIBRARY = Path(__file__).with_name("libtlc.so")

# How many times the library has been loaded, by this process and those that it was forked from.
_loads = 0
_threads: int | None = None


def request(name: str, /, **arguments: object) -> Any:
    """Send a request that may use files, and so the environment's settings and credentials."""
    _load()
    _send_environment()
    return query(name, arguments)


def query(name: str, arguments: dict[str, object], arrays: list[object] | None = None) -> Any:
    """Send a request and return its result. Bytes among the arguments arrive as Go's []byte."""
    _load()
    reply = json.loads(_bridge.request(name, _encoder.encode(arguments), arrays or []))
    if "counterexample" in reply:
        raise Refuted(reply["error"], Counterexample.from_json(reply["counterexample"]))
    if "error" in reply:
        raise Error(reply["error"])
    return reply["result"]


class ScalarType(NamedTuple):
    """A row of the language's table of types."""

    kind: str
    bits: int


@functools.cache
def scalar_types() -> dict[str, ScalarType]:
    """Return the language's types, by NumPy's names."""
    return {name: ScalarType(**row) for name, row in query("scalars", {}).items()}


def limit_threads(count: int | None) -> None:
    """Set what `threads` returns, or with None go back to the default."""
    global _threads
    if count is not None:
        count = operator.index(count)
        if count < 1:
            raise Error(f"the number of threads must be 1 or more, not {count}")
    _threads = count


def threads() -> int:
    """Return the most threads that a call may use, or 0 for one a processor."""
    if _threads is not None:
        return _threads
    # OpenMP allows a list, with a number for each level of nesting.
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(outermost) if outermost.isdecimal() else 0


def _encode_bytes(value: object) -> str:
    if not isinstance(value, bytes):
        raise TypeError(f"tlc cannot take {value!r} here")
    return base64.b64encode(value).decode()


_encoder = json.JSONEncoder(default=_encode_bytes)


def _send_environment() -> None:
    query("environment", {"variables": dict(os.environ)})


def _load() -> None:
    global _loads
    if _bridge.is_loaded():
        return
    _loads += 1
    if _loads == 1:
        _bridge.load(bytes(_LIBRARY))
    else:
        _load_copy()
    _send_environment()


def _load_copy() -> None:
    """Start a new Go runtime in a forked child, where the parent's has lost its threads.

    The loader would return the parent's library for a file or a name that it has seen, so both are new.
    """
    import shutil
    import tempfile

    descriptor = _bridge.memory_file()
    if descriptor >= 0:
        # Unlike a temporary folder, a memory file is never full, read-only or mounted noexec.
        with open(descriptor, "wb") as copy, _LIBRARY.open("rb") as library:
            shutil.copyfileobj(library, copy)
            copy.flush()
            _bridge.load(f"/proc/self/fd/{'./' * _loads}{descriptor}".encode())
    else:
        with tempfile.TemporaryDirectory() as folder:
            _bridge.load(os.fsencode(shutil.copy(_LIBRARY, folder)))
