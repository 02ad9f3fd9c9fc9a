"""Derivatives against mpmath, and the stated slopes at kinks."""

import math

import mpmath
import numpy as np
import pytest

import enzpy
from tests.library.harness import define, function_of, modes, parameters, report

ANY = [-2.3, -0.4, 1e-9, 0.7, 5.0]
POSITIVE = [1e-300, 1e-9, 0.3, 1.0, 7.5, 1e300]
UNIT = [-1 + 2**-40, -0.3, 0.0, 1e-200, 0.9, 1 - 2**-52]
WIDE = [*ANY, -1e150, 1e150]
# Each entry has the expression, the same for mpmath, and points.
ONE = [
    ("math.sqrt(a)", mpmath.sqrt, [*POSITIVE, 5e-324]),
    ("a**0.5", mpmath.sqrt, POSITIVE),
    ("np.cbrt(a)", lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)), [*WIDE, 1e-300]),
    ("math.exp(a)", mpmath.exp, [*ANY, -700.0, 709.0]),
    ("np.exp2(a)", lambda x: 2**x, [*ANY, -1000.0, 1023.9]),
    ("math.expm1(a)", mpmath.expm1, [*ANY, -50.0, 700.0]),
    ("math.log(a)", mpmath.log, POSITIVE),
    ("math.log2(a)", lambda x: mpmath.log(x, 2), POSITIVE),
    ("math.log10(a)", mpmath.log10, POSITIVE),
    ("math.log1p(a)", mpmath.log1p, [*UNIT, 1e300]),
    ("math.sin(a)", mpmath.sin, [*ANY, math.pi / 2, 1e22]),
    ("math.cos(a)", mpmath.cos, [*ANY, math.pi, 1e22]),
    ("math.tan(a)", mpmath.tan, [*ANY, math.pi / 2]),
    ("math.asin(a)", mpmath.asin, UNIT),
    ("math.acos(a)", mpmath.acos, UNIT),
    ("math.atan(a)", mpmath.atan, WIDE),
    ("math.sinh(a)", mpmath.sinh, [*ANY, 710.0]),
    ("math.cosh(a)", mpmath.cosh, [*ANY, -710.0]),
    ("math.tanh(a)", mpmath.tanh, [*ANY, 0.0, 12.0, -25.0, 300.0]),
    ("math.asinh(a)", mpmath.asinh, [*ANY, 1e300]),
    ("math.acosh(a)", mpmath.acosh, [1 + 2**-50, 1.5, 1e300]),
    ("math.atanh(a)", mpmath.atanh, UNIT),
    ("math.erf(a)", mpmath.erf, [*ANY, -20.0]),
    ("math.erfc(a)", mpmath.erfc, [*ANY, 20.0]),
    ("math.gamma(a)", mpmath.gamma, [-2.3, -1e-20, 1e-9, 0.7, 5.0, 170.0]),
    (
        "math.lgamma(a)",
        lambda x: mpmath.log(abs(mpmath.gamma(x))),
        [*ANY[1:], -1e-20, -3.0001, 1e9],
    ),
    ("math.degrees(a) + np.deg2rad(a)", lambda x: mpmath.degrees(x) + mpmath.radians(x), ANY),
    ("np.sinc(a)", mpmath.sincpi, [*ANY, 0.0, 0.004, 0.1, 0.159, 0.17]),
    ("np.reciprocal(a)", lambda x: 1 / x, WIDE),
    ("np.square(a) + a**3", lambda x: x**2 + x**3, [-2.3, 1e-100, 1e100]),
    ("a**-3", lambda x: x**-3, [*ANY, 1e70]),
    ("2**a", lambda x: 2**x, ANY),
    ("math.ldexp(a, 40) + math.modf(a)[0]", lambda x: x * (2**40 + 1), ANY),
    ("math.frexp(a)[0]", lambda x: x / 8, [5.0, -7.0]),
]
PLANE = [(0.3, 2.0), (-1.5, 0.2), (3e200, -4e200), (3e-200, 4e-200), (1e-100, 1e100)]
TWO = [
    ("a / b", lambda x, y: x / y, PLANE),
    ("a**b", mpmath.power, [(0.3, 2.0), (7.0, -0.25), (1e-200, 1.5), (1e100, 3.0), (2.0, 0.0)]),
    ("math.log(a, b)", mpmath.log, [(0.3, 2.0), (1e300, 1e-5)]),
    ("math.hypot(a, b)", mpmath.hypot, [*PLANE, (3 * 5e-324, 4 * 5e-324)]),
    ("math.dist((a, 1), (2, b))", lambda x, y: mpmath.hypot(x - 2, 1 - y), PLANE),
    ("math.atan2(a, b)", mpmath.atan2, PLANE),
    ("a % b", lambda x, y: x % y, [(7.5, 2.0), (-7.5, 2.0), (1.0, -0.3), (0.1, 1e300)]),
    ("math.fmod(a, b)", lambda x, y: x - int(x / y) * y, [(7.5, 2.0), (-7.5, 2.0)]),
    ("math.remainder(a, b)", lambda x, y: x - mpmath.nint(x / y) * y, [(7.5, 2.0), (-6.5, 2.0)]),
    ("math.copysign(a, b)", lambda x, y: abs(x) * mpmath.sign(y), PLANE),
    ("math.fsum((a, b, a)) * math.prod((a, b))", lambda x, y: (2 * x + y) * x * y, PLANE[:2]),
    (
        "np.logaddexp(a, b)",
        lambda x, y: mpmath.log(mpmath.exp(x) + mpmath.exp(y)),
        [(0.5, 2.0), (1.0, 1.0), (1000.0, 990.0), (-800.0, -1200.0)],
    ),
    ("np.logaddexp2(a, b)", lambda x, y: mpmath.log(2**x + 2**y, 2), [(0.5, 2.0), (2e3, 2e3)]),
]


def gradients(expressions, count):
    """A function from an expression's number and a point to its gradient there."""
    lines = "".join(f"    if k == {k}:\n        return {e}\n" for k, e in enumerate(expressions))
    f = define(f"def f(k, {parameters(count)}):\n{lines}    return a\n")
    return enzpy.grad(f, tuple(range(1, count + 1)))


def slope(function, point, place):
    with mpmath.workdps(600):
        step = (abs(mpmath.mpf(point[place])) or 1) * mpmath.mpf(10) ** -60
        above, below = (
            function(*(mpmath.mpf(x) + sign * step * (n == place) for n, x in enumerate(point)))
            for sign in (1, -1)
        )
        return float((above - below) / (2 * step))


def check_slopes(table, count, type_=float, ulps=16):
    gradient, faults = gradients([expression for expression, *_ in table], count), []
    for k, (expression, function, points) in enumerate(table):
        for point in points:
            point = tuple(map(type_, point if count > 1 else [point]))
            for place, found in enumerate(gradient(k, *point)):
                expected = slope(function, list(map(float, point)), place)
                error = abs(float(found) - expected)
                if type(found) is not type_ or not error <= ulps * np.spacing(type_(abs(expected))):
                    faults.append((expression, point, found, expected))
    report(faults)


@modes()
@pytest.mark.parametrize("table, count", [(ONE, 1), (TWO, 2)], ids=["one", "two"])
def test_against_mpmath(table, count):
    check_slopes(table, count)


@modes("optimised", "compiled")
def test_float32_against_mpmath():
    table = [
        ("np.tanh(a)", mpmath.tanh, [0.1, 10.0, -30.0]),
        ("np.arcsinh(a)", mpmath.asinh, [0.1, 1e30]),
        ("np.arcsin(a)", mpmath.asin, [0.1, 1 - 2**-20]),
        ("np.hypot(a, a)", lambda x: mpmath.hypot(x, x), [1e-30, 1e30]),
        ("np.log10(a) + np.cbrt(a)", lambda x: mpmath.log10(x) + mpmath.cbrt(x), [1e-30, 3.0]),
        ("a**5 + a**1.5", lambda x: x**5 + x**1.5, [0.3, 1e7]),
        ("np.sinc(a)", mpmath.sincpi, [0.004, 0.1, 0.7]),
    ]
    check_slopes(table, 1, np.float32)


KINKS = [
    ("abs(a) + np.fabs(b)", (0.0, -0.0), (0, 0)),
    ("math.hypot(a, b)", (0.0, 0.0), (0, 0)),
    ("math.dist((a, a), (b, b))", (1.0, 1.0), (0, 0)),
    ("max(a, b)", (1.0, 1.0), (0.5, 0.5)),
    ("min(a, b, a, 1)", (1.0, 1.0), (0.5, 0.25)),
    ("np.maximum(a, b) + np.fmin(a, b)", (2.0, 2.0), (1, 1)),
    ("np.fmax(a, b)", (math.nan, 2.0), (0, 1)),
    ("max(np.array([a, b, 0.0, a, 3.0]))", (3.0, 3.0), (0.5, 0.25)),
    ("np.clip(a, b, 5)", (1.0, 1.0), (0.5, 0.5)),
    ("np.clip(a, 0, b)", (9.0, 1.0), (0, 1)),
    ("max(a, 0) + math.log1p(math.exp(-abs(a)))", (0.0, 0.0), (0.5, 0)),
    ("math.sqrt(a) ** 2", (0.0, 0.0), (0, 0)),
    ("np.where(a > 0, np.log(a), b)", (0.0, 1.0), (0, 1)),
    ("min(b, 1 / a)", (0.0, 1.0), (0, 1)),
    ("a**b", (0.0, 2.0), (0, 0)),
    ("a**0 + b**1 + a**2.0", (0.0, 0.0), (0, 1)),
    ("a ** int(b)", (0.0, 0.0), (0, 0)),
    ("a**0.5", (-0.0, 0.0), (math.inf, 0)),
    (
        "np.floor(a) + a // b + round(a, 1) + np.round(b, 2) + np.sign(a) + int(b)",
        (2.37, 1.1),
        (0, 0),
    ),
    ("math.ulp(a) + np.spacing(b) + np.heaviside(a, b)", (0.0, 1.5), (0, 1)),
    ("np.logaddexp(a, b)", (-math.inf, 1.0), (0, 1)),
    ("np.nan_to_num(a, nan=b)", (math.nan, 1.0), (0, 1)),
    ("math.tanh(a) + math.atan(b)", (math.inf, -math.inf), (0, 0)),
    ("enzpy.stop_gradient(a) * b", (2.0, 3.0), (0, 2)),
]


@modes()
def test_kinks():
    gradient = gradients([expression for expression, *_ in KINKS], 2)
    found = [(e, point, gradient(k, *point), slopes) for k, (e, point, slopes) in enumerate(KINKS)]
    report([row for row in found if row[2] != row[3]])


THROUGH_ARRAYS = [
    ("sum(np.full(3, a)) + np.full_like(np.ones(2, np.float32), b)[1]", (3, 1)),
    ("sum(np.full((2, 2), (a, b))[:, 1])", (0, 2)),
    ("sum(np.linspace(a, b, 5)[:2])", (1.75, 0.25)),
    ("np.linspace(a, b, 4, endpoint=False, retstep=True)[1]", (-0.25, 0.25)),
    ("sum(np.arange(a, 6, b))", (3, 3)),
    ("np.array([[a, 1], [2 * b, a]]).T.copy()[0, 1]", (0, 2)),
    ("np.array([a, b]).astype(np.float32)[0] + np.array([a, b]).astype(int)[1]", (1, 0)),
    ("sum(np.diag(np.diag((a, b), 1), 1)[::-1][:1])", (0, 1)),
    ("np.ascontiguousarray(np.array([a, 0, b])[::2])[1] * np.array(a)", (2, 0.5)),
]


@modes()
def test_derivatives_flow_through_creation():
    gradient = gradients([expression for expression, _ in THROUGH_ARRAYS], 2)
    found = [(e, (), gradient(k, 0.5, 2.0), slopes) for k, (e, slopes) in enumerate(THROUGH_ARRAYS)]
    report([row for row in found if row[2] != row[3]])


def test_an_int_exponent_of_a_negative_base_has_a_slope():
    assert enzpy.grad(function_of("a**b", 2))(-2.0, 3) == 12
