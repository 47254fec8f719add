"""Converts tiny models with the example recipes, and has transformers and PyTorch judge the results.

$TLC is the command. Nothing is downloaded.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

HERE = Path(__file__).resolve().parent
TLC = Path(os.environ["TLC"]).resolve()
EAGER = {"attn_implementation": "eager", "experts_implementation": "eager"}
SIZES = {
    "vocab_size": 40,
    "hidden_size": 48,
    "intermediate_size": 20,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(1)


def tlc(*words):
    command = [TLC, *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def publish(kind, **settings):
    config = transformers.AutoConfig.for_model(kind, **SIZES | settings)
    model = transformers.AutoModelForCausalLM.from_config(config, **EAGER)
    model.requires_grad_(False)
    for weight in model.parameters():
        weight.normal_(std=0.3)
    model.save_pretrained("source", max_shard_size="20KB")
    return model.eval()


def expect_same_logits(folder, original):
    model, problems = transformers.AutoModelForCausalLM.from_pretrained(
        folder, local_files_only=True, output_loading_info=True, **EAGER
    )
    assert not any(problems.values())
    tokens = torch.randint(3, 40, (2, 9))
    with torch.no_grad():
        torch.testing.assert_close(model(tokens).logits, original(tokens).logits)
    return model


def expect_round_trip(recipe, converted, *flags):
    Path("back.tl").write_text(tlc("invert", HERE / recipe, "source", *flags))
    tlc("convert", "back.tl", converted, "-o", "back/")
    tlc("diff", "source", "back")


def test_fused_experts_are_what_transformers_computes_with():
    original = publish("mixtral", num_local_experts=11)
    recipe = "fuse-experts.tl"
    tlc("convert", HERE / recipe, "source", "-o", "out/", "--shard-size", "100KB")
    expect_same_logits("out", original)
    save_file(original.state_dict(), "state.safetensors")
    tlc("diff", "out", "state.safetensors")
    expect_round_trip(recipe, "out")


def test_phi3_becomes_a_llama():
    original = publish("phi3")
    tlc("convert", HERE / "split-qkv.tl", "source", "-o", "out/")
    model = expect_same_logits("out", original)
    assert isinstance(model, transformers.LlamaForCausalLM)
    expect_round_trip("split-qkv.tl", "out")


def meta_attention_scores(weights, x, head_size):
    """Layer 0's scores, with each pair of neighbouring rows turned as a complex number."""
    speeds = 10000.0 ** -(torch.arange(0, head_size, 2) / head_size)
    turns = torch.exp(1j * torch.arange(len(x))[:, None, None] * speeds)

    def turned(name):
        rows = x @ weights[f"layers.0.attention.{name}.weight"].T
        return torch.view_as_complex(rows.view(len(x), -1, head_size // 2, 2)) * turns

    queries, keys = turned("wq"), turned("wk").repeat_interleave(3, 1)
    return torch.einsum("ihd,jhd->hij", queries, keys.conj()).real / head_size**0.5


def test_llama_to_metas_ranks_and_back():
    original = publish("llama")
    tlc("convert", HERE / "llama-to-meta.tl", "source", "-o", "meta.safetensors")
    weights = load_file("meta.safetensors")

    tokens = torch.arange(3, 10)
    x = original.model.layers[0].input_layernorm(original.model.embed_tokens(tokens))
    future = torch.full((7, 7), -torch.inf).triu(1)
    torch.testing.assert_close(
        (meta_attention_scores(weights, x, 8) + future).softmax(-1),
        original(tokens[None], output_attentions=True).attentions[0][0],
    )

    def share(name, weight, rank):
        by_columns = name.split(".")[-2] in ("wo", "w2")
        return weight if weight.ndim == 1 else weight.chunk(2, int(by_columns))[rank]

    for rank in range(2):
        shares = {name: share(name, w, rank) for name, w in weights.items()}
        torch.save(shares, f"consolidated.{rank:02}.pth")
    Path("params.json").write_text(json.dumps({"dim": 48, "n_heads": 6}))
    ranks = "consolidated.{}.pth"
    tlc("convert", HERE / "merge-ranks.tl", ranks, "-o", "whole.safetensors")
    tlc("convert", HERE / "llama-from-meta.tl", "whole.safetensors", "-o", "out/")
    original.config.save_pretrained("out")
    expect_same_logits("out", original)


def test_each_rank_gets_its_share():
    whole = publish("llama").state_dict()
    two = ["--set", "ranks=2"]
    tlc("convert", HERE / "split-ranks.tl", "source", "-o", "rank{}/", *two)
    for rank in range(2):
        shares = load_file(f"rank{rank}/model.safetensors")
        assert shares.keys() == whole.keys()
        for name, w in whole.items():
            axis = int("o_proj" in name or "down_proj" in name)
            wanted = w if w.ndim == 1 else w.chunk(2, axis)[rank]
            assert torch.equal(shares[name], wanted), name
    expect_round_trip("split-ranks.tl", "rank{}", *two)


def save_source(tensors, quantization):
    Path("source").mkdir()
    save_file(tensors, "source/model.safetensors")
    config = {"quantization_config": quantization}
    Path("source/config.json").write_text(json.dumps(config))


def test_fp8_blocks_are_scaled():
    small, scales = (50 * torch.randn(10, 7)).to(torch.float8_e4m3fn), torch.rand(3, 2)
    norm = torch.randn(7).bfloat16()
    tensors = {"up.weight": small, "up.weight_scale_inv": scales, "norm.weight": norm}
    save_source(tensors, {"weight_block_size": [4, 4]})
    tlc("convert", HERE / "dequantise-fp8.tl", "source", "-o", "out/")
    factors = scales.repeat_interleave(4, 0).repeat_interleave(4, 1)[:10, :7]
    wanted = {"up.weight": (small.float() * factors).bfloat16(), "norm.weight": norm}
    got = load_file("out/model.safetensors")
    torch.testing.assert_close(got, wanted, rtol=0, atol=0)
    assert json.loads(Path("out/config.json").read_text()) == {}


def nibbles(words):
    return (words[..., None] >> 4 * torch.arange(8) & 15).flatten(1)


def test_awq_and_gptq_hold_the_same_numbers():
    weights, zeros = torch.randint(-(2**31), 2**31, (34, 3)).int().split([32, 2])
    scales = torch.rand(2, 24).half()
    tensors = {"up.qweight": weights, "up.qzeros": zeros.clone(), "up.scales": scales}
    save_source(tensors, {"quant_method": "awq", "version": "gemm"})
    tlc("convert", HERE / "awq-to-gptq.tl", "source", "-o", "out/")
    got = load_file("out/model.safetensors")
    columns = [8 * word + k for word in range(3) for k in (0, 4, 1, 5, 2, 6, 3, 7)]
    assert torch.equal(nibbles(got["up.qweight"].T).T, nibbles(weights)[:, columns])
    assert torch.equal(nibbles(got["up.qzeros"]), nibbles(zeros)[:, columns])
    assert got["up.g_idx"].tolist() == [0] * 16 + [1] * 16
