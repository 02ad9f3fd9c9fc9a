"""Turns a tiny local array that has only constant indices into scalar variables."""

from itertools import product
from math import prod

from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Block, Const, Function, If, Loop, Op, Value, const
from enzpy.ir.traverse import operands, substitute_in, walk

_MOST_CELLS = 16
Cell = tuple[Value, ...]  # a buffer, then an index


def scalarise_small_arrays(function: Function) -> None:
    ops = list(walk(function.body.ops))
    shapes = {
        op.result: shape
        for op in ops
        if op.code == "alloc"
        and not opcodes.is_shared(op.result)
        and (shape := _constants(op.args)) is not None
    }
    small = {buffer for buffer, shape in shapes.items() if prod(shape) <= _MOST_CELLS}
    small -= set(function.body.yields)
    for op in ops:
        index = _constants(opcodes.indices(op)) if op.code in opcodes.ACCESSES else None
        pairs = zip(index or (), shapes.get(op.args[0], ()), strict=False) if index else ()
        if index is None or not all(0 <= i < length for i, length in pairs):
            small.difference_update(operands(op))
    if small:
        loaded: dict[Value, Value] = {}
        _rewrite(function.body, {}, small, loaded)
        substitute_in(function.body, loaded)


def _constants(values: list[Value]) -> list[int] | None:
    known = [value.value for value in values if isinstance(value, Const)]
    return known if len(known) == len(values) else None


def _cell(access: Op) -> Cell:
    return access.args[0], *opcodes.indices(access)


def _rewrite(
    block: Block, cells: dict[Cell, Value], small: set[Value], loaded: dict[Value, Value]
) -> None:
    ops, block.ops = block.ops, []
    for op in ops:
        if op.code == "alloc" and op.result in small:
            for index in product(*map(range, _constants(op.args) or ())):
                cells[op.result, *map(const, index)] = const(0, op.result.buffer_type.element)
        elif op.code == "load" and op.args[0] in small:
            loaded[op.result] = cells[_cell(op)]
        elif op.code in opcodes.WRITES and op.args[0] in small:
            value = loaded.get(op.args[-1], op.args[-1])
            if op.code == "accumulate":
                value = Builder(block, op.position)("add", cells[_cell(op)], value)
            cells[_cell(op)] = value
        else:
            block.ops.append(op)
            if op.blocks:
                _rewrite_nested(op, cells, small, loaded)


def _rewrite_nested(
    op: Op, cells: dict[Cell, Value], small: set[Value], loaded: dict[Value, Value]
) -> None:
    writes = dict.fromkeys(_cell(inner) for inner in walk([op]) if inner.code in opcodes.WRITES)
    changed = [cell for cell in writes if cell in cells]
    sides = [dict(cells) for _ in op.blocks]
    if isinstance(op, If):
        for block, side in zip(op.blocks, sides, strict=True):
            _rewrite(block, side, small, loaded)
        cells.update(
            {cell: op.merge(sides[0][cell], sides[1][cell], cell[0].name) for cell in changed}
        )
        return
    assert isinstance(op, Loop)
    lanes = {cell: op.carry(cells[cell], cell[0].name) for cell in changed}
    sides[0].update({cell: param for cell, (param, _) in lanes.items()})
    _rewrite(op.body, sides[0], small, loaded)
    for cell, (param, result) in lanes.items():
        op.set_next(param, sides[0][cell])
        cells[cell] = result
