"""Moves what is the same in every row out of a loop over rows, such as a feature's scale.

It becomes a small array ahead of the loop, or a factor of a column's sum after it.
"""

from collections import defaultdict
from collections.abc import Callable

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.dependence import commute
from enzpy.analysis.rows import is_array_loop
from enzpy.analysis.variation import Variation
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Const, For, Function, Loop, Op, Value
from enzpy.ir.traverse import blocks_in, operands, use_counts
from enzpy.ir.types import FLOAT32, BufferType, element_of
from enzpy.optimize.algebra.terms import factors_of, is_derivative, multiplied

Columns = tuple[For, ...]  # the inner loops on which something depends
_Sum = tuple[tuple[Value, ...], tuple[Loop, ...], tuple[Loop, ...]]  # factors, loops, and axes
_LEAST_GAIN = 4  # in the units of `opcodes.cost`


def _for_each_nest(
    function: Function, action: Callable[[Variation, Builder, Builder], None]
) -> None:
    aliases = Aliases(function)
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            after = Builder(position=op.position)
            if isinstance(op, For) and is_array_loop(op):
                action(Variation(op, aliases), Builder(block, op.position), after)
            block.ops += [op, *after.block.ops]


def factor_column_sums(function: Function) -> None:
    _for_each_nest(function, _factor_sums)


def hoist_column_values(function: Function) -> None:
    _for_each_nest(function, _regroup)
    _for_each_nest(function, _hoist)


def _columns(nest: Variation, values: list[Value]) -> Columns | None:
    found = nest.counters_in(values, through_loads=True)
    return tuple(found) if found is not None and nest.varying.isdisjoint(values) else None


def _factor_sums(nest: Variation, ahead: Builder, after: Builder) -> None:
    groups: dict[_Sum, list[tuple[Op, Columns, list[Value]]]] = defaultdict(list)
    for op in nest.outside_accesses:
        columns = _columns(nest, op.args[:-1]) if op.code == "accumulate" else None
        related = (
            x for x in nest.outside_accesses if nest.aliases.may_alias(x.args[0], op.args[0])
        )
        if not columns or not nest.is_unguarded(op) or not all(commute(op, x) for x in related):
            continue
        term = op.args[-1]
        factors = factors_of(term, nest.varying) if is_derivative(term) else [term]
        fixed = [
            x
            for x in factors
            if (own := _columns(nest, [x])) is not None and set(own) <= set(columns)
        ]
        moving = tuple(x for x in factors if x not in fixed)
        loops = list(nest.nesting.loops(op))
        while (
            loops
            and loops[-1] in columns
            and all(loops[-1] not in nest.nesting.loops_of(x) for x in moving)
        ):
            loops.pop()  # its terms are all the same, so one sum serves the whole of it
        if moving:
            groups[moving, tuple(loops), tuple(x for x in loops if x in columns)].append(
                (op, columns, fixed)
            )
    finishing: dict[Columns, list[tuple[Op, list[Value], Value, tuple[Loop, ...]]]] = defaultdict(
        list
    )
    for (moving, around, axes), updates in groups.items():
        is_narrow = "blocked" in nest.loop.attrs and moving[0].type == FLOAT32  # see `long_sums`
        if (
            is_narrow
            or len(updates) > 1
            or any(
                axes != columns or not all(isinstance(x, Const) for x in fixed)
                for _, columns, fixed in updates
            )
        ):
            type_ = BufferType(moving[0].scalar_type, len(axes))
            sums = ahead.alloc(type_, [loop.stop for loop in axes], True, "column_sums")
            b = Builder(around[-1].body if around else nest.loop.body, updates[0][0].position)
            b.effect("accumulate", sums, *(loop.counter for loop in axes), multiplied(b, moving))
            for op, columns, fixed in updates:
                nest.nesting.block_of[op].ops.remove(op)
                finishing[columns].append((op, fixed, sums, axes))
    for columns, finished in finishing.items():
        with after.nest([loop.stop for loop in columns]) as place:
            known = dict(zip((loop.counter for loop in columns), place, strict=True))
            for op, fixed, sums, axes in finished:
                total = after.load(sums, [known[loop.counter] for loop in axes])
                cell = [nest.recomputed(after, x, known) for x in op.args[:-1]]
                scaled = multiplied(
                    after, [total, *(nest.recomputed(after, x, known) for x in fixed)]
                )
                after.effect("accumulate", *cell, scaled)


def _regroup(nest: Variation, *_: Builder) -> None:
    """Multiply the factors that are the same in every row first."""
    uses = use_counts(nest.loop.body)
    shared = {value for value, count in uses.items() if count > 1}
    products = [op for op in nest.ops if op.code in ("times", "mul") and is_derivative(op.result)]
    parts = {arg for op in products for arg in op.args} - shared
    for op in [op for op in products if op.result not in parts]:
        factors = [x for arg in op.args for x in factors_of(arg, nest.varying, shared)]
        fixed = [x for x in factors if x not in nest.varying]
        if len(factors) > 2 and fixed and len(fixed) < len(factors):
            b, ops = Builder(position=op.position), nest.nesting.block_of[op].ops
            op.code = "times"
            op.args = [multiplied(b, (x for x in factors if x not in fixed)), multiplied(b, fixed)]
            ops[ops.index(op) : ops.index(op)] = b.block.ops


def _cone(nest: Variation, value: Value) -> list[Op]:
    found = [value.op] if value in nest.inside and value.op and not value.op.blocks else []
    for op in found:
        found += [
            x.op
            for x in op.args
            if x in nest.inside and x.op and not x.op.blocks and x.op not in found
        ]
    return found


def _hoist(nest: Variation, ahead: Builder, _: Builder) -> None:
    readers = (op for op in nest.ops if not op.results or not nest.varying.isdisjoint(op.results))
    wanted: dict[Columns, list[Value]] = defaultdict(list)
    for value in dict.fromkeys(x for op in readers for x in operands(op)):
        columns, cone = _columns(nest, [value]), _cone(nest, value)
        if not columns or not cone or value.is_buffer or not all(map(nest.is_unguarded, cone)):
            continue
        gain = sum(
            4 if op.code == "times" else opcodes.cost(op)
            for op in cone
            if element_of(op.result.type).is_float and op.code != "load"
        )
        # An outer product of its inputs could be far larger than any of them.
        if gain >= _LEAST_GAIN and any(
            op.code == "load" and _columns(nest, op.results) == columns for op in cone
        ):
            wanted[columns].append(value)
    lookups: dict[Value, tuple[Value, ...]] = {}
    for columns, values in wanted.items():
        shape = [loop.stop for loop in columns]
        tables = [
            ahead.alloc(BufferType(x.scalar_type, len(shape)), shape, False, x.name) for x in values
        ]
        with ahead.nest(shape) as place:
            known = dict(zip((loop.counter for loop in columns), place, strict=True))
            for value, table in zip(values, tables, strict=True):
                ahead.store(table, place, nest.recomputed(ahead, value, known))
        for value, table in zip(values, tables, strict=True):
            lookups[value] = table, *(loop.counter for loop in columns)
    for value, args in lookups.items():
        assert value.op is not None
        value.op.code, value.op.args, value.op.attrs = "load", list(args), {}
