"""Elementary functions of complex numbers: digits, branch cuts, and two derivatives."""

import itertools
import re

import numpy as np
import pytest

import enzpy
from enzpy import Active, Duplicated
from tests.library.harness import cases, function_of, run

_SQRT = np.sqrt
# The first and the second derivative of each. They are written to hold on the cuts too.
DERIVATIVES = {
    "sqrt": (lambda z: 0.5 / _SQRT(z), lambda z: -0.25 / _SQRT(z) / z),
    "exp": (np.exp, np.exp),
    "exp2": (lambda z: np.log(2) * np.exp2(z), lambda z: np.log(2) ** 2 * np.exp2(z)),
    "expm1": (np.exp, np.exp),
    "log": (lambda z: 1 / z, lambda z: -(z**-2)),
    "log2": (lambda z: 1 / z / np.log(2), lambda z: -(z**-2) / np.log(2)),
    "log10": (lambda z: 1 / z / np.log(10), lambda z: -(z**-2) / np.log(10)),
    "log1p": (lambda z: 1 / (1 + z), lambda z: -((1 + z) ** -2)),
    "reciprocal": (lambda z: -(z**-2), lambda z: 2 * z**-3),
    "square": (lambda z: 2 * z, lambda z: 2 + 0 * z),
    "sin": (np.cos, lambda z: -np.sin(z)),
    "cos": (lambda z: -np.sin(z), lambda z: -np.cos(z)),
    "tan": (lambda z: np.cos(z) ** -2, lambda z: 2 * np.tan(z) / np.cos(z) ** 2),
    "sinh": (np.cosh, np.sinh),
    "cosh": (np.sinh, np.cosh),
    "tanh": (lambda z: np.cosh(z) ** -2, lambda z: -2 * np.tanh(z) / np.cosh(z) ** 2),
    "arcsin": (lambda z: 1 / np.cos(np.arcsin(z)), lambda z: z / np.cos(np.arcsin(z)) ** 3),
    "arccos": (lambda z: -1 / np.sin(np.arccos(z)), lambda z: -z / np.sin(np.arccos(z)) ** 3),
    "arctan": (lambda z: 1 / (1 + z * z), lambda z: -2 * z / (1 + z * z) ** 2),
    "arcsinh": (lambda z: 1 / np.cosh(np.arcsinh(z)), lambda z: -z / np.cosh(np.arcsinh(z)) ** 3),
    "arccosh": (lambda z: 1 / np.sinh(np.arccosh(z)), lambda z: -z / np.sinh(np.arccosh(z)) ** 3),
    "arctanh": (lambda z: 1 / (1 - z * z), lambda z: 2 * z / (1 - z * z) ** 2),
}


def plane(sizes, dtype=complex):
    parts = [sign * size for size in sizes for sign in (1, -1)]
    return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)


def assert_close(found, expected, points, ulps):
    """Relative to the magnitude, wherever that is finite. Zeros on the axes have NumPy's sign."""
    assert found.dtype == expected.dtype
    limits = np.finfo(expected.dtype)
    is_wrong = ~(abs(found - expected) <= ulps * (limits.eps * abs(expected)) + limits.tiny)
    for part in (np.real, np.imag):
        is_zero = (part(expected) == 0) & (part(found) == 0)
        is_wrong |= is_zero & (np.signbit(part(found)) != np.signbit(part(expected)))
    is_wrong &= np.isfinite(abs(expected))
    assert list(zip(points[is_wrong], found[is_wrong], expected[is_wrong], strict=True))[:4] == []


_NAMES = [*DERIVATIVES, "sign", "rint"]


@cases(
    "name, dtype",
    itertools.product(_NAMES, [np.complex128, np.complex64]),
    [("tanh", np.complex64), ("arccos", np.complex128)],
)
def test_values(name, dtype):
    far = 1e200 if dtype is np.complex128 else 1e30
    points = plane([0.0, 1 / far, 1e-6, 0.6, 1.0, 1.00001, 2.5, 30.0, far], dtype)
    found = run(function_of(f"np.{name}(a)", 1), points)
    assert_close(found, getattr(np, name)(points), points, ulps=6)


@pytest.mark.parametrize(
    "expression",
    [
        "a * b",
        "a / b",
        "a * -2",
        "0.5j * a",
        "a / -2",
        "a / 2",
        "2 / a",
        "a.real * b",
        "a**2",
        "a**3",
        "1 - a",
    ],
)
def test_arithmetic_keeps_the_sign_of_zero_that_picks_a_branch(expression):
    a, b = (x.ravel() for x in np.meshgrid(plane([0.0, 2.0]), plane([0.0, 2.0])))
    a, b = a[a != 0], b[a != 0]
    f = function_of(expression, 2)
    assert_close(run(f, a, b), f(a, b), np.stack([a, b], 1), ulps=2)


def test_infinities_and_nan():
    points = plane([0.0, 2.0, np.inf, np.nan])
    f = function_of("np.isnan(a), np.isinf(a), np.isfinite(a), np.nan_to_num(a), np.abs(a)", 1)
    for found, expected in zip(run(f, points), f(points), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-15, strict=True)
    f = function_of("np.exp(a), np.cosh(a), np.sinh(a), np.tanh(a), np.sign(a), np.log(a)", 1)
    points = np.array([1000, -1000, np.inf, -np.inf], complex)
    np.testing.assert_allclose(run(f, points), f(points), rtol=1e-15)


@pytest.mark.parametrize("name", DERIVATIVES)
def test_two_derivatives_also_on_the_axes_and_the_cuts(name):
    points = plane([0.0, 0.6, 1.0, 3.0, 30.0])
    first, second = (derivative(points) for derivative in DERIVATIVES[name])
    is_smooth = (abs(first) < 1e14) & (abs(second) < 1e14)
    points, first, second = points[is_smooth], first[is_smooth], second[is_smooth]
    f, way = function_of(f"np.sum((np.{name}(a) * (2 - 1j)).real)", 1), 0.6 + 0.8j
    np.testing.assert_allclose(enzpy.grad(f)(points), np.conj(first * (2 - 1j)), rtol=1e-12)
    found = enzpy.hvp(f, points, np.full_like(points, way))
    np.testing.assert_allclose(found, np.conj(second * way * (2 - 1j)), rtol=1e-11, atol=1e-15)


@pytest.mark.parametrize(
    "expression",
    [
        "np.sum(np.abs(a) ** 2)",
        "np.square(abs(a)).sum()",
        "np.var(a)",
        "np.vdot(a, a).real",
        "np.sinc(a).sum().real",
    ],
)
def test_curvature_at_zero(expression):
    f, way = function_of(expression, 1), np.array([1 + 2j, -3j])
    expected = enzpy.grad(f)(1e-8 * way) / 1e-8
    np.testing.assert_allclose(enzpy.hvp(f, 0 * way, way), expected, rtol=1e-12)


def test_a_snapshot_of_an_argument_that_a_product_overwrites():
    f, a = function_of("np.matmul(b, a, a)", 2), np.array([1 + 2j, -3j, 0.5])
    b = np.outer(a, [1, 2j, 3])
    by_a, by_b = enzpy.vjp(f, a.copy(), b)[1](np.ones(3))
    np.testing.assert_allclose(by_a, b.sum(0).conj())
    np.testing.assert_allclose(by_b, np.tile(a.conj(), (3, 1)))


def source_of(expression, *args):
    shadowed = (Duplicated(x, np.zeros_like(x)) for x in args)
    return enzpy.source(enzpy.Reverse, function_of(expression, len(args)), Active, *shadowed)


def test_a_product_and_its_adjoints_are_twelve_real_ones_with_unit_strides():
    text = source_of("np.sum(abs(a @ b) ** 2)", *np.ones((2, 3, 3), complex))
    assert len(re.findall(r"matrix\(\w+, \(0, 0\),", text)) == 3 * 12


def test_a_phase_and_a_squared_magnitude_need_no_exponential_and_no_root():
    text = source_of("np.sum(abs(np.exp(1j * a) + b) ** 2)", np.ones(3), np.ones(3, complex))
    assert {"sin", "cos", "exp", "hypot"} & set(re.findall(r"(?<!\.)\b(\w+)\(", text)) == {
        "sin",
        "cos",
    }
