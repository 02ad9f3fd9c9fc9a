"""The simulator's versions of what `hardware` has. Python's `math` would raise, not give NaN."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import numpy as np
from numba import cuda
from numba.cuda.simulator.kernelapi import FakeCUDAShared

from enzpy import runtime
from enzpy.runtime.gpu.kernels import function

MATH = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1
floor fma fmod gamma hypot ldexp lgamma log log10 log1p log2 nextafter polygamma pow powi remainder
rint signbit sin sinh sqrt tan tanh trunc truncate""".split()
__all__ = [
    *MATH,
    "add_anywhere",
    "add_by_warp",
    "are_apart",
    "launching",
    "stop",
    "take",
    "without_axes",
]
globals().update({name: getattr(runtime, name) for name in MATH})
_launching = threading.Lock()  # the simulator runs one kernel at a time


@function
def add_by_warp(array: Any, index: Any, term: Any) -> None:
    cuda.atomic.add(array, index, term)


add_anywhere = add_by_warp


@function
def take(array: Any, index: Any) -> Any:
    return cuda.atomic.exch(array, index, 0)


def without_axes(array: Any) -> Any:
    return array.reshape(())


def stop(error: type[Exception], message: str) -> None:
    raise error(message)


def are_apart(a: Any, b: Any) -> bool:
    return not np.shares_memory(*(getattr(x, "_ary", x) for x in (a, b)))


@contextmanager
def launching() -> Iterator[None]:
    """The simulator may hand two threads different shared arrays, if both ask for one at once."""
    original = FakeCUDAShared.array

    def array(self: Any, shape: Any, dtype: Any) -> Any:
        if shape == 0:
            return original(self, shape, np.dtype(str(dtype)))
        caller = sys._getframe(1)
        return self._allocations.setdefault(
            (caller.f_code, caller.f_lineno), np.empty(shape, str(dtype))
        )

    with _launching, mock.patch.object(FakeCUDAShared, "array", array):
        yield
