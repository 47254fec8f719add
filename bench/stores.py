#!/usr/bin/env python3
"""Times a rechunk by tlc beside TensorStore and Dask: f32[240, 721, 1440] with zstd, from one map
for each time step to chunks of (240, 32, 32). Each runs in a process of its own, and its result is checked.

See docs/performance.md for the figures.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

MAP = (721, 1440)
CHUNKS = (240, 32, 32)

# Both peers are given the source's codec, zstd at its default level, and all the memory they want.
TENSORSTORE = f"""
import sys, tensorstore as ts
source = ts.open({{"driver": "zarr3", "kvstore": "file://" + sys.argv[1]}}).result()
layout = ts.ChunkLayout(chunk_shape={CHUNKS})
target = ts.open({{"driver": "zarr3", "kvstore": "file://" + sys.argv[2]}}, create=True,
                 dtype=source.dtype, shape=source.shape, chunk_layout=layout, codec=source.codec).result()
for start in range(0, source.shape[0], {CHUNKS[0]}):
    steps = slice(start, start + {CHUNKS[0]})
    target[steps].write(source[steps].read().result()).result()
"""
DASK = f"""
import sys, dask.array as da, zarr
source = da.from_zarr(sys.argv[1])
target = zarr.create_array(sys.argv[2], shape=source.shape, chunks={CHUNKS}, dtype=source.dtype)
da.store(source.rechunk({CHUNKS}), target, lock=False)
"""


def make_source(path: Path, steps: int, decimals: int | None) -> None:
    """Write a field like a temperature: smooth, with noise. Rounding makes values repeat, which zstd is slow to find."""
    import numpy as np
    import zarr

    random = np.random.default_rng(0)
    latitude = np.linspace(-np.pi / 2, np.pi / 2, MAP[0])[:, None]
    longitude = np.linspace(0, 2 * np.pi, MAP[1])
    array = zarr.create_array(path, shape=(steps, *MAP), chunks=(1, *MAP), dtype="f4")
    for step in range(CHUNKS[0]):
        field = 250 + 45 * np.cos(latitude) + 5 * np.sin(3 * longitude + step / 4)
        field += random.standard_normal(MAP, "f4") / 2
        array[step] = field if decimals is None else field.round(decimals)
    # Later time steps repeat those, as links to their files.
    for step in range(CHUNKS[0], steps):
        link = path / f"c/{step}/0/0"
        link.parent.mkdir(parents=True)
        link.hardlink_to(path / f"c/{step % CHUNKS[0]}/0/0")


def check(source: Path, target: Path) -> None:
    """Compare the last 240 time steps, at the edges and in the middle of the map."""
    import numpy as np
    import zarr

    want, got = (zarr.open_array(path, mode="r") for path in (source, target))
    places = np.s_[-CHUNKS[0] :, ::360, :]
    assert got.chunks == CHUNKS and np.array_equal(want[places], got[places])


def apart(function: Callable[..., None], *arguments: object) -> None:
    """Call a function in another process. This one stays small, since its children count its memory as theirs."""
    process = multiprocessing.get_context("spawn").Process(
        target=function, args=arguments
    )
    process.start()
    process.join()
    if process.exitcode != 0:
        sys.exit(1)


def measure(command: list[str]) -> tuple[float, float, float]:
    """Return the seconds, the CPU seconds and the peak megabytes of a command."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return (
        time.perf_counter() - start,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * 1024 / 1e6,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tlc", help="the command")
    parser.add_argument(
        "folder",
        type=Path,
        help="where the stores go; the source stays there for the next run",
    )
    parser.add_argument(
        "--scale", type=int, default=1, help="multiply the number of time steps"
    )
    parser.add_argument("--decimals", type=int, help="round the values")
    parser.add_argument(
        "--only", nargs="*", choices=["tlc", "tlc-unlimited", "tensorstore", "dask"]
    )
    parser.add_argument("--no-check", action="store_true")
    options = parser.parse_args()

    source = options.folder.resolve() / f"maps-{options.scale}-{options.decimals}.zarr"
    target = source.with_name("series.zarr")
    if not source.exists():
        apart(make_source, source, CHUNKS[0] * options.scale, options.decimals)
    convert = [
        options.tlc,
        "convert",
        "-q",
        str(source),
        "-o",
        str(target),
        "--chunks",
        ",".join(map(str, CHUNKS)),
    ]
    commands = {
        "tlc": [*convert, "--memory", "512MiB"],
        "tlc-unlimited": convert,
        "tensorstore": [sys.executable, "-c", TENSORSTORE, str(source), str(target)],
        "dask": [sys.executable, "-c", DASK, str(source), str(target)],
    }

    print(f"{'':14} {'seconds':>8} {'CPU s':>8} {'peak MB':>8} {'output MB':>10}")
    for name in commands if options.only is None else options.only:
        shutil.rmtree(target, ignore_errors=True)
        os.sync()
        seconds, cpu, peak = measure(commands[name])
        size = sum(file.stat().st_size for file in target.rglob("*") if file.is_file())
        print(
            f"{name:14} {seconds:8.1f} {cpu:8.1f} {peak:8.0f} {size / 1e6:10.0f}",
            flush=True,
        )
        if not options.no_check:
            apart(check, source, target)
    shutil.rmtree(target, ignore_errors=True)


if __name__ == "__main__":
    main()
