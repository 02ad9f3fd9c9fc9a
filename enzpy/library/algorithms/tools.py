"""What the library's own Python may ask of the compiler. `library/science/tools.py` answers."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

# In the calls of `linear`:
OPERAND, RESULT = ("operand",), ("result",)
IN_PLACE = ("in place",)  # the result, which starts as the operand
CONSUMED = ("consumed",)  # a copy of the operand, which the library may destroy


def only_compiled() -> NoReturn:
    raise RuntimeError("only enzpy's compiler can run this")


def native(function: str, *operands: Any) -> Any:
    """Call a function of `enzpy.runtime`, for a tuple of the operands that are `new` or `changed`.

    It reads any other array as packed in C order. No derivative passes.
    """
    only_compiled()


def linear(x: Any, shape: tuple[int, ...], dtype: Any, call: Any, transposed: Any) -> Any:
    """A linear function of `x`. `call` and its transpose are what `native` takes, as tuples.

    No derivative passes from their other operands. Complex numbers count as pairs of real ones.
    """
    only_compiled()


def new(shape: tuple[int, ...], dtype: Any) -> Any:
    return "new", shape, dtype


def changed(array: Any) -> Any:
    return "changed", array


def scratch(length: int, dtype: Any) -> Any:
    return "scratch", (length,), dtype


def lies_by_columns(matrix: Any) -> bool:
    """Whether "fortran" could read the transpose of `matrix` with no copy."""
    only_compiled()


def carried(value: Any, carrier: Any) -> Any:
    """`value`, with the derivatives of `carrier`, which has its shape and is never computed."""
    only_compiled()


def variation(x: Any) -> Any:
    """Zero, with the derivatives of `x`."""
    only_compiled()


def varies(x: Any) -> Any:
    """Whether a derivative may reach a number, or each element of an array."""
    only_compiled()


def trusted(function: Callable[..., Any], *args: Any) -> Any:
    """A call in which no integer index is negative or out of range, so that none is checked."""
    only_compiled()


def is_one(length: int) -> bool:
    """As a constant, on which the code is specialised."""
    only_compiled()


def lu_factors(matrix: Any, raises: bool) -> Any:
    """Calls `enzpy.data.sparse.lu_factors`."""
    only_compiled()


def factors_in(lu: Any) -> Any:
    """Calls `enzpy.data.sparse.factors_in`, for an object from outside."""
    only_compiled()


def note_hidden(matrix: Any, hidden: int) -> None:
    """Sets `_hidden`, which does not count as a change to a sparse matrix."""
    only_compiled()


def orders() -> int:
    """How many times the code at this place will be differentiated."""
    only_compiled()


def fixed(value: Any) -> Any:
    """`value` as a constant, on which the code is specialised."""
    only_compiled()


def stacked(function: Callable[..., Any], *stacks: Any) -> Any:
    """`function` of each matrix of some stacks, which broadcast. Its results' shapes must agree."""
    only_compiled()


def of_shape(x: Any, shape: tuple[int, ...]) -> Any:
    """A promise that `x` has this shape, which a branch or a loop has hidden."""
    only_compiled()


def named(name: str, **items: Any) -> Any:
    """A named tuple."""
    only_compiled()


def refuse_unless(ok: Any, problem: str, advice: str) -> None:
    """Refuse the user's line: when compiling if `ok` is known by then, or else in the call."""
    only_compiled()


def routine_for(dtype: Any, name: str, if_complex: str = "") -> str:
    """LAPACK's name for a routine in this dtype."""
    letter = {"f": "s", "d": "d", "F": "c", "D": "z"}[np.dtype(dtype).char]
    return letter + (if_complex if if_complex and letter in "cz" else name)


def gauss_rule(degree: int) -> tuple[tuple[float, float], ...]:
    """The nodes and weights that integrate polynomials of this degree from 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(degree // 2 + 1)
    return tuple((float(x + 1) / 2, float(w) / 2) for x, w in zip(nodes, weights, strict=True))
