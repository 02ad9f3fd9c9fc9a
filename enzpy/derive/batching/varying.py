"""Finds the values that differ from lane to lane: those that a batched seed or shadow reaches."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from enzpy.analysis.aliases import Aliases
from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import definitions, merge_inputs, walk
from enzpy.ir.types import holds_floats


def varying_values(function: Function, sources: Iterable[Value]) -> set[Value]:
    aliases = Aliases(function)
    onward: dict[Hashable, list[Hashable]] = defaultdict(list)
    values = [param for param in function.params if holds_floats(param.type)]

    def node(value: Value) -> Hashable:
        return ("memory", aliases.class_of(value)) if value.is_buffer else value

    def flows(inputs: Iterable[Value], target: Hashable) -> None:
        for value in inputs:
            if holds_floats(value.type):
                onward[node(value)].append(target)

    pending = list(map(node, sources))
    for op in walk(function.body.ops):
        if op.code in opcodes.WRITES and holds_floats(op.args[0].type):
            flows(op.args[-1:], node(op.args[0]))
        elif op.code == "add_product":
            target, *factors = (arg for arg in op.args if arg.is_buffer)
            flows(factors, node(target))
        elif op.code == "push":
            flows(op.args, op.attrs["slot"])
        for value in (value for value in definitions(op) if holds_floats(value.type)):
            values.append(value)
            if op.code == "unit":
                pending.append(value)
            elif op.code == "pop":
                onward[op.attrs["slot"]].append(value)
            else:
                flows(_inputs(op, value), node(value))
    reached = set(pending)
    for current in pending:
        fresh = set(onward[current]) - reached
        reached |= fresh
        pending += fresh
    return {value for value in values if node(value) in reached}


def _inputs(op: Op, value: Value) -> list[Value]:
    if op.blocks:
        return merge_inputs(value) or []
    is_uniform = op.code == "lane" or value in op.results[: op.attrs.get("uniform", 0)]
    return [] if is_uniform else op.args
