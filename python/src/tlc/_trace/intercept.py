"""Library functions that no stand-in can take over by itself.

np.asarray(x) must return a real array. np.arange(n) and torch.zeros(n) have no array among their
arguments, and PyTorch checks that sizes are integers before it looks for an override. For a function
that needs them, these are replaced in their modules while it is traced. The replacements pass on
every call but those of the traced function's own thread.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from .dialect import NUMPY, TORCH, Dialect
from .graph import active, is_library
from .sizes import Size
from .standin import StandIn, call_function

# These make arrays that a function may go on to write traced values to.
_BLANKS = ("zeros", "ones", "empty", "full")

_NAMES = {
    "numpy": (NUMPY, "array asarray asanyarray ascontiguousarray asfortranarray arange broadcast_to tile repeat take"),
    "torch": (
        TORCH,
        (
            "as_tensor arange reshape roll tile narrow select split unflatten broadcast_to repeat_interleave"
            " tril triu diag diagonal tensor_split"
        ),
    ),
}


def _is_traced(value: object) -> bool:
    return any(map(_is_traced, value)) if isinstance(value, (list, tuple)) else isinstance(value, (StandIn, Size))


def _replacement(dialect: Dialect, name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def replacement(*args: object, **kwargs: object) -> Any:
        trace = active()
        if trace is not None and not is_library(sys._getframe(1)):
            is_blank = name in _BLANKS and dialect in trace.dialects
            if is_blank or _is_traced((args, tuple(kwargs.values()))):
                return call_function(dialect, name, args, kwargs)
        return original(*args, **kwargs)

    return replacement


_lock = threading.RLock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


@contextlib.contextmanager
def intercepting() -> Iterator[None]:
    """Replace the functions, for one thread at a time."""
    with _lock, contextlib.ExitStack() as restore:
        for module_name, (dialect, names) in _NAMES.items():
            module = sys.modules.get(module_name)
            for name in (*names.split(), *_BLANKS) if module else ():
                original = getattr(module, name)
                restore.callback(setattr, module, name, original)
                setattr(module, name, _replacement(dialect, name, original))
        yield
