"""Finds the functions of tuned libraries that compiled code calls.

Code refers to each by a name such as `enzpy_lapack_dgetrf`, not by address, so it can be cached.
"""

import ctypes
import re
from functools import cache
from importlib import import_module
from typing import Any

from llvmlite import binding

_NAMED = re.compile(rb"enzpy_(blas|lapack|special|fft|mpi)_(\w+)")
_CAPSULE_NAME = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_CAPSULE_POINTER = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Ufunc(ctypes.Structure):
    """The start of `PyUFuncObject`, in NumPy's public headers."""

    _fields_ = [
        ("head", ctypes.c_char * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_void_p)),
        ("data", ctypes.POINTER(ctypes.c_void_p)),
    ]


def _pointer(capsule: Any) -> int:
    return int(_CAPSULE_POINTER(capsule, _CAPSULE_NAME(capsule)))


def _special(name: str) -> int:
    """`jv_2` is the version of `jv` that takes two doubles."""
    name, _, count = name.rpartition("_")
    wanted = f"double ({'double, ' * int(count)}int __pyx_skip_dispatch)".encode()
    exported = import_module("scipy.special.cython_special").__pyx_capi__
    versions = (x for key, x in exported.items() if re.sub(r"^__pyx_fuse[_\d]+", "", key) == name)
    return _pointer(next(x for x in versions if _CAPSULE_NAME(x) == wanted))


def _transform(name: str) -> int:
    """`irfft_d` is the inner loop of that ufunc in double precision.

    `data_fft_d` is the last argument of `fft_d`. It gives the direction, as `ifft` shares the loop.
    """
    name, _, letter = name.rpartition("_")
    ufunc = getattr(import_module("numpy.fft._pocketfft_umath"), name.removeprefix("data_"))
    place = [types[1] for types in ufunc.types].index(letter)
    fields = _Ufunc.from_address(id(ufunc))
    return int((fields.data if name.startswith("data_") else fields.functions)[place])


@cache
def address(library: str, name: str) -> int:
    if library == "mpi":
        return int(import_module("enzpy.runtime.mpi.foreign").address_of_symbol(name))
    if library in ("blas", "lapack"):
        return _pointer(import_module(f"scipy.linalg.cython_{library}").__pyx_capi__[name])
    return _special(name) if library == "special" else _transform(name)


@cache
def linked(library: str, name: str) -> str:
    """The symbol under which compiled code now finds it."""
    symbol = f"enzpy_{library}_{name}"
    binding.add_symbol(symbol, address(library, name))
    return symbol


def link_all(object_code: bytes) -> None:
    """Loading code before its symbols are known would crash the process."""
    for library, name in set(_NAMED.findall(object_code)):
        linked(library.decode(), name.decode())
