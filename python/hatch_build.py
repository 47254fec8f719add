"""Builds what a wheel holds beside Python: the Go library, the extension that loads it, and the command."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

OLDEST_PYTHON = "cp311"  # as Py_LIMITED_API in bridge.c says
GO_SOURCES = {".go", ".s", ".h", ".tmpl", ".mod", ".sum"}


class NativeBuild(BuildHookInterface[BuilderConfig]):
    """Adds the native parts to a wheel, and the Go module to a source distribution."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # In a checkout the Go module lies around this folder, and in a source distribution inside it.
        root = Path(self.root)
        module = root / "go" if (root / "go" / "go.mod").exists() else root.parent
        self.scratch = tempfile.TemporaryDirectory()
        if self.target_name == "sdist":
            for file in go_sources(module):
                build_data["force_include"][str(file)] = f"go/{file.relative_to(module)}"
            return

        if os.name != "posix":
            raise RuntimeError("the Python package builds on Linux and macOS; on Windows, use WSL or the command")
        if shutil.which("go") is None:
            raise RuntimeError("building tlc needs Go (https://go.dev/dl) and a C compiler")
        built = Path(self.scratch.name)
        # An editable install imports from the source folder.
        package = root / "src" / "tlc" if version == "editable" else built
        build_go(module, "./python/native", package / "libtlc.so", shared=True)
        build_go(module, "./cmd/tlc", built / "tlc", shared=False)
        build_bridge(root / "bridge.c", package / "_bridge.abi3.so")

        if package == built:
            for name in ("libtlc.so", "_bridge.abi3.so"):
                build_data["force_include"][str(built / name)] = f"tlc/{name}"
        build_data["shared_scripts"][str(built / "tlc")] = "tlc"
        build_data["pure_python"] = False
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"{OLDEST_PYTHON}-abi3-{platform}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


def go_sources(module: Path) -> list[Path]:
    """List the files that building the module can need."""
    return [
        file
        for file in sorted(module.rglob("*"))
        if file.suffix in GO_SOURCES
        and not file.name.endswith("_test.go")
        and not any(part.startswith(".") or part == "testdata" for part in file.relative_to(module).parts)
    ]


def build_go(module: Path, package: str, output: Path, *, shared: bool) -> None:
    """Build a Go package as a shared library or as a program."""
    mode = "c-shared" if shared else "exe"
    command = [
        "go",
        "build",
        "-trimpath",
        "-buildvcs=false",
        "-ldflags=-s -w",
        f"-buildmode={mode}",
        "-o",
        str(output),
        package,
    ]
    environment = (os.environ | {"CGO_ENABLED": "1"}) if shared else None
    subprocess.run(command, cwd=module, env=environment, check=True)
    output.with_suffix(".h").unlink(missing_ok=True)


def build_bridge(source: Path, output: Path) -> None:
    """Compile the extension module."""
    compiler = shlex.split(os.environ.get("CC", "cc"))
    linking = ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-ldl", "-pthread"]
    flags = ["-O2", "-Wall", "-Wextra", "-fPIC", "-shared", f"-I{sysconfig.get_path('include')}"]
    subprocess.run([*compiler, *flags, str(source), "-o", str(output), *linking], check=True)
