"""Identities of lengths that broadcast, and of the indices into them."""

from collections.abc import Sequence

from enzpy.ir.nodes import ONE, TRUE, ZERO, Const, For, Value


def members(length: Value) -> list[Value]:
    """The lengths that were broadcast to give this one."""
    op = length.made_by("broadcast")
    return [member for arg in op.args for member in members(arg)] if op else [length]


def covers(longer: Value, length: Value) -> bool:
    """Whether `length` went into `longer`, and so is 1 whenever that is."""
    return set(members(length)) <= set(members(longer))


def fold_broadcast(lengths: Sequence[Value]) -> Value | None:
    others = [length for length in lengths if length is not ONE] or [ONE]
    fixed = (n for n in others if isinstance(n, Const) or all(covers(n, m) for m in others))
    return next(fixed, None)


def fold_broadcasts(length: Value, to: Value) -> Value | None:
    return TRUE if length is ONE or length is to else None


def fold_spread(index: Value, length: Value) -> Value | None:
    if isinstance(length, Const) or index is ZERO:
        return ZERO if length is ONE else index
    op = index.op
    if isinstance(op, For) and index is op.counter and op.start is ZERO:
        return index if covers(length, op.stop) else None
    inner = index.made_by("spread")
    return index if inner and covers(length, inner.args[1]) else None


def unspread(index: Value) -> Value:
    """What `index` equals when nothing is broadcast."""
    while op := index.made_by("spread"):
        index = op.args[0]
    return index
