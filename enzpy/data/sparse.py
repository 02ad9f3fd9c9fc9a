"""SciPy's sparse matrices, as the caller has them. Nothing here imports SciPy."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from enzpy.errors import UnsupportedError

FORMATS = ("csr", "csc", "coo", "dia")
INDEX_LIMIT = 2**31
_NAMES = frozenset(f"{name}_{kind}" for name in FORMATS for kind in ("array", "matrix"))


def is_sparse_class(cls: type) -> bool:
    """Whether compiled code can read one. It cannot read a subclass, which could do anything."""
    name = cls.__name__
    return name in _NAMES and getattr(sys.modules.get("scipy.sparse"), name, None) is cls


def pattern_of(x: Any) -> tuple[np.ndarray, ...]:
    if x.format == "dia":
        return (x.offsets,)
    return tuple(x.coords) if x.format == "coo" else (x.indices, x.indptr)


def _are_within(indices: np.ndarray, length: int) -> bool:
    """Seen as unsigned, a negative index is too large."""
    return not indices.size or bool(indices.view(f"u{indices.itemsize}").max() < length)


def _is_sound(x: Any, pattern: tuple[np.ndarray, ...]) -> bool:
    if x.data.ndim != 1 + (x.format == "dia") or len(pattern[0]) != len(x.data):
        return False
    if any(part.ndim != 1 or part.dtype.kind != "i" for part in pattern):
        return False
    if x.format == "dia":
        return _are_within(abs(pattern[0]), INDEX_LIMIT)
    if x.format == "coo":
        return len(pattern[1]) == len(x.data) and all(map(_are_within, pattern, x.shape))
    (indices, starts), (major, minor) = pattern, x.shape[:: 1 if x.format == "csr" else -1]
    is_framed = len(starts) == major + 1 and starts[0] == 0 and starts[-1] == len(indices)
    return is_framed and not (starts[1:] < starts[:-1]).any() and _are_within(indices, minor)


def checked_pattern(x: Any) -> tuple[np.ndarray, ...]:
    """As compiled code has it, which trusts every index."""
    if len(x.shape) != 2 or max(*x.shape, len(x.data)) >= INDEX_LIMIT:
        raise UnsupportedError(
            f"a sparse array of shape {x.shape} is not supported.\n"
            "  It needs two axes, and fewer than 2**31 rows, columns and entries."
        )
    if not _is_sound(x, pattern := pattern_of(x)):
        raise ValueError(f"this {type(x).__name__} is malformed: its indices do not fit it")
    return tuple(np.ascontiguousarray(part, np.int32) for part in pattern)


class Pattern:
    """Where a matrix has its entries, and in what order."""

    def __init__(self, x: Any, is_kept: bool = False) -> None:
        """One that `is_kept` is a copy, since SciPy sorts a matrix in place when it sees fit."""
        self.form = x.format, x.shape, x.data.shape
        self.indices = [part.copy() if is_kept else part for part in pattern_of(x)]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Pattern)
            and self.form == other.form
            and all(
                a is b or np.array_equal(a, b)
                for a, b in zip(self.indices, other.indices, strict=True)
            )
        )

    def __repr__(self) -> str:
        return f"<a {self.form[0]} matrix with `.data` of shape {self.form[2]}>"


def like(model: Any, data: Any) -> Any:
    """Its pattern is a copy, since SciPy sorts a matrix in place when it sees fit."""
    made = object.__new__(type(model))
    fields = vars(made)
    fields.update(vars(model), data=data)
    for name in fields.keys() & ("indices", "indptr", "offsets"):
        fields[name] = fields[name].copy()
    if "coords" in fields:
        fields["coords"] = tuple(x.copy() for x in fields["coords"])
    return made


def assembled(name: str, data: np.ndarray, shape: Sequence[int], *pattern: np.ndarray) -> Any:
    """An object of the class of this name. Compiled code lets matrices share a pattern."""
    pattern = tuple(part.copy() for part in pattern)
    given = (data, pattern) if name.startswith("coo") else (data, *pattern)
    return getattr(sys.modules["scipy.sparse"], name)(given, shape=tuple(shape))


def frozen(matrix: Any) -> Any:
    """A copy that cannot be written, and that SciPy has no cause to tidy."""
    matrix = matrix.copy()
    if matrix.format != "dia":
        matrix.sum_duplicates()
    for part in (matrix.data, *pattern_of(matrix)):
        part.flags.writeable = False
    return matrix


def lu_factors(matrix: Any, raises: bool) -> tuple[Any, ...]:
    """Unless it `raises`, a singular matrix has factors that give NaN."""
    library, matrix = sys.modules["scipy.sparse.linalg"], matrix.copy()
    try:
        lu = library.splu(matrix)
    except RuntimeError:
        if raises:
            raise
        warnings.warn("Matrix is exactly singular", library.MatrixRankWarning, stacklevel=2)
        order = np.arange(matrix.shape[0], dtype=np.int32)
        empty = matrix.data[:0], order[:0], np.zeros(len(order) + 1, np.int32)
        return order, order, np.full(len(order), np.nan, matrix.dtype), *empty, *empty
    return factors_in(lu)


def factors_in(lu: Any) -> tuple[np.ndarray, ...]:
    """SuperLU's two permutations, the diagonal of `U`, and then `L` and `U` by columns."""
    lower, upper = lu.L, lu.U
    parts = (part for x in (lower, upper) for part in (x.data, x.indices, x.indptr))
    return lu.perm_r, lu.perm_c, upper.diagonal(), *parts
