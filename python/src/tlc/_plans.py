"""Binding programs to arrays, the cache of plans, and running them."""

from __future__ import annotations

import collections
import itertools
import math
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _bridge, _native
from ._arrays import FOREIGN, KINDS, NUMPY, Kind, Layout, kind_of
from ._errors import Error

MAX_PLANS = 1024
"""How many plans are kept, over all programs. The oldest makes room."""

# A run that writes more bytes than this goes on a goroutine, so that Ctrl-C can stop it.
_LONG_RUN = 32 << 20

# How hard NumPy may try to show that two arrays do not overlap.
_OVERLAP_WORK = 10_000


def bare_or_tuple(outputs: list[Any]) -> Any:
    """Return one output as it is, and any other number as a tuple."""
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


class Task(NamedTuple):
    """A program, and how a call uses it."""

    source: dict[str, object]
    """The program, as the Go library takes it."""
    constants: Sequence[Any] = ()
    """Inputs that follow those of the call."""
    assemble: Callable[[list[Any]], Any] = bare_or_tuple
    """Makes the call's result from the outputs."""


# A key names a task, and is cheap to make on every call. It is a function and its first arguments. Only
# when a plan is missing is that called, with the inputs' layouts as its last argument, to give the Task.
Key = tuple[Any, ...]


_numbers = itertools.count()
_released: collections.deque[int] = collections.deque()


class Plan:
    """A task at known layouts. The Go library holds the compiled plan under its number."""

    def __init__(self, task: Task, layouts: Sequence[Layout]) -> None:
        self.number = next(_numbers)
        self.assemble = task.assemble
        kind = layouts[0][0] if layouts else NUMPY
        self.finish = kind.finish
        opened = [kind_of(constant).open(constant) for constant in task.constants]
        self.constants = [memory for _, memory in opened]
        layouts = [*layouts, *(layout for layout, _ in opened)]

        inputs = [_describe(layout) for layout in layouts]
        # An input whose strides no map can state is copied before each run.
        self.copied = [k for k, description in enumerate(inputs) if description["strides"] is None]
        request = {"number": self.number, "source": task.source, "inputs": inputs, "threads": _native.threads()}
        reply = _native.query("bind", request | {"release": _take_released()})
        for note in reply["notes"] or ():
            warnings.warn(note, RuntimeWarning, stacklevel=2)

        # An opaque type can only have come from an input.
        dtypes = {
            description["type"]: dtype
            for description, (owner, dtype, _, _) in zip(inputs, layouts, strict=True)
            if (owner.library == "torch") == (kind.library == "torch")
        }
        self.outputs = [(output["type"], tuple(output["shape"])) for output in reply["outputs"]]
        sizes = [math.prod(output["shape"]) * output["itemsize"] for output in reply["outputs"]]
        self.allocators = [
            kind.allocator(shape, dtypes[type] if type in dtypes else kind.dtype(type), size)
            for (type, shape), size in zip(self.outputs, sizes, strict=True)
        ]
        self.is_quick = not reply["notes"] and sum(sizes) <= _LONG_RUN

    def __del__(self, release: Callable[[int], None] = _released.append) -> None:
        # A finalizer must not call the library, which a forked child may not have. The next binding will.
        release(self.number)

    def run(self, memory: list[Any]) -> None:
        """Run on the inputs, the constants and the outputs. Those are C-ordered and overlap nothing."""
        for k in self.copied:
            memory[k] = memory[k].copy()
        # A quick run that fails is done again, for the reason.
        if not (self.is_quick and _bridge.run(self.number, memory)):
            _native.query("run", {"number": self.number}, memory)


def _describe(layout: Layout) -> dict[str, Any]:
    kind, dtype, shape, _ = layout
    strides = kind.element_strides(layout)
    return {"type": kind.type_name(dtype), "itemsize": dtype.itemsize, "shape": tuple(shape), "strides": strides}


def _take_released() -> list[int]:
    numbers = []
    try:
        while True:
            numbers.append(_released.popleft())
    except IndexError:
        return numbers


_plans: collections.OrderedDict[tuple[Any, ...], Plan] = collections.OrderedDict()
os.register_at_fork(after_in_child=_plans.clear)


def set_threads(count: int | None) -> None:
    """Limit the threads that a call uses. With None, follow OMP_NUM_THREADS, or else use every processor."""
    _native.limit_threads(count)
    _plans.clear()


def _bind(entry: tuple[Any, ...]) -> Plan:
    """Make and keep the plan for an entry, which is a key and the layout of each input."""
    (make_task, *arguments), *layouts = entry
    plan = Plan(make_task(*arguments, layouts), layouts)
    _plans[entry] = plan
    if len(_plans) > MAX_PLANS:
        _plans.popitem(last=False)
    return plan


def call_unary(key: Key, array: Any) -> Any:
    """Do what `call` does, sooner, for a task of one input and one output."""
    layout, memory = (KINDS[type(array)] or FOREIGN).open(array)
    entry = (key, layout)
    plan = _plans.get(entry) or _bind(entry)
    output = plan.allocators[0]()
    plan.run([memory, output])
    return plan.finish(output) if plan.finish else output


def call(key: Key, arrays: Sequence[Any], out: Any = None) -> Any:
    """Run a task on arrays. The outputs are new, or else those of `out`."""
    parts: list[Any] = [key]
    inputs = []
    for array in arrays:
        layout, memory = (KINDS[type(array)] or FOREIGN).open(array)
        parts.append(layout)
        inputs.append(memory)
    entry = tuple(parts)
    plan = _plans.get(entry) or _bind(entry)

    if out is not None:
        targets = list(out) if isinstance(out, (tuple, list)) else [out]
        views = [layout[0].view(memory) for layout, memory in zip(entry[1:], inputs, strict=True)]
        _run_into(plan, inputs, views, targets)
        return plan.assemble(targets)
    outputs = [allocate() for allocate in plan.allocators]
    plan.run(inputs + plan.constants + outputs)
    return plan.assemble([*map(plan.finish, outputs)] if plan.finish else outputs)


def _run_into(plan: Plan, inputs: list[Any], input_views: list[NDArray[Any]], targets: list[Any]) -> None:
    """Run a plan into the caller's arrays. Whatever is wrong with them is found before any is written."""
    if len(targets) != len(plan.outputs):
        raise Error(f"the program has {len(plan.outputs)} outputs, but out has {len(targets)} arrays")
    views = [_target_view(plan, k, target) for k, target in enumerate(targets)]
    for a, b in itertools.combinations(views, 2):
        if _may_overlap(a, b):
            raise Error("two arrays of out overlap")

    # A plan writes only dense memory that lies apart from the inputs. Other targets get a copy.
    written = [
        view
        if view.flags.c_contiguous and not any(np.may_share_memory(view, other) for other in input_views)
        else np.empty(view.shape, view.dtype)
        for view in views
    ]
    try:
        plan.run(inputs + plan.constants + written)
        for view, result in zip(views, written, strict=True):
            if result is not view:
                view[...] = result
    finally:
        for target in targets:
            kind_of(target).note_written(target)


def _target_view(plan: Plan, k: int, target: Any) -> NDArray[Any]:
    kind: Kind = kind_of(target)
    view = kind.writable(target)
    owner, dtype, shape, _ = kind.open(target)[0]
    type = owner.type_name(dtype)
    wanted_type, wanted_shape = plan.outputs[k]
    if type != wanted_type or shape != wanted_shape:
        raise Error(f"output {k} is {wanted_type}{list(wanted_shape)}, but out has {type}{list(shape)}")
    if not view.flags.c_contiguous and _may_overlap_itself(view):
        raise Error("elements of out may share memory with each other, as in a broadcast array")
    return view


def _may_overlap(a: NDArray[Any], b: NDArray[Any]) -> bool:
    try:
        return bool(np.shares_memory(a, b, max_work=_OVERLAP_WORK))
    except np.exceptions.TooHardError:
        return True


def _may_overlap_itself(array: NDArray[Any]) -> bool:
    """Answer False if each axis steps over all that the axes with shorter strides span."""
    span = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride < span:
            return True
        span += stride * (size - 1)
    return False
