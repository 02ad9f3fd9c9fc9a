"""Merges two loops of one length into one."""

from enzpy.analysis.rows import Rows, is_array_loop, stay_in_step
from enzpy.ir import opcodes
from enzpy.ir.nodes import For, Op, Value
from enzpy.ir.traverse import free_values, substitute_in
from enzpy.optimize.fusing.temporaries import Statements

LARGEST_LOOP = 1200  # operations; it bounds the time that this and later passes take
_PASSABLE = opcodes.ALL - {"host", "turn", "release", "shadow_of"} - opcodes.PUSHES


def merge_down(statements: Statements, first: Op, second: Op) -> bool:
    """Move the body of `first` into `second`, if that is safe."""
    if not (isinstance(first, For) and isinstance(second, For)):
        return False
    if not (is_array_loop(first) and is_array_loop(second) and first.stop is second.stop):
        return False
    size = len(statements.contents[first]) + len(statements.contents[second])
    if size > LARGEST_LOOP or not statements.is_movable(first):
        return False
    followers = _followers(statements, first, second)
    ours, theirs = statements.accesses(first), statements.accesses(second)
    if followers is None or not stay_in_step(
        statements.aliases, Rows(first), ours, Rows(second), theirs
    ):
        return False
    substitute_in(first.body, {first.counter: second.counter})
    second.body.ops[:0] = first.body.ops
    second.args += first.inits
    second.body.params += first.carried
    second.body.yields += first.body.yields
    second.results += first.results
    for value in (*first.carried, *first.results):
        value.op = second
    statements.absorb(second, first, *followers)
    place = statements.block.ops.index(second) + 1
    statements.block.ops[place:place] = followers
    return True


def _followers(statements: Statements, first: For, second: For) -> list[Op] | None:
    """The operations between that need the results of `first`, or None if it cannot move."""
    late: set[Value] = set(first.results)
    followers = []
    ours = statements.accesses(first)
    for op in statements.between(first, second):
        if not late.isdisjoint(free_values([op])):
            if op.code not in opcodes.PURE:
                return None
            followers.append(op)
            late.update(op.results)
        elif (
            any(inner.code not in _PASSABLE for inner in statements.contents[op])
            or statements.overwrites([op], ours)
            or statements.overwrites([first], statements.accesses(op))
        ):
            return None
    return followers if late.isdisjoint(free_values([second])) else None
