"""The stand-ins that a traced function gets. They hand each operation to a dialect, and track writes.

A program has no memory to write to, so a write makes a new node for the stand-in that is written.
Eagerly, other arrays could see that write too: the array that this one views, or its other views.
Their stand-ins become stale, and to use one is an error.
"""

from __future__ import annotations

import dataclasses
import functools
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from .._arrays import Traceable
from .._errors import TraceError
from . import (
    elements,
    indexing,
    jax_methods,
    numpy_arrays,
    numpy_movement,
    torch_arrays,
    torch_elements,
    torch_layers,
    torch_movement,
)
from .dialect import BINARY_OPERATORS, JAX, NUMPY, OTHER_OPERATORS, TORCH, Dialect, Operation, Sharing
from .graph import Node, Trace, Unsupported, current
from .sizes import listed

# Importing these fills the dialects.
__all__ = [
    "jax_methods",
    "numpy_arrays",
    "numpy_movement",
    "torch_arrays",
    "torch_elements",
    "torch_layers",
    "torch_movement",
]

# What an operation raises where the library would refuse the call too.
_INVALID = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)


@dataclasses.dataclass(eq=False)
class Storage:
    """The memory that some stand-ins would share."""

    is_callers: bool = False
    writes: int = 0


@dataclasses.dataclass
class _State:
    trace: Trace
    node: Node
    storage: Storage
    writes_seen: int
    overlaps_itself: bool = False
    # For `y[key] += 1`, which writes to a view and then assigns it to where it came from.
    subscripted: tuple[StandIn, object] | None = None


class StandIn(Traceable):
    """An array of a function that is being traced, whose library is not known or is JAX."""

    _state: _State

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        dialects = current().dialects
        real = [_real_attribute(dialect, name) for dialect in dialects]
        if any(name in dialect.methods for dialect in dialects) or any(map(callable, real)):
            return functools.partial(call_method, name, self)
        if not any(name in dialect.properties for dialect in dialects) and not any(real):
            raise AttributeError(f"an array of {' or '.join(d.name for d in dialects)} has no attribute {name!r}")
        return _dispatch(name, {dialect: dialect.properties.get(name) for dialect in dialects}, (self,), {})

    def __setattr__(self, name: str, value: object) -> None:
        current().fail(f"cannot trace an assignment to .{name}")

    def __repr__(self) -> str:
        node = self._state.node
        return f"<traced {node.type or ''}[{listed(node.shape)}]>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __hash__(self) -> int:
        return id(self)

    def __len__(self) -> int:
        if not self._state.node.shape:
            raise TypeError("an array of rank 0 has no length")
        return self._state.node.shape[0].__index__()

    def __iter__(self) -> Iterator[StandIn]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, key: object) -> Any:
        result = call_method("__getitem__", self, key)
        if indexing.is_basic(_unwrap(key)):
            result._state.subscripted = (self, key)
            return result
        return stand_in(result._state.node, Storage())

    def __setitem__(self, key: object, value: object) -> None:
        state = self._state
        if isinstance(value, StandIn) and value._state.subscripted is not None:
            source, source_key = value._state.subscripted
            # If the only write that this array has missed went through that very view, this makes up for it.
            if source is self and source_key is key and state.writes_seen + 1 == state.storage.writes:
                state.writes_seen += 1
        call_method("__setitem__", self, key, value)

    def __copy__(self) -> Any:
        return _wrap(node_of(self), Sharing.VIEW, [self])

    def __deepcopy__(self, _: object) -> StandIn:
        return stand_in(node_of(self), Storage())

    def _needs_data(self, *_: object, **__: object) -> NoReturn:
        current().fail("cannot trace the use of an array's values in Python, as in a branch, float() or item()")

    __bool__ = __int__ = __float__ = __complex__ = __index__ = __contains__ = _needs_data

    def __array__(self, *_: object, **__: object) -> NoReturn:
        trace = current()
        trace.met_real_array = True
        trace.fail("cannot trace the conversion of a traced array to a real one, or its use in one")

    def __jax_array__(self) -> NoReturn:
        current().fail("cannot trace the functions of JAX; only its arrays' methods that move data are followed")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: object, **kwargs: object) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        if "out" in kwargs:
            current().met_real_array = True
            current().fail(f"cannot trace {name} with out=, or in place on a real array")
        is_numpys = getattr(np, ufunc.__name__, None) is ufunc
        return call_function(NUMPY, name if is_numpys else f"the ufunc {name}", args, kwargs)

    def __array_function__(self, function: Any, _: object, args: Sequence[object], kwargs: dict[str, Any]) -> Any:
        # Some modules have functions of the same names that mean something else, as np.linalg.diagonal does.
        is_known = function.__module__ in ("numpy", "numpy.fft", "numpy.lib.stride_tricks")
        name = function.__name__ if is_known else f"{function.__module__}.{function.__name__}"
        return call_function(NUMPY, name, args, kwargs)

    @classmethod
    def __torch_function__(cls, function: Any, _: object, args: Sequence[object] = (), kwargs: Any = None) -> Any:
        name = function.__name__
        if getattr(function, "__qualname__", "").startswith(("Tensor.", "TensorBase.")):
            receiver = args[0] if isinstance(args[0], StandIn) or name.endswith("_") else _captured(args[0])
            return _dispatch(name, {TORCH: TORCH.methods.get(name)}, (receiver, *args[1:]), kwargs or {})
        return call_function(TORCH, name, args, kwargs or {})


def _operator(name: str) -> Callable[..., Any]:
    def apply(self: StandIn, *others: object) -> Any:
        return call_method(name, self, *others)

    return apply


for _sign in (*BINARY_OPERATORS, "matmul", "divmod"):
    for _name in (f"__{_sign}__", f"__r{_sign}__", f"__i{_sign}__"):
        setattr(StandIn, _name, _operator(_name))
for _sign in (*OTHER_OPERATORS, "round"):
    setattr(StandIn, f"__{_sign}__", _operator(f"__{_sign}__"))


class _NumPyStandIn(StandIn):
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Make isinstance take the branch that it takes eagerly."""
        return np.ndarray


@functools.cache
def _torch_stand_in() -> type[StandIn]:
    """Return a class of stand-ins that are tensors to isinstance. Each is an empty one, with no memory."""
    import torch

    class TorchStandIn(StandIn, torch.Tensor):  # type: ignore[misc]
        def __new__(cls) -> Any:
            return torch.Tensor._make_subclass(cls, torch.empty(0, device="meta"))

        def __getattribute__(self, name: str) -> Any:
            return super().__getattribute__(name) if name.startswith("_") else StandIn.__getattr__(self, name)

    return TorchStandIn


def _real_attribute(dialect: Dialect, name: str) -> object:
    """Return an attribute of a library's class of arrays, or None if it has none or is not imported."""
    module, cls = {NUMPY: ("numpy", "ndarray"), TORCH: ("torch", "Tensor"), JAX: ("jax", "Array")}[dialect]
    return getattr(getattr(sys.modules.get(module), cls, None), name, None)


def stand_in(node: Node, storage: Storage, *, overlaps_itself: bool = False) -> StandIn:
    """Return a stand-in of the class that suits the trace's library."""
    trace = current()
    cls = StandIn
    if trace.dialects == [NUMPY]:
        cls = _NumPyStandIn
    elif trace.dialects == [TORCH] and "torch" in sys.modules:
        cls = _torch_stand_in()
    made = cls()
    made.__dict__["_state"] = _State(trace, node, storage, storage.writes, overlaps_itself)
    return made


def _captured(array: object) -> StandIn:
    """Return a stand-in for a real array."""
    return call_shared("a constant", elements.constant, Sharing.VIEW, array)  # type: ignore[no-any-return]


def node_of(x: StandIn) -> Node:
    """Return the node that a stand-in stands for now."""
    state = x._state
    trace = current()
    if state.trace is not trace:
        trace.fail("cannot trace the use of an array that belongs to another trace")
    if state.writes_seen != state.storage.writes:
        trace.fail("cannot trace the use of an array after a write to one that may share its memory; copy it first")
    return state.node


def _unwrap(value: Any) -> Any:
    if isinstance(value, StandIn):
        return node_of(value)
    if type(value) in (list, tuple):
        return type(value)(map(_unwrap, value))
    return value


# Calls.


def call_method(name: str, /, *args: object, **kwargs: object) -> Any:
    """Call a method, in each library that the function may be written for."""
    return _dispatch(name, {dialect: dialect.methods.get(name) for dialect in current().dialects}, args, kwargs)


def call_function(dialect: Dialect, name: str, args: Sequence[object], kwargs: dict[str, Any]) -> Any:
    """Call a function of a library."""
    kwargs = dict(kwargs)
    if not args:
        args = [kwargs.pop(first) for first in ("input", "a", "m", "array", "x") if first in kwargs]
    if dialect is TORCH and kwargs.pop("inplace", False) and f"{name}_" in TORCH.functions:
        name += "_"
    return _dispatch(name, {dialect: dialect.functions.get(name)}, args, kwargs)


def call_shared(name: str, apply: Callable[..., Any], sharing: Sharing, *args: object) -> Any:
    """Apply an operation that means the same in every library."""
    return _dispatch(name, dict.fromkeys(current().dialects, Operation(apply, sharing)), args, {})


def _dispatch(name: str, meanings: dict[Dialect, Operation | None], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Apply an operation in each dialect that has it. Those that accept the call must agree.

    One that refuses it cannot be the function's library, and is not tried again.
    """
    trace = current()
    label = f"the operator {name}" if name.startswith("__") else name
    if not meanings.keys() & set(trace.dialects):
        trace.fail(f"cannot trace {next(iter(meanings)).name}'s {name} on the arrays of {trace.dialects[0].name}")
    operands = _unwrap(tuple(args))
    options = {key: _unwrap(value) for key, value in kwargs.items()}

    results = {}
    refusals = []
    for dialect, operation in meanings.items():
        if operation is None:
            # The library lacks it, or has it in the other form, as NumPy has .size and PyTorch .size().
            is_lacking = not _real_attribute(dialect, name) or name in dialect.properties
            if not is_lacking or not any(meanings.values()):
                trace.fail(f"cannot trace {label}: it is not among the operations that tlc follows in {dialect.name}")
            continue
        if operation.sharing is Sharing.IN_PLACE and not isinstance(args[0], StandIn):
            trace.met_real_array = True
            trace.fail("cannot trace a write of traced values to a real array")
        try:
            results[dialect] = operation.apply(*operands, **_spelled_for(dialect, options))
        except TraceError:
            raise
        except Unsupported as reason:
            trace.fail(f"cannot trace {label}: {reason}")
        except _INVALID as reason:
            refusals.append(re.sub(r"^\S+\(\) ", "it ", str(reason)))
    if not results:
        trace.fail(f"cannot trace {label}: {'; '.join(dict.fromkeys(refusals))}")

    first, *others = results.values()
    if not all(_is_same(first, other) for other in others):
        trace.fail(f"cannot trace {label}: NumPy and PyTorch differ in it; give like=np or like=torch")
    trace.dialects = list(results)
    sharings = {operation.sharing for dialect, operation in meanings.items() if operation and dialect in results}
    sharing = sharings.pop() if len(sharings) == 1 else Sharing.VIEW
    if not options.get("copy", True):
        sharing = Sharing.VIEW_IF_UNCHANGED
    if sharing is not Sharing.IN_PLACE:
        return _wrap(first, sharing, args)
    # NumPy's scalars never change: `s += 1` makes another. Whether s was one or an array, it is stale now.
    may_be_scalar = NUMPY in results and first.rank == 0 and name.startswith("__i")
    return _write(_twin(args[0]) if may_be_scalar else args[0], first)


def _spelled_for(dialect: Dialect, options: dict[str, Any]) -> dict[str, Any]:
    """PyTorch takes NumPy's word for an axis too."""
    return {"dim" if key == "axis" else key: value for key, value in options.items()} if dialect is TORCH else options


def _is_same(a: Any, b: Any) -> bool:
    if isinstance(a, (list, tuple)) and isinstance(b, (list, tuple)):
        return len(a) == len(b) and all(map(_is_same, a, b))
    return a is b or not isinstance(a, Node) and type(a) is type(b) and str(a) == str(b)


def _wrap(result: Any, sharing: Sharing, args: Sequence[object]) -> Any:
    """Turn the nodes in a result into stand-ins."""
    if type(result) in (list, tuple) and any(isinstance(item, Node) for item in result):
        # Several views come from one argument, or one from each.
        owners = args if sharing is Sharing.OVERLAPPING_VIEW else [args[0]] * len(result)
        return type(result)(_wrap(item, sharing, [owner]) for item, owner in zip(result, owners, strict=True))
    if not isinstance(result, Node):
        return result
    if sharing is Sharing.COPY:
        return stand_in(result, Storage())
    if not isinstance(args[0], StandIn):
        if isinstance(args[0], str):  # einsum's subscripts
            return _wrap(result, sharing, args[1:])
        return stand_in(result, Storage(is_callers=True))
    owner = args[0]._state
    if sharing is Sharing.VIEW_IF_UNCHANGED and result is not owner.node and owner.node.type is not None:
        return stand_in(result, Storage())
    return stand_in(result, owner.storage, overlaps_itself=owner.overlaps_itself or sharing is Sharing.OVERLAPPING_VIEW)


def _twin(x: StandIn) -> StandIn:
    twin = type(x)()
    twin.__dict__["_state"] = dataclasses.replace(x._state)
    return twin


def _write(x: StandIn, node: Node) -> StandIn:
    trace = current()
    state = x._state
    if state.storage.is_callers:
        trace.fail("cannot trace a write to an argument, or to what may be a view of one; copy it first")
    if state.overlaps_itself:
        trace.fail("cannot trace a write to a view whose elements may share memory; copy it first")
    state.storage.writes += 1
    state.writes_seen = state.storage.writes
    state.node = node
    return x
