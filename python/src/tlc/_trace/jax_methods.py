"""JAX computes by rules of its own. Its arrays' methods that only move mean what NumPy's do."""

from . import numpy_arrays, numpy_movement
from .dialect import JAX, NUMPY

# Importing these fills NumPy's dialect.
__all__ = ["numpy_arrays", "numpy_movement"]

for _name in ["shape", "ndim", "size", "dtype", "T", "mT"]:
    JAX.properties[_name] = NUMPY.properties[_name]
for _name in [
    "reshape",
    "ravel",
    "flatten",
    "transpose",
    "swapaxes",
    "squeeze",
    "repeat",
    "diagonal",
    "copy",
    "__getitem__",
]:
    JAX.methods[_name] = NUMPY.methods[_name]
