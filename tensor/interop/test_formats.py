"""Files that the formats' own libraries write are read right, and those that tlc writes are read right by them."""

import collections
import json
import zipfile
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

TYPES = [
    *(torch.bool, torch.int8, torch.int16, torch.int32, torch.int64, torch.uint8),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64),
]
# PyTorch saves these with an untyped storage.
NEW_TYPES = [
    torch.uint16,
    torch.uint32,
    torch.uint64,
    torch.float8_e4m3fn,
    torch.float8_e5m2,
    torch.float8_e8m0fnu,
]


def noise(dtype, *shape):
    generator = torch.Generator().manual_seed(1)
    size = (*shape[:-1], shape[-1] * dtype.itemsize)
    return torch.randint(
        2 if dtype == torch.bool else 256, size, dtype=torch.uint8, generator=generator
    ).view(dtype)


def described(tensors):
    def bits(t):
        return (
            t.detach()
            .flatten()
            .clone(memory_format=torch.contiguous_format)
            .view(torch.uint8)
            .tolist()
        )

    return {name: (t.dtype, t.shape, bits(t)) for name, t in tensors.items()}


def views_of(base):
    return {
        "all": base,
        "turned": base.permute(2, 0, 1),
        "part": base[1:, ::2, 1:4],
        "row": base[2, 1],
        "one": base[1, 2, 3],
        "repeated": base[:, :1].expand(3, 7, 5),
        "windows": base.flatten().unfold(0, 4, 3),
        "empty": base[:, :0],
    }


@pytest.mark.parametrize("protocol", [1, 2, 4, 5])
@pytest.mark.parametrize("zipped", [True, False])
def test_pytorch_types_and_views(tlc, zipped, protocol):
    saved = {str(dtype): views_of(noise(dtype, 3, 4, 5)) for dtype in TYPES + NEW_TYPES}
    torch.save(
        saved, "m.pt", _use_new_zipfile_serialization=zipped, pickle_protocol=protocol
    )
    tlc("convert", "m.pt", "-o", "m.safetensors")
    wanted = {
        f"{dtype}.{name}": view
        for dtype, views in saved.items()
        for name, view in views.items()
    }
    assert described(load_file("m.safetensors")) == described(wanted)
    tlc("diff", "m.pt", "m.safetensors")


@pytest.mark.parametrize("zipped", [True, False])
def test_a_training_checkpoint(tlc, zipped):
    net = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    optimiser = torch.optim.Adam(net.parameters())
    net(torch.randn(4, 3)).sum().backward()
    optimiser.step()
    tagged = torch.randn(2)
    tagged.note = "with an attribute"
    saved = {
        "model": net.state_dict(),
        "optimiser": optimiser.state_dict(),
        "more": collections.defaultdict(list, tagged=tagged, parameter=net[0].weight),
        "random": np.random.default_rng(0).random(100_000),
        "sparse": torch.eye(2).to_sparse(),
        "net": net,
    }
    torch.save(saved, "run.ckpt", _use_new_zipfile_serialization=zipped)
    messages = tlc("convert", "run.ckpt", "-o", "run.safetensors").stderr
    assert "random (numpy" in messages
    assert "warning" in messages and "Sequential" in messages and "sparse" in messages

    wanted = net.state_dict(prefix="model.") | {
        "more.tagged": tagged,
        "more.parameter": net[0].weight,
    }
    for n, state in optimiser.state_dict()["state"].items():
        wanted |= {f"optimiser.state.{n}.{key}": value for key, value in state.items()}
    assert described(load_file("run.safetensors")) == described(wanted)


def test_a_whole_module_is_refused(tlc):
    torch.save(torch.nn.Linear(2, 2), "module.pt")
    torch.jit.script(torch.nn.Linear(2, 2)).save("script.pt")
    for name in ("module.pt", "script.pt"):
        assert "state_dict()" in tlc("info", name, status=2).stderr


def test_a_lazy_conjugate_is_refused(tlc):
    torch.save({"z": torch.tensor([1 + 2j]).conj()}, "m.pt")
    assert (
        "resolve_conj" in tlc("convert", "m.pt", "-o", "m.safetensors", status=2).stderr
    )


def test_pytorch_without_checksums_or_zipped_again(tlc):
    saved = views_of(noise(torch.float32, 3, 4, 5))
    torch.save(saved, "plain.pt")
    torch.serialization.set_crc32_options(False)
    try:
        torch.save(saved, "unchecked.pt")
    finally:
        torch.serialization.set_crc32_options(True)
    with (
        zipfile.ZipFile("plain.pt") as source,
        zipfile.ZipFile("small.pt", "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name))
    for name in ("unchecked.pt", "small.pt"):
        tlc("convert", name, "-o", "m.safetensors")
        assert described(load_file("m.safetensors")) == described(saved)


def test_a_folder_of_pytorch_shards(tlc):
    tensors = {"a": noise(torch.bfloat16, 2, 3), "b": noise(torch.float16, 4)}
    homes = {
        name: f"pytorch_model-0000{n}-of-00002.bin" for n, name in enumerate(tensors, 1)
    }
    for name, home in homes.items():
        torch.save({name: tensors[name]}, home)
    Path("pytorch_model.bin.index.json").write_text(
        json.dumps({"metadata": {"total_size": 1}, "weight_map": homes})
    )
    tlc("convert", ".", "-o", "m.safetensors")
    assert described(load_file("m.safetensors")) == described(tensors)
    with safe_open("m.safetensors", "pt") as file:
        assert file.metadata() == {"format": "pt"}


def test_four_bit_floats(tlc):
    pairs = noise(torch.uint8, 4, 3)
    save_file({"x": pairs.view(torch.float4_e2m1fn_x2)}, "m.safetensors")
    torch.save({"x": pairs.view(torch.float4_e2m1fn_x2)}, "m.pt")
    tlc("diff", "m.pt", "m.safetensors")

    # PyTorch has the first element of a pair in the low half.
    elements = torch.stack([pairs & 15, pairs >> 4], -1).reshape(4, 6).numpy()
    tlc("run", "-e", "cast(f32)", "m.safetensors", "-o", "wide.npy")
    assert np.array_equal(
        np.load("wide.npy"), elements.view(ml_dtypes.float4_e2m1fn).astype("f4")
    )
    tlc("run", "-e", "permute()", "m.safetensors", "-o", "turned.safetensors")
    got = load_file("turned.safetensors")["y"].view(torch.uint8).numpy()
    assert np.array_equal(got, elements.T[:, ::2] | elements.T[:, 1::2] << 4)


def test_bzip2_members(tlc):
    x = np.arange(60_000).reshape(200, 300)
    with (
        zipfile.ZipFile("m.npz", "w", zipfile.ZIP_BZIP2) as archive,
        archive.open("x.npy", "w") as member,
    ):
        np.save(member, x)
    tlc("run", "-e", "permute()", "m.npz", "-o", "y.npy")
    assert np.array_equal(np.load("y.npy"), x.T)


def write_gguf(path, tensors):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_custom_alignment(128)
    writer.add_token_list(["<s>", "größe"])
    writer.add_token_scores([0.5, -1.0])
    for kind, data in tensors.items():
        writer.add_tensor(kind.name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def test_rows_of_every_gguf_type_are_reordered(tlc):
    random = np.random.default_rng(0)
    tensors = {
        kind: random.integers(256, size=(4, 3 * size), dtype="u1")
        for kind, (_, size) in gguf.GGML_QUANT_SIZES.items()
    }
    write_gguf("source.gguf", tensors)
    write_gguf(
        "wanted.gguf", {kind: data[[0, 2, 1, 3]] for kind, data in tensors.items()}
    )
    steps = "reshape(2, 2, 3) |> permute(1, 0, 2) |> reshape(4, 3)"
    tlc("run", "-e", steps, "source.gguf", "--each", "*", "-o", "got.gguf")
    assert Path("got.gguf").read_bytes() == Path("wanted.gguf").read_bytes()
    report = json.loads(
        tlc("diff", "source.gguf", "got.gguf", "--json", status=1).stdout
    )
    assert [entry["steps"] for entry in report["tensors"]] == [steps] * len(tensors)
