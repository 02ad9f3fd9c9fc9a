"""The decorators of generated functions. Importing this does not start numba's compiler."""

from collections.abc import Callable
from typing import Any

import numpy as np


class Kernel:
    """A generated function. Called from Python, it runs uncompiled.

    In compiled form it differs from `numba.njit` in what it may assume: indices are in range
    and not negative, a float `+=` may be reordered, and no array argument that is written
    overlaps another one, except those named in `overlapping`.
    """

    def __init__(self, function: Any, overlapping: tuple[str, ...], separate: bool) -> None:
        self.function, self.overlapping, self.separate = function, overlapping, separate
        self.__name__ = function.__name__
        # Cached code is linked by name, so kernels of different modules must not share one.
        function.__qualname__ = f"{function.__globals__.get('__name__')}_{function.__name__}"
        function.__module__ = __name__
        self.numba_type: Any = None
        self.compiled: Any = None
        self.inner_versions: dict[tuple[Any, ...], Any] = {}  # by the types of its arguments
        self._uncompiled: Any = None

    @property
    def parameters(self) -> tuple[str, ...]:
        code = self.function.__code__
        return tuple(code.co_varnames[: code.co_argcount])

    @property
    def argument_types(self) -> list[Any]:
        """An entry point annotates its parameters with numba's types."""
        return list(self.function.__annotations__.values())

    def __call__(self, *args: Any) -> Any:
        if self._uncompiled is None:
            self._uncompiled = _with_numpy_constants(self.function)
        with np.errstate(all="ignore"):
            return self._uncompiled(*map(_as_numpy, args))


def kernel(
    function: Callable[..., Any] | None = None,
    *,
    overlapping: tuple[str, ...] = (),
    separate: bool = False,
) -> Any:
    """Mark a generated function. `separate` keeps it from being inlined, to save compile time."""
    if function is None:
        return lambda later: Kernel(later, overlapping, separate)
    return Kernel(function, overlapping, separate)


def _as_numpy(value: Any) -> Any:
    """NumPy's scalars wrap and divide by zero as compiled code does; Python's do not."""
    if type(value) is float:
        return np.float64(value)
    return np.int64(value) if type(value) is int and value < 2**63 else value


def _with_numpy_constants(function: Any) -> Any:
    def convert(value: Any) -> Any:
        return tuple(map(convert, value)) if type(value) is tuple else _as_numpy(value)

    code = function.__code__.replace(co_consts=convert(function.__code__.co_consts))
    return type(function)(code, function.__globals__, function.__name__)
