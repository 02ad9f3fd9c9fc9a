"""As much of `np.matrix` as it takes to get an array from what a sparse matrix returns."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.tools import refuse_unless


def dense_result(is_array: bool, values: Any) -> Any:
    return values if is_array else DenseMatrix(values)


def _refuse_unless(ok: bool) -> None:
    refuse_unless(ok, "this use of an `np.matrix` is not supported", "Take `np.asarray` of it.")


class DenseMatrix:
    """It has no `__array__`, since NumPy's functions would give another matrix."""

    __imitates__ = np.matrix
    __array_priority__ = 10
    ndim = 2

    def __init__(self, values: Any) -> None:
        self._values = values

    @property
    def A(self) -> Any:  # noqa: N802
        return self._values

    @property
    def A1(self) -> Any:  # noqa: N802
        return self._values.ravel()

    @property
    def T(self) -> Any:  # noqa: N802
        return DenseMatrix(self._values.T)

    @property
    def shape(self) -> Any:
        return self._values.shape

    @property
    def dtype(self) -> Any:
        return self._values.dtype

    def ravel(self) -> Any:
        return DenseMatrix(self._values.ravel()[None, :])

    def flatten(self) -> Any:
        return DenseMatrix(self._values.flatten()[None, :])

    def sum(self, axis: int | None = None) -> Any:
        values = self._values
        return values.sum() if axis is None else DenseMatrix(values.sum(axis, keepdims=True))

    def mean(self, axis: int | None = None) -> Any:
        values = self._values
        return values.mean() if axis is None else DenseMatrix(values.mean(axis, keepdims=True))

    def max(self) -> Any:
        return self._values.max()

    def min(self) -> Any:
        return self._values.min()

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, key: Any) -> Any:
        _refuse_unless(np.ndim(self._values[key]) == 0)
        return self._values[key]

    def __neg__(self) -> Any:
        return DenseMatrix(-self._values)

    def _with(self, other: Any, function: Any) -> Any:
        if hasattr(other, "tocsr"):
            return NotImplemented
        return DenseMatrix(function(self._values, np.asarray(other) if np.ndim(other) else other))

    def __add__(self, other: Any) -> Any:
        return self._with(other, np.add)

    def __sub__(self, other: Any) -> Any:
        return self._with(other, np.subtract)

    def __rsub__(self, other: Any) -> Any:
        return self._with(other, lambda own, x: x - own)

    def __truediv__(self, other: Any) -> Any:
        return self._with(other, np.divide)

    def __rtruediv__(self, other: Any) -> Any:
        return self._with(other, lambda own, x: x / own)

    def __mul__(self, other: Any) -> Any:
        _refuse_unless(np.ndim(other) == 0)
        return self._with(other, np.multiply)

    def __eq__(self, other: object) -> Any:
        _refuse_unless(False)

    def _numpy_asarray(self, dtype: Any = None) -> Any:
        return np.asarray(self._values, dtype)

    def _numpy_array(self, dtype: Any = None) -> Any:
        return np.array(self._values, dtype)

    def _numpy_ravel(self) -> Any:
        return self._values.ravel()

    def _numpy_ndim(self) -> int:
        return 2

    __radd__, __rmul__, __ne__ = __add__, __mul__, __eq__
    _numpy_sum, _numpy_mean = sum, mean
    __hash__ = None  # type: ignore[assignment]


def _by_cell(function: Any) -> Any:
    def method(self: Any, *others: Any) -> Any:
        return DenseMatrix(function(self._values, *others))

    return method


for _name in "absolute exp log log1p maximum minimum multiply power sqrt square tanh".split():
    setattr(DenseMatrix, f"_numpy_{_name}", _by_cell(getattr(np, _name)))
