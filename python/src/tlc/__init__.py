"""A tensor reindexing compiler: chains of steps, fused into one proved pass over NumPy, PyTorch and JAX arrays."""

from __future__ import annotations

import importlib
from types import ModuleType

from ._convert import convert
from ._errors import Counterexample, Error, Refuted, TraceError
from ._jit import jit
from ._plans import set_threads
from ._program import Picture, Program, compile
from ._prove import Report, equiv, trace
from ._steps import contiguous, rearrange, repeat, run

__all__ = [
    "Counterexample",
    "Error",
    "Picture",
    "Program",
    "Refuted",
    "Report",
    "TraceError",
    "compile",
    "contiguous",
    "convert",
    "equiv",
    "jit",
    "rearrange",
    "repeat",
    "run",
    "set_threads",
    "trace",
]


def __getattr__(name: str) -> ModuleType:
    if name == "dask":  # which is loaded when it is first used
        return importlib.import_module(".dask", __name__)
    raise AttributeError(f"module 'tlc' has no attribute {name!r}")
