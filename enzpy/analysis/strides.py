"""Whether a loop steps through memory one element at a time."""

from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, For, Op, Value
from enzpy.ir.traverse import defined_in


def follows_counter(index: Value, loop: For, varying: set[Value]) -> bool:
    """Whether `index` is the counter plus something that is not `varying`."""
    while op := index.made_by("add", "sub"):
        first, second = op.args[:: -1 if op.code == "add" and op.args[1] in varying else 1]
        if second in varying:
            return False
        index = first
    return index is loop.counter


def at_counter(b: Builder, index: Value, loop: For, counter: Value) -> Value:
    """What an index that follows the counter would be if that were `counter`."""
    inside = defined_in([loop])

    def value_of(value: Value) -> Value:
        if value is loop.counter or value not in inside:
            return counter if value is loop.counter else value
        assert value.op is not None
        return b(value.op.code, *map(value_of, value.op.args))

    return value_of(index)


def is_contiguous(access: Op, loop: For, varying: set[Value]) -> bool:
    layout = access.args[0].buffer_type.layout
    *others, fastest = opcodes.indices(access)[:: -1 if layout == "F" else 1] or [ZERO]
    return layout != "A" and varying.isdisjoint(others) and follows_counter(fastest, loop, varying)
