"""Each way of sharing a loop is chosen where it should be, and gives the serial result."""

import itertools
from unittest import mock

import numpy as np
import pytest

import enzpy
from enzpy import Const, Duplicated, Reverse
from enzpy.runtime.threads import team
from enzpy.runtime.threads.team import GRAIN
from tests.threads import modes
from tests.threads.modes import same, serial
from tests.threads.plans import plans
from tests.threads.programs import DEPENDENT, SHARED, uniform
from tests.threads.races import watched

CASES = SHARED | DEPENDENT
# Compiling is slow, so each of the other modes takes the strategies that it changes most.
COMPILED = [
    *((name, modes.reverse) for name in SHARED),
    ("overlapping_rows", modes.reverse),
    ("histogram", modes.forward),
    ("constant_reductions", modes.forward),
    ("periodic", modes.hvp),
    ("newton", modes.hvp),
    ("sums", modes.forward_batch),
    ("gather", modes.reverse_batch),
    ("clamped", modes.reverse_batch),
]


@pytest.mark.parametrize("name", SHARED)
def test_the_cheapest_safe_strategy_is_chosen(name):
    case = SHARED[name]
    found = plans(case.f, *case.args)
    assert found.keys() in ({"both"}, {"forward", "reverse"})
    options = found.get("both", found.get("reverse")).keys()
    assert case.has <= options
    assert not case.lacks & options


@pytest.mark.parametrize("name", SHARED)
def test_the_parts_do_not_race_in_any_mode(name):
    case = SHARED[name]
    for mode in modes.MODES:
        with enzpy.settings.override(jit=False), watched() as launches:
            found = mode(case.f, *case.args)
        assert launches, mode.__name__
        same(found, serial(mode, case.f, *case.args))


@pytest.mark.parametrize("name", DEPENDENT)
def test_a_dependent_prange_gives_what_python_does(name):
    case = DEPENDENT[name]
    for mode in (modes.forward, modes.reverse):
        with enzpy.settings.override(jit=False), watched():
            found = mode(case.f, *case.args)
        same(found, serial(mode, case.f, *case.args))
    assert found[0] == pytest.approx(case.f(*case.args), rel=1e-13)


@pytest.mark.parametrize(
    "name", ["recurrence", "carried_scalar", "running_sum", "last_write_wins", "overlapping_views"]
)
def test_a_dependent_prange_stays_serial(name):
    assert plans(DEPENDENT[name].f, *DEPENDENT[name].args) == {}


@pytest.mark.sampled(2)
@pytest.mark.parametrize("name, mode", COMPILED, ids=lambda x: getattr(x, "__name__", x))
def test_compiled_parts_give_the_serial_result_each_time(name, mode, use_threads):
    case = CASES[name]
    expected = serial(mode, case.f, *case.args)
    if mode is modes.reverse:
        assert expected[0] == pytest.approx(case.f(*case.args), rel=1e-13)
    for count in (3, 1, 2, 5):
        use_threads(count)
        first = mode(case.f, *case.args)
        same(first, expected)
        for _ in range(10):
            again = mode(case.f, *case.args)
            if "atomic" in case.has:
                same(again, expected)
            else:
                assert all(map(np.array_equal, again, first))


@pytest.mark.parametrize("name", ["newton", "stencil", "triangle"])
def test_the_thread_count_may_change_between_the_passes(name, use_threads):
    case = SHARED[name]
    expected = serial(modes.split, case.f, *case.args)
    for first, *later in itertools.permutations((1, 2, 5)):
        use_threads(first)
        between = lambda later=later: use_threads(later.pop())  # noqa: E731
        same(modes.split(case.f, *case.args, between=between), expected)


@pytest.mark.parametrize(
    "lay_out",
    [np.asfortranarray, lambda a: np.repeat(a, 2, axis=1)[::-1, ::2]],
    ids=["F", "strided"],
)
def test_copies_are_added_back_in_the_shadows_layout(lay_out):
    case = SHARED["gather"]
    x, *rest = case.args
    dx = lay_out(uniform(*x.shape))
    expected = dx + serial(lambda f, *args: enzpy.grad(f)(*args), case.f, *case.args)
    assert "copies" in plans(case.f, *case.args, shadow=dx)["both"]
    enzpy.autodiff(Reverse, case.f, Duplicated(x, dx), *map(Const, rest))
    same([dx], [expected])


def test_atomics_are_used_only_where_a_copy_would_cost_too_much():
    case = SHARED["sparse_gather"]
    x, index = case.args
    for size, is_atomic in ((3, False), (len(x), True)):
        with enzpy.settings.override(jit=False), watched() as launches:
            modes.reverse(case.f, x[:size], index)
        assert [bool(launch.touches["atomic"]) for launch in launches] == [is_atomic]


def test_no_atomic_addition_is_lost_under_contention():
    """The loop is long enough for the workers to arrive, and the array too long to copy."""
    f, index = SHARED["sparse_gather"].f, np.zeros(20_000, int)
    x, dx = np.ones(1_000_000), np.zeros(1_000_000)
    slope = serial(modes.reverse, f, x[:1], index[:1])[1] - modes.directions(x[:1], 1)[0]
    for _ in range(10):
        enzpy.autodiff(Reverse, f, Duplicated(x, dx), Const(index))
    np.testing.assert_allclose(dx[:1], 10 * len(index) * slope, rtol=1e-10)


@pytest.mark.parametrize("name", ["owned", "periodic", "newton", "triangle"])
def test_a_loop_may_have_fewer_iterations_than_there_are_threads(name, use_threads):
    case = SHARED[name]
    use_threads(5)
    for length in range(10):
        x = case.args[0][:length]
        found, expected = modes.reverse(case.f, x), serial(modes.reverse, case.f, x)
        for pair in zip(found, expected, strict=True):
            np.testing.assert_allclose(*pair, rtol=1e-12)


@pytest.mark.parametrize("name", ["owned", "stencil", "triangle", "temporaries", "nested"])
def test_small_inputs_are_not_cut_at_the_real_grain(name):
    case = SHARED[name]
    with (
        enzpy.settings.override(jit=False),
        watched() as launches,
        mock.patch.object(team, "GRAIN", GRAIN),
    ):
        modes.reverse(case.f, case.args[0][:8], *case.args[1:])
    assert not launches


def test_no_plan_is_made_when_threads_are_off():
    with enzpy.settings.override(threads=False):
        assert plans(SHARED["stencil"].f, *SHARED["stencil"].args) == {}
