"""Custom rules."""

import ctypes
import ctypes.util
import inspect
import math

import numba
import numpy as np
import pytest
import scipy.special as special

import enzpy
from enzpy import Const, UnsupportedError, grad, with_partials, with_rules
from enzpy.errors import MissingRuleError
from enzpy.testing import check_gradient

X = np.array([0.3, -0.8, 1.1])
A = np.array([[3.0, 1.0, 0.0], [0.5, 2.0, 0.2], [0.1, -1.0, 4.0]])
FIRST_ORDER = ("reverse", "forward", "batch")
EVERY_MODE = (*FIRST_ORDER, "second")


@pytest.fixture(autouse=True)
def uncompiled(request):
    with enzpy.settings.override(jit="compiled" in request.node.name, verify=True):
        yield


j0 = with_partials(special.j0, lambda x: -j1(x))
j1 = with_partials(special.j1, lambda x: j0(x) - j1(x) / x)


def bessel_sum(x):
    total = np.sum(j0(x) * x)
    for item in x:
        total *= j1(item)
    return total


def test_partials_in_every_mode():
    check_gradient(bessel_sum, X, modes=EVERY_MODE)
    assert grad(j0)(0.5) == -special.j1(0.5) and j0(0.5) == special.j0(0.5)
    assert grad(grad(grad(j0)))(0.5) == pytest.approx(special.jvp(0, 0.5, 3))


def test_a_c_routine_compiled():
    routine = ctypes.CDLL(ctypes.util.find_library("m")).atan2
    routine.argtypes, routine.restype = [ctypes.c_double] * 2, ctypes.c_double
    angle = with_partials(
        routine, lambda y, x: x / (x * x + y * y), lambda y, x: -y / (x * x + y * y)
    )
    check_gradient(lambda x: angle(x[0], x[1]) * angle(x[2], 2), X, modes=["reverse", "second"])


def test_a_rule_overrides_the_source():
    rounded = with_partials(lambda x: np.round(x), lambda x: 1.0)
    np.testing.assert_array_equal(grad(lambda x: np.sum(rounded(x) ** 2))(X), 2 * np.round(X))


def test_a_missing_partial_is_refused_only_where_it_is_needed():
    bessel = with_partials(special.jv, None, lambda v, x: special.jvp(v, x))
    assert grad(bessel, 1)(1.5, 0.7) == special.jvp(1.5, 0.7)
    with pytest.raises(MissingRuleError, match=r"test_rules.py:\d+.*`jv` has no derivative"):
        grad(lambda v: bessel(v, 0.7))(1.5)
    with pytest.raises(MissingRuleError, match="runs in Python"):
        enzpy.hessian(lambda x: bessel(1.5, x), 0.7)


def test_a_holomorphic_partial():
    erf = with_partials(special.erf, lambda z: 2 / math.sqrt(math.pi) * np.exp(-z * z))
    check_gradient(lambda z: abs(erf(z)).sum(), X * (1 + 0.5j), modes=EVERY_MODE)


def solve_forward(a, b):
    x = solve(a.val, b.val)
    return x, solve(a.val, b.dval - a.dval @ x)


def solve_reverse(a, b, seed, x):
    y = solve(a.val.T, seed)
    b.dval[:] += y
    if not isinstance(a, Const):
        a.dval[:] -= np.outer(y, x)


solve = with_rules(
    np.linalg.solve, forward=solve_forward, reverse=solve_reverse, returns=np.empty(0)
)


def relax(a, x):
    for _ in range(2):
        x = np.sin(solve(a + np.diag(x), x))
    return x @ x


def test_general_rules_in_every_mode():
    check_gradient(relax, A, X, modes=EVERY_MODE)
    check_gradient(solve, Const(np.asfortranarray(A)), X, modes=FIRST_ORDER)


def test_general_rules_compiled():
    check_gradient(relax, A, X, modes=["reverse", "batch"])


def test_a_tape_outlives_its_arguments():
    a, x = A.copy(), X.copy()
    pullback = enzpy.vjp(lambda a, x: solve(a, x), a, x)[1]
    a[:] = x[:] = np.nan
    for _ in range(2):
        np.testing.assert_allclose(pullback(X)[1], np.linalg.solve(A.T, X))


told = []


def scale(x, factor, power=1):
    x *= factor**power
    return {"last": x[-1]}["last"]


def scale_forward(x, factor, power):
    told.append([isinstance(arg, Const) for arg in (x, factor, power)])
    slope = power.val * factor.val ** (power.val - 1)
    x.dval[:] = x.dval * factor.val**power.val + x.val * slope * factor.dval
    return scale(x.val, factor.val, power.val), x.dval[-1]


def scale_augmented(x, factor, power):
    return scale(x.val, factor.val, power.val), {"gain": factor.val**power.val}


def scale_reverse(x, factor, power, seed, tape):
    told.append(["Const" if isinstance(a, Const) else type(a).__name__ for a in (x, factor)])
    x.dval[-1] += seed
    by_factor = x.dval @ x.val * power.val * factor.val ** (power.val - 1)
    x.dval[:] *= tape["gain"]
    return None, by_factor, None


scaled = with_rules(
    scale,
    forward=scale_forward,
    augmented=scale_augmented,
    reverse=scale_reverse,
    mutates=0,
    returns=float,
)


def rescale(x, factor):
    for row in x:
        factor = factor + scaled(row, factor, power=2) * 0.1
    return factor * np.sum(x)


def test_python_rules_that_mutate():
    check_gradient(rescale, A, 0.7, modes=FIRST_ORDER)


def test_a_rule_is_told_what_is_active():
    told.clear()
    grad(lambda x: scaled(x, 2.0, 1))(X)
    grad(lambda s: scaled(np.ones(2), s, 1))(2.0)
    enzpy.jvp(lambda x: scaled(x, 2.0, 1), (X,), (X,))
    assert told == [["Duplicated", "Const"], ["Const", "Active"], [False, True, True]]


def test_a_mode_without_its_rule_is_refused_by_name():
    one_way = with_rules(np.linalg.solve, reverse=solve_reverse, returns=np.empty(0))
    check_gradient(one_way, A, X)
    with pytest.raises(MissingRuleError, match=r"test_rules.py:\d+: `solve` has no forward rule"):
        enzpy.jvp(lambda x: one_way(A, x), (X,), (X,))
    assert enzpy.jvp(lambda s: s * one_way(A, X)[0], (1.0,), (0.0,))[1] == 0
    other_way = with_rules(np.linalg.solve, forward=solve_forward, returns=np.empty(0))
    with pytest.raises(MissingRuleError, match="`solve` has no reverse rule"):
        grad(lambda x: other_way(A, x)[0])(X)


@pytest.mark.parametrize("mode", ["forward", "reverse"])
def test_check_gradient_catches_a_wrong_rule(mode):
    rules = {"forward": lambda x: (x.val**3, x.dval), "reverse": lambda x, seed, _: (seed,)}
    with pytest.raises(AssertionError, match=mode):
        check_gradient(with_rules(lambda x: x**3, **{mode: rules[mode]}), 2.0)


def test_a_write_that_is_not_declared_is_an_error():
    sneaky = with_rules(scale, forward=scale_forward, returns=float)
    with pytest.raises(ValueError, match="read-only"):
        enzpy.jvp(lambda x: sneaky(x, 2.0, 1), (X,), (X,))


def test_a_forgotten_derivative_is_an_error():
    cube = with_rules(lambda x: x**3, reverse=lambda x, seed, tape: None)
    with pytest.raises(UnsupportedError, match="gives no derivative for an active number"):
        grad(cube)(2.0)


def test_an_unknown_result_type_says_what_to_add():
    untyped = with_rules(np.linalg.tensorsolve, reverse=solve_reverse)
    with pytest.raises(UnsupportedError, match="Add `returns=float`"):
        grad(lambda x: untyped(A, x)[0])(X)


def test_a_mutated_array_must_not_overlap_another_argument():
    def shift(target, source):
        target[:] = source

    def forward(target, source):
        target.dval[:] = source.dval
        return shift(target.val, source.val), None

    copy = with_rules(shift, forward=forward, mutates=0)

    def f(x, n):
        copy(x[:n], x[-n:])
        return x.sum()

    assert enzpy.jvp(f, (X, 1), (np.arange(3.0), None))[1] == 5
    with pytest.raises(UnsupportedError, match="may share memory"):
        enzpy.jvp(f, (X, 2), (X, None))


@numba.njit
def _root(a):
    x = a
    for _ in range(30):
        x = (x + a / x) / 2
    return x


root = with_rules(_root, reverse=numba.njit(lambda a, seed, x: (seed / (2 * x),)))


@numba.njit
def jitted_caller(a):
    return 3 * root(a)


def test_njit_code_may_call_a_wrapped_function():
    assert jitted_caller(4.0) == 6 and grad(jitted_caller)(4.0) == 0.75
    assert "in_python" not in enzpy.source(enzpy.Reverse, jitted_caller, enzpy.Active(4.0))


def test_a_rule_inside_a_nested_derivative():
    check_gradient(lambda x: grad(relax, 1)(A, x) @ x, X, modes=["reverse", "forward"])


@pytest.mark.parametrize(
    "make",
    [
        lambda: with_rules(abs),
        lambda: with_rules(abs, forward=abs, augmented=abs),
        lambda: with_rules(abs, forward=1),
        lambda: with_rules(abs, forward=abs, mutates="x"),
        lambda: with_partials(abs),
        lambda: enzpy.inactive(abs, returns=np.ndarray),
    ],
)
def test_wrong_definitions(make):
    with pytest.raises(enzpy.ArgumentError):
        make()


def _in_python(rule):
    return lambda *args: inspect.unwrap(rule)(*args)


@pytest.mark.parametrize("wrap", [lambda rule: rule, _in_python], ids=["inlined", "in Python"])
def test_a_derivative_returned_for_an_array_is_refused(wrap):
    rule = wrap(lambda a, seed, tape: (2 * a.val * seed,))
    square = with_rules(lambda a: a * a, reverse=rule)
    assert grad(lambda a: square(a))(3.0) == 6.0
    with pytest.raises(UnsupportedError, match="returns a derivative for an array"):
        grad(lambda a: np.sum(square(a)))(X)


STIFFNESS = np.zeros(1)
spring = with_partials(lambda y: y * STIFFNESS[0], lambda y: STIFFNESS[0])


def stretched(a, k):
    STIFFNESS[0] = k
    return spring(a)


def test_partials_do_not_cover_a_global():
    assert grad(stretched)(2.0, 3.0) == 3.0
    with pytest.raises(UnsupportedError, match="reads a global that carries derivatives"):
        grad(stretched, (0, 1))(2.0, 3.0)


def test_partials_of_a_reduction_are_refused():
    squares = with_partials(lambda x: np.sum(x * x), lambda x: 2 * x)
    with pytest.raises(UnsupportedError, match="element by element"):
        grad(lambda x: np.sum(squares(x)))(X)


def test_a_rule_gets_the_defaults_that_it_names():
    def scaled(a, k=2.0, unused=None):
        return a * a * k

    ruled = with_rules(scaled, reverse=lambda a, k, seed, _: (2 * a.val * k.val * seed, None))
    assert grad(lambda a: ruled(a) + ruled(a, k=5.0))(1.0) == 14.0


def test_a_forward_rule_may_return_what_python_gives():
    solve = with_rules(
        lambda b: np.linalg.solve(A, b),
        forward=lambda b: (np.linalg.solve(A, b.val), np.linalg.solve(A, b.dval)),
        returns=np.empty(0),
    )
    tangent = enzpy.jvp(lambda x: solve(x), (X,), (2 * X,))[1]
    np.testing.assert_allclose(A @ tangent, 2 * X)


@numba.njit("float64(float64)")
def rounded(x):
    return np.rint(x)


straight_through = with_rules(rounded, reverse=lambda x, seed, tape: (seed,))


def test_a_compiled_caller_uses_the_rule():
    @numba.njit
    def caller(x):
        found = enzpy.autodiff_deferred(enzpy.Reverse, straight_through, enzpy.Active(x))
        return found[0][0], straight_through(x)

    assert caller(2.2) == (1.0, 2.0)


def test_a_jacobian_without_a_mode_takes_the_one_that_has_a_rule():
    square = with_rules(lambda a: a * a, reverse=lambda a, seed, tape: (2 * a.val * seed,))
    assert enzpy.jacobian(lambda x: square(x) * np.ones(2), 2.0)[0].tolist() == [4.0, 4.0]
