"""Time tlc beside einops, on NumPy and on PyTorch. Every result is freshly allocated and C-ordered.

usage: python benchmark.py [--verbose] [SIZE ...]     where a size is 4KB, 1MB or 64MB
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import einops
import numpy as np
import torch

import tlc

SIZES = {"4KB": 0, "1MB": 1, "64MB": 2}
ROUNDS = 3
SECONDS_A_ROUND = 0.01


class Case(NamedTuple):
    """A pattern, with an input shape for each size."""

    name: str
    pattern: str
    lengths: dict[str, int]
    dtype: str
    shapes: tuple[tuple[int, ...], ...]
    verb: str = "rearrange"


CASES = [
    Case("transpose", "h w -> w h", {}, "float32", ((32, 32), (512, 512), (4096, 4096))),
    Case("split heads", "b n (h d) -> b h n d", {"h": 8}, "float32", ((1, 8, 128), (2, 256, 512), (32, 1024, 512))),
    Case("merge heads", "b h n d -> b n (h d)", {}, "float16", ((1, 8, 8, 32), (4, 8, 256, 64), (64, 8, 1024, 64))),
    Case("channels last", "b c h w -> b h w c", {}, "float32", ((1, 16, 8, 8), (4, 64, 32, 32), (64, 64, 64, 64))),
    Case("planar image", "b h w c -> b c h w", {}, "uint8", ((1, 37, 37, 3), (7, 224, 224, 3), (446, 224, 224, 3))),
    Case(
        "patches",
        "b c (h p) (w q) -> b (h w) (p q c)",
        {"p": 16, "q": 16},
        "float32",
        ((1, 3, 16, 16), (2, 3, 208, 208), (112, 3, 224, 224)),
    ),
    Case(
        "pixel shuffle",
        "b (c p q) h w -> b c (h p) (w q)",
        {"p": 2, "q": 2},
        "float32",
        ((1, 16, 8, 8), (1, 64, 64, 64), (16, 64, 128, 128)),
    ),
    Case(
        "upsample",
        "c h w -> c (h 2) (w 2)",
        {},
        "float32",
        ((1, 16, 16), (4, 128, 128), (16, 512, 512)),
        "repeat",
    ),
]


def seconds(function: Callable[[], object]) -> float:
    """Return the time of a call, in the best of a few rounds."""
    function()
    start = time.perf_counter()
    function()
    calls = max(1, int(SECONDS_A_ROUND / (time.perf_counter() - start)))
    rounds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(calls):
            function()
        rounds.append((time.perf_counter() - start) / calls)
    return min(rounds)


def race(case: Case, x: Any) -> tuple[float, float]:
    """Return the times of einops and of tlc."""
    theirs, ours = getattr(einops, case.verb), getattr(tlc, case.verb)
    in_order = torch.Tensor.contiguous if isinstance(x, torch.Tensor) else np.ascontiguousarray
    return (
        seconds(lambda: in_order(theirs(x, case.pattern, **case.lengths))),
        seconds(lambda: ours(x, case.pattern, **case.lengths)),
    )


def import_seconds() -> float:
    """Return how long `import tlc` takes after NumPy's."""
    script = "import numpy, time; start = time.perf_counter(); import tlc; print(time.perf_counter() - start)"
    return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(ROUNDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), metavar="SIZE")
    parser.add_argument("--verbose", action="store_true", help="print each case")
    arguments = parser.parse_args()

    for size in arguments.sizes:
        for library, convert in (("NumPy", np.asarray), ("PyTorch", torch.from_numpy)):
            times = [race(case, convert(np.ones(case.shapes[SIZES[size]], case.dtype))) for case in CASES]
            for case, (theirs, ours) in zip(CASES, times, strict=True) if arguments.verbose else ():
                print(f"    {case.name:14} {theirs * 1e6:10.1f} µs {ours * 1e6:10.1f} µs {theirs / ours:6.1f}")
            theirs, ours = (statistics.geometric_mean(column) for column in zip(*times, strict=True))
            print(
                f"{size:>5} {library:8} einops {theirs * 1e6:9.1f} µs, tlc {ours * 1e6:9.1f} µs: {theirs / ours:.2f} times"
            )
    print(f"import: {import_seconds() * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
