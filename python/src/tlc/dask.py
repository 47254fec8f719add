"""Jobs on a Dask cluster. The workers read and write the storage themselves, so no array passes through Dask."""

from __future__ import annotations

import operator
import os
import warnings
from typing import Any, SupportsIndex

import dask

from . import _native
from ._convert import Chunks, Location, _read_recipe, chunks_text

__all__ = ["run"]

# A job's tasks are dealt out to parts, each of which is one task of Dask's. A part has to open the
# source, so there should be few; and a worker that is done should find another, so there should be enough.
_PARTS_FOR_EACH_THREAD = 8


def run(
    steps: str | None,
    source: Location,
    target: Location,
    *,
    chunks: Chunks | None = None,
    shards: Chunks | None = None,
    compressor: str | None = None,
    zarr_format: int | None = None,
    memory: int | str | None = None,
    temp: Location | None = None,
    overwrite: bool = False,
    anonymous: bool = False,
    recipe: Location | None = None,
    shard_size: int | str | None = None,
    threads: int = 1,
    client: Any = None,
    **params: SupportsIndex,
) -> None:
    """Do what `tlc run -e STEPS` does, or with no steps what `tlc convert` does, on a cluster, and wait for it.

    The source and the target are paths that every worker sees, or s3:// URLs; workers use their own
    AWS settings. The target is a store or a model's folder. `memory` (2 GiB by default) and `threads`
    are those of each task of Dask's. Without a client, Dask's current scheduler is used. Other keywords
    set params. After a failure the same call takes the job up where it stopped.
    """
    settings = {name: operator.index(value) for name, value in params.items()}
    recipe_name, recipe_text = _read_recipe(recipe)
    job = {
        "steps": None if steps is None else {"text": steps.encode(), "steps": True, "params": settings},
        "recipeName": recipe_name,
        "recipe": recipe_text,
        "params": settings,
        "source": os.fsencode(_shared(source)),
        "target": os.fsencode(_shared(target)),
        "shardSize": str(shard_size or ""),
        "memory": "" if memory is None else str(memory),
        "threads": operator.index(threads),
    }
    store = {
        "chunks": chunks_text(chunks),
        "shards": chunks_text(shards),
        "compressor": compressor or "",
        "version": zarr_format or 0,
        "temp": _shared(temp) if temp else "",
        "anonymous": bool(anonymous),
    }
    most_parts = _PARTS_FOR_EACH_THREAD * _threads_of(client)

    # Mistakes are found here, before any worker starts.
    preview = _request(job | {"dryRun": True, "overwrite": bool(overwrite)}, store | {"open": True})
    for warning in preview["warnings"] or []:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    if preview["plan"] is None:  # a model's folder, whose parts find their shards themselves
        _run_parts(job | {"overwrite": bool(overwrite)}, store, most_parts, client)
        return

    plan = _request(job | {"overwrite": bool(overwrite)}, store | {"open": True})["plan"]
    for number, stage in enumerate(plan["stages"], start=1):
        parts = max(min(stage["tasks"], most_parts), 1)
        _run_parts(job, store | {"stage": number, "fingerprint": plan["fingerprint"]}, parts, client)


def _shared(location: Location) -> str:
    """Return a path that means the same in a worker's working directory. A slash at its end marks a folder, and stays."""
    path = os.fspath(location)
    return path if "://" in path else os.path.join(os.getcwd(), path)


def _threads_of(client: Any) -> int:
    """Return how many tasks can run at once. A cluster that scales itself may have no worker yet."""
    return max(sum(client.nthreads().values()) if client else 0, os.cpu_count() or 1)


def _request(job: dict[str, Any], store: dict[str, Any]) -> Any:
    return _native.request("share", **job, store=store)


def _run_parts(job: dict[str, Any], store: dict[str, Any], parts: int, client: Any) -> None:
    task = dask.delayed(_request, pure=False)
    dask.compute([task(job, store | {"part": part, "parts": parts}) for part in range(parts)], scheduler=client)
