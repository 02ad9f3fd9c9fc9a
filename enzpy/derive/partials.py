"""The one table of partial derivatives.

An entry has a rule for each operand, or None where no derivative flows. A rule takes a builder,
the result and the operands, and gives the partial derivative.
"""

import math
from collections.abc import Callable
from functools import reduce

from enzpy.derive import special
from enzpy.errors import Position, describe_refusal
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Const, Op, Value, const

Rule = Callable[..., Value | float]


def _over_root(b: Builder, first: Value, second: Value) -> Value:
    return b("div", 1, b("mul", b("sqrt", first), b("sqrt", second)))


def _asin(b: Builder, r: Value, x: Value) -> Value:
    return _over_root(b, b("sub", 1, x), b("add", 1, x))


def _erf(b: Builder, r: Value, x: Value) -> Value:
    return b("mul", b("exp", b("neg", b("mul", x, x))), 2 / math.sqrt(math.pi))


def _sign(b: Builder, x: Value) -> Value:
    # NaN stays NaN, and zero has slope 0.
    return b("select", b("gt", x, 0), 1, b("select", b("lt", x, 0), -1, b("stop", x)))


def _share_of(b: Builder, x: Value, length: Value) -> Value:
    # The reciprocal of a subnormal length would overflow.
    return b("div", x, b("select", b("eq", length, 0), 1, length))


def _tanh(b: Builder, r: Value, x: Value) -> Value:
    """`1 - r**2` would lose every digit beyond |x| = 19, or beyond 9 in float32."""
    decay = b("exp", b("mul", b("abs", x), -2))
    total = b("add", 1, decay)
    slope = b("div", b("mul", decay, 4), b("mul", total, total))
    return b("graft", slope, b("neg", b("mul", r, r)))  # `abs` would spoil higher orders at 0


def _atan2(b: Builder, other: Value, y: Value, x: Value) -> Value:
    length = b("hypot", x, y)
    return _share_of(b, _share_of(b, other, length), length)


def _powi(b: Builder, r: Value, x: Value, n: Value) -> Value:
    return b("times", b.cast(n, x.scalar_type), b("powi", x, b("sub", n, 1)))


def _quotient(b: Builder, r: Value, x: Value, y: Value) -> Value:
    """For a remainder `r = x - q * y`, this is `-q`."""
    return b("rint", b("div", b("sub", r, x), y))


def _copysign(b: Builder, r: Value, x: Value, y: Value) -> Value:
    return b("mul", _sign(b, x), b("copysign", 1, y))


def _gate(b: Builder, r: Value, condition: Value, when: bool) -> Value:
    return b("select", condition, const(when, r.scalar_type), const(not when, r.scalar_type))


def _one(*_: object) -> float:
    return 1


PARTIALS: dict[str, tuple[Rule | None, ...]] = {
    "add": (_one, _one),
    "plus": (_one, _one),
    "sub": (_one, lambda *_: -1),
    "neg": (lambda *_: -1,),
    "mul": (lambda b, r, x, y: y, lambda b, r, x, y: x),
    "times": (lambda b, r, x, y: y, lambda b, r, x, y: x),
    "fma": (lambda b, r, x, y, z: y, lambda b, r, x, y, z: x, _one),
    "div": (
        lambda b, r, x, y: b("div", 1, y),
        lambda b, r, x, y: b("neg", b("times", r, b("div", 1, y))),
    ),
    "mod": (_one, _quotient),
    "fmod": (_one, _quotient),
    "remainder": (_one, _quotient),
    "powi": (_powi, None),
    "pow": (
        lambda b, r, x, y: b("times", y, b("pow", x, b("sub", y, 1))),
        lambda b, r, x, y: b("times", r, b("log", x)),
    ),
    "ldexp": (lambda b, r, x, n: b("ldexp", const(1, r.scalar_type), n), None),
    "cast": (_one,),
    "graft": (None, _one),
    "barred": (_one,),
    "nextafter": (_one, None),
    "select": (
        None,
        lambda b, r, c, *_: _gate(b, r, c, True),
        lambda b, r, c, *_: _gate(b, r, c, False),
    ),
    "abs": (lambda b, r, x: _sign(b, x),),
    "copysign": (_copysign, None),
    "sqrt": (lambda b, r, x: b("mul", b("div", 1, r), 0.5),),
    "cbrt": (lambda b, r, x: b("div", 1 / 3, b("mul", r, r)),),
    "hypot": (lambda b, r, x, y: _share_of(b, x, r), lambda b, r, x, y: _share_of(b, y, r)),
    "exp": (lambda b, r, x: r,),
    "exp2": (lambda b, r, x: b("mul", r, math.log(2)),),
    "expm1": (lambda b, r, x: b("exp", x),),
    "log": (lambda b, r, x: b("div", 1, x),),
    "log2": (lambda b, r, x: b("div", 1 / math.log(2), x),),
    "log10": (lambda b, r, x: b("div", 1 / math.log(10), x),),
    "log1p": (lambda b, r, x: b("div", 1, b("add", 1, x)),),
    "sin": (lambda b, r, x: b("cos", x),),
    "cos": (lambda b, r, x: b("neg", b("sin", x)),),
    "tan": (lambda b, r, x: b("add", 1, b("mul", r, r)),),
    "asin": (_asin,),
    "acos": (lambda b, r, x: b("neg", _asin(b, r, x)),),
    "atan": (lambda b, r, x: b("div", 1, b("add", 1, b("mul", x, x))),),
    "atan2": (
        lambda b, r, y, x: _atan2(b, x, y, x),
        lambda b, r, y, x: b("neg", _atan2(b, y, y, x)),
    ),
    "sinh": (lambda b, r, x: b("cosh", x),),
    "cosh": (lambda b, r, x: b("sinh", x),),
    "tanh": (_tanh,),
    "asinh": (lambda b, r, x: b("div", 1, b("hypot", 1, x)),),
    "acosh": (lambda b, r, x: _over_root(b, b("sub", x, 1), b("add", x, 1)),),
    "atanh": (lambda b, r, x: b("div", 1, b("mul", b("sub", 1, x), b("add", 1, x))),),
    "erf": (_erf,),
    "erfc": (lambda b, r, x: b("neg", _erf(b, r, x)),),
    "gamma": (lambda b, r, x: b("mul", r, b("polygamma", x, ZERO)),),
    "lgamma": (lambda b, r, x: b("polygamma", x, ZERO),),
    "polygamma": (lambda b, r, x, n: b("polygamma", x, b("add", n, 1)), None),
}
PIECEWISE_CONSTANT = frozenset("floor ceil trunc rint floordiv stop highest lowest".split())
_EXTREMA = frozenset(["min", "max", "minimum", "maximum"])


def differentiable_operands(op: Op) -> list[int]:
    """The places of the float operands on which the float result of a pure operation depends."""
    if op.code in PIECEWISE_CONSTANT:
        return []
    if op.code == "special":
        return special.differentiable_operands(op)
    if op.code == "sloped":
        return list(range(1, len(op.args), 2))
    rules = [_one] * len(op.args) if op.code in _EXTREMA else PARTIALS[op.code]
    return [
        place for place, rule in enumerate(rules) if rule and op.args[place].scalar_type.is_float
    ]


def partial(b: Builder, op: Op, place: int) -> Value:
    if op.code in _EXTREMA:
        return _extremum(b, op, place)
    if op.code == "sloped":
        return op.args[place + 1]
    if op.code == "special":
        return special.partial(b, op, place)
    rule = PARTIALS[op.code][place]
    assert rule is not None
    found = rule(b, op.result, *op.args)
    return found if isinstance(found, Value) else const(found, op.result.scalar_type)


def _extremum(b: Builder, op: Op, place: int) -> Value:
    """Operands that tie for the result share its derivative evenly."""
    type_ = op.result.scalar_type
    chosen = [b("eq", x, op.result) for x in op.args]
    for number, x in enumerate(op.args if op.code.endswith("imum") else op.args[:1]):
        chosen[number] = b("or", chosen[number], b("ne", x, x))  # these operands pass a NaN on
    if len(chosen) == 2:
        share = b("select", chosen[1 - place], const(0.5, type_), 1)
    else:
        count = reduce(
            lambda x, y: b("add", x, y), [b("select", c, const(1, type_), 0) for c in chosen]
        )
        share = b("div", 1, count)
    return b("select", chosen[place], share, 0)


def scaled(b: Builder, derivative: Value, factor: Value) -> Value:
    """`derivative * factor`, where zero times anything is zero."""
    if isinstance(factor, Const) and abs(factor.value) == 1:
        return derivative if factor.value > 0 else b("neg", derivative)
    if negated := factor.made_by("neg"):
        return b("neg", scaled(b, derivative, negated.args[0]))
    if (product := factor.made_by("mul", "times")) and (plain := _finite_constant(product)):
        other = product.args[product.args[0] is plain]
        return scaled(b, b("mul", derivative, plain), other)
    gate = factor.made_by("select")
    if gate and any(isinstance(arm, Const) and arm.value == 0 for arm in gate.args[1:]):
        return b("select", gate.args[0], *(scaled(b, derivative, arm) for arm in gate.args[1:]))
    return b("times", derivative, factor)


def watch(b: Builder, derivative: Value) -> None:
    """Raise, with the line, unless `derivative` is finite."""
    if derivative.is_buffer:
        with b.nest(b.shape(derivative)) as index:
            watch(b, b.load(derivative, index))
    elif (place := b.position) is not None and not isinstance(derivative, Const):
        require_finite(b, is_finite(b, derivative), place)


def is_finite(b: Builder, x: Value) -> Value:
    return b("eq", b("sub", x, x), 0)


def require_finite(b: Builder, ok: Value, place: Position) -> None:
    problem = "a NaN or an infinity enters the derivative here"
    advice = "Keep the operands away from the singularity, or apply `stop_gradient`."
    b.check(ok, "FloatingPointError", describe_refusal(place, problem, advice))


def _finite_constant(product: Op) -> Value | None:
    """A factor that is modest enough to be applied first, with no risk of overflow."""
    return next(
        (x for x in product.args if isinstance(x, Const) and 1e-3 <= abs(x.value) <= 1e3), None
    )
