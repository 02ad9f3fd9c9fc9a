"""Generators. One runs when a loop takes its items, with the loop's body at each `yield`."""

from collections.abc import Callable
from functools import lru_cache

import libcst as cst

from enzpy.frontend import functions, syntax
from enzpy.frontend.branches import branch
from enzpy.frontend.lowering import RETURNED, SKIP, STOP, Closure, Consumer, Lowering, lowers
from enzpy.frontend.objects import fields
from enzpy.ir.nodes import FALSE, Value
from enzpy.library.references import Ref
from enzpy.library.values import NONE, Refusal, Scalar, Symbol, Tuple, literal

_CALL, _STATE = "%call", "%state"
_NEW, _FINISHED, _LEFT = 0, 1, 2
_DEEPEST = 12
_RESUMING = "going on with a generator that a loop or `next` has left is not supported"
_ADVICE = "Make a list of it first."


def new(c: Lowering, code: Closure, arguments: dict[str, Symbol]) -> Symbol:
    made = c.heap.born_at((c.site, "generator"), "generator")
    given = Tuple(tuple(arguments.values()), "arguments", tuple(arguments))
    c.heap.apply({(made, _CALL): Tuple((code, given)), (made, _STATE): literal(_NEW)})
    return made


def consume(c: Lowering, generator: Ref, consumer: Consumer, has_left: Callable[[], Value]) -> None:
    call, state = (fields.get(c, generator, key, "this generator") for key in (_CALL, _STATE))
    if not isinstance(call, Tuple) or not isinstance(state, Scalar):
        raise Refusal("only an echo", "")
    code, given = call.items
    assert isinstance(code, Closure) and isinstance(given, Tuple)

    def run() -> None:
        fields.put(c, generator, _STATE, literal(_LEFT))
        frame = functions.new_frame(c, code)
        frame.consumer = consumer
        if (
            sum(x.code.node is code.node and x.is_users and not code.is_implicit for x in c.frames)
            > _DEEPEST
        ):
            raise Refusal(
                "a generator that recurses to a depth that varies is not supported",
                "Append to a list that is passed along.",
            )
        functions.run(c, frame, dict(zip(given.fields, given.items, strict=True)))
        fields.put(c, generator, _STATE, Scalar(c("select", has_left(), _LEFT, _FINISHED)))

    is_usable = c("ne", state.value, _LEFT)
    if is_usable is FALSE:
        raise Refusal(_RESUMING, _ADVICE)
    c.refuse_unless(is_usable, _RESUMING, _ADVICE)
    branch(c, c("eq", state.value, _NEW), run, lambda: None)


@lru_cache(maxsize=256)
def _as_a_loop(source: cst.BaseExpression) -> cst.For:
    item = cst.Name(syntax.HIDDEN)
    return cst.For(item, source, cst.SimpleStatementSuite([cst.Expr(cst.Yield(item))]))


@lowers(cst.Yield)
def _yield(c: Lowering, node: cst.Yield) -> Symbol:
    frame = c.frame
    if node is not c.discarded or frame.consumer is None:
        raise Refusal(
            "using the value of a `yield` is not supported", "Make it a statement of its own."
        )
    if isinstance(node.value, cst.From):
        c.lower(_as_a_loop(node.value.item))
        return NONE
    has_left = frame.consumer.take(c.lower(node.value) if node.value else NONE)
    if has_left is not FALSE:
        frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), Scalar(has_left)))
    return NONE
