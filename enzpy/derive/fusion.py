"""Runs both sweeps of a loop in one pass, when its adjoint does not wait for its result.

That is so for a sum that feeds the output linearly. Each iteration is then reversed at once,
and nothing is kept beyond it.
"""

from enzpy.analysis.dependence import Dependence, commute
from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, Loop, Op, Value
from enzpy.ir.traverse import captured, defined_in, walk
from enzpy.optimize.direction import runs_in_any_order


def fuse_sweeps(block: Block, dependence: Dependence, joint: set[Block]) -> None:
    """Fuse what can be fused in `block`, which holds both sweeps. Adds to the `joint` blocks."""
    for reverse in [op for op in block.ops if op.attrs.get("mirror") in block.ops]:
        forward: Op = reverse.attrs["mirror"]
        first, last = block.ops.index(forward), block.ops.index(reverse)
        between = block.ops[first + 1 : last]
        inputs = _inputs_to_move(forward, reverse, between)
        if inputs is None or _conflicts(reverse, between, dependence):
            continue
        if isinstance(reverse, Loop) and not runs_in_any_order(reverse, dependence):
            continue
        block.ops[first : last + 1] = [
            *inputs,
            forward,
            *(op for op in between if op not in inputs),
        ]
        merge(forward, reverse, joint)
        for inner in forward.blocks:
            fuse_sweeps(inner, dependence, joint)


def _inputs_to_move(forward: Op, reverse: Op, between: list[Op]) -> list[Op] | None:
    """What must move ahead of `forward` for `reverse` to run there, or None if that cannot be."""
    own = reverse.inits if isinstance(reverse, Loop) else []
    needed: set[Value] = {*own, *(value for block in reverse.blocks for value in captured(block))}
    needed -= defined_in([forward]) - set(forward.results)
    moved = []
    for op in reversed(between):
        if needed.isdisjoint(op.results):
            continue
        is_shadow = op.code in ("alloc", "pool") and op.attrs["slot"] is not None
        if not opcodes.can_speculate(op) and not is_shadow:
            return None
        needed.update(op.args)
        moved.append(op)
    return moved[::-1] if needed.isdisjoint(forward.results) else None


def _conflicts(reverse: Op, between: list[Op], dependence: Dependence) -> bool:
    def accesses(ops: list[Op]) -> list[Op]:
        found = (op for op in walk(ops) if op.code in opcodes.ACCESSES)
        return list({(op.code, op.args[0]): op for op in found}.values())

    if any(op.code in ("release", "shadow_of", "apply") for op in walk([reverse])):
        return True
    if any(op.attrs.get("error") == "ArgumentError" for op in between):  # nothing is written first
        return True
    crossed = accesses(between)
    return any(
        not commute(a, b) and dependence.aliases.may_alias(a.args[0], b.args[0])
        for a in accesses([reverse])
        for b in crossed
    )


def merge(forward: Op, reverse: Op, joint: set[Block]) -> None:
    """Move the contents of `reverse` to the end of `forward`."""
    if isinstance(forward, Loop) and isinstance(reverse, Loop):
        forward.args += reverse.inits
        forward.body.params += reverse.carried
    forward.attrs["fused"] = True
    lanes = len(forward.blocks[0].yields)
    forward.results[lanes:lanes] = reverse.results
    for value in (*reverse.results, *reverse.blocks[0].params):
        value.op = forward
    for block, tail in zip(forward.blocks, reverse.blocks, strict=True):
        block.ops += tail.ops
        block.yields += tail.yields
        joint.add(block)
