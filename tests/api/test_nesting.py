"""Derivatives of derivatives, and functions that take derivatives themselves."""

import math

import numpy as np
import pytest

import enzpy
from enzpy import Active, Const, Duplicated, Forward, Reverse, autodiff, grad, jvp
from enzpy.testing import check_gradient

X = np.array([0.3, -0.8, 1.1])
EVERY_MODE = ("reverse", "forward", "batch", "second")


@pytest.fixture(autouse=True)
def uncompiled(request):
    with enzpy.settings.override(jit="compiled" in request.node.name, verify=True):
        yield


def wave(x):
    total = 0.0
    for k in range(1, 4):
        total += math.sin(k * x)
    return total


def test_grad_of_grad_to_any_order():
    k, f = np.arange(1, 4), wave
    for order in range(1, 5):
        f = grad(f)
        assert f(0.4) == pytest.approx(np.sum(k**order * np.sin(0.4 * k + order * np.pi / 2)))


def test_tanh_has_its_third_derivative_at_zero():
    assert grad(grad(grad(lambda x: math.tanh(x))))(0.0) == -2


def by_grad(f, x):
    return grad(f)(x)


def by_jvp(f, x):
    return jvp(f, (x,), (1.0,))[1]


def by_autodiff(f, x):
    return autodiff(Reverse, f, Active(x))[0][0]


def by_forward_autodiff(f, x):
    return autodiff(Forward, f, Duplicated(x, 1.0))[0]


def by_vjp(f, x):
    return enzpy.vjp(f, x)[1](1.0)[0]


@pytest.mark.parametrize("outer", [by_grad, by_jvp])
@pytest.mark.parametrize("inner", [by_grad, by_jvp, by_autodiff, by_forward_autodiff, by_vjp])
def test_perturbations_are_not_confused(outer, inner):
    assert outer(lambda x: x * inner(lambda y: x + y, 1.0), 1.0) == 1
    assert outer(lambda x: x * inner(lambda y: x * y, x), 3.0) == 6
    assert outer(lambda x: inner(lambda y: y * inner(lambda z: x * y * z * z, y), x), 2.0) == 72


def chain_energy(q, stiffness):
    energy = 0.0
    for i in range(len(q) - 1):
        stretch = q[i + 1] - q[i]
        while abs(stretch) > 1.5:
            stretch *= 0.7
        energy += stiffness * stretch**2 + math.cos(q[i]) * energy
    return energy


def simulate(q, stiffness, steps):
    p = np.zeros_like(q)
    for _ in range(steps):
        p -= 0.1 * grad(chain_energy)(q, stiffness)
        q += 0.1 * p
    return np.sum(q**3)


def test_forces_from_an_energy():
    check_gradient(simulate, X, 1.3, 3, modes=EVERY_MODE)


def test_forces_from_an_energy_compiled():
    check_gradient(simulate, X, 1.3, 3, modes=["reverse"])


def test_split_mode_keeps_what_an_inner_derivative_reads():
    def f(x, table):
        return np.sum(grad(lambda y: np.sum(np.sin(y * table)))(x) ** 2)

    table = np.array([1.0, 2.0, 3.0])
    expected, pullback = grad(f)(X, table), enzpy.vjp(f, X, Const(table))[1]
    table[:] = np.nan
    np.testing.assert_allclose(pullback(1.0)[0], expected)


def smooth(u):
    v = np.empty_like(u)
    for _ in range(2):
        for i in range(len(u)):
            v[i] = math.tanh(u[i] + u[i - 1] ** 2)
        u, v = v, u
    return u[0] * u[-1]


def with_shadows(x):
    u, du = x * 2, x.copy()
    _, value = autodiff(enzpy.ReverseWithPrimal, smooth, Duplicated(u, du))
    (slope,) = autodiff(Forward, smooth, Duplicated(u, du))
    return value + slope + np.sum(u * du)


def with_a_scratch_array(x):
    scratch = x * x

    def inner(y):
        scratch[0] *= y
        return scratch[0] * y

    return grad(inner)(x[1]) * scratch[0]


def with_a_written_argument(x):
    def inner(y, scratch):
        scratch[0] *= y
        return scratch[0] * y * x[0]

    return grad(inner)(x[1], x) * x[0]


def with_matrices(x):
    def f(y):
        return np.sin(y * x[0]) * y[::-1]

    (by_columns,), (by_rows,) = enzpy.jacobian(Forward, f, x), enzpy.jacobian(Reverse, f, x)
    curvature = enzpy.hessian(lambda y, s: f(y).prod() * s, x, x[1])
    return (by_columns @ by_rows)[0, 1] + np.trace(curvature) + enzpy.hvp(smooth, x, x)[0]


def with_structures(x):
    def f(pair, n):
        return pair[0] * np.sum(pair[1] ** n), pair[0]

    (value, aux), (by_first, by_second) = enzpy.value_and_grad(f, has_aux=True)((x[0], x), 3)
    return value * aux + by_first * by_second[1] + enzpy.gradient(wave, x[2])[0]


def with_complex_numbers(x):
    z = x * (1 + 2j)
    return abs(grad(lambda w: np.sum(np.exp(w * z[0])).imag)(z)).sum()


@pytest.mark.parametrize(
    "f",
    [
        with_shadows,
        with_a_scratch_array,
        with_a_written_argument,
        with_matrices,
        with_structures,
        with_complex_numbers,
    ],
)
def test_inner_calls_mean_what_they_do_in_python(f):
    check_gradient(f, X, modes=["reverse", "forward"])


def test_jacobian_of_a_gradient_is_the_hessian():
    expected = enzpy.hessian(chain_energy, X, 1.3)
    for mode in (Forward, Reverse):
        found, _ = enzpy.jacobian(mode, grad(chain_energy), X, Const(1.3), chunk=2)
        np.testing.assert_allclose(found, expected)


def test_an_inner_print_runs_once(capsys):
    def inner(y):
        print("at", y)
        return y**3

    assert grad(lambda x: grad(inner)(x))(2.0) == 12
    assert enzpy.hessian(lambda x: grad(inner)(x[0]) * x[1], np.ones(2), chunk=1)[0, 1] == 6
    assert capsys.readouterr().out == "at 2.0\nat 1.0\n"


def test_stop_gradient_holds_at_every_order():
    assert grad(grad(lambda x: x * x * enzpy.stop_gradient(x)))(3.0) == 6


def test_an_inner_write_through_two_names_is_refused():
    def f(x):
        def inner(y):
            y[0] = 2 * y[1]
            return x[0] * y[0]

        return autodiff(enzpy.ReverseWithPrimal, inner, Duplicated(x, np.zeros(3)))[1]

    with pytest.raises(enzpy.UnsupportedError, match=r"test_nesting.py:\d+.*share memory"):
        grad(f)(X)


def test_redefining_the_inner_function_is_noticed():
    def twice(f):
        return grad(grad(f))(1.0)

    assert (twice(lambda x: x**3), twice(lambda x: x**4)) == (6, 12)


def positive_square(x):
    if x < 0:
        raise ValueError("negative")
    return x * x


@pytest.mark.parametrize(
    "unused",
    [
        lambda x: enzpy.grad(positive_square)(x),
        lambda x: enzpy.jvp(positive_square, (x,), (1.0,)),
        lambda x: enzpy.vjp(positive_square, x),
        lambda x: enzpy.hessian(positive_square, x),
    ],
)
def test_an_unused_derivative_still_raises(unused):
    def f(x):
        unused(x)
        return x

    assert enzpy.grad(f)(1.0) == 1.0
    with pytest.raises(ValueError, match="negative"):
        enzpy.grad(f)(-1.0)
