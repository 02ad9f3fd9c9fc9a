"""Sums in a register what a loop keeps adding to one cell, and adds it once afterwards."""

from enzpy.analysis.dependence import Dependence, commute
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Block, Function, If, Loop, Op, Value, const
from enzpy.ir.traverse import blocks_in, defined_in, walk

_MOST_REGISTERS = 24
Cell = tuple[Value, ...]


def promote_accumulators(function: Function) -> None:
    dependence = Dependence(function)
    plans: dict[Op, list[Cell]] = {
        op: _promotable(op, dependence)
        for op in walk(function.body.ops)
        if isinstance(op, Loop) and "product" not in op.attrs
        if not dependence.has_barriers or all(x.code != "barrier" for x in walk([op]))
    }
    for block in blocks_in(function.body):  # outer loops first: they take a cell furthest out
        ops, block.ops = block.ops, []
        for op in ops:
            block.ops.append(op)
            remaining = (
                {tuple(a.args[:-1]) for a in walk([op]) if a.code == "accumulate"}
                if plans.get(op)
                else ()
            )
            cells = [cell for cell in plans.get(op, ()) if cell in remaining][:_MOST_REGISTERS]
            if cells:
                sums: dict[Cell, Value] = {
                    cell: const(0, cell[0].buffer_type.element) for cell in cells
                }
                contended = {
                    tuple(a.args[:-1])
                    for a in walk([op])
                    if _is_reorderable(a) and "owned" not in a.attrs
                }
                _sum_through(op, sums)
                _flush(Builder(block, op.position), sums, sums.keys() - contended)


def _is_reorderable(op: Op) -> bool:
    return op.code == "accumulate" and not op.attrs.get("ordered")


def _promotable(loop: Loop, dependence: Dependence) -> list[Cell]:
    varying = defined_in([loop])
    accesses = [op for op in walk(loop.body.ops) if op.code in opcodes.ACCESSES]
    outer = dependence.loops(loop)
    safe: dict[Cell, bool] = {}
    for op in accesses:
        cell = tuple(op.args[:-1])
        if _is_reorderable(op) and varying.isdisjoint(cell) and safe.get(cell, True):
            safe[cell] = not any(
                not commute(op, other) and dependence.may_collide(op, other, outer)
                for other in accesses
            )
    return [cell for cell, is_safe in safe.items() if is_safe]


def sum_in(block: Block, sums: dict[Cell, Value]) -> None:
    """Add to `sums` what `block` adds to their cells."""
    ops, block.ops = block.ops, []
    for op in ops:
        cell = tuple(op.args[:-1])
        if _is_reorderable(op) and cell in sums:
            sums[cell] = Builder(block, op.position)("plus", sums[cell], op.args[-1])
        else:
            block.ops.append(op)
            if op.blocks:
                _sum_through(op, sums)


def _sum_through(op: Op, sums: dict[Cell, Value]) -> None:
    touched = dict.fromkeys(tuple(a.args[:-1]) for a in walk([op]) if _is_reorderable(a))
    names = {cell: f"{cell[0].name}_sum" for cell in touched if cell in sums}
    if isinstance(op, If):
        sides = [dict(sums), dict(sums)]
        for block, side in zip(op.blocks, sides, strict=True):
            sum_in(block, side)
        sums.update(
            {cell: op.merge(sides[0][cell], sides[1][cell], name) for cell, name in names.items()}
        )
        return
    assert isinstance(op, Loop)
    lanes = {cell: op.carry(sums[cell], name) for cell, name in names.items()}
    inner = {cell: param for cell, (param, _) in lanes.items()}
    sum_in(op.body, inner)
    for cell, (param, result) in lanes.items():
        op.set_next(param, inner[cell])
        sums[cell] = result


def _flush(b: Builder, sums: dict[Cell, Value], owned: set[Cell]) -> None:
    for cell, total in sums.items():
        # If the loop never added anything, the index may be out of range.
        guard = b.branch(b("ne", total, 0))
        with b.inside(guard.blocks[0]):
            b.effect("accumulate", *cell, total).attrs.update(
                {"owned": True} if cell in owned else {}
            )
