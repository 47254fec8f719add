"""The kinds of array: how to read one where it lies, and how to make a new one.

No library but NumPy is imported here. An array of another can only exist once its user has imported it.
"""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _memory

# A layout is the tuple (kind, dtype, shape, strides), in the kind's own terms. It is all that a plan
# depends on, and is quick to make and to hash.
Layout = tuple["Kind", Any, tuple[int, ...], tuple[int, ...]]

_DLPACK_HOST_DEVICES = (1, 3, 11)  # the processor's own memory, and what CUDA and ROCm have pinned in it


class Traceable:
    """The base of the tracer's stand-ins, which have no memory to read."""


def type_name(dtype: np.dtype[Any]) -> str:
    """Return the name by which the Go library knows a NumPy type."""
    if dtype.kind in "biufc" or dtype.type.__module__ == "ml_dtypes":
        return dtype.name if dtype.isnative else ">" + dtype.name
    return str(dtype)


def numpy_type(name: str) -> np.dtype[Any]:
    """Undo `type_name`, for a number."""
    scalar: Any = name.removeprefix(">")
    if not hasattr(np, scalar):
        try:
            import ml_dtypes
        except ImportError:
            raise TypeError(f"a NumPy array of {scalar} needs the package ml_dtypes") from None
        scalar = getattr(ml_dtypes, scalar)
    dtype: np.dtype[Any] = np.dtype(scalar)
    return dtype.newbyteorder(">") if name.startswith(">") else dtype


class Kind:
    """NumPy's arrays, and the base of the other kinds."""

    library = "numpy"
    finish: Callable[[Any], Any] | None = None
    """Turns an allocated array into the result, where the two differ."""

    def open(self, array: Any) -> tuple[Layout, object]:
        """Return an array's layout, and an object that gives the bridge its address."""
        return (self, array.dtype, array.shape, array.strides), array

    def type_name(self, dtype: Any) -> str:
        """Return NumPy's name for a number, after ">" if it is big-endian, or other text for an opaque type."""
        if dtype.hasobject:
            raise TypeError(f"tlc moves elements as bytes, so it cannot take an array of {dtype}, which holds objects")
        return type_name(dtype)

    def element_strides(self, layout: Layout) -> tuple[int, ...] | None:
        """Return the strides in elements, or None if they are not whole, as in one field of packed records."""
        _, dtype, shape, strides = layout
        itemsize = dtype.itemsize or 1
        if any(stride % itemsize for size, stride in zip(shape, strides, strict=True) if size > 1):
            return None
        return tuple(stride // itemsize for stride in strides)

    def dtype(self, name: str) -> Any:
        """Return this library's type for the name of a number."""
        return numpy_type(name)

    def allocator(self, shape: tuple[int, ...], dtype: Any, size: int) -> Callable[[], Any]:
        """Return what makes an array of `size` bytes for the bridge to write a result into."""
        if size < _memory.LARGE:
            return functools.partial(np.empty, shape, dtype)
        return lambda: np.ndarray(shape, dtype, _memory.allocate(size))

    def writable(self, array: Any) -> NDArray[Any]:
        """Return the memory of an array that is given as `out`."""
        view: NDArray[Any] = self.view(self.open(array)[1])
        if not view.flags.writeable:
            raise ValueError("out is read-only")
        return view

    def view(self, opened: Any) -> NDArray[Any]:
        """Return a NumPy array that shares the memory of what `open` gave."""
        return np.asarray(opened)

    def note_written(self, array: Any) -> None:
        """Tell the library that an array of its own has been written to."""

    def stack(self, arrays: list[Any]) -> Any:
        """Stack arrays by the library's own rules."""
        return np.stack([_as_numpy(array) for array in arrays])


class _Foreign(Kind):
    """Whatever NumPy can view with no copy. Results are NumPy's."""

    def open(self, array: Any) -> tuple[Layout, object]:
        return super().open(_as_numpy(array))


class _Jax(Kind):
    library = "jax"

    def __init__(self) -> None:
        self.jax = sys.modules["jax"]
        self.finish = self._adopt

    def open(self, array: Any) -> tuple[Layout, object]:
        if isinstance(array, self.jax.core.Tracer):
            raise TypeError("tlc runs at once, so it cannot be called under jax.jit, jax.grad or jax.vmap")
        for device in array.devices():
            if device.platform != "cpu":
                raise TypeError(f"tlc works in host memory, but the array is on the device {device}")
        return super().open(np.asarray(array))

    def allocator(self, shape: tuple[int, ...], dtype: Any, size: int) -> Callable[[], Any]:
        def allocate() -> Any:
            narrowed = self.jax.dtypes.canonicalize_dtype(dtype)
            if narrowed != dtype:
                raise TypeError(f"JAX would narrow a result of {dtype} to {narrowed}; set jax_enable_x64, or cast it")
            # JAX adopts memory without a copy only if it is aligned.
            return np.ndarray(shape, dtype, _memory.allocate(size))

        return allocate

    def _adopt(self, written: Any) -> Any:
        with self.jax.default_device(self.jax.devices("cpu")[0]):
            return self.jax.device_put(written, may_alias=True)

    def writable(self, array: Any) -> NDArray[Any]:
        raise TypeError("out cannot be a JAX array, since those never change")

    def stack(self, arrays: list[Any]) -> Any:
        return self.jax.numpy.stack(arrays)


class _Torch(Kind):
    library = "torch"

    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def open(self, array: Any) -> tuple[Layout, object]:
        if not array.is_cpu:
            raise TypeError(f"tlc works in host memory, but the tensor is on the device {array.device}")
        if array.requires_grad and self.torch.is_grad_enabled():
            raise TypeError("the tensor requires gradients, which tlc does not track; use detach() or torch.no_grad()")
        # These two are flags beside the data, which is stored without them.
        if array.is_conj() or array.is_neg():
            array = array.resolve_conj().resolve_neg()
        try:
            layout = (self, array.dtype, array.shape, array.stride())
            # A storage may have been shrunk or freed under its tensors.
            room = array.untyped_storage().nbytes()
            if not array.data_ptr() and array.numel():
                room = 0
        except (RuntimeError, NotImplementedError) as cause:
            raise TypeError(f"tlc needs a dense tensor that has memory of its own: {cause}") from None
        if room < array.nbytes + array.storage_offset() * array.itemsize or not array.is_contiguous():
            self._check_room(array, room)
        return layout, array

    @staticmethod
    def _check_room(array: Any, room: int) -> None:
        last = array.storage_offset()
        for size, stride in zip(array.shape, array.stride(), strict=True):
            last += (size - 1) * stride
        if (last + 1) * array.itemsize > room and array.numel():
            raise TypeError("the tensor does not lie within its storage, which may have been freed")

    def type_name(self, dtype: Any) -> str:
        name = str(dtype).removeprefix("torch.")
        if name.startswith(("qint", "quint")):
            raise TypeError(f"a tensor of {dtype} means nothing without its scales; use dequantize() or int_repr()")
        return name

    def element_strides(self, layout: Layout) -> tuple[int, ...]:
        return layout[3]

    def dtype(self, name: str) -> Any:
        dtype = getattr(self.torch, name, None)
        if not isinstance(dtype, self.torch.dtype):
            raise TypeError(f"the result has the type {name}, which PyTorch lacks")
        return dtype

    def allocator(self, shape: tuple[int, ...], dtype: Any, size: int) -> Callable[[], Any]:
        torch = self.torch
        if size < _memory.LARGE:
            # This takes a third of the time of torch.empty. The model has one element, and no order of axes.
            model = torch.empty((), dtype=dtype, device="cpu").expand(shape)
            return functools.partial(torch.empty_like, model)

        def allocate() -> Any:
            storage = torch.from_numpy(_memory.allocate(size)).untyped_storage()
            return torch.empty(0, dtype=dtype, device="cpu").set_(storage, 0, shape)

        return allocate

    def writable(self, array: Any) -> NDArray[Any]:
        if self.open(array)[1] is not array:
            raise ValueError("out is a lazily conjugated or negated view")
        return self.view(array)

    def view(self, opened: Any) -> NDArray[Any]:
        # Tensor.numpy() lacks types, and would forbid the tensor to be resized ever after.
        return np.asarray(_TensorInterface(opened))

    def note_written(self, array: Any) -> None:
        self.torch.autograd.graph.increment_version(array)

    def stack(self, arrays: list[Any]) -> Any:
        for array in arrays:
            self.open(array)
        return self.torch.stack(arrays)


class _TensorInterface:
    """Shows NumPy the memory of a PyTorch tensor, as opaque elements."""

    def __init__(self, tensor: Any) -> None:
        self.tensor = tensor
        self.__array_interface__ = {
            "version": 3,
            "typestr": f"|V{tensor.itemsize}",
            "shape": tuple(tensor.shape),
            "strides": tuple(stride * tensor.itemsize for stride in tensor.stride()),
            "data": (tensor.data_ptr(), False) if math.prod(tensor.shape) else bytearray(),
        }


def _as_numpy(array: Any) -> NDArray[Any]:
    if isinstance(array, Traceable):
        from ._trace.graph import current

        current().fail("cannot trace a call of a compiled program; use tlc.run, rearrange or repeat")
    if isinstance(array, np.ndarray) and type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        raise TypeError("tlc cannot take a masked array, whose mask it would lose; use filled()")
    if hasattr(array, "__array_interface__") or hasattr(array, "__array_struct__"):
        return np.asarray(array)
    if hasattr(array, "__dlpack__"):
        device, _ = array.__dlpack_device__()
        if device not in _DLPACK_HOST_DEVICES:
            raise TypeError(f"tlc works in host memory, but the {type(array).__name__} is on another device")
        return np.from_dlpack(array)
    try:
        return np.asarray(memoryview(array))
    except TypeError:
        raise TypeError(
            f"expected an array in host memory (with the buffer protocol, the array interface or DLPack),"
            f" but got {type(array).__name__}"
        ) from None


NUMPY = Kind()


class _KindsByClass(dict[type, Kind | None]):
    """The kind of each class of array, and None for a class that is no array."""

    def __missing__(self, cls: type) -> Kind | None:
        torch = sys.modules.get("torch")
        jax = sys.modules.get("jax")
        kind: Kind | None = None
        if issubclass(cls, Traceable):
            pass
        elif torch and issubclass(cls, torch.Tensor):
            kind = _Torch() if cls is torch.Tensor else self[torch.Tensor]
        elif jax and issubclass(cls, (jax.Array, jax.core.Tracer)):
            kind = _Jax() if cls is jax.Array else self[jax.Array]
        elif any(hasattr(cls, name) for name in ("__array_interface__", "__array_struct__", "__dlpack__")):
            kind = FOREIGN
        self[cls] = kind
        return kind


FOREIGN = _Foreign()
KINDS = _KindsByClass({np.ndarray: NUMPY})


def kind_of(array: object) -> Kind:
    """Return the kind that opens an array, or that says why it is none."""
    return KINDS[type(array)] or FOREIGN
