"""Computes a costly array or reduction once, where the program spells it out twice."""

from collections.abc import Hashable

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.rows import is_array_loop
from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import blocks_in, definitions, operands, substitute_in, walk
from enzpy.optimize.fusing.temporaries import Statements


def share_repeats(function: Function) -> None:
    aliases = Aliases(function)
    for block in blocks_in(function.body):
        if sum(map(is_array_loop, block.ops)) > 1:
            _share_in(Statements(block, aliases))


def _shape_of(ops: list[Op], same: dict[Value, Value]) -> Hashable:
    """Equal for operations that compute the same from the same values."""
    numbers = {v: n for n, v in enumerate(v for op in walk(ops) for v in definitions(op))}
    return tuple(
        (
            op.code,
            *((key, value) for key, value in op.attrs.items() if key != "slot"),
            *(value.type for value in op.results),
            *(len(block.ops) for block in op.blocks),
            tuple(numbers.get(value, same.get(value, value)) for value in operands(op)),
        )
        for op in walk(ops)
    )


def _share_in(statements: Statements) -> None:
    allocations = (op for op in statements.block.ops if op.code == "alloc")
    made = {t.producer: t for t in map(statements.temporary, allocations) if t}
    seen: dict[Hashable, tuple[Op, list[Value]]] = {}
    same: dict[Value, Value] = {}
    for loop in list(filter(is_array_loop, statements.block.ops)):
        accesses, temporary = statements.accesses(loop), made.get(loop)  # type: ignore[call-overload]
        loads = [op for op in accesses if op.code == "load"]
        if not temporary and (loads != accesses or not statements.is_movable(loop)):
            continue
        if not any(map(_is_costly, statements.contents[loop])):
            continue
        ops = [temporary.allocation, loop] if temporary else [loop]
        key, outputs = _shape_of(ops, same), ops[0].results
        earlier, twins = seen.get(key, (None, outputs))
        inputs = statements.inputs(temporary) if temporary else loads
        if earlier is None or statements.overwrites(statements.between(earlier, loop), inputs):
            seen[key] = loop, outputs
        else:
            same.update(zip(outputs, twins, strict=True))
            statements.block.ops.remove(loop)
    substitute_in(statements.block, same)


def _is_costly(op: Op) -> bool:
    return op.code in (*opcodes.IN_ANY_ORDER, "accumulate") or opcodes.cost(op) > 1
