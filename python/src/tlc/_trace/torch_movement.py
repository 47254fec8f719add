"""PyTorch's movement, under its names and with its arguments."""

from __future__ import annotations

import functools
import itertools
import operator
from typing import Any

from . import elements, indexing, movement, sizes
from .dialect import TORCH, Sharing, both
from .elements import number_type
from .graph import Node, Unsupported
from .movement import axis_of
from .sizes import Dim, Size, dims, product, same, spread
from .torch_arrays import new_full
from .torch_types import convert, node, promote, type_of, value_of

define = TORCH.define
VIEW = Sharing.VIEW


# Orders and shapes.


def _listed(positional: tuple[Any, ...], named: dict[str, Any]) -> list[Dim]:
    """Return the sizes or axes that are given one by one, as a sequence, or as the only keyword."""
    if not named.keys() <= {"shape", "size", "dims", "repeats"}:
        raise TypeError(f"unexpected arguments {sorted(named)}")
    return spread(positional + tuple(named.values()))


@define(both("reshape"), VIEW)
def reshape(x: Node, *shape: Any, **named: Any) -> Node:
    return movement.reshape(node(x), _listed(shape, named))


@define(".view()", VIEW)
def view(x: Node, *shape: Any, **named: Any) -> Node:
    given = (*shape, *named.values())
    if len(given) == 1 and str(given[0]).startswith("torch.") and not isinstance(given[0], tuple):
        return elements.bitcast(x, type_of(given[0]))
    return reshape(x, *shape, **named)


@define(both("permute"), VIEW)
def permute(x: Node, *axes: Any, **named: Any) -> Node:
    return movement.permute(x, _listed(axes, named))


@define(both("transpose swapaxes swapdims"), VIEW)
def transpose(x: Node, dim0: Any, dim1: Any) -> Node:
    return movement.swap_axes(x, dim0, dim1) if x.rank else x


@define(both("t"), VIEW)
def t(x: Node) -> Node:
    if x.rank > 2:
        raise ValueError(f"the tensor has {x.rank} axes, not at most 2")
    return movement.reverse_axes(x)


@define(both("flatten ravel"), VIEW)
def flatten(x: Node, start_dim: Any = 0, end_dim: Any = -1) -> Node:
    x = movement.with_rank(x, 1)
    start = axis_of(start_dim, x.rank)
    stop = axis_of(end_dim, x.rank) + 1
    if start >= stop:
        raise ValueError("start_dim comes after end_dim")
    return movement.reshape(x, [*x.shape[:start], product(x.shape[start:stop]), *x.shape[stop:]])


@define(both("squeeze"), VIEW)
def squeeze(x: Node, *axes: Any, dim: Any = None) -> Node:
    if x.rank == 0:
        return x
    chosen = spread(axes) if axes else range(x.rank) if dim is None else dim
    return movement.remove_axes(x, [axis for axis in movement.axes_of(chosen, x.rank) if x.shape[axis] == 1])


@define("broadcast_to .broadcast_to() .expand()", Sharing.OVERLAPPING_VIEW)
def expand(x: Any, *shape: Any, **named: Any) -> Node:
    x = node(x)
    wanted = _listed(shape, named)
    kept = movement.with_rank(x, len(wanted)).shape
    return movement.broadcast(x, [old if same(new, -1) else new for new, old in zip(wanted, kept, strict=True)])


define("einsum", VIEW)(movement.einsum)
define(".T", VIEW)(movement.reverse_axes)
define(".mT", VIEW)(lambda x: movement.swap_axes(x, -1, -2))
define(both("movedim moveaxis"), VIEW)(movement.move_axes)
define(both("unflatten"), VIEW)(lambda x, dim, sizes: movement.unflatten(x, axis_of(dim, x.rank), dims(sizes)))
define(both("unsqueeze"), VIEW)(lambda x, dim: movement.insert_axes(x, operator.index(dim)))
define(".view_as() .reshape_as()", VIEW)(lambda x, other: movement.reshape(node(x), other.shape))
define(".expand_as()", Sharing.OVERLAPPING_VIEW)(lambda x, other: movement.broadcast(node(x), other.shape))
define("broadcast_tensors", Sharing.OVERLAPPING_VIEW)(lambda *xs: tuple(movement.broadcast_together([*map(node, xs)])))
define("atleast_1d", VIEW)(lambda x: movement.with_rank(x, 1))
define("atleast_2d", VIEW)(lambda x: movement.with_rank(x, 2))
define("atleast_3d", VIEW)(movement.with_depth)

# Turns, shifts and repetition.

define(both("flip"))(lambda x, *axes, **named: movement.flip(x, _listed(axes, named)))
define(both("fliplr"))(lambda x: movement.flip(x, 1))
define(both("flipud"))(lambda x: movement.flip(x, 0))
define(both("rot90"))(lambda x, k=1, dims=(0, 1): movement.rotate(x, k, dims))
define(both("tile"))(lambda x, *counts, **named: movement.tile(node(x), _listed(counts, named)))
define("fft_fftshift")(lambda x, dim=None: movement.shift_halves(x, dim, 1))
define("fft_ifftshift")(lambda x, dim=None: movement.shift_halves(x, dim, -1))


@define(both("roll"))
def roll(x: Node, shifts: Any, dims: Any = ()) -> Node:
    return movement.roll(x, sizes.dims(shifts), sizes.dims(() if dims is None else dims) or None)


@define(".repeat()")
def repeat(x: Any, *counts: Any, **named: Any) -> Node:
    x = node(x)
    listed = _listed(counts, named)
    if len(listed) < x.rank:
        raise ValueError(f"it needs a count for each of the {x.rank} axes")
    return movement.tile(x, listed)


@define(both("repeat_interleave"))
def repeat_interleave(x: Node, repeats: Any, dim: Any = None, *, output_size: Any = None) -> Node:
    return indexing.repeat_by(*movement.along(node(x), dim), repeats)


@define(".unfold()", Sharing.OVERLAPPING_VIEW)
def unfold(x: Node, dimension: Any, size: Any, step: Any) -> Node:
    return movement.window(x, axis_of(dimension, x.rank), *dims([size, step]))


# Cutting and joining.


def _join(verb: str, tensors: Any, dim: Any = 0) -> Node:
    parts = [node(part) for part in tensors]
    if len({part.type for part in parts}) > 1:
        type = functools.reduce(promote, map(number_type, parts))
        parts = [convert(part, type) for part in parts]
    if verb == "concat":
        # An empty vector goes with tensors of any shape.
        parts = [part for part in parts if not movement.has_shape(part, [0])] or parts
    return movement.join(verb, parts, dim)


@define("hstack")
def hstack(tensors: Any) -> Node:
    parts = [movement.with_rank(node(part), 1) for part in tensors]
    return _join("concat", parts, 0 if parts[0].rank == 1 else 1)


@define("column_stack")
def column_stack(tensors: Any) -> Node:
    return _join("concat", [x if x.rank > 1 else movement.reshape(x, [-1, 1]) for x in map(node, tensors)], 1)


define("cat concat concatenate")(functools.partial(_join, "concat"))
define("stack")(functools.partial(_join, "stack"))
define("vstack row_stack")(lambda tensors: _join("concat", [movement.with_rank(node(x), 2) for x in tensors], 0))
define("dstack")(lambda tensors: _join("concat", [movement.with_depth(node(x)) for x in tensors], 2))
define(both("unbind"), VIEW)(lambda x, dim=0: tuple(movement.unstack(x, axis_of(dim, x.rank))))
define(both("select"), VIEW)(lambda x, dim, index: movement.select(x, axis_of(dim, x.rank), sizes.dim(index)))


@define(both("narrow"), VIEW)
def narrow(x: Node, dim: Any, start: Any, length: Any) -> Node:
    axis = axis_of(dim, x.rank)
    start, length = dims([start, length])
    if start < 0:
        start += x.shape[axis]
    if not isinstance(length, Size) and length < 0 or not isinstance(start, Size) and start < 0:
        raise IndexError("the range does not lie in the tensor")
    return movement.narrow(x, axis, start, start + length)


def _pieces(x: Node, axis: int, length: Dim, most: int | None = None) -> tuple[Node, ...]:
    """Cut an axis into pieces of a length, of which the last may be shorter."""
    total = x.shape[axis]
    if length < 1 and total > 0:
        raise ValueError("the pieces must not be empty")
    if most is None and isinstance(total, Size) and not isinstance(length, Size):
        raise Unsupported(f"the number of pieces depends on {total}")
    count = 1
    while count != most and count * length < total:
        count += 1
    bounds = [k * length for k in range(count)] + [total]
    return tuple(movement.narrow(x, axis, start, stop) for start, stop in itertools.pairwise(bounds))


@define(both("split split_with_sizes"), VIEW)
def split(x: Node, split_size_or_sections: Any = None, dim: Any = 0, *, split_size: Any = None) -> tuple[Node, ...]:
    axis = axis_of(dim, x.rank)
    lengths = split_size_or_sections if split_size is None else split_size
    if not isinstance(lengths, (list, tuple)):
        return _pieces(x, axis, sizes.dim(lengths))
    bounds: list[Dim] = [0, *itertools.accumulate(dims(lengths))]
    # The reshape requires that the lengths add up.
    x = movement.unflatten(x, axis, [bounds[-1]])
    return tuple(movement.narrow(x, axis, start, stop) for start, stop in itertools.pairwise(bounds))


@define(both("chunk"), VIEW)
def chunk(x: Node, chunks: Any, dim: Any = 0) -> tuple[Node, ...]:
    axis = axis_of(dim, x.rank)
    count = operator.index(chunks)
    if same(x.shape[axis], 0):
        return (x,) * count
    return _pieces(x, axis, (x.shape[axis] + count - 1) // count, count)


@define(both("tensor_split"), VIEW)
def tensor_split(x: Node, indices_or_sections: Any, dim: Any = 0) -> tuple[Node, ...]:
    axis = axis_of(dim, x.rank)
    if isinstance(indices_or_sections, (list, tuple)) or getattr(indices_or_sections, "ndim", 0) > 0:
        return tuple(movement.split_at(x, axis, dims(indices_or_sections)))
    return tuple(movement.split_evenly(x, axis, operator.index(indices_or_sections)))


def _split_exactly(x: Node, axis: int, indices_or_sections: Any) -> tuple[Node, ...]:
    if isinstance(indices_or_sections, int):
        return tuple(movement.unstack(movement.unflatten(x, axis, [indices_or_sections, -1]), axis))
    return tensor_split(x, indices_or_sections, axis)


define(both("vsplit"), VIEW)(lambda x, sections: _split_exactly(x, 0, sections))
define(both("hsplit"), VIEW)(lambda x, sections: _split_exactly(x, min(x.rank - 1, 1), sections))
define(both("dsplit"), VIEW)(lambda x, sections: _split_exactly(x, 2, sections))

# Indexing.


def _subscript(key: Any) -> tuple[Any, ...]:
    """Refuse what PyTorch refuses, and what it reads otherwise than NumPy does."""
    if isinstance(key, list) and not all(isinstance(item, int) for item in key):
        raise Unsupported("PyTorch may read a list of lists or slices as a tuple; write the tuple, or a tensor")
    items = []
    for item in key if isinstance(key, tuple) else (key,):
        if isinstance(item, slice) and item.step is not None and item.step < 1:
            raise ValueError("the step of a slice must be positive")
        type = item.type if isinstance(item, Node) else str(getattr(item, "dtype", "")).removeprefix("torch.")
        if type == "uint8":
            raise Unsupported("PyTorch reads a subscript of uint8 as a mask; cast it to long or to bool")
        if isinstance(item, Node) and item.rank == 0:
            raise Unsupported("a traced subscript needs at least one axis")
        is_integer = elements.is_real_array(item) and item.ndim == 0 and type != "bool"
        items.append(operator.index(item) if is_integer else item)
    return tuple(items)


@define(".__getitem__()", VIEW)
def getitem(x: Any, key: Any) -> Node:
    return indexing.read(node(x), _subscript(key), integers_are_arrays=False)


@define(".__setitem__()", Sharing.IN_PLACE)
def setitem(x: Node, key: Any, value: Any) -> Node:
    value = value_of(value)
    if not isinstance(value, Node):
        value = new_full(x, [], value)
    value = value if value.type == x.type else convert(value, number_type(x))
    return indexing.assign(x, key if isinstance(key, Node) else _subscript(key), value)


define(".copy_() .fill_()", Sharing.IN_PLACE)(lambda x, value: setitem(x, ..., value))
define(".zero_()", Sharing.IN_PLACE)(lambda x: setitem(x, ..., 0))


@define(both("index_select"))
def index_select(x: Any, dim: Any, index: Any) -> Node:
    x = node(x)
    return indexing.take(x, axis_of(dim, x.rank), movement.flatten(indexing.table(index)))


@define(both("gather"))
def gather(x: Any, dim: Any, index: Any) -> Node:
    x = node(x)
    return indexing.take_along(x, indexing.table(index), axis_of(dim, x.rank), from_either_end=False)


@define(both("take_along_dim"))
def take_along_dim(x: Any, indices: Any, dim: Any = None) -> Node:
    x, axis = movement.along(node(x), dim)
    table = movement.along(indexing.table(indices), dim)[0]
    return indexing.take_along(*indexing.broadcast_beside(x, table, axis), axis, from_either_end=False)


@define(both("diagonal"), VIEW)
def diagonal(x: Node, offset: Any = 0, dim1: Any = 0, dim2: Any = 1) -> Node:
    return movement.diagonal(x, sizes.dim(offset), dim1, dim2)


@define(both("diag"))
def diag(x: Node, diagonal: Any = 0) -> Node:
    offset = sizes.dim(diagonal)
    return movement.diagonal_matrix(x, offset) if x.rank == 1 else movement.diagonal(x, offset, 0, 1)


define(both("take"))(lambda x, index: getitem(movement.flatten(node(x)), (index,)))
define(both("tril"))(lambda x, diagonal=0: movement.triangle(x, "<=", sizes.dim(diagonal)))
define(both("triu"))(lambda x, diagonal=0: movement.triangle(x, ">=", sizes.dim(diagonal)))
