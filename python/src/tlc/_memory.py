"""Memory for large results.

The C library takes each large block from the system and gives it back when it is freed. The system
then clears every page of the next one as it is first touched, which costs more than moving the data.
So the last few blocks are kept for reuse, marked so that the system may take their pages if it needs them.
"""

from __future__ import annotations

import collections
import contextlib
import mmap
import weakref

import numpy as np
from numpy.typing import NDArray

LARGE = 4 << 20
"""The size in bytes from which a result comes from here."""

_ALIGNMENT = 64
_HUGE_PAGE = 2 << 20
_KEPT_BLOCKS = 4
_LARGEST_KEPT = 256 << 20

# A block comes back in a finalizer, which can interrupt any code. So there is no lock, and each change
# of the queue is a single call.
_kept: collections.deque[mmap.mmap] = collections.deque(maxlen=_KEPT_BLOCKS)


def allocate(size: int) -> NDArray[np.uint8]:
    """Return `size` bytes, not cleared, that start on a cache line."""
    if size < LARGE:
        return _aligned(np.empty(size + _ALIGNMENT, np.uint8), _ALIGNMENT, size)
    length = (size // _HUGE_PAGE + 2) * _HUGE_PAGE
    block = _reuse(length) or _map(length)
    # Every view of this array has it as its base, so it outlives them all.
    whole = np.frombuffer(block, np.uint8)
    if size <= _LARGEST_KEPT:
        weakref.finalize(whole, _keep, block).atexit = False  # type: ignore[misc]
    return _aligned(whole, _HUGE_PAGE, size)


def _aligned(whole: NDArray[np.uint8], alignment: int, size: int) -> NDArray[np.uint8]:
    start = -whole.__array_interface__["data"][0] % alignment
    return whole[start : start + size]


def _reuse(length: int) -> mmap.mmap | None:
    with contextlib.suppress(IndexError):
        for _ in range(len(_kept)):
            block = _kept.pop()
            if len(block) == length:
                return block
            _kept.appendleft(block)
    return None


def _map(length: int) -> mmap.mmap:
    try:
        block = mmap.mmap(-1, length, flags=mmap.MAP_PRIVATE)
    except (OSError, OverflowError):
        raise MemoryError(f"cannot allocate a result of {length >> 20} MiB") from None
    _advise(block, "MADV_HUGEPAGE")
    return block


def _keep(block: mmap.mmap) -> None:
    _advise(block, "MADV_FREE")
    _kept.append(block)


def _advise(block: mmap.mmap, advice: str) -> None:
    """Give advice, if the system knows it."""
    with contextlib.suppress(AttributeError, OSError):
        block.madvise(getattr(mmap, advice))
