"""The functions of torch.nn.functional that only move."""

from __future__ import annotations

from typing import Any

from . import indexing, movement
from .dialect import TORCH, Sharing
from .graph import Node, Unsupported, step
from .sizes import Dim, dim, dims, larger, product, surely
from .torch_types import node, operand, value_of

define = TORCH.define

_PAD_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@define("pad")
def pad(x: Node, pad: Any, mode: str = "constant", value: Any = None) -> Node:
    widths = dims(pad)
    if len(widths) % 2 or len(widths) > 2 * x.rank:
        raise ValueError(f"it needs two widths for each of at most {x.rank} axes")
    how = f'mode="{_PAD_MODES[mode]}"' if mode != "constant" else "value=0"
    if mode == "constant" and value is not None:
        value = value_of(value)
        how = f"value={operand(float(value) if isinstance(value, int) and x.type else value, x.type)}"

    # The widths start at the last axis. A negative one crops.
    for k in range(len(widths) // 2):
        axis = x.rank - 1 - k
        before, after = widths[2 * k : 2 * k + 2]
        if mode != "constant" and (before < 0 or after < 0):
            raise Unsupported(f"a negative width is followed only in the constant mode, not in {mode!r}")
        if mode in ("reflect", "circular"):
            x = _at_least(x, axis, larger(before, after) + (mode == "reflect"))
        if isinstance(before, int) and isinstance(after, int) and min(before, after) >= 0:
            x = movement.pad(x, axis, before, after, how)
            continue
        x = movement.narrow(x, axis, larger(-before, 0), x.shape[axis] - larger(-after, 0))
        x = movement.pad(x, axis, larger(before, 0), larger(after, 0), how)
    return x


def _at_least(x: Node, axis: int, size: Dim) -> Node:
    """Return x, for the sizes at which an axis is that long. Unlike NumPy, PyTorch pads no further than once round."""
    if surely(x.shape[axis] >= size):
        return x
    halves = [movement.narrow(x, axis, 0, size), movement.narrow(x, axis, size, x.shape[axis])]
    return movement.reshape(movement.join("concat", halves, axis), x.shape)


@define("pixel_shuffle")
def pixel_shuffle(x: Node, upscale_factor: Any) -> Node:
    r = dim(upscale_factor)
    return step(x, f'rearrange("... (c p q) h w -> ... c (h p) (w q)", p={r}, q={r})')


@define("pixel_unshuffle")
def pixel_unshuffle(x: Node, downscale_factor: Any) -> Node:
    r = dim(downscale_factor)
    return step(x, f'rearrange("... c (h p) (w q) -> ... (c p q) h w", p={r}, q={r})')


@define("channel_shuffle")
def channel_shuffle(x: Node, groups: Any) -> Node:
    return step(x, f'rearrange("b (g c) ... -> b (c g) ...", g={dim(groups)})')


def _each(value: Any, count: int) -> list[Dim]:
    """Return an argument that is one number for all axes, or one for each."""
    listed = dims(value)
    return listed * count if len(listed) == 1 else listed


@define("unfold")
def unfold(x: Node, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1) -> Node:
    if x.rank not in (3, 4):
        raise ValueError(f"it needs 3 or 4 axes, not {x.rank}")
    *batch, channels, _, _ = x.shape
    settings = [_each(setting, 2) for setting in (kernel_size, dilation, padding, stride)]
    for axis, length, gap, margin, pace in zip((x.rank - 2, x.rank - 1), *settings, strict=True):
        x = movement.window(movement.pad(x, axis, margin, margin, "value=0"), axis, gap * (length - 1) + 1, pace)
        x = movement.narrow(x, x.rank - 1, 0, x.shape[-1], gap)
    rows, columns, *kernel = x.shape[-4:]
    x = movement.move_axes(x, [-2, -1], [-4, -3])
    return movement.reshape(x, [*batch, product([channels, *kernel]), product([rows, columns])])


@define("interpolate")
def interpolate(x: Node, size: Any = None, scale_factor: Any = None, mode: str = "nearest", **others: Any) -> Node:
    factors = list(scale_factor) if isinstance(scale_factor, (list, tuple)) else [scale_factor] * (x.rank - 2)
    # PyTorch finds the source by multiplying with a float, which is exact only for these.
    is_exact = all(factor in (1, 2, 4, 8, 16, 32, 64) for factor in factors)
    if mode not in ("nearest", "nearest-exact") or size is not None or not is_exact or any(others.values()):
        raise Unsupported("only the mode 'nearest' is followed, with a scale_factor that is a power of two")
    for axis, factor in zip(range(2, x.rank), factors, strict=True):
        x = movement.repeat_each(x, int(factor), axis)
    return x


@define("embedding")
def embedding(x: Any, weight: Any, padding_idx: Any = None, max_norm: Any = None, **_: Any) -> Node:
    if max_norm is not None:
        raise Unsupported("with max_norm it changes the weights")
    return indexing.take(node(weight), 0, indexing.table(x))


@define("dropout", Sharing.VIEW)
def dropout(x: Node, p: float = 0.5, training: bool = True) -> Node:
    if training and p > 0:
        raise Unsupported("programs have no random numbers")
    return x
