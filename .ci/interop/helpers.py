import json
import os
import shlex
import subprocess

import numpy as np
import tensorstore
import zarr


def command(line):
    return [os.environ["TLC"], *shlex.split(line)]


def tlc(line, fails=None):
    """Run the command. It must succeed, or else fail with a message that holds `fails`."""
    result = subprocess.run(command(line), capture_output=True, text=True, check=False)
    if fails is None:
        assert result.returncode == 0, result.stderr
    else:
        assert result.returncode != 0 and fails in result.stderr and "panic" not in result.stderr, result.stderr
    return result


def stages(line):
    return json.loads(tlc(f"{line} --dry-run --json").stdout)["stages"]


def sample(shape, dtype="f4"):
    """Values that compress a little, and are seldom equal."""
    random = np.random.default_rng(0)
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape) // 3 + random.integers(0, 3, shape)
    return np.asarray(values % 2 if dtype == "?" else values).astype(dtype)


def store(path, x, **layout):
    array = zarr.create_array(path, shape=x.shape, dtype=x.dtype, **layout)
    array[...] = x
    return array


def same(got, want):
    got, want = np.asarray(got), np.asarray(want)
    assert got.shape == want.shape and got.dtype.newbyteorder("<") == want.dtype.newbyteorder("<")
    assert got.astype(want.dtype).tobytes() == want.tobytes()


def read_by_both(path, want):
    """Check that zarr-python and TensorStore read an array as it should be."""
    array = zarr.open_array(path, mode="r")
    same(array[...], want)
    driver = {2: "zarr", 3: "zarr3"}[array.metadata.zarr_format]
    same(
        tensorstore.open({"driver": driver, "kvstore": f"file://{os.path.abspath(path)}"}).result().read().result(),
        want,
    )
    return array


def read_by_tlc(path, want, flags=""):
    tlc(f"convert {path} -o read.npy {flags}")
    same(np.load("read.npy"), want)
