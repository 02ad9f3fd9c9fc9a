"""Lowers a piece of the program into a function of values, and passes symbols in and out of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from enzpy.analysis.aliases import Aliases
from enzpy.frontend import sharing, stand_ins
from enzpy.frontend.lowering import REFUSED, Lowering, Pools
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Block, Function, Value
from enzpy.ir.traverse import captured, defined_in, substitute_in
from enzpy.ir.types import BufferType, Type, holds_floats
from enzpy.library import views
from enzpy.library.complexes.splitting import from_reals, real_types, split_complex, to_reals
from enzpy.library.context import StandIn
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Number,
    Opaque,
    Optional,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
)

Leaf = Scalar | Array


def map_floats(value: Symbol, convert: Callable[[Leaf], Symbol], keep: bool = True) -> Symbol:
    """`value` with each float converted. Without `keep`, what holds none becomes None."""
    if isinstance(value, Tuple):
        return replace(value, items=tuple(map_floats(x, convert, keep) for x in value.items))
    if isinstance(value, Number):
        return convert(Scalar(value.real))
    if isinstance(value, Scalar | Array) and holds_floats(_type_of(value)):
        return convert(value)
    if isinstance(value, Optional) and floats_in(value.value):
        raise Refusal("a value that may be None is not supported here", "Give it one type.")
    return value if keep else NONE


def floats_in(*values: Symbol) -> list[Leaf]:
    found: list[Leaf] = []
    map_floats(Tuple(values), lambda leaf: found.append(leaf) or leaf)  # type: ignore[func-returns-value]
    return found


def arrays_in(*values: Symbol) -> list[Array]:
    nested = (arrays_in(*x.items) if isinstance(x, Tuple) else [x] for x in values)
    return [x for items in nested for x in items if isinstance(x, Array)]


def _type_of(leaf: Leaf) -> Type:
    return BufferType(leaf.element, leaf.rank) if isinstance(leaf, Array) else leaf.type


def types_of(leaves: Iterable[Leaf]) -> list[Type]:
    return [real for leaf in leaves for real in real_types(_type_of(leaf))]


def values_of(c: Lowering, leaves: Iterable[Leaf]) -> list[Value]:
    """Real scalars, and new buffers in C order."""
    whole = (views.copied(c, x).buffer if isinstance(x, Array) else x.value for x in leaves)
    return [real for value in whole for real in to_reals(c, value)]


def like(c: Lowering, leaf: Leaf, values: Iterator[Value], same_shape: bool = True) -> Leaf:
    """The reverse of `values_of`, for one leaf."""
    if isinstance(leaf, Scalar):
        return Scalar(from_reals(c, leaf.type, values), leaf.weak)
    buffer = from_reals(c, _type_of(leaf), values)
    return Array(buffer, leaf.shape if same_shape else tuple(c.shape(buffer)))


def owned(c: Lowering, leaf: Leaf) -> Leaf:
    """What a routine gives is only to be read."""
    return views.copied(c, leaf) if isinstance(leaf, Array) else leaf


def flatten(c: Lowering, value: Symbol) -> list[Value]:
    if isinstance(value, Tuple):
        return [x for item in value.items for x in flatten(c, item)]
    if isinstance(value, Scalar | Array):
        return values_of(c, [value])
    if isinstance(value, Number):
        return [value.real]
    if isinstance(value, Optional):
        return [value.present, *flatten(c, value.value)]
    if not isinstance(value, Static | Opaque | Handle):
        c.spoiled += value is REFUSED
        raise Refusal(f"{value.describe()} is not supported here", "Use numbers, arrays or tuples.")
    return [value.value] if isinstance(value, Handle) else []


def rebuild(c: Lowering, model: Symbol, values: Iterator[Value]) -> Symbol:
    """The reverse of `flatten`, for a value like `model`. Its arrays may have other shapes."""
    if isinstance(model, Tuple):
        return replace(model, items=tuple(rebuild(c, item, values) for item in model.items))
    if isinstance(model, Scalar | Array):
        return owned(c, like(c, model, values, same_shape=False))
    if isinstance(model, Number):
        return Scalar(next(values))
    if isinstance(model, Optional):
        is_there = next(values)
        return Optional(rebuild(c, model.value, values), is_there)
    return replace(model, value=next(values)) if isinstance(model, Handle) else model


@dataclass
class Region:
    """`function` takes its own parameters, then the `outer` values. It writes to none of them."""

    function: Function
    outer: list[Value]
    buffers: list[Value]  # those among the outer values, as the front end knows them
    written: list[Value]  # it yields the final contents of these last

    def taking(self, outer: list[Value], place: int) -> Function:
        """The function, with parameters for these outer values at this place among its own."""
        own = self.function.params[: len(self.function.params) - len(self.outer)]
        known = dict(zip(self.outer, self.function.params[len(own) :], strict=True))
        shared = [known.get(value) or Value(value.type, value.name) for value in outer]
        self.function.body.params = [*own[:place], *shared, *own[place:]]
        return self.function


def outline(
    c: Lowering,
    name: str,
    types: Sequence[Type],
    body: Callable[[Iterator[Value]], list[Value]],
    **settings: Any,
) -> Region:
    """`body` lowers the function, given its parameters, and returns its yields."""
    block, reported = Block(Value(type_) for type_ in types), len(c.refusals)
    pools = Pools(Builder(), {}, c.heap.new("tops"), c.pools)
    with c.inside(block), c.setting(in_routine=True, pools=pools, depth=ZERO, **settings):
        block.yields = body(iter(block.params))
    block.ops[:0] = pools.builder.block.ops
    function = Function(name, block)
    if len(c.refusals) > reported:
        raise Refusal(f"`{name}` is refused", "")  # only an echo
    outer = captured(block)
    if any(map(opcodes.is_pool, outer)):
        problem = f"`{name}` uses an array from a list whose length varies, which is not supported"
        raise Refusal(problem, "Give it a copy of the array.")
    params = {value: Value(value.type, value.name) for value in outer}
    substitute_in(block, params)
    block.params += params.values()
    moved = [_moved(each, params) for each in c.stand_ins]
    stand_ins.require_hidden(function, moved)
    copies_in = [x._replace(stand_in=_moved(x.stand_in, params)) for x in c.copied_in]
    sharing.check_copies(c, function, copies_in)
    aliases = Aliases(function)
    targets = {root for buffer in aliases.written(block.ops) for root in aliases.roots(buffer)}
    ahead, behind = Builder(position=c.position), Builder(block, c.position)
    copies = {param: ahead.private(param) for param in block.params if param in targets}
    written = [value for value in outer if params[value] in targets]
    block.yields += [behind.copied(params[value]) for value in written]
    substitute_in(block, copies)
    block.ops[:0] = ahead.block.ops
    split_complex(function)
    reals = [real for value in outer for real in to_reals(c, value)]
    return Region(function, reals, [value for value in outer if value.is_buffer], written)


def _moved(stand_in: StandIn, params: dict[Value, Value]) -> StandIn:
    return stand_in._replace(
        source=stand_in.source and params.get(stand_in.source, stand_in.source)
    )


def written_among(block: Block, first: int, arrays: list[Array]) -> set[int]:
    """The places of those arrays that the operations from `first` on may write."""
    aliases = Aliases(Function("", block))
    written = aliases.written(block.ops[first:])
    return {n for n, x in enumerate(arrays) if any(aliases.may_alias(x.buffer, y) for y in written)}


def sources_of(
    c: Lowering, result: Symbol, inner: Sequence[Symbol], outer: Sequence[Symbol], first: int = 0
) -> list[list[Value]]:
    """For each array of a region's result, the buffers outside whose memory it may be.

    The region starts at operation `first`, and `inner` is how it has the values `outer`.
    """
    aliases, own = Aliases(Function("", c.block)), defined_in(c.block.ops[first:])
    own.update(root for x in arrays_in(*inner) for root in aliases.roots(x.buffer))
    pairs = list(zip(arrays_in(*inner), arrays_in(*outer), strict=True))
    return [
        [root for root in roots if root not in own]
        + [given.buffer for x, given in pairs if {*aliases.roots(x.buffer)} & {*roots}]
        for roots in (aliases.roots(array.buffer) for array in arrays_in(result))
    ]


def require_unshared(c: Lowering, name: str, copies: Symbol, sources: list[list[Value]]) -> None:
    """A result comes back as a copy, which is right unless a write would show the difference."""
    if any(sources) and c.position in c.needs_view:
        problem = (
            f"{name} returns an array that its caller has too, and one of them is then written"
        )
        raise Refusal(problem, "Return a copy.")
    for copy, buffers in zip(arrays_in(copies), sources, strict=True):
        c.stand_ins += [StandIn(c.position, x, copy.buffer, c.block.ops[-1]) for x in buffers]


def require_apart(c: Lowering, written: Array, other: Array, problem: str) -> None:
    """A routine works on copies, which would not show a write through the other name."""
    advice = "Pass a copy of one of them."
    if written.buffer is not other.buffer:
        c.effect("apart", written.buffer, other.buffer, refusal=c.describe(problem, advice))
        return
    reasons = [c("eq", views.size(c, array), 0) for array in (written, other)]
    for (low, high), (other_low, other_high) in zip(_box(c, written), _box(c, other), strict=True):
        reasons += [c("lt", high, other_low), c("lt", other_high, low)]
    c.refuse_unless(reduce(lambda a, b: c("or", a, b), reasons), problem, advice)


def _box(c: Lowering, array: Array) -> list[tuple[Value, Value]]:
    """The least and the greatest index that a view has on each axis of its buffer."""
    found = []
    for low, steps in zip(*views.mapping(array), strict=True):
        high = low
        for step, length in zip(steps, array.shape, strict=True):
            reach = c("mul", step, c("sub", length, 1))
            low, high = c("add", low, c("min", reach, 0)), c("add", high, c("max", reach, 0))
        found.append((low, high))
    return found


def whole(c: Lowering, buffer: Value) -> Array:
    return Array(buffer, tuple(c.shape(buffer)))
