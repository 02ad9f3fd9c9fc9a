"""The methods that `dataclass` and `namedtuple` write, which have no source to read."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import fields
from enzpy.library import sequences
from enzpy.library.algorithms import objects as algorithms
from enzpy.library.values import (
    NONE,
    Method,
    Raises,
    Refusal,
    Static,
    Symbol,
    Tuple,
    literal,
)

_COMPARISONS = ("__eq__", "__lt__", "__le__", "__gt__", "__ge__")


class Generated(Method):
    """A function of a class. It is bound as one with a source would be."""


def _function(name: str, body: Callable[..., Symbol]) -> Generated:
    return Generated(
        NONE, lambda c, _, /, *args, **keywords: body(*args, **keywords), f"`{name}`", True
    )


def _is_generated(function: Any) -> bool:
    """Not by its file, which cloudpickle renames."""
    code = getattr(function, "__code__", None)
    return code is not None and (
        code.co_qualname.startswith("__create_fn__.") or code.co_names == ("_tuple_new",)
    )


def method(c: Lowering, cls: Static, name: str, function: Any) -> Symbol | None:
    if not _is_generated(function) or not hasattr(cls.object, "__dataclass_fields__"):
        return None
    place = next(n for n, x in enumerate(cls.object.__mro__) if vars(x).get(name) is function)
    owner = c.environment.read_from(cls, "base", place, "cls")
    assert isinstance(owner, Static)
    if name == "__init__":
        return _function(name, lambda *args, **keywords: _initialise(c, owner, args, keywords))
    if name in _COMPARISONS:
        names = tuple(x.name for x in dataclasses.fields(owner.object) if x.compare)
        compare = getattr(algorithms, name.strip("_"))
        return _function(name, lambda a, b: c.run(algorithms.compared, compare, names, a, b))
    return None


def _arguments(
    c: Lowering, function: Symbol, args: tuple[Symbol, ...], keywords: dict[str, Symbol]
) -> dict[str, Symbol | None]:
    """None stands for a default that a factory makes."""
    assert isinstance(function, Static)
    signature = inspect.signature(function.object)
    try:
        given: dict[str, Symbol | None] = dict(signature.bind(*args, **keywords).arguments)
    except TypeError as error:
        raise Raises(TypeError, str(error)) from None
    placed = [name for name, x in signature.parameters.items() if x.kind is not x.KEYWORD_ONLY]
    for name, parameter in signature.parameters.items():
        step = (
            ("default", placed.index(name) - len(placed))
            if name in placed
            else ("keyword default", name)
        )
        if name not in given:
            is_made = type(parameter.default).__module__ == "dataclasses"
            given[name] = (
                None if is_made else c.environment.read_from(function, step[0], step[1], name)
            )
    return given


def _initialise(
    c: Lowering, cls: Static, args: tuple[Symbol, ...], keywords: dict[str, Symbol]
) -> Symbol:
    assert cls.path is not None
    function = c.environment.read_from(cls, "member", (0, "__init__"), "f")
    given, passed_on = _arguments(c, function, args, keywords), []
    for name, field in cls.object.__dataclass_fields__.items():
        path = (*cls.path, ("declared", name))
        value = given.get(name) if field.init else None
        if field._field_type.name == "_FIELD_INITVAR":
            passed_on.append(value or NONE)
        if field._field_type.name != "_FIELD":
            continue
        if value is None and field.default_factory is not dataclasses.MISSING:
            with c.setting(node=(c.node, name)):  # each field's list has a site of its own
                value = c.invoke(c.environment.read((*path, ("inner", "default_factory")), name))
        elif value is None and field.default is not dataclasses.MISSING:
            value = c.environment.read((*path, ("inner", "default")), name)
        if value is not None and cls.object.__dataclass_params__.frozen:
            fields.put(c, args[0], ("field", name), value)
        elif value is not None:
            c.invoke(Static(setattr), args[0], Static(name), value)
    if hasattr(cls.object, "__post_init__"):
        c.invoke(c.invoke(Static(getattr), args[0], Static("__post_init__")), *passed_on)
    return NONE


def named_tuple(
    c: Lowering, cls: Static, args: list[Symbol], keywords: dict[str, Symbol]
) -> Symbol:
    maker, names = c.environment.read_from(cls, "attribute", "__new__", "f"), cls.object._fields
    if not _is_generated(getattr(maker, "object", None)):
        raise Refusal(
            "a named tuple with a `__new__` of its own is not supported",
            "Use a function that makes it.",
        )
    given = _arguments(c, maker, (cls, *args), keywords)
    return Tuple(tuple(given[name] or NONE for name in names), cls.object.__name__, names, cls)


def of_named_tuple(c: Lowering, owner: Symbol, name: str) -> Symbol | None:
    """An attribute of such a class, or of such a tuple."""
    names = owner.fields if isinstance(owner, Tuple) else owner.object._fields  # type: ignore[attr-defined]

    def replaced(**new: Symbol) -> Symbol:
        assert isinstance(owner, Tuple)
        if not new.keys() <= set(names):
            raise Raises(ValueError, f"got unexpected field names: {sorted(new.keys() - names)}")
        items = tuple(new.get(field, old) for field, old in zip(names, owner.items, strict=True))
        return dataclasses.replace(owner, items=items)

    def as_dict() -> Symbol:
        assert isinstance(owner, Tuple)
        return c.invoke(Static(dict), **dict(zip(names, owner.items, strict=True)))

    def made(items: Symbol) -> Symbol:
        cls = owner.cls if isinstance(owner, Tuple) else owner
        return c.invoke(cls or NONE, *sequences.unpack(c, items, len(names)))

    methods: dict[str, Callable[..., Symbol]] = {
        "_replace": replaced,
        "_asdict": as_dict,
        "_make": made,
    }
    if name in methods:
        return _function(name, methods[name])
    return literal(names) if name == "_fields" else None
