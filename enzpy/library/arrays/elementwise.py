"""Ufuncs and operators on arrays: a function of scalars, at each index of a broadcast shape."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from enzpy.ir.nodes import Value, const
from enzpy.ir.types import BOOL, COMPLEX, FLOAT, INT, ScalarType
from enzpy.library import lengths, ordering, storing, views
from enzpy.library.arrays.arguments import TRUE_, as_out, require_same_kind
from enzpy.library.complexes import magnitudes
from enzpy.library.context import Context
from enzpy.library.convert import as_scalar, present, promoted, truth
from enzpy.library.creation import element_type
from enzpy.library.lengths import Shape
from enzpy.library.registry import implements
from enzpy.library.ufuncs import ON_SCALARS
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Symbol,
    Tuple,
    is_none,
    scalar_type,
)

Formula = Callable[..., Symbol | Value]


def as_operand(c: Context, value: Symbol) -> Symbol:
    """An array for anything with an axis. Python's numbers stay weak."""
    value = present(c, value)
    if storing.is_array_like(value):
        return storing.to_array(c, value)
    return views.scalar_if_0d(c, value) if isinstance(value, Array) else value


def _values(c: Context, found: Symbol | Value) -> list[Value]:
    items = found.items if isinstance(found, Tuple) else (found,)
    return [item if isinstance(item, Value) else as_scalar(c, item).value for item in items]


def _elements(c: Context, operands: list[Symbol], index: list[Value], shape: Shape) -> list[Symbol]:
    return [
        views.read_broadcast(c, x, index, shape) if isinstance(x, Array) else x for x in operands
    ]


def _tabulated(c: Context, formula: Formula, operands: list[Symbol], shape: Shape) -> list[Array]:
    arrays = [x for x in operands if isinstance(x, Array)]

    def items(index: list[Value]) -> list[Value]:
        return _values(c, formula(*_elements(c, operands, index, shape)))

    order = ordering.order_of(*arrays)
    missing = len(shape) - len(order)
    results = views.tabulate_all(c, shape, items, (*range(missing), *(a + missing for a in order)))
    return [replace(result, order_known=ordering.agree(arrays)) for result in results]


def elementwise(c: Context, formula: Formula, *given: Symbol) -> Any:
    """`formula` of the operands' elements. It takes scalars, and gives one, an IR value or a tuple.

    The result is a scalar if no operand has an axis.
    """
    operands = [as_operand(c, x) for x in given]
    shapes = [x.shape for x in operands if isinstance(x, Array)]
    if not shapes:
        found = formula(*operands)
        return Scalar(found, weak=False) if isinstance(found, Value) else found
    results = _tabulated(c, formula, operands, lengths.broadcast_shapes(c, shapes))
    return results[0] if len(results) == 1 else Tuple(tuple(results))


def elementwise_into(
    c: Context, targets: Sequence[Array], formula: Formula, *given: Symbol
) -> None:
    """Store the results of `elementwise`, as if all were computed first."""
    operands, shape = [as_operand(c, x) for x in given], targets[0].shape
    for operand in (x for x in (*operands, *targets[1:]) if isinstance(x, Array)):
        if operand.rank > len(shape):
            raise Raises(ValueError, "non-broadcastable output operand")
        lengths.require_broadcasts(c, operand.shape, shape)
    if c.wrapping and len(targets) == 1:
        _into_as_numba_does(c, targets[0], formula, operands)
        return
    for target, result in zip(targets, _tabulated(c, formula, operands, shape), strict=True):
        require_same_kind(result.element, target.element)
        storing.assign(c, target, result, fresh=True)


def _into_as_numba_does(
    c: Context, target: Array, formula: Formula, operands: list[Symbol]
) -> None:
    """Element by element, so that `x[1:] += x[:-1]` sees its own stores."""
    in_c = [
        ordering.is_c_ordered(x) for x in operands if isinstance(x, Array) and ordering.is_known(x)
    ]
    order = range(target.rank)[:: -1 if 2 * sum(in_c) < len(in_c) else 1]
    with c.nest(target.shape, order) as index:
        (value,) = _values(c, formula(*_elements(c, operands, index, target.shape)))
        views.write(c, target, index, views.converted(c, value, target.element))


def _as_numba_types(c: Context, args: Sequence[Symbol]) -> Sequence[Symbol]:
    """To numba a Python int is an int64, and so it widens an array of narrower integers."""
    is_integer = [isinstance(x, Array) and x.element.is_integer for x in args]
    if not c.wrapping or not any(is_integer):
        return args
    return [replace(x, weak=False) if isinstance(x, Scalar) and x.type == INT else x for x in args]


def _in_dtype(c: Context, ufunc: np.ufunc, to: ScalarType, *args: Symbol) -> Symbol:
    scalars = [as_scalar(c, x) for x in args]
    python = {INT: int, FLOAT: float, COMPLEX: complex}
    given = [python.get(x.type, x.type.numpy) if x.weak else x.type.numpy for x in scalars]
    try:
        wanted = (*[None] * ufunc.nin, *[to.numpy] * ufunc.nout)
        types = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), signature=wanted)
    except TypeError as error:
        raise Raises(TypeError, str(error)) from None
    cast = (promoted(c, x, scalar_type(type_)) for x, type_ in zip(scalars, types, strict=False))
    return ON_SCALARS[ufunc](c, *(Scalar(value, weak=False) for value in cast))


def _where_set(c: Context, formula: Formula, count: int, mask: Symbol, *args: Symbol) -> Symbol:
    """After `count` operands come the old results, if there are any."""
    results = _values(c, formula(*args[:count]))
    old = [as_scalar(c, x).value for x in args[count:]] or [
        const(0, r.scalar_type) for r in results
    ]
    chosen = []
    for new, kept in zip(results, old, strict=True):
        require_same_kind(new.scalar_type, kept.scalar_type)
        value = c("select", truth(c, mask), c.cast(new, kept.scalar_type), kept)
        chosen.append(Scalar(value, weak=False))
    return chosen[0] if len(chosen) == 1 else Tuple(tuple(chosen))


def like_a_ufunc(
    c: Context,
    formula: Formula,
    args: Sequence[Symbol],
    outs: Sequence[Symbol],
    where: Symbol = TRUE_,
) -> Symbol:
    """`elementwise`, with a ufunc's `out` and `where`."""
    targets = [as_out(c, out) for out in outs if not is_none(out)]
    if where != TRUE_:
        mask = as_operand(c, where)
        if isinstance(mask, Array) and mask.element != BOOL:
            raise Raises(TypeError, "`where` must be an array of bools")
        formula = partial(_where_set, c, formula, len(args))
        args = [mask, *args, *(replace(target, frozen=False) for target in targets)]
    if not targets:
        return elementwise(c, formula, *args)
    elementwise_into(c, targets, formula, *args)
    return targets[0] if len(targets) == 1 else Tuple(tuple(targets))


def register_ufunc(ufunc: np.ufunc) -> None:
    def meaning(
        c: Context, *args: Symbol, out: Symbol = NONE, where: Symbol = TRUE_, dtype: Symbol = NONE
    ) -> Symbol:
        outs = args[ufunc.nin :] or (out.items if isinstance(out, Tuple) else (out,))
        given = sum(not is_none(each) for each in outs)
        if len(args) < ufunc.nin or len(outs) > ufunc.nout:
            raise Raises(TypeError, f"{ufunc.__name__}() takes {ufunc.nin} operands")
        if 0 < given < ufunc.nout:
            raise Refusal("`out` for only one of two results is not supported", "Give both.")
        formula = partial(ON_SCALARS[ufunc], c)
        if not is_none(dtype):
            formula = partial(_in_dtype, c, ufunc, element_type(c, dtype, FLOAT))
        is_plain = not given and is_none(dtype) and where == TRUE_
        if is_plain and (squares := magnitudes.squared(c, ufunc, args)):
            return squares
        result = like_a_ufunc(c, formula, _as_numba_types(c, args[: ufunc.nin]), outs, where)
        if is_plain:
            magnitudes.note(c, ufunc, args, result)
        return result

    implements(ufunc, exact_layout=True)(meaning)


for _ufunc in ON_SCALARS:
    register_ufunc(_ufunc)
