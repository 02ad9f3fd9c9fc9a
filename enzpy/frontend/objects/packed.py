"""The items of a long list from outside, which are read and written where they were gathered."""

from dataclasses import replace
from typing import Any

from enzpy.data.kinds import ArrayKind, Path, ScalarKind
from enzpy.data.packing import EACH, Group, Layout, Lists, Route
from enzpy.frontend.heap.lessons import cure
from enzpy.frontend.heap.state import KEYS
from enzpy.frontend.lowering import Lowering
from enzpy.ir.nodes import Value, const
from enzpy.library import lengths, views
from enzpy.library.references import UNBOUND, Conflict, Fixed, Packed
from enzpy.library.values import Array, Scalar, Static, Symbol, Tuple, Undecided, literal


def _path(of: Packed, action: str, route: Route, dtype: str | None = None) -> Path:
    return (*of.path, (action, (route, dtype)))


def _gathered(
    c: Lowering, of: Packed, action: str, route: Route, dtype: str | None = None
) -> Array:
    name = "_".join([of.name, *(str(key) for _, key in route if key is not None)])
    suffix = "" if dtype else f"_{action}"
    found = c.environment.read(_path(of, action, route, dtype), name + suffix)
    assert isinstance(found, Array)
    return found


def _place(of: Packed, number: int = 0) -> Value:
    part = of.parts[number]
    assert isinstance(part, Scalar)
    return part.value


def refusal(of: Packed, problem: str) -> Undecided:
    return Undecided(
        f"{problem} is not supported, in a list of more than 1000 items from outside",
        "Keep the items to one type, and change only the numbers in them.",
        cure("unpacked", of.path),
    )


def _at(c: Lowering, of: Packed, route: Route, layout: Layout, row: Value) -> Symbol:
    if isinstance(layout, ScalarKind):
        numbers = _gathered(c, of, "numbers", route, layout.dtype)
        return replace(views.read(c, numbers, [row]), weak=layout.weak)
    if isinstance(layout, ArrayKind):
        cells, table = (
            _gathered(c, of, "cells", route, layout.dtype),
            _gathered(c, of, "shapes", route),
        )
        start, *shape = (c.load(table.buffer, [row, const(n)]) for n in range(1 + layout.rank))
        steps = tuple(lengths.product(c, shape[axis + 1 :]) for axis in range(layout.rank))
        writable = literal(layout.writable).value  # type: ignore[attr-defined]
        return Array(cells.buffer, tuple(shape), (start,), (steps,), writable, order_known=False)
    if isinstance(layout, Lists):
        offsets = _gathered(c, of, "offsets", route)
        ends = tuple(Scalar(c.load(offsets.buffer, [c("add", row, n)])) for n in (0, 1))
        return replace(of, parts=ends, route=(*route, EACH), layout=layout.item)
    if isinstance(layout, Group) and layout.container == "tuple":
        items = tuple(_at(c, of, (*route, step), part, row) for step, part in layout.parts)
        for item in (x for x in items if isinstance(x, Conflict)):
            raise refusal(of, item.reason)
        cls = class_at(c, of, route)
        fields = getattr(cls.object, "_fields", ())
        return Tuple(items, cls.object.__name__, fields, cls if fields else None)
    if isinstance(layout, Group):
        return replace(of, parts=(Scalar(row),), route=route, layout=layout)
    if layout == "same":
        return c.environment.read(_path(of, "first", route), of.name)
    return Conflict("using what differs in type from item to item", (cure("unpacked", of.path),))


def class_at(c: Lowering, of: Packed, route: Route) -> Static:
    path = _path(of, "first", route)
    c.environment.assumptions.setdefault(path, None)
    return c.environment.class_at(path)


def length(c: Lowering, items: Packed) -> Value:
    return c("sub", _place(items, 1), _place(items))


def item(c: Lowering, items: Packed, index: Value) -> Symbol:
    found = _at(c, items, items.route, items.layout, c("add", index, _place(items)))
    if isinstance(found, Conflict):
        raise refusal(items, found.reason)
    return found


def keys_of(holder: Packed) -> list[Any]:
    assert isinstance(holder.layout, Group)
    return [KEYS] * (holder.layout.container == "dict") + [x for x, _ in holder.layout.parts]


def field(c: Lowering, holder: Packed, key: Any) -> Symbol:
    assert isinstance(holder.layout, Group)
    parts = dict(holder.layout.parts)
    if key == KEYS:
        return Fixed(tuple(literal(name) for _, name in parts))
    if key not in parts:
        return UNBOUND
    found = _at(c, holder, (*holder.route, key), parts[key], _place(holder))
    if isinstance(found, Conflict):
        raise refusal(holder, found.reason)
    return found


def _put(
    c: Lowering, of: Packed, route: Route, layout: Layout | None, row: Value, value: Symbol
) -> None:
    if isinstance(layout, ScalarKind) and isinstance(value, Scalar):
        numbers = _gathered(c, of, "numbers", route, layout.dtype)
        is_widened = value.weak and value.type.is_integer and layout.dtype == "float64"
        if value.type == numbers.element or is_widened:
            views.write(c, numbers, [row], c.cast(value.value, numbers.element))
            return
    raise refusal(of, f"replacing part of an item by {value.describe()}")


def put_item(c: Lowering, items: Packed, index: Value, value: Symbol) -> None:
    _put(c, items, items.route, items.layout, c("add", index, _place(items)), value)


def put_field(c: Lowering, holder: Packed, key: Any, value: Symbol) -> None:
    assert isinstance(holder.layout, Group)
    layout = dict(holder.layout.parts).get(key)
    _put(c, holder, (*holder.route, key), layout, _place(holder), value)
