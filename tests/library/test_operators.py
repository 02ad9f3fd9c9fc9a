import itertools
import math

import numpy as np
import pytest

from enzpy import UnsupportedError
from tests.library.harness import (
    INTEGERS,
    NAMESPACE,
    TYPES,
    accepted,
    agrees,
    cases,
    check,
    check_refused,
    check_scalars,
    define,
    function_of,
    grid,
    modes,
    outcome,
    run,
    samples,
)

BINARY = [f"a {sign} b" for sign in "+ - * / // % ** & | ^ << >> < <= > >= == !=".split()]
UNARY = ["-a", "+a", "~a", "not a", "abs(a)"]
MIXES = [
    (int, float),
    (float, int),
    (bool, int),
    (float, bool),
    (np.float32, float),
    (int, np.float32),
    (np.float32, np.int64),
    (np.int16, np.float32),
    (np.float64, np.uint64),
    (np.float32, np.float64),
    (np.int8, np.uint8),
    (np.uint32, np.int32),
    (np.int64, np.uint64),
    (np.uint64, np.int8),
    (np.bool_, int),
    (np.uint8, bool),
    (np.int8, np.bool_),
    (float, np.int32),
    *((t, int) if n % 2 else (int, t) for n, t in enumerate(INTEGERS)),
]
COMPILED = [bool, int, float, np.bool_, np.float32, np.int8, np.int32, np.int64, np.uint64]


def within_reach(expression, count):
    """Python would take for ever over a power that is certain to outgrow 64 bits."""
    plain = eval(f"lambda a, b=0: {expression}", NAMESPACE)

    def oracle(a, b=0):
        grows = (expression == "a ** b" and a not in (-1, 0, 1)) or (expression == "a << b" and a)
        if grows and {type(a), type(b)} <= {int, bool} and b > 300:
            return 2**64
        return plain(a, b)

    return oracle


def check_operators(left, right):
    usable, rows = accepted(BINARY, (left(1), right(1))), grid(left, right)
    # A Python int beyond 2**53 is rounded to a float before it is divided.
    rounded = ["a ** b", "a / b"] if {left, right} <= {int, bool} else ["a ** b"]
    check_scalars([e for e in usable if e not in rounded], rows, oracle=within_reach)
    check_scalars(rounded, rows, ulps=4, oracle=within_reach)


@pytest.mark.sampled(2)
@cases(
    "left, right",
    [*zip(TYPES, TYPES, strict=True), *MIXES],
    [*zip(COMPILED, COMPILED, strict=True), (int, float), (np.float32, int)],
)
def test_binary(left, right):
    check_operators(left, right)


@cases("type_", zip(TYPES), zip([int, np.float32, np.int8, np.uint64]))
def test_unary(type_):
    check_scalars(accepted(UNARY, (type_(1),)), grid(type_))


@pytest.mark.parametrize(
    "expression, value",
    [("a & 1", 1.0), ("1 << a", np.float32(1)), ("~a", 1.0), ("a - a", np.True_), ("-a", np.True_)],
)
def test_what_python_rejects_gives_no_value(expression, value):
    with pytest.raises((TypeError, UnsupportedError)):
        run(function_of(expression, 1), value)


@cases("type_", zip([int, float, np.float32, np.uint8]), zip([float, int]))
def test_one_constant_operand(type_):
    """Each of these is folded, or has a cheaper form."""
    forms = """a+0 0+a a-0 0-a a*0 a*1 a*-1 a/1 a/4 a+0.0 a*0.0 a-a a//1 a//-1 a%1 a%-3 a//0 a%0
    a==a a<=a a**0 a**1 a**2 a**3 a**-1 a**0.5 a**2.0 a**-0.5 a**1.5 a<9007199254740993
    a>=2.5 a==9007199254740992.0 a<10**30 a==-10**30 10**30>=a -(-(a//2)) a//2+1-1""".split()
    rows = [row for row in grid(type_) if not 1e38 < abs(row[0]) < math.inf]
    check_scalars(forms, rows, ulps=2)


@modes()
def test_integer_powers_of_floats():
    powers = [f"a ** {n}" for n in (-16, -5, -2, 4, 7, 16, 17, 40, "b")]
    bases = [0.0, -0.0, 1.1, -0.93, 7.3, 1e-7, math.inf, -math.inf, math.nan]
    check_scalars(powers, list(itertools.product(bases, [-3, 0, 1, 6, 15, 16, 31])), ulps=8)


CONSTANTS = {
    "int": ["0", "(-7)", "3", "True", "3037000499"],
    "float": ["0.0", "(-0.0)", "(-2.5)", "3", "math.inf", "math.nan"],
    "numpy": ["np.int8(-128)", "np.int8(-1)", "np.uint8(200)", "np.float32(0.1)", "0"],
}


@pytest.mark.parametrize("family", CONSTANTS)
def test_folding(family):
    pairs = itertools.product(CONSTANTS[family], repeat=2)
    signs = ["+", "*", "/", "//", "%", "<", *(["**"] if family != "int" else ["-", "^", ">>"])]
    forms = [f"{x} {sign} {y}" for x, y in pairs for sign in signs]
    check_scalars(accepted(forms, ()), [()], ulps=1)


def test_constants_may_outgrow_64_bits_on_the_way():
    forms = ["10**30 * a", "a / 2**70", "2**64 - 1 - 2**63", "-(2**63)", "10**25 // 10**20"]
    check_scalars(
        [*forms, "2**-2", "0 << 5000", "1 >> 5000", "2**63 - 1", "(-1) ** 5001"], [(1.5,)]
    )


@modes()
def test_a_power_is_an_int_or_a_float_by_the_sign_of_its_exponent():
    forms = """2**a (-1)**a (-3)**a 2**a+1 2**a*0.5 7//2**a 7%2**a 1/2**a -2**a abs(-2**a) 2**a>3
    int(2**a) float(2**a) round(2**a) max(2**a,3) math.floor(2**a) math.sqrt(2**a) bool(2**a)
    np.float32(3)*2**a np.sqrt(2**a) 3**a==3.0**a round(3**a,-1)""".split()
    check_scalars(forms, [(k,) for k in (-3, -1, 0, 1, 5, 39)], ulps=1)


@pytest.mark.parametrize(
    "expression",
    [
        "np.int8(100) * 2**a",
        "np.abs(2**a)",
        "np.full(2, 2**a)",
        "np.arange(2**a)",
        "np.array([2**a])",
    ],
)
def test_a_power_that_decides_a_dtype_must_be_an_int(expression):
    check(expression, (0,), (3,))
    check_refused(expression, -1, match="2.0")


@modes()
def test_integers_wrap_under_njit():
    f = define("""
        @numba.njit
        def f(a, b):
            return a + b, a - b, a * b, -a, abs(a), a << 7, a**3
    """)
    for a, b in grid(int, int):
        exact = f.py_func(a, b)
        assert run(f, a, b) == tuple((x + 2**63) % 2**64 - 2**63 for x in exact)


@modes("unoptimised", "optimised")
def test_floats_that_come_from_literals_do_not_raise():
    f = define("""
        def f(a):
            x = 0.0 if a else -8.0
            return 1.0 / x, x**-1, x ** (1 / 3), 5.0 % x, 1e300 ** (2.0 - x)
    """)
    assert agrees(outcome(run, f, True), (math.inf, math.inf, 0.0, math.nan, math.inf))
    assert agrees(outcome(run, f, False), (-0.125, -0.125, math.nan, -3.0, math.inf))


def test_operator_module():
    names = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift lt le gt ge eq ne"
    forms = [f"operator.{name}(a, b)" for name in names.split()]
    forms += [f"operator.{name}(a)" for name in "neg pos abs invert not_ truth index".split()]
    check_scalars(forms, list(itertools.product(samples(int)[:6], repeat=2)), ulps=1)
