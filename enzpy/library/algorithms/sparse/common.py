"""The methods that every format has."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.sparse import conversions, elementwise, products, reductions
from enzpy.library.algorithms.sparse.conversions import converted, stored
from enzpy.library.algorithms.sparse.dense_matrix import dense_result
from enzpy.library.algorithms.sparse.elementwise import is_scalar
from enzpy.library.algorithms.sparse.scipy_api import identity
from enzpy.library.algorithms.sparse.storage import UNKNOWN, UNTIDY, is_sparse, with_data
from enzpy.library.algorithms.tools import refuse_unless

_KEEP_ZERO = """arcsin arcsinh arctan arctanh ceil deg2rad expm1 floor log1p rad2deg rint sign sin
sinh sqrt tan tanh trunc""".split()


def _in_kind(a: Any, other: Any, values: Any) -> Any:
    """A product with an `np.matrix` is another."""
    return dense_result(a._is_array or not isinstance(other, np.matrix), values)


class Sparse:
    __array_priority__ = 10.1
    format: str
    _is_array: bool
    _tocoo_copies: bool
    ndim = 2

    def __init__(self, data: Any, pattern: Any, shape: Any, hidden: int) -> None:
        self._data, self._pattern, self._shape, self._hidden = data, pattern, shape, hidden

    def _shown(self, part: Any) -> Any:
        refuse_unless(
            self._hidden != UNTIDY,
            "looking at the storage of this sparse matrix is not supported: SciPy would have "
            "sorted it, or summed its duplicates, in an earlier operation",
            "Call `.sum_duplicates()` on it first.",
        )
        refuse_unless(
            self._hidden == 0,
            "looking at the storage of this sparse matrix is not supported: SciPy would leave out "
            "entries that are zero now, and their derivatives with them",
            "Build it from `(values, (rows, columns))`, and leave out entries with a mask of your "
            "own. Or use `.toarray()`.",
        )
        return part

    def _shown_indices(self, place: int) -> Any:
        """Read-only. An array's may be 64 bits wide in SciPy, and its user may count on that."""
        indices = self._shown(self._pattern[place])
        indices = indices.astype(np.int64) if self._is_array else indices
        return np.broadcast_to(indices, indices.shape)

    @property
    def data(self) -> Any:
        return self._shown(self._data)

    @data.setter
    def data(self, values: Any) -> None:
        if values.ndim != self._data.ndim or values.shape != self._shown(self._data).shape:
            raise ValueError("the data of a sparse matrix must have the size of its indices")
        self._data = values

    @property
    def shape(self) -> Any:
        return self._shape

    @property
    def dtype(self) -> Any:
        return self._data.dtype

    @property
    def nnz(self) -> int:
        a = stored(self)
        if a._hidden == UNKNOWN:
            a._shown(None)
        if a._hidden == UNTIDY:
            return len(conversions.merged(a)._data)
        return int(len(a._data) - a._hidden)

    @property
    def size(self) -> int:
        return self.nnz

    @property
    def T(self) -> Any:  # noqa: N802
        return conversions.transposed(self)

    @property
    def real(self) -> Any:
        return with_data(stored(self), stored(self)._data.real)

    @property
    def imag(self) -> Any:
        return with_data(stored(self), stored(self)._data.imag)

    def transpose(self, axes: None = None, copy: bool = False) -> Any:
        if axes is not None and axes != (1, 0):
            raise ValueError("Sparse arrays/matrices do not support an 'axes' parameter")
        return self.T.copy() if copy else self.T

    def copy(self) -> Any:
        return with_data(self, self._data.copy())

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        if self.dtype == np.dtype(dtype):
            return self.copy() if copy else self
        a = self if self.format == "dia" else conversions.without_duplicates(self)
        return with_data(a, a._data.astype(dtype))

    def conjugate(self, copy: bool = True) -> Any:
        if self.dtype.kind != "c":
            return self.copy() if copy else self
        return with_data(stored(self), stored(self)._data.conjugate())

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        found = converted(self, format)
        is_shared = format is None or format == self.format or format == "coo"
        return found.copy() if copy and is_shared else found

    def tocsr(self, copy: bool = False) -> Any:
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        return self.asformat("csc", copy)

    def tocoo(self, copy: bool | None = None) -> Any:
        return self.asformat("coo", self._tocoo_copies if copy is None else copy)

    def todia(self, copy: bool = False) -> Any:
        return self.asformat("dia", copy)

    def tolil(self, copy: bool = False) -> Any:
        return self.asformat("lil", copy)

    def todok(self, copy: bool = False) -> Any:
        return self.asformat("dok", copy)

    def toarray(self) -> Any:
        return conversions.to_dense(self)

    def todense(self) -> Any:
        return dense_result(self._is_array, self.toarray())

    def __matmul__(self, other: Any) -> Any:
        if is_sparse(other):
            return products.times_sparse(self, other)
        return _in_kind(self, other, products.times_dense(self, np.asarray(other)))

    def __rmatmul__(self, other: Any) -> Any:
        return _in_kind(self, other, products.dense_times(np.asarray(other), self))

    def dot(self, other: Any) -> Any:
        return self * other if is_scalar(other) else self @ other

    def multiply(self, other: Any) -> Any:
        return elementwise.multiplied(self, other)

    def __mul__(self, other: Any) -> Any:
        return self.multiply(other) if self._is_array or is_scalar(other) else self @ other

    def __rmul__(self, other: Any) -> Any:
        is_elementwise = self._is_array or is_scalar(other)
        return self.multiply(other) if is_elementwise else self.__rmatmul__(other)

    def __imul__(self, other: Any) -> Any:
        if not is_scalar(other):
            return NotImplemented
        self._data *= other
        return self

    def __truediv__(self, other: Any) -> Any:
        return elementwise.divided(self, other)

    def __itruediv__(self, other: Any) -> Any:
        return self.__imul__(1.0 / other) if is_scalar(other) else NotImplemented

    def __add__(self, other: Any) -> Any:
        return elementwise.summed(self, other, np.add, False)

    def __sub__(self, other: Any) -> Any:
        return elementwise.summed(self, other, np.subtract, False)

    def __rsub__(self, other: Any) -> Any:
        return elementwise.summed(self, other, np.subtract, True)

    def __neg__(self) -> Any:
        return with_data(stored(self), -stored(self)._data)

    def __abs__(self) -> Any:
        return elementwise.mapped(self, np.abs)

    def power(self, n: Any) -> Any:
        return elementwise.raised(self, n)

    def __pow__(self, n: Any) -> Any:
        if self._is_array:
            return self.power(n)
        if self._shape[0] != self._shape[1]:
            raise TypeError("sparse matrix is not square")
        if n < 0:
            raise ValueError("exponent must be >= 0")
        factor = conversions.compressed(self)
        found = factor.copy() if n else identity(self._shape[0], self.dtype, factor.format)
        for _ in range(n - 1):
            found = found @ factor
        return found

    def getrow(self, i: int) -> Any:
        return conversions.to_compressed(self, "csr")[[i], :]

    def getcol(self, j: int) -> Any:
        return conversions.compressed(self)[:, [j]]

    def getnnz(self) -> int:
        return self.nnz

    def maximum(self, other: Any) -> Any:
        return elementwise.extreme(self, other, np.maximum)

    def minimum(self, other: Any) -> Any:
        return elementwise.extreme(self, other, np.minimum)

    def __eq__(self, other: object) -> Any:
        return elementwise.compared(self, other, np.equal)

    def __ne__(self, other: object) -> Any:
        return elementwise.compared(self, other, np.not_equal)

    def __lt__(self, other: Any) -> Any:
        return elementwise.compared(self, other, np.less)

    def __le__(self, other: Any) -> Any:
        return elementwise.compared(self, other, np.less_equal)

    def __gt__(self, other: Any) -> Any:
        return elementwise.compared(self, other, np.greater)

    def __ge__(self, other: Any) -> Any:
        return elementwise.compared(self, other, np.greater_equal)

    def __bool__(self) -> bool:
        if self._shape[0] != 1 or self._shape[1] != 1:
            raise ValueError("The truth value of an array with more than one element is ambiguous")
        return self.nnz != 0

    def __len__(self) -> int:
        raise TypeError("sparse array length is ambiguous; use getnnz() or shape[0]")

    def __iter__(self) -> Any:
        refuse_unless(False, "a loop over a sparse matrix is not supported", "Use `.indptr`.")

    def sum(self, axis: int | None = None, dtype: Any = None) -> Any:
        return reductions.total(self, axis, dtype, False)

    def mean(self, axis: int | None = None) -> Any:
        return reductions.total(self, axis, None, True)

    def max(self, axis: None = None) -> Any:
        return reductions.extreme(self, axis, np.max, np.maximum)

    def min(self, axis: None = None) -> Any:
        return reductions.extreme(self, axis, np.min, np.minimum)

    def diagonal(self, k: int = 0) -> Any:
        return reductions.diagonal(self, k)

    def trace(self, offset: int = 0) -> Any:
        return self.diagonal(offset).sum()

    def count_nonzero(self, axis: int | None = None) -> Any:
        return reductions.count_nonzero(self, axis)

    def nonzero(self) -> tuple[Any, Any]:
        a = conversions.to_coo(self)
        return a._pattern[0][a._data != 0], a._pattern[1][a._data != 0]

    def _numpy_ndim(self) -> int:
        return 2

    def _numpy_shape(self) -> Any:
        return self._shape

    __radd__, conj = __add__, conjugate
    _numpy_sum, _numpy_mean, _numpy_transpose, _numpy_absolute = sum, mean, transpose, __abs__
    __hash__ = None  # type: ignore[assignment]


def _by_entry(function: Any) -> Any:
    def method(self: Any) -> Any:
        return elementwise.mapped(self, function)

    return method


for _name in _KEEP_ZERO:
    for _prefix in ("", "_numpy_"):
        setattr(Sparse, _prefix + _name, _by_entry(getattr(np, _name)))
