"""Calls of LAPACK, BLAS, pocketfft and SciPy's special functions."""

import ctypes
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from enzpy.runtime import symbols
from enzpy.runtime.primitive import call_c, primitive, raise_unless, returns
from enzpy.runtime.slots import BYTES, I1, I8, I64

_I32, _VOID = ir.IntType(32), ir.VoidType()
_IN_BLAS = ("trsm", "trsv")
_TOO_LARGE = "the matrix is too large for LAPACK's 32-bit indices"


def _library_of(routine: str) -> str:
    return "blas" if routine[1:] in _IN_BLAS else "lapack"


def _lower_fortran(context: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
    pointers = []
    for kind, value in zip(signature.args[1:], args[1:], strict=True):
        if isinstance(kind, types.Array):
            pointers.append(context.make_array(kind)(context, b, value).data)
            continue
        if isinstance(kind, types.StringLiteral):
            value = I8(ord(kind.literal_value))
        elif value.type == I64:
            raise_unless(context, b, b.icmp_signed("<", value, I64(2**31)), MemoryError, _TOO_LARGE)
            value = b.trunc(value, _I32)
        pointers.append(cgutils.alloca_once_value(b, value))
    routine = signature.args[0].literal_value
    symbol = symbols.linked(_library_of(routine), routine)
    call_c(b, symbol, _VOID, [b.bitcast(pointer, BYTES) for pointer in pointers])
    return context.get_dummy_value()


def _in_memory(value: Any) -> np.ndarray:
    if isinstance(value, int | np.integer) and value >= 2**31:
        raise MemoryError(_TOO_LARGE)
    if isinstance(value, str):
        return np.array(ord(value), np.uint8)
    return np.asarray(value, np.int32 if isinstance(value, int | np.integer) else None)


@primitive(returns(types.none), _lower_fortran)
def fortran(routine: str, *args: Any) -> None:
    """A routine of LAPACK or BLAS. It sees each array's memory, so a matrix by its columns."""
    held = list(map(_in_memory, args))
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(held))
    prototype(symbols.address(_library_of(routine), routine))(*(x.ctypes.data for x in held))


def _loop_name(kind: str, is_odd: Any) -> str:
    return f"rfft_n_{'odd' if is_odd else 'even'}" if kind == "rfft" else kind


def _weigh(b: Any, data: Any, sides: Sequence[Any], weight: Any) -> None:
    outer, n, inner = sides
    row, length = b.mul(inner, I64(2)), b.add(b.sdiv(n, I64(2)), I64(1))
    paired = b.mul(b.sdiv(b.sub(n, I64(1)), I64(2)), row)
    with (
        b.if_then(b.fcmp_ordered("!=", weight, weight.type(1))),
        cgutils.for_range(b, outer) as plane,
        cgutils.for_range(b, paired) as cell,
    ):
        first = b.mul(b.add(b.mul(plane.index, length), I64(1)), row)
        place = b.gep(data, [b.add(first, cell.index)])
        b.store(b.fmul(b.load(place), weight), place)


def _lower_fourier(context: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
    kind, real = signature.args[0].literal_value, signature.args[-1].dtype
    _, outer, n, inner, factor, weight, *arrays = args
    data = [
        context.make_array(type_)(context, b, array).data
        for type_, array in zip(signature.args[-2:], arrays, strict=True)
    ]
    half, size = b.add(b.sdiv(n, I64(2)), I64(1)), real.bitwidth // 8
    lengths = [half if kind == "irfft" else n, half if kind == "rfft" else n]
    items = [I64(size * (1 if kind == name else 2)) for name in ("rfft", "irfft")]
    steps = [b.mul(item, inner) for item in items]
    planes = [b.mul(step, length) for step, length in zip(steps, lengths, strict=True)]
    # The library loops over one axis: the outer one if it is alone, and otherwise the inner.
    is_last = b.icmp_signed("==", inner, I64(1))
    across = [b.select(is_last, *pair) for pair in zip(planes, items, strict=True)]

    def packed(values: list[Any]) -> Any:
        return b.bitcast(cgutils.alloca_once_value(b, cgutils.pack_array(b, values)), BYTES)

    sizes = packed([b.select(is_last, outer, inner), *lengths])
    strides, scale = packed([across[0], I64(0), across[1], *steps]), packed([factor])
    letter, direction = "f" if size == 4 else "d", BYTES(None)
    if kind in ("fft", "ifft"):
        symbol = symbols.linked("fft", f"data_{kind}_{letter}")
        direction = b.module.globals.get(symbol) or ir.GlobalVariable(b.module, I8, symbol)
    if kind == "irfft":
        _weigh(b, data[0], (outer, n, inner), weight)
    with cgutils.for_range(b, b.select(is_last, I64(1), outer)) as loop:
        source, target = (
            b.gep(b.bitcast(start, BYTES), [b.mul(loop.index, plane)])
            for start, plane in zip(data, planes, strict=True)
        )
        given = [packed([source, scale, target]), sizes, strides, direction]
        with b.if_else(b.trunc(n, I1)) as arms:
            for is_odd, arm in zip((True, False), arms, strict=True):
                name = f"{_loop_name(kind, is_odd)}_{letter}"
                with arm:
                    call_c(b, symbols.linked("fft", name), _VOID, given)
    if kind == "rfft":
        _weigh(b, data[1], (outer, n, inner), weight)
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_fourier)
def fourier(
    kind: str, outer: int, n: int, inner: int, factor: Any, weight: Any, x: Any, out: Any
) -> None:
    """`factor` times a transform of length `n` along the middle one of three axes.

    In a half spectrum, the terms that stand for two are multiplied by `weight`: in `out` after
    "rfft", and in `x` before "irfft".
    """
    if not out.size:
        return
    pairs = np.result_type(out.dtype, np.complex64)
    x, out = (
        array.reshape(-1).view(array.dtype if kind == name else pairs).reshape(outer, -1, inner)
        for array, name in ((x, "rfft"), (out, "irfft"))
    )
    if kind == "irfft" and weight != 1:
        x[:, 1 : (n + 1) // 2] *= weight
    ufunc = getattr(import_module("numpy.fft._pocketfft_umath"), _loop_name(kind, n % 2))
    ufunc(x, factor, axes=[(1,), (), (1,)], out=out)
    if kind == "rfft" and weight != 1:
        out[:, 1 : (n + 1) // 2] *= weight


def _lower_special(_: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
    symbol = symbols.linked("special", f"{signature.args[0].literal_value}_{len(args) - 1}")
    return call_c(b, symbol, ir.DoubleType(), [*args[1:], _I32(0)], pure=True)


@primitive(returns(types.float64), _lower_special)
def special(name: str, *args: float) -> Any:
    """The function of this name in `scipy.special.cython_special`, of doubles."""
    prototype = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * len(args), ctypes.c_int)
    return np.float64(prototype(symbols.address("special", f"{name}_{len(args)}"))(*args, 0))
