"""Computes each row of a temporary array inside the loop that reads that row.

The temporary loses an axis. The same then happens one level down, until it is a scalar, or until
a row is needed whole, as in a softmax. Nothing is computed twice.
"""

from collections.abc import Hashable
from itertools import pairwise

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.rows import Rows, is_array_loop, moves, stay_in_step
from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, For, Function, Op, Value
from enzpy.ir.traverse import Nesting, clone, substitute_in
from enzpy.optimize.fusing.siblings import LARGEST_LOOP, merge_down
from enzpy.optimize.fusing.temporaries import Statements, Temporary


def sink_producers(function: Function) -> bool:
    aliases, pending, changed = Aliases(function), [function.body], False
    aliases.freeze()
    for block in pending:
        if any(op.code == "alloc" for op in block.ops):
            statements = Statements(block, aliases)
            # Latest first, so that each consumer is complete before its operands are looked at.
            for allocation in [op for op in reversed(block.ops) if op.code == "alloc"]:
                if temporary := statements.temporary(allocation):
                    changed |= _sink(statements, temporary)
        pending += [inner for op in block.ops for inner in op.blocks]
    return changed


def _own_axis(statements: Statements, temporary: Temporary) -> int | None:
    """The axis of the temporary on which each iteration of its producer has one index."""
    producer = temporary.producer
    own = [op for op in statements.users[temporary.buffer] if statements.home[op] is producer]
    for axis, length in enumerate(temporary.allocation.args):
        if length is producer.stop and all(op.args[1 + axis] is producer.counter for op in own):
            return axis
    return None


def _always_reads(consumer: For, loads: list[Op]) -> bool:
    """Whether no branch or computed bound guards the loads, so that their rows do exist."""
    nesting = Nesting(consumer.body)
    for load in loads:
        op: Op | None = load
        while op := op and nesting.parent(op):
            if not op.attrs.keys() & {"array", "serial", "product"}:
                return False
    return True


def _row_read(statements: Statements, consumer: Op, loads: list[Op], axis: int) -> Hashable:
    """The pattern of the one row that each iteration of `consumer` reads, or None."""
    if not isinstance(consumer, For) or not is_array_loop(consumer):
        return None
    loads, rows = [load for load in loads if statements.home[load] is consumer], Rows(consumer)
    first, *others = {rows.pattern(load.args[1 + axis]) for load in loads}
    return first if not others and moves(first) and _always_reads(consumer, loads) else None


def _sink(statements: Statements, temporary: Temporary) -> bool:
    producer, loads = temporary.producer, temporary.loads
    if (axis := _own_axis(statements, temporary)) is None:
        return False
    consumers = statements.consumers(temporary)
    row, *others = {_row_read(statements, consumer, loads, axis) for consumer in consumers}
    if row is None or others:
        return False
    if not all(merge_down(statements, *pair) for pair in pairwise(consumers)):
        return False
    consumer, inputs = consumers[-1], statements.inputs(temporary)
    assert isinstance(consumer, For)
    if len(statements.contents[consumer]) + len(statements.contents[producer]) > LARGEST_LOOP:
        return False
    if statements.overwrites(statements.between(producer, consumer), inputs):
        return False
    rows = Rows(consumer)
    writes = [op for op in statements.accesses(consumer) if op.code in opcodes.WRITES]
    if not _in_step(statements, temporary, row, rows, writes):
        return False
    _move(statements, temporary, consumer, axis, rows.inside)
    return True


def _in_step(
    statements: Statements, temporary: Temporary, row: Hashable, rows: Rows, writes: list[Op]
) -> bool:
    """Whether the consumer's writes spare what the producer reads, and what its producers read.

    The latter is not needed for safety. It keeps an update in place down to two loops: one that
    computes it, and one that stores it.
    """
    is_read = any(op.code == "load" for w in writes for op in statements.users[w.args[0]])
    pending, seen = [(temporary, row)], {temporary.buffer}
    for each, pattern in pending:
        inputs, own = statements.inputs(each), Rows(each.producer, pattern)
        if not stay_in_step(statements.aliases, own, inputs, rows, writes):
            return False
        for load in inputs if is_read else ():
            made = load.args[0].made_by("alloc")
            if made and made in statements.contents and made.result not in seen:
                seen.add(made.result)
                source = statements.temporary(made)
                axis = source and _own_axis(statements, source)
                if source and axis is not None and moves(at := own.pattern(load.args[1 + axis])):
                    pending.append((source, at))
    return True


def _move(
    statements: Statements, temporary: Temporary, consumer: For, axis: int, inside: set[Value]
) -> None:
    allocation, producer, loads = temporary
    ahead, copies = Block(), {consumer.counter: consumer.counter}

    def computed_ahead(value: Value) -> Value:
        if value in inside and value not in copies:
            assert value.op is not None
            for arg in value.op.args:
                computed_ahead(arg)
            ahead.ops.append(clone(value.op, copies))
        return copies.get(value, value)

    substitute_in(producer.body, {producer.counter: computed_ahead(loads[0].args[1 + axis])})
    for op in statements.users[temporary.buffer]:
        del op.args[1 + axis]
    del allocation.args[axis]
    type_, rank = temporary.buffer.buffer_type, len(allocation.args)
    temporary.buffer.type = type_._replace(rank=rank, layout=type_.layout if rank > 1 else "C")
    consumer.body.ops[:0] = [*ahead.ops, allocation, *producer.body.ops]
    statements.absorb(consumer, allocation, producer)
