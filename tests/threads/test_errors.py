"""An error in any part reaches the caller as Python would raise it, and spoils no later call."""

import math

import numpy as np
import pytest
from numba import prange

import enzpy
from tests.threads import modes
from tests.threads.modes import same, serial
from tests.threads.plans import plans
from tests.threads.programs import uniform

# Long enough that a worker, and not the caller, usually runs the last part.
SIZE = 30_000
X, INDEX, FLAWS = uniform(SIZE), np.arange(SIZE), np.zeros(SIZE, int)
ASSERTS, FORMATS, OWN_CLASS = 1, 2, 3


class Diverged(Exception):
    pass


def checked(x, index, flaws):
    total = 0.0
    for i in prange(len(x)):
        assert flaws[i] != 1, "flawed"
        if flaws[i] == 2:
            raise ValueError(f"cell {i} holds {x[i]:.2f}")
        if flaws[i] == 3:
            raise Diverged("at", i)
        total += math.sin(x[index[i]])
    return total


def iterated(x, most):
    roots = np.empty_like(x)
    for i in prange(len(x)):
        y, steps = x[i] + 1, 0
        while abs(y * y - x[i]) > 1e-12:
            y, steps = 0.5 * (y + x[i] / y), steps + 1
            if steps > most:
                raise Diverged(i)
        roots[i] = y
    return np.sum(roots) ** 2


def changed(array, cells):
    array = array.copy()
    array[list(cells)] = list(cells.values())
    return array


def assert_the_next_call_works():
    np.testing.assert_allclose(enzpy.grad(checked)(X, INDEX, FLAWS), np.cos(X), rtol=1e-12)


def test_these_loops_are_shared():
    assert plans(checked, X, INDEX, FLAWS).keys() == {"both"}
    assert "pushes" in plans(iterated, X, 20)["forward"]


@pytest.mark.parametrize("at", [0, SIZE // 2, SIZE - 1])
def test_an_index_error(at):
    with pytest.raises(IndexError, match=r"x\[index\[i\]\]"):
        enzpy.grad(checked)(X, changed(INDEX, {at: SIZE}), FLAWS)
    assert_the_next_call_works()


@pytest.mark.parametrize("at", [0, SIZE // 2, SIZE - 1])
@pytest.mark.parametrize("flaw", [ASSERTS, FORMATS, OWN_CLASS], ids=["assert", "format", "class"])
def test_the_programs_own_exception(flaw, at):
    expected = {
        ASSERTS: AssertionError("flawed"),
        FORMATS: ValueError(f"cell {at} holds {X[at]:.2f}"),
        OWN_CLASS: Diverged("at", at),
    }[flaw]
    for _ in range(5):
        with pytest.raises(type(expected)) as caught:
            enzpy.grad(checked)(X, INDEX, changed(FLAWS, {at: flaw}))
        assert caught.value.args == expected.args
    assert_the_next_call_works()


def test_the_earliest_of_several_errors_is_raised():
    flaws = changed(FLAWS, {SIZE // 2: OWN_CLASS, SIZE - 9000: FORMATS, SIZE - 1: ASSERTS})
    for _ in range(20):
        with pytest.raises(Diverged) as caught:
            enzpy.grad(checked)(X, INDEX, flaws)
        assert caught.value.args == ("at", SIZE // 2)
    assert_the_next_call_works()


def test_half_written_tapes_are_forgotten():
    x = uniform(200)
    with pytest.raises(Diverged) as caught:
        modes.reverse(iterated, changed(x, {150: -1.0}), 20)
    assert caught.value.args == (150,)
    same(modes.reverse(iterated, x, 20), serial(modes.reverse, iterated, x, 20))
