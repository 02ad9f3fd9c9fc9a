"""The meanings of `algorithms/tools.py`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, ONE, TRUE, ZERO, Block, Const, Value, const
from enzpy.ir.traverse import defined_in
from enzpy.library import lengths, storing, views
from enzpy.library.algorithms import tools
from enzpy.library.context import Context, known
from enzpy.library.convert import as_index, as_scalar, truth
from enzpy.library.references import Conflict
from enzpy.library.registry import TAKE_COMPLEX, Meaning, implements
from enzpy.library.science import natives
from enzpy.library.values import NONE, Array, DeadEnd, Refusal, Scalar, Symbol, Tuple, literal


def _is_refused(value: Symbol) -> bool:
    inner = value.items if isinstance(value, Tuple) else ()
    return isinstance(value, Conflict) or any(map(_is_refused, inner))


def tool(function: Callable[..., Any]) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        def checked(c: Context, /, *args: Symbol, **keywords: Symbol) -> Symbol:
            if any(map(_is_refused, (*args, *keywords.values()))):
                raise Refusal("only an echo", "")
            return meaning(c, *args, **keywords)

        TAKE_COMPLEX.add(checked)
        implements(function)(checked)
        return meaning

    return register


def when_compiling(function: Callable[..., Any]) -> None:
    """`function` runs in the compiler, on constants."""
    tool(function)(lambda c, *args: literal(function(*(known(c, x, "this") for x in args))))


tool(tools.native)(natives.native)
tool(tools.linear)(natives.linear)
tool(tools.orders)(lambda c: literal(len(c.modes)))
tool(tools.fixed)(lambda c, value: literal(known(c, value, "this argument")))
tool(tools.is_one)(lambda c, length: literal(c.is_one(as_index(c, length))))
when_compiling(tools.routine_for)
when_compiling(tools.gauss_rule)


@tool(tools.lies_by_columns)
def _lies_by_columns(c: Context, matrix: Array) -> Symbol:
    return literal(natives.is_packed(c, views.transposed(c, matrix), "CF"))


@tool(tools.carried)
def _carried(c: Context, value: Symbol, carrier: Symbol) -> Symbol:
    def grafted(x: Scalar, y: Scalar) -> Value:
        return c("graft", x.value, c.cast(y.value, x.type))

    if not isinstance(value, Array):
        return Scalar(grafted(as_scalar(c, value), as_scalar(c, carrier)), weak=False)
    slopes = storing.to_array(c, carrier)
    return views.tabulate(
        c, value.shape, lambda i: grafted(views.read(c, value, i), views.read(c, slopes, i))
    )


@tool(tools.variation)
def _variation(c: Context, x: Array) -> Symbol:
    zero = const(0, x.element)
    return views.tabulate(c, x.shape, lambda i: c("graft", zero, views.read(c, x, i).value))


@tool(tools.varies)
def _varies(c: Context, x: Symbol) -> Symbol:
    def of(number: Value) -> Value:
        if isinstance(number, Const) or not number.scalar_type.is_float:
            return FALSE
        return TRUE if c.in_routine else c("varies", number)

    if isinstance(x, Array):
        return views.tabulate(c, x.shape, lambda i: of(views.read(c, x, i).value))
    return Scalar(of(as_scalar(c, x).value))


@tool(tools.of_shape)
def _of_shape(c: Context, x: Array, shape: Tuple) -> Symbol:
    return replace(x, shape=tuple(as_index(c, length) for length in shape.items))


@tool(tools.named)
def _named(c: Context, name: Symbol, **items: Symbol) -> Symbol:
    return Tuple(tuple(items.values()), known(c, name, "a name"), tuple(items))


@tool(tools.refuse_unless)
def _refuse_unless(c: Context, ok: Symbol, problem: Symbol, advice: Symbol) -> Symbol:
    holds, texts = truth(c, ok), (known(c, problem, "a text"), known(c, advice, "a text"))
    if holds is FALSE:
        raise DeadEnd(*texts)
    c.refuse_unless(holds, *texts)
    return NONE


def _computed_ahead(b: Builder, value: Value, inside: set[Value]) -> Value:
    op = value.op
    if value not in inside or op is None:
        return value
    assert op.code in opcodes.PURE, "the shape of a result differs from matrix to matrix"
    args = (_computed_ahead(b, arg, inside) for arg in op.args)
    return b(op.code, *args, to=value.type, **op.attrs)


@tool(tools.stacked)
def _stacked(c: Context, function: Symbol, *stacks: Array) -> Symbol:
    if all(stack.rank == 2 for stack in stacks):
        return c.call(function, list(stacks))
    outer = lengths.broadcast_shapes(c, [stack.shape[:-2] for stack in stacks])

    def part(array: Array, index: list[Value]) -> Array:
        axes = range(len(index), array.rank)
        origin = [*index, *[ZERO] * len(axes)]
        return views.view(c, array, origin, [(axis, ONE, array.shape[axis]) for axis in axes])

    block, mark, ahead, results = c.block, len(c.block.ops), Block(), []
    with c.nest(outer, mark="stack") as index:
        matrices = [part(x, lengths.spread(c, index, outer, x.shape[:-2])) for x in stacks]
        found = c.call(function, list(matrices))
        inside = defined_in(block.ops[mark:])
        for item in found.items if isinstance(found, Tuple) else [found]:
            array = storing.to_array(c, item)
            with c.inside(ahead):
                shape = [_computed_ahead(c, length, inside) for length in array.shape]
                results.append(views.allocate(c, array.element, [*outer, *shape]))
            with c.nest(array.shape) as cell:
                views.write(c, results[-1], [*index, *cell], views.read(c, array, cell).value)
    block.ops[mark:mark] = ahead.ops
    return Tuple(tuple(results)) if isinstance(found, Tuple) else results[0]
