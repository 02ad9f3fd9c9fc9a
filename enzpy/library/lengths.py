"""Lengths of axes: which are known to be equal, and how they broadcast."""

from collections.abc import Sequence

from enzpy.ir import opcodes
from enzpy.ir.broadcasting import members
from enzpy.ir.nodes import ONE, ZERO, Const, Value
from enzpy.library.context import Context
from enzpy.library.values import Raises

Shape = tuple[Value, ...]
_DEEPEST_COMPARISON = 8


def same(a: Value, b: Value, depth: int = _DEEPEST_COMPARISON) -> bool:
    """Whether two integers are computed alike. False proves nothing."""
    x, y = a.op, b.op
    if a is b or x is None or y is None or not depth:
        return a is b
    return (
        x.code in opcodes.PURE
        and (x.code, x.attrs, len(x.args)) == (y.code, y.attrs, len(y.args))
        and all(same(p, q, depth - 1) for p, q in zip(x.args, y.args, strict=True))
    )


def product(c: Context, lengths: Sequence[Value]) -> Value:
    total: Value = ONE
    for length in lengths:
        total = c("mul", total, length, exact=True)
    return total


def replaced(values: Sequence[Value], axis: int, new: Value) -> Shape:
    """A shape or an index, with another value on one axis."""
    return (*values[:axis], new, *values[axis + 1 :])


def grown(c: Context, code: str, first: Value, *others: Value) -> Value:
    """The "add" or "mul" of lengths that the user chose, which may be too large."""
    for other in others:
        c.raise_unless(c(f"{code}_fits", first, other), ValueError, "array is too big")
        first = c(code, first, other, exact=True)
    return first


def shortened(c: Context, length: Value, by: int) -> Value:
    """`max(length - by, 0)`, always spelled alike, so that `u[2:]` and `u[1:-1]` match."""
    clipped = length.made_by("max")
    difference = clipped.args[0].made_by("sub") if clipped and clipped.args[1:] == [ZERO] else None
    if (
        by
        and difference
        and isinstance(less := difference.args[1], Const)
        and 0 < less.value < 2**32
    ):
        length, by = difference.args[0], by + less.value
    return c("max", c("sub", length, by), 0) if by else length


def require_equal(c: Context, a: Value, b: Value, problem: str) -> Value:
    """Raise a `ValueError` unless two lengths are equal, and return one of them."""
    if not same(a, b):
        if isinstance(a, Const) and isinstance(b, Const):
            raise Raises(ValueError, problem)
        c.raise_unless(c("eq", a, b, lengths=True), ValueError, problem)
    return b if isinstance(b, Const) else a


def require_equal_shapes(c: Context, a: Shape, b: Shape, problem: str) -> Shape:
    if len(a) != len(b):
        raise Raises(ValueError, problem)
    return tuple(require_equal(c, *pair, problem) for pair in zip(a, b, strict=True))


def _goes_into(length: Value, longer: Value) -> bool:
    return all(any(same(part, other) for other in members(longer)) for part in members(length))


def _broadcast(c: Context, lengths: Sequence[Value]) -> tuple[Value, list[Value]]:
    """The common length, and the conditions for there to be one."""
    distinct: list[Value] = []
    for member in (m for length in lengths for m in members(length) if m is not ONE):
        if not any(same(member, other) for other in distinct):
            distinct.append(member)
    whole = next((n for n in lengths if all(_goes_into(member, n) for member in distinct)), None)
    result = whole or c("broadcast", *distinct)
    return result, [] if whole else [c("broadcasts", length, result) for length in lengths]


def broadcast_shapes(
    c: Context, shapes: Sequence[Shape], error: type[Exception] = ValueError
) -> Shape:
    rank = max(map(len, shapes), default=0)
    axes = [
        _broadcast(c, [shape[axis] for shape in shapes if len(shape) >= -axis])
        for axis in range(-rank, 0)
    ]
    fits = c.all([condition for _, conditions in axes for condition in conditions])
    c.raise_unless(fits, error, "operands could not be broadcast together")
    return tuple(length for length, _ in axes)


def broadcast_length(c: Context, lengths: Sequence[Value]) -> Value:
    return broadcast_shapes(c, [(length,) for length in lengths])[0]


def require_broadcasts(c: Context, shape: Shape, to: Shape) -> None:
    """Raise unless `shape` broadcasts to `to`, or has only extra axes of length 1."""
    pairs = zip(shape[::-1], (*to[::-1], *[ONE] * len(shape)), strict=False)
    fits = c.all([c("broadcasts", *pair) for pair in pairs if not _goes_into(*pair)])
    c.raise_unless(fits, ValueError, "could not broadcast the value into the shape of the target")


def spread(c: Context, index: Sequence[Value], shape: Shape, source: Shape) -> list[Value]:
    """The index into `source` that goes with an index into `shape`, to which it broadcasts."""
    pairs = zip(index[::-1], shape[::-1], source[::-1], strict=False)
    found = [i if _goes_into(to, length) else c("spread", i, length) for i, to, length in pairs]
    return [*[ZERO] * (len(source) - len(found)), *found[::-1]]
