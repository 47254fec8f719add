"""Whole checkpoints and stores."""

from __future__ import annotations

import logging
import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsIndex, TypeAlias

from . import _native

Location: TypeAlias = str | os.PathLike[str]
Chunks: TypeAlias = Sequence[SupportsIndex] | Mapping[str, SupportsIndex] | str


def convert(
    source: Location,
    target: Location,
    recipe: Location | None = None,
    *,
    shard_size: int | str | None = None,
    memory: int | str | None = None,
    config: Location | None = None,
    strict: bool = False,
    overwrite: bool = False,
    dry_run: bool = False,
    chunks: Chunks | None = None,
    shards: Chunks | None = None,
    compressor: str | None = None,
    zarr_format: int | None = None,
    temp: Location | None = None,
    anonymous: bool = False,
    **params: SupportsIndex,
) -> dict[str, Any] | None:
    """Convert a checkpoint or a store, as the command `tlc convert` does. After an error the target is as it was.

    The recipe is a path, or its text; other keywords set its params. A dry run writes nothing, and
    returns the list of tensors that the command prints as JSON. Warnings go to `warnings`, and notes
    to the logger "tlc".
    """
    name, text = _read_recipe(recipe)
    reply = _native.request(
        "convert",
        source=os.fsencode(source),
        target=os.fsencode(target),
        recipeName=name,
        recipe=text,
        params={param: operator.index(value) for param, value in params.items()},
        shardSize="" if shard_size is None else str(shard_size),
        memory="" if memory is None else str(memory),
        config=os.fsencode(config or ""),
        strict=bool(strict),
        overwrite=bool(overwrite),
        dryRun=bool(dry_run),
        threads=_native.threads(),
        store={
            "chunks": chunks_text(chunks),
            "shards": chunks_text(shards),
            "compressor": compressor or "",
            "version": zarr_format or 0,
            "temp": os.fspath(temp or ""),
            "anonymous": bool(anonymous),
        },
    )
    for note in reply["notes"]:
        logging.getLogger("tlc").info(note)
    for warning in reply["warnings"]:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    return reply["listing"]  # type: ignore[no-any-return]


def chunks_text(chunks: Chunks | None) -> str:
    """Write sizes, in order or by the names of dimensions, as --chunks takes them."""
    if chunks is None or isinstance(chunks, str):
        return chunks or ""
    if isinstance(chunks, Mapping):
        return ",".join(f"{name}={operator.index(size)}" for name, size in chunks.items())
    return ",".join(str(operator.index(size)) for size in chunks)


def _read_recipe(recipe: Location | None) -> tuple[str, bytes | None]:
    """Return a recipe's name and text. Every statement of a recipe has a quoted pattern, which tells text from a path."""
    if recipe is None:
        return "", None
    if isinstance(recipe, str) and '"' in recipe:
        return "<recipe>", recipe.encode(errors="replace")
    return os.fspath(recipe), Path(recipe).read_bytes()
