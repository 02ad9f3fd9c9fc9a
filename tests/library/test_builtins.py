import itertools
import math
import sys

import numpy as np
import pytest

from enzpy import UnsupportedError
from tests.library.harness import (
    cases,
    check,
    check_function,
    check_refused,
    check_scalars,
    define,
    grid,
    modes,
    run,
)


@cases("type_", zip([bool, int, float, np.float32, np.int8, np.uint64]), zip([float, np.float32]))
def test_conversions(type_):
    forms = "int(a) float(a) bool(a) round(a) round(a,None) np.float32(a) np.float64(a) np.bool_(a)"
    check_scalars(forms.split(), grid(type_))


@cases("type_", zip([int, float, np.int64, np.uint8]), [(float,)])
def test_integer_constructors(type_):
    rows = [row for row in grid(type_) if not 2**63 <= abs(float(row[0])) < math.inf]
    check_scalars(["np.int8(a)", "np.uint16(a)", "np.int64(a)", "np.uint64(a)"], rows)


@modes()
def test_round_follows_the_exact_value():
    points = [2.675, 0.285, 1.005, 0.125, -0.375, 2.5, 25.0, 35.0, -1e-9, 1e300, math.inf, math.nan]
    points += list(np.random.default_rng(0).integers(0, 10**5, 40) / 1000 + 0.0005)
    digits = [-22, -1, 0, 2, 3, 15, 22]
    check_scalars(["round(a, b)"], list(itertools.product(map(float, points), digits)))
    integers = [0, 5, 15, 25, -25, -35, 149, 2**53 + 15, 5 * 10**18, 2**63 - 1, -(2**62) - 50]
    digits = [2, 0, -1, -2, -18, -19, -30]
    check_scalars(["round(a, b)"], list(itertools.product(integers, digits)))


def test_round_refuses_digits_that_it_cannot_get_right():
    check_refused("round(a, 30)", 1e-29, match="22 digits")


@cases("type_", zip([int, float, np.float32, np.uint8]), [(float,)])
def test_builtins_of_two(type_):
    forms = "min(a,b) max(a,b) min(b,a,b) max((a,b)) min([a]) divmod(a,b)[0] divmod(a,b)[1]"
    rows = [row for row in grid(type_, type_) if row != (-(2**63), -1)]  # divmod outgrows 64 bits
    check_scalars([*forms.split(), "sum((a, b))", "any((a, b))", "all((a, b))"], rows)


def test_min_and_max_of_mixed_types_have_the_right_value():
    check("int(min(a, 1000)), int(max(a, -1000)), int(max(a, 3))", (np.uint8(250),), (np.int8(-5),))
    check("float(max(a, 0)), float(min(1, a, 2.5))", (-1.5,), (7.0,), (np.float32(2),))
    check("max(a, 1000)", (np.int8(1),))
    check("int(max(a, -1))", (np.uint64(5),))
    check_refused("min(a, -1)", np.uint64(1), match="does not fit")
    check_refused("max(a, b)", np.uint64(2**60 + 1), np.int64(1))


@modes()
def test_pow_with_a_modulus():
    rows = itertools.product([0, -3, 16807, 2**62], [0, 1, 10**9], [0, 1, -7, 2**31 - 1])
    check_scalars(["pow(a, b, c)"], list(rows))
    check_refused("pow(3, a, 7)", -1, match="inverse")


@modes()
def test_builtins_over_arrays():
    arrays = [[1.0], [2.0, -1.0, 0.0], [math.nan, 1.0], [1.0, math.nan, 3.0], [0.0, -0.0], []]
    forms = "sum(a), sum(a, 1.5), min(a), max(a), any(a), all(a), len(a), math.prod(a)"
    check(forms, *((np.array(x),) for x in arrays))


def test_builtins_over_integers():
    check("sum(a), max(a), min(a[::-1]), math.prod(a)", (np.array([100, 100, -3], np.int8),))
    check("sum(range(a)), any(range(a)), len(range(2, a, 3)), math.prod(range(1, a))", (0,), (9,))


LOOPS = """
    def f(a, b, c):
        forward = backward = paired = 0
        for i in range(a, b, c):
            forward = 3 * forward + i
        for k, i in enumerate(reversed(range(a, b, c)), -2):
            backward = 3 * backward + i * k
        for i, j, k in zip(range(a, b), range(b, a - 9, -1), reversed(range(b, a, -2))):
            paired = 3 * paired + i * j - k
        return forward, backward, paired, len(range(a, b, c))
"""


@modes()
def test_ranges_with_any_step():
    rows = itertools.product([-4, 0, 5], [-5, 0, 1, 6], [-20, -3, -1, 0, 1, 2, 2**63 - 1])
    check_function(define(LOOPS), list(rows))


@pytest.mark.parametrize(
    "items", ["range(-5, a, 2)", "range(a, 0, -1)", "zip(range(-5, a), range(2))"]
)
def test_a_range_too_long_to_count_is_refused(items):
    f = define(f"def f(a):\n    for _ in {items}:\n        return 1\n    return 0\n")
    assert run(f, 9) == 1
    with pytest.raises(UnsupportedError, match="64 bits"):
        run(f, sys.maxsize)


@pytest.mark.parametrize(
    "expression",
    [
        "len(a[0])",
        "len(zip(a, a))",
        "max(())",
        "sum(reversed(enumerate(a)))",
        "float('x')",
        "float('-inf'), float(' 1e3 '), float(), int(), bool(), len('abc')",
        "tuple(zip((1, 2), (3.0, 4.0, 5.0))), tuple(enumerate(reversed((1, 2.5)), start=1))",
        "math.dist(a, (1, 2, 3))",
        "abs(None)",
    ],
)
def test_odd_calls(expression):
    check(expression, (np.ones(2),))
