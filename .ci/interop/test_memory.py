"""A job on stores keeps to --memory, or names at once the least limit that would do."""

import re
import subprocess
import sys

import numpy as np
import pytest

from helpers import command, sample, tlc

# A process starts with the peak of the one that made it, so a small one stands in between.
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, usage.ru_maxrss)
"""


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stores")
    np.save(folder / "x.npy", sample((24, 1024, 1024)))
    tlc(f"convert {folder}/x.npy -o {folder}/chunks.zarr --chunks 4,-1,-1")
    tlc(f"convert {folder}/x.npy -o {folder}/shards.zarr --chunks 1,256,256 --shards 6,-1,-1")
    return folder


@pytest.mark.parametrize(
    "job",
    [
        "convert {}/chunks.zarr -o out.zarr",
        "convert {}/chunks.zarr -o out.zarr --chunks -1,256,256",
        "convert {}/shards.zarr -o out.zarr",
        "run -e 'slice(:2)' {}/shards.zarr -o out.zarr --chunks 1,-1,-1 --compressor zstd:9",
        "run -e 'permute()' {}/chunks.zarr -o out.npy",
        "diff {0}/chunks.zarr {0}/shards.zarr",
    ],
)
def test_the_least_limit_is_kept(stores, job):
    job = job.format(stores) + " --threads 16"
    refusal = tlc(f"{job} --memory 40MiB", fails="needs --memory")
    least = int(re.search(r"needs --memory (\d+)MiB", refusal.stderr)[1])
    tlc(f"{job} --memory {least - 1}MiB", fails=f"needs --memory {least}MiB")
    measured = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command(f"{job} --memory {least}MiB")])
    status, kibibytes = map(int, measured.split()[-2:])
    assert status == 0 and kibibytes <= least << 10
