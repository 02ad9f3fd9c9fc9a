"""Lowers one call of the user's function to IR."""

import inspect
import linecache
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from types import CodeType
from typing import Any

from enzpy import interface, limits
from enzpy.analysis.aliases import Aliases
from enzpy.data import kinds
from enzpy.errors import Position, UnsupportedError, unsupported
from enzpy.frontend import calls, results, sharing, stand_ins

from enzpy.frontend import comprehensions, contexts, loops, patterns  # isort: skip  # noqa: F401
from enzpy.frontend.environment import Call, Environment
from enzpy.frontend.heap.lessons import Lessons, Overtaken, is_last_resort
from enzpy.frontend.lowering import Lowering, Unreachable
from enzpy.frontend.objects import outside, write_back
from enzpy.frontend.variation import settle_variation

from enzpy.frontend.objects import registered  # isort: skip  # noqa: F401
from enzpy.data.kinds import ScalarKind
from enzpy.frontend.python import audit, mpi
from enzpy.interface import Constant, Input, Interface, NumberKind, Request, Result
from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, Function, Value
from enzpy.ir.traverse import walk
from enzpy.library.complexes.splitting import split_complex
from enzpy.library.values import Raises, Refusal, Static
from enzpy.optimize.dead_code import remove_dead_code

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
    lessons = Lessons(has_memory=request.target == "cpu")
    for _ in range(limits.LOWERINGS):
        lessons.begin()
        c = Lowering(Environment(Call(f, args, request), lessons, pin_flags), lessons)
        c.target, c.launch_rank = request.target, request.rank
        c.needs_view, c.decisive, c.lenient = needs_view, decisive, lenient
        c.modes = ("reverse", "forward") if request.method == "hvp" else (request.method,)
        try:
            return _trace(c, f, args, request)
        except Overtaken:
            pass
        except stand_ins.NeedsViews as found:
            needs_view |= found.args[0]
            lessons.unpack_short_lists()
        except UnsupportedError as error:
            cures = c.cures_since(0)
            for facts in filterfalse(is_last_resort, cures):
                lessons.learn(facts)
            if lessons.is_stale or lessons.unpack_short_lists():
                continue
            # An input may decide a type, as in `return (y, info) if full_output else y`.
            first_error = first_error or error
            if c.refusals and any(given.kind == _FLAG for given in c.environment.inputs):
                pin_flags = True
            elif cures:
                lessons.learn(cures[0])
            elif c.refusals and not c.conflicts <= decisive:
                decisive |= c.conflicts
            elif (
                c.target == "cpu" and not (lenient or c.uses_mpi) and (c.refusals or lessons.facts)
            ):
                lenient, lessons = True, Lessons(has_memory=True)
            else:
                needs_only_types = lenient and c.untyped.keys() >= set(c.refusals)
                raise error if needs_only_types else first_error from None
    raise first_error or UnsupportedError("the types in this function do not settle; simplify it")


def _argument_names(code: CodeType, skipped: int, count: int) -> list[str]:
    named = code.co_varnames[skipped : min(skipped + count, code.co_argcount)]
    is_variadic = code.co_flags & inspect.CO_VARARGS
    rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount] if is_variadic else "arg"
    return [*named, *(f"{rest}_{number}" for number in range(count - len(named)))]


def _trace(c: Lowering, f: Any, args: Sequence[Any], request: Request) -> Trace:
    function, skipped = kinds.unwrapped(f)
    assert function is not None
    code = function.__code__
    text = linecache.getline(code.co_filename, code.co_firstlineno, function.__globals__)
    c.position = Position(code.co_filename, code.co_firstlineno, 0, text.rstrip(), code.co_name)
    start, callee = c.position, c.environment.read(kinds.FUNCTION, "f")
    placed = len(args) - len(request.keywords)
    names = c.environment.argument_names = [
        *_argument_names(code, skipped, placed),
        *request.keywords,
    ]
    symbols = [c.environment.read((("argument", n),), name) for n, name in enumerate(names)]
    keywords = dict(zip(request.keywords, symbols[placed:], strict=True))
    yields: list[Value] = []
    result: Result = Constant(None)
    returns = True
    try:
        outside.load_growing_lists(c)
        if isinstance(callee, Static):  # this one never runs in Python instead
            returned = calls.call_function(c, callee, symbols[:placed], keywords)
        else:
            returned = calls.call(c, callee, symbols[:placed], keywords)
        result = c.attempt(lambda: results.result_of(c, returned, yields), result)
        write_back.write_back(c)
        mpi.finish(c)
    except Refusal as refusal:
        c.report(refusal)
    except Raises as wrong_call:
        raise wrong_call.error(wrong_call.message) from None
    except Unreachable:
        returns = False
    for path, description in c.environment.unsupported.items():
        c.position, name = start, names[path[0][1]]
        problem = f"differentiating by `{name}` is not supported: it holds {description}"
        c.report(
            Refusal(
                problem,
                "Pass numbers, arrays of single or double precision, or containers of those.",
            )
        )
    if c.lessons.is_stale and not c.refusals:
        raise Overtaken
    assert c.refusals or not c.spoiled, "a refused value was used, and its refusal is lost"
    body = Block(c.environment.parameters)
    body.ops, body.yields = c.environment.prologue.block.ops + c.block.ops, yields
    lowered = Function(getattr(f, "__name__", code.co_name), body)
    lowered.kept = {param for param in body.params if param.is_buffer}
    lowered.target = request.target
    inputs = tuple(c.environment.inputs)
    if not c.refusals:
        stand_ins.require_hidden(lowered, c.stand_ins)
        sharing.check_copies(c, lowered, c.copied_in)
        sharing.check_python(c, lowered)
    if not c.refusals or (c.reported_before and not c.lessons.is_stale):
        remove_dead_code(lowered)
        _split_and_audit(c, lowered, inputs)
    if c.refusals:
        raise unsupported(c.refusals)
    aliases = Aliases(lowered)
    targets = {root for buffer in aliases.written(body.ops) for root in aliases.roots(buffer)}
    written = frozenset(number for number, param in enumerate(body.params) if param in targets)
    if shared := audit.shared_with_python(lowered, [inputs[number] for number in sorted(written)]):
        raise unsupported(shared)
    sharing.check_identities(c, inputs, written)
    if c.refusals or c.lessons.is_stale:
        raise unsupported(c.refusals)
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
    settle_variation(lowered, inputs)
    reached = audit.reached_by_derivatives(lowered, inputs)
    for op in reversed(reached):
        c.refusals.insert(c.reported_before[op], op.attrs["call"].refusal)
    places = {op.position for op in reached}
    moot = {text for text, maker in c.untyped.items() if maker.position in places}
    c.refusals = [text for text in c.refusals if text not in moot]


def _outputs(seeded: Result) -> list[int]:
    outputs: list[int] = []
    place = 0
    for leaf in interface.result_leaves(seeded):
        count = interface.flat_count(leaf)
        if interface.takes_seed(leaf):
            outputs += range(place, place + (1 if isinstance(leaf, NumberKind) else count))
        place += count
    return outputs
