"""`operator` and `functools`."""

import functools
import operator
from functools import partial

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import comparing, dicts, fields, instances, keys, operators, subscripts
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.ir.nodes import FALSE
from enzpy.library import arithmetic
from enzpy.library.algorithms import functions as algorithms
from enzpy.library.context import known
from enzpy.library.convert import as_index
from enzpy.library.references import OneOf, Partial
from enzpy.library.values import (
    NONE,
    Number,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)

_NO, _USUAL_SIZE = literal(False), literal(128)
_DEEPEST_KEY = 4  # objects may hold one another, so any that lie deeper count as holding floats


def _in_place(code: str, c: Lowering, a: Symbol, b: Symbol, /) -> Symbol:
    return operators.in_place(c, code, a, b)


for _code, _function in {**arithmetic.OPERATORS, "matmul": operator.matmul}.items():
    if _updating := getattr(operator, f"i{_function.__name__.rstrip('_')}", None):
        intrinsic(_updating)(partial(_in_place, _code))
intrinsic(operator.contains)(lambda c, a, b, /: Scalar(comparing.contains(c, a, b)))
intrinsic(operator.is_)(lambda c, a, b, /: Scalar(comparing.identical(c, a, b)))
intrinsic(operator.is_not)(lambda c, a, b, /: Scalar(c("not", comparing.identical(c, a, b))))


@intrinsic(operator.setitem)
def _setitem(c: Lowering, container: Symbol, key: Symbol, value: Symbol, /) -> Symbol:
    subscripts.set_item(c, container, key, value)
    return NONE


@intrinsic(operator.delitem)
def _delitem(c: Lowering, container: Symbol, key: Symbol, /) -> Symbol:
    subscripts.delete_item(c, container, key)
    return NONE


def _name(c: Lowering, name: Symbol) -> str:
    if type(found := known(c, keys.as_string(c, name), "the name")) is not str:
        raise Raises(TypeError, "the name must be a string")
    return found


@intrinsic(operator.itemgetter)
def _itemgetter(c: Lowering, first: Symbol, /, *others: Symbol) -> Symbol:
    return Partial((Static(algorithms.items_at), Tuple((first, *others))))


@intrinsic(operator.attrgetter)
def _attrgetter(c: Lowering, first: Symbol, /, *others: Symbol) -> Symbol:
    paths = tuple(tuple(_name(c, name).split(".")) for name in (first, *others))
    return Partial((Static(algorithms.attributes_at), literal(paths)))


@intrinsic(operator.methodcaller)
def _methodcaller(c: Lowering, name: Symbol, /, *args: Symbol, **keywords: Symbol) -> Symbol:
    named = dicts.new(c, "dict", [(Static(key), value) for key, value in keywords.items()])
    return Partial((Static(algorithms.call_method), Static(_name(c, name)), Tuple(args), named))


@intrinsic(functools.cmp_to_key)
def _cmp_to_key(c: Lowering, mycmp: Symbol) -> Symbol:
    return Partial((Static(algorithms.Compared), mycmp))


def _may_hold_floats(c: Lowering, key: Symbol, depth: int = 0) -> bool:
    if isinstance(key, Scalar | Number):
        return isinstance(key, Number) or key.type.is_float or key.type.is_complex
    if isinstance(key, Optional):
        return _may_hold_floats(c, key.value, depth)
    if isinstance(key, Tuple | OneOf):
        parts = key.items if isinstance(key, Tuple) else key.options
        return any(_may_hold_floats(c, part, depth) for part in parts)
    cls = instances.class_of(c, key) if fields.kind_of(key) == "object" else None
    if cls is None or cls.object.__eq__ is object.__eq__:  # no other object is equal to it
        return depth > 0 and fields.kind_of(key) != "object" and not isinstance(key, Static)
    held = (fields.bare(fields.get(c, key, name)) for name in fields.keys_of(c, key))
    return depth == _DEEPEST_KEY or any(_may_hold_floats(c, part, depth + 1) for part in held)


intrinsic(algorithms.may_hold_floats)(lambda c, key: literal(_may_hold_floats(c, key)))
intrinsic(functools.cache)(lambda c, function, /: c.run(algorithms.cached, function))


@intrinsic(functools.lru_cache)
def _lru_cache(c: Lowering, maxsize: Symbol = _USUAL_SIZE, typed: Symbol = _NO) -> Symbol:
    if c.truth(typed) is not FALSE:
        raise Refusal("`lru_cache` with `typed` is not supported", "Leave it out.")
    if is_none(maxsize):
        return Static(algorithms.cached)
    if isinstance(maxsize, Scalar | Number | Optional):
        return Partial((Static(algorithms.recently_cached), Scalar(as_index(c, maxsize))))
    return c.run(algorithms.recently_cached, _USUAL_SIZE, maxsize)
