"""Stores and files in a real S3 server, with requests that fail and processes that are killed."""

import collections
import queue
import subprocess
import threading
import urllib.request
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import zarr

from helpers import command, read_by_tlc, same, sample, stages, tlc

X = sample((48, 96, 128))  # 2.4 MB, which does not fit in --memory 1MiB


@pytest.fixture
def source(s3):
    np.save("x.npy", X)
    tlc(f"convert x.npy -o {s3.url}/x.zarr --chunks 1,-1,-1")
    s3.log.clear()
    return f"{s3.url}/x.zarr"


def leftovers(s3):
    """The names of the job's own files that are still in the bucket."""
    with urllib.request.urlopen(f"{s3.endpoint}/data?list-type=2&prefix={s3.prefix}/") as listing:
        keys = [key.text for key in ElementTree.parse(listing).iterfind(".//{*}Key")]
    assert keys
    return [key.partition("/")[2] for key in keys if ".tlc-" in key]


def test_files_and_groups(s3, monkeypatch):
    big = sample((9_000_000,))  # which is sent in parts
    np.savez("m.npz", big=big, small=X[0])
    tlc(f"convert m.npz -o {s3.url}/m.safetensors")
    s3.log.clear()
    tlc(f"run -e 'slice(-9:)' {s3.url}/m.safetensors:big -o end.npy")
    same(np.load("end.npy"), big[-9:])
    assert len(s3.log) < 8
    tlc(f"convert {s3.url}/m.safetensors -o {s3.url}/m.zarr")
    tlc(f"convert m.npz -o {s3.url}/m.zarr", fails="--overwrite")
    tlc(f"convert m.npz -o {s3.url}/m.zarr --overwrite --zarr-format 2")
    tlc(f"diff m.npz {s3.url}/m.zarr")

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    tlc(f"info {s3.url}/m.zarr", fails="403")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    tlc(f"info {s3.url}/m.zarr", fails="--anonymous")
    read_by_tlc(f"{s3.url}/m.zarr/small", X[0], "--anonymous")


@pytest.mark.parametrize(("memory", "passes"), [("1MiB", 2), ("1GiB", 1)])
def test_each_chunk_is_read_once_and_written_once(s3, source, memory, passes):
    line = f"run -e 'flip(1) |> roll(2, 50)' {source} -o {s3.url}/y.zarr --chunks -1,32,16 --memory {memory}"
    assert len(stages(line)) == passes
    tlc(line)
    assert collections.Counter(collections.Counter(s3.requests("GET", "x.zarr/c/")).values()) == {1: 48}
    assert collections.Counter(collections.Counter(s3.requests("PUT", "y.zarr/c/")).values()) == {1: 24}
    assert s3.requests("PUT", "")[-1].endswith("y.zarr/zarr.json")
    assert leftovers(s3) == []
    read_by_tlc(f"{s3.url}/y.zarr", np.roll(X[:, ::-1], 50, 2))


def test_a_slice_reads_only_its_chunks(s3, source):
    for target in ("y.npy", "y.zarr"):
        s3.log.clear()
        tlc(f"run -e 'slice(5::12, 3)' {source} -o {target}")
        assert len(s3.requests("GET", "x.zarr/c/")) == 4
        read_by_tlc(target, X[5::12, 3])


def test_failed_requests_are_tried_again(s3, source):
    tries = collections.Counter()

    def fault(method, path):
        tries[method, path] += 1
        return {1: 503, 2: "cut" if method == "GET" else 500}.get(tries[method, path])

    s3.fault = fault
    tlc(f"convert {source} -o {s3.url}/y.zarr --chunks 8,48,-1 --shards 24,-1,-1")
    read_by_tlc(f"{s3.url}/y.zarr", X)


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_is_not_an_absent_chunk(s3, source, status):
    s3.fault = lambda method, path: status if path.endswith("x.zarr/c/40/0/0") else None
    tlc(f"convert {source} -o y.npy", fails="c/40/0/0")
    tlc(f"convert {source} -o {s3.url}/y.zarr", fails="c/40/0/0")
    tlc(f"info {s3.url}/y.zarr", fails="no Zarr metadata")


def test_a_killed_part_resumes(s3, source):
    line = f"convert {source} -o {s3.url}/y.zarr --chunks 1,48,-1"
    reached, killed = threading.Event(), threading.Event()

    def hold(method, path):
        if method == "PUT" and "y.zarr/c/41/" in path and not killed.is_set():
            reached.set()
            killed.wait()
            return 500
        return None

    s3.fault = hold
    with subprocess.Popen(command(f"{line} --part 1/2")) as part:
        assert reached.wait(100)
        part.kill()
    killed.set()
    tlc(f"{line} --part 0/2")
    tlc(f"info {s3.url}/y.zarr", fails="no Zarr metadata")
    tlc(f"{line} --compressor gzip --part 1/2", fails="unfinished work of another")

    s3.log.clear()
    tlc(f"{line} --part 1/2")
    assert 0 < len(s3.requests("GET", "x.zarr/c/")) < 12
    tlc(f"{line} --part 0/2")
    read_by_tlc(f"{s3.url}/y.zarr", X)
    assert leftovers(s3) == ["y.zarr/.tlc-done"]


def test_parts_of_two_stages_run_side_by_side(s3, source):
    line = f"convert {source} -o {s3.url}/y.zarr --chunks -1,16,16 --memory 1MiB"
    for stage in (1, 2):
        parts = [subprocess.Popen(command(f"{line} --stage {stage} --part {i}/3")) for i in range(3)]
        assert [part.wait() for part in parts] == [0, 0, 0]
    assert len(s3.requests("PUT", "y.zarr/c/")) == 48
    read_by_tlc(f"{s3.url}/y.zarr", X)


def open_uploads(s3):
    begun = [path for verb, path in s3.log if verb == "POST" and "uploads" in path]
    ended = [path for verb, path in s3.log if verb in ("POST", "DELETE") and "uploadId" in path]
    return len(begun) - len(ended)


def test_a_model_in_a_bucket_is_replaced_whole_or_not_at_all(s3):
    np.savez("old.npz", a=X, b=X + 1, c=X + 2)
    np.savez("new.npz", a=-X, b=-X + 1, c=-X + 2)
    model = f"{s3.url}/model/"
    tlc(f"convert old.npz -o {model} --shard-size 3MB")
    replace = f"convert new.npz -o {model} --shard-size 3MB --overwrite"

    s3.fault = lambda method, path: 403 if method == "PUT" and "00003-of" in path else None
    tlc(replace, fails="403")
    assert open_uploads(s3) == 0
    tlc(f"diff old.npz {model}")

    # If the bucket fails among the last requests, what it holds does not pass for a model.
    s3.fault = lambda method, path: 403 if method == "POST" and "00003-of" in path and "uploadId" in path else None
    tlc(replace, fails="403")
    s3.fault = lambda method, path: None
    tlc(f"info {model}", fails="no index")
    tlc(replace)
    tlc(f"diff new.npz {model}")


def test_a_model_in_a_bucket_does_not_replace_itself_shard_by_shard(s3):
    np.savez("m.npz", a=X[0, 0], b=X[0, 1], c=X[0, 2])
    model = f"{s3.url}/model/"
    tlc(f"convert m.npz -o {model} --shard-size 1100")
    tlc(f"convert {model} -o {model} --shard-size 600 --overwrite", fails="cannot replace several files")
    tlc(f"convert {model} -o {model} --overwrite")
    tlc(f"diff m.npz {model}")
    tlc(f"diff m.npz {model.rstrip('/')}")


def test_a_failed_run_leaves_an_object_as_it_was(s3):
    np.save("x.npy", X)
    Path("two.tl").write_text("input x output a = x |> flip() output b = x")
    tlc(f"convert x.npy -o {s3.url}/a.npy")
    s3.fault = lambda method, path: 403 if "b.npy" in path else None
    tlc(f"run two.tl x.npy -o {s3.url}/a.npy -o {s3.url}/b.npy", fails="403")
    read_by_tlc(f"{s3.url}/a.npy", X)


def test_an_array_joins_a_group_with_long_metadata(s3):
    np.save("x.npy", X[0])
    zarr.create_group("g.zarr", attributes={"history": "x" * 100_000})
    zarr.consolidate_metadata("g.zarr")
    tlc(f"convert g.zarr -o {s3.url}/g.zarr")
    tlc(f"convert x.npy -o {s3.url}/g.zarr/x")
    read_by_tlc(f"{s3.url}/g.zarr/x", X[0])


def test_a_tensor_of_a_file_is_fetched_alone(s3):
    np.savez("m.npz", **{f"t{n}": X[n] for n in range(48)})
    tlc(f"convert m.npz -o {s3.url}/m.safetensors")
    s3.log.clear()
    tlc(f"diff m.npz {s3.url}/m.safetensors")
    assert len(s3.log) == 1 + 48


def test_two_outputs_do_not_share_an_object(s3):
    np.save("x.npy", X[0])
    Path("two.tl").write_text("input x output a = x |> flip() output b = x")
    tlc(f"run two.tl x.npy -o {s3.url}/a.npy -o {s3.url}/a.npy", fails="two outputs")


def test_parts_of_a_model_come_from_a_store(s3):
    np.savez("m.npz", a=X[0, 0], b=X[0, 1])
    tlc(f"convert m.npz -o {s3.url}/m.zarr")
    for part in range(2):
        tlc(f"convert {s3.url}/m.zarr -o model/ --shard-size 600 --part {part}/2")
    tlc("diff m.npz model")


def test_a_job_that_is_taken_over_does_not_let_its_successor_finish(s3):
    np.save("x.npy", X[0])
    old = f"convert x.npy -o {s3.url}/y.zarr"
    new = f"run -e 'flip()' x.npy -o {s3.url}/y.zarr --overwrite"
    waiting = queue.Queue()

    def hold_chunks(method, path):
        if method == "PUT" and "y.zarr/c/" in path:
            released = threading.Event()
            waiting.put(released)
            released.wait(100)

    s3.fault = hold_chunks
    jobs = []
    for line in (old, new):
        process = subprocess.Popen(command(line), stderr=subprocess.PIPE, text=True)
        jobs.append((process, waiting.get(timeout=100)))
    for (process, released), message in zip(jobs, ["taken over", "may hold chunks of another job"], strict=True):
        released.set()
        assert message in process.communicate()[1]

    s3.fault = lambda method, path: None
    tlc(f"info {s3.url}/y.zarr", fails="no Zarr metadata")
    tlc(new)
    read_by_tlc(f"{s3.url}/y.zarr", np.flip(X[0]))
