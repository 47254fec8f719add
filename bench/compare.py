#!/usr/bin/env python3
"""Compares tlc with NumPy, and with PyTorch and JAX if they are installed, on the jobs of cases.tsv.

Each figure is a share of the speed of the streaming copy that `tlc bench` times. Every library's
result is checked against tlc's. See docs/performance.md for the method.
"""

import argparse
import csv
import importlib
import importlib.util
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
import zlib
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

LIBRARIES = {"NumPy": "numpy", "PyTorch": "torch", "JAX": "jax"}
COLOURS = {"tlc": "#0b62c4", "NumPy": "#d98a00", "PyTorch": "#c8372d", "JAX": "#3d8f4a"}
DTYPES = {
    "u8": "uint8",
    "i16": "int16",
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
}

# With these, glibc keeps freed arrays, on huge pages. Like tlc, a library then writes to memory
# that is already mapped.
MALLOC_TUNABLES = {
    "mmap_max": 0,
    "trim_threshold": 1 << 40,
    "arena_max": 1,
    "hugetlb": 1,
}

Shares = dict[str, float]


@dataclass(frozen=True)
class Job:
    name: str
    dtype: str
    shape: tuple[int, ...]
    steps: str


def read_jobs() -> list[Job]:
    with Path(__file__).with_name("cases.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [
            Job(
                r["name"],
                DTYPES[r["type"]],
                tuple(map(int, r["shape"].split(","))),
                r["steps"],
            )
            for r in rows
        ]


def by_library(job: Job, xp: Any, x: Any) -> Any:
    """The job as a user of the array module xp would write it."""

    def permute(y: Any, *axes: int) -> Any:
        return xp.moveaxis(y, axes, tuple(range(len(axes))))

    match job.name:
        case "patches":
            return permute(x.reshape(len(x), 3, 16, 14, 16, 14), 0, 2, 4, 3, 5, 1)
        case "bit-reversal":
            return permute(x.reshape([2] * 24), *reversed(range(24))).reshape(-1)
        case "rotate-photo":
            return xp.flip(permute(x, 1, 0, 2), (1,))
        case "mirror-photo":
            return xp.flip(x, (1,))
        case "upsample":
            c, h, w = x.shape
            return xp.broadcast_to(x[:, :, None, :, None], (c, h, 2, w, 2)).reshape(
                c, 2 * h, 2 * w
            )
        case "roll-grid":
            return xp.roll(x, 333, 2)
        case "pad-images" if xp.__name__ == "torch":
            return xp.nn.functional.pad(x, (1, 1, 1, 1))
        case "pad-images":
            return xp.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)))
        case "image-to-model":
            return xp.asarray(permute(x, 0, 3, 1, 2), dtype=xp.float32) * 0.25 - 1
    return permute(
        x, *map(int, job.steps.removeprefix("permute(").removesuffix(")").split(","))
    )


def runner(library: str, job: Job, x: Any) -> Callable[[], Any]:
    module = importlib.import_module(LIBRARIES[library])
    if library == "PyTorch":
        x = module.from_numpy(x)
        return lambda: by_library(job, module, x).contiguous()
    if library == "JAX":
        module.config.update("jax_enable_x64", True)
        compiled, x = (
            module.jit(lambda y: by_library(job, module.numpy, y)),
            module.device_put(x),
        )
        return lambda: compiled(x).block_until_ready()
    return lambda: np.ascontiguousarray(by_library(job, np, x))


def fingerprint(array: Any) -> tuple[str, tuple[int, ...], int]:
    result = np.ascontiguousarray(array)
    return str(result.dtype), result.shape, zlib.crc32(result.data)


def time_library(library: str, job: Job, source: Path, result: Path) -> float:
    run = runner(library, job, np.load(source))
    if fingerprint(run()) != fingerprint(np.load(result, mmap_mode="r")):
        raise ValueError(f"{job.name}: {library} and tlc disagree")
    return min(timeit.repeat(run, number=1, repeat=3))


def measure(job: Job, tlc: str, libraries: list[str], worker: Executor) -> Shares:
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "source.npy"), Path(folder, "result.npy")
        np.save(
            source,
            np.random.default_rng(1)
            .integers(0, 256, job.shape, np.uint8)
            .astype(job.dtype),
        )
        subprocess.run(
            [tlc, "run", "-e", job.steps, source, "-o", result, "--quiet"], check=True
        )
        seconds = {
            name: worker.submit(time_library, name, job, source, result).result()
            for name in libraries
        }
        result.unlink()
        timing = json.loads(
            subprocess.check_output([tlc, "bench", "-e", job.steps, source, "--json"])
        )
    return {
        name: timing["copy_seconds"] / s
        for name, s in {"tlc": timing["seconds"], **seconds}.items()
    }


def start_worker() -> Executor:
    """Returns a process for the libraries. It is a new one because glibc reads its settings at the start."""
    os.environ["GLIBC_TUNABLES"] = ":".join(
        f"glibc.malloc.{key}={value}" for key, value in MALLOC_TUNABLES.items()
    )
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def chart(results: dict[str, Shares]) -> ElementTree.ElementTree:
    """Draws a bar for tlc and a dot for each library, on a row for each job."""
    left, top, pitch, plot = 150, 64, 22, 540
    most = max(
        1.0, *(share for shares in results.values() for share in shares.values())
    )
    width, bottom = left + plot + 50, top + pitch * len(results)
    svg = ElementTree.Element(
        "svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {bottom + 30}"
    )
    svg.attrib.update(
        {"width": str(width), "font-family": "sans-serif", "font-size": "13"}
    )

    def add(tag: str, text: str | None = None, **attributes: object) -> None:
        ElementTree.SubElement(
            svg, tag, {k.replace("_", "-"): str(v) for k, v in attributes.items()}
        ).text = text

    def x_of(share: float) -> float:
        return round(left + plot * share / most, 1)

    add("rect", width="100%", height="100%", fill="white")
    add(
        "text",
        "Speed as a share of a streaming copy",
        x=left,
        y=22,
        font_size=15,
        font_weight="bold",
    )
    for k, name in enumerate(next(iter(results.values()))):
        add("circle", cx=left + 90 * k + 5, cy=42, r=5, fill=COLOURS[name])
        add("text", name, x=left + 90 * k + 15, y=46)
    for quarter in range(int(4 * most) + 1):
        x = x_of(quarter / 4)
        add(
            "line",
            x1=x,
            x2=x,
            y1=top - 4,
            y2=bottom,
            stroke="#555" if quarter == 4 else "#ddd",
        )
        add("text", f"{quarter / 4:g}", x=x, y=bottom + 18, text_anchor="middle")
    for k, (job, shares) in enumerate(results.items()):
        y = top + pitch * k + pitch // 2
        add("text", job, x=left - 8, y=y + 4, text_anchor="end")
        add(
            "rect",
            x=left,
            y=y - 7,
            width=round(x_of(shares["tlc"]) - left, 1),
            height=14,
            fill=COLOURS["tlc"],
        )
        add("text", f"{shares['tlc']:.2f}", x=width - 8, y=y + 4, text_anchor="end")
        for name in list(shares)[1:]:
            add(
                "circle",
                cx=x_of(shares[name]),
                cy=y,
                r=5,
                fill=COLOURS[name],
                stroke="white",
                stroke_width=1.5,
            )
    return ElementTree.ElementTree(svg)


def print_row(label: str, cells: list[str]) -> None:
    print(f"{label:20}", *(f"{cell:>8}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--tlc", default="tlc", help="the tlc command (default: the one on PATH)"
    )
    parser.add_argument(
        "--only",
        default="",
        metavar="TEXT",
        help="run the jobs whose name contains TEXT",
    )
    parser.add_argument("--svg", type=Path, metavar="FILE", help="write a chart")
    args = parser.parse_args()
    jobs = [job for job in read_jobs() if args.only in job.name]
    if not jobs:
        parser.error(f"no job's name contains {args.only!r}")
    libraries = [
        name for name, module in LIBRARIES.items() if importlib.util.find_spec(module)
    ]

    results: dict[str, Shares] = {}
    contenders = ["tlc", *libraries]
    print_row("", contenders)
    with start_worker() as worker:
        for job in jobs:
            try:
                results[job.name] = measure(job, args.tlc, libraries, worker)
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                sys.exit(f"compare.py: {error}")
            print_row(
                job.name, [f"{share:.2f}" for share in results[job.name].values()]
            )
    means = [
        statistics.geometric_mean(shares[name] for shares in results.values())
        for name in contenders
    ]
    print_row("geometric mean", [f"{mean:.2f}" for mean in means])
    if args.svg:
        chart(results).write(args.svg, encoding="unicode")


if __name__ == "__main__":
    main()
