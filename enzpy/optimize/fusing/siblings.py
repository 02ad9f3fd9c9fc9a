"""Merges two loops of one length into one."""

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.rows import Rows, is_array_loop, stay_in_step
from enzpy.ir import opcodes
from enzpy.ir.nodes import For, Function, Loop, Op, Value
from enzpy.ir.traverse import free_values, substitute_in
from enzpy.optimize.fusing.temporaries import Statements

LARGEST_LOOP = 1200  # operations; it bounds the time that this and later passes take
_FURTHEST = 8  # loops apart
_PASSABLE = opcodes.ALL - {"turn", "release", "shadow_of"} - opcodes.PUSHES - opcodes.OPAQUE


def merge_siblings(function: Function) -> None:
    """Merge loops that touch the same array, so that it passes through the cache once."""
    aliases, pending = Aliases(function), [function.body]
    aliases.freeze()
    for block in pending:
        loops = list(filter(is_array_loop, block.ops))
        statements = Statements(block, aliases) if len(loops) > 1 else None
        for place, first in enumerate(loops if statements else ()):
            assert statements is not None
            ours = {op.args[0] for op in statements.accesses(first)}
            for second in loops[place + 1 : place + _FURTHEST]:
                shares = not ours.isdisjoint(op.args[0] for op in statements.accesses(second))
                if (
                    shares
                    and _are_alike(statements, first, second)
                    and merge_down(statements, first, second)
                ):
                    break
        pending += [inner for op in block.ops for inner in op.blocks]


def _are_alike(statements: Statements, *loops: Op) -> bool:
    """Whether neither would keep the other from vectorising."""
    kinds = {
        (
            any(isinstance(op, Loop) for op in statements.contents[loop][1:]),
            all(
                op.code not in opcodes.PURE or opcodes.vectorises(op)
                for op in statements.contents[loop]
            ),
            all(_is_direct(op) for op in statements.accesses(loop)),
        )
        for loop in loops
    }
    return len(kinds) == 1


def _is_direct(access: Op) -> bool:
    return not any(index.made_by("load", "wrap") for index in opcodes.indices(access))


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
