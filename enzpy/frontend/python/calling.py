"""One call of Python from compiled code."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from enzpy.data import forms, structures
from enzpy.data.kinds import Path
from enzpy.frontend.lowering import Lowering
from enzpy.ir.nodes import Op, Value
from enzpy.ir.opcodes import PythonCall
from enzpy.ir.types import BOOL, INT, BufferType, Type
from enzpy.library import messages, storing
from enzpy.library.complexes.splitting import from_reals, real_types
from enzpy.library.context import StandIn
from enzpy.library.templates import Built, Writable, template
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Maker,
    Opaque,
    Optional,
    Refusal,
    Scalar,
    Symbol,
    Text,
    Tuple,
    scalar_type,
)
from enzpy.library.views import copied

ADVICE = (
    "Write it with functions that enzpy supports, give it a rule with `enzpy.with_rules`, or wrap "
    "it in `enzpy.inactive` if no derivative should pass through it."
)


def call_python(
    c: Lowering,
    callee: Symbol,
    args: Sequence[Symbol],
    keywords: Mapping[str, Symbol],
    form: forms.Form,
    effect: str,
    maker: Maker,
    may_write: bool = False,
    keeps: bool = False,
) -> Symbol:
    """`effect` is as for `PythonCall`. With `may_write`, every array is taken to be `Writable`.

    If the callee `keeps` its arguments, they are its own to change.
    """
    if c.target != "cpu":
        held = next((x for x in (*args, callee) if isinstance(x, Opaque)), None)
        what = f"using {held.describe()}" if held else f"calling `{maker.name}`"
        raise Refusal(
            f"{what} is not supported on a GPU",
            "Do that outside, and pass in numbers and arrays of a supported dtype.",
        )
    effect = "pure" if c.in_rule and effect != "sink" else effect
    if c.in_routine and effect != "pure":
        may_write = False
        if form is not None:
            raise Refusal(
                f"using the result of `{maker.name}` inside a nested derivative is not supported",
                "Call it outside the inner function, which can then read its result.",
            )
    operands: list[Value] = []
    mutable: dict[int, Array] = {}
    tables: list[Path] = []
    arrays: list[Array] = []

    def passed(value: Symbol) -> Symbol:
        if keeps:
            return value
        if isinstance(value, Tuple):
            return _guarded(replace(value, items=tuple(map(passed, value.items))), may_write)
        if isinstance(value, Built):
            return replace(value, parts=tuple(map(passed, value.parts)))
        if isinstance(value, Text) and effect == "unmarked" and form is not None:
            return messages.with_derivatives(value)  # the callee could parse it
        if isinstance(value, Array):
            arrays.append(value)
        if isinstance(value, Array) and (outside := _as_an_object(c, value, effect)):
            tables.append(outside.path)
            return outside
        if isinstance(value, Array):
            return Writable(value) if may_write else Built("host.frozen", (value,))
        return value

    is_watched = effect in ("unmarked", "random")
    callee, *args = (x if keeps else c.for_python(x, is_watched) for x in (callee, *args))
    keywords = {name: c.for_python(arg, is_watched) for name, arg in keywords.items()}
    render = partial(template, c, operands=operands, as_str=False, mutable=mutable)
    parts = render(callee), tuple(render(passed(arg)) for arg in args)
    named = tuple((name, render(passed(arg))) for name, arg in keywords.items())
    problem = f"calling `{maker.name}` is not supported on values that carry derivatives"
    if effect == "pure":
        problem = f"a higher derivative needs that of `{maker.name}`, which runs in Python"
    call = PythonCall(*parts, named, form, effect, c.describe(problem, ADVICE), tuple(mutable))
    call = call._replace(watched=c.position in c.needs_view and "array" in repr(form))
    op = c.effect("python", *operands, call=call, tables=tuple(tables) or None)
    c.reported_before[op] = len(c.refusals)
    result = _received(c, op, form, maker)
    for array in mutable.values():
        changed = op.add_result(BOOL)
        contents = _result(c, op, BufferType(array.element, array.rank))
        with c.inside(c.branch(changed).blocks[0]):
            c.raise_unless(array.writable, ValueError, "assignment destination is read-only")
            storing.assign(c, array, Array(contents, array.shape), fresh=True)
    for copy in _arrays_in(result) if effect != "pure" and not call.watched else ():
        stand_in = StandIn(c.position, None, copy.buffer, c.block.ops[-1], from_python=True)
        c.stand_ins += [
            stand_in,
            *(stand_in._replace(source=x.buffer, from_python=False) for x in arrays),
        ]
    return result


def _guarded(value: Tuple, may_write: bool) -> Symbol:
    """Python gets a copy of a list or an object, and a change to that would be lost."""
    if not may_write or value.container not in ("list", "dict", "set", "object") or value.fields:
        return value
    if value.cls is None:
        return Built("host.unchanging", (value,))
    if not structures.is_frozen(value.cls.object):
        return Built("host.watched", (value,))
    return value


def _arrays_in(value: Symbol) -> Iterator[Array]:
    if isinstance(value, Array):
        yield value
    for part in [value.value] if isinstance(value, Optional) else getattr(value, "items", ()):
        yield from _arrays_in(part)


def _as_an_object(c: Lowering, array: Array, effect: str) -> Opaque | None:
    """A global table goes to Python as it is, not as a copy."""
    given, sample = c.environment.samples.get(array.buffer, (None, None))
    if given is None or given.argument is not None or array.starts is not None:
        return None
    return Opaque("an array", given.path, sample) if effect in ("unmarked", "inactive") else None


def _result(c: Lowering, op: Op, type_: Type) -> Value:
    reals: Iterator[Value] = iter([op.add_result(real) for real in real_types(type_)])
    return from_reals(c, type_, reals)


def _received(c: Lowering, op: Op, form: forms.Form, maker: Maker) -> Symbol:
    if form is None:
        return NONE
    if form == "object":
        return Handle(op.add_result(INT), maker)
    if isinstance(form, str):
        value = _result(c, op, scalar_type(forms.dtype_of(form)))
        return Scalar(value, weak=form in forms.PYTHON_NUMBERS)
    if form[0] == "optional":
        is_there = op.add_result(BOOL)
        return Optional(_received(c, op, form[1], maker), is_there)
    if form[0] == "tuple":
        return Tuple(tuple(_received(c, op, item, maker) for item in form[1:]))
    buffer = _result(c, op, BufferType(scalar_type(form[1]), form[2]))
    is_new = op.add_result(BOOL)
    return replace(copied(c, Array(buffer, tuple(c.shape(buffer)))), writable=is_new)
