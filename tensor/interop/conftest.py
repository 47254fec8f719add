"""These tests run the command that $TLC names, each in an empty folder."""

import os
import subprocess
from pathlib import Path

import pytest

BINARY = Path(os.environ["TLC"]).absolute()


@pytest.fixture
def tlc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        done = subprocess.run(
            [BINARY, *words], capture_output=True, check=False, text=True, timeout=100
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
