"""What the names in `numba.cuda` mean inside a kernel."""

import math
from dataclasses import dataclass

import numba

from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, ZERO, Value, const
from enzpy.ir.types import INT, SCALAR_TYPES, BufferType, ScalarType
from enzpy.library import slicing, storing, views
from enzpy.library.context import Context, known
from enzpy.library.convert import as_scalar, truth
from enzpy.library.creation import as_integers, element_type
from enzpy.library.indexing import parts_of
from enzpy.library.merge import select
from enzpy.library.registry import FUNCTIONS, call, implements
from enzpy.library.values import NONE, Array, Refusal, Scalar, Static, Symbol, Tuple, literal

_GEOMETRY = {
    "threadIdx": "thread_index",
    "blockIdx": "block_index",
    "blockDim": "block_size",
    "gridDim": "grid_size",
}
_ATOMICS = "add sub max min nanmax nanmin and_ or_ xor exch inc dec".split()
_NAMESPACES = frozenset([*_GEOMETRY, "shared", "local", "const", "atomic"])


@dataclass(frozen=True)
class Name:
    """The simulator has these objects only while a kernel runs, so they go by name."""

    dotted: str

    @property
    def __name__(self) -> str:
        return f"cuda.{self.dotted}"

    def __call__(self) -> None:
        """Only its meaning is ever called."""


def attribute(c: Context, dotted: str) -> Symbol:
    if dotted in SCALAR_TYPES:
        return Static(getattr(numba, dotted.replace("bool", "boolean")))
    _require_kernel(c, dotted)
    owner, _, axis = dotted.partition(".")
    if owner in _GEOMETRY and axis in ("x", "y", "z"):
        return Scalar(_geometry(c, _GEOMETRY[owner], "xyz".index(axis)))
    if dotted == "warpsize":
        return literal(32)
    if dotted not in _NAMESPACES and Name(dotted) not in FUNCTIONS:
        raise Refusal(
            f"`cuda.{dotted}` is not supported",
            "Let threads talk through shared arrays, `cuda.syncthreads` and `cuda.atomic.add`.",
        )
    return Static(Name(dotted))


def _require_kernel(c: Context, dotted: str) -> None:
    if not c.in_kernel:
        raise Refusal(
            f"`cuda.{dotted}` is supported only inside a kernel",
            "Differentiate each launch: `autodiff(mode, kernel[blocks, threads], ...)`.",
        )


def _require_whole_kernel(c: Context, dotted: str) -> None:
    _require_kernel(c, dotted)
    if c.target == "thread":
        raise Refusal(
            f"`cuda.{dotted}` is not supported in a function that one thread differentiates",
            "Differentiate the whole launch: `autodiff(mode, kernel[blocks, threads], ...)`.",
        )


def _geometry(c: Context, code: str, axis: int) -> Value:
    _require_kernel(c, "grid")
    if 0 < c.launch_rank <= axis:
        return ONE if code.endswith("size") else ZERO
    return c.once((code, axis), lambda b: b(code, axis))


def _per_axis(c: Context, ndim: Symbol, *codes: str) -> Symbol:
    """A product of the first two, plus any third."""
    count, found = known(c, ndim, "the number of axes"), []
    if count not in (1, 2, 3):
        raise Refusal("a grid has 1, 2 or 3 axes", "Pass one of those numbers.")
    for axis in range(count):
        first, second, *third = (_geometry(c, code, axis) for code in codes)
        found.append(Scalar(c("add", c("mul", first, second, exact=True), *third or [ZERO])))
    return found[0] if count == 1 else Tuple(tuple(found))


@implements(Name("grid"))
def _grid(c: Context, ndim: Symbol) -> Symbol:
    return _per_axis(c, ndim, "block_index", "block_size", "thread_index")


@implements(Name("gridsize"))
def _gridsize(c: Context, ndim: Symbol) -> Symbol:
    return _per_axis(c, ndim, "grid_size", "block_size")


@implements(Name("syncthreads"))
def _syncthreads(c: Context) -> Symbol:
    _require_whole_kernel(c, "syncthreads")
    c.effect("barrier")
    return NONE


def _fixed_shape(c: Context, shape: Symbol) -> list[Value]:
    return [const(known(c, Scalar(n), "the shape of this array")) for n in as_integers(c, shape)]


def _element(c: Context, dtype: Symbol) -> ScalarType:
    element = element_type(c, dtype, INT)
    if element.is_complex:
        raise Refusal("complex numbers are not supported on a GPU", "Keep the two parts apart.")
    return element


@implements(Name("local.array"))
def _local_array(c: Context, shape: Symbol, dtype: Symbol, alignment: Symbol = NONE) -> Symbol:
    _require_kernel(c, "local.array")
    lengths = _fixed_shape(c, shape)
    type_ = BufferType(_element(c, dtype), len(lengths))
    return Array(c.alloc(type_, lengths, False, space="local"), tuple(lengths))


@implements(Name("shared.array"))
def _shared_array(c: Context, shape: Symbol, dtype: Symbol, alignment: Symbol = NONE) -> Symbol:
    """There is one for each place in the source, however often that is reached."""
    _require_whole_kernel(c, "shared.array")
    assert c.position is not None
    lengths = _fixed_shape(c, shape)
    type_, is_dynamic = BufferType(_element(c, dtype), len(lengths)), lengths == [ZERO]

    def make(b: Builder) -> Value:
        whole = [b("shared_length", type_.element.size)] if is_dynamic else lengths
        return b.alloc(type_, whole, False, space="shared")

    buffer = c.once("dynamic" if is_dynamic else (*c.position[:3], type_, *lengths), make)
    if buffer.type != type_:
        raise Refusal(
            "dynamic shared memory of two dtypes is not supported",
            "Give one of the arrays a constant shape.",
        )
    return Array(buffer, tuple(c.shape(buffer)))


@implements(Name("const.array_like"))
def _constant_array(c: Context, ndarray: Symbol) -> Symbol:
    return ndarray


@implements(Name("selp"))
def _selp(c: Context, condition: Symbol, then: Symbol, otherwise: Symbol) -> Symbol:
    return select(c, truth(c, condition), then, otherwise)


@implements(Name("cbrt"))
def _cbrt(c: Context, x: Symbol) -> Symbol:
    return call(c, math.cbrt, x)


@implements(Name("fma"))
def _fma(c: Context, *operands: Symbol) -> Symbol:
    to = storing.common_element(c, operands)
    return Scalar(c("fma", *(c.cast(as_scalar(c, x).value, to) for x in operands)), weak=False)


def _register_atomic(how: str) -> None:
    @implements(Name(f"atomic.{how}"))
    def atomic(c: Context, ary: Symbol, idx: Symbol, val: Symbol) -> Symbol:
        _require_kernel(c, f"atomic.{how}")
        found = slicing.locate(c, ary, parts_of(idx)) if isinstance(ary, Array) else None
        if not isinstance(ary, Array) or not isinstance(found, list):
            raise Refusal("an atomic takes an array and an element's index", "Index every axis.")
        if ary.buffer.made_by("alloc") and not opcodes.is_shared(ary.buffer):
            raise Refusal("a local array takes no atomics", "Only one thread sees it: write `+=`.")
        views.require_writable(c, ary)
        value = storing.to_element(c, val, ary.element)
        is_sum = ary.element.is_float and how in ("add", "sub")
        value = c("neg", value) if is_sum and how == "sub" else value
        index = views.buffer_index(c, ary, found)
        op = c.effect("accumulate", ary.buffer, *index, value, how="add" if is_sum else how)
        op.attrs["ordered"] = True
        return Scalar(op.add_result(ary.element), weak=False)


for _how in _ATOMICS:
    _register_atomic(_how)
