"""Skips a reverse iteration whose adjoint is zero.

In a dynamic program each cell passes its adjoint to just one neighbour, so nearly all are zero.
Such a loop cannot be vectorised anyway, and the branch is well predicted.
"""

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.idleness import is_zero, vanishes
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import For, Function, If, Op, Value
from enzpy.ir.traverse import walk


def skip_zero_adjoints(function: Function) -> None:
    aliases = Aliases(function)
    for loop in list(walk(function.body.ops)):
        if isinstance(loop, For) and loop.descending:
            place = next((n for n, op in enumerate(loop.body.ops) if _is_consumed(op, loop)), None)
            if place is not None and _is_skippable(loop, place, aliases):
                _guard(loop, place)


def _is_consumed(op: Op, loop: For) -> bool:
    """Whether this is `adjoint = d[i]`, followed by `d[i] = 0`."""
    return op.code == "load" and any(_clears(other, op) for other in loop.body.ops)


def _clears(op: Op, load: Op) -> bool:
    return op.code == "store" and op.args[:-1] == load.args and is_zero(op.args[-1])


def _is_skippable(loop: For, place: int, aliases: Aliases) -> bool:
    load, rest = loop.body.ops[place], loop.body.ops[place + 1 :]
    zeros, gated = {load.result}, set()
    unchanged = {param: param for param in loop.carried}  # what each partial sum still equals

    def has_vanished(value: Value) -> bool:
        return value in zeros or is_zero(value)

    def visit(ops: list[Op], in_branch: bool) -> bool:
        for op in ops:
            choices: list[tuple[Value, list[Value]]] = []
            if isinstance(op, If):
                if not all(visit(block.ops, True) for block in op.blocks):
                    return False
                arms = zip(op.results, *(block.yields for block in op.blocks), strict=True)
                choices = [(result, [then, otherwise]) for result, then, otherwise in arms]
            elif op.code == "select":
                choices = [(op.result, op.args[1:])]
            elif op.code == "accumulate" and has_vanished(op.args[-1]):
                if (in_branch or op.args[-1] in gated) and aliases.may_alias(
                    op.args[0], load.args[0]
                ):
                    gated.add(load.result)
            elif op.code in opcodes.PURE:
                if vanishes(op, list(map(has_vanished, op.args))):
                    zeros.add(op.result)
                    gated.update(
                        op.results if any(x in gated - {load.result} for x in op.args) else ()
                    )
                elif op.code == "plus" and op.args[0] in unchanged and has_vanished(op.args[1]):
                    unchanged[op.result] = unchanged[op.args[0]]
            elif op.code != "load" and not _clears(op, load):
                return False
            for result, (a, b) in choices:
                if has_vanished(a) and has_vanished(b):
                    zeros.add(result)
                    gated.add(result)
                elif a in unchanged and unchanged[a] is unchanged.get(b):
                    unchanged[result] = unchanged[a]
        return True

    lanes = zip(loop.carried, loop.body.yields, strict=True)
    return (
        visit(rest, False) and load.result in gated and all(unchanged.get(y) is p for p, y in lanes)
    )


def _guard(loop: For, place: int) -> None:
    body = loop.body
    load, rest = body.ops[place], body.ops[place + 1 :]
    del body.ops[place + 1 :]
    b = Builder(body, load.position)
    guard = b.branch(b("ne", load.result, 0))
    guard.blocks[0].ops = rest
    body.yields = [
        guard.merge(y, p, p.name) for p, y in zip(loop.carried, body.yields, strict=True)
    ]
