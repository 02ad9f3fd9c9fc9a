"""The scalar operations that numba-cuda lacks, or has with other rules for NaN."""

from typing import Any

from enzpy.devices.driver import is_simulated
from enzpy.runtime.gpu.kernels import function

__all__ = """add_fits broadcast broadcasts highest lowest max maximum min minimum mul_fits spread
sub_fits times within wrap""".split()

_SMALLEST, _LARGEST = -(2**63), 2**63 - 1


def _pure(python: Any) -> Any:
    """The simulator takes a lock at each call of a device function."""
    return python if is_simulated() else function(python)


@_pure
def times(a: Any, b: Any) -> Any:
    zero = type(a)(0)
    return a * b if a != zero and b != zero else zero


@_pure
def min(a: Any, b: Any) -> Any:
    return b if b < a else a


@_pure
def max(a: Any, b: Any) -> Any:
    return b if b > a else a


@_pure
def minimum(a: Any, b: Any) -> Any:
    return b if b < a or b != b else a


@_pure
def maximum(a: Any, b: Any) -> Any:
    return b if b > a or b != b else a


lowest, highest = minimum, maximum


@_pure
def within(index: int, length: int) -> bool:
    return (index >= 0) & (index < length)


@_pure
def wrap(index: int, length: int) -> int:
    return index + length if index < 0 else index


@_pure
def broadcast(a: int, b: int) -> int:
    return b if a == 1 else a


@_pure
def broadcasts(length: int, to: int) -> bool:
    return (length == to) | (length == 1)


@_pure
def spread(index: int, length: int) -> int:
    return 0 if length == 1 else index


@_pure
def add_fits(a: int, b: int) -> bool:
    return a <= _LARGEST - b if b > 0 else a >= _SMALLEST - b


@_pure
def sub_fits(a: int, b: int) -> bool:
    return a >= _SMALLEST + b if b > 0 else a <= _LARGEST + b


@_pure
def mul_fits(a: int, b: int) -> bool:
    if -(2**31) < a < 2**31 and -(2**31) < b < 2**31:
        return True
    if a == 0 or b == 0 or a == 1 or b == 1:
        return True
    return a != _SMALLEST and b != _SMALLEST and abs(a) <= _LARGEST // abs(b)
