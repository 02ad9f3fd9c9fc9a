"""Identities that turn a pure operation into a constant or into one of its operands.

None changes a float result, even by rounding or by the sign of a zero, except for `plus` and
`times`, whose contract allows it.
"""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from enzpy.ir import broadcasting
from enzpy.ir.nodes import FALSE, ONE, TRUE, ZERO, Const, Value, const
from enzpy.ir.types import BOOL, INT, ScalarType, Type


def _fits(function: Callable[[int, int], int]) -> Callable[[Any, Any], bool]:
    return lambda a, b: -(2**63) <= function(int(a), int(b)) < 2**63


_SAME_AS_OPERATOR = "add sub mul neg abs floordiv mod lt le gt ge eq ne xor invert lshift rshift"
_EVALUATE: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in _SAME_AS_OPERATOR.split()},
    **{name: getattr(np, name) for name in "sqrt exp log floor ceil trunc rint copysign".split()},
    "div": operator.truediv,
    "plus": operator.add,
    "pow": operator.pow,
    "powi": lambda x, n: x ** type(x)(n),
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.not_,
    "min": min,
    "max": max,
    "stop": lambda x: x,
    "complex": complex,
    "imag": np.imag,
    "conj": np.conj,
    "within": lambda i, n: 0 <= i < n,
    "wrap": lambda i, n: i + n if i < 0 else i,
    "broadcasts": lambda n, to: n in (1, to),
    "add_fits": _fits(operator.add),
    "sub_fits": _fits(operator.sub),
    "mul_fits": _fits(operator.mul),
}


def fold(code: str, args: Sequence[Value], type_: Type, axis: int = 0) -> Value | None:
    if code == "select":
        return _fold_select(*args)
    if code in ("cast", "relayout") and args[0].type == type_:
        return args[0]
    if code == "dim" and (call := args[0].made_by("apply")):
        shapes = call.attrs["routine"].shapes
        return call.args[shapes[call.results.index(args[0])][axis]] if shapes else None
    if code == "dim":
        made = args[0].made_by("alloc", "reshaped")
        return made.args[axis + (made.code == "reshaped")] if made else None
    if code == "broadcast":
        return broadcasting.fold_broadcast(args)
    if code == "spread":
        return broadcasting.fold_spread(*args)
    if not isinstance(type_, ScalarType):
        return None
    known = [arg.scalar_type.numpy.type(arg.value) for arg in args if isinstance(arg, Const)]
    if len(known) == len(args):
        with np.errstate(all="ignore"):
            if code == "cast":
                number = known[0] if type_.is_complex or type_ == BOOL else known[0].real
                return const(number.astype(type_.numpy), type_)
            if code in _EVALUATE:
                with suppress(TypeError):  # not every operation takes complex numbers
                    return const(_EVALUATE[code](*known), type_)
    if len(args) == 1:
        twice = args[0].made_by(code) if code in ("neg", "not") else None
        return twice.args[0] if twice else None
    return _fold_pair(code, args[0], args[1], type_) if len(args) == 2 else None


def _fold_select(condition: Value, then: Value, otherwise: Value) -> Value | None:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    return condition if then is TRUE and otherwise is FALSE else None


def _is(value: Value, number: int) -> bool:
    return isinstance(value, Const) and value.value == number


def _fold_pair(code: str, a: Value, b: Value, type_: ScalarType) -> Value | None:
    for x, y in ((a, b), (b, a)):
        if code in ("mul", "times") and _is(y, 1):
            return x
        if _is(y, 0) and (code == "plus" or (code == "add" and type_.is_integer)):
            return x
        if _is(y, 0) and (code == "times" or (code == "mul" and type_.is_integer)):
            return y
        if code in ("and", "or") and type_ == BOOL and isinstance(y, Const):
            return x if y.value == (code == "and") else y
        if (code == "add_fits" and y is ZERO) or (code == "mul_fits" and y in (ZERO, ONE)):
            return TRUE
    if code in ("div", "powi") and _is(b, 1):
        return a
    if code == "powi" and b is ZERO:
        return const(1, type_)
    if code in ("and", "or") and a is b:
        return a
    return _fold_integers(code, a, b) if a.type == INT else None


def _fold_integers(code: str, a: Value, b: Value) -> Value | None:
    if code == "broadcasts":
        return broadcasting.fold_broadcasts(a, b)
    if a is b and code in ("eq", "le", "ge", "ne", "lt", "gt"):
        return const(code in ("eq", "le", "ge"), BOOL)
    if a is b and code in ("min", "max", "sub"):
        return ZERO if code == "sub" else a
    if (code == "sub" and b is ZERO) or (code == "floordiv" and b is ONE):
        return a
    if code == "sub_fits" and b is ZERO:
        return TRUE
    if code == "wrap" and isinstance(a, Const) and a.value >= 0:
        return a
    undone = a.made_by("sub" if code == "add" else "add") if code in ("add", "sub") else None
    if undone and undone.args[1] is b:
        return undone.args[0]
    if a.made_by("dim") and b is ZERO:
        return {"max": a, "ge": TRUE, "lt": FALSE}.get(code)
    return None
