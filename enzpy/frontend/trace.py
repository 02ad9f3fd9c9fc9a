"""Lowers one call of the user's function to IR."""

import inspect
import linecache
from collections.abc import Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any

from enzpy import interface, kinds
from enzpy.analysis.aliases import Aliases
from enzpy.errors import Position, UnsupportedError, unsupported
from enzpy.frontend import calls, loops, stand_ins  # noqa: F401  (they register their handlers)
from enzpy.frontend.environment import Environment
from enzpy.frontend.lowering import REFUSED, Lowering, Unreachable
from enzpy.frontend.python import audit
from enzpy.interface import Constant, Input, Interface, NumberKind, Request, Result
from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, Function, Value
from enzpy.ir.traverse import walk
from enzpy.kinds import ArrayKind, ScalarKind
from enzpy.library import storing, views
from enzpy.library.complexes.splitting import split_complex
from enzpy.library.convert import present
from enzpy.library.values import (
    Array,
    Handle,
    Number,
    Opaque,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
)
from enzpy.optimize.dead_code import remove_dead_code
from enzpy.shadows import holds_floats

_FLAG = ScalarKind("bool", weak=True)


@dataclass
class Trace:
    """`function` takes the inputs and yields the leaves of the result."""

    function: Function
    interface: Interface
    outputs: list[int]  # the yields that take a seed


def trace(f: Any, args: Sequence[Any], request: Request) -> Trace:
    needs_view: set[Position | None] = set()
    decisive: set[Position | None] = set()
    first_error: UnsupportedError | None = None
    pin_flags = lenient = False
    while True:
        c = Lowering(Environment(pin_flags, pin_sizes=request.target in ("kernel", "thread")))
        c.target, c.launch_rank = request.target, request.rank
        c.needs_view, c.decisive, c.lenient = needs_view, decisive, lenient
        c.modes = ("reverse", "forward") if request.method == "hvp" else (request.method,)
        try:
            return _trace(c, f, args, request)
        except stand_ins.NeedsViews as found:
            needs_view |= found.args[0]
        except UnsupportedError as error:
            # An input may decide a type, as in `return (y, info) if full_output else y`.
            first_error = first_error or error
            if c.refusals and any(given.kind == _FLAG for given in c.environment.inputs):
                pin_flags = True
            elif c.refusals and not c.conflicts <= decisive:
                decisive |= c.conflicts
            elif c.refusals and not lenient and c.target == "cpu":
                lenient = True
            else:
                needs_only_types = lenient and c.untyped.keys() >= set(c.refusals)
                raise error if needs_only_types else first_error from None


def _argument_names(code: CodeType, count: int) -> list[str]:
    named = code.co_varnames[: min(count, code.co_argcount)]
    is_variadic = code.co_flags & inspect.CO_VARARGS
    rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount] if is_variadic else "arg"
    return [*named, *(f"{rest}_{number}" for number in range(count - len(named)))]


def _trace(c: Lowering, f: Any, args: Sequence[Any], request: Request) -> Trace:
    function = kinds.named_function(f)
    assert function is not None
    code = function.__code__
    text = linecache.getline(code.co_filename, code.co_firstlineno, function.__globals__)
    c.position = Position(code.co_filename, code.co_firstlineno, 0, text.rstrip(), code.co_name)
    c.environment.assumptions[kinds.FUNCTION] = kinds.kind_of(f)
    placed = len(args) - len(request.keywords)
    names = [
        *_argument_names(code, placed),
        *request.keywords,
    ]
    symbols = []
    for number, (value, name, role) in enumerate(zip(args, names, request.roles, strict=True)):
        symbols.append(c.environment.read((("argument", number),), value, name, role.active))
        if role.active:
            c.attempt(lambda: _require_supported(symbols[-1], value, name), None)  # noqa: B023
    keywords = dict(zip(request.keywords, symbols[placed:], strict=True))
    yields: list[Value] = []
    result: Result = Constant(None)
    returns = True
    try:
        returned = calls.call_function(c, Static(f, kinds.FUNCTION), symbols[:placed], keywords)
        result = c.attempt(lambda: _result(c, returned, yields), result)
    except Refusal as refusal:
        c.report(refusal)
    except Raises as wrong_call:
        raise wrong_call.error(wrong_call.message) from None
    except Unreachable:
        returns = False
    body = Block(c.environment.parameters)
    body.ops, body.yields = c.environment.prologue.block.ops + c.block.ops, yields
    lowered = Function(getattr(f, "__name__", code.co_name), body)
    lowered.kept = {param for param in body.params if param.is_buffer}
    lowered.target = request.target
    inputs = tuple(c.environment.inputs)
    if not c.refusals:
        stand_ins.require_hidden(lowered, c.stand_ins)
    if not c.refusals or c.reported_before:
        remove_dead_code(lowered)
        _split_and_audit(c, lowered, inputs)
    if c.refusals:
        raise unsupported(c.refusals)
    aliases = Aliases(lowered)
    targets = {root for buffer in aliases.written(body.ops) for root in aliases.roots(buffer)}
    written = frozenset(number for number, param in enumerate(body.params) if param in targets)
    if shared := audit.shared_with_python(lowered, [inputs[number] for number in sorted(written)]):
        raise unsupported(shared)
    described = Interface(
        tuple(c.environment.assumptions.items()),
        inputs,
        written,
        result,
        returns,
        has_effects=any(map(opcodes.has_effects, walk(body.ops))),
        objects=tuple(c.environment.objects),
        meddles=bool(audit.meddling(lowered)),
    )
    return Trace(lowered, described, _outputs(interface.seeded_part(result, request.seeded)))


def _split_and_audit(c: Lowering, lowered: Function, inputs: Sequence[Input]) -> None:
    """Adds a refusal for each call of Python that a derivative reaches. Its type is then moot."""
    try:
        split_complex(lowered)
    except UnsupportedError:
        if c.refusals:
            return
        raise
    reached = audit.reached_by_derivatives(lowered, inputs)
    for op in reversed(reached):
        c.refusals.insert(c.reported_before[op], op.attrs["call"].refusal)
    places = {op.position for op in reached}
    moot = {text for text, maker in c.untyped.items() if maker.position in places}
    c.refusals = [text for text in c.refusals if text not in moot]


def _require_supported(symbol: Symbol, value: Any, name: str) -> None:
    if isinstance(symbol, Tuple):
        for item, part in zip(symbol.items, value, strict=True):
            _require_supported(item, part, name)
    elif isinstance(symbol, Opaque) and holds_floats(value):
        raise Refusal(
            f"differentiating by `{name}` is not supported: it holds {symbol.describe()}",
            "Pass numbers, arrays of single or double precision, or tuples of those.",
        )


def _result(c: Lowering, value: Symbol, yields: list[Value]) -> Result:
    if isinstance(value, Optional):
        advice = "Return a value of one type on every path."
        c.refuse_unless(
            value.present, "the function returned None on the path that it took", advice
        )
        return _result(c, value.value, yields)
    if isinstance(value, Scalar) and value.is_boxed:
        return _result(c, storing.to_array(c, value), yields)
    if isinstance(value, Scalar):
        yields.append(value.value)
        return ScalarKind(value.type.name, value.weak)
    if isinstance(value, Number):
        yields += [value.real, value.is_int, value.integer]
        return NumberKind()
    if isinstance(value, Array):
        buffer = (
            value.buffer
            if value.starts is None and not value.frozen
            else views.copied(c, value).buffer
        )
        yields.append(buffer)
        return ArrayKind(value.element.name, value.rank)
    if isinstance(value, Tuple) and not value.fields:
        return interface.Sequence(
            tuple(_result(c, item, yields) for item in value.items), value.container == "list"
        )
    if isinstance(value, Static) and (value.object is None or type(value.object) is str):
        return Constant(value.object)
    c.spoiled += value is REFUSED
    if isinstance(value, Handle):  # the call is the line to change, not the `def`
        c.position = value.maker.position or c.position
    present(c, value)
    raise Refusal(
        f"returning {value.describe()} is not supported",
        "Return numbers, arrays or tuples of those.",
    )


def _outputs(seeded: Result) -> list[int]:
    outputs: list[int] = []
    place = 0
    for leaf in interface.result_leaves(seeded):
        count = interface.flat_count(leaf)
        if interface.takes_seed(leaf):
            outputs += range(place, place + (1 if isinstance(leaf, NumberKind) else count))
        place += count
    return outputs
