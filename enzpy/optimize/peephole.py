"""Local rewrites that need new operations, unlike those of `enzpy.ir.fold`."""

import math

from enzpy.ir.broadcasting import covers, members
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, TRUE, Const, Loop, Op, Value
from enzpy.ir.opcodes import NEGATED
from enzpy.ir.types import BOOL, INT


def offset_of(value: Value) -> tuple[Value | None, int]:
    """An integer as a base plus a constant."""
    if isinstance(value, Const):
        return None, value.value
    op = value.made_by("add", "sub")
    if op and isinstance(op.args[1], Const):
        return op.args[0], op.args[1].value * (1 if op.code == "add" else -1)
    return value, 0


def shifted(b: Builder, base: Value, offset: int) -> Value:
    return b("add", base, offset) if offset >= 0 else b("sub", base, -offset)


def rewrite(b: Builder, op: Op) -> Value | None:
    code, args = op.code, op.args
    if code in ("add", "sub") and op.result.type == INT:
        return _offsets(b, op)
    if code == "broadcast":
        distinct = list(dict.fromkeys(members(op.result)))
        return b(code, *distinct) if distinct != args else None
    if code == "spread" and (inner := args[0].made_by(code)) and covers(inner.args[1], args[1]):
        return b(code, inner.args[0], args[1])
    if code == "mod" and op.result.type == INT:
        return _without_period(b, *args)
    if (
        code == "eq"
        and (choice := args[0].made_by("select"))
        and all(isinstance(value, Const) for value in (args[1], *choice.args[1:]))
    ):
        return b("select", choice.args[0], *(b("eq", arm, args[1]) for arm in choice.args[1:]))
    if code in ("mul", "times") and op.result.scalar_type.is_float:
        for negated, other in (
            (args[0].made_by("neg"), args[1]),
            (args[1].made_by("neg"), args[0]),
        ):
            if negated and (code == "times" or isinstance(other, Const)):
                return b("neg", b(code, negated.args[0], other))  # a sum then absorbs the sign
    if code == "plus" and (whole := _rejoined(*args)):
        return whole
    if code == "exp" and _vanishes(args[0]):  # as in `exp(1j * x)`
        return b("stop", b("add", args[0], 1))
    if code == "select":
        return _select(b, *args)
    if code == "not" and (test := args[0].made_by(*NEGATED)):
        exact = (
            test.code in ("eq", "ne") or not test.args[0].scalar_type.is_float
        )  # NaN has no order
        return b(NEGATED[test.code], *test.args) if exact else None
    if code == "wrap" and isinstance(args[0], Const):
        return shifted(b, args[1], args[0].value) if args[0].value > -(2**62) else None
    if code == "div" and isinstance(args[1], Const) and 1e-30 < abs(args[1].value) < 1e30:
        is_power_of_two = abs(math.frexp(args[1].value)[0]) == 0.5
        return b("mul", args[0], 1 / args[1].value) if is_power_of_two else None
    if code == "times" and any(isinstance(arg, Const) and math.isfinite(arg.value) for arg in args):
        return b("mul", *args)
    return None


def _rejoined(a: Value, b: Value) -> Value | None:
    """An adjoint that a `select` has sent one way or the other, as past `if c: total += x`."""
    first, second = a.made_by("select"), b.made_by("select")
    if first and second and first.args[0] is second.args[0]:
        for one, other in ((first, second), (second, first)):
            are_zero = (isinstance(x, Const) and x.value == 0 for x in (one.args[2], other.args[1]))
            if one.args[1] is other.args[2] and all(are_zero):
                return one.args[1]
    return None


def _vanishes(x: Value, depth: int = 8) -> bool:
    """Whether a float is a zero of either sign, or else NaN."""
    op = x.made_by("mul", "add", "sub", "neg", "stop")
    if op is None or not depth:
        return isinstance(x, Const) and x.value == 0
    return (any if op.code == "mul" else all)(_vanishes(arg, depth - 1) for arg in op.args)


def _offsets(b: Builder, op: Op) -> Value | None:
    left, right = op.args
    if op.code == "add" and isinstance(left, Const):
        return b("add", right, left)
    (base, first), (other, second) = offset_of(left), offset_of(right)
    total = first + (second if op.code == "add" else -second)
    if base is None or abs(total) >= 2**62:
        return None
    if op.code == "sub" and other is base:
        return b("add", 0, total)
    return shifted(b, base, total) if other is None and (first or second < 0) else None


def _without_period(b: Builder, value: Value, period: Value) -> Value | None:
    """`(i - 1 + n) % n` and `(i + n - 1) % n` are `(i - 1) % n`."""
    base, offset = offset_of(value)
    total = base.made_by("add") if base else None
    for index, other in (total.args, total.args[::-1]) if total else ():
        counter = offset_of(index)[0]  # a counter is too small to have wrapped
        if (
            other is period
            and counter
            and isinstance(counter.op, Loop)
            and counter is counter.op.counter
        ):
            return b("mod", shifted(b, index, offset), period)
    return None


def _select(b: Builder, condition: Value, then: Value, otherwise: Value) -> Value | None:
    if negated := condition.made_by("not"):
        return b("select", negated.args[0], otherwise, then)
    if then.type != BOOL:
        return None
    if otherwise in (TRUE, FALSE):
        return (
            b("and", condition, then) if otherwise is FALSE else b("or", b("not", condition), then)
        )
    if then in (TRUE, FALSE):
        return (
            b("or", condition, otherwise)
            if then is TRUE
            else b("and", b("not", condition), otherwise)
        )
    return None
