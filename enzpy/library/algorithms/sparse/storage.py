"""What a matrix holds: `_data`, `_pattern`, `_shape` and `_hidden`.

SciPy drops an entry that comes out as zero, and its derivative would go with it. Such entries are
kept here. `_hidden` counts them, or is `UNKNOWN` if what SciPy would store cannot be told.
It is `UNTIDY` if SciPy would by now have sorted the entries and summed the duplicates.
"""

from typing import Any

import numpy as np
from scipy.sparse import sparray, spmatrix

from enzpy.data.sparse import INDEX_LIMIT
from enzpy.library.algorithms.tools import refuse_unless, varies

UNKNOWN, UNTIDY = -1, -2


def class_for(format: str, is_array: bool) -> Any:
    from enzpy.library.algorithms.sparse.formats import STAND_INS

    return STAND_INS[f"{format}_{'array' if is_array else 'matrix'}"]


def is_sparse(x: Any) -> bool:
    return isinstance(x, (sparray, spmatrix))


def require_small(count: int) -> None:
    refuse_unless(
        count < INDEX_LIMIT,
        "a sparse matrix with 2**31 rows, columns or entries is not supported",
        "Split it.",
    )


def made(format: str, is_array: bool, data: Any, pattern: Any, shape: Any, hidden: int) -> Any:
    return class_for(format, is_array)(data, pattern, (int(shape[0]), int(shape[1])), hidden)


def with_data(a: Any, data: Any) -> Any:
    return made(a.format, a._is_array, data, a._pattern, a._shape, a._hidden)


def as_kind(a: Any, is_array: bool) -> Any:
    return made(a.format, is_array, a._data, a._pattern, a._shape, a._hidden)


def become(a: Any, other: Any) -> None:
    a._data, a._pattern, a._hidden = other._data, other._pattern, other._hidden


def sides(format: str, pair: Any) -> tuple[Any, Any]:
    """What belongs to the axis that is compressed, and then to the other. Or the reverse."""
    return (pair[1], pair[0]) if format == "csc" else (pair[0], pair[1])


def matters(x: Any) -> Any:
    """Whether it has to be stored."""
    return (x != 0) | varies(x)


def zeros_in(data: Any) -> int:
    return int((data == 0).sum())


def doubt(hidden: int) -> int:
    """`_hidden`, for what is made of some of the entries."""
    return UNKNOWN if hidden != 0 else 0


def as_indices(x: Any) -> Any:
    return x.astype(np.int32)
