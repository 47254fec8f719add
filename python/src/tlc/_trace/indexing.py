"""Subscripts, to read and to assign, and gathers by arrays of indices."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import elements, movement
from .graph import Node, Unsupported, current, step
from .sizes import Dim, Size, dim, dims, listed, same, surely, term


def _is_array(item: object) -> bool:
    """Tell whether an item of a subscript is an array of indices or a mask."""
    if isinstance(item, (Node, list, tuple, range, bool, np.bool_)):
        return True
    return elements.is_real_array(item) and not isinstance(item, np.generic)


def is_basic(key: Any) -> bool:
    """Tell whether a subscript may give a view."""
    items = key if isinstance(key, tuple) else (key,)
    return not any(_is_array(item) and getattr(item, "shape", None) != () for item in items)


def table(item: Any) -> Node:
    """Return an array of indices as a node."""
    if not isinstance(item, Node):
        item = elements.constant(_indices(item).astype(np.int64, casting="same_kind"))
    if item.type is not None and not elements.is_integer(elements.number_type(item)):
        raise IndexError(f"indices must be integers, not {item.type}")
    return item  # type: ignore[no-any-return]


def _indices(item: Any) -> Any:
    array = np.asarray(item)
    if array.dtype == object:
        raise Unsupported("a list of indices must hold only numbers")
    return array if array.size or elements.is_real_array(item) else array.astype(np.int64)


def _expand(x: Node, key: Any) -> list[Any]:
    """Return a subscript with an item for each axis of x, and None for each new axis.

    A mask becomes the indices of its true elements. An ellipsis stays, after the slices that it
    stands for, since even an empty one separates arrays of indices.
    """
    items: list[Any] = []
    masks: list[tuple[Any, int]] = []
    for item in key if isinstance(key, tuple) else (key,):
        if isinstance(item, Node):
            if item.type == "bool":
                raise Unsupported("the shape of what a mask selects depends on its data; use where")
            items.append(item)
        elif not _is_array(item):
            items.append(item if item is None or item is ... or isinstance(item, slice) else dim(item))
        elif (array := _indices(item)).dtype != bool:
            items.append(array)
        elif array.ndim:
            positions = array.nonzero()
            masks += zip(positions, array.shape, strict=True)
            items += positions
        else:
            raise Unsupported("True and False are not followed as subscripts")

    ellipses = [k for k, item in enumerate(items) if item is ...]
    spare = x.rank - sum(item is not None and item is not ... for item in items)
    if spare < 0 or len(ellipses) > 1:
        raise IndexError(f"too many subscripts for a tensor of rank {x.rank}")
    place = ellipses[0] if ellipses else len(items)
    items[place:place] = [slice(None)] * spare

    by_axis = [item for item in items if item is not None and item is not ...]
    for positions, length in masks:
        size = next(size for item, size in zip(by_axis, x.shape, strict=True) if item is positions)
        if size != length:
            raise IndexError(f"a mask of length {length} does not fit an axis of size {size}")
    return items


def read(x: Node, key: Any, *, integers_are_arrays: bool) -> Node:
    """Return x[key].

    Arrays of indices are broadcast together. Their axes stand where the arrays did if those are
    adjacent, and else come first. NumPy counts integers among the arrays for this; PyTorch does not.
    """
    items = _expand(x, key)
    if not integers_are_arrays:
        items = [item for item in items if item is not ...]

    # Apply the basic items from left to right, and note where the arrays are.
    axis = 0
    arrays: dict[int, Any] = {}
    runs = 0  # of adjacent arrays
    run_start = 0
    in_run = False
    for item in items:
        is_integer = isinstance(item, (int, Size))
        if _is_array(item) or is_integer and integers_are_arrays:
            if not in_run:
                runs += 1
                run_start = axis
            in_run = True
        elif not is_integer:
            in_run = False

        if is_integer:
            x = movement.select(x, axis, item)
            continue
        if item is None:
            x = movement.insert_axes(x, axis)
        elif isinstance(item, slice):
            x = movement.cut(x, axis, item)
        elif item is not ...:
            arrays[axis] = item
        axis += item is not ...
    return _gather(x, arrays, run_start if runs == 1 else 0) if arrays else x


def _is_never_negative(item: Any) -> bool:
    if not isinstance(item, Node):
        return bool((item >= 0).all())
    return item.type is not None and elements.kind(elements.number_type(item)) == "unsigned"


def _gather(x: Node, arrays: dict[int, Any], place: int) -> Node:
    """Index some axes by arrays, in which a negative index counts from the end. Their axes go at `place`."""
    if list(arrays) == [place] and _is_never_negative(arrays[place]):
        return take(x, place, table(arrays[place]))

    tables = movement.broadcast_together([table(item) for item in arrays.values()])
    rank = tables[0].rank
    if rank == 0:
        tables = [movement.reshape(indices, [1]) for indices in tables]
    entries, tables = _entries(tables)
    others = [size for axis, size in enumerate(x.shape) if axis not in arrays]

    def source(index: list[str]) -> list[str]:
        at = listed(index[place : place + rank]) or "0"
        rest = iter(index[:place] + index[place + rank :])
        looked_up = {}
        for entry_at, (axis, item) in zip(entries, arrays.items(), strict=True):
            entry = entry_at(at)
            looked_up[axis] = entry if _is_never_negative(item) else _from_either_end(entry, x.shape[axis])
        return [looked_up.get(axis) or next(rest) for axis in range(x.rank)]

    return movement.pull(x, [*others[:place], *tables[0].shape[:rank], *others[place:]], source, *tables)


def _entries(arrays: Sequence[Node]) -> tuple[list[Callable[[str], str]], list[Node]]:
    """Return what writes each array's element at an index, for a pull, and the tables that those texts read.

    The prover follows arithmetic in an index, but not in a table's elements. So in a program that is
    for proofs, `(np.arange(n) + 1) % n` becomes `(t[i] + 1) % n`, where t is the arange alone.
    """
    trace = current()
    tables: list[Node] = []

    def entry(node: Node, later: Sequence[Callable[[Node], Node]]) -> Callable[[str], str]:
        """`later` has the movements that lead from the node to the whole array."""
        if node in trace.formulas:
            expression, operands = trace.formulas[node]
            later = [lambda operand: movement.broadcast(operand, node.shape), *later]
            parts = [entry(each, later) if isinstance(each, Node) else each for each in operands]
            return lambda at: f"({expression.format(*(part if isinstance(part, str) else part(at) for part in parts))})"
        if _PLAIN_MOVEMENT.fullmatch(node.text):
            return entry(node.operands[0], [lambda moved: trace.add(node.text, [moved], node.type, node.shape), *later])
        tables.append(functools.reduce(lambda moved, move: move(moved), later, node))
        number = len(tables)
        return lambda at: f"{{{number}}}[{at}]"

    return [entry(array, []) for array in arrays], tables


_PLAIN_MOVEMENT = re.compile(r"\{0\} \|> (permute|reshape|broadcast|flip|roll|slice|window|rearrange|repeat)\([^|]*\)")


def _from_either_end(entry: str, size: Dim) -> str:
    return f"where({entry} < 0, {entry} + {term(size)}, {entry})"


def take(x: Node, axis: int, indices: Node) -> Node:
    """Replace an axis by those of indices, none of which may be negative."""
    if not current().formulas or indices.rank == 0:
        return step(x, f"take({axis}, {{1}})", indices)
    (entry_at,), tables = _entries([indices])
    end = axis + indices.rank
    shape = movement.replaced(x, axis, *indices.shape)
    return movement.pull(x, shape, lambda i: [*i[:axis], entry_at(listed(i[axis:end])), *i[end:]], *tables)


def repeat_by(x: Node, axis: int, repeats: Any) -> Node:
    """Repeat the elements along an axis, all alike or each by a count of its own."""
    if isinstance(repeats, Node):
        raise Unsupported("the shape of the result depends on the data")
    counts = dims(repeats)
    if len(counts) == 1:
        return movement.repeat_each(x, counts[0], axis)
    if x.shape[axis] != len(counts):
        raise ValueError(f"there are {len(counts)} counts for an axis of size {x.shape[axis]}")
    return take(x, axis, table(np.repeat(np.arange(len(counts)), [operator.index(count) for count in counts])))


def take_along(x: Node, indices: Node, axis: int, *, from_either_end: bool) -> Node:
    """Return the tensor of the indices' shape whose coordinate on one axis they give."""
    if indices.rank != x.rank:
        raise ValueError(f"the indices have rank {indices.rank}, but the tensor has {x.rank}")

    (entry_at,), tables = _entries([indices])

    def source(index: list[str]) -> list[str]:
        entry = entry_at(listed(index))
        return [*index[:axis], _from_either_end(entry, x.shape[axis]) if from_either_end else entry, *index[axis + 1 :]]

    return movement.pull(x, indices.shape, source, *tables)


def broadcast_beside(x: Node, indices: Node, axis: int) -> tuple[Node, Node]:
    """Broadcast two tensors together on all axes but one."""
    shape = list(movement.common_shape([movement.replaced(part, axis, 1) for part in (x, indices)]))
    wide, wide_indices = (
        movement.broadcast(part, [*shape[:axis], part.shape[axis], *shape[axis + 1 :]]) for part in (x, indices)
    )
    return wide, wide_indices


def assign(x: Node, key: Any, value: Node) -> Node:
    """Return what x is after x[key] = value, where value has x's type."""
    if isinstance(key, Node) and key.type == "bool" and value.rank == 0:
        mask = movement.insert_axes(key, range(key.rank, x.rank))
        if not all(a == b for a, b in zip(key.shape, x.shape, strict=False)):
            raise IndexError(f"a mask of shape {key.shape} does not fit {x.shape}")
        return elements.where(mask, value, x, x.type)
    items = _expand(x, key)
    if any(map(_is_array, items)):
        raise Unsupported("a program cannot assign through arrays of indices; read through the inverse ones")

    # Give the value the shape of what it replaces, with all of x's axes.
    target = read(x, key, integers_are_arrays=True)
    value = movement.broadcast(movement.remove_axes(value, range(value.rank - target.rank)), target.shape)
    items = [item for item in items if item is not ...]
    sizes = iter(target.shape)
    shape = [1 if isinstance(item, (int, Size)) else next(sizes) for item in items]
    value = movement.reshape(value, [size for size, item in zip(shape, items, strict=True) if item is not None])
    return _overlay(x, [_as_slice(item) for item in items if item is not None], value, 0)


def _as_slice(item: Dim | slice) -> slice:
    if isinstance(item, slice):
        return item
    return slice(item, None) if item == -1 else slice(item, item + 1)


def _overlay(x: Node, parts: Sequence[slice], value: Node, axis: int) -> Node:
    """Put value where the slices of the axes from `axis` on select."""
    if axis == x.rank:
        return value
    size = x.shape[axis]
    backwards, start, stop, stride = movement.interval(parts[axis], size)
    inner = _overlay(movement.cut(x, axis, parts[axis]), parts, value, axis + 1)
    if same(inner.shape[axis], 0):
        return x
    if backwards:
        x = movement.flip(x, axis)

    if same(stride, 1):
        pieces = [movement.narrow(x, axis, 0, start), inner, movement.narrow(x, axis, start + inner.shape[axis], size)]
        result = movement.join("concat", [piece for piece in pieces if not surely(piece.shape[axis] == 0)], axis)
    else:
        # The new elements follow the old along the axis, and each position reads one or the other.
        def source(index: list[str]) -> list[str]:
            i = index[axis]
            steps = f"({i} - {term(start)})"
            is_new = f"{i} >= {start} and {i} < {stop} and {steps} % {term(stride)} == 0"
            return [
                *index[:axis],
                f"where({is_new}, {term(size)} + {steps} // {term(stride)}, {i})",
                *index[axis + 1 :],
            ]

        result = movement.pull(movement.join("concat", [x, inner], axis), x.shape, source)
    return movement.flip(result, axis) if backwards else result
