"""Every function of `math` and every ufunc, on scalars."""

import itertools
import math

import numpy as np
import pytest

from enzpy.library.registry import FUNCTIONS
from tests.library.harness import (
    NAMESPACE,
    SPECIAL,
    TYPES,
    accepted,
    cases,
    check,
    check_refused,
    check_scalars,
    grid,
    modes,
    parameters,
    samples,
)

NOT_FOR_SCALARS = {"matmul", "matvec", "vecdot", "vecmat", "isnat"}
EVERY_UFUNC = {x for x in vars(np).values() if isinstance(x, np.ufunc)}
UFUNCS = sorted((u for u in EVERY_UFUNC if u.__name__ not in NOT_FOR_SCALARS), key=str)

REAL = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
asinh acosh atanh erf erfc degrees radians"""
EXACT = "fabs floor ceil trunc isnan isinf isfinite ulp"
MATH = {
    "real": [f"math.{name}(a)" for name in REAL.split()],
    "exact": [
        *(f"math.{name}(a)" for name in EXACT.split()),
        *(f"math.{name}(a)[{n}]" for name in ("frexp", "modf") for n in (0, 1)),
        *(f"math.ldexp(a, {n})" for n in (0, -1074, 2000, -(2**40))),
    ],
    "gamma": ["math.gamma(a)", "math.lgamma(a)"],
    "real pairs": [
        *(f"math.{name}(a, b)" for name in ("atan2", "hypot", "pow", "log")),
        "math.hypot(a, 1, b)",
        "math.dist((a, 1), (2, b))",
    ],
    "exact pairs": [
        *(f"math.{name}(a, b)" for name in "copysign fmod remainder nextafter isclose".split()),
        "math.isclose(a, b, rel_tol=0.5, abs_tol=0.2)",
        "math.isclose(1, 2, rel_tol=b)",
        "math.prod((a, b), start=2)",
        "math.fsum((a, b, 1e-30, -a))",
        "math.fsum((a,))",
        *["math.fma(a, b, -a)"] * hasattr(math, "fma"),
        *["math.sumprod((a, 0), (b, 1))"] * hasattr(math, "sumprod"),
    ],
    "integer": ["math.gcd(a, b)", "math.lcm(a, b)", "math.isqrt(a)", "math.gcd(a, b, 6)"],
    "counting": ["math.comb(a, b)", "math.perm(a, b)", "math.perm(a)", "math.factorial(a)"],
}


def test_every_math_function_is_supported_and_tested():
    names = [name for name, x in vars(math).items() if callable(x) and name[0] != "_"]
    tested = " ".join(itertools.chain(*MATH.values()))
    assert [name for name in names if getattr(math, name) not in FUNCTIONS] == []
    assert [name for name in names if f"math.{name}(" not in tested] == []


def test_every_ufunc_is_supported():
    assert [ufunc for ufunc in UFUNCS if ufunc not in FUNCTIONS] == []


@cases("type_", zip([float, int, bool, np.float32, np.uint8]), [(float,)])
def test_math_of_one(type_):
    check_scalars(MATH["real"], grid(type_), ulps=4)
    check_scalars(accepted(MATH["exact"], (type_(1),)), grid(type_))


@modes()
def test_gamma():
    points = [*SPECIAL, 1.0, 2.0, -1.0, 0.1, 7.75, -0.5, -20.3, 171.5, 172.0, 1e-300, 1e300, -200.5]
    check_scalars(MATH["gamma"], list(zip(points)), ulps=8)


@cases("left, right", [(float, float), (np.float32, int)], [(float, float)])
def test_math_of_two(left, right):
    check_scalars(MATH["real pairs"], grid(left, right), ulps=4)
    rows = [row for row in grid(left, right) if row[1] != -(2**63)]
    check_scalars(MATH["exact pairs"], rows)


@modes()
def test_math_of_integers():
    values = [x for x in samples(int) if x != -(2**63)] + [3037000499**2 - 1, 12, -18]
    check_scalars(MATH["integer"], list(itertools.product(values, repeat=2)))
    check_scalars(
        MATH["counting"], list(itertools.product([-1, 0, 1, 5, 20, 21, 33, 66], repeat=2))
    )


@modes("unoptimised", "compiled")
def test_fsum_is_exact():
    random = np.random.default_rng(0)
    arrays = [random.normal(size=30) * 10.0 ** random.integers(-20, 20, 30) for _ in range(20)]
    ties = [[1e16, 1.0, 1e-16], [1e16, 1.0, -1e-16], [1e100, 1.0, -1e100], [0.1] * 10, []]
    check("math.fsum(a)", *((np.array(x, float),) for x in arrays + ties))


def calls(nin):
    """Calls of every ufunc that takes this many operands."""
    return [
        f"np.{u.__name__}({parameters(nin)})" + f"[{n}]" * (u.nout > 1)
        for u in UFUNCS
        if u.nin == nin
        for n in range(u.nout)
    ]


def where_defined(expression, count):
    plain = eval(f"lambda {parameters(count)}: {expression}", NAMESPACE)
    name = expression[3:].partition("(")[0]

    def oracle(a, *rest):
        # What NumPy gives in these cases depends on the processor or on its own version.
        if name in ("minimum", "maximum", "fmin", "fmax", "nextafter") and a == 0 == rest[0]:
            return NotImplemented
        if name == "reciprocal" and a == 0 and not isinstance(a, float | np.floating):
            return NotImplemented
        if name == "power" and rest[0] == 0.5 and (a == 0 or a == -math.inf):
            return NotImplemented
        return plain(a, *rest)

    return oracle


def check_ufuncs(*types):
    usable = accepted(calls(len(types)), tuple(type_(1) for type_ in types))
    if np.result_type(*types).itemsize == 1:  # these take a float16 loop to an exact result
        usable = [e for e in usable if "signbit" not in e and "frexp" not in e]
    rows = grid(*types)
    if types == (np.float32, float):  # a Python float that vanishes makes a tie between zeros
        rows = [(a, b) for a, b in rows if not (a == 0 and 0 < b < 1e-300)]
    check_scalars(usable, rows, ulps=4, oracle=where_defined)


@cases("type_", zip(TYPES), zip([np.float64, np.float32, np.int8, np.uint64]))
def test_ufuncs_of_one(type_):
    check_ufuncs(type_)


@cases(
    "left, right",
    [(t, t) for t in (float, int, bool, np.float32, np.int8, np.uint64)]
    + [(np.float32, float), (np.float32, int), (np.uint8, int), (np.int64, np.uint64)],
    [(t, t) for t in (np.float64, np.float32, np.int8)],
)
def test_ufuncs_of_two(left, right):
    check_ufuncs(left, right)


@pytest.mark.parametrize("constant", ["0.3", "-0.0", "np.float32(-2.5)", "1e308", "5"])
def test_functions_of_constants(constant):
    forms = [e.replace("(a", f"({constant}") for e in calls(1) + MATH["real"] + MATH["exact"]]
    check_scalars(accepted(forms, ()), [()], ulps=4)


@cases("type_", zip([float, int, np.float32, np.uint8, np.int64]), [(np.float64,)])
def test_functions_like_ufuncs(type_):
    forms = """np.clip(a,1,2.5) np.clip(a,None,2) np.clip(a,-1,300) np.clip(a,3,1) np.round(a)
    np.round(a,1) np.around(a,-1) np.isclose(a,1) np.isclose(a,a,equal_nan=True) np.isclose(3,a,0.1)
    np.nan_to_num(a) np.nan_to_num(a,nan=2,posinf=3,neginf=-4.5) np.isscalar(a) np.isscalar((a,))
    np.isscalar(np.array(a)) np.isposinf(a) np.isneginf(a) np.real(a) np.imag(a)
    np.ndim(a)""".split()
    if np.lib.NumpyVersion(np.__version__) >= "2.1.0":
        forms += ["np.clip(a, min=1)", "np.clip(a, max=2)", "np.clip(a, min=1, max=2)"]
    rows = [row for row in grid(type_) if type_ not in (int, np.int64) or abs(int(row[0])) < 2**62]
    check_scalars(forms, rows)


@modes()
def test_sinc():
    check_scalars(["np.sinc(a)"], [(x,) for x in (*SPECIAL, 1e-200, 1e-3, 0.1, -0.2, 7.3)], ulps=4)


def test_where_on_scalars_joins_with_a_scalar():
    def unwrapped(expression, count):
        return eval(f"lambda a, b: {expression}[()]", NAMESPACE)

    forms = ["np.where(a > 0, a, b)", "np.where(a, 1, b)", "np.where(b, a, 0.5)"]
    check_scalars(forms, grid(np.float32, int), oracle=unwrapped)


def test_float16_is_refused():
    check_refused("np.sqrt(np.int8(4))", match="float16")
