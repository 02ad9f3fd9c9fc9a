"""Uses of Python objects: calling them, their attributes, their items, and loops over them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from types import BuiltinMethodType
from typing import Any

from enzpy import limits
from enzpy.data import forms, kinds, paths
from enzpy.frontend.lowering import REFUSED, Lowering
from enzpy.frontend.python import known, mpi
from enzpy.frontend.python.calling import ADVICE, call_python
from enzpy.ir.nodes import Const
from enzpy.library import science
from enzpy.library.algorithms.objects import unchanged
from enzpy.library.references import Compound, Ref, Row
from enzpy.library.registry import OUTSIDE_METHODS
from enzpy.library.templates import Built
from enzpy.library.values import (
    NONE,
    Handle,
    Maker,
    Method,
    Opaque,
    Optional,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    literal,
)

_CONVERSIONS = {float: "float", int: "int", bool: "bool", complex: "complex", len: "int"}
_CHANGE_A_TABLE = frozenset("add clear discard pop popitem remove setdefault update".split())


def is_object(value: Symbol) -> bool:
    return isinstance(value, Opaque | Handle)


def _library(name: str) -> Opaque:
    return Opaque(name, (("library", name),), None)


def _sample(value: Symbol) -> Any:
    return getattr(value, "sample" if isinstance(value, Opaque) else "object", None)


def name_of(callee: Symbol) -> str:
    if isinstance(callee, Handle):
        return f"{callee.maker.name}(...)"
    path = getattr(callee, "path", None) or getattr(callee, "origin", None) or ()
    names: list[str] = []
    for action, key in path:
        if action in ("library", "global"):
            names = [key.replace(":", ".").removeprefix("builtins.")]
        else:
            names = [*names, key] if action == "attribute" else []
    sample = _sample(callee)
    return ".".join(names) or str(getattr(sample, "__name__", type(sample).__name__))


def call(
    c: Lowering,
    callee: Symbol,
    args: Sequence[Symbol],
    keywords: Mapping[str, Symbol],
    is_used: bool = True,
    name: str = "",
    method: tuple[Any, type | None] | None = None,
    reason: str = "",
    **promised: Any,
) -> Symbol:
    """`promised` overrides what is known of the callee. `method` is a function and its class."""
    name, function = name or name_of(callee), _sample(callee)
    if any(arg is REFUSED for arg in (*args, *keywords.values())):
        if promised or known.about(c, *(method or (function, None)), (), {}).effect != "unmarked":
            return REFUSED
        c.report(
            Refusal(f"calling `{name}` is not supported on values that carry derivatives", ADVICE)
        )
        return REFUSED
    plain = [_listed(c, arg) for arg in args], {key: _listed(c, x) for key, x in keywords.items()}
    found = known.about(c, *(method or (function, None)), *plain)._replace(**promised)
    if c.wrapping and found.effect == "random" and isinstance(callee, Static):
        callee = Built("host.as_in_numba", (callee,))
    maker = Maker(name, c.position, found.cls, known.item_form(c, name, args), reason)
    form = found.form if is_used else None
    return call_python(c, callee, args, keywords, form, found.effect, maker, found.may_write)


def _listed(c: Lowering, value: Symbol) -> Symbol:
    """The type of a result may follow from a list's items."""
    is_list = isinstance(value, Ref | Row) and value.kind == "list"
    found = c.tentatively(lambda: c.inline(unchanged, value)) if is_list else None
    return found or (Opaque("an object", (), None) if isinstance(value, Ref | Compound) else value)


def _operate(c: Lowering, function: str, form: forms.Form, name: str, *args: Symbol) -> Symbol:
    effect = "unmarked" if function == "operator:setitem" else "random"
    return call_python(c, _library(function), args, {}, form, effect, Maker(name, c.position))


def is_conversion(function: Any) -> bool:
    return any(function is each for each in _CONVERSIONS)


def convert(c: Lowering, function: Any, value: Symbol) -> Symbol:
    name = function.__name__
    return _operate(c, f"builtins:{name}", _CONVERSIONS[function], name, value)


def ask(c: Lowering, operator: str, *args: Symbol) -> Scalar:
    found = _operate(c, f"operator:{operator}", "bool", f"operator.{operator}", *args)
    assert isinstance(found, Scalar)
    return found


def attribute(c: Lowering, owner: Symbol, name: str, is_called: bool) -> Symbol:
    """Data that an object from outside holds is read once, as a global is."""
    label = f"{name_of(owner)}.{name}"
    if name in _CHANGE_A_TABLE:
        _spare_the_callers_table(c, owner)
    if isinstance(owner, Opaque) and (compiled := _compiled_method(c, owner, name)):
        return compiled
    if isinstance(owner, Opaque) and not (is_called and _is_a_dicts_get(owner, name)):
        held = inspect.getattr_static(owner.sample, name, kinds.Absent)
        is_computed = hasattr(type(held), "__get__") and not inspect.ismemberdescriptor(held)
        if is_computed and inspect.isroutine(held) and not isinstance(held, staticmethod):
            path = (*owner.path, ("attribute", name))
            return Opaque(f"`{label}`", path, getattr(owner.sample, name))
        if not is_computed and held is not kinds.Absent and owner.path[0][0] != "library":
            return c.environment.read_from(
                Static(owner.sample, owner.path), "attribute", name, name
            )
    if not is_called:
        return _operate(c, "builtins:getattr", "object", label, owner, Static(name))

    def method(c: Lowering, owner: Symbol, /, *args: Symbol, **keywords: Symbol) -> Symbol:
        cls = owner.maker.cls if isinstance(owner, Handle) else None
        bound, promised = Built("getattr", (owner, Static(name))), {}
        if isinstance(owner, Opaque) and _is_a_dicts_get(owner, name):
            promised = {"effect": "random", "form": _form_of_get(owner.sample, args)}
        of_class = getattr(cls, name, None), cls
        return call(c, bound, args, keywords, c.is_used, label, of_class, **promised)

    return Method(owner, method, f"`{label}`")


def _compiled_method(c: Lowering, owner: Opaque, name: str) -> Symbol | None:
    science.load_parts()
    if found := mpi.attribute(c, owner, name):
        return found
    find = OUTSIDE_METHODS.get((type(owner.sample), name))
    return find(c, owner) if find else None


def as_compiled_method(c: Lowering, callee: Opaque) -> Symbol | None:
    """For a bound method of an extension type, such as `factorized` gives."""
    science.load_parts()
    if found := mpi.callee(c, callee):
        return found
    if not isinstance(method := callee.sample, BuiltinMethodType):
        return None
    if (type(method.__self__), method.__name__) not in OUTSIDE_METHODS:
        return None
    name = c.environment.pin(callee.path, "attribute", "__name__")
    owner = c.environment.read((*callee.path, ("inner", "__self__")), "owner")
    return _compiled_method(c, owner, name) if isinstance(owner, Opaque) else None


def _is_a_dicts_get(owner: Opaque, name: str) -> bool:
    return name == "get" and isinstance(owner.sample, dict)


def _form_of_get(table: dict[Any, Any], args: Sequence[Symbol]) -> forms.Form:
    default = args[1] if len(args) > 1 else NONE
    if isinstance(default, Scalar):
        zero = default.type.numpy.type(0)
        return known.common_form([zero.item() if default.weak else zero, *table.values()])
    form = known.common_form(table.values())
    return ("optional", form) if default is NONE and form != "object" else "object"


def get_item(c: Lowering, container: Symbol, key: Symbol) -> Symbol:
    table, form = _sample(container), "object"
    fixed = key.value.value if isinstance(key, Scalar) and isinstance(key.value, Const) else None
    fixed = key.object if isinstance(key, Static) and type(key.object) is str else fixed
    if (
        isinstance(container, Opaque)
        and type(table) is dict
        and fixed in table
        and fixed is not None
    ):
        return c.environment.read_from(Static(table, container.path), "entry", fixed, str(fixed))
    if isinstance(table, dict | list | tuple):
        form = known.common_form(table.values() if isinstance(table, dict) else table)
    return _operate(
        c, "operator:getitem", form, f"{name_of(container)}.__getitem__", container, key
    )


def set_item(c: Lowering, container: Symbol, key: Symbol, value: Symbol) -> None:
    name = f"{name_of(container)}.__setitem__"
    _spare_the_callers_table(c, container)
    _operate(c, "operator:setitem", None, name, container, key, value)


def _spare_the_callers_table(c: Lowering, table: Symbol) -> None:
    """`grad` promises to change no argument, and makes no copy of what stays in Python."""
    if not isinstance(table, Opaque) or not isinstance(table.sample, dict | set):
        return
    place = paths.argument_of(table.path)
    is_large = len(table.sample) > limits.LARGEST_TABLE
    if is_large and place is not None and not c.environment.call.request.roles[place].kept:
        raise Refusal(
            f"changing an argument's dict or set of more than {limits.LARGEST_TABLE} entries is "
            "not supported",
            "Use an array, or call `autodiff`, which may change its arguments.",
        )


def unpack(c: Lowering, value: Symbol, count: int) -> list[Symbol]:
    form, maker = ("tuple", *["object"] * count), Maker(name_of(value), c.position)
    found = call_python(
        c, Built("host.unpack"), [value, literal(count)], {}, form, "unmarked", maker
    )
    assert isinstance(found, Tuple)
    return list(found.items)


def iterator(c: Lowering, iterable: Symbol) -> Callable[[], Optional]:
    """A function that emits a step, whose result is absent at the end."""
    name, sample = name_of(iterable), _sample(iterable)
    form = iterable.maker.item if isinstance(iterable, Handle) else "object"
    if isinstance(sample, dict | list | tuple | set | frozenset | range):
        form = known.common_form(sample)
    state = _operate(c, "builtins:iter", "object", name, iterable)

    def advance() -> Optional:
        step, maker = ("optional", ("tuple", form)), Maker(f"next({name})", c.position)
        found = call_python(c, Built("host.advance"), [state], {}, step, "unmarked", maker)
        assert isinstance(found, Optional) and isinstance(found.value, Tuple)
        return Optional(found.value.items[0], found.present)

    return advance
