"""Matrix products on parts of arrays: SciPy's BLAS, or loops where that would not do."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from enzpy.runtime import symbols
from enzpy.runtime.primitive import Primitive, call_c, primitive, returns
from enzpy.runtime.slots import BYTES, I1, I8, I64

Index = tuple[int, ...]
_LARGEST_BY_LOOPS = 216  # multiplications; a call to BLAS costs about as much
_I32 = ir.IntType(32)


def _lower_matrix(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    offsets = []
    for index in args[1:]:
        offsets.append(I64(0))
        for axis, stride in enumerate(cgutils.unpack_tuple(builder, array.strides)):
            offsets[-1] = builder.add(
                offsets[-1], builder.mul(builder.extract_value(index, axis), stride)
            )
    first = builder.gep(builder.bitcast(array.data, BYTES), offsets[:1])
    parts = [builder.bitcast(first, array.data.type), *offsets[1:]]
    return context.make_tuple(builder, signature.return_type, parts)


@primitive(
    lambda array, *_: types.Tuple([types.CPointer(array.dtype), types.int64, types.int64]),
    _lower_matrix,
)
def matrix(array: np.ndarray, first: Index, down: Index, across: Index) -> Any:
    """The matrix whose element `i, j` is `array[first + i * down + j * across]`."""
    return array, first, down, across


class _Matrix(NamedTuple):
    """LLVM values. The steps are in bytes."""

    data: Any
    down: Any
    across: Any
    rows: Any
    columns: Any

    @property
    def transposed(self) -> "_Matrix":
        return _Matrix(self.data, self.across, self.down, self.columns, self.rows)


class _Writer:
    """Writes `product(c, a, b, sign, guarded)`, once for each module and precision."""

    def __init__(self, function: Any, real: Any) -> None:
        self.b, self.real = ir.IRBuilder(function.append_basic_block()), real
        self.size = I64(4 if real == ir.FloatType() else 8)
        *flat, self.sign, guarded = function.args
        c, x, y = (_Matrix(*flat[first : first + 5]) for first in (0, 5, 10))
        b = self.b
        work = b.fmul(
            b.fmul(*(b.sitofp(n, real) for n in (c.rows, c.columns))), b.sitofp(x.columns, real)
        )
        with b.if_then(b.fcmp_ordered(">", work, real(_LARGEST_BY_LOOPS))):
            self.by_blas(c, x, y, guarded)
        self.by_loops(c, x, y, guarded)
        b.ret_void()

    def choose(self, condition: Any, then: _Matrix, otherwise: _Matrix) -> _Matrix:
        return _Matrix(
            *(self.b.select(condition, *pair) for pair in zip(then, otherwise, strict=True))
        )

    @contextmanager
    def count(self, stop: Any) -> Iterator[Any]:
        with cgutils.for_range(self.b, stop) as loop:
            yield loop.index

    def at(self, x: _Matrix, i: Any, j: Any) -> Any:
        offset = self.b.add(self.b.mul(i, x.down), self.b.mul(j, x.across))
        return self.b.bitcast(self.b.gep(self.b.bitcast(x.data, BYTES), [offset]), x.data.type)

    def leading(self, x: _Matrix) -> Any:
        """BLAS's leading dimension if `x` is stored by columns, and otherwise 0."""
        b, one = self.b, I64(1)
        step = b.select(b.icmp_signed("==", x.columns, one), b.mul(x.rows, self.size), x.across)
        lead = b.sdiv(step, self.size)
        conditions = [
            b.or_(b.icmp_signed("==", x.down, self.size), b.icmp_signed("==", x.rows, one)),
            b.icmp_signed("==", b.mul(lead, self.size), step),
            b.icmp_signed(">=", lead, x.rows),
            b.icmp_unsigned("<", b.or_(lead, x.columns), I64(2**31)),
        ]
        for condition in conditions:
            lead = b.select(condition, lead, I64(0))
        return lead

    def by_columns(self, x: _Matrix) -> tuple[Any, _Matrix, Any]:
        """Whether `x` must be transposed to lie by columns, that matrix, and its `leading`."""
        turned = cgutils.is_null(self.b, self.leading(x))
        stored = self.choose(turned, x.transposed, x)
        return turned, stored, self.leading(stored)

    def is_finite(self, x: _Matrix) -> Any:
        """For a matrix that is stored by columns."""
        b = self.b
        bits = ir.IntType(8 * self.size.constant)
        infinity = b.bitcast(self.real(math.inf), bits)
        # Adding one to an exponent of all ones carries into the sign bit.
        carry, seen = b.and_(infinity, b.neg(infinity)), cgutils.alloca_once_value(b, bits(0))
        is_packed = b.icmp_signed("==", x.across, b.mul(x.rows, self.size))
        length = b.select(is_packed, b.mul(x.rows, x.columns), x.rows)
        with self.count(b.select(is_packed, I64(1), x.columns)) as j, self.count(length) as i:
            item = b.load(b.gep(self.at(x, I64(0), j), [i]), align=1)
            exponent = b.and_(b.bitcast(item, bits), infinity)
            b.store(b.or_(b.load(seen), b.add(exponent, carry)), seen)
        return b.icmp_signed(">=", b.load(seen), bits(0))

    def by_blas(self, c: _Matrix, x: _Matrix, y: _Matrix, guarded: Any) -> None:
        """Returns from the function, unless BLAS cannot do it."""
        b = self.b
        turned, c, c_lead = self.by_columns(c)
        x, y = self.choose(turned, y.transposed, x), self.choose(turned, x.transposed, y)
        (x_turned, x_stored, x_lead), (y_turned, y_stored, y_lead) = map(self.by_columns, (x, y))
        fits = [cgutils.is_not_null(b, lead) for lead in (c_lead, x_lead, y_lead)]
        with b.if_then(b.and_(b.and_(*fits[:2]), fits[2])):
            x_data, y_data = (cgutils.alloca_once_value(b, each.data) for each in (x, y))
            leads = [cgutils.alloca_once_value(b, lead) for lead in (x_lead, y_lead)]
            with b.if_then(guarded):
                for stored, data, lead in zip(
                    (x_stored, y_stored), (x_data, y_data), leads, strict=True
                ):
                    with b.if_then(b.not_(self.is_finite(stored)), likely=False):
                        b.store(self.finite_copy(stored), data)
                        b.store(stored.rows, lead)
            found = [b.load(data) for data in (x_data, y_data)]
            has_memory = b.and_(*(cgutils.is_not_null(b, data) for data in found))
            with b.if_then(has_memory):
                letters = [
                    b.select(each, I8(ord("T")), I8(ord("N"))) for each in (x_turned, y_turned)
                ]
                operands = [found[0], b.load(leads[0]), found[1], b.load(leads[1])]
                one = self.real(1)
                self.gemm(
                    [
                        *letters,
                        c.rows,
                        c.columns,
                        x.columns,
                        self.sign,
                        *operands,
                        one,
                        c.data,
                        c_lead,
                    ]
                )
            for data, trio in zip(
                found, ((c, x, y), (c.transposed, y.transposed, x.transposed)), strict=True
            ):
                with b.if_then(b.icmp_unsigned("!=", data, trio[1].data), likely=False):
                    call_c(b, "PyMem_RawFree", ir.VoidType(), [b.bitcast(data, BYTES)])
                    with b.if_then(has_memory):
                        self.add_non_finite(*trio)
            with b.if_then(has_memory):
                b.ret_void()

    def gemm(self, args: list[Any]) -> None:
        b = self.b
        args = [b.trunc(value, _I32) if value.type == I64 else value for value in args]
        pointers = [v if v.type.is_pointer else cgutils.alloca_once_value(b, v) for v in args]
        symbol = symbols.linked("blas", "sgemm" if self.real == ir.FloatType() else "dgemm")
        call_c(b, symbol, ir.VoidType(), pointers)

    def is_special(self, item: Any) -> Any:
        size = call_c(self.b, f"llvm.fabs.f{8 * self.size.constant}", self.real, [item])
        return self.b.fcmp_unordered(">=", size, self.real(math.inf))

    def finite_copy(self, x: _Matrix) -> Any:
        """Packed by columns, with zero for each infinity or NaN. Null if there is no memory."""
        b = self.b
        across = b.mul(x.rows, self.size)
        memory = call_c(b, "PyMem_RawMalloc", BYTES, [b.mul(across, x.columns)])
        copy = x._replace(data=b.bitcast(memory, x.data.type), down=self.size, across=across)
        with (
            b.if_then(cgutils.is_not_null(b, memory)),
            self.count(x.columns) as j,
            self.count(x.rows) as i,
        ):
            item = b.load(self.at(x, i, j), align=1)
            b.store(b.select(self.is_special(item), self.real(0), item), self.at(copy, i, j))
        return copy.data

    def add_non_finite(self, c: _Matrix, x: _Matrix, y: _Matrix) -> None:
        """Add the terms that `finite_copy` took out of `x`. Adding one twice does no harm."""
        b = self.b
        with self.count(x.rows) as i, self.count(x.columns) as k:
            p = b.load(self.at(x, i, k), align=1)
            with b.if_then(self.is_special(p), likely=False), self.count(y.columns) as j:
                q, cell = b.load(self.at(y, k, j), align=1), self.at(c, i, j)
                term = b.select(b.fcmp_ordered("==", q, self.real(0)), q, b.fmul(p, q))
                b.store(b.fadd(b.load(cell, align=1), b.fmul(term, self.sign)), cell, align=1)

    def by_loops(self, c: _Matrix, x: _Matrix, y: _Matrix, guarded: Any) -> None:
        b, zero = self.b, self.real(0)
        with self.count(c.rows) as i, self.count(c.columns) as j:
            total = cgutils.alloca_once_value(b, b.load(self.at(c, i, j), align=1))
            with self.count(x.columns) as k:
                p, q = b.load(self.at(x, i, k), align=1), b.load(self.at(y, k, j), align=1)
                has_zero = b.or_(*(b.fcmp_ordered("==", factor, zero) for factor in (p, q)))
                term = b.select(b.and_(guarded, has_zero), zero, b.fmul(p, q))
                b.store(b.fadd(b.load(total), b.fmul(term, self.sign)), total)
            b.store(b.load(total), self.at(c, i, j), align=1)


def _product(name: str, sign: int, guarded: bool, doc: str) -> Primitive:
    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        m, n, k = cgutils.unpack_tuple(builder, args[3], 3)
        flat = []
        for given, shape in zip(args, ((m, n), (m, k), (k, n)), strict=False):
            flat += [*cgutils.unpack_tuple(builder, given, 3), *shape]
        dtype = signature.args[0][0].dtype
        flat.append(context.get_value_type(dtype)(sign))
        prototype = ir.FunctionType(ir.VoidType(), [*(value.type for value in flat), I1])
        function = cgutils.get_or_insert_function(
            builder.module, prototype, f"enzpy_product_{dtype}"
        )
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            function.attributes.add("noinline")
            _Writer(function, context.get_value_type(dtype))
        builder.call(function, [*flat, I1(guarded)])
        return context.get_dummy_value()

    def body(c: Any, a: Any, b: Any, sides: Index) -> None:
        m, n, k = sides
        x, y = a[0][_cells(a, m, k)] * a[0].dtype.type(sign), b[0][_cells(b, k, n)]
        if guarded and not (np.isfinite(x).all() and np.isfinite(y).all()):
            x = x[:, :, None]
            np.add.at(c[0], _cells(c, m, n), np.where((x == 0) | (y == 0), 0, x * y).sum(1))
        else:
            np.add.at(c[0], _cells(c, m, n), x @ y)

    body.__name__, body.__doc__ = name, doc
    return Primitive(body, returns(types.none), lower)


def _cells(given: Any, rows: int, columns: int) -> tuple[np.ndarray, ...]:
    i, j = np.ogrid[:rows, :columns]
    return tuple(
        first + i * down + j * across for first, down, across in zip(*given[1:], strict=True)
    )


add_product = _product("add_product", 1, False, "`c += a @ b`, where `sides` are m, n and k.")
add_times = _product("add_times", 1, True, "`c += a @ b`, but zero times anything is zero.")
subtract_product = _product("subtract_product", -1, False, "`c -= a @ b`.")
subtract_times = _product("subtract_times", -1, True, "`c -= a @ b`, guarded as `add_times` is.")
