"""What NumPy tells of an array, and how it copies one or makes a new one."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import numpy_type, type_name
from . import elements, movement
from .dialect import NUMPY, Sharing
from .graph import Node, Unsupported, current
from .movement import axis_of
from .numpy_elements import astype, node
from .sizes import Dim, dim, dims, product

define = NUMPY.define
VIEW = Sharing.VIEW

# What an array is.

define("shape .shape")(lambda x: x.shape)
define("ndim .ndim")(lambda x: x.rank)
define(".size")(lambda x: product(x.shape))
define(".device")(lambda x: "cpu")


@define("size")
def size(x: Node, axis: Any = None) -> Dim:
    return product(x.shape) if axis is None else x.shape[axis_of(axis, x.rank)]


@define(".dtype")
def dtype_of(x: Node) -> np.dtype[Any]:
    if x.type is None:
        raise Unsupported("the element type is not known; give dtypes=")
    dtypes = current().dtypes
    return dtypes[x.type] if x.type in dtypes else numpy_type(x.type)


define(".itemsize")(lambda x: dtype_of(x).itemsize)


# Copies, and new arrays.


@define("copy .copy()")
def copy(x: Node, order: str = "K") -> Node:
    return x


@define("array")
def array(x: Any, dtype: Any = None, *, order: str = "K", ndmin: int = 0) -> Node:
    return movement.with_rank(node(x) if dtype is None else astype(node(x), dtype), ndmin)


@define("asarray asanyarray", Sharing.VIEW_IF_UNCHANGED)
def asarray(x: Any, dtype: Any = None, order: str | None = None) -> Node:
    return array(x, dtype)


@define("ascontiguousarray asfortranarray", VIEW)
def ascontiguousarray(x: Any, dtype: Any = None) -> Node:
    return array(x, dtype, ndmin=1)


@define("full")
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Node:
    value = node(fill_value)
    return movement.broadcast(value if dtype is None else astype(value, dtype), dims(shape))


@define("zeros empty")
def zeros(shape: Any, dtype: Any = None) -> Node:
    return elements.full(type_name(np.dtype(dtype)), dims(shape), "0")


@define("ones")
def ones(shape: Any, dtype: Any = None) -> Node:
    return elements.full(type_name(np.dtype(dtype)), dims(shape), "1")


@define("full_like")
def full_like(x: Node, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Node:
    return full(x.shape if shape is None else shape, fill_value, dtype_of(x) if dtype is None else dtype)


@define("ones_like")
def ones_like(x: Node, dtype: Any = None, *, shape: Any = None) -> Node:
    return full_like(x, 1, dtype, shape=shape)


@define("zeros_like empty_like")
def zeros_like(x: Node, dtype: Any = None, *, shape: Any = None) -> Node:
    sizes = x.shape if shape is None else dims(shape)
    return movement.zeros_like(x, sizes) if dtype is None else zeros(sizes, dtype)


@define("arange")
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Node:
    if stop is None:
        start, stop = 0, start
    numbers = elements.arange(dim(start), dim(stop), dim(step))
    return numbers if dtype is None else astype(numbers, dtype)
