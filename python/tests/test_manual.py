"""The examples of docs/python.md, as one session, and the installed command."""

import doctest
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import tlc

PROJECT = Path(__file__).parents[2]


def test_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model").mkdir()
    safetensors.numpy.save_file({"fc.weight": np.ones((2, 3), np.float32)}, "model/model.safetensors")

    page = PROJECT / "docs/python.md"
    blocks = re.findall(r"^```py\w*\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    assert all(block.startswith(">>> ") for block in blocks)
    session = doctest.DocTestParser().get_doctest("\n".join(blocks), {"__name__": "manual"}, "python.md", str(page), 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(session)
    assert results.attempted > 20 and not results.failed


def test_the_readme():
    blocks = re.findall(r"^```python\n(.*?)^```", (PROJECT / "README.md").read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    for block in blocks:
        exec(block, {})  # noqa: S102


def test_the_wheel_brings_the_command():
    installed = Path(tlc.__file__).parents[1]
    commands = [*installed.glob("bin/tlc"), *installed.glob("../../../bin/tlc")]
    if installed == PROJECT / "python/src":
        pytest.skip("the package is not installed from a wheel")
    assert (installed / "tlc/py.typed").exists()
    assert "proved" in subprocess.check_output([commands[0], "compile", "-e", "flip()", "--shape", "3"], text=True)
