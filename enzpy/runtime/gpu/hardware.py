"""What only a real GPU has: its maths library, warps, and addresses."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from llvmlite import ir
from numba import cuda, types
from numba.cuda import cgutils, libdevice
from numba.cuda.extending import intrinsic, overload

from enzpy.runtime.gpu.kernels import function

_UNARY = """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor gamma
lgamma log log10 log1p log2 rint sin sinh sqrt tan tanh trunc""".split()
_BINARY = "atan2 copysign fmod hypot nextafter pow remainder".split()
__all__ = [
    *_UNARY,
    *_BINARY,
    *"add_anywhere add_by_warp fma ldexp polygamma powi signbit stop take truncate".split(),
    "are_apart",
    "launching",
    "without_axes",
]
_FULL_WARP = 0xFFFFFFFF
launching: Any = nullcontext


def _from_libdevice(name: str) -> Any:
    """In the precision of its first argument."""

    def stub(*args: Any) -> Any:
        raise NotImplementedError(f"only a kernel can call gpu.{name}")

    @overload(stub, target="cuda", strict=False)
    def choose(*args: Any) -> Any:
        stem = "tgamma" if name == "gamma" else name
        chosen = getattr(libdevice, stem + "f" * (args[0] == types.float32))
        return lambda *args: chosen(*args)

    return stub


globals().update({name: _from_libdevice(name) for name in (*_UNARY, *_BINARY, "fma")})
_ldexp, _pow, _copysign = map(_from_libdevice, ("ldexp", "pow", "copysign"))


@function
def ldexp(x: Any, exponent: int) -> Any:
    return _ldexp(x, np.int32(max(min(exponent, 10_000), -10_000)))


@function
def powi(x: Any, exponent: int) -> Any:
    size = _pow(abs(x), type(x)(exponent))  # a float32 cannot tell a large odd exponent
    return _copysign(size, x) if exponent & 1 else size


@function
def signbit(x: Any) -> bool:
    return _copysign(type(x)(1), x) < type(x)(0)


@function
def truncate(x: Any) -> Any:
    limit = type(x)(2.0**63)
    if x != x or abs(x) >= limit:
        return 0 if x != x else 2**63 - 1 if x > limit - limit else -(2**63)
    return np.int64(x)


@function
def polygamma(argument: Any, order: int) -> float:
    """Only first derivatives are taken on a GPU, so this is the digamma function."""
    x, total = np.float64(argument), 0.0
    if x <= 0:
        if x == math.floor(x):
            return math.nan
        x, total = 1 - x, -math.pi / math.tan(math.pi * (x - libdevice.rint(x)))
    while x < 12:
        x, total = x + 1, total - 1 / x
    r, series = 1 / (x * x), 0.0
    for coefficient in (1 / 12, -691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12):
        series = (series + coefficient) * r
    return total + math.log(x) - 0.5 / x - series


def _element(context: Any, builder: Any, kinds: Sequence[Any], args: Sequence[Any]) -> Any:
    array = context.make_array(kinds[0])(context, builder, args[0])
    is_tuple = isinstance(kinds[1], types.BaseTuple)
    parts = (
        zip(cgutils.unpack_tuple(builder, args[1]), kinds[1], strict=True)
        if is_tuple
        else [(args[1], kinds[1])]
    )
    index = [context.cast(builder, part, kind, types.int64) for part, kind in parts]
    return cgutils.get_item_pointer(context, builder, kinds[0], array, index)


@intrinsic
def _address(_: Any, array: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        return builder.ptrtoint(_element(context, builder, signature.args, args), ir.IntType(64))

    return types.int64(array, index), lower


@intrinsic
def _start(_: Any, array: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.ptrtoint(data, ir.IntType(64))

    return types.int64(array), lower


@function
def _is_packed(array: Any) -> bool:
    step, packed = array.itemsize, True
    for axis in range(array.ndim - 1, -1, -1):
        step, packed = step * array.shape[axis], packed and array.strides[axis] == step
    return packed


@function
def are_apart(a: Any, b: Any) -> bool:
    """Exact for contiguous arrays. Strided ones may interleave, so only their starts count."""
    gap = _start(b) - _start(a)
    if a.size == 0 or b.size == 0:
        return True
    if _is_packed(a) and _is_packed(b):
        return gap >= a.size * a.itemsize or -gap >= b.size * b.itemsize
    return gap != 0


@intrinsic
def _is_local(_: Any, array: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        cell = builder.bitcast(_element(context, builder, signature.args, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.IntType(1), [cell.type])
        test = cgutils.get_or_insert_function(builder.module, kind, "llvm.nvvm.isspacep.local")
        return builder.call(test, [cell])

    return types.boolean(array, index), lower


@intrinsic
def take(_: Any, array: Any, index: Any) -> Any:
    """An element, which becomes zero in the same step. numba can exchange only integers."""

    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        cell, bits = (
            _element(context, builder, signature.args, args),
            ir.IntType(array.dtype.bitwidth),
        )
        old = builder.atomic_rmw(
            "xchg", builder.bitcast(cell, bits.as_pointer()), bits(0), "monotonic"
        )
        return builder.bitcast(old, cell.type.pointee)

    return array.dtype(array, index), lower


@intrinsic
def without_axes(_: Any, array: Any) -> Any:
    """A 0-d view of the first element."""

    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        old = context.make_array(array)(context, builder, args[0])
        new = context.make_array(signature.return_type)(context, builder)
        new.data, new.itemsize, new.nitems = old.data, old.itemsize, old.nitems
        return new._getvalue()

    return array.copy(ndim=0)(array), lower


@intrinsic
def _trap(_: Any) -> Any:
    def lower(context: Any, builder: Any, *_: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.trap"), [])
        return context.get_dummy_value()

    return types.none(), lower


def stop(error: type[Exception], message: str) -> None:
    """Print the message and abort the launch: a device function has no other way to be heard."""
    raise error(message)


@overload(stop, target="cuda", strict=False, prefer_literal=True)
def _stop(error: Any, message: Any) -> Any:
    if not isinstance(message, types.StringLiteral):
        return None
    text = f"enzpy: {message.literal_value}"

    def report(error: Any, message: Any) -> None:
        print(text)
        _trap()

    return report


@intrinsic
def _add_at(_: Any, address: Any, term: Any) -> Any:
    """In assembly, or NVVM would warn of an atomic on a local array, though none is reached."""

    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        kind, register = (
            ir.FunctionType(ir.VoidType(), [x.type for x in args]),
            "fd"[term.bitwidth // 64],
        )
        code = f"red.add.f{term.bitwidth} [$0], $1;"
        builder.asm(kind, code, f"l,{register},~{{memory}}", args, side_effect=True)
        return context.get_dummy_value()

    return types.none(address, term), lower


@function
def add_anywhere(array: Any, index: Any, term: Any) -> None:
    """An atomic on a thread's local memory would trap."""
    if _is_local(array, index):
        array[index] += term
    else:
        _add_at(_address(array, index), term)


@function
def add_by_warp(array: Any, index: Any, term: Any) -> None:
    """One atomic in place of 32, if a whole warp is here with the same cell."""
    address = _address(array, index)
    if cuda.activemask() == _FULL_WARP and cuda.all_sync(
        _FULL_WARP, address == cuda.shfl_sync(_FULL_WARP, address, 0)
    ):
        for distance in (16, 8, 4, 2, 1):
            term += cuda.shfl_down_sync(_FULL_WARP, term, distance)
        if cuda.laneid != 0:
            return
    cuda.atomic.add(array, index, term)
