"""Writes the samples beside this script, with PyTorch 2.8."""

import argparse
from pathlib import Path

import torch

base = torch.arange(12, dtype=torch.uint8).reshape(3, 4)
saved = {
    "model": {
        "w": torch.nn.Parameter(torch.tensor([1.0], dtype=torch.bfloat16)),
        "none": torch.empty(0, 2),
    },
    "views": [base, base[1:, ::2].T, base[2, 3], base[0, :2].expand(2, 2)],
    "state": {7: (torch.tensor([258], dtype=torch.int16),)},
    "epoch": 3,
    "args": argparse.Namespace(rate=0.5),
}
here = Path(__file__).parent
torch.save(saved, here / "zip.pt")
torch.save(saved, here / "stream.pt", _use_new_zipfile_serialization=False)
torch.save(saved, here / "protocol5.pt", pickle_protocol=5)
