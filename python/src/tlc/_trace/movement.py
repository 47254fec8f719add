"""Movement of nodes, in the terms that NumPy and PyTorch share."""

from __future__ import annotations

import itertools
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from .graph import Node, Unsupported, current, step
from .sizes import Dim, dim, dims, larger, listed, product, same, smaller, surely, term


def axis_of(axis: Any, rank: int) -> int:
    """Return an axis counted from the front."""
    number = operator.index(axis)
    if not -rank <= number < rank:
        raise IndexError(f"axis {number} is out of range for rank {rank}")
    return number % rank


def axes_of(axes: Any, rank: int) -> list[int]:
    """Return one axis or several different ones, counted from the front."""
    numbers = [axis_of(axis, rank) for axis in dims(axes)]
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"an axis is repeated in {axes}")
    return numbers


def replaced(x: Node, axis: int, *sizes: Dim) -> list[Dim]:
    """Return x's shape with one axis replaced by others."""
    return [*x.shape[:axis], *sizes, *x.shape[axis + 1 :]]


def has_shape(x: Node, shape: Sequence[Dim]) -> bool:
    """Tell whether x's shape is written just so."""
    return x.rank == len(shape) and all(map(same, x.shape, shape))


# Orders and shapes.


def permute(x: Node, axes: Any) -> Node:
    order = axes_of(axes, x.rank)
    if len(order) != x.rank:
        raise ValueError(f"{order} does not list every axis of a tensor of rank {x.rank}")
    return x if order == sorted(order) else step(x, f"permute({listed(order)})")


def reverse_axes(x: Node) -> Node:
    return permute(x, range(x.rank)[::-1])


def swap_axes(x: Node, a: Any, b: Any) -> Node:
    a = axis_of(a, x.rank)
    b = axis_of(b, x.rank)
    return permute(x, [{a: b, b: a}.get(axis, axis) for axis in range(x.rank)])


def move_axes(x: Node, source: Any, destination: Any) -> Node:
    moved = dict(zip(axes_of(destination, x.rank), axes_of(source, x.rank), strict=True))
    others = (axis for axis in range(x.rank) if axis not in moved.values())
    return permute(x, [moved[place] if place in moved else next(others) for place in range(x.rank)])


def einsum(subscripts: str, *operands: Node) -> Node:
    """Follow an einsum that only reorders the axes of one operand."""
    if len(operands) != 1 or "->" not in subscripts:
        raise Unsupported('only an einsum that reorders one operand, with "->", is followed')
    pattern = " ".join(re.findall(r"\.\.\.|->|[A-Za-z]", subscripts))
    return step(operands[0], f'rearrange("{pattern}")')


def reshape(x: Node, shape: Sequence[Dim]) -> Node:
    return x if has_shape(x, shape) else step(x, f"reshape({listed(shape)})")


def flatten(x: Node) -> Node:
    return reshape(x, [product(x.shape)])


def unflatten(x: Node, axis: int, sizes: Sequence[Dim]) -> Node:
    """Split an axis into several, of which one may be -1."""
    names = [f"a{k}" for k in range(len(sizes))]
    given = "".join(f", {name}={size}" for name, size in zip(names, sizes, strict=True) if not same(size, -1))
    before = "".join(f"b{k} " for k in range(axis))
    parts = " ".join(names)
    return step(x, f'rearrange("{before}({parts}) ... -> {before}{parts} ..."{given})')


def along(x: Node, axis: Any) -> tuple[Node, int]:
    """Return x and an axis, or for None the flattened x and its only axis."""
    return (flatten(x), 0) if axis is None else (x, axis_of(axis, x.rank))


def insert_axes(x: Node, axes: Any) -> Node:
    """Add axes of size 1, whose places are those in the result."""
    rank = x.rank + len(dims(axes))
    added = axes_of(axes, rank)
    sizes = iter(x.shape)
    return reshape(x, [1 if axis in added else next(sizes) for axis in range(rank)])


def remove_axes(x: Node, axes: Sequence[int]) -> Node:
    """Drop axes, which must have size 1."""
    for axis in axes:
        if isinstance(x.shape[axis], int) and x.shape[axis] != 1:
            raise ValueError(f"axis {axis} has size {x.shape[axis]}, not 1")
    return reshape(x, [size for axis, size in enumerate(x.shape) if axis not in axes])


def with_rank(x: Node, rank: int) -> Node:
    """Put axes of size 1 in front, until the rank is reached."""
    return insert_axes(x, range(rank - x.rank))


def with_depth(x: Node) -> Node:
    """Do what atleast_3d does."""
    return insert_axes(x, {0: [0, 1, 2], 1: [0, 2], 2: [2]}.get(x.rank, []))


def broadcast(x: Node, shape: Sequence[Dim]) -> Node:
    return x if has_shape(x, shape) else step(x, f"broadcast({listed(shape)})")


def common_shape(shapes: Sequence[Sequence[Dim]]) -> Sequence[Dim]:
    """Return the shape that several broadcast to."""
    trace = current()
    masks = [Node("", (), "bool", tuple(shape)) for shape in shapes]
    names = [trace.local(f"v{k}") for k in range(len(masks))]
    operands = listed(f"{name}: {{{k}}}" for k, name in enumerate(names))
    return trace.infer(f"zip({operands} -> {names[0]})", masks)[1]


def broadcast_together(parts: Sequence[Node]) -> list[Node]:
    shape = common_shape([part.shape for part in parts])
    return [broadcast(part, shape) for part in parts]


# Turns and shifts.


def flip(x: Node, axes: Any) -> Node:
    flipped = sorted(axes_of(axes, x.rank))
    return step(x, f"flip({listed(flipped)})") if flipped else x


def roll(x: Node, shifts: Sequence[Dim], axes: Sequence[Dim] | None) -> Node:
    """Shift along each axis, or with None along the flattened tensor."""
    if axes is None:
        return reshape(roll(flatten(x), shifts, [0] * len(shifts)), x.shape)
    for shift, axis in zip(shifts, axes, strict=True):
        x = step(x, f"roll({axis_of(axis, x.rank)}, {shift})")
    return x


def shift_halves(x: Node, axes: Any, sign: int) -> Node:
    """Do what fftshift does, or with a sign of -1 undo it. None stands for all axes."""
    axes = range(x.rank) if axes is None else dims(axes)
    return roll(x, [sign * (x.shape[axis_of(axis, x.rank)] // 2) for axis in axes], axes)


def rotate(x: Node, turns: Any, axes: Any) -> Node:
    """Do what rot90 does."""
    first, second = axes_of(axes, x.rank)
    match operator.index(turns) % 4:
        case 1:
            return swap_axes(flip(x, second), first, second)
        case 2:
            return flip(x, [first, second])
        case 3:
            return swap_axes(flip(x, first), first, second)
    return x


# Repetition.


def repeat_each(x: Node, count: Dim, axis: int) -> Node:
    """Repeat each element along an axis."""
    size = x.shape[axis]
    spread = broadcast(insert_axes(x, axis + 1), replaced(x, axis, size, count))
    return reshape(spread, replaced(x, axis, product([size, count])))


def tile(x: Node, counts: Sequence[Dim]) -> Node:
    """Repeat the whole tensor. The shorter of its shape and the counts gets leading ones."""
    x = with_rank(x, len(counts))
    pairs = list(zip([1] * (x.rank - len(counts)) + list(counts), x.shape, strict=True))
    spread = broadcast(insert_axes(x, range(0, 2 * x.rank, 2)), list(itertools.chain(*pairs)))
    return reshape(spread, [product(pair) for pair in pairs])


def pad(x: Node, axis: int, before: Dim, after: Dim, how: str) -> Node:
    """Pad an axis. `how` is the step's last argument, such as 'value=0'."""
    if same(before, 0) and same(after, 0):
        return x
    return step(x, f"pad({axis}, {before}, {after}, {how})")


def window(x: Node, axis: int, size: Dim, stride: Dim = 1) -> Node:
    return step(x, f"window({axis}, {size}, step={stride})")


# Cutting and joining.


def _subscript(x: Node, axis: int, text: str) -> Node:
    return step(x, f"slice({':, ' * axis}{text})")


def select(x: Node, axis: int, position: Dim) -> Node:
    """Take one position of an axis, which goes. A negative one counts from the end."""
    return _subscript(x, axis, str(position))


def narrow(x: Node, axis: int, start: Dim, stop: Dim, stride: Dim = 1) -> Node:
    """Take a range of an axis. The bounds lie between 0 and its size."""
    if same(start, 0) and same(stop, x.shape[axis]) and same(stride, 1):
        return x
    bounds = f"{_from_the_front(start)}:{_from_the_front(stop)}"
    return _subscript(x, axis, bounds if same(stride, 1) else f"{bounds}:{stride}")


def _from_the_front(bound: Dim) -> str:
    """Write a bound so that its sign is evident. Otherwise the slice's shape has a case for each sign."""
    text = str(bound)
    return f"max({text}, 0)" if "-" in text and not isinstance(bound, int) else text


def clamped(bound: Dim, size: Dim, *, backwards: bool = False) -> Dim:
    """Return a bound of a Python slice as a distance, between 0 and size, from the end where the slice starts."""
    if surely(bound >= 0):
        position = bound
    elif surely(bound < 0):
        position = size + bound
    else:
        is_negative = smaller(larger(-bound, 0), 1)
        position = bound + size * is_negative
    if backwards:
        position = size - 1 - position
    return smaller(larger(position, 0), size)


def interval(part: slice, size: Dim) -> tuple[bool, Dim, Dim, Dim]:
    """Return whether a slice runs backwards, and its start, stop and stride once the axis is flipped if so."""
    stride: Dim = 1 if part.step is None else dim(part.step)
    if same(stride, 0):
        raise ValueError("a slice cannot have a step of 0")
    backwards = bool(stride < 0)
    start = 0 if part.start is None else clamped(dim(part.start), size, backwards=backwards)
    stop = size if part.stop is None else clamped(dim(part.stop), size, backwards=backwards)
    return backwards, start, stop, -stride if backwards else stride


def cut(x: Node, axis: int, part: slice) -> Node:
    """Apply a Python slice, whose bounds are clamped, to an axis."""
    backwards, start, stop, stride = interval(part, x.shape[axis])
    return narrow(flip(x, axis) if backwards else x, axis, start, stop, stride)


def split_at(x: Node, axis: int, points: Sequence[Dim]) -> list[Node]:
    """Cut an axis at some positions, which are the bounds of Python slices."""
    return [cut(x, axis, slice(start, stop)) for start, stop in itertools.pairwise([None, *points, None])]


def split_evenly(x: Node, axis: int, count: int) -> list[Node]:
    """Cut an axis into parts, of which the first few are one longer if need be."""
    if count < 1:
        raise ValueError(f"cannot split into {count} parts")
    length = x.shape[axis] // count
    spare = x.shape[axis] % count
    points = [k * length + smaller(spare, k) for k in range(1, count)]
    return [narrow(x, axis, start, stop) for start, stop in itertools.pairwise([0, *points, x.shape[axis]])]


def unstack(x: Node, axis: int) -> list[Node]:
    return [select(x, axis, position) for position in range(operator.index(x.shape[axis]))]


def join(verb: str, parts: Sequence[Node], axis: Any) -> Node:
    """Concatenate or stack parts of one type."""
    if not parts:
        raise ValueError("there is nothing to join")
    axis = axis_of(axis, parts[0].rank + (verb == "stack"))
    known = {part.type for part in parts} - {None}
    if len(known) > 1:
        raise Unsupported(f"the parts have different types: {listed(sorted(map(str, known)))}")
    operands = listed(f"{{{k}}}" for k in range(len(parts)))
    return current().add(f"{verb}({axis}, {operands})", parts, next(iter(known), None))


# Maps of indices.


def pull(x: Node, shape: Sequence[Dim], source: Callable[[list[str]], Sequence[str]], *tables: Node) -> Node:
    """Read x where `source` says, given the names of the result's indices."""
    if not shape:
        return reshape(pull(x, [1], lambda _: source([]), *tables), [])
    index = [current().local(f"i{axis}") for axis in range(len(shape))]
    ranges = listed(f"{name}: {size}" for name, size in zip(index, shape, strict=True))
    return step(x, f"pull({ranges} -> {listed(source(index))})", *tables)


def diagonal(x: Node, offset: Dim, first: Any, second: Any) -> Node:
    """Replace two axes by a last one that runs along a diagonal."""
    x = move_axes(x, [first, second], [-2, -1])
    row = larger(-offset, 0)
    column = larger(offset, 0)
    length = larger(smaller(x.shape[-2] - row, x.shape[-1] - column), 0)
    return pull(x, [*x.shape[:-2], length], lambda i: [*i[:-1], f"{i[-1]} + {term(row)}", f"{i[-1]} + {term(column)}"])


def diagonal_matrix(x: Node, offset: Dim) -> Node:
    """Put a vector on a diagonal of a square of zeros."""
    (length,) = x.shape
    row = larger(-offset, 0)
    side = length + abs(offset)
    padded = pad(x, 0, 0, 1, "value=0")
    return pull(padded, [side, side], lambda i: [f"where({i[1]} - {i[0]} == {offset}, {i[0]} - {term(row)}, {length})"])


def triangle(x: Node, sign: str, offset: Dim) -> Node:
    """Keep the elements whose column less their row compares so with offset, and make the others zero."""
    columns = x.shape[axis_of(-2, x.rank) + 1]
    padded = pad(x, x.rank - 1, 0, 1, "value=0")
    return pull(padded, x.shape, lambda i: [*i[:-1], f"where({i[-1]} - {i[-2]} {sign} {offset}, {i[-1]}, {columns})"])


def zeros_like(x: Node, shape: Sequence[Dim]) -> Node:
    """Return zeros of x's type, which need not be known."""
    nothing = narrow(flatten(x), 0, 0, 0)
    return broadcast(select(pad(nothing, 0, 0, 1, "value=0"), 0, 0), shape)
