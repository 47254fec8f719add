#!/usr/bin/env python3
"""Times tlc beside NumPy on everyday programs, on one core, at sizes that fit a cache.

"share" is the speed as a share of the copy that `tlc bench` times, and "lead" is NumPy's time over
tlc's. NumPy's result is checked against tlc's. See docs/performance.md for the method.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from compare import fingerprint, print_row, start_worker
from numpy.lib.stride_tricks import sliding_window_view

SIZES = {"512KB": 512_000, "16MB": 16_000_000}
SECONDS_FOR_NUMPY = 0.1
# The second input, t, holds random indices below this.
TABLE_BOUND = 200


@dataclass(frozen=True)
class Case:
    """A program on x, which is a batch of as many items of a shape as make the size."""

    dtype: str
    item: tuple[int, ...]
    tlc: str
    numpy: Callable[[Any], Any]


def skewed(x: Any) -> Any:
    n = x.shape[-1]
    doubled = np.concatenate((x, x), -1)
    batch, row, column = doubled.strides
    shape, strides = (len(x), n, n), (batch, row + column, column)
    return np.lib.stride_tricks.as_strided(doubled, shape, strides)


def padded(x: Any, width: int, mode: Any) -> Any:
    return np.pad(x, ((0, 0), (width, width), (width, width)), mode)


TABLE = np.random.default_rng(1).integers(0, TABLE_BOUND, 300)
LOWER = np.tri(96, dtype=bool)
SWIZZLE = np.arange(32) ^ np.arange(32) >> 3 & 3

CASES = {
    "transpose-4x4": Case("f4", (4, 4), "x |> permute(0, 2, 1)", lambda x: x.transpose(0, 2, 1)),
    "transpose-100x100": Case("f4", (100, 100), "x |> permute(0, 2, 1)", lambda x: x.transpose(0, 2, 1)),
    "channels-first": Case("u1", (50, 50, 3), "x |> permute(0, 3, 1, 2)", lambda x: x.transpose(0, 3, 1, 2)),
    "swap-stereo": Case("i2", (2,), "x |> flip(1)", lambda x: np.stack((x[:, 1], x[:, 0]), 1)),
    "homogeneous-points": Case("f4", (3,), "x |> pad(1, 0, 1, value=1)", lambda x: np.pad(x, ((0, 0), (0, 1)), constant_values=1)),
    "argb-to-rgba": Case("u1", (4,), "x |> roll(1, -1)", lambda x: x.take([1, 2, 3, 0], 1)),
    "pick-columns": Case("f4", (7,), "x |> take(1, columns)", lambda x: x.take([6, 0, 3, 3, 1], 1)),
    "append-mirror": Case("f4", (5,), "concat(1, x, x |> flip(1))", lambda x: np.concatenate((x, x[:, ::-1]), 1)),
    "pad-zeros": Case("f4", (7, 7), "x |> pad(1, 1, 1) |> pad(2, 1, 1)", lambda x: padded(x, 1, "constant")),
    "pad-edges": Case("u1", (40, 40), "x |> pad(1, 3, 3, mode='edge') |> pad(2, 3, 3, mode='edge')", lambda x: padded(x, 3, "edge")),
    "crop": Case("f4", (20, 20), "x |> slice(:, 1:-1, 1:-1)", lambda x: x[:, 1:-1, 1:-1]),
    "upsample": Case("u1", (30, 30), "x |> repeat('n h w -> n (h i) (w j)', i=2, j=2)", lambda x: x.repeat(2, 2).repeat(2, 1)),
    "windows": Case("f4", (66,), "x |> window(1, 3)", lambda x: sliding_window_view(x, 3, 1)),
    "lower-triangle": Case("f4", (96, 96), "zip(v: x, keep: lower -> where(keep, v, 0))", lambda x: np.where(LOWER, x, 0)),
    "skew": Case("f4", (96, 96), "x |> pull(b: n, i: 96, j: 96 -> b, i, (i + j) % 96)", skewed),
    "swizzle": Case("f4", (32,), "x |> pull(b: n, j: 32 -> b, j ^ j >> 3 & 3)", lambda x: x.take(SWIZZLE, 1)),
    "gather-columns": Case("f4", (TABLE_BOUND,), "x |> take(1, t)", lambda x: x.take(TABLE, 1)),
    "gather-rows": Case("f4", (TABLE_BOUND, 12), "x |> take(1, t)", lambda x: x.take(TABLE, 1)),
    "to-half": Case("f4", (), "x |> cast(f16)", lambda x: x.astype("f2")),
    "to-integer": Case("f8", (), "x |> cast(i64)", lambda x: x.astype("i8")),
    "scale-samples": Case("i2", (), "x |> cast(f32) |> map(v -> v / 32768)", lambda x: np.divide(x, 32768, dtype="f4")),
    "quantise": Case("f4", (), "x |> map(v -> round(v / 3)) |> cast(u8)", lambda x: np.rint(x / 3).astype("u1")),
    "last-digit": Case("u4", (), "x |> map(v -> v % 10)", lambda x: x % 10),
    "relative-to-first": Case("f4", (6,), "zip(v: x, first: x |> slice(:, :1) -> v - first)", lambda x: x - x[:, :1]),
}  # fmt: skip


def program(case: Case, batch: int) -> str:
    lines = [f"param n = {batch}", "input x"]
    if ", t)" in case.tlc:
        lines.append("input t")
    return "\n".join(
        [
            *lines,
            "const columns = [6, 0, 3, 3, 1]",
            "let lower = zip(i: arange(i32[96, 1]), j: arange(i32[96]) -> j <= i) |> cast(bool)",
            f"output y = {case.tlc}",
        ]
    )


def time_numpy(name: str, source: Path, result: Path) -> float:
    x = np.load(source)

    def run() -> Any:
        return np.ascontiguousarray(CASES[name].numpy(x))

    if fingerprint(run()) != fingerprint(np.load(result)):
        raise ValueError(f"{name}: NumPy and tlc disagree")
    repeats = int(SECONDS_FOR_NUMPY / timeit.timeit(run, number=1))
    return min(timeit.repeat(run, number=1, repeat=max(repeats, 3)))


def measure(name: str, size: int, tlc: str, worker: Executor) -> tuple[float, float]:
    """Returns the share and the lead of a case that reads and writes about so many bytes."""
    case = CASES[name]
    one = np.zeros((1, *case.item), case.dtype)
    batch = max(1, round(size / (one.nbytes + case.numpy(one).nbytes)))
    x = np.random.default_rng(1).integers(0, 256, (batch, *case.item), np.uint8)

    with tempfile.TemporaryDirectory() as folder:
        text, source, table, result = (
            Path(folder, file) for file in ("p.tl", "x.npy", "t.npy", "y.npy")
        )
        text.write_text(program(case, batch))
        np.save(source, x.astype(case.dtype))
        np.save(table, TABLE)
        job = [text, source, table] if "input t" in text.read_text() else [text, source]
        subprocess.run([tlc, "run", *job, "-o", result, "--quiet"], check=True)
        numpy = worker.submit(time_numpy, name, source, result).result()
        timing = json.loads(
            subprocess.check_output([tlc, "bench", *job, "--threads", "1", "--json"])
        )
    return timing["copy_seconds"] / timing["seconds"], numpy / timing["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tlc", default="tlc", help="the tlc command")
    parser.add_argument("--only", default="", help="part of the names of the cases")
    parser.add_argument("--size", nargs="+", choices=SIZES, default=list(SIZES))
    args = parser.parse_args()
    names = [name for name in CASES if args.only in name]
    if not names:
        parser.error(f"no case's name contains {args.only!r}")

    rows = []
    print_row("", [cell for size in args.size for cell in (size, "lead")])
    with start_worker() as worker:
        for name in names:
            try:
                pairs = [measure(name, SIZES[s], args.tlc, worker) for s in args.size]
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                sys.exit(f"everyday.py: {error}")
            rows.append([figure for pair in pairs for figure in pair])
            print_row(name, [f"{figure:.2f}" for figure in rows[-1]])
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print_row("geometric mean", [f"{mean:.2f}" for mean in means])


if __name__ == "__main__":
    main()
