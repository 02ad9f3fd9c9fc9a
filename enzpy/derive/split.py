"""Cuts a differentiated function at its turn, into a forward pass and a reverse pass."""

from functools import cache

from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Block, Const, Function, Slot, Value
from enzpy.ir.traverse import captured, clone, substitute_in


def split(function: Function, primal_results: int) -> tuple[Function, Function]:
    body = function.body
    turn = next(place for place, op in enumerate(body.ops) if op.code == "turn")
    theirs = [*function.shadows.values(), *function.seeds]
    forward, reverse = Block(p for p in body.params if p not in theirs), Block()
    forward.ops, forward.yields = body.ops[:turn], body.yields[:primal_results]
    reverse.ops, reverse.yields = body.ops[turn + 1 :], body.yields[primal_results:]
    saving, restoring = Builder(forward), Builder()
    restored: dict[Value, Value] = {}

    in_a_thread = function.target in ("kernel", "thread")  # whose tape is far dearer than its work

    @cache
    def follows_from_inputs(value: Value) -> bool:
        op = value.op
        return op is None or (op.code in opcodes.PURE and all(map(follows_from_inputs, op.args)))

    def restore(value: Value) -> Value:
        if value not in restored and not isinstance(value, Const):
            if value in theirs or (value.op is None and (value.is_buffer or in_a_thread)):
                restored[value] = value
            elif value.op and in_a_thread and follows_from_inputs(value):
                for arg in value.op.args:
                    restore(arg)
                restoring.append(clone(value.op, restored))
            elif not value.is_buffer:
                slot = Slot()
                saving.effect("push", value, slot=slot)
                restored[value] = restoring.effect("pop", slot=slot).add_result(
                    value.type, value.name
                )
            else:  # the tape owns the workspace, so the slot still holds the array
                op = value.made_by("alloc", "reshaped", "pool")
                assert op is not None
                attrs = {**op.attrs, "zeroed": False}
                again = restoring.effect(op.code, *map(restore, op.args), **attrs)
                restored[value] = again.add_result(value.type, value.name)
        return restored.get(value, value)

    for value in captured(reverse):
        restore(value)
    substitute_in(reverse, restored)
    reverse.ops[:0] = restoring.block.ops
    reverse.params = [p for p in body.params if p in theirs or restored.get(p) is p]
    name, shared = function.name, (function.overlaps, function.kept)
    return (
        Function(f"{name}_forward", forward, *shared, target=function.target),
        Function(f"{name}_reverse", reverse, *shared, target=function.target),
    )
