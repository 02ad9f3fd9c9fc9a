"""The built-in functions that take lists and objects as themselves."""

import math
import operator
from functools import partial
from typing import Any

import numba.typed

from enzpy.data.shadows import holds_floats
from enzpy.frontend.branches import each_case
from enzpy.frontend.heap.crossing import rewritten
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import (
    comparing,
    dict_methods,
    dicts,
    instances,
    iteration,
    keys,
    list_methods,
    lists,
    operators,
    snapshots,
    subscripts,
)
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.library import arithmetic, composites, sequences
from enzpy.library.algorithms import lists as algorithms
from enzpy.library.builtin import starting_value
from enzpy.library.complexes.declared import require_declared
from enzpy.library.convert import present
from enzpy.library.references import OneOf, Ref, Row
from enzpy.library.registry import FUNCTIONS
from enzpy.library.values import (
    NONE,
    Opaque,
    Raises,
    Scalar,
    Static,
    Symbol,
    Tuple,
    literal,
)
from enzpy.marks.annotations import stop_gradient

_NO = literal(False)
_NUMERIC = dict(FUNCTIONS)  # the library's own meanings


def numeric(c: Lowering, function: Any, *args: Symbol, **keywords: Symbol) -> Symbol:
    given = [snapshots.plain(c, arg) for arg in args]
    require_declared(FUNCTIONS[function], f"`{function.__name__}`", given, keywords)
    return _NUMERIC[function](c, *given, **keywords)


def _with_method(function: Any, name: str) -> None:
    def meaning(
        c: Lowering, value: Symbol | None = None, /, *rest: Symbol, **keywords: Symbol
    ) -> Symbol:
        if value is None:
            return numeric(c, function, **keywords)
        if isinstance(value, OneOf):
            return each_case(c, value, lambda option: meaning(c, option, *rest, **keywords))
        method = instances.special(c, value, name)
        return c.invoke(method, *rest) if method else numeric(c, function, value, *rest, **keywords)

    intrinsic(function)(meaning)


for _function in (float, int, round):
    _with_method(_function, f"__{_function.__name__}__")
for _code, _function in {**arithmetic.OPERATORS, "matmul": operator.matmul}.items():
    _is_test = _code in ("lt", "le", "gt", "ge", "eq", "ne")
    _apply = comparing.compare if _is_test else operators.binary
    intrinsic(_function)(lambda c, a, b, /, _code=_code, _apply=_apply: _apply(c, _code, a, b))
for _code in arithmetic.UNARY_UFUNCS:
    intrinsic(getattr(operator, _code))(lambda c, a, /, _code=_code: operators.unary(c, _code, a))
intrinsic(abs)(FUNCTIONS[operator.abs])
intrinsic(bool, operator.truth)(lambda c, x=_NO, /: Scalar(c.truth(x)))
intrinsic(operator.not_)(lambda c, x, /: Scalar(c("not", c.truth(x))))
intrinsic(operator.getitem)(subscripts.get_item)
intrinsic(list, numba.typed.List)(list_methods.made_from)
intrinsic(numba.typed.List.empty_list)(lambda c, item_type, allocated=NONE: lists.new(c))
intrinsic(numba.typed.Dict)(dict_methods.make_dict)
intrinsic(numba.typed.Dict.empty)(lambda c, key_type, value_type: dict_methods.make_dict(c))
intrinsic(algorithms.certain)(present)
intrinsic(any)(lambda c, items, /: c.run(composites.any_of, items))
intrinsic(all)(lambda c, items, /: c.run(composites.all_of, items))
intrinsic(math.fsum)(lambda c, items, /: c.run(composites.fsum, items))


@intrinsic(sum)
def _sum(c: Lowering, iterable: Symbol, /, start: Symbol = literal(0)) -> Symbol:  # noqa: B008
    return c.run(composites.total, iterable, starting_value(c, iterable, start))


@intrinsic(math.prod)
def _prod(c: Lowering, iterable: Symbol, /, *, start: Symbol = literal(1)) -> Symbol:  # noqa: B008
    return c.run(composites.product, iterable, starting_value(c, iterable, start))


@intrinsic(len)
def _len(c: Lowering, value: Symbol, /) -> Symbol:
    value = keys.as_string(c, present(c, value))
    value = value.parts[0] if isinstance(value, dicts.View) else value
    if lists.is_list(value):
        return Scalar(lists.length(c, value))
    if dicts.kind_of(value):
        return Scalar(dicts.length(c, value))
    if method := instances.special(c, value, "__len__"):
        return c.invoke(method)
    if isinstance(value, OneOf):
        return each_case(c, value, lambda option: _len(c, option))
    if isinstance(value, Ref | Row):
        raise Raises(TypeError, f"{value.describe()} has no len()")
    return _NUMERIC[len](c, value)


@intrinsic(tuple)
def _tuple(c: Lowering, items: Symbol = Tuple(()), /) -> Symbol:  # noqa: B008
    return Tuple(tuple(sequences.items_of(c, items)))


def _shown(function: Any) -> None:
    def meaning(c: Lowering, *args: Symbol, **keywords: Symbol) -> Symbol:
        if function is str and len(args) == 1 and operators.is_text(args[0]):
            return args[0]
        return _NUMERIC[function](c, *(snapshots.for_message(c, arg) for arg in args), **keywords)

    intrinsic(function)(meaning)


for _showing in (print, str, repr):
    _shown(_showing)


@intrinsic(stop_gradient)
def _stop_gradient(c: Lowering, x: Symbol) -> Symbol:
    def kept(part: Symbol) -> Symbol | None:
        return part if snapshots.is_in_memory(c, part) else None

    def stopped(part: Symbol) -> Symbol:
        if lists.is_list(part):
            return list_methods.made_from(c, iteration.map_(c, Static(stop_gradient), part))
        is_inert = isinstance(part, Opaque) and not holds_floats(part.sample)
        return part if is_inert or operators.is_text(part) else _NUMERIC[stop_gradient](c, part)

    if isinstance(x, OneOf) and not instances.class_of(c, x):
        return each_case(c, x, partial(_stop_gradient, c))
    return snapshots.revived(c, rewritten(snapshots.whole(c, x, kept), stopped), sealed=True)
