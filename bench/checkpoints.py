#!/usr/bin/env python3
"""Times tlc's jobs on whole checkpoints, beside a copy and beside the script that a user would write.

Usage: bench/checkpoints.py TLC [--only JOB] [--rounds N] [--megabytes N]

It needs NumPy, PyTorch, safetensors, GNU cp and sync, and about 3 GB in TMPDIR. Sources are in the page cache.
tlc waits until its output is on the disk, so each peer is timed twice: as it is, and followed by sync.
Each time is the best of the rounds, and leaves out the time that Python takes to import its libraries.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

RECIPES = Path(__file__).resolve().parent.parent / "examples" / "recipes"
INDEX = "model.safetensors.index.json"
EXPERTS, INNER, WIDTH = 8, 2560, 1024
TRANSPOSE = """
rule {
  input w = "{layer}.experts.{which:gate_up_proj|down_proj}"
  output "{layer}.experts.{which}" = w |> permute(0, 2, 1)
}
"""

Job = Callable[[], object]


class Bench:
    """Runs jobs that read `in` and write `out`, in the current folder."""

    def __init__(self, binary: Path, rounds: int, megabytes: int) -> None:
        self.binary = binary
        self.rounds = rounds
        self.megabytes = megabytes
        self.peak = 0.0

    def tlc(self, *words: object) -> Job:
        def job() -> None:
            # GNU time is the parent, as a child of this process would start from its peak.
            command = [
                "/usr/bin/time",
                "-f",
                "%M",
                "-o",
                "peak",
                str(self.binary),
                *map(str, words),
                "--quiet",
            ]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            self.peak = max(self.peak, int(Path("peak").read_text()) / 1024)

        return job

    def best(self, job: Job) -> tuple[float, float]:
        """The best time of a job, and of the job and a sync of its output."""
        alone, synced = [], []
        for _ in range(self.rounds):
            shutil.rmtree("out", ignore_errors=True)
            Path("out").mkdir()
            subprocess.run(["sync", "--file-system", "."], check=True)
            start = time.perf_counter()
            job()
            alone.append(time.perf_counter() - start)
            subprocess.run(["sync", "--file-system", "out"], check=True)
            synced.append(time.perf_counter() - start)
        return min(alone), min(synced)

    def compare(self, title: str, ours: Job, peers: Mapping[str, Job]) -> None:
        self.peak = 0
        seconds, _ = self.best(ours)
        print(
            f"{title}\n  {'tlc':8} {seconds:6.3f} s, peak {self.peak:.0f} MiB",
            flush=True,
        )
        for name, job in peers.items():
            alone, synced = self.best(job)
            print(f"  {name:8} {alone:6.3f} s, with sync {synced:6.3f} s", end="")
            print(
                f"; tlc takes {seconds / alone:.2f} and {seconds / synced:.2f} times as long",
                flush=True,
            )


def copy() -> None:
    subprocess.run(["cp", "-r", "--reflink=never", "in", "out"], check=True)


def noise(*shape: int, dtype: torch.dtype) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.bfloat16).to(dtype)


def save_shards(
    shards: list[dict[str, torch.Tensor]], config: Mapping[str, object]
) -> None:
    places: dict[str, str] = {}
    for number, tensors in enumerate(shards, 1):
        name = f"model-{number:05}-of-{len(shards):05}.safetensors"
        save_file(tensors, f"in/{name}", {"format": "pt"})
        places |= dict.fromkeys(tensors, name)
    Path("in", INDEX).write_text(json.dumps({"weight_map": places}))
    Path("in/config.json").write_text(json.dumps(config))


def for_each_shard(
    convert: Callable[[dict[str, torch.Tensor]], dict[str, torch.Tensor]],
) -> Job:
    def job() -> None:
        for path in sorted(Path("in").glob("*.safetensors")):
            save_file(convert(load_file(path)), f"out/{path.name}")

    return job


def experts(bench: Bench) -> None:
    shapes = {"w1": (INNER, WIDTH), "w3": (INNER, WIDTH), "w2": (WIDTH, INNER)}
    layer = {
        f"experts.{e}.{w}.weight": noise(*shapes[w], dtype=torch.bfloat16)
        for e in range(EXPERTS)
        for w in shapes
    }
    layer["gate.weight"] = noise(EXPERTS, WIDTH, dtype=torch.bfloat16)
    layers = max(
        1, round(bench.megabytes * 1e6 / sum(t.nbytes for t in layer.values()))
    )
    shards = [
        {f"layers.{i}.block_sparse_moe.{name}": t for name, t in layer.items()}
        for i in range(layers)
    ]
    save_shards(shards, {"num_local_experts": EXPERTS})
    Path("recipe.tl").write_text((RECIPES / "fuse-experts.tl").read_text() + TRANSPOSE)

    def fuse(tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        moe = next(iter(tensors)).partition("moe.")[0] + "moe"
        w = {
            w: torch.stack(
                [tensors.pop(f"{moe}.experts.{e}.{w}.weight") for e in range(EXPERTS)]
            )
            for w in shapes
        }
        fused = {"gate_up_proj": torch.cat([w["w1"], w["w3"]], 1), "down_proj": w["w2"]}
        return tensors | {
            f"{moe}.experts.{name}": t.transpose(1, 2).contiguous()
            for name, t in fused.items()
        }

    limits = ["--memory", "256MiB", "--shard-size", "256MB"]
    title = f"{layers} shards of experts, fused and transposed"
    ours = bench.tlc("convert", "recipe.tl", "in", "-o", "out", *limits)
    bench.compare(title, ours, {"cp -r": copy, "PyTorch": for_each_shard(fuse)})
    bench.compare(
        "the same, only resharded",
        bench.tlc("convert", "in", "-o", "out", *limits),
        {"cp -r": copy},
    )


def planning(bench: Bench) -> None:
    names = [f"experts.{e}.w{w}.weight" for e in range(128) for w in (1, 2, 3)] + [
        "gate.weight"
    ]
    shards = [
        {f"{i}.block_sparse_moe.{name}": torch.zeros(4, 4) for name in names}
        for i in range(48)
    ]
    save_shards(shards, {"num_local_experts": 128})
    words = ["convert", RECIPES / "fuse-experts.tl", "in", "-o", "out"]
    bench.compare(
        "18,432 experts' tensors, planned", bench.tlc(*words, "--dry-run"), {}
    )
    bench.compare("the same, written", bench.tlc(*words), {})


def fp8(bench: Bench) -> None:
    weight, scales = noise(4096, 4096, dtype=torch.float8_e4m3fn), torch.rand(32, 32)
    count = max(1, bench.megabytes // 50)
    save_shards(
        [
            {f"{i}.weight": weight, f"{i}.weight_scale_inv": scales}
            for i in range(count)
        ],
        {},
    )

    def dequantise(tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        name = min(tensors)
        blocks = (
            tensors[name].float().view(32, 128, 32, 128)
            * tensors[f"{name}_scale_inv"][:, None, :, None]
        )
        return {name: blocks.view(4096, 4096).bfloat16()}

    ours = bench.tlc("convert", RECIPES / "dequantise-fp8.tl", "in", "-o", "out")
    title = f"{count} FP8 matrices to bf16, which is twice the bytes that cp writes"
    bench.compare(title, ours, {"cp -r": copy, "PyTorch": for_each_shard(dequantise)})


def awq(bench: Bench) -> None:
    words = torch.randint(1 << 31, (4096, 1024), dtype=torch.int32)
    layer = {
        "qweight": words,
        "qzeros": words[:32].clone(),
        "scales": noise(32, 8192, dtype=torch.float16),
    }
    count = max(1, bench.megabytes // 100)
    save_shards(
        [{f"{i}.{name}": t for name, t in layer.items()} for i in range(count)],
        {"quantization_config": {}},
    )

    def repack(tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        name = min(tensors)
        shifts = 4 * torch.arange(8, dtype=torch.int32)
        nibbles = (
            tensors[name][..., None] >> shifts[[0, 4, 1, 5, 2, 6, 3, 7]] & 15
        ).view(512, 8, 8192)
        return tensors | {name: (nibbles << shifts[:, None]).sum(1, dtype=torch.int32)}

    ours = bench.tlc("convert", RECIPES / "awq-to-gptq.tl", "in", "-o", "out")
    bench.compare(
        f"{count} AWQ layers to GPTQ",
        ours,
        {"cp -r": copy, "PyTorch": for_each_shard(repack)},
    )


def batch(bench: Bench) -> None:
    for i in range(1000):
        np.save(f"in/{i}.npy", np.full((64, 64, 3), i, "f4"))

    def loop() -> None:
        for path in Path("in").glob("*.npy"):
            np.save(
                f"out/{path.name}",
                np.ascontiguousarray(np.load(path).transpose(2, 0, 1)),
            )

    ours = bench.tlc(
        "run", "-e", "permute(2, 0, 1)", "--batch", "in/*.npy", "-o", "out"
    )
    bench.compare("1,000 files of 48 KiB, permuted", ours, {"NumPy": loop})


def main() -> int:
    jobs = {job.__name__: job for job in (experts, planning, fp8, awq, batch)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tlc", type=Path)
    parser.add_argument("--only", action="append", choices=jobs)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--megabytes", type=int, default=1000)
    args = parser.parse_args()
    bench = Bench(args.tlc.resolve(), args.rounds, args.megabytes)
    for name in args.only or jobs:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            Path("in").mkdir()
            jobs[name](bench)
    return 0


if __name__ == "__main__":
    sys.exit(main())
