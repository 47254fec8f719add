"""compile, out=, invert, draw and convert."""

import json
import pickle
import xml.etree.ElementTree

import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy
import torch
from arrays import assert_same

import tlc

SPLIT = """
param heads
input x: [n, 2*heads*d]
let parts = x |> rearrange("n (two h d) -> two h n d", two=2, h=heads)
output q = parts |> slice(0)
output k = parts |> slice(1)
"""


def split(x, heads):
    return tuple(x.reshape(len(x), 2, heads, -1).transpose(1, 2, 0, 3))


def test_text_paths_names_and_params(tmp_path):
    x = np.arange(48).reshape(4, 12)
    path = tmp_path / "split.tl"
    path.write_text(SPLIT.replace("\n", "\r\n"), encoding="utf-8-sig")
    for program in (tlc.compile(SPLIT, heads=3), tlc.compile(path).set(heads=3)):
        assert (program.inputs, program.outputs) == (("x",), ("q", "k"))
        for same in (program, pickle.loads(pickle.dumps(program)), tlc.compile(str(program))):
            assert_same(same(x), split(x, 3))
        assert_same(program.set(heads=2)(x=x), split(x, 2))
    assert_same(tlc.compile("# steps\nroll(0, n)", n=1)(x), np.roll(x, 1, 0))
    assert_same(tlc.compile("output y = arange(i64[3])")(), np.arange(3))


def test_the_result_is_of_the_first_input_s_kind():
    program = tlc.compile("input x input rows output y = x |> take(0, rows)")
    assert_same(program(torch.arange(3.0), rows=np.array([2, 0])), torch.tensor([2.0, 0.0]))
    with pytest.raises(tlc.Error, match="rows"):
        program(np.arange(3), row=np.array([0]))


def test_a_refuted_claim_is_raised_when_it_is_bound():
    program = tlc.compile("input x: [n]\noutput y = x |> pull(i: n -> (2*i) % 4)")
    program(np.arange(4))
    with pytest.raises(tlc.Refuted, match="<program>:2:") as caught:
        program(np.arange(2))
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert isinstance(error, ValueError) and str(error) == str(caught.value)
        assert (error.counterexample.kind, error.counterexample.index) == ("range", (1,))


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy])
def test_out(convert):
    x = np.arange(48).reshape(4, 12)
    both = np.zeros((3, 4, 2, 2), x.dtype)
    for q, k in (np.zeros((2, 3, 4, 2), x.dtype), (both[..., 0], both[..., 1])):
        out = (convert(q), convert(k))
        result = tlc.compile(SPLIT, heads=3)(convert(x), out=out)
        assert result[0] is out[0] and result[1] is out[1]
        assert_same((q, k), split(x, 3))


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy])
def test_out_may_overlap_an_input(convert):
    x = np.arange(10_000).reshape(100, 100)
    want = x.T.copy()
    tlc.run("permute()", convert(x), out=convert(x))
    assert_same(x, want)


def test_autograd_learns_of_a_write():
    x = torch.ones(2)
    loss = (torch.ones(2, requires_grad=True) * x).sum()
    tlc.run("flip()", torch.arange(2.0), out=x)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_a_bad_out_is_refused_before_any_write():
    program = tlc.compile("input x output a = x output b = x |> flip()")
    x = np.ones(4, np.float32)
    first = np.zeros(4, np.float32)
    frozen = np.zeros(4, np.float32)
    frozen.flags.writeable = False
    for second, message in [
        (np.zeros(5, np.float32), r"float32\[4\], but out has float32\[5\]"),
        (np.zeros(4, ">f4"), "but out has >float32"),
        (frozen, "read-only"),
        (torch.zeros(1).expand(4), "share memory"),
        (first[::-1], "overlap"),
        (jnp.zeros(4), "JAX"),
        (torch.zeros(4, requires_grad=True), "gradients"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            program(x, out=(first, second))
    with pytest.raises(tlc.Error, match="2 outputs"):
        program(x, out=first)
    with pytest.raises(tlc.Error, match="out of range"):
        tlc.compile("input x input i output y = x |> take(0, i)")(x, np.array([0, 1, 2, 4]), out=first)
    assert not first.any()


def test_invert():
    x = np.arange(48).reshape(4, 12)
    program = tlc.compile(SPLIT, heads=3)
    assert_same(program.invert()(*program(x)), x)
    steps = tlc.compile("permute() |> roll(0, 1)")
    assert_same(steps.invert(("h", "w"))(steps(x)), x)
    with pytest.raises(tlc.Refuted):
        tlc.compile("slice(::2)").invert((4,))


def test_draw():
    picture = tlc.compile("permute()").draw((4, 6))
    assert "23" in str(picture)
    assert xml.etree.ElementTree.fromstring(picture._repr_svg_()).tag.endswith("svg")


def test_convert_to_a_store(tmp_path):
    np.savez(tmp_path / "in.npz", x=np.arange(24).reshape(4, 6))
    tlc.convert(tmp_path / "in.npz", tmp_path / "out.zarr", chunks=(2, -1), zarr_format=2)
    assert json.loads((tmp_path / "out.zarr/x/.zarray").read_text())["chunks"] == [2, 6]


def test_convert(tmp_path):
    weight = np.arange(6, dtype=np.float32).reshape(2, 3)
    (tmp_path / "model").mkdir()
    (tmp_path / "model/config.json").write_text(json.dumps({"shift": 1}))
    safetensors.numpy.save_file({"a.weight": weight * 1e9}, tmp_path / "model/model.safetensors")
    text = 'param shift = config("shift") rule { input w = "{p}.weight" output "{p}.w" = w |> roll(1, shift) }'
    (tmp_path / "recipe.tl").write_text(text)

    listing = tlc.convert(tmp_path / "model", tmp_path / "out.npz", text, dry_run=True)
    assert [tensor["name"] for tensor in listing["tensors"]] == ["a.w"]
    assert not (tmp_path / "out.npz").exists()

    tlc.convert(f"{tmp_path}/model/", f"{tmp_path}/out/", recipe=tmp_path / "recipe.tl", memory="64MiB", shift=2)
    assert_same(safetensors.numpy.load_file(tmp_path / "out/model.safetensors")["a.w"], np.roll(weight * 1e9, 2, 1))
    with pytest.raises(tlc.Error, match="not empty"):
        tlc.convert(tmp_path / "model", tmp_path / "out")
    with pytest.warns(RuntimeWarning, match="infinite"):
        tlc.convert(tmp_path / "model", tmp_path / "out.npz", text.replace("roll(1, shift)", "cast(f16)"))
