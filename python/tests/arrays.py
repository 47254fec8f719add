"""Random arrays of every layout, and comparison by bits."""

import ml_dtypes
import numpy as np
import torch

INTEGERS = ["int8", "int16", "int32", "int64", "uint8"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
SPECIAL_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -2.5, np.inf, -np.inf, np.nan, 1e-40, 1e-7, 300.0, 70000.0, 3e9]


def dtype(name):
    return np.dtype(getattr(ml_dtypes, name, name))


def values(random, shape, name):
    """Return numbers of a type, with the awkward ones among them."""
    if name == "bool":
        return np.asarray(random.random(shape) < 0.5)
    if "int" in name:
        limits = np.iinfo(name)
        wide = random.integers(limits.min, limits.max, shape, name, endpoint=True)
        return np.where(random.random(shape) < 0.3, wide, random.integers(-9, 10, shape).astype(name))
    plain = random.normal(size=shape) * 10.0 ** random.integers(-2, 3, shape)
    mixed = np.where(random.random(shape) < 0.2, random.choice(SPECIAL_FLOATS, shape), plain)
    if "complex" in name:
        mixed = mixed + 1j * random.normal(size=shape)
    with np.errstate(all="ignore"):
        return np.asarray(mixed).astype(dtype(name))


def strided(random, shape, name, backwards=True):
    """Return a view with permuted, stepped, reversed and repeated axes."""
    order = random.permutation(len(shape))
    steps = random.choice([1, 1, 2, 3, -1, -2] if backwards else [1, 1, 2, 3], len(shape))
    stored = [1 if size and random.random() < 0.1 else size for size in shape]
    base = values(random, [stored[axis] * abs(steps[axis]) for axis in order], name).transpose(np.argsort(order))
    return np.broadcast_to(base[(*(slice(None, None, step) for step in steps), ...)], shape)


def to_torch(array):
    """Return a tensor with the same values and strides."""
    strides = [stride // array.itemsize for stride in array.strides]
    span = 1 + sum((size - 1) * stride for size, stride in zip(array.shape, strides)) if array.size else 0
    flat = np.lib.stride_tricks.as_strided(array, [span], [array.itemsize]).copy()
    storage = torch.tensor(flat.view(np.uint8)) if span else torch.zeros(16, dtype=torch.uint8)
    return storage.view(getattr(torch, array.dtype.name)).as_strided(array.shape, strides)


def to_numpy(array):
    if not isinstance(array, torch.Tensor):
        return np.asarray(array)
    flat = torch.empty(array.numel() + 1, dtype=array.dtype)
    flat[1:] = array.resolve_conj().resolve_neg().reshape(-1)
    return flat.view(torch.uint8).numpy().view(dtype(str(array.dtype).removeprefix("torch.")))[1:].reshape(array.shape)


def assert_same(got, want):
    """Compare kinds, types, shapes and bits. All NaNs count as alike."""
    if isinstance(want, (tuple, list)):
        assert type(got) is type(want) and len(got) == len(want)
        for pair in zip(got, want):
            assert_same(*pair)
        return
    assert isinstance(got, torch.Tensor) == isinstance(want, torch.Tensor)
    got, want = to_numpy(got), to_numpy(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if got.tobytes() != want.tobytes():
        bits = f"V{got.itemsize}"
        with np.errstate(all="ignore"):
            differ = (got.view(bits) != want.view(bits)) & ~(np.isnan(got) & np.isnan(want))
        assert not differ.any(), f"{got[differ][:5]} != {want[differ][:5]} at {np.argwhere(differ)[:5].tolist()}"
