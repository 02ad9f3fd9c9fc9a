"""First and second derivatives against mpmath, and the stated slopes at kinks."""

import itertools
import math

import mpmath
import numba
import numpy as np
import pytest

import enzpy
from enzpy.runtime.polygamma import polygamma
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


NEAR = [-2.3, -0.4, 0.0, 1e-9, 0.7, 5.0]
INSIDE = [-0.999, -0.3, 0.0, 1e-9, 0.9]
ABOVE = [1e-9, 0.3, 1.0, 7.5, 1e9]
QUADRANTS = [(0.3, 2.0), (-1.5, 0.2), (0.0, -2.0), (3.0, 0.0), (1.0, 1.0)]
# Points for the expressions above, where the Hessian exists and is of a modest size.
CURVED = {
    **dict.fromkeys(["math.sqrt(a)", "a**0.5", "math.log(a)", "math.log2(a)"], ABOVE),
    **dict.fromkeys(["math.log10(a)", "np.reciprocal(a)", "a**-3", "np.cbrt(a)"], ABOVE),
    **dict.fromkeys(["math.log1p(a)", "math.asin(a)", "math.acos(a)", "math.atanh(a)"], INSIDE),
    **dict.fromkeys(["math.gamma(a)", "math.lgamma(a)"], [-2.3, -0.5, 1e-9, 0.7, 1.0, 5.0, 30.0]),
    "math.copysign(a, b)": QUADRANTS[:2],
    "math.acosh(a)": [1.001, 1.5, 1e9],
    "math.tanh(a)": [*NEAR, 12.0, -25.0],
    "np.sinc(a)": [*NEAR, 0.004, 0.1, 0.159, 0.17, 1.0],
    "math.ldexp(a, 40) + math.modf(a)[0]": [-2.3, 0.7],
    "math.frexp(a)[0]": [5.0, -7.0],
    "a / b": [(0.3, 2.0), (-1.5, 0.2), (0.0, 3.0)],
    "a**b": [(0.3, 2.0), (7.0, -0.25), (2.0, 0.0), (2.0, 1.0), (1.0, 3.0)],
    "math.log(a, b)": [(0.3, 2.0), (1.0, 0.5)],
    "math.hypot(a, b)": QUADRANTS,
    "math.dist((a, 1), (2, b))": [*QUADRANTS, (2.0, 3.0), (3.0, 1.0)],
    "math.atan2(a, b)": [(0.3, 2.0), (-1.5, -0.2), (0.0, 2.0), (3.0, 0.0)],
    "a % b": [(7.5, 2.0), (-7.5, 2.0)],
    "math.fsum((a, b, a)) * math.prod((a, b))": QUADRANTS,
}


def norm(*parts, p=2):
    return mpmath.fsum(abs(part) ** p for part in parts) ** (mpmath.mpf(1) / p)


def squared(function):
    return lambda *point: function(*point) ** 2


# A rule for a linear piece shows only under something curved; a shortcut, only where it is taken.
COMPOSED = [
    ("(a - b) ** 2 * -a", lambda x, y: (x - y) ** 2 * -x, QUADRANTS),
    ("a**0 + a**1 + a**2 + a**3 + b**1.0 + b**2.0", lambda x, y: x**2 + x**3 + y**2, [(0, 0)]),
    ("a ** (2 * one) + b ** one", lambda x, y: x**2 + y, [(0, 0), (-2, -3)]),
    ("a ** (2.0 * one) + b ** (1.0 * one)", lambda x, y: x**2 + y, [(0, 0), (-2, -3)]),
    ("np.float_power(a, 2) * np.power(b, 3)", lambda x, y: x**2 * y**3, QUADRANTS),
    ("(a % b) ** 2", squared(lambda x, y: x % y), [(7.5, 2.0), (-7.5, 2.0)]),
    ("math.fmod(a, b) ** 2", squared(lambda x, y: x + 3 * y), [(-7.5, 2.0)]),
    ("math.remainder(a, b) ** 2", squared(lambda x, y: x - 4 * y), [(7.5, 2.0)]),
    ("math.modf(a * b)[0] ** 2", squared(lambda x, y: x * y - 3), [(1.75, 2.0), (1.5, 2.0)]),
    ("math.ldexp(a * b, 3) + math.nextafter(a * a, 9)", lambda x, y: 8 * x * y + x * x, QUADRANTS),
    ("float(np.float32(a * b)) ** 2", squared(lambda x, y: x * y), [(0.5, 2.0)]),
    ("abs(a * b) + math.copysign(a * a, b)", lambda x, y: -x * y + x * x, [(-1.5, 0.2)]),
    ("np.where(a > 0, np.log(a), b * b)", lambda x, y: y * y, [(0.0, 1.0), (-1.0, 1.0)]),
    ("np.where(a > 0, np.sqrt(a) * b, a * b)", lambda x, y: x * y, [(0.0, 1.0), (-1.0, 1.0)]),
    ("min(b * b, 1 / a)", lambda x, y: y * y, [(0.0, 1.0)]),
    ("max(a * a, b * b)", lambda x, y: (x * x + y * y) / 2, [(1.0, 1.0)]),
    ("np.maximum(a * b, 1) + np.minimum(a * a, 9)", lambda x, y: x * y + x * x, [(2.0, 3.0)]),
    ("max(np.array([a * a, 0.0, b * b]))", lambda x, y: (x * x + y * y) / 2, [(1.0, 1.0)]),
    ("np.array([a, b, 0.0]).max() ** 2", squared(lambda x, y: (x + y) / 2), [(1.0, 1.0)]),
    (
        "np.maximum.accumulate(np.array([a, b, a]))[2] ** 2",
        squared(lambda x, y: (2 * x + y) / 3),
        [(1.0, 1.0)],
    ),
    ("np.prod(np.array([a, b, a]))", lambda x, y: x * x * y, [*QUADRANTS, (0, 0)]),
    ("np.cumprod(np.array([a, b, 3.0])).sum()", lambda x, y: 4 * x * y, [*QUADRANTS, (0, 0)]),
    ("np.var(np.array([a, b]))", lambda x, y: (x - y) ** 2 / 4, QUADRANTS),
    ("np.polyval(np.array([b, 2.0, 1.0]), a)", lambda x, y: y * x * x, QUADRANTS),
    ("np.i0(a * b)", lambda x, y: mpmath.besseli(0, x * y), [*QUADRANTS, (6.0, 5.0)]),
    ("math.fsum((a * a, 1e30, b * a, -1e30)) ** 2", squared(lambda x, y: x * (x + y)), QUADRANTS),
    ("math.hypot(a, b, 2)", lambda x, y: norm(x, y, 2), [*QUADRANTS, (0, 0)]),
    ("math.hypot(0, a, b)", norm, QUADRANTS),
    ("math.dist((a, b, 3), (0, 0, 1))", lambda x, y: norm(x, y, 2), [*QUADRANTS, (0, 0)]),
    ("math.dist(np.array([a, b]), np.zeros(2))", norm, QUADRANTS),
    ("np.linalg.norm(np.array([a, b]))", norm, QUADRANTS),
    ("np.linalg.norm(np.array([a, b]), 2 * one)", norm, QUADRANTS),
    ("np.linalg.norm(np.array([a, b]), 4)", lambda x, y: norm(x, y, p=4), QUADRANTS),
    (
        "np.interp(a, np.array([0.0, b, 5.0]), np.array([1.0, 3.0, 4.0]))",
        lambda x, y: 1 + 2 * x / y,
        [(0.0, 2.0), (0.5, 2.0)],
    ),
    ("enzpy.stop_gradient(a * b) * a * b", lambda x, y: 6 * x * y, [(2.0, 3.0)]),
]


def hessians(expressions, count):
    """A function from an expression's number and a point to its Hessian there.

    The expressions may use `one`, which is not known until run time.
    """
    lines = "".join(f"    if k == {k}:\n        return {e}\n" for k, e in enumerate(expressions))
    f = define(f"def f(point, k, one):\n    {parameters(count)}, = point\n{lines}    return a\n")
    return lambda k, point: np.array(enzpy.hessian(f, point, k, 1, chunk=count))


def curvature(function, point):
    orders = np.eye(len(point), dtype=int)
    with mpmath.workdps(60):
        return np.array(
            [
                [float(mpmath.diff(function, point, (i + j).tolist())) for i in orders]
                for j in orders
            ]
        )


def check_curvatures(table, count):
    hessian, faults = hessians([expression for expression, *_ in table], count), []
    for k, (expression, function, points) in enumerate(table):
        for point in points:
            point = tuple(map(float, point if count > 1 else [point]))
            found, expected = hessian(k, point), curvature(function, point)
            # Next to an inflection at 0, a difference of terms of size 1 leaves an absolute error.
            floor = 1e-15 if max(map(abs, point)) < 1e-6 else 1e-40
            if not (abs(found - expected) <= 1e-13 * abs(expected).max() + floor).all():
                faults.append((expression, point, found, expected))
    report(faults)


@modes("optimised", "compiled")
def test_second_derivatives_of_one_operand():
    check_curvatures([(e, function, CURVED.get(e, NEAR)) for e, function, _ in ONE], 1)


@modes("unoptimised", "optimised")
def test_second_derivatives_of_two_operands():
    check_curvatures([(e, function, CURVED.get(e, points)) for e, function, points in TWO], 2)


@pytest.mark.parametrize("part", range(3))
def test_second_derivatives_of_composites(part):
    check_curvatures(COMPOSED[part::3], 2)


def test_second_derivatives_of_a_power_of_zero():
    hessian = hessians(["a**b"], 2)
    assert hessian(0, (0.0, 2.0)).tolist() == [[2, 0], [0, 0]]
    assert hessian(0, (0.0, 3.0)).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize("compiled", [False, True])
def test_polygamma(compiled):
    function = numba.njit(lambda x, order: polygamma(x, order)) if compiled else polygamma
    points = [1e-30, 1e-3, 0.5, 1.0, 2.75, 11.99, 12.0, 19.5, 20.0, 1e3, 1e15]
    points += [-1e-30, -0.25, -0.5, -0.75, -1.5, -2.3, -3.0001, -6.9999, -40.6, -100.5]
    faults = []
    for order, x in itertools.product(range(5), points):
        with mpmath.workdps(60):
            found, expected = function(x, order), float(mpmath.psi(order, x))
        if not abs(found - expected) <= 1e-13 * abs(expected):
            faults.append((f"order {order}", x, found, expected))
    report(faults)
    for order in range(5):
        assert np.isnan([function(x, order) for x in (0.0, -3.0, -math.inf, math.nan)]).all()
        assert function(math.inf, order) == (0 if order else math.inf)
