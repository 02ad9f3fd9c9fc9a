"""Calls C functions by name, and reads memory by address. Every value is a 64-bit integer.

A handle of any implementation fits in one, and the constants are looked up as the code runs, so
cached code does not depend on which MPI is installed.
"""

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from enzpy.runtime import symbols
from enzpy.runtime.kernel import kernel
from enzpy.runtime.primitive import call_c, primitive, returns
from enzpy.runtime.scalar import require
from enzpy.runtime.slots import I64, WORDS

# Places among the constants. The last two are the offsets of two fields of a status.
BYTE, FLOAT, DOUBLE, INT64, SUM, NO_RANK, ANY_RANK, ANY_TAG, FIRST_OWN_TAG = range(9)
SOURCE_FIELD, TAG_FIELD = range(9, 11)
_I32 = ir.IntType(32)
_FAILED = "an MPI call failed: check its ranks and tags, and that each message fits its buffer"


@cache
def _constants() -> np.ndarray:
    from mpi4py import MPI

    if not MPI.Is_initialized():
        raise RuntimeError("MPI has not been initialised")
    status = MPI.Status()
    status.source, status.tag = 12345, 23456
    fields = np.frombuffer(status.tomemory(), np.int32).tolist()
    handles = (x.handle for x in (MPI.BYTE, MPI.FLOAT, MPI.DOUBLE, MPI.INT64_T, MPI.SUM))
    tags = MPI.COMM_WORLD.Get_attr(MPI.TAG_UB) or 32767
    ranks = MPI.PROC_NULL, MPI.ANY_SOURCE
    offsets = (4 * fields.index(value) for value in (12345, 23456))
    return np.array([*handles, *ranks, MPI.ANY_TAG, tags // 2 + 1, *offsets], np.int64)


def address_of_symbol(name: str) -> int:
    from mpi4py import MPI

    if name == "constants":
        return int(_constants().ctypes.data)
    return ctypes.cast(ctypes.CDLL(MPI.__file__)[name], ctypes.c_void_p).value or 0


def _lower_c(_: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
    name = signature.args[0].literal_value
    symbol = symbols.linked("mpi", name)
    if name.startswith("MPI_"):
        return b.sext(call_c(b, symbol, _I32, args[1:]), I64)
    return call_c(b, symbol, I64, args[1:])


@primitive(returns(types.int64), _lower_c)
def c(name: str, *args: int) -> Any:
    result = ctypes.c_int if name.startswith("MPI_") else ctypes.c_int64
    prototype = ctypes.CFUNCTYPE(result, *[ctypes.c_int64] * len(args))
    return np.int64(prototype(symbols.address("mpi", name))(*map(int, args)))


def _lower_constant(_: Any, b: Any, __: Any, args: Sequence[Any]) -> Any:
    symbol = symbols.linked("mpi", "constants")
    table = cgutils.get_or_insert_function(b.module, ir.FunctionType(I64, []), symbol)
    return b.load(b.gep(b.bitcast(table, WORDS), args))


@primitive(returns(types.int64), _lower_constant)
def constant(place: int) -> Any:
    return _constants()[place]


def _lower_word(_: Any, b: Any, __: Any, args: Sequence[Any]) -> Any:
    return b.load(b.gep(b.inttoptr(args[0], WORDS), [args[1]]))


@primitive(returns(types.int64), _lower_word)
def word(address: int, place: int) -> Any:
    return np.int64(ctypes.c_int64.from_address(int(address + 8 * place)).value)


def _lower_set_word(context: Any, b: Any, _: Any, args: Sequence[Any]) -> Any:
    b.store(args[2], b.gep(b.inttoptr(args[0], WORDS), [args[1]]))
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_set_word)
def set_word(address: int, place: int, value: int) -> None:
    ctypes.c_int64.from_address(int(address + 8 * place)).value = int(value)


def _lower_c_int(_: Any, b: Any, __: Any, args: Sequence[Any]) -> Any:
    return b.sext(b.load(b.inttoptr(args[0], _I32.as_pointer())), I64)


@primitive(returns(types.int64), _lower_c_int)
def c_int(address: int) -> Any:
    return np.int64(ctypes.c_int.from_address(int(address)).value)


@kernel
def checked(code: int) -> None:
    require(code == 0, RuntimeError, _FAILED)


@kernel
def as_count(count: int) -> int:
    require(count < 2147483648, OverflowError, "an MPI message must be smaller than 2 GiB")
    return count
