"""Unrolls short loops of constant length, such as those over x, y and z."""

from enzpy.ir.nodes import Const, For, Function, Loop, Op, Value, const
from enzpy.ir.traverse import blocks_in, clone, substitute_in, walk

_MOST_TRIPS, _MOST_OPERATIONS = 4, 240


def unroll(function: Function) -> None:
    results: dict[Value, Value] = {}
    for block in reversed(blocks_in(function.body)):
        ops: list[Op] = []
        for op in block.ops:
            if isinstance(op, For) and (counts := _counts(op)):
                substitute_in(op.body, results)
                carried = [results.get(init, init) for init in op.inits]
                for count in counts:
                    mapping = dict(zip(op.body.params, [const(count), *carried], strict=True))
                    ops += [clone(inner, mapping) for inner in op.body.ops]
                    carried = [mapping.get(value, value) for value in op.body.yields]
                results.update(zip(op.results, carried, strict=True))
            else:
                ops.append(op)
        block.ops = ops
    for value, replacement in results.items():
        while replacement in results:
            replacement = results[value] = results[replacement]
    substitute_in(function.body, results)


def _counts(loop: For) -> range | None:
    if not isinstance(loop.start, Const) or not isinstance(loop.stop, Const):
        return None
    trips, body = loop.stop.value - loop.start.value, list(walk(loop.body.ops))
    if (
        trips > _MOST_TRIPS
        or trips * len(body) > _MOST_OPERATIONS
        or any(isinstance(op, Loop) for op in body)
    ):
        return None
    return range(loop.start.value, loop.stop.value)[:: -1 if loop.descending else 1]
