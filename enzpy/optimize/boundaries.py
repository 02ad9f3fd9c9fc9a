"""Splits a loop into its interior, where boundary logic vanishes, and its edges.

Periodic and clamped indices, and tests such as `if i > 0`, matter only near the ends of a loop,
yet they keep all of it from vectorising.
"""

from typing import NamedTuple

from enzpy.analysis.dependence import Dependence
from enzpy.ir import opcodes
from enzpy.ir.broadcasting import unspread
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, TRUE, Const, For, Function, Op, Value, const
from enzpy.ir.traverse import blocks_in, clone, defined_in, substitute_in, walk
from enzpy.ir.types import INT
from enzpy.optimize.direction import runs_in_any_order
from enzpy.optimize.peephole import offset_of, shifted

_WIDEST_EDGE, _LARGEST_BODY = 8, 300


class _Simpler(NamedTuple):
    """An operation's value for counters from `first` up to, but without, `end` plus `shift`."""

    value: Value
    first: int | None
    end: Value | None = None
    shift: int = 0


def split_boundaries(function: Function) -> None:
    dependence = Dependence(function)
    plans: dict[Op, dict[Value, _Simpler]] = {}
    for loop in dependence.nesting.order:
        if (
            isinstance(loop, For)
            and (found := _boundary_logic(loop))
            and runs_in_any_order(loop, dependence)
        ):
            plans[loop] = found
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and op in plans:
                _split(op, plans[op], Builder(block, op.position))
            block.ops.append(op)


def _boundary_logic(loop: For) -> dict[Value, _Simpler]:
    inside = list(walk(loop.body.ops))
    if len(inside) > _LARGEST_BODY or any(op.code not in opcodes.IN_FLAT_LOOP for op in inside):
        return {}
    varying, found = defined_in([loop]), {}
    for op in inside:
        if len(op.args) == 2 and op.args[0].type == INT:
            symmetric = op.code in ("min", "max", "eq", "ne")
            for index, limit in [op.args, op.args[::-1]][: 1 + symmetric]:
                base, offset = offset_of(index)
                is_near = (
                    base
                    and unspread(base) is loop.counter
                    and abs(offset) <= _WIDEST_EDGE
                    and limit not in varying
                )
                if is_near and (simpler := _simpler(op.code, index, offset, limit, loop)):
                    found[op.result] = simpler
    for op in inside if found else ():  # if an operand is broadcast, all is edge
        if op.code == "spread" and unspread(op.result) is loop.counter:
            if op.args[1] in varying:
                return {}
            found[op.result] = _Simpler(loop.counter, None, op.args[1])
    return found


def _simpler(code: str, index: Value, offset: int, limit: Value, loop: For) -> _Simpler | None:
    (base, constant), (stop_base, stop_constant) = offset_of(limit), offset_of(loop.stop)
    near_stop = base is stop_base and abs(constant - stop_constant) <= _WIDEST_EDGE
    if code == "wrap":
        return _Simpler(index, -offset)
    if code == "mod":
        is_periodic = near_stop or not isinstance(limit, Const)
        return _Simpler(index, -offset, limit, -offset) if is_periodic else None
    if isinstance(limit, Const) and abs(constant) <= _WIDEST_EDGE:
        if code == "max":
            return _Simpler(index, constant - offset)
        if code in opcodes.COMPARISONS:
            first = constant - offset + (code not in ("ge", "lt"))
            return _Simpler(TRUE if code in ("gt", "ge", "ne") else FALSE, first)
    elif near_stop and code == "min":
        return _Simpler(index, None, limit, 1 - offset)
    elif near_stop and code in opcodes.COMPARISONS:
        value = TRUE if code in ("lt", "le", "ne") else FALSE
        return _Simpler(value, None, limit, (code in ("le", "gt")) - offset)
    return None


def _split(loop: For, simpler: dict[Value, _Simpler], b: Builder) -> None:
    """Put the interior loop ahead of `loop`, and make `loop` skip the interior."""
    firsts = [each.first for each in simpler.values() if each.first is not None]
    first = b("max", loop.start, const(max(firsts))) if firsts else loop.start
    shifts: dict[Value, int] = {}
    for each in simpler.values():
        if each.end is not None:
            shifts[each.end] = min(each.shift, shifts.get(each.end, each.shift))
    end = loop.stop
    for limit, shift in shifts.items():
        end = b("min", end, shifted(b, limit, shift))
    skipped = b("max", b("sub", end, first), 0)
    mapping: dict[Value, Value] = {}
    interior = clone(loop, mapping)
    interior.args[:2] = first, end
    plain = {mapping[old]: mapping.get(each.value, each.value) for old, each in simpler.items()}
    substitute_in(interior.blocks[0], {old: plain.get(new, new) for old, new in plain.items()})
    b.append(interior)
    loop.args = [loop.start, b("sub", loop.stop, skipped), *interior.results]
    counter, edge = loop.counter, Value(INT, "edge", loop)
    loop.body.params[0] = edge
    inside = Builder(position=loop.position)
    index = inside("select", inside("lt", edge, first), edge, inside("add", edge, skipped))
    index.name = counter.name
    substitute_in(loop.body, {counter: index})
    loop.body.ops[:0] = inside.block.ops
    loop.attrs["edges"] = True
