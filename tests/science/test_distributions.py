"""`scipy.stats`: SciPy's values everywhere, mpmath's derivatives, and frozen objects."""

import itertools
import math
import os
import subprocess
import sys
import warnings

import mpmath as mp
import numpy as np
import pytest
import scipy.special as sp
import scipy.stats as st

import enzpy
from enzpy import UnsupportedError, grad
from enzpy.library.science.stats.continuous import CONTINUOUS
from enzpy.library.science.stats.discrete import DISCRETE
from enzpy.testing import check_gradient
from tests.library.harness import define, function_of, run
from tests.science.precise import check_against

POINTS = [-math.inf, -3, 0, 0.02, 0.5, 0.75, 1, 2, 3, 9, math.inf, math.nan]
SHAPES = [-1, 0, 0.4, 1, 3, math.nan]
TAILS = ["cdf", "sf", "logcdf", "logsf"]


@pytest.fixture(autouse=True)
def uncompiled():
    with enzpy.settings.override(jit=False), warnings.catch_warnings(action="ignore"):
        yield


def methods_of(name):
    if name in CONTINUOUS:
        return ["logpdf", "pdf", *TAILS, "ppf", "isf"]
    return ["logpmf", "pmf", *TAILS * (name != "betabinom")]


@pytest.mark.parametrize("name", [*CONTINUOUS, *DISCRETE])
def test_values_are_scipys_also_outside_the_support_and_for_invalid_parameters(name):
    shapes = itertools.product(SHAPES, repeat=getattr(st, name).numargs)
    places = [(0, 1), (-1, 2), (0, 0), (0, -1)] if name in CONTINUOUS else [(0,), (-1,)]
    rows = [(x, *shape, *place) for shape in shapes for x in POINTS for place in places]
    calls = (f"st.{name}.{method}(*a)" for method in methods_of(name))
    f, args = function_of(", ".join(calls), 1), tuple(np.array(rows, float).T.copy())
    for method, found, expected in zip(methods_of(name), run(f, args), f(args), strict=True):
        differs = ~np.isclose(found, expected, rtol=1e-11, atol=1e-15, equal_nan=True)
        assert not differs.any(), (method, np.c_[(*args, found, expected)][differs][:9].tolist())


@pytest.mark.parametrize("name", [*CONTINUOUS, *DISCRETE])
def test_derivatives_by_every_parameter(name):
    if name in CONTINUOUS:
        point = "x[0] + 1" if name == "pareto" else "x[0]"
        given = [*["x[3]", "x[4]"][: getattr(st, name).numargs], "x[1]", "x[2]"]
    else:
        point = "0" if name == "bernoulli" else "2"
        given = {"binom": "5 x[0]", "nbinom": "x[3] x[0]", "betabinom": "5 x[3] x[4]"}
        given = given.get(name, "x[0]").split()
    calls = (
        f"st.{name}.{method}({'x[0]' if method in ('ppf', 'isf') else point}, {', '.join(given)})"
        for method in methods_of(name)
    )
    total = " + ".join(f"{weight} * {call}" for weight, call in enumerate(calls, 1))
    f = define(f"def f(x):\n    return {total}\n")
    modes = ["reverse", "second"] if os.environ.get("ENZPY_TEST_SCIENCE") else ["reverse"]
    check_gradient(f, np.array([0.6, -0.2, 1.3, 2.4, 1.7]), modes=modes)


def student(t, df):
    constant = mp.loggamma((df + 1) / 2) - mp.loggamma(df / 2) - mp.log(mp.pi * df) / 2
    return constant - (df + 1) / 2 * mp.log1p(t * t / df)


FAR_OUT = {
    "norm.logcdf(a, 0, b)": (lambda x, s: mp.log(mp.ncdf(x / s)), [(-1e5, 2), (9, 1)]),
    "t.logpdf(a, b)": (student, [(1e9, 3), (0.5, 39), (0.5, 41), (2, 1e4)]),
    "cauchy.logpdf(a, b)": (lambda x, m: -mp.log1p((x - m) ** 2), [(1e120, 3e119), (0, 0)]),
    "cauchy.logsf(a, b)": (lambda x, m: mp.log(mp.atan2(1, x - m)), [(1e12, 1), (-1e9, 1)]),
    "logistic.logpdf(a, b)": (lambda x, m: -2 * mp.log(mp.cosh((x - m) / 2)), [(1, 1), (40, 1)]),
    "gamma.logcdf(a, b)": (
        lambda x, a: mp.log(mp.gammainc(a, 0, x, regularized=True)),
        [(1e-20, 2.5), (60, 2.5)],
    ),
    "weibull_min.logsf(a, b)": (lambda x, c: -(x**c), [(1e4, 2.5)]),
}


@pytest.mark.parametrize("call", FAR_OUT)
def test_derivatives_agree_with_mpmath(call):
    oracle, points = FAR_OUT[call]
    f = define(f"def f(x):\n    a, b = x\n    return st.{call}\n")
    check_against(f, oracle, points)


@pytest.mark.parametrize(
    "call, point, slope",
    [
        ("poisson.pmf(1, a)", 0.0, 1),
        ("poisson.logpmf(0, a)", 0.0, -1),
        ("binom.pmf(2, 3, a)", 1.0, -3),
        ("gamma.pdf(a, 2)", 0.0, 1),
        ("gamma.logpdf(a, 1)", 0.0, -1),
        ("laplace.cdf(a)", 0.0, 0.5),
        ("lognorm.pdf(-1.0, a)", 2.0, 0),
        ("norm.cdf(np.inf, 0, a)", 2.0, 0),
        ("norm.logpdf(1.0, 0, a)", -2.0, math.nan),
        ("poisson.cdf(a, 3)", 1.5, 0),
    ],
)
def test_slopes_at_the_edges(call, point, slope):
    assert grad(function_of(f"st.{call}", 1))(point) == pytest.approx(slope, nan_ok=True)


def test_a_single_precision_point_at_the_end_of_the_support_is_in_it():
    f, low, high = function_of("st.uniform.pdf(b, a, b - a)", 2), np.float32(0.1), np.float32(0.8)
    assert (float(high) - float(low)) / float(high - low) > 1
    assert run(f, low, high) == pytest.approx(1 / 0.7)


@pytest.mark.parametrize(
    "call, problem",
    [
        ("poisson.logpmf(a, 2)", "by a count"),
        ("binom(a, 0.5).cdf(1)", "the number of trials"),
        ("norm(a).moment(2)", "frozen distribution"),
        ("norm(0, a).entropy()", "entropy"),
        ("vonmises.logpdf(a, 2)", "vonmises.logpdf"),
        ("multivariate_normal.pdf([a, a], None, np.ones((2, 2)), True)", "singular"),
    ],
)
def test_refusals_name_the_line(call, problem):
    with pytest.raises(UnsupportedError, match=r"case\d+\.py:2") as caught:
        grad(function_of(f"st.{call}", 1))(1.0)
    assert problem in str(caught.value)


def test_a_frozen_global_is_read_at_each_call():
    f = function_of("prior.logpdf(a)", 1, prior=None)
    for prior, slope in [
        (st.norm(1.0, scale=2.0), -0.5),
        (st.norm(2.0, scale=0.5), -4),
        (st.laplace(1.0, scale=4.0), -0.25),
        (st.gamma(a=7), 1),
    ]:
        f.__globals__["prior"] = prior
        assert grad(f)(3.0) == pytest.approx(slope)
    f.__globals__["prior"] = type(st.gamma)(a=5.0, name="gamma")(a=7)  # another support
    with pytest.raises(UnsupportedError):
        grad(f)(3.0)


def test_a_multivariate_normal_by_its_point_mean_and_covariance():
    f = function_of("st.multivariate_normal.logpdf(a, b, c)", 3)
    points, cov = np.array([[0.3, -1.0], [2.0, 0.1], [0.5, 0.4]]), np.array([[2, 9], [0.5, 1]])
    check_gradient(f, points, np.array([0.2, 0.7]), cov, modes="reverse")


def test_frozen_arguments_of_several_variables():
    f, x = function_of("b.logpdf(a)", 2), np.array([0.2, 0.3])
    cov = np.array([[2.0, 0.5], [0.5, 1.0]])
    normal, expected = st.multivariate_normal([1, 0], cov), np.linalg.solve(cov, [1, 0] - x)
    cov *= 2  # SciPy has factorised it already
    value, gradient = enzpy.value_and_grad(f)(x, normal)
    assert value == pytest.approx(normal.logpdf(x)) and gradient == pytest.approx(expected)
    assert grad(f)(x, st.dirichlet([2, 4, 3])) == pytest.approx([1, 6])


@pytest.mark.parametrize("call", ["rvs(random_state=0)", "std()"])
def test_other_methods_of_a_constant_distribution_run_in_python(call):
    f = function_of(f"a * float(st.uniform(2, scale=3).{call})", 1)
    assert grad(f)(1.0) == f(1.0)


_WARM_START = """
import sys
from scipy import special
from scipy.stats import norm
import enzpy

prior = norm(1.0, scale=2.0)

def f(a):
    return special.j0(a) + special.dawsn(a) + prior.logpdf(a)

print(enzpy.grad(f)(1.5), "libcst" in sys.modules)
"""


def test_a_new_process_starts_from_the_disk_cache(tmp_path):
    script = tmp_path / "model.py"
    script.write_text(_WARM_START, encoding="utf-8")
    cold, warm = (
        subprocess.check_output([sys.executable, script], text=True).split() for _ in range(2)
    )
    expected = -sp.j1(1.5) + 1 - 3 * sp.dawsn(1.5) - 0.125
    assert float(cold[0]) == pytest.approx(expected, rel=1e-13)
    assert (cold[1], warm) == ("True", [cold[0], "False"])
