"""Open sizes. A size is just its text: Go simplifies it, and decides what is asked about it."""

from __future__ import annotations

import math
import numbers
import operator
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

if TYPE_CHECKING:
    from .graph import Trace


def _trace() -> Trace:
    from .graph import current

    return current()


def _is_whole(value: object) -> bool:
    return isinstance(value, (Size, numbers.Integral))


def _arithmetic(sign: str, *, reflected: bool = False) -> Callable[[Size, Any], Size]:
    def apply(size: Size, other: Any) -> Size:
        if isinstance(other, numbers.Real) and not _is_whole(other):
            size.refuse("as a float")
        if not _is_whole(other):
            return NotImplemented  # type: ignore[no-any-return]
        left, right = (other, size) if reflected else (size, other)
        return Size(f"{term(left)} {sign} {term(right)}")

    return apply


def _comparison(sign: str) -> Callable[[Size, Any], Any]:
    def apply(size: Size, other: Any) -> Any:
        if isinstance(other, numbers.Real) and not _is_whole(other):
            size.refuse("as a float")
        if not _is_whole(other):
            return NotImplemented
        return Condition(f"{term(size)} {sign} {term(other)}")

    return apply


class Size:
    """An integer that depends on open sizes."""

    # NumPy's integers then leave arithmetic to this class.
    __array_ufunc__ = None
    # Equal sizes can have different texts.
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, text: str) -> None:
        self.text = text

    @staticmethod
    def of(text: str) -> Dim:
        """Return a size, as an int if it is one."""
        return int(text) if re.fullmatch(r"\s*-?\d+\s*", text) else Size(text)

    def __repr__(self) -> str:
        return self.text

    __add__ = _arithmetic("+")
    __radd__ = _arithmetic("+", reflected=True)
    __sub__ = _arithmetic("-")
    __rsub__ = _arithmetic("-", reflected=True)
    __mul__ = _arithmetic("*")
    __rmul__ = _arithmetic("*", reflected=True)
    __floordiv__ = _arithmetic("//")
    __rfloordiv__ = _arithmetic("//", reflected=True)
    __mod__ = _arithmetic("%")
    __rmod__ = _arithmetic("%", reflected=True)
    __lshift__ = _arithmetic("<<")
    __rlshift__ = _arithmetic("<<", reflected=True)
    __rshift__ = _arithmetic(">>")
    __rrshift__ = _arithmetic(">>", reflected=True)

    __eq__ = _comparison("==")
    __ne__ = _comparison("!=")
    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")

    def __neg__(self) -> Size:
        return Size(f"-{term(self)}")

    def __pos__(self) -> Size:
        return self

    def __abs__(self) -> Dim:
        return larger(self, -self)

    def __divmod__(self, other: Dim) -> tuple[Size, Size]:
        return self // other, self % other

    def __pow__(self, exponent: object) -> Dim:
        if not isinstance(exponent, int) or not 0 <= exponent <= 8:
            self.refuse(f"to the power {exponent}")
        return product([self] * exponent)

    def __truediv__(self, other: object) -> Any:
        if isinstance(other, (Size, numbers.Real)):
            self.refuse("as a float; write // for /")
        return NotImplemented

    __rtruediv__ = __truediv__

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __index__(self) -> NoReturn:  # noqa: PLE0305
        self.refuse("where Python needs an integer")

    def __float__(self) -> NoReturn:
        self.refuse("as a float")

    def refuse(self, use: str) -> NoReturn:
        """Raise the error for a use that needs the size's value."""
        _trace().fail(f"cannot use the open size {self} {use}")


Dim: TypeAlias = int | Size


class Condition:
    """A comparison of open sizes. It has a truth value only if the assumptions settle it."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        trace = _trace()
        if trace.proves(self.text):
            return True
        if trace.proves(f"not ({self.text})"):
            return False
        trace.fail(f"cannot branch on {self}, which the shapes and assumptions do not settle; add it to assume=")


def surely(condition: bool | Condition) -> bool:
    """Tell whether a condition holds at all sizes. Unlike bool(), this never raises."""
    return _trace().proves(condition.text) if isinstance(condition, Condition) else bool(condition)


def same(a: Dim, b: Dim) -> bool:
    """Tell whether two sizes are written alike."""
    return str(a) == str(b)


def dim(value: Any) -> Dim:
    """Return an argument that must be an integer or an open size."""
    return value if isinstance(value, Size) else operator.index(value)


def dims(values: Any) -> list[Dim]:
    """Return an argument that is one size or several."""
    try:
        return [dim(value) for value in values]
    except TypeError:
        return [dim(values)]


def spread(arguments: tuple[Any, ...]) -> list[Dim]:
    """Return sizes that are given one by one, or as a single sequence."""
    return dims(arguments[0] if len(arguments) == 1 else arguments)


def term(size: Any) -> str:
    """Write a size so that it can stand beside any operator."""
    text = str(dim(size))
    return text if re.fullmatch(r"\w+", text) else f"({text})"


def listed(sizes: Iterable[object]) -> str:
    return ", ".join(map(str, sizes))


def product(sizes: Iterable[Dim]) -> Dim:
    """Multiply sizes, with no needless factor of 1."""
    sizes = list(sizes)
    known = math.prod(size for size in sizes if isinstance(size, int))
    factors = [term(size) for size in sizes if isinstance(size, Size)]
    if not factors or known == 0:
        return known
    return Size("*".join(factors if known == 1 else [term(known), *factors]))


def smaller(a: Dim, b: Dim) -> Dim:
    if surely(a <= b):
        return a
    return b if surely(b <= a) else Size(f"min({a}, {b})")


def larger(a: Dim, b: Dim) -> Dim:
    if surely(a >= b):
        return a
    return b if surely(b >= a) else Size(f"max({a}, {b})")
