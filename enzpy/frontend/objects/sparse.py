"""Sparse matrices, between the caller's objects and those of `algorithms/sparse/`."""

from typing import Any

from enzpy.data import sparse
from enzpy.data.structures import DATA, Step
from enzpy.frontend.branches import each_case
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import fields, instances
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.frontend.python.calling import call_python
from enzpy.library.algorithms import tools
from enzpy.library.references import OneOf, Ref
from enzpy.library.templates import Built
from enzpy.library.values import NONE, Array, Maker, Opaque, Static, Symbol, Tuple

# Where the fields of a stand-in are in the caller's matrix.
STEPS: dict[Any, Step] = {
    ("field", "_data"): DATA,
    ("field", "_pattern"): ("pattern", None),
    ("field", "_shape"): ("field", "_shape"),
}
HIDDEN: Step = ("field", "_hidden")


def is_callers(ref: Ref) -> bool:
    return sparse.is_sparse_class(type(ref.sample))


def is_matrix(value: Symbol) -> bool:
    return hasattr(instances.imitated(value), "tocsr")


def parts(c: Lowering, matrix: Symbol, keeps_zeros: bool) -> tuple[str, tuple[Symbol, ...]]:
    """What `sparse.assembled` takes. The zeros are those that SciPy would not store."""
    from enzpy.library.algorithms.sparse import conversions

    matrix = c.run(conversions.stored if keeps_zeros else conversions.as_scipy_stores, matrix)
    data, pattern, shape = (c.sound(fields.bare(fields.get(c, matrix, key))) for key in STEPS)
    cls = instances.imitated(matrix)
    assert cls is not None and isinstance(pattern, Tuple)
    return cls.__name__, (data, shape, *pattern.items)


def for_python(c: Lowering, matrix: Symbol, keeps_zeros: bool = False) -> Symbol:
    name, given = parts(c, matrix, keeps_zeros)
    return Built("host.sparse_matrix", (Static(name), *given))


@intrinsic(tools.lu_factors)
def _lu_factors(c: Lowering, matrix: Symbol, raises: Symbol) -> Symbol:
    data = c.sound(fields.bare(fields.get(c, matrix, ("field", "_data"))))
    assert isinstance(data, Array)
    values, indices = ("array", data.element.name, 1), ("array", "int32", 1)
    form = ("tuple", indices, indices, values, *(values, indices, indices) * 2)
    given = [for_python(c, matrix, keeps_zeros=True), raises]
    callee = Opaque("`splu`", (("library", "enzpy.data.sparse:lu_factors"),), sparse.lu_factors)
    return call_python(c, callee, given, {}, form, "pure", Maker("splu", c.position), keeps=True)


@intrinsic(tools.factors_in)
def _factors_in(c: Lowering, lu: Opaque) -> Symbol:
    return c.environment.read((*lu.path, ("factors", None)), "lu")


@intrinsic(tools.note_hidden)
def _note_hidden(c: Lowering, matrix: Symbol, hidden: Symbol) -> Symbol:
    if isinstance(matrix, OneOf):
        return each_case(c, matrix, lambda option: _note_hidden(c, option, hidden))
    if not isinstance(matrix, Ref):
        fields.put(c, matrix, HIDDEN, hidden)
    elif c.pools.outer is None or matrix.serial >= c.pools.tops.serial:
        c.heap.put(matrix, HIDDEN, hidden)
    return NONE


@intrinsic(tools.trusted)
def _trusted(c: Lowering, function: Symbol, /, *args: Symbol) -> Symbol:
    with c.setting(trusts_indices=True):
        return c.invoke(function, *args)
