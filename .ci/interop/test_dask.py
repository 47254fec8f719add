"""tlc.dask on a real cluster, on loopback."""

import os
import signal
import threading
from pathlib import Path

import distributed
import numpy as np
import pytest
import tlc

import helpers
from helpers import read_by_both, read_by_tlc, sample, store

X = sample((48, 96, 128))


def cluster():
    return distributed.Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


def test_stores_and_checkpoints():
    store("x.zarr", X, chunks=(1, 96, 128), dimension_names=["time", "lat", "lon"])
    np.savez("m.npz", **{f"w{n}": X[n] for n in range(6)})
    with cluster() as client:
        with pytest.warns(RuntimeWarning, match="lat|lon"):
            tlc.dask.run(
                "flip(1) |> roll(2, s)", "x.zarr", "y.zarr", chunks=(-1, 32, 16), memory="1MiB", client=client, s=5
            )
        read_by_both("y.zarr", np.roll(X[:, ::-1], 5, 2))

        with pytest.raises(tlc.Error, match="overwrite"):
            tlc.dask.run(None, "x.zarr", "y.zarr", client=client)
        tlc.dask.run(None, "x.zarr", Path("y.zarr"), chunks={"time": 4}, overwrite=True, client=client)
        assert read_by_both("y.zarr", X).chunks == (4, 96, 128)

        tlc.dask.run(None, "m.npz", "model/", recipe='rename "w{n}" -> "v{n}"', shard_size="100KB", client=client)
        assert len(list(Path("model").glob("*.safetensors"))) == 3
        assert "v5" in helpers.tlc("info model").stdout

        Path("x.zarr/c/7/0/0").write_bytes(b"damaged")
        with pytest.raises(tlc.Error, match="c/7/0/0"):
            tlc.dask.run(None, "x.zarr", "z.zarr", client=client)
        assert not Path("z.zarr/zarr.json").exists()
    assert sorted(os.listdir()) == ["m.npz", "model", "x.zarr", "y.zarr", "z.zarr"]


def test_a_killed_worker_costs_only_its_tasks(s3):
    store("x.zarr", X, chunks=(1, 96, 128))
    with cluster() as client:
        victims = list(client.run(os.getpid).values())[:1]
        lock = threading.Lock()

        def kill(method, path):
            with lock:
                if method == "PUT" and victims and len(s3.requests("PUT", "y.zarr/c/")) > 30:
                    os.kill(victims.pop(), signal.SIGKILL)

        s3.fault = kill
        tlc.dask.run(None, "x.zarr", f"{s3.url}/y.zarr", chunks=(1, 48, -1), client=client)
    assert not victims
    assert 96 <= len(s3.requests("PUT", "y.zarr/c/")) <= 96 + 2
    read_by_tlc(f"{s3.url}/y.zarr", X)
