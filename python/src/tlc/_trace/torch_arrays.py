"""What PyTorch tells of a tensor, and how it copies one or makes a new one."""

from __future__ import annotations

import functools
import sys
from typing import Any

from . import elements, movement
from .dialect import TORCH, Sharing, both
from .elements import number_type
from .graph import Node, Unsupported, current
from .movement import axis_of
from .sizes import Dim, dims, product, spread
from .torch_elements import check_device
from .torch_types import as_node, convert, node, scalar_type, type_of, value_of

define = TORCH.define
VIEW = Sharing.VIEW

# What a tensor is.


def _torch() -> Any:
    import torch

    return torch


class Shape(tuple[Dim, ...]):
    """Stands for torch.Size, which holds only integers."""

    def numel(self) -> Dim:
        return product(self)

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        return Shape(item) if isinstance(key, slice) else item


@define(".shape .size()")
def size(x: Node, dim: Any = None) -> Any:
    if dim is not None:
        return x.shape[axis_of(dim, x.rank)]
    torch = sys.modules.get("torch")
    return torch.Size(x.shape) if torch and all(isinstance(each, int) for each in x.shape) else Shape(x.shape)


@define(".dtype")
def dtype_of(x: Node) -> Any:
    if x.type is None:
        raise Unsupported("the element type is not known; give dtypes=")
    if len(current().dialects) > 1:
        raise Unsupported("NumPy and PyTorch differ in it; give like=np or like=torch")
    return getattr(_torch(), x.type)


define(".ndim .dim() .ndimension()")(lambda x: x.rank)
define("numel .numel() .nelement()")(lambda x: product(x.shape))
define(".device")(lambda x: _torch().device("cpu") if len(current().dialects) == 1 else "cpu")
define(".is_cuda .requires_grad")(lambda x: False)
define(".itemsize .element_size()")(lambda x: dtype_of(x).itemsize)
define(both("is_floating_point"))(lambda x: dtype_of(x).is_floating_point)
define(both("is_complex"))(lambda x: dtype_of(x).is_complex)

# Copies, and new tensors.

define(both("clone"))(lambda x, memory_format=None: x)
define(both("detach resolve_conj resolve_neg") + " .contiguous() .cpu() .data", VIEW)(lambda x, memory_format=None: x)


@define("full")
def full(size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Node:
    check_device(device)
    value = value_of(fill_value)
    type = scalar_type(value) if dtype is None else type_of(dtype)
    return movement.broadcast(as_node(value, type), dims(size))


@define("full_like")
def full_like(x: Node, fill_value: Any, *, dtype: Any = None, device: Any = None, memory_format: Any = None) -> Node:
    return new_full(x, x.shape, fill_value, dtype=dtype, device=device)


@define(".new_full()")
def new_full(x: Node, size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Node:
    check_device(device)
    if dtype is None and isinstance(fill_value, int) and fill_value == 0:
        return movement.zeros_like(x, dims(size))
    type = number_type(x) if dtype is None else type_of(dtype)
    return movement.broadcast(as_node(value_of(fill_value), type), dims(size))


for _name, _value in (("zeros", 0), ("empty", 0), ("ones", 1)):
    define(_name)(lambda *size, value=float(_value), **how: full(spread(size), value, **how))
    define(f"{_name}_like")(functools.partial(full_like, fill_value=_value))
    define(f".new_{_name}()")(lambda x, *size, value=_value, **how: new_full(x, spread(size), value, **how))


@define(".new_tensor()")
def new_tensor(x: Node, data: Any, dtype: Any = None, device: Any = None) -> Node:
    return node(_torch().tensor(data, dtype=dtype or dtype_of(x), device=device))


@define("as_tensor", Sharing.VIEW_IF_UNCHANGED)
def as_tensor(x: Any, dtype: Any = None, device: Any = None) -> Node:
    check_device(device)
    return node(x) if dtype is None else convert(node(x), type_of(dtype))


@define("arange")
def arange(start: Any, end: Any = None, step: Any = 1, *, dtype: Any = None, device: Any = None) -> Node:
    if end is None:
        start, end = 0, start
    return as_tensor(elements.arange(*dims([start, end, step])), dtype, device)
