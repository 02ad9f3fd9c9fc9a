"""Runs a wrapped function or a rule: compiled if it can be, and otherwise in Python."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from enzpy.data import forms
from enzpy.frontend.annotated import Annotated
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.python import objects
from enzpy.frontend.python.calling import call_python
from enzpy.frontend.routines.nested import Keywords
from enzpy.ir.nodes import FALSE
from enzpy.library.templates import Built, Writable
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Maker,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    Untyped,
    is_none,
)
from enzpy.marks.annotations import Active

Options = dict[str, Any]


def form_of(value: Symbol) -> forms.Form:
    if isinstance(value, Tuple):
        return "tuple", *map(form_of, value.items)
    if isinstance(value, Array):
        return "array", value.element.name, value.rank
    if isinstance(value, Scalar):
        zero = value.type.numpy.type(0)
        return forms.form_of(zero.item() if value.weak else zero)
    return None if is_none(value) else "object"


def compiled(
    c: Lowering, f: Symbol, args: Sequence[Symbol], keywords: Keywords, form: forms.Form = None
) -> Symbol | None:
    """None if `f` cannot be compiled, or if the type of its result is not known."""

    def attempt() -> Symbol:
        try:
            found = c.call(f, list(args), keywords)
        except Raises as error:  # Python will raise it better
            raise Refusal(error.message, "") from None
        for unknown in _untyped(found, form):
            raise Untyped(unknown)
        return found

    with c.setting(lenient=False):
        return c.tentatively(attempt)


def _untyped(value: Symbol, form: forms.Form) -> Iterator[Handle]:
    """The parts that stay in Python, though `form` does not say that they may."""
    if isinstance(value, Handle):
        yield value
    while isinstance(form, tuple) and form[0] == "optional":
        form = form[1]
    if isinstance(value, Tuple) and isinstance(form, tuple) and form[0] == "tuple":
        for item, part in zip(value.items, form[1:], strict=False):
            yield from () if part == "object" else _untyped(item, part)


def is_outside(f: Symbol) -> bool:
    """Whether Python has `f`, as it has not a function that the compiled code defines."""
    return objects.is_object(f) or (isinstance(f, Static) and bool(f.path or f.origin))


def after_forward(modes: tuple[str, ...]) -> tuple[str, ...]:
    """The modes that go on to differentiate a forward rule."""
    remaining = list(modes)
    remaining.remove("forward" if "forward" in modes else "reverse")
    return tuple(remaining)


def as_part_of_a_rule(
    c: Lowering,
    f: Symbol,
    name: str,
    args: Sequence[Symbol],
    form: forms.Form,
    keywords: Keywords | None = None,
) -> Symbol:
    keywords = keywords or {}
    plain = [x.array if isinstance(x, Writable) else x for x in args]
    with c.setting(in_rule=True):
        if not is_outside(f):
            return c.call(f, plain, keywords)
        found = None if objects.is_object(f) else compiled(c, f, plain, keywords, form)
        if found is not None:
            return found
        if any(isinstance(arg, Annotated) for arg in args) and hasattr(f, "object"):
            f = _uncompiled(c, f)
        passed = [_for_python(arg) for arg in args]
        return call_python(c, f, passed, keywords, form, "pure", Maker(name, c.position))


def _uncompiled(c: Lowering, f: Any) -> Symbol:
    is_jitted = hasattr(f.object, "py_func")
    return c.environment.read_from(f, "attribute", "py_func", "f") if is_jitted else f


def writable(value: Symbol) -> Symbol:
    if isinstance(value, Tuple):
        return replace(value, items=tuple(map(writable, value.items)))
    return Writable(value) if isinstance(value, Array) and value.writable is not FALSE else value


def _for_python(arg: Symbol) -> Symbol:
    if not isinstance(arg, Annotated):
        return arg
    parts = Scalar(arg.is_active), writable(arg.val), writable(arg.dval or NONE)
    return Built("host.marked" if arg.cls is Active else "host.annotated", parts)
