"""The classes that stand for SciPy's, and what is particular to each format."""

import inspect
from typing import Any

import numpy as np
import scipy.sparse

from enzpy.library.algorithms.sparse import conversions, indexing, patterns, reductions
from enzpy.library.algorithms.sparse.common import Sparse
from enzpy.library.algorithms.sparse.storage import become, made, matters, zeros_in


def _along_diagonal(shape: Any, values: Any, k: int) -> tuple[Any, Any, Any]:
    if k >= shape[1] or -k >= shape[0]:
        raise ValueError("k exceeds array dimensions")
    length, given = reductions.diagonal_length(shape, k), np.asarray(values)
    flat = given[:length] if given.ndim else np.full(length, given)
    return np.arange(len(flat)) - min(k, 0), np.arange(len(flat)) + max(k, 0), flat


class Listed(Sparse):
    """Its data are its entries."""

    has_canonical_format: Any

    def sum_duplicates(self) -> None:
        if not self.has_canonical_format:
            become(self, conversions.merged(self))

    def eliminate_zeros(self) -> None:
        keep = matters(self._data)
        become(self, conversions.filtered(self, keep, zeros_in(self._data[keep])))


class Coordinates(Listed):
    format = "coo"

    @property
    def row(self) -> Any:
        return self._shown_indices(0)

    @property
    def col(self) -> Any:
        return self._shown_indices(1)

    @property
    def coords(self) -> tuple[Any, Any]:
        return self.row, self.col

    @property
    def has_canonical_format(self) -> bool:
        places = self._pattern[0].astype(np.int64) * self._shape[1] + self._pattern[1]
        return bool((places[1:] > places[:-1]).all())


class Compressed(Listed):
    @property
    def indices(self) -> Any:
        return self._shown_indices(0)

    @property
    def indptr(self) -> Any:
        return self._shown_indices(1)

    @property
    def has_sorted_indices(self) -> bool:
        return patterns.is_sorted(self._pattern, False)

    @property
    def has_canonical_format(self) -> bool:
        return patterns.is_sorted(self._pattern, True)

    def sorted_indices(self) -> Any:
        return conversions.sorted_as(self, self.format, False)

    def sort_indices(self) -> None:
        if not self.has_sorted_indices:
            become(self, self.sorted_indices())

    def __getitem__(self, key: Any) -> Any:
        return indexing.get(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        indexing.put(self, *indexing.assignments(key, self._shape, value))

    def setdiag(self, values: Any, k: int = 0) -> None:
        indexing.put(self, *_along_diagonal(self._shape, values, k))


class Diagonals(Sparse):
    format = "dia"

    @property
    def offsets(self) -> Any:
        return self._shown_indices(0)

    @property
    def nnz(self) -> int:
        offsets, width = self.offsets.astype(np.int64), min(self._data.shape[1], self._shape[1])
        lengths = np.minimum(self._shape[0] + offsets, width) - np.maximum(offsets, 0)
        return int(np.maximum(lengths, 0).sum())


class Table(Sparse):
    """For assembly, entry by entry. Anything else is done with compressed rows."""

    def __init__(self, _: None, entries: Any, shape: Any, hidden: int) -> None:
        self._shape, self._hidden, self._zero = shape, hidden, entries.dtype.type(0)
        self._cells: dict[int, Any] = {}
        rows, columns = entries._pattern
        for p in range(len(rows)):
            self._put(rows[p], columns[p], self._get(rows[p], columns[p]) + entries._data[p])

    @property
    def dtype(self) -> Any:
        return self._zero.dtype

    def _get(self, i: Any, j: Any) -> Any:
        return self._cells.get(int(i) * self._shape[1] + int(j), self._zero)

    def _put(self, i: Any, j: Any, value: Any) -> None:
        key = int(i) * self._shape[1] + int(j)
        if matters(value) or key in self._cells:
            self._cells[key] = self.dtype.type(value)

    def _put_each(self, rows: Any, columns: Any, values: Any) -> None:
        for p in range(len(rows)):
            self._put(rows[p], columns[p], values[p])

    def _entries(self) -> Any:
        keys, data = np.zeros(len(self._cells), np.int64), np.zeros(len(self._cells), self.dtype)
        for p, (key, value) in enumerate(self._cells.items()):
            keys[p], data[p] = key, value
        keep, width = matters(data), max(self._shape[1], 1)
        keys, data = keys[keep], data[keep]
        given = data, keys // width, keys % width, self._shape
        return conversions.from_entries(self._is_array, *given, zeros_in(data))

    def copy(self) -> Any:
        return made(self.format, self._is_array, None, self._entries(), self._shape, 0)

    def __imul__(self, other: Any) -> Any:
        if np.ndim(other):
            return NotImplemented
        for key in self._cells:
            self._cells[key] = self.dtype.type(self._cells[key] * other)
        return self

    def __getitem__(self, key: Any) -> Any:
        rows, columns = indexing.located(key, self._shape)
        if np.ndim(rows) == 0 and np.ndim(columns) == 0:
            return self._get(rows, columns)
        indexing.require_two_axes(self, rows, columns)
        down = np.reshape(rows, (-1, 1)) if np.ndim(columns) == 0 else rows
        down, across = np.broadcast_arrays(np.atleast_2d(down), np.atleast_2d(columns))
        block = np.zeros(down.shape, self.dtype)
        for i in range(block.shape[0]):
            for j in range(block.shape[1]):
                block[i, j] = self._get(down[i, j], across[i, j])
        return conversions.from_dense(self._is_array, block)

    def __setitem__(self, key: Any, value: Any) -> None:
        rows, columns = indexing.located(key, self._shape)
        if np.ndim(rows) == 0 and np.ndim(columns) == 0 and np.ndim(value) == 0:
            self._put(rows, columns, value)
        else:
            self._put_each(*indexing.assignments(key, self._shape, value))

    def setdiag(self, values: Any, k: int = 0) -> None:
        self._put_each(*_along_diagonal(self._shape, values, k))


_BASES = {
    **{"csr": Compressed, "csc": Compressed, "coo": Coordinates},
    **{"dia": Diagonals, "lil": Table, "dok": Table},
}


def _stand_in(format: str, kind: str) -> type:
    name = f"{format}_{kind}"
    members = {"format": format, "_is_array": kind == "array", "__module__": __name__}
    imitated = getattr(scipy.sparse, name)
    members["_tocoo_copies"] = inspect.signature(imitated.tocoo).parameters["copy"].default
    return type(name, (_BASES[format],), {**members, "__imitates__": imitated})


STAND_INS = {f"{x}_{kind}": _stand_in(x, kind) for x in _BASES for kind in ("array", "matrix")}
