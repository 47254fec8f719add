"""NumPy's movement, under its names and with its arguments."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import elements, indexing, movement
from .dialect import NUMPY, Sharing
from .elements import Operand
from .graph import Node, Unsupported, is_number_type
from .movement import axes_of, axis_of
from .numpy_elements import convert, node, operand, promoted
from .sizes import Size, dim, dims, spread

define = NUMPY.define
VIEW = Sharing.VIEW

# Orders and shapes.


def _is_fortran(order: str) -> bool:
    if order not in ("C", "F"):
        raise Unsupported(f"the order {order!r} depends on how the array is stored")
    return order == "F"


@define("reshape", VIEW)
def reshape(x: Node, shape: Any, order: str = "C") -> Node:
    if _is_fortran(order):
        return movement.reverse_axes(movement.reshape(movement.reverse_axes(x), dims(shape)[::-1]))
    return movement.reshape(x, dims(shape))


@define(".reshape()", VIEW)
def reshape_method(x: Node, *shape: Any, order: str = "C") -> Node:
    return reshape(x, spread(shape), order)


@define("ravel .ravel()", VIEW)
@define(".flatten()")
def ravel(x: Node, order: str = "C") -> Node:
    if not isinstance(order, str):
        raise TypeError("the order must be a string")
    return movement.flatten(movement.reverse_axes(x) if _is_fortran(order) else x)


@define("transpose permute_dims .T", VIEW)
def transpose(x: Node, axes: Any = None) -> Node:
    return movement.reverse_axes(x) if axes is None else movement.permute(x, axes)


@define(".transpose()", VIEW)
def transpose_method(x: Node, *axes: Any) -> Node:
    return transpose(x, spread(axes) if axes and axes[0] is not None else None)


@define("swapaxes .swapaxes()", VIEW)
def swapaxes(x: Node, axis1: Any, axis2: Any) -> Node:
    return movement.swap_axes(x, axis1, axis2)


@define("rollaxis", VIEW)
def rollaxis(x: Node, axis: Any, start: int = 0) -> Node:
    axis = axis_of(axis, x.rank)
    start = start + x.rank if start < 0 else start
    return movement.move_axes(x, axis, start - (axis < start))


@define("expand_dims", VIEW)
def expand_dims(x: Node, axis: Any) -> Node:
    return movement.insert_axes(x, axis)


@define("squeeze .squeeze()", VIEW)
def squeeze(x: Node, axis: Any = None) -> Node:
    if axis is None:
        axis = [k for k, size in enumerate(x.shape) if size == 1]
    return movement.remove_axes(x, axes_of(axis, x.rank))


@define("broadcast_to", Sharing.OVERLAPPING_VIEW)
def broadcast_to(x: Any, shape: Any) -> Node:
    return movement.broadcast(node(x), dims(shape))


@define("broadcast_arrays", Sharing.OVERLAPPING_VIEW)
def broadcast_arrays(*arrays: Any) -> tuple[Node, ...]:
    return tuple(movement.broadcast_together([node(x) for x in arrays]))


define("matrix_transpose .mT", VIEW)(lambda x: movement.swap_axes(x, -1, -2))
define("einsum", VIEW)(movement.einsum)
define("moveaxis", VIEW)(movement.move_axes)
define("atleast_1d", VIEW)(lambda x: movement.with_rank(x, 1))
define("atleast_2d", VIEW)(lambda x: movement.with_rank(x, 2))
define("atleast_3d", VIEW)(movement.with_depth)

# Turns, shifts and repetition.

define("fliplr", VIEW)(lambda x: movement.flip(x, 1))
define("flipud", VIEW)(lambda x: movement.flip(x, 0))
define("rot90", VIEW)(lambda x, k=1, axes=(0, 1): movement.rotate(x, k, axes))
define("tile")(lambda x, reps: movement.tile(node(x), dims(reps)))


@define("flip", VIEW)
def flip(x: Node, axis: Any = None) -> Node:
    return movement.flip(x, range(x.rank) if axis is None else axis)


@define("roll")
def roll(x: Node, shift: Any, axis: Any = None) -> Node:
    shifts = dims(shift)
    if axis is None:
        return movement.roll(x, shifts, None)
    axes = dims(axis)
    if len(shifts) == 1:
        shifts *= len(axes)
    return movement.roll(x, shifts, axes * len(shifts) if len(axes) == 1 else axes)


define("fftshift")(lambda x, axes=None: movement.shift_halves(x, axes, 1))
define("ifftshift")(lambda x, axes=None: movement.shift_halves(x, axes, -1))


@define("repeat .repeat()")
def repeat(x: Any, repeats: Any, axis: Any = None) -> Node:
    x, axis = movement.along(node(x), axis)
    return indexing.repeat_by(x, axis, repeats)


def _pairs(value: Any, rank: int) -> list[Any]:
    """Return an argument of np.pad as a pair for each axis."""
    return np.broadcast_to(np.array(value, dtype=object), (rank, 2)).tolist()  # type: ignore[no-any-return]


@define("pad")
def pad(x: Node, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Node:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise Unsupported(f"programs have no mode {mode!r}")
    type = x.type and x.type.removeprefix(">")
    widths = _pairs(pad_width, x.rank)
    for axis, values in enumerate(_pairs(constant_values, x.rank)):
        before, after = dims(widths[axis])
        if mode != "constant":
            x = movement.pad(x, axis, before, after, f'mode="{mode}"')
            continue
        first, last = (_pad_value(value, type) for value in values)
        if first == last:
            x = movement.pad(x, axis, before, after, f"value={first}")
        else:
            x = movement.pad(movement.pad(x, axis, before, 0, f"value={first}"), axis, 0, after, f"value={last}")
    return x


def _pad_value(value: Any, type: str | None) -> Operand:
    if type is not None and not is_number_type(type):
        raise Unsupported(f"NumPy's own conversion makes the value for {type}")
    return operand(value if isinstance(value, Size) else np.asarray(value), type)


@define("sliding_window_view", Sharing.OVERLAPPING_VIEW)
def sliding_window_view(x: Node, window_shape: Any, axis: Any = None) -> Node:
    axes = [axis_of(each, x.rank) for each in (range(x.rank) if axis is None else dims(axis))]
    for each, length in zip(axes, dims(window_shape), strict=True):
        x = movement.window(x, each, length)
    return x


# Cutting and joining.


@define("concatenate concat")
def concatenate(arrays: Any, axis: Any = 0, *, dtype: Any = None) -> Node:
    parts = _parts(arrays)
    if axis is None:
        return concatenate([movement.flatten(part) for part in parts], dtype=dtype)
    return movement.join("concat", promoted(parts, dtype), axis)


@define("stack")
def stack(arrays: Any, axis: Any = 0, *, dtype: Any = None) -> Node:
    return movement.join("stack", promoted(_parts(arrays), dtype), axis)


def _parts(arrays: Any) -> list[Node]:
    return movement.unstack(arrays, 0) if isinstance(arrays, Node) else [node(part) for part in arrays]


@define("hstack")
def hstack(arrays: Any) -> Node:
    parts = [movement.with_rank(part, 1) for part in _parts(arrays)]
    return concatenate(parts, 0 if parts[0].rank == 1 else 1)


@define("column_stack")
def column_stack(arrays: Any) -> Node:
    return concatenate([part if part.rank > 1 else movement.reshape(part, [-1, 1]) for part in _parts(arrays)], 1)


define("vstack")(lambda arrays: concatenate([movement.with_rank(part, 2) for part in _parts(arrays)], 0))
define("dstack")(lambda arrays: concatenate([movement.with_depth(part) for part in _parts(arrays)], 2))
define("append")(lambda arr, values, axis=None: concatenate([arr, values], axis))
define("unstack", VIEW)(lambda x, axis=0: tuple(movement.unstack(x, axis_of(axis, x.rank))))


@define("block")
def block(arrays: Any) -> Node:
    def depth_of(item: Any) -> int:
        return 1 + depth_of(item[0]) if isinstance(item, list) else 0

    def assemble(item: Any, depth: int) -> Node:
        if depth == 0:
            return node(item)
        parts = [assemble(part, depth - 1) for part in item]
        rank = max(depth, *(part.rank for part in parts))
        return concatenate([movement.with_rank(part, rank) for part in parts], -depth)

    return assemble(arrays, depth_of(arrays))


@define("array_split", VIEW)
def array_split(x: Node, indices_or_sections: Any, axis: Any = 0) -> list[Node]:
    axis = axis_of(axis, x.rank)
    if isinstance(indices_or_sections, (int, np.integer, Size)):
        return movement.split_evenly(x, axis, int(indices_or_sections))
    return movement.split_at(x, axis, dims(indices_or_sections))


@define("split", VIEW)
def split(x: Node, indices_or_sections: Any, axis: Any = 0) -> list[Node]:
    if not isinstance(indices_or_sections, (int, np.integer)):
        return array_split(x, indices_or_sections, axis)
    # The reshape requires that the parts be equal.
    axis = axis_of(axis, x.rank)
    count = int(indices_or_sections)
    return movement.unstack(movement.unflatten(x, axis, [count, -1]), axis)


define("vsplit", VIEW)(lambda x, indices_or_sections: split(x, indices_or_sections, 0))
define("hsplit", VIEW)(lambda x, indices_or_sections: split(x, indices_or_sections, min(x.rank - 1, 1)))
define("dsplit", VIEW)(lambda x, indices_or_sections: split(x, indices_or_sections, 2))

# Indexing.


@define(".__getitem__()", VIEW)
def getitem(x: Node, key: Any) -> Node:
    return indexing.read(x, key, integers_are_arrays=True)


@define(".__setitem__()", Sharing.IN_PLACE)
def setitem(x: Node, key: Any, value: Any) -> Node:
    if x.type is None and isinstance(value, int) and value == 0:
        return indexing.assign(x, key, movement.zeros_like(x, []))
    value = node(value)
    return indexing.assign(x, key, value if value.type == x.type else convert(value, elements.number_type(x)))


@define(".fill()", Sharing.IN_PLACE)
def fill(x: Node, value: Any) -> Node:
    return setitem(x, ..., value)


@define("take .take()")
def take(x: Any, indices: Any, axis: Any = None) -> Node:
    x, axis = movement.along(node(x), axis)
    if not isinstance(indices, (Node, Size)):
        indices = np.asarray(indices).astype(np.int64, casting="same_kind" if np.size(indices) else "unsafe")
    return getitem(x, (*[slice(None)] * axis, indices))


@define("delete")
def delete(x: Node, obj: Any, axis: Any = None) -> Node:
    x, axis = movement.along(x, axis)
    if not isinstance(obj, (int, np.integer, Size)):
        return take(x, np.delete(np.arange(x.shape[axis].__index__()), obj), axis)
    position = dim(obj) + x.shape[axis] if obj < 0 else dim(obj)
    parts = [movement.narrow(x, axis, 0, position), movement.narrow(x, axis, position + 1, x.shape[axis])]
    return movement.join("concat", parts, axis)


@define("take_along_axis")
def take_along_axis(x: Any, indices: Any, axis: Any = -1) -> Node:
    x, axis = movement.along(node(x), axis)
    x, indices = indexing.broadcast_beside(x, indexing.table(indices), axis)
    return indexing.take_along(x, indices, axis, from_either_end=True)


@define("diagonal .diagonal()", VIEW)
def diagonal(x: Node, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Node:
    return movement.diagonal(x, dim(offset), axis1, axis2)


@define("diag", VIEW)
def diag(x: Node, k: Any = 0) -> Node:
    return movement.diagonal_matrix(x, dim(k)) if x.rank == 1 else diagonal(x, k)


def _triangle(x: Node, sign: str, offset: Any) -> Node:
    matrices = movement.broadcast(x, x.shape * 2) if x.rank == 1 else x
    return movement.triangle(promoted([matrices])[0], sign, dim(offset))


define("tril")(lambda x, k=0: _triangle(x, "<=", k))
define("triu")(lambda x, k=0: _triangle(x, ">=", k))
