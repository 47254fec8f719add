"""tlc reads what zarr-python, xarray and TensorStore write, and they read what it writes."""

import itertools
import os
from pathlib import Path

import ml_dtypes
import numcodecs
import numpy as np
import pytest
import tensorstore
import xarray as xr
import zarr
from zarr import codecs
from zarr.codecs import numcodecs as borrowed

from helpers import read_by_both, read_by_tlc, same, sample, store, tlc

VERSION_2 = [
    {"compressors": None, "order": "F"},
    {"compressors": numcodecs.Zstd(checksum=True), "chunk_key_encoding": {"name": "v2", "separator": "/"}},
    {"compressors": numcodecs.GZip()},
    {"compressors": numcodecs.LZ4()},
    {"compressors": numcodecs.Zlib(), "filters": [numcodecs.Shuffle(4)]},
    {"compressors": numcodecs.CRC32C(location="start"), "filters": [numcodecs.Zstd()]},
]
VERSION_3 = [
    {"compressors": None, "serializer": codecs.BytesCodec(endian="big")},
    {"filters": [codecs.TransposeCodec(order=(1, 2, 0)), codecs.TransposeCodec(order=(0, 2, 1))]},
    {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()], "chunk_key_encoding": {"name": "v2"}},
    {
        "compressors": codecs.BloscCodec(shuffle="bitshuffle"),
        "chunk_key_encoding": {"name": "default", "separator": "."},
    },
    {"compressors": [borrowed.Shuffle(), borrowed.LZ4(), borrowed.Zlib(), borrowed.Blosc(), borrowed.CRC32C()]},
    {"shards": (8, 10, 12)},
    {"shards": {"shape": (4, 10, 6), "index_location": "start"}, "filters": [codecs.TransposeCodec(order=(2, 0, 1))]},
    {"serializer": codecs.ShardingCodec(chunk_shape=(2, 5, 3), codecs=[codecs.ShardingCodec(chunk_shape=(1, 5, 1))])},
]


@pytest.mark.parametrize(("version", "layout"), [(2, v) for v in VERSION_2] + [(3, v) for v in VERSION_3])
def test_layouts(version, layout):
    x = sample((9, 11, 13))
    x[4:8, :5] = 7  # which leaves chunks absent
    store("x.zarr", x, chunks=(4, 5, 6), zarr_format=version, fill_value=7, **layout)
    read_by_tlc("x.zarr", x)
    tlc("convert x.zarr -o same.zarr")
    same(zarr.open_array("same.zarr")[...], x)
    tlc(f"convert x.zarr -o other.zarr --zarr-format {5 - version} --chunks=-1,3,4")
    assert read_by_both("other.zarr", x).chunks == (9, 3, 4)


def test_every_kind_of_blosc():
    group = zarr.create_group("g.zarr", zarr_format=2)
    kinds = itertools.product(["blosclz", "lz4", "lz4hc", "zlib", "zstd"], [0, 1, 2], ["u1", "<i2", ">f8", "c16"])
    want = {}
    for n, (name, shuffle, dtype) in enumerate(kinds):
        # Some sizes leave a short last block, or one that bits are not shuffled in. Tiling makes far matches.
        x = np.tile(sample(([50, 10_000, 40_003][n % 3],), dtype), 3)
        blosc = numcodecs.Blosc(name, clevel=[9, 5, 1, 9, 0][n % 5], shuffle=shuffle, blocksize=[0, 4096][n % 7 == 0])
        group.create_array(f"a{n}", data=x, chunks=x.shape, compressors=blosc)
        want[f"a{n}"] = x
    tlc("convert g.zarr -o g.npz")
    tlc("convert g.zarr -o h.zarr")
    read = np.load("g.npz")
    for name, x in want.items():
        same(read[name], x)
        read_by_both(f"h.zarr/{name}", x)


FILLS = [
    *[("?", True), ("i1", -128), (">i2", -2), ("u8", 2**64 - 1), ("i8", -(2**63)), ("f2", np.inf), ("f4", np.nan)],
    *[(">f4", -0.0), ("f8", -np.inf), ("f8", 1e-320), ("c8", complex(np.nan, 2)), (">c16", 1j)],
    *[("M8[ms]", np.datetime64("NaT", "ms")), ("m8[10s]", 5), ("S3", b"ab"), (">U2", "é"), ("V3", b"abc")],
]


@pytest.mark.parametrize("version", [2, 3])
def test_types_and_fill_values(version):
    for n, (dtype, fill) in enumerate(FILLS):
        array = zarr.create_array(
            f"{n}.zarr", shape=(5,), chunks=(2,), dtype=dtype, fill_value=fill, zarr_format=version
        )
        array[:2] = np.zeros(2, dtype) if dtype == "V3" else sample((2,), "i2").astype(dtype)
        read_by_tlc(f"{n}.zarr", array[...])
        tlc(f"convert {n}.zarr -o out{n}.zarr --zarr-format {5 - version}")
        same(zarr.open_array(f"out{n}.zarr")[...], array[...])


@pytest.mark.parametrize("shape", [(), (0, 3)])
@pytest.mark.parametrize("version", [2, 3])
def test_scalars_and_empty_arrays(shape, version):
    x = sample(shape) + 1
    store("x.zarr", x, zarr_format=version)
    read_by_tlc("x.zarr", x)
    tlc(f"run -e 'cast(f64)' x.zarr -o y.zarr --zarr-format {5 - version}")
    read_by_both("y.zarr", x.astype("f8"))


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "int4", "float32"])
def test_what_tensorstore_writes(dtype):
    x = (sample((9, 8), "i4") % 15 - 7).astype(getattr(ml_dtypes, dtype, dtype))
    inner = {"chunk_shape": [2, 3], "codecs": ["bytes", "zstd"]}
    layout = [
        {"name": "transpose", "configuration": {"order": [1, 0]}},
        {"name": "sharding_indexed", "configuration": inner},
    ]
    metadata = {"codecs": layout, "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [6, 4]}}}
    for driver, settings in {"zarr3": {"metadata": metadata}, "zarr": {}}.items():
        spec = {"driver": driver, "kvstore": f"file://{os.getcwd()}/{driver}.zarr"}
        tensorstore.open({**spec, **settings}, create=True, dtype=dtype, shape=x.shape).result().write(x).result()
        tlc(f"run -e 'cast(f32)' {driver}.zarr -o y.npy")
        same(np.load("y.npy"), x.astype("f4"))
        tlc(f"run -e 'permute()' {driver}.zarr -o {driver}.zarr.out.zarr")
        written = tensorstore.open({**spec, "kvstore": spec["kvstore"] + ".out.zarr"}).result().read().result()
        same(written.astype("f4"), x.T.astype("f4"))


@pytest.mark.parametrize(
    "flags", ["", "--compressor gzip", "--compressor blosc:9", "--compressor none", "--shards 8,-1"]
)
def test_from_a_file(flags):
    x = np.asfortranarray(sample((21, 17), "i2"))
    np.save("x.npy", x)
    tlc(f"convert x.npy -o x.zarr --chunks 4,5 {flags}")
    array = read_by_both("x.zarr", x)
    assert (array.metadata.zarr_format, array.shards) == (3, (8, 20) if "shards" in flags else None)


def dataset():
    t2m = sample((6, 5, 8))
    t2m[:3] = np.nan
    data = xr.Dataset(
        {
            "t2m": (("time", "lat", "lon"), t2m, {"units": "K", "range": [float("nan"), float("-inf")]}),
            "packed": (("time", "lat"), np.where(sample((6, 5)) > 8, np.nan, sample((6, 5)) / 2)),
            "count": ("lon", np.zeros(8, "i4")),
            "level": ((), 0),
        },
        coords={"time": np.arange(6).astype("M8[D]").astype("M8[ns]"), "lat": np.arange(5.0), "lon": np.arange(8.0)},
        attrs={"title": "<a NaN & é>"},
    )
    data["packed"].encoding = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -99}
    data["t2m"].encoding = {"chunks": (1, 5, 8)}
    return data


@pytest.mark.parametrize(("old", "new"), itertools.product([2, 3], repeat=2))
def test_a_converted_dataset_is_the_same(old, new):
    dataset().to_zarr("in.zarr", zarr_format=old)
    tlc(f"convert in.zarr -o out.zarr --chunks time=-1,lat=2 --zarr-format {new}")
    for consolidated in (True, False):
        converted = xr.open_zarr("out.zarr", consolidated=consolidated, chunks=None)
        xr.testing.assert_equal(converted, xr.open_zarr("in.zarr", chunks=None))
        assert converted.attrs == dataset().attrs and repr(converted["t2m"].attrs["range"]) == "[nan, -inf]"
    assert converted["t2m"].encoding["chunks"] == (6, 2, 8)
    tlc("diff in.zarr out.zarr")


@pytest.mark.parametrize("version", [2, 3])
def test_an_array_joins_a_group(version):
    dataset().to_zarr("g.zarr", zarr_format=version)
    result = tlc("run -e 'flip(1) |> permute(2, 1, 0)' g.zarr/t2m -o g.zarr/flipped")
    assert '"lat"' in result.stderr and '"lon"' not in result.stderr
    tlc("run -e 'slice(4)' g.zarr/t2m -o g.zarr/deep/er/one")
    tlc("run -e 'slice(5)' g.zarr:t2m -o g.zarr:deep/er/one --overwrite")
    flipped = xr.open_zarr("g.zarr", consolidated=True, chunks=None)["flipped"]
    assert flipped.dims == ("lon", "lat", "time") and flipped.attrs["units"] == "K"
    np.testing.assert_array_equal(flipped, dataset()["t2m"].values[:, ::-1].T)
    same(zarr.open_consolidated("g.zarr")["deep/er/one"][...], dataset()["t2m"].values[5])


@pytest.mark.parametrize("version", [2, 3])
def test_casts_and_new_axes_keep_a_dataset_whole(version):
    encoding = {"v": {"missing_value": 1e20, "_FillValue": None}}
    xr.Dataset({"v": ("x", [1, np.nan, 3, 4])}).to_zarr("g.zarr", zarr_format=version, encoding=encoding)
    assert tlc("run -e 'cast(f32) |> reshape(2, 1, 2)' g.zarr/v -o g.zarr/w").stderr == ""
    np.testing.assert_array_equal(xr.open_zarr("g.zarr", chunks=None)["w"].values.ravel(), [1, np.nan, 3, 4])
    assert "missing points become data" in tlc("run -e 'cast(i16)' g.zarr/v -o i.zarr").stderr


def test_a_store_that_the_job_uses_is_not_removed():
    x = sample((4, 3))
    for name in ("r0.zarr/a", "r1.zarr/a", "a.zarr"):
        store(name, x)
    for rank in ("r0.zarr", "r1.zarr"):
        zarr.create_group(rank)
    np.save("bad.npy", [0, 9])
    Path("swap.tl").write_text('rename "{r:int}/{p}" -> "{1 - r}/{p}"')
    Path("two.tl").write_text("input x output y = x |> flip(0) output q = x |> flip(1)")
    Path("a.zarr/take.tl").write_text("input x input i output y = x |> take(0, i)")
    Path("view").mkdir()
    Path("view/zarr.json").write_bytes(Path("a.zarr/zarr.json").read_bytes())
    Path("view/c").symlink_to("../a.zarr/c")
    for line, message in {
        "convert swap.tl 'r{}.zarr' -o 'r{}.zarr'": "holds the source",
        "run two.tl a.zarr -o j.zarr/q -o ./j.zarr": "lies in the output",
        "convert view -o a.zarr": "holds the source",
        "convert view -o view/x.zarr": "lies in the array",
        "run a.zarr/take.tl r0.zarr/a bad.npy -o a.zarr": "holds the program",
        "run a.zarr/take.tl a.zarr bad.npy -o r0.zarr": "9",
    }.items():
        tlc(f"{line} --overwrite", fails=message)
    for name in ("r0.zarr/a", "r1.zarr/a", "a.zarr"):
        same(zarr.open_array(name)[...], x)


@pytest.mark.parametrize("version", [2, 3])
def test_strings_and_unknown_codecs_are_copied(version):
    data = dataset().assign_coords(name=("lat", np.array(list("abcde"), object)))
    data.to_zarr("in.zarr", zarr_format=version)
    bz2 = numcodecs.BZ2() if version == 2 else borrowed.BZ2()
    store("in.zarr/sub/odd", sample((4,)), compressors=bz2, zarr_format=version)
    zarr.create_group("in.zarr/sub", zarr_format=version, attributes={"a": 1})
    tlc("convert in.zarr -o out.zarr --chunks lat=2")
    xr.testing.assert_equal(xr.open_zarr("out.zarr", chunks=None), xr.open_zarr("in.zarr", chunks=None))
    same(zarr.open_group("out.zarr")["sub/odd"][...], sample((4,)))
    assert zarr.open_group("out.zarr")["sub"].attrs["a"] == 1
    tlc("convert in.zarr/sub/odd -o odd.npy", fails="bz2")
    tlc(f"convert in.zarr -o other.zarr --zarr-format {5 - version}", fails="name")
    assert not Path("other.zarr").exists()
