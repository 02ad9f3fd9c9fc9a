"""What a call reads afresh, and what makes it compile again."""

import numpy as np
import pytest

from enzpy import Active, Const, Duplicated, Reverse, UnsupportedError, autodiff, grad, vjp
from tests.api.common import CALLS, same, scaled, vec

WAYS = {
    "grad": grad,
    "autodiff": lambda f: lambda a: autodiff(Reverse, f, Active(a))[0][0],
    "vjp": lambda f: lambda a: vjp(f, a)[1](1.0)[0],
}


@pytest.fixture(params=WAYS)
def slope_of(request):
    return WAYS[request.param]


def always(slope, expected):
    for _ in CALLS:
        same(slope(1.0), expected)


def test_new_values_and_sizes_never_recompile(both, builds):
    def f(x, a, n, flag):
        return scaled(x, a, n) if flag else a

    slope = grad(f)
    for n in (3, 0, 1, 50, 2):
        x, dx, a, flag = np.arange(float(n)), np.zeros(n), n - 2.0, n > 1
        autodiff(Reverse, f, Duplicated(x, dx), Const(a), n, flag)
        same((dx, slope(x, a, n, flag)), (2 * a * x * flag,) * 2)
    assert len(builds) == 2


def test_each_type_compiles_once(builds):
    slope = grad(lambda x: x[0] * x[-1])
    for _ in CALLS:
        for x in (vec(2, 3), vec(2, 3).astype("f"), (2.0, 3.0)):
            same(slope(x), x[::-1])
        same(slope((2.0, 5.0, 3.0)), (3.0, 0.0, 2.0))
    assert len(builds) == 4


def test_new_closures_of_one_lambda_never_recompile(load, slope_of, builds):
    make = load("def make(c, table): return lambda a, d=2 * c: a * c * d * table[-1]").make
    for n in (1, 2, 3):
        always(slope_of(make(float(n), np.arange(n + 1.0))), 2.0 * n**3)
    assert len(builds) == 1


def test_globals_are_read_at_each_call(load, slope_of, builds):
    module = load("def f(a): return a * GAIN * TABLE[-1] * PAIR[1]")
    module.GAIN, module.TABLE, module.PAIR = 2.0, vec(3), (0, 1.0)
    slope = slope_of(module.f)
    always(slope, 6.0)
    module.GAIN = 5.0
    always(slope, 15.0)
    module.TABLE[0] = 4
    always(slope, 20.0)
    module.TABLE, module.PAIR = vec(0, 0, 10), (1, 2.0)
    always(slope, 100.0)
    assert len(builds) == 1


def test_a_global_may_change_its_type_or_vanish(load, slope_of):
    module = load("def f(a): return a if GAIN is None else a * GAIN")
    slope = slope_of(module.f)
    for module.GAIN, expected in [(2.0, 2.0), (3, 3.0), (None, 1.0), (np.float64(4), 4.0)]:
        always(slope, expected)
    del module.GAIN
    with pytest.raises(NameError, match="GAIN"):
        slope(1.0)
    module.GAIN = 5.0
    always(slope, 5.0)


def test_a_global_that_hides_a_builtin(load, slope_of):
    module = load("def f(a): return abs(a)\ndef triple(a): return 3 * a")
    slope = slope_of(module.f)
    always(slope, 1.0)
    module.abs = module.triple
    always(slope, 3.0)
    del module.abs
    always(slope, 1.0)


def test_strings_and_other_modules_are_read_at_each_call(load, slope_of):
    module = load("KIND = 'on'\ndef f(a): return a * config.GAIN if KIND == 'on' else a")
    module.config = load("GAIN = 2.0")
    slope = slope_of(module.f)
    always(slope, 2.0)
    module.config.GAIN = 3.0
    always(slope, 3.0)
    module.config = load("GAIN = 4.0")
    always(slope, 4.0)
    module.KIND = "off"
    always(slope, 1.0)


def test_cells_and_defaults_are_read_at_each_call(both, slope_of):
    cell = 2.0

    def f(a, b=3.0, *, c=5.0):
        return a * b * c * cell

    slope = slope_of(f)
    always(slope, 30.0)
    cell = 4.0
    always(slope, 60.0)
    f.__defaults__ = (1.0,)
    always(slope, 20.0)
    f.__kwdefaults__["c"] = 1.0
    always(slope, 4.0)


def test_a_redefined_callee_is_noticed_at_any_depth(load, slope_of):
    module = load("""
        def inner(a): return 2 * a
        def middle(a): return inner(a)
        def f(a): return middle(a)
    """)
    slope = slope_of(module.f)
    always(slope, 2.0)
    module.inner = load("GAIN = 3\ndef inner(a): return GAIN * a").inner
    always(slope, 3.0)
    # Reloading tools replace the code of the function that is already there.
    module.middle.__code__ = load("def middle(a): return 10 * inner(a)").middle.__code__
    always(slope, 30.0)
    module.f.__code__ = load("def f(a): return -middle(a)").f.__code__
    always(slope, -30.0)


def test_a_function_argument_may_change(builds):
    slope = grad(lambda a, g: g(a))
    for n in (1.0, 2.0, 3.0):
        for _ in CALLS:
            same(slope(3.0, lambda a, n=n: n * a), n)
        same(slope(3.0, lambda a: a * a), 6.0)
        same(slope(3.0, abs), 1.0)
    assert len(builds) == 3


def test_a_global_array_is_written_as_python_would(load, slope_of):
    module = load("def f(a):\n    STATE[0] *= 2 * a\n    return STATE[0]")
    module.STATE = vec(1)
    slope = slope_of(module.f)
    for expected in (2.0, 4.0, 8.0):
        same((slope(1.0), module.STATE), (expected, vec(expected)))


def test_an_integer_that_outgrows_64_bits_is_refused_at_run_time(both):
    slope = grad(lambda a, n: a * (n * n))
    for _ in CALLS:
        same(slope(1.0, 2**31), 2.0**62)
        with pytest.raises(UnsupportedError, match=r"test_specialization\.py:\d+.*64 bits"):
            slope(1.0, 2**32)
