import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize

import enzpy
from enzpy import ArgumentError
from enzpy.interop import hess, hessp, jac
from tests.interop.programs import rosenbrock

START = [-1.2, 1.0, 0.5]


def test_they_match_scipys_own_formulas():
    x, p = np.array(START), np.array([1, -2, 3], np.int8)
    assert_allclose(jac(rosenbrock)(START), optimize.rosen_der(x))
    assert_allclose(jac(rosenbrock)([1, 2, 3]), optimize.rosen_der([1.0, 2.0, 3.0]))
    assert_allclose(hess(rosenbrock)(x), optimize.rosen_hess(x))
    assert_allclose(hessp(rosenbrock)(x, p), optimize.rosen_hess(x) @ p)
    assert_allclose(hessp(rosenbrock)(x, p[:, None]), optimize.rosen_hess(x) @ p[:, None])
    assert_allclose(hess(rosenbrock)(a=0.0, x=x), np.diag([2.0, 2.0, 0.0]))
    assert inspect.signature(jac(rosenbrock)) == inspect.signature(rosenbrock)


@pytest.mark.parametrize(
    "method, second",
    [
        ("L-BFGS-B", {}),
        ("trust-exact", {"hess": hess(rosenbrock)}),
        ("Newton-CG", {"hessp": hessp(rosenbrock)}),
        ("trust-constr", {"hessp": hessp(rosenbrock)}),
    ],
)
def test_minimize(method, second):
    found = optimize.minimize(
        rosenbrock, START, (2.0,), method, jac(rosenbrock), tol=1e-9, **second
    )
    assert_allclose(found.x, 1.0, atol=1e-4)


def test_minimize_with_the_value_and_a_constraint():
    def on_the_sphere(x):
        return x @ x - 1.0

    def height(x):
        return x[2] + x[0]

    constraint = {"type": "eq", "fun": on_the_sphere, "jac": jac(on_the_sphere)}
    found = optimize.minimize(enzpy.value_and_grad(height), START, jac=True, constraints=constraint)
    assert_allclose(found.x, [-(0.5**0.5), 0.0, -(0.5**0.5)], atol=1e-3)


def test_least_squares_with_args_and_kwargs():
    def residuals(p, t, *, observed):
        return p[0] * np.exp(-p[1] * t) - observed

    t = np.linspace(0.0, 2.0, 7)
    data = {"observed": 3.0 * np.exp(-0.5 * t)}
    found = optimize.least_squares(residuals, [1, 1], jac(residuals), args=(t,), kwargs=data)
    assert_allclose(found.x, [3.0, 0.5])
    assert_allclose(found.jac, np.stack([data["observed"] / 3, -t * data["observed"]], 1))


def oscillator(t, y, mu):
    return [y[1], mu * (1 - y[0] ** 2) * y[1] - y[0], 1]


@pytest.mark.parametrize("method", ["Radau", "BDF", "LSODA"])
def test_solve_ivp(method):
    def by_hand(t, y, mu):
        return [[0, 1, 0], [-2 * mu * y[0] * y[1] - 1, mu * (1 - y[0] ** 2), 0], [0, 0, 0]]

    found, wanted = (
        integrate.solve_ivp(oscillator, (0, 1), [2, 0, 0], method, args=(1000.0,), jac=each)
        for each in (jac(oscillator, argnum=1), by_hand)
    )
    assert found.success and found.njev == wanted.njev > 0
    assert_allclose(found.y, wanted.y)


def test_wrong_calls():
    for argnum in (-1, (0, 1), True):
        with pytest.raises(ArgumentError, match="argnum"):
            jac(rosenbrock, argnum)
    with pytest.raises(ArgumentError, match="argnum is 2"):
        jac(rosenbrock, 2)(START)
    with pytest.raises(ArgumentError, match="`x` must be a number or an array"):
        jac(rosenbrock)({"x": 1.0})
    with pytest.raises(ArgumentError, match="needs a result that is"):
        jac(lambda x: {"y": x})(START)
    with pytest.raises(ArgumentError, match="not callable"):
        hess(1.0)
