"""`scipy.special` where finite differences cannot see: edges, tails and removable singularities."""

import itertools
import math

import mpmath as mp
import numpy as np
import pytest
import scipy.special as sp

import enzpy
from enzpy import UnsupportedError, grad
from tests.library.harness import define, function_of, parameters, run
from tests.science.precise import check_against

EDGES = [
    -math.inf,
    -800,
    -30.5,
    -2,
    -1,
    -0.5,
    0,
    1e-100,
    0.3,
    0.5,
    1,
    2,
    7.5,
    800,
    math.inf,
    math.nan,
]


@pytest.fixture(autouse=True)
def uncompiled():
    with enzpy.settings.override(jit=False), np.errstate(all="ignore"):
        yield


def ndtr(x):
    return mp.erfc(-x / mp.sqrt(2)) / 2


def log_ndtr(x):
    return mp.log(ndtr(x)) if x < 0 else mp.log1p(-ndtr(-x))


def gammainc(a, x):
    return mp.gammainc(a, 0, x, regularized=True)


def gammaincc(a, x):
    return mp.gammainc(a, x, regularized=True)


def betainc(a, b, x):
    return mp.betainc(a, b, 0, x, regularized=True)


def stdtr(df, t):
    tail = betainc(df / 2, 0.5, df / (df + t * t)) / 2
    return tail if t < 0 else 1 - tail


def inverse(function, estimate):
    """Of the last argument. SciPy's value is so near that a few secant steps settle it."""

    def solved(*args):
        start = mp.mpf(estimate(*map(float, args)))
        ends = start, start * (1 + mp.mpf(1e-15))
        return mp.findroot(lambda x: function(*args[:-1], x) / args[-1] - 1, ends)

    return solved


def spherical(bessel):
    return lambda x: (
        mp.re(x**2 * mp.sqrt(mp.pi / 2) * bessel(2.5, abs(x)) / abs(x) ** 2.5) if x else 0
    )


# A call in `a`, `b` and `c`, the same in mpmath, and the points.
CASES = {
    "gamma(a)": (mp.gamma, [1e-8, -2.5, 160]),
    "gammaln(a)": (lambda x: mp.log(abs(mp.gamma(x))), [1e-100, -3.5, 1e15]),
    "loggamma(a)": (mp.loggamma, [0.2, 1e9]),
    "rgamma(a)": (mp.rgamma, [0, -1, -7, -2.5, 0.5, 100]),
    "digamma(a)": (mp.digamma, [1e-9, -1.25, 1e12]),
    "polygamma(2, a)": (lambda x: mp.psi(2, x), [1e-3, -1.25, 3, 1e8]),
    "factorial(a)": (mp.factorial, [0.5, 30]),
    "zeta(a)": (mp.zeta, [-20.5, -4, -0.5, 0, 0.5, 1.001, 50]),
    "zeta(a, b)": (mp.zeta, [(1.5, 0.01), (3, 1e6), (40, 2.5)]),
    "poch(a, b)": (mp.rf, [(2.5, 0), (0, 2.5), (-2, 0.5), (50, 20)]),
    "binom(a, b)": (mp.binomial, [(5, 2), (3, 5), (4.5, -1), (0.5, 7)]),
    "beta(a, b)": (mp.beta, [(1e-6, 2), (40, 300), (0.5, -1.5)]),
    "betaln(a, b)": (lambda a, b: mp.log(mp.beta(a, b)), [(1e-6, 2), (1e9, 0.5), (3e5, 2e5)]),
    "gammainc(a, b)": (gammainc, [(1, 1), (0.01, 1e-30), (50, 2), (500, 510), (2.5, 40)]),
    "gammaincc(a, b)": (gammaincc, [(2.5, 500), (1e-3, 0.5)]),
    "gammaincinv(a, b)": (inverse(gammainc, sp.gammaincinv), [(3.5, 1e-30), (0.7, 0.6)]),
    "gammainccinv(a, b)": (inverse(gammaincc, sp.gammainccinv), [(3, 1e-100)]),
    "betainc(a, b, c)": (betainc, [(1, 1, 0.3), (2, 3, 1e-40), (0.1, 40, 0.6), (200, 300, 0.41)]),
    "betaincc(a, b, c)": (lambda a, b, x: betainc(b, a, 1 - x), [(2.5, 30, 0.99)]),
    "betaincinv(a, b, c)": (inverse(betainc, sp.betaincinv), [(2.5, 4, 1e-20)]),
    "stdtr(a, b)": (stdtr, [(3, -1e6), (0.5, 2), (300, -12), (4, 1e-3)]),
    "stdtrit(a, b)": (inverse(stdtr, sp.stdtrit), [(3.5, 1e-4)]),
    "erfc(a)": (mp.erfc, [0, 25]),
    "erfcx(a)": (lambda x: mp.erfc(x) * mp.exp(x * x), [-20, 0, 1.99, 2.01, 30, 1e9]),
    "erfi(a)": (mp.erfi, [0, 20]),
    "dawsn(a)": (lambda x: mp.erfi(x) * mp.exp(-x * x) * mp.sqrt(mp.pi) / 2, [0, 6.9, -7.1, 1e7]),
    "erfinv(a)": (mp.erfinv, [0, 0.999999]),
    "erfcinv(a)": (inverse(mp.erfc, sp.erfcinv), [1e-100, 1.5]),
    "ndtr(a)": (ndtr, [-37, 0, 6]),
    "log_ndtr(a)": (log_ndtr, [-1e8, -40, -1, 0, 30]),
    "ndtri(a)": (inverse(ndtr, sp.ndtri), [1e-100, 0.7]),
    "ndtri_exp(a)": (inverse(log_ndtr, sp.ndtri_exp), [-1e3, -0.1]),
    "exp1(a)": (mp.e1, [1e-9, 300]),
    "expi(a)": (mp.ei, [-300, 2]),
    "j0(a)": (mp.j0, [0, 1e-9, 40]),
    "j1(a)": (mp.j1, [0, 1e-9, -3]),
    "y0(a)": (lambda x: mp.bessely(0, x), [1e-6, 12]),
    "i0(a)": (lambda x: mp.besseli(0, x), [0, -600]),
    "i1(a)": (lambda x: mp.besseli(1, x), [0, 1e-9, 30]),
    "i0e(a)": (lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), [1e-9, -49, 51, 1e9]),
    "i1e(a)": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), [1e-9, 3, -1e9]),
    "k0(a)": (lambda x: mp.besselk(0, x), [1e-6, 300]),
    "k0e(a)": (lambda x: mp.besselk(0, x) * mp.exp(x), [0.5, 1e9]),
    "k1e(a)": (lambda x: mp.besselk(1, x) * mp.exp(x), [0.5, 1e9]),
    "jv(2, a)": (lambda x: mp.besselj(2, x), [0, 1e-5, -7]),
    "yv(0.3, a)": (lambda x: mp.bessely(0.3, x), [1e-5, 7]),
    "iv(1, a)": (lambda x: mp.besseli(1, x), [0, 200]),
    "kv(2.5, a)": (lambda x: mp.besselk(2.5, x), [1e-5, 200]),
    "ive(2.5, a)": (lambda x: mp.besseli(2.5, x) * mp.exp(-x), [1e-3, 60, 1e7]),
    "kve(2.5, a)": (lambda x: mp.besselk(2.5, x) * mp.exp(x), [1e-3, 60, 1e7]),
    "spherical_jn(2, a)": (spherical(mp.besselj), [0, 1e-6, -4]),
    "expit(a)": (lambda x: 1 / (1 + mp.exp(-x)), [-700, 0, 50]),
    "log_expit(a)": (lambda x: -mp.log1p(mp.exp(-x)), [-50, 0, 700]),
    "logit(a)": (lambda x: mp.log(x / (1 - x)), [1e-100, 0.5, 1 - 1e-12]),
    "exprel(a)": (lambda x: mp.expm1(x) / x if x else 1, [0, 1e-9, 0.51, -50]),
    "xlogy(a, b)": (lambda x, y: x * mp.log(y), [(0, 2), (3, 1e-100)]),
    "xlog1py(a, b)": (lambda x, y: x * mp.log1p(y), [(0, 2), (3, 1e-20)]),
    "entr(a)": (lambda x: -x * mp.log(x), [1e-100, 2]),
    "rel_entr(a, b)": (lambda x, y: x * mp.log(x / y), [(1e-9, 2), (2, 2)]),
    "kl_div(a, b)": (lambda x, y: x * mp.log(x / y) - x + y, [(1e-9, 2), (2, 2)]),
    "boxcox(a, b)": (lambda x, k: (x**k - 1) / k if k else mp.log(x), [(3, 0), (3, 1e-9), (1, 2)]),
    "pseudo_huber(a, b)": (lambda d, r: d * (mp.hypot(d, r) - d), [(2, 0), (2, 1.5), (2, 100)]),
    "logsumexp([a, b])": (lambda a, b: mp.log(mp.exp(a) + mp.exp(b)), [(800, 800), (-900, -905)]),
}


@pytest.mark.parametrize("call", CASES)
def test_derivatives_agree_with_mpmath(call):
    oracle, points = CASES[call]
    names = parameters(np.size(points[0]))
    f = define(f"def f(x):\n    {names}, = x\n    return sp.{call}\n")
    check_against(f, oracle, points)


@pytest.mark.parametrize(
    "names, count",
    [
        ("gamma gammaln factorial zeta erf erfc ndtr expit log_expit logit entr exprel", 1),
        ("xlogy xlog1py rel_entr kl_div boxcox boxcox1p huber pseudo_huber", 2),
        ("comb perm", 2),
        ("zeta", 2),
    ],
)
def test_own_formulas_have_scipys_values_at_the_edges(names, count):
    args = np.array(list(itertools.product(EDGES, repeat=count))).T.copy()
    if names == "zeta":  # SciPy's series breaks down on an exponent that is not finite
        args = args[:, np.isfinite(args[0])]
    f = function_of("".join(f"sp.{x}({parameters(count)}), " for x in names.split()), count)
    for name, found, expected in zip(names.split(), run(f, *args), f(*args), strict=True):
        differs = ~np.isclose(found, expected, rtol=1e-12, atol=1e-300, equal_nan=True)
        assert not differs.any(), (name, np.c_[(*args, found, expected)][differs].tolist())


@pytest.mark.parametrize(
    "call, point, slopes",
    [
        ("xlogy(a, b)", (0.0, 0.0), (-math.inf, 0)),
        ("gammainc(a, b)", (1.0, 0.0), (0, 1)),
        ("gammainc(a, b)", (2.0, math.inf), (0, 0)),
        ("betainc(a, 1, b)", (3.0, 1.0), (0, 3)),
        ("logsumexp([a, b])", (-math.inf, 2.0), (0, 1)),
        ("logsumexp([0.0, a], b=[1.0, b])", (1.0, 0.0), (0, math.e)),
    ],
)
def test_slopes_at_the_ends_of_domains(call, point, slopes):
    assert grad(function_of(f"sp.{call}", 2), (0, 1))(*point) == pytest.approx(slopes)


@pytest.mark.parametrize(
    "call, problem",
    [
        ("sp.jv(a, 2.0)", "by its order"),
        ("sp.kve(a, a)", "by its order"),
        ("sp.polygamma(a, 2.0)", "the order of `polygamma`"),
        ("abs(sp.gamma(a * 1j))", "complex"),
        ("sp.hyp1f1(a, 2, 3)", "hyp1f1"),
    ],
)
def test_a_missing_derivative_is_refused_at_its_line(call, problem):
    with pytest.raises(UnsupportedError, match=r"case\d+\.py:2") as caught:
        grad(function_of(call, 1))(1.0)
    assert problem in str(caught.value)


def test_a_third_derivative_by_a_shape_is_refused():
    with pytest.raises(UnsupportedError, match="third derivative"):
        grad(grad(grad(function_of("sp.gammainc(a, 2.0)", 1))))(1.0)
